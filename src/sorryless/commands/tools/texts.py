"""The answers of the tools that only the MCP server has."""

from collections.abc import Iterator

from sorryless.commands.saved_reports import plan_lines
from sorryless.lean.wire import Declaration
from sorryless.llm.prompting import fenced
from sorryless.results import TargetResult
from sorryless.store.plan_notes import user_notes
from sorryless.store.store import Store

_MOST_LESSONS = 10


def listed(file: str, declaration: Declaration) -> str:
    lines = [f"{declaration.label}, in {file} on line {declaration.line}"]
    lines += [f"It has an error: {error.text}" for error in declaration.errors[:1]]
    for hole in declaration.holes:
        kind = "hole" if hole.is_proof else "hole for data, which is not for a prover to fill,"
        lines += [f"A {kind} on line {hole.line}:", fenced("\n\n".join(hole.goals), "text")]
    return "\n".join(lines)


def lessons(store: Store) -> Iterator[str]:
    if kept := store.memory.lessons("", _MOST_LESSONS):
        yield "Notes from earlier:\n" + fenced("\n".join(kept), "text")


def plan(store: Store) -> Iterator[str]:
    store.reload()
    nodes = store.graph.nodes.values()
    yield "\n".join(plan_lines(store.graph)) if nodes else "No run has been made here."
    for node in nodes:
        if question := node.question or node.doubt_question:
            yield f"A question about {node.name}: {question}"
    if notes := user_notes(store.database.folder):
        yield "The user's notes:\n" + fenced(notes, "text")
    yield from lessons(store)


def unproved(result: TargetResult) -> Iterator[str]:
    if result.status == "disproved":
        yield f"It is false for {result.counterexample or 'certain'}."
    else:
        yield "Search finds no proof."
    yield from result.notes
    if result.sketch:
        yield f"Lean accepts this much:\n{fenced(result.sketch)}"
    for stuck in result.stuck_goals:
        yield f"Stuck on this goal ({stuck.tested}):\n{fenced(stuck.goal, 'text')}"
    for lemma in result.missing_lemmas:
        yield f"It would follow from this, which no test refutes:\n{fenced(lemma)}"

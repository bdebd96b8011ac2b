"""`report.md`, the account of one run, and `plan.md`, a view of the graph."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import get_args

from sorryless.markdown import block, code, prose
from sorryless.results import RunResult, Status, spending
from sorryless.schedule.sketches import assembled
from sorryless.source.writer import save
from sorryless.store import views
from sorryless.store.graph import Graph
from sorryless.store.ledger import JobState
from sorryless.store.nodes import Node, State
from sorryless.store.plan_notes import PLAN, notes_section
from sorryless.store.store import Store

_STOPS = {
    "done": "The run finished.",
    "time": "Time ran out.",
    "cost": "A cap on spending was reached.",
    "interrupted": "The run was interrupted.",
    "fault": "A fault ended the run.",
}
_ADVICE = {
    "disproved": "Correct the statements that are disproved.",
    "error": "Correct the declarations that do not elaborate.",
    "skipped": "Write the definitions whose holes are data.",
    "conditional": "Prove what the conditional proofs wait on.",
    "open": "For the open goals: raise `--theorem-time`, add `--research`, state a lemma above "
    "them, or give a hint with `sorryless answer NAME TEXT`.",
}


def save_reports(folder: Path, store: Store, result: RunResult) -> Path:
    report, plan = folder / "report.md", folder / PLAN
    save(report, "\n".join(_report(store, result)).encode(errors="replace"))
    save(
        plan,
        "\n".join(plan_lines(store.graph)).encode(errors="replace") + b"\n" + notes_section(folder),
    )
    return report


def _section(title: str, lines: Iterable[str]) -> list[str]:
    return [f"## {title}", "", *(list(lines) or ["None."]), ""]


def _report(store: Store, result: RunResult) -> Iterator[str]:
    counts = Counter(target.status for target in result.targets)
    summary = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    yield from ("# Sorryless report", "", f"{_STOPS[result.stop]} {summary or 'No targets'}.", "")
    if result.calls:
        yield from (spending(result.calls, result.cost_usd), "")
    if result.hand_off:
        paragraphs = (f"> {prose(line)}\n>" for line in result.hand_off.splitlines() if line)
        yield from _section("Hand-off, written by a model and not checked", paragraphs)
    if result.problems:
        yield from _section("Problems", (f"- {prose(str(p))}" for p in result.problems))
    reported = {(target.file, target.name) for target in result.targets}
    graph = store.graph
    nodes = [node for node in graph.nodes.values() if (node.file, node.name) in reported]
    left = [node for node in nodes if node.state in (State.STATED, State.PARKED)]
    yield from _section("Outcomes", _outcomes(result))
    yield from _section("What was tried", (line for node in nodes for line in _tried(node)))
    yield from _section("Best partial proofs", (x for node in left for x in _partial(graph, node)))
    yield from _section("Routes", _routes(store, left))
    yield from _section("Open subgoals, by what they unblock", _subgoals(graph))
    yield from _section("Unfinished jobs", _unfinished(store))
    yield from _section("Next steps", _next_steps(result, left))


def _outcomes(result: RunResult) -> Iterator[str]:
    if result.targets:
        yield from ("| Target | Where | Status | CPU | Remarks |", "|---|---|---|--:|---|")
    for target in result.targets:
        remarks = [*map(prose, target.notes)]
        for label, values in (
            ("counterexample", [target.counterexample]),
            ("certificate", [target.certificate]),
            ("waits on", target.waits_on),
            ("helpers", target.helpers),
        ):
            if shown := [code(value) for value in values if value]:
                remarks.append(f"{label} {', '.join(shown)}")
        where = code(f"{target.file}:{target.line}")
        cells = (
            code(target.name),
            where,
            target.status,
            f"{target.seconds:.1f} s",
            "; ".join(remarks),
        )
        yield f"| {' | '.join(cells)} |"


def _tried(node: Node) -> Iterator[str]:
    if node.attempts:
        tries = (f"{a.approach} ({a.ending}, {a.seconds:.1f} s)" for a in node.attempts)
        yield f"- {code(node.name)}: {', '.join(tries)}"


def _partial(graph: Graph, node: Node) -> Iterator[str]:
    if split := views.best_sketch(graph, node):
        sketch = assembled(graph, split)
        yield f"{code(node.name)} follows from these lemmas:"
        yield from block("\n\n".join(lemma.text for lemma in sketch.helpers))
        yield "by"
        yield from block(sketch.body or "\n\n".join(sketch.fills))
    if node.headway and node.headway.text:
        yield f"Of a proof of {code(node.name)}, Lean accepts this much:"
        yield from block(node.headway.text)
    if node.stuck_on:
        yield f"{code(node.name)} is stuck on:"
        yield from block(node.stuck_on)


def _routes(store: Store, left: list[Node]) -> Iterator[str]:
    names = {"": "The run", **{node.id: code(node.name) for node in left}}
    for event in store.events(run=store.ledger.run):
        if event.kind in ("route", "decision", "fault") and event.node in names:
            yield f"- {names[event.node]}, {event.kind}: {prose(event.text)}"


def _subgoals(graph: Graph) -> Iterator[str]:
    for node, count in views.by_leverage(graph):
        shown = code(node.statement or node.name)
        yield f"1. {shown} in {code(node.file)} unblocks {count}. {prose(node.reason)}".rstrip()


def _unfinished(store: Store) -> Iterator[str]:
    """This run's, and those of a killed run just before it."""
    runs = store.ledger.runs()
    shown = {store.ledger.run, *(run.id for run in runs[-2:] if run.stop == "killed")}
    for job in store.ledger.jobs():
        if job.run in shown and job.state is not JobState.CONSUMED:
            yield f"- Job {job.id}, {job.approach} on {code(job.name)}: {job.state}"


def _next_steps(result: RunResult, left: list[Node]) -> Iterator[str]:
    if result.stop == "cost":
        yield "- Raise the cap to resume: what this run has spent counts towards it."
    elif result.stop != "done":
        yield "- Run the same command again to resume."
    for node in left:
        if question := node.question or node.doubt_question:
            yield f"- Answer about {code(node.name)}: {prose(question)}"
    statuses = {target.status for target in result.targets}
    yield from (f"- {advice}" for status, advice in _ADVICE.items() if status in statuses)


def plan_lines(graph: Graph) -> Iterator[str]:
    yield from (
        "# Plan",
        "",
        "Each run writes this file again, apart from the notes at its end.",
        "",
    )
    yield from _section("Frontier", (f"- {code(node.name)}" for node in views.frontier(graph)))
    for status in get_args(Status):
        targets = [n for n in graph.nodes.values() if n.status == status and n.owner is None]
        if targets:
            lines = (line for node in targets for line in _tree(graph, node, ""))
            yield from _section(status.capitalize(), lines)


def _tree(graph: Graph, node: Node, indent: str) -> Iterator[str]:
    where = node.status if node.owner else code(f"{node.file}:{node.line}")
    reason = f": {prose(node.reason)}" if node.reason else ""
    yield f"{indent}- {code(node.statement or node.name)} ({where}){reason}"
    for split in graph.splits_of(node.id):
        yield f"{indent}  - A split, {split.state}{split.reason and ': '}{prose(split.reason)}"
        for lemma in split.lemmas:
            yield from _tree(graph, graph.nodes[lemma], indent + "    ")

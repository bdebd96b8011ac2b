"""What the plan knows about a node, in a few lines for a model."""

from collections.abc import Iterable, Iterator

from sorryless.errors import first_line
from sorryless.execute.approaches import PAID
from sorryless.prover.model.workbench import Briefing
from sorryless.store import views
from sorryless.store.graph import Graph
from sorryless.store.nodes import Node
from sorryless.store.plan_notes import user_notes
from sorryless.store.store import Store

_MOST_LINES = 10
_MOST_EXAMPLES, _LONGEST_EXAMPLE = 3, 600
_LONGEST_NOTES = 4000


def briefing_for(store: Store, node: Node) -> Briefing:
    graph, target = store.graph, node.owner or node.id
    # A lemma has those of its own splits in its file already.
    in_scope = {lemma for split, _ in views.ancestors(graph, node.id) for lemma in split.lemmas}
    proved = [
        "\n\n".join([*(helper.text for helper in lemma.proof.helpers), lemma.text])
        for lemma in views.proved_lemmas(graph, target)
        if lemma.proof and lemma.id not in in_scope
    ]
    elsewhere = [other for other in graph.nodes.values() if (other.owner or other.id) != target]
    frontier = [other for other in views.frontier(graph) if other.id != node.id]
    return Briefing(
        stuck_on=node.stuck_on,
        hint=graph.nodes[target].answer,
        attempts=_latest(
            f"{a.approach}: {a.ending}{f' ({a.error})' if a.error else ''}"
            for a in node.attempts
            if a.approach in PAID
        ),
        proved=_latest(proved),
        dead_ends=_latest(_dead_ends(graph, target)),
        directions=_latest(_directions(graph, node)),
        worked=_latest(_worked(elsewhere), _MOST_EXAMPLES),
        failed=_latest(_failed(elsewhere)),
        frontier=tuple(first_line(n.statement or n.name) for n in frontier[:_MOST_LINES]),
        lessons=tuple(store.memory.lessons(node.id, _MOST_LINES)),
        user_notes=user_notes(store.database.folder)[-_LONGEST_NOTES:],
    )


def _dead_ends(graph: Graph, target: str) -> Iterator[str]:
    for lemma in graph.nodes.values():
        if lemma.owner != target or lemma.has_proof:
            continue
        statement = _one_line(lemma.statement)
        if lemma.disproof:
            values = lemma.disproof.counterexample
            yield f"{statement} is false{f' for {values}' if values else ''}"
        elif lemma.attempts and lemma.reason:
            yield f"{statement} was given up: {lemma.suspicion or _last_words(lemma)}"


def _directions(graph: Graph, node: Node) -> Iterator[str]:
    for split in graph.splits_of(node.id):
        lemmas = (graph.nodes[lemma] for lemma in split.lemmas)
        states = ", ".join(f"{lemma.name} ({lemma.status})" for lemma in lemmas)
        ending = f" It was dropped: {split.reason}." if split.state == "dropped" else ""
        yield f"{split.idea} Lemmas: {states}.{ending}".lstrip()


def _worked(nodes: Iterable[Node]) -> Iterator[str]:
    for node in nodes:
        is_by_model = any(a.ending == "proved" and a.approach in PAID for a in node.attempts)
        if node.has_proof and is_by_model and 0 < len(node.text) <= _LONGEST_EXAMPLE:
            yield node.text


def _failed(nodes: Iterable[Node]) -> Iterator[str]:
    """What is as true for another theorem: a false statement, or a name that does not exist."""
    for node in nodes:
        if node.disproof:
            yield f"{_one_line(node.statement or node.name)} is false"
        for attempt in node.attempts:
            if attempt.approach in PAID and "unknown" in (error := attempt.error or "").lower():
                yield error


def _last_words(lemma: Node) -> str:
    """What the last try at it ran into, which tells a planner more than why the router stopped."""
    error = next((attempt.error for attempt in reversed(lemma.attempts) if attempt.error), None)
    goal = lemma.stuck_on and f"it is stuck on ⊢ {_one_line(lemma.stuck_on.rpartition('⊢')[2])}"
    return "; ".join(filter(None, (goal, error))) or lemma.reason


def _latest(lines: Iterable[str], count: int = _MOST_LINES) -> tuple[str, ...]:
    return tuple(dict.fromkeys(lines))[-count:]


def _one_line(text: str) -> str:
    return first_line(" ".join(text.split()), _LONGEST_EXAMPLE)

"""What the plan knows about a node, in a few lines for a model."""

from collections.abc import Iterator

from sorryless.errors import first_line
from sorryless.prover.model.workbench import Briefing
from sorryless.store import views
from sorryless.store.graph import Graph
from sorryless.store.nodes import Node
from sorryless.store.plan_notes import user_notes
from sorryless.store.store import Store

_MOST_LINES = 10
_LONGEST_NOTES = 4000


def briefing_for(store: Store, node: Node) -> Briefing:
    graph, target = store.graph, node.owner or node.id
    # A lemma has those of its own splits in its file already.
    in_scope = {lemma for split, _ in views.ancestors(graph, node.id) for lemma in split.lemmas}
    proved = [
        "\n\n".join([*(helper.text for helper in lemma.proof.helpers), lemma.text])
        for lemma in graph.nodes.values()
        if lemma.owner == target and lemma.has_proof and lemma.proof and lemma.id not in in_scope
    ]
    frontier = [other for other in views.frontier(graph) if other.id != node.id]
    return Briefing(
        stuck_on=node.stuck_on,
        hint=graph.nodes[target].answer,
        attempts=tuple(
            f"{a.approach}: {a.ending}{f' ({a.error})' if a.error else ''}" for a in node.attempts
        ),
        proved=tuple(dict.fromkeys(proved))[-_MOST_LINES:],
        dead_ends=tuple(_dead_ends(graph, target))[-_MOST_LINES:],
        frontier=tuple(first_line(n.statement or n.name) for n in frontier[:_MOST_LINES]),
        lessons=tuple(store.memory.lessons(node.id, _MOST_LINES)),
        user_notes=user_notes(store.database.folder)[-_LONGEST_NOTES:],
    )


def _dead_ends(graph: Graph, target: str) -> Iterator[str]:
    for lemma in graph.nodes.values():
        if lemma.owner != target or lemma.has_proof:
            continue
        statement = first_line(lemma.statement)
        if lemma.disproof:
            values = lemma.disproof.counterexample
            yield f"{statement} is false{f' for {values}' if values else ''}"
        elif lemma.attempts and lemma.reason:
            yield f"{statement} was given up: {lemma.suspicion or lemma.reason}"

"""What is derived from the graph, and so is never stored."""

from collections import defaultdict
from collections.abc import Iterator

from sorryless.store.graph import Graph
from sorryless.store.nodes import Edge, Node, Split, State


def edges(graph: Graph) -> Iterator[Edge]:
    for node in graph.nodes.values():
        for other in dict.fromkeys(node.needs + node.waits_on):
            if other in graph.nodes:
                yield Edge("depends_on", node.id, other)
    first_splits: dict[str, Split] = {}
    for split in graph.splits.values():
        for lemma in split.lemmas:
            yield Edge("split_of", lemma, split.parent)
            if graph.nodes[lemma].state is State.FALSE:
                yield Edge("evidence", lemma, split.parent)
        if (rival := first_splits.setdefault(split.parent, split)) is not split:
            yield Edge("alternative_of", split.lemmas[0], rival.lemmas[0])


def is_complete(graph: Graph, split: Split) -> bool:
    return split.state == "live" and all(graph.nodes[lemma].has_proof for lemma in split.lemmas)


def is_blocked(graph: Graph, node: Node) -> bool:
    """Whether it waits for the lemmas of a split."""
    return any(split.state == "live" for split in graph.splits_of(node.id))


def is_on_frontier(graph: Graph, node: Node) -> bool:
    is_ready = not (is_blocked(graph, node) or graph.open_among(node.needs))
    return node.state is State.STATED and is_ready


def frontier(graph: Graph) -> list[Node]:
    """The stated nodes whose dependencies are proved."""
    return [node for node in graph.nodes.values() if is_on_frontier(graph, node)]


def ancestors(graph: Graph, node_id: str) -> Iterator[tuple[Split, Node]]:
    """From a lemma up to its target: each split, with the node that it splits."""
    while split := graph.split_with(node_id):
        node_id = split.parent
        yield split, graph.nodes[node_id]


def by_leverage(graph: Graph) -> list[tuple[Node, int]]:
    """The open nodes that are still of use, each with how many others wait on it; most first."""
    waiters = defaultdict(set)
    for edge in edges(graph):
        if edge.kind == "depends_on":
            waiters[edge.target].add(edge.source)
        elif edge.kind == "split_of":
            waiters[edge.source].add(edge.target)

    def leverage(node_id: str) -> int:
        seen, pending = {node_id}, [node_id]
        while pending:
            new = waiters[pending.pop()] - seen
            seen |= new
            pending += new
        return len(seen) - 1

    def is_wanted(node: Node) -> bool:
        return node.state in (State.STATED, State.PARKED) and all(
            split.state != "dropped" and parent.state in (State.STATED, State.PARKED)
            for split, parent in ancestors(graph, node.id)
        )

    ranked = [(node, leverage(node.id)) for node in graph.nodes.values() if is_wanted(node)]
    return sorted(ranked, key=lambda pair: -pair[1])

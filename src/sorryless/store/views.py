"""What is derived from the store, and so is never stored. A view's fields are those of the JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from sorryless.results import Status
from sorryless.store.account import Spend
from sorryless.store.graph import Graph
from sorryless.store.ledger import JobRecord, JobState, RunRecord
from sorryless.store.nodes import Edge, Node, Split, State
from sorryless.store.store import Store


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


def proved_lemmas(graph: Graph, target: str) -> list[Node]:
    """A target's lemmas that need no open lemma, with each statement once."""
    lemmas = {lemma.id: lemma for lemma in graph.family(target)[1:]}

    def stands(lemma: Node) -> bool:
        open_own = (lemmas[other] for other in graph.open_among(lemma.waits_on) if other in lemmas)
        return lemma.has_proof and all(map(stands, open_own))

    return [*{lemma.fingerprint: lemma for lemma in lemmas.values() if stands(lemma)}.values()]


def best_sketch(graph: Graph, node: Node) -> Split | None:
    """Of the node's splits with no false lemma, the one with the fewest open."""

    def open_lemmas(split: Split) -> int:
        return sum(not graph.nodes[lemma].has_proof for lemma in split.lemmas)

    def is_sound(split: Split) -> bool:
        lemmas = (graph.nodes[lemma] for lemma in split.lemmas)
        return not any(lemma.state is State.FALSE or lemma.suspicion for lemma in lemmas)

    return min(filter(is_sound, graph.splits_of(node.id)), key=open_lemmas, default=None)


def missing_lemmas(graph: Graph, node: Node) -> tuple[str, ...]:
    """The statements that its best split still waits for."""
    split = best_sketch(graph, node)
    lemmas = (graph.nodes[lemma] for lemma in split.lemmas) if split else ()
    return tuple(lemma.statement for lemma in lemmas if not lemma.has_proof)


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


@dataclass(frozen=True)
class NodeView:
    """`owner` is the target that a lemma of ours serves, and `statement` is that lemma's source."""

    id: str
    name: str
    file: str
    line: int
    state: str
    reason: str
    is_on_frontier: bool
    attempts: int
    seconds: float
    owner: str | None
    statement: str
    stuck_on: str | None
    counterexample: str | None
    question: str | None
    status: Status = "open"


@dataclass(frozen=True)
class GraphView:
    """The plan graph."""

    nodes: tuple[NodeView, ...] = ()
    edges: tuple[Edge, ...] = ()


@dataclass(frozen=True)
class Overview:
    """`run` is the live run, or else the last. `counts` are of the user's own declarations."""

    run: RunRecord | None
    counts: dict[str, int]
    running: tuple[JobRecord, ...]
    nodes: tuple[NodeView, ...]
    calls: int = 0
    cost_usd: float | None = None
    """What that run's calls to models have cost, or hold in reserve. None if that is unknown."""
    unaudited: tuple[str, ...] = ()
    """The files that hold proofs which no audit has seen yet."""


def graph_view(graph: Graph) -> GraphView:
    nodes = tuple(_node_view(graph, node) for node in graph.nodes.values())
    return GraphView(nodes, tuple(edges(graph)))


def overview(store: Store) -> Overview:
    counts = Counter(node.state for node in store.graph.nodes.values() if node.owner is None)
    run = max(store.ledger.runs(), key=lambda run: (run.stop is None, run.id), default=None)
    spent = store.account.of_run(run.id) if run else Spend()
    return Overview(
        run=run,
        calls=spent.calls,
        unaudited=tuple(write.name for write in store.writes.unaudited()),
        cost_usd=spent.cost if spent.calls else None,
        counts={state.value: counts[state] for state in State},
        running=tuple(job for job in store.ledger.jobs() if job.state is JobState.RUNNING),
        nodes=graph_view(store.graph).nodes,
    )


def _node_view(graph: Graph, node: Node) -> NodeView:
    return NodeView(
        id=node.id,
        name=node.name,
        file=node.file,
        line=node.line,
        state=node.state.value,
        status=node.status,
        reason=node.reason,
        is_on_frontier=is_on_frontier(graph, node),
        attempts=len(node.attempts),
        seconds=round(node.spent, 2),
        owner=node.owner,
        statement=node.statement,
        stuck_on=None if node.has_proof else node.stuck_on,
        counterexample=node.disproof.counterexample if node.disproof else None,
        question=node.question or (None if node.has_proof else node.doubt_question),
    )

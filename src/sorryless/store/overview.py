"""The store as other processes and reports see it. The fields are those of the JSON output."""

from collections import Counter
from dataclasses import dataclass

from sorryless.store import views
from sorryless.store.account import Spend
from sorryless.store.graph import Graph
from sorryless.store.ledger import JobRecord, JobState, RunRecord
from sorryless.store.nodes import Edge, Node, State
from sorryless.store.store import Store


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
    frontier = {node.id for node in views.frontier(graph)}
    nodes = tuple(_node_view(node, node.id in frontier) for node in graph.nodes.values())
    return GraphView(nodes, tuple(views.edges(graph)))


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


def _node_view(node: Node, is_on_frontier: bool) -> NodeView:
    return NodeView(
        id=node.id,
        name=node.name,
        file=node.file,
        line=node.line,
        state=node.state.value,
        reason=node.reason,
        is_on_frontier=is_on_frontier,
        attempts=len(node.attempts),
        seconds=round(node.spent, 2),
        owner=node.owner,
        statement=node.statement,
        stuck_on=None if node.has_proof else node.stuck_on,
        counterexample=node.disproof.counterexample if node.disproof else None,
        question=node.question or (None if node.has_proof else node.doubt_question),
    )

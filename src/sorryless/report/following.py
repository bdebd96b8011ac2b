"""The store as plain text and as DOT."""

import time
from collections.abc import Iterable, Iterator

from sorryless.store.ledger import JobRecord
from sorryless.store.overview import GraphView, Overview
from sorryless.store.store import Event

_COLOURS = {
    "conjectured": "white",
    "stated": "lightyellow",
    "conditional": "lightblue",
    "proved": "palegreen",
    "false": "lightpink",
    "parked": "lightgrey",
}


def status_lines(overview: Overview) -> Iterator[str]:
    if (run := overview.run) is None:
        yield "No run has been made here."
        return
    state = f"ended: {run.stop}" if run.stop else f"is live, as process {run.pid}"
    yield f"Run {run.id}, started {_clock(run.started)}, {state}."
    yield ", ".join(f"{n} {state}" for state, n in overview.counts.items() if n) or "No targets"
    if overview.calls:
        yield spending(overview.calls, overview.cost_usd)
    yield from job_lines(overview.running)
    for node in overview.nodes:
        if node.owner is None and node.state != "proved":
            remark = node.counterexample or node.reason
            yield f"{node.state:<12}{node.name}  {node.file}:{node.line}  {remark}".rstrip()
        if node.question:
            yield f"{'question':<12}{node.question}"


def spending(calls: int, cost_usd: float | None) -> str:
    cost = "an unknown cost" if cost_usd is None else f"${cost_usd:.4f}"
    return f"Calls to models: {calls}, at {cost}."


def job_lines(jobs: Iterable[JobRecord]) -> Iterator[str]:
    for job in jobs:
        spent = f"{job.seconds:.1f} of {job.budget:.1f} s"
        yield f"job {job.id:<8}{job.state:<10}{job.approach:<14}{spent:>16}  {job.name}"


def log_lines(events: Iterable[Event]) -> Iterator[str]:
    for event in events:
        text = " ".join(event.text.split())
        yield f"{_clock(event.time)}  {event.kind:<10}{event.node or '(the run)'}  {text}"


def graph_lines(graph: GraphView) -> Iterator[str]:
    names = {node.id: node.name for node in graph.nodes}
    leaving: dict[str, list[str]] = {}
    for edge in graph.edges:
        leaving.setdefault(edge.source, []).append(f"{'':<14}{edge.kind} {names[edge.target]}")
    for node in graph.nodes:
        yield f"{node.state:<12}{node.name}{' (frontier)' * node.is_on_frontier}"
        yield from leaving.get(node.id, ())


def dot_lines(graph: GraphView) -> Iterator[str]:
    yield "digraph plan {"
    yield "  node [shape=box, style=filled];"
    for node in graph.nodes:
        label = _quoted(f"{node.name}\n{node.state}")
        yield f"  {_quoted(node.id)} [label={label}, fillcolor={_COLOURS[node.state]}];"
    for edge in graph.edges:
        yield f"  {_quoted(edge.source)} -> {_quoted(edge.target)} [label={edge.kind}];"
    yield "}"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _clock(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))

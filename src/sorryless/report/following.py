"""The store as plain text and as DOT."""

import textwrap
import time
from collections import Counter
from collections.abc import Iterable, Iterator

from sorryless.results import HintResult, spending
from sorryless.store.ledger import JobRecord
from sorryless.store.store import Event
from sorryless.store.views import GraphView, Overview

_COLOURS = {
    "proved": "palegreen",
    "conditional": "lightblue",
    "disproved": "lightpink",
    "open": "lightyellow",
    "error": "white",
    "skipped": "white",
}
_HINT_OUTCOMES = {
    "proves": "With that, {name} has a proof:",
    "helps": "That helps with {name}. Lean accepts this much:",
    "fails": "That does not help with {name} so far: {reason}",
    "unchecked": "It could not be tried on {name} now: {reason}",
}


def status_lines(overview: Overview) -> Iterator[str]:
    if (run := overview.run) is None:
        yield "No run has been made here."
        return
    state = f"ended: {run.stop}" if run.stop else f"is live, as process {run.pid}"
    yield f"Run {run.id}, started {_clock(run.started)}, {state}."
    counts = Counter(node.status for node in overview.nodes if node.owner is None)
    yield ", ".join(f"{count} {status}" for status, count in counts.most_common()) or "No targets"
    if overview.calls:
        yield spending(overview.calls, overview.cost_usd)
    if run.stop and overview.unaudited:
        yield f"Not yet audited: {', '.join(overview.unaudited)}. `sorryless list` does that."
    yield from job_lines(overview.running)
    for node in overview.nodes:
        if node.owner is None and node.state != "proved":
            status, remark = node.status, node.counterexample or node.reason
            yield f"{status:<12}{node.name}  {node.file}:{node.line}  {remark}".rstrip()
        if node.question:
            yield f"{'question':<12}{node.question}"


def job_lines(jobs: Iterable[JobRecord]) -> Iterator[str]:
    for job in jobs:
        spent = f"{job.seconds:.1f} of {job.budget:.1f} s"
        yield f"job {job.id:<8}{job.outcome:<17}{job.approach:<14}{spent:>16}  {job.name}"


def hint_lines(result: HintResult) -> Iterator[str]:
    yield _HINT_OUTCOMES[result.outcome].format(name=result.name, reason=result.reason)
    if result.proof:
        yield textwrap.indent(result.proof, "  ")
    if result.goals:
        yield "These goals are left:"
        yield textwrap.indent("\n\n".join(result.goals), "  ")
    then = "write the proof" if result.outcome == "proves" else "try it with its whole budget"
    yield f"The live run, or the next, will {then}."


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
        line = f"{node.status:<12}{node.name}"
        yield f"{line} (frontier)" if node.is_on_frontier else line
        yield from leaving.get(node.id, ())


def dot_lines(graph: GraphView) -> Iterator[str]:
    yield "digraph plan {"
    yield "  node [shape=box, style=filled];"
    for node in graph.nodes:
        status = node.status
        label = _quoted(f"{node.name}\n{status}")
        yield f"  {_quoted(node.id)} [label={label}, fillcolor={_COLOURS[status]}];"
    for edge in graph.edges:
        yield f"  {_quoted(edge.source)} -> {_quoted(edge.target)} [label={edge.kind}];"
    yield "}"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _clock(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))

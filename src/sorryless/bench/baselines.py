"""One tactic at every hole, under the budget that the prover gets."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from sorryless.judge.verdict import Judge
from sorryless.lean.session import Session
from sorryless.lean.wire import Declaration, Edit
from sorryless.project.snapshot import Snapshot
from sorryless.project.survey import HOLE_WORDS
from sorryless.project.workspace import Workspace
from sorryless.results import Progress, Status, TargetResult
from sorryless.source.proposal import Proposal, edits_for
from sorryless.source.site import Site
from sorryless.source.text import SourceText, read_bytes
from sorryless.source.writer import Patches, Writer

_Tried = dict[str, list[tuple[Declaration, TargetResult]]]
"""For each tactic, what it did with each target of one file."""


def baseline_runs(
    workspace: Workspace, files: Sequence[Path], tactics: Sequence[str]
) -> Iterator[tuple[str, list[TargetResult]]]:
    """Each tactic with its results. Until the next, the files have it wherever it worked.

    Each file is elaborated once for all the tactics. A tactic may use theorems that are still
    open, and such a proof is reported as conditional.
    """
    workspace.build(workspace.graph.imported_by(files))
    holed = [path for path in files if any(word in read_bytes(path) for word in HOLE_WORDS)]
    found = workspace.in_parallel(partial(_tried, workspace, tactics), holed)
    workspace.host.pool.drain()
    for tactic in tactics:
        for writer, tried in found:
            writer.write(_patches(writer.base, tried, tactic))
        yield tactic, [result for _, tried in found for _, result in tried[tactic]]


def _tried(workspace: Workspace, tactics: Sequence[str], path: Path) -> tuple[Writer, _Tried]:
    snapshot = workspace.snapshot(path)
    tried: _Tried = {tactic: [] for tactic in tactics}
    for target in (d for d in snapshot.declarations.values() if d.has_holes):
        for tactic, results in tried.items():
            workspace.listener(Progress(f"{tactic} on {target.label}"))
            attempt = partial(_attempt, workspace, snapshot, target, tactic)
            results.append((target, workspace.ask(attempt, snapshot.document)))
    return Writer(snapshot.document.path, snapshot.source), tried


def _patches(source: SourceText, tried: _Tried, tactic: str) -> Patches:
    results = tried[tactic]
    patches = {
        f"{target.span.start} {target.member}": [
            source.splice_for(edit) for edit in edits_for(source, target, _filled(target, tactic))
        ]
        for target, result in results
        if result.status != "open"
    }
    # `try?` starts tasks of its own, and with few cores they can wait for ever behind proofs
    # that are elaborated in parallel. The worker elaborates in sequence, and so must the check.
    stops = {source.splice_for(_in_sequence(target)) for target, _ in results if not target.member}
    return {"options": sorted(stops, key=lambda splice: splice.start), **patches}


def _in_sequence(target: Declaration) -> Edit:
    at = target.previous_stop
    return Edit(start=at, stop=at, text="\nset_option Elab.async false\n", role="helpers")


def _filled(target: Declaration, tactic: str) -> Proposal:
    return Proposal(tuple(f"({'' if h.is_tactic else 'by '}{tactic})" for h in target.holes))


def _attempt(
    workspace: Workspace, snapshot: Snapshot, target: Declaration, tactic: str, session: Session
) -> TargetResult:
    budget = workspace.settings.theorem_time
    if target.holes and (goals := session.goals(target, target.holes[0])):
        session.index_library(goals[0])
    start = session.cpu_seconds()
    judge = Judge(workspace.settings.allow_axiom, timeout=budget)
    verdict = judge.decide(session, Site(snapshot.source, target), _filled(target, tactic))
    seconds = session.cpu_seconds() - start
    status: Status = "proved" if verdict.kind == "accepted" else "conditional"
    if verdict.kind == "rejected" or seconds > budget:
        status = "open"
    name = workspace.name(snapshot.document.path)
    return TargetResult(target.label, name, target.line, status, round(seconds, 2))

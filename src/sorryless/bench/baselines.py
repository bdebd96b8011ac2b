"""One tactic at every hole, under the budget that the prover gets."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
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
from sorryless.source.text import read_bytes
from sorryless.source.writer import Patches, Writer


@dataclass(frozen=True)
class _File:
    snapshot: Snapshot
    results: dict[str, list[tuple[Declaration, TargetResult]]]


class Baselines:
    """Each file is elaborated once for all the tactics.

    A tactic may use theorems that are still open, and such a proof is reported as conditional.
    """

    def __init__(self, workspace: Workspace, files: Sequence[Path], tactics: Sequence[str]) -> None:
        self._workspace = workspace
        self._tactics = tactics
        workspace.build(workspace.graph.imported_by(files))
        holed = [path for path in files if any(word in read_bytes(path) for word in HOLE_WORDS)]
        self._files = workspace.in_parallel(self._tried, holed)
        workspace.host.pool.drain()

    @contextmanager
    def written(self, tactic: str) -> Iterator[list[TargetResult]]:
        """Within the block, the files have this tactic wherever it worked."""
        writers = [Writer(f.snapshot.document.path, f.snapshot.source) for f in self._files]
        for file, writer in zip(self._files, writers, strict=True):
            writer.write(_patches(file, tactic))
        yield [result for file in self._files for _, result in file.results[tactic]]
        for writer in writers:
            writer.write({})

    def _tried(self, path: Path) -> _File:
        workspace = self._workspace
        snapshot = workspace.snapshot(path)
        file = _File(snapshot, {tactic: [] for tactic in self._tactics})
        for target in (d for d in snapshot.declarations.values() if d.has_holes):
            for tactic, results in file.results.items():
                workspace.listener(Progress(f"{tactic} on {target.label}"))
                attempt = partial(_attempt, workspace, snapshot, target, tactic)
                results.append((target, workspace.ask(attempt, snapshot.document)))
        return file


def _patches(file: _File, tactic: str) -> Patches:
    source, results = file.snapshot.source, file.results[tactic]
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

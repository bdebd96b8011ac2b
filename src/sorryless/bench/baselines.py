"""One tactic at every hole, under the budget that the prover gets."""

from collections.abc import Sequence
from pathlib import Path

from sorryless.judge.verdict import Judge
from sorryless.lean.session import Session
from sorryless.lean.wire import Declaration, Edit
from sorryless.run.results import Progress, Status, TargetResult
from sorryless.run.snapshot import Snapshot
from sorryless.run.survey import survey
from sorryless.run.workspace import Workspace
from sorryless.source.proposal import Proposal, edits_for
from sorryless.source.site import Site
from sorryless.source.writer import Writer


def run_baseline(workspace: Workspace, files: Sequence[Path], tactic: str) -> list[TargetResult]:
    """It may use theorems that are still open, and such a proof is reported as conditional."""
    snapshots = survey(workspace, files, texts={}, suspects=()).snapshots
    problems = [
        (snapshot, declaration)
        for snapshot in snapshots.values()
        for declaration in snapshot.declarations.values()
        if declaration.has_holes
    ]

    def attempt(problem: tuple[Snapshot, Declaration]) -> TargetResult:
        workspace.listener(Progress(f"{tactic} on {problem[1].label}"))
        return workspace.ask(
            lambda s: _attempt(workspace, s, *problem, tactic), problem[0].document
        )

    results = workspace.in_parallel(attempt, problems)
    workspace.refresh()
    for path, snapshot in snapshots.items():
        source = snapshot.source
        patches = {
            f"{target.span.start} {target.member}": [
                source.splice_for(edit)
                for edit in edits_for(source, target, _filled(target, tactic))
            ]
            for (own, target), result in zip(problems, results, strict=True)
            if own is snapshot and result.status != "open"
        }
        # `try?` starts tasks of its own, and with few cores they can wait for ever behind proofs
        # that are elaborated in parallel. The worker elaborates in sequence, and so must the check.
        stops = {
            source.splice_for(_in_sequence(t))
            for own, t in problems
            if own is snapshot and not t.member
        }
        Writer(path, source).write({"options": sorted(stops, key=lambda s: s.start), **patches})
    return results


def _in_sequence(target: Declaration) -> Edit:
    at = target.previous_stop
    return Edit(start=at, stop=at, text="\nset_option Elab.async false\n", role="helpers")


def _filled(target: Declaration, tactic: str) -> Proposal:
    return Proposal(tuple(f"({'' if h.is_tactic else 'by '}{tactic})" for h in target.holes))


def _attempt(
    workspace: Workspace, session: Session, snapshot: Snapshot, target: Declaration, tactic: str
) -> TargetResult:
    budget = workspace.settings.theorem_time
    for goal in session.goals(target, target.holes[0])[:1] if target.holes else ():
        session.index_library(goal)
    start = session.cpu_seconds()
    judge = Judge(workspace.settings.allow_axiom, timeout=budget)
    verdict = judge.decide(session, Site(snapshot.source, target), _filled(target, tactic))
    seconds = session.cpu_seconds() - start
    status: Status = "proved" if verdict.kind == "accepted" else "conditional"
    if verdict.kind == "rejected" or seconds > budget:
        status = "open"
    name = workspace.name(snapshot.document.path)
    return TargetResult(target.label, name, target.line, status, round(seconds, 2))

"""`golf`: a job shortens each finished proof, and the gains are committed together."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar, Unpack

from sorryless.commands.diffs import diff
from sorryless.commands.outcomes import NOT_AUDITED, in_file_order, in_place
from sorryless.commands.run import Run, audit_to_the_end, merged, runs_of, wanted_in
from sorryless.deadline import Stopped
from sorryless.edits.commit import Audited, Commit
from sorryless.edits.pending import PendingEdits
from sorryless.edits.targets import Judged, Target
from sorryless.errors import InputError
from sorryless.execute.inside import Allowance, JobSession
from sorryless.execute.job import Job
from sorryless.execute.process import Execution
from sorryless.judge.verdict import Judge
from sorryless.lean.connection import WorkerFault
from sorryless.lean.document import Document
from sorryless.lean.wire import Declaration
from sorryless.options import Options, Paths, with_keywords
from sorryless.premises.step_files import StepSources
from sorryless.project.learning import ImportedSteps
from sorryless.project.selection import Wanted
from sorryless.project.survey import survey
from sorryless.project.workspace import Workspace
from sorryless.prover.context import Breadth
from sorryless.prover.golf.descent import Aim, GolfDescent, ProofVersion
from sorryless.results import Measure, Problem, Progress, RunResult, Stop, TargetResult
from sorryless.source.body import whole
from sorryless.source.site import Site

# All the proofs together may take this many times their heartbeats, and this many more.
_SLOWER, _SLACK = 1.15, 300
# Of `--time`, this much is kept for the closing audit.
_CLOSING_SHARE = 0.25

K = TypeVar("K")
Versions = dict[Target, list[ProofVersion]]
"""For each proof, the author's and then each gain."""


@with_keywords
def golf(paths: Paths = (), *, aim: Aim = "length", **options: Unpack[Options]) -> RunResult:
    """Makes finished proofs shorter, or cheaper in heartbeats. It takes `prove`'s options."""
    if aim not in ("length", "speed"):
        raise InputError(f"golf is for length or for speed, not for {aim}")
    with runs_of("golf", paths, options) as runs:
        wanted = wanted_in(runs, options)
        return merged(runs, [run.guarded(partial(_golfed, run, wanted, aim)) for run in runs])


def _golfed(run: Run, wanted: Wanted, aim: Aim) -> RunResult:
    pending = _finished_proofs(run, wanted)
    versions, stop = _shortened(pending, aim)
    pending.lift_deadline()
    chosen = best_versions(versions)
    for target, version in chosen.items():
        target.proof = Judged(
            whole(version.text), version.verdict, target.file.snapshot, target.site.body()
        )
    commit = Commit(pending, run.store)
    commit.write(*chosen)
    audited: Audited | None = None
    if not run.is_dry:
        audited, stop = audit_to_the_end(commit, stop, pending.problems)
    results = (
        _result(t, versions.get(t, []), chosen.get(t), audited) for t in in_file_order(pending)
    )
    shown = diff(pending) if run.is_dry else None
    return in_place(RunResult(tuple(results), tuple(pending.problems), stop, diff=shown), pending)


def _finished_proofs(run: Run, wanted: Wanted) -> PendingEdits:
    def is_target(path: Path, key: str, found: Declaration) -> bool:
        is_open = found.errors or found.has_holes or found.support.waits_on
        is_finished = found.is_theorem and found.body is not None and not is_open
        return wanted.is_asked(path, key, found) and is_finished

    pending = PendingEdits(run.workspace, is_target, dry_run=run.is_dry)
    files = [path for path in run.files if wanted.may_be_in(path)]
    surveyed = survey(run.workspace, files, suspects=files)
    pending.problems += surveyed.problems
    for path, snapshot in surveyed.snapshots.items():
        pending.add(path, snapshot)
    return pending


def _shortened(pending: PendingEdits, aim: Aim) -> tuple[Versions, Stop]:
    workspace, deadline, found = pending.workspace, pending.workspace.deadline, Versions()

    def shorten(target: Target) -> None:
        declaration = target.declaration
        workspace.listener(
            Progress(f"Golfing {declaration.label}", len(found), len(pending.targets))
        )
        job = golf_job(workspace, target.file.snapshot.document, target.site, aim)
        with suppress(Stopped, WorkerFault):
            job.wait()
        found[target], target.seconds = job.value or [], job.seconds
        if job.bug:
            bug = Problem.of_bug(target.file.name, declaration.line, declaration.label, job.bug)
            pending.problems.append(bug)

    has_limit = workspace.settings.time is not None
    with deadline.reserving(_CLOSING_SHARE * deadline.remaining if has_limit else 0):
        workspace.in_parallel(shorten, _by_turns(pending.targets, workspace.host.pool.jobs))
        return found, deadline.reason or "done"


def golf_job(
    workspace: Workspace, document: Document, site: Site, aim: Aim
) -> Execution[list[ProofVersion]]:
    steps = StepSources(ImportedSteps(workspace, document, {}).keys())
    task = partial(
        _descent, site, workspace.judge, aim, steps if workspace.settings.learn else None
    )
    allowance = Allowance.on(site.target, workspace.settings.theorem_time)
    return Execution(workspace, document, task, allowance)


def _descent(
    site: Site, judge: Judge, aim: Aim, steps: StepSources | None, session: JobSession
) -> Iterator[list[ProofVersion]]:
    job = replace(Job.alone(site, judge), breadth=Breadth.WITH_LIBRARY, steps=steps)
    descent = GolfDescent(session.context(job), judge, aim)
    for _ in descent.run():
        yield descent.versions


def best_versions(found: Mapping[K, list[ProofVersion]]) -> dict[K, ProofVersion]:
    """While they would be too slow, the gain that is dearest in heartbeats is given up."""
    left = {target: [*versions] for target, versions in found.items() if versions}
    most = _SLOWER * sum(versions[0].heartbeats for versions in left.values()) + _SLACK
    while sum(versions[-1].heartbeats for versions in left.values()) > most:
        steps = ((_price(v[n], v[-1]), n, v) for v in left.values() for n in range(len(v) - 1))
        _, last, versions = max(steps, key=lambda step: step[0])
        del versions[last + 1 :]
    return {target: versions[-1] for target, versions in left.items() if len(versions) > 1}


def _result(
    target: Target, versions: list[ProofVersion], new: ProofVersion | None, audited: Audited | None
) -> TargetResult:
    old = target.declaration
    axioms = tuple(sorted(old.support.axioms))
    result = TargetResult(
        old.label, target.file.name, old.line, "proved", round(target.seconds, 2), axioms
    )
    if not versions:
        return result
    before = after = Measure(versions[0].tokens, old.heartbeats)
    notes = (target.lost_proof,) if target.lost_proof else ()
    if new and target.is_written:
        # A job's worker is warm, so where no audit has counted, its difference is used.
        guess = max(0, old.heartbeats + new.heartbeats - versions[0].heartbeats)
        found = audited.get(target) if audited else None
        after = Measure(new.tokens, found.heartbeats if found else guess)
        result = replace(result, changed=True, axioms=new.verdict.axioms)
        if audited is not None and found is None:
            result, notes = replace(result, status="open"), (NOT_AUDITED,)
    return replace(result, before=before, after=after, notes=notes)


def _price(old: ProofVersion, new: ProofVersion) -> float:
    return (new.heartbeats - old.heartbeats) / max(1, old.tokens - new.tokens)


def _by_turns(targets: Sequence[Target], jobs: int) -> Iterable[Target]:
    """Each worker goes through a stretch of its own, so that few need to open the same file."""
    length = -(-len(targets) // jobs)
    return (target for first in range(length) for target in targets[first::length])

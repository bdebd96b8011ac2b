"""Running provers on copies of a suite: ours, or one tactic at every hole with the same budget."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from sorryless.bench.confirmation import confirmed
from sorryless.bench.records import OURS, Record, append_records, journal_path
from sorryless.bench.suite import (
    Sample,
    Suite,
    copy_of,
    run_on,
    with_its_holes,
    with_proofs_removed,
)
from sorryless.commands.holes import HoleSearch
from sorryless.commands.prove import searched
from sorryless.deadline import Deadline, Stopped
from sorryless.errors import EnvironmentFault, InputError
from sorryless.judge.verdict import Judge
from sorryless.lean.session import Session
from sorryless.lean.wire import Declaration, Edit
from sorryless.project.selection import Wanted
from sorryless.project.snapshot import Snapshot
from sorryless.project.survey import HOLE_WORDS
from sorryless.project.workspace import Workspace
from sorryless.results import Listener, Progress, Status, TargetResult
from sorryless.settings import load_settings
from sorryless.source.proposal import Proposal, edits_for
from sorryless.source.site import Site
from sorryless.source.text import SourceText, read_bytes
from sorryless.source.writer import Patches, Writer

_BUILD_SECONDS = 1800
_Tried = dict[str, list[tuple[Declaration, TargetResult]]]
"""For each tactic, what it did with each target of one file."""


def run_suite(
    source: Path,
    provers: Sequence[str],
    sample: Sample | None,
    out: Path,
    flags: Mapping[str, object],
    progress: Listener,
) -> list[Record]:
    """A prover is `sorryless` or a tactic."""
    if not source.is_dir():
        raise InputError(f"{source}: a suite is a folder of problems or a Lake project")
    if not out.parent.is_dir() or out.is_dir():
        raise InputError(f"{out}: cannot append results there")
    source, run = source.resolve(), time.strftime("%Y%m%d-%H%M%S")
    settings, records = load_settings(source, flags), []
    with copy_of(source, settings, progress) as frozen:
        suite = with_proofs_removed(frozen, sample) if sample else with_its_holes(frozen.root)
        label, journal = (run, source.name, suite.digest()), journal_path(out, run)
        frozen.host.pool.drain()
        for prover, targets, borne_out in _runs(frozen, suite, provers, journal):
            found = [
                Record(
                    *label,
                    prover=prover,
                    theorem_time=settings.theorem_time,
                    file=suite.origins[target.file],
                    name=target.name,
                    status=target.status,
                    seconds=target.seconds,
                    confirmed=target in borne_out,
                    helpers=len(target.helpers),
                )
                for target in targets
            ]
            append_records(out, found)
            records += found
    if not records:
        text = "The suite has no hole. --sample N takes N proofs out of a finished project"
        progress(Progress(text, is_news=True))
    return records


def _runs(
    frozen: Workspace, suite: Suite, provers: Sequence[str], journal: Path
) -> Iterator[tuple[str, list[TargetResult], set[TargetResult]]]:
    """For each prover, its results and those of them that plain Lean confirms."""
    if OURS in provers:
        frozen.listener(Progress(f"Running {OURS}", is_news=True))
        with copy_of(frozen.root, frozen.settings, frozen.listener) as copy:
            targets = _proved(copy, suite, journal)
            yield OURS, targets, _confirmed_in_time(copy, targets)
    if tactics := [prover for prover in provers if prover != OURS]:
        frozen.listener(Progress(f"Running {', '.join(tactics)}", is_news=True))
        frozen.catch_up()
        files = [frozen.root / name for name in suite.origins]
        for tactic, targets in _baseline_runs(frozen, files, tactics):
            yield tactic, targets, _confirmed_in_time(frozen, targets)


def _confirmed_in_time(workspace: Workspace, targets: list[TargetResult]) -> set[TargetResult]:
    """A baseline's tactic may hang in a plain build, though it ended in the worker."""
    seconds = _BUILD_SECONDS + 2 * workspace.settings.theorem_time * len(targets)
    workspace.host.pool.drain()
    try:
        return confirmed(workspace.until(Deadline(seconds)), targets)
    except Stopped:
        text = f"Plain Lean did not finish in {seconds:g} s, so nothing is confirmed"
        workspace.listener(Progress(text, is_news=True))
        return set()


def _proved(workspace: Workspace, suite: Suite, journal: Path) -> list[TargetResult]:
    with run_on(workspace, (workspace.root / name for name in suite.origins)) as run:
        search = HoleSearch(run, Wanted())
        search.read()
        result = searched(search)
        events = [asdict(event) for event in run.store.events()]
    journal.write_text(json.dumps({"schema": 1, "events": events}))
    if faults := [problem for problem in result.problems if problem.exit_code]:
        raise (InputError if faults[0].exit_code == 2 else EnvironmentFault)(str(faults[0]))
    return list(result.targets)


def _baseline_runs(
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

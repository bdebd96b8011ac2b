"""Running provers on copies of a suite."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from sorryless.bench.baselines import baseline_runs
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
from sorryless.deadline import Deadline, Stopped
from sorryless.errors import EnvironmentFault, InputError
from sorryless.project.selection import Wanted
from sorryless.project.workspace import Workspace
from sorryless.results import Listener, Progress, TargetResult
from sorryless.settings import load_settings

_BUILD_SECONDS = 1800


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
        for tactic, targets in baseline_runs(frozen, files, tactics):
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
        result = search.search(run.store.database.folder)
        events = [asdict(event) for event in run.store.events()]
    journal.write_text(json.dumps({"schema": 1, "events": events}))
    if faults := [problem for problem in result.problems if problem.exit_code]:
        raise (InputError if faults[0].exit_code == 2 else EnvironmentFault)(str(faults[0]))
    return list(result.targets)

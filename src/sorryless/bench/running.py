"""Running provers on copies of a suite."""

import json
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from sorryless.bench.baselines import run_baseline
from sorryless.bench.confirmation import confirmed
from sorryless.bench.records import OURS, Record, append_records
from sorryless.bench.suite import Suite, with_its_holes, with_proofs_removed
from sorryless.deadline import Deadline, Stopped
from sorryless.errors import EnvironmentFault, InputError
from sorryless.lean.project import state_folder
from sorryless.plan.store import Store
from sorryless.run.proving import Proving
from sorryless.run.results import Listener, Progress, TargetResult
from sorryless.run.shadow import copy_project
from sorryless.run.wanted import Wanted
from sorryless.run.workspace import Workspace
from sorryless.settings import load_settings

_BUILD_SECONDS = 1800


def run_suite(
    source: Path,
    provers: Sequence[str],
    sample: tuple[int, int] | None,
    out: Path,
    flags: Mapping[str, object],
    progress: Listener,
) -> list[Record]:
    """A prover is `sorryless` or a tactic. `sample` is how many proofs to remove, and a seed."""
    if not source.is_dir():
        raise InputError(f"{source}: a suite is a folder of problems or a Lake project")
    if not out.parent.is_dir() or out.is_dir():
        raise InputError(f"{out}: cannot append results there")
    source, run = source.resolve(), time.strftime("%Y%m%d-%H%M%S")
    settings, records = load_settings(source, flags), []
    with tempfile.TemporaryDirectory() as folder:
        frozen = Path(folder).resolve() / "frozen"
        copy_project(source, frozen)
        with Workspace(frozen, settings, progress) as workspace:
            suite = with_proofs_removed(workspace, *sample) if sample else with_its_holes(frozen)
        for number, prover in enumerate(provers):
            progress(Progress(f"Running {prover} on {source.name}", is_news=True))
            copy_project(frozen, copy := frozen.with_name(str(number)))
            with Workspace(copy, settings, progress) as workspace:
                journal = out.with_name(f"{out.stem}-{run}.journal.json")
                targets = _targets(workspace, suite, prover, journal)
            with Workspace(copy, settings, progress) as workspace:
                borne_out = _confirmed_in_time(workspace, targets)
            label = run, source.name, suite.digest(), prover, settings.theorem_time
            found = [
                Record(
                    *label,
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
    return records


def _confirmed_in_time(workspace: Workspace, targets: list[TargetResult]) -> set[TargetResult]:
    """A baseline's tactic may hang in a plain build, though it ended in the worker."""
    seconds = _BUILD_SECONDS + 2 * workspace.settings.theorem_time * len(targets)
    workspace.refresh(Deadline(seconds))
    try:
        return confirmed(workspace, targets)
    except Stopped:
        text = f"Plain Lean did not finish in {seconds:g} s, so nothing is confirmed"
        workspace.listener(Progress(text, is_news=True))
        return set()


def _targets(workspace: Workspace, suite: Suite, prover: str, journal: Path) -> list[TargetResult]:
    files = [workspace.root / name for name in suite.origins]
    if prover != OURS:
        return run_baseline(workspace, files, prover)
    with Store(state_folder(workspace.root)) as store:
        proving = Proving(workspace, store, Wanted())
        store.ledger.begin_run("sorryless bench", None)
        proving.read(files)
        result = proving.prove(store.database.folder)
        events = [asdict(event) for event in store.events()]
    journal.write_text(json.dumps({"schema": 1, "events": events}))
    if faults := [problem for problem in result.problems if problem.exit_code]:
        raise (InputError if faults[0].exit_code == 2 else EnvironmentFault)(str(faults[0]))
    return list(result.targets)

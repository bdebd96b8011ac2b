"""Running provers on copies of a suite: ours, or one tactic at every hole with the same budget."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from sorryless.bench.baselines import IN_SEQUENCE, attempt, filled_with
from sorryless.bench.confirmation import confirmed_in_time
from sorryless.bench.records import OURS, Record, append_records, journal_path
from sorryless.bench.sampled import Events, Outcome, sampled_runs, targets_of
from sorryless.bench.sampling import Sample, drawn_problems
from sorryless.bench.suite import copy_of, digest_of, run_on
from sorryless.commands.holes import HoleSearch
from sorryless.commands.prove import searched
from sorryless.errors import InputError
from sorryless.lean.lake import lean_files
from sorryless.lean.wire import Declaration, Edit
from sorryless.project.selection import Wanted
from sorryless.project.survey import HOLE_WORDS
from sorryless.project.workspace import Workspace
from sorryless.results import Listener, Progress, TargetResult
from sorryless.settings import load_settings
from sorryless.source.proposal import edits_for
from sorryless.source.text import SourceText, read_bytes
from sorryless.source.writer import Patches, Writer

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
    settings, records = load_settings(source, {**flags, "log_tries": True}), []
    if not flags.get("model"):  # No setting or variable makes a benchmark spend money.
        settings = settings.without_models()
    elif sample and (settings.max_cost, settings.max_calls, settings.max_tokens) != (None,) * 3:
        raise InputError("each sampled problem is a run of its own; cap it with --theorem-cost")
    events: Events = []
    with copy_of(source, settings, progress) as frozen:
        if sample:
            drawn = drawn_problems(frozen, sample)
            problems = (problem for own in drawn.values() for problem in own)
            texts = {f"{frozen.name(p.path)}:{p.name}": p.text.encode() for p in problems}
            outcomes = sampled_runs(frozen, drawn, provers, events)
        else:
            texts = {frozen.name(path): path.read_bytes() for path in lean_files(frozen.root)}
            if not texts:
                raise InputError("the suite has no .lean file")
            outcomes = _runs(frozen, [*texts], provers, events)
        label = run, source.name, digest_of(texts)
        frozen.host.pool.drain()
        for prover, targets, borne_out in outcomes:
            found = [
                Record(
                    *label,
                    prover=prover,
                    theorem_time=settings.theorem_time,
                    file=target.file,
                    name=target.name,
                    status=target.status,
                    seconds=target.seconds,
                    confirmed=target in borne_out,
                    helpers=len(target.helpers),
                    proof=borne_out.get(target, ""),
                    model=settings.model if prover == OURS else None,
                    cost_usd=_cost_of(target, events) if prover == OURS else 0.0,
                )
                for target in targets
            ]
            append_records(out, found)
            records += found
            if prover == OURS:
                journal = {"schema": 1, "events": [*map(asdict, events)]}
                journal_path(out, run).write_text(json.dumps(journal))
    if not records:
        text = "The suite has no hole. --sample N takes N proofs out of a finished project"
        progress(Progress(text, is_news=True))
    return records


def _runs(
    frozen: Workspace, names: Sequence[str], provers: Sequence[str], events: Events
) -> Iterator[Outcome]:
    if OURS in provers:
        frozen.listener(Progress(f"Running {OURS}", is_news=True))
        with copy_of(frozen.root, frozen.settings, frozen.listener) as copy:
            targets = _proved(copy, names, events)
            yield OURS, targets, dict.fromkeys(confirmed_in_time(copy, targets), "")
    if tactics := [prover for prover in provers if prover != OURS]:
        frozen.listener(Progress(f"Running {', '.join(tactics)}", is_news=True))
        frozen.catch_up()
        for tactic, targets in _baseline_runs(frozen, [frozen.root / n for n in names], tactics):
            yield tactic, targets, dict.fromkeys(confirmed_in_time(frozen, targets), "")


def _cost_of(target: TargetResult, events: Events) -> float | None:
    """With that of its lemmas. None if a price is unknown."""
    own = f"{target.file}:{target.name}/"
    costs = [e.data["usd"] for e in events if e.kind == "call" and f"{e.node}/".startswith(own)]
    return None if None in costs else sum(costs)


def _proved(workspace: Workspace, names: Sequence[str], events: Events) -> list[TargetResult]:
    with run_on(workspace, (workspace.root / name for name in names)) as run:
        search = HoleSearch(run, Wanted())
        with search.with_models():
            search.read()
            result = searched(search)
        events += run.store.events()
    return targets_of(result)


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
            question = partial(attempt, workspace, snapshot, target, tactic)
            results.append((target, workspace.ask(question, snapshot.document)))
    return Writer(snapshot.document.path, snapshot.source), tried


def _patches(source: SourceText, tried: _Tried, tactic: str) -> Patches:
    results = tried[tactic]
    patches = {
        f"{target.span.start} {target.member}": [
            source.splice_for(edit)
            for edit in edits_for(source, target, filled_with(target, tactic))
        ]
        for target, result in results
        if result.status != "open"
    }
    stops = {source.splice_for(_in_sequence(target)) for target, _ in results if not target.member}
    return {"options": sorted(stops, key=lambda splice: splice.start), **patches}


def _in_sequence(target: Declaration) -> Edit:
    at = target.previous_stop
    return Edit(start=at, stop=at, text=IN_SEQUENCE, role="helpers")

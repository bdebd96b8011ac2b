"""Listing holes as SorryDB records, and answering such records."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Unpack

from sorryless.api.opening import PathLike
from sorryless.api.proving import Campaign, surveyed
from sorryless.api.running import Options
from sorryless.commands.answering import Answer, fills_alone
from sorryless.commands.sorrydb import Record, location_of, read_records, records_for
from sorryless.deadline import Deadline
from sorryless.errors import EnvironmentFault, InputError
from sorryless.judge.verdict import Judge
from sorryless.lean.wire import Declaration
from sorryless.results import Listener, Problem
from sorryless.source.site import Site

_Place = tuple[Path, int, int]


def sorrydb_records(
    paths: PathLike | Iterable[PathLike] = (),
    *,
    jobs: int | None = None,
    lean: PathLike | None = None,
    progress: Listener | None = None,
) -> tuple[list[Record], list[Problem]]:
    """A record for each hole that is a proof, and the troubles with single files."""
    with surveyed(paths, Options(dry_run=True, jobs=jobs, lean=lean, progress=progress)) as runs:
        records = [r for c in runs for r in records_for(c.project.workspace, c.run.targets)]
        return records, [problem for c in runs for problem in c.run.listing().problems]


def sorrydb_answers(
    records: PathLike | Iterable[Record], checkout: PathLike = ".", **options: Unpack[Options]
) -> list[Answer]:
    """An answer for each record, in order. It takes `prove`'s options, and edits nothing."""
    listed = read_records(Path(records)) if isinstance(records, str | os.PathLike) else [*records]
    if not (root := Path(checkout).resolve()).is_dir():
        raise InputError(f"{checkout}: a checkout is a folder")
    locations = [location_of(record, number) for number, record in enumerate(listed, start=1)]
    places = [((root / at.path).resolve(), at.start_line, at.start_column) for at in locations]
    files = {
        p for p, *_ in places if p.is_relative_to(root) and p.suffix == ".lean" and p.is_file()
    }
    found: dict[_Place, tuple[str | None, str | None]] = {}
    starts = {place[1:] for place in places}
    options |= Options(dry_run=True, unconditional=True, keep_sketches=False)
    if files:
        only = partial(_has_hole_at, starts)
        with surveyed(sorted(files), options, with_models=True, only=only) as campaigns:
            found = dict(answer for campaign in campaigns for answer in _answers(campaign))
    nowhere = None, "the checkout has no hole there"
    pairs = (
        (record, *found.get(place, nowhere)) for record, place in zip(listed, places, strict=True)
    )
    return [Answer(record, proof, proof is not None, why) for record, proof, why in pairs]


def _has_hole_at(starts: set[tuple[int, int]], declaration: Declaration) -> bool:
    return any((hole.line, hole.column) in starts for hole in declaration.holes)


def _answers(campaign: Campaign) -> Iterator[tuple[_Place, tuple[str | None, str | None]]]:
    workspace, result = campaign.project.workspace, campaign.run.prove(None)
    if result.stop == "fault":
        raise EnvironmentFault(result.problems[-1].message)
    workspace.refresh(Deadline())
    judge = Judge(workspace.settings.allow_axiom, workspace.settings.timeout)
    outcomes = {(target.file, target.line): target for target in result.targets}
    for target in campaign.run.targets:
        snapshot, path = target.file.snapshot, target.file.writer.path
        outcome = outcomes[workspace.name(path), target.declaration.line]
        fills, why = None, f"{outcome.name} is {outcome.status}"
        if outcome.status == "proved" and target.proof:
            site, why = (
                Site(snapshot.source, target.declaration),
                f"{why}, but not in its own holes alone",
            )
            with workspace.pool.lease(snapshot.document) as lean:
                fills = fills_alone(lean, judge, site, target.proof.proposal)
        for number, hole in enumerate(target.declaration.holes):
            answer = (fills[number], None) if fills else (None, why)
            yield (path.resolve(), hole.line, hole.column), answer

"""`list --format sorrydb` and `prove --sorrydb`."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Unpack

from sorryless.commands.holes import HoleSearch
from sorryless.commands.outcomes import in_file_order
from sorryless.commands.prove import having_read
from sorryless.commands.run import runs_of
from sorryless.commands.sorrydb.fills import fills_alone
from sorryless.commands.sorrydb.records import (
    Record,
    location_of,
    other_commit,
    read_records,
    records_for,
)
from sorryless.deadline import Deadline
from sorryless.errors import EnvironmentFault, InputError
from sorryless.lean.wire import Declaration
from sorryless.options import Options, PathLike, Paths, Surveying, as_names, with_keywords
from sorryless.project.selection import Wanted
from sorryless.results import Answer, Problem

_Place = tuple[Path, int, int]


@with_keywords
def sorrydb_records(
    paths: Paths = (), **options: Unpack[Surveying]
) -> tuple[list[Record], list[Problem]]:
    """A record for each hole that is a proof, and the troubles with single files."""
    with (
        runs_of("list", paths, options) as runs,
        having_read(runs, Wanted(), to_search=False) as searches,
    ):
        records = [r for s in searches for r in records_for(s.run.workspace, s.pending.targets)]
        return records, [problem for search in searches for problem in search.pending.problems]


@with_keywords
def sorrydb_answers(
    records: PathLike | Iterable[Record], checkout: PathLike = ".", **options: Unpack[Options]
) -> list[Answer]:
    """An answer for each record, in order. It takes `prove`'s options, and edits nothing."""
    listed = read_records(Path(records)) if isinstance(records, str | os.PathLike) else [*records]
    if not (root := Path(checkout).resolve()).is_dir():
        raise InputError(f"{checkout}: a checkout is a folder")
    locations = [location_of(record, number) for number, record in enumerate(listed, start=1)]
    places = [((root / at.path).resolve(), at.start_line, at.start_column) for at in locations]
    refusals = [other_commit(r, root, at.path) for r, at in zip(listed, locations, strict=True)]
    asked = [place for place, refusal in zip(places, refusals, strict=True) if not refusal]
    files = {p for p, *_ in asked if p.is_relative_to(root) and p.suffix == ".lean" and p.is_file()}
    found: dict[_Place, tuple[str | None, str | None]] = {}
    starts = {place[1:] for place in asked}
    options |= Options(dry_run=True, unconditional=True, keep_sketches=False)
    if files:
        wanted = Wanted(as_names(options.get("theorems")), only=partial(_has_hole_at, starts))
        with (
            runs_of("prove", sorted(files), options) as runs,
            having_read(runs, wanted) as searches,
        ):
            found = dict(answer for search in searches for answer in _answers(search))
    nowhere = None, "the checkout has no hole there"
    answers = []
    for record, place, refusal in zip(listed, places, refusals, strict=True):
        proof, why = (None, refusal) if refusal else found.get(place, nowhere)
        answers.append(Answer(record, proof, proof is not None, why))
    return answers


def _has_hole_at(
    starts: set[tuple[int, int]], _path: Path, _key: str, declaration: Declaration
) -> bool:
    return any((hole.line, hole.column) in starts for hole in declaration.holes)


def _answers(search: HoleSearch) -> Iterator[tuple[_Place, tuple[str | None, str | None]]]:
    if (result := search.search(None)).stop == "fault":
        raise EnvironmentFault(result.problems[-1].message)
    workspace = search.run.workspace.until(Deadline())
    for target, outcome in zip(in_file_order(search.pending), result.targets, strict=True):
        fills, why = None, f"{outcome.name} is {outcome.status}"
        if outcome.status == "proved" and target.proof:
            why += ", but not in its own holes alone"
            with workspace.lease(target.file.snapshot.document) as lean:
                fills = fills_alone(lean, workspace.judge, target.site, target.proof.proposal)
        for number, hole in enumerate(target.declaration.holes):
            answer = (fills[number], None) if fills else (None, why)
            yield (target.file.path.resolve(), hole.line, hole.column), answer

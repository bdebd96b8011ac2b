"""`FILE:LINE[:COLUMN]`: the holes, or the declaration, that the user points at."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sorryless.errors import InputError
from sorryless.lean.document import Focus
from sorryless.lean.wire import Declaration, Hole
from sorryless.project.snapshot import Snapshot
from sorryless.source.text import SourceText

_WITH_PLACE = re.compile(r"(.+?\.lean):([0-9]{1,9})(?::([0-9]{1,9}))?:?", re.DOTALL)

Picks = dict[str, tuple[bool, ...]]
"""By a declaration's key, whether each of its holes is picked."""


@dataclass(frozen=True)
class Place:
    """Both start at 1."""

    line: int
    column: int | None = None

    def bytes_in(self, source: SourceText) -> tuple[int, int]:
        """Those of its line."""
        lines = source.line_at(len(source.lean.rstrip(b"\n")))
        if not 0 < self.line <= lines:
            raise InputError(f"there is no line {self.line}; the lines go from 1 to {lines}")
        start = source.offset_at(self.line, 0)
        return start, start + len(source.line_after(start).encode())


def split_place(path: Path) -> tuple[Path, Place | None]:
    found = _WITH_PLACE.fullmatch(str(path))
    if found is None or path.exists():
        return path, None
    return Path(found[1]), Place(int(found[2]), int(found[3]) if found[3] else None)


def focus_on(source: SourceText, places: Iterable[Place]) -> Focus:
    starts, stops = zip(*(place.bytes_in(source) for place in places), strict=True)
    return Focus(min(starts), max(stops))


def picked(snapshot: Snapshot, places: Iterable[Place]) -> Picks:
    """The holes at each place or, if its line has none, those of the declaration around it."""
    chosen: dict[str, set[Hole]] = {}
    for place in places:
        here = [
            (key, hole)
            for key, declaration in snapshot.declarations.items()
            for hole in declaration.holes
            if hole.line == place.line
        ]
        if here and (column := place.column) is not None:
            here = [min(here, key=lambda pair: _distance(pair[1], column - 1))]
        for key, hole in here:
            chosen.setdefault(key, set()).add(hole)
        if not here:
            key, around = _around(snapshot, place)
            chosen.setdefault(key, set()).update(around.holes)
    return {
        key: tuple(hole in holes for hole in snapshot.declarations[key].holes)
        for key, holes in chosen.items()
    }


def _distance(hole: Hole, column: int) -> int:
    last = hole.column + hole.span.stop - hole.span.start - 1
    return max(hole.column - column, column - last, 0)


def _around(snapshot: Snapshot, place: Place) -> tuple[str, Declaration]:
    if (key := snapshot.key_at(*place.bytes_in(snapshot.source))) is None:
        raise InputError(f"line {place.line} is in no declaration")
    return key, snapshot.declarations[key]

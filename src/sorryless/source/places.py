"""Places in a file, as they move when we write to it."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from sorryless.source.text import SourceText, Splice, apply_splices


class Moves:
    """Takes a line and column in a text to those in the text with splices in it."""

    def __init__(self, before: SourceText, splices: Iterable[Splice]) -> None:
        self._splices = sorted(splices, key=lambda splice: (splice.start, splice.stop))
        self._before, self._after = before.raw, apply_splices(before.raw, self._splices)
        self._old_lines, self._new_lines = map(_line_starts, (self._before, self._after))
        self._shifts = [0, *accumulate(len(s.new) - (s.stop - s.start) for s in self._splices)]

    def place(self, line: int, column: int) -> tuple[int, int]:
        """Lines start at 1 and columns at 0. What was replaced is where its replacement starts."""
        line = min(line, len(self._old_lines) - 1)
        start, stop = self._old_lines[line - 1], self._old_lines[line]
        offset = start + len(self._before[start:stop].decode()[:column].encode())
        passed = bisect_right(self._splices, offset, key=lambda splice: splice.stop)
        if passed < len(self._splices) and (around := self._splices[passed]).start <= offset:
            offset = around.start + len(around.new) - len(around.new.lstrip())
        offset += self._shifts[passed]
        line = bisect_right(self._new_lines, offset)
        return line, len(self._after[self._new_lines[line - 1] : offset].decode())

    def line(self, line: int) -> int:
        return self.place(line, 0)[0]


def _line_starts(raw: bytes) -> list[int]:
    return [0, *accumulate(len(line) + 1 for line in raw.split(b"\n"))]


def renumbered(text: str | None, old: Sequence[int], new: Sequence[int]) -> str | None:
    """Our own words about a hole's line, where the holes have moved from `old` to `new`."""
    lines = dict(zip(old, new, strict=True)) if len(old) == len(new) else {}
    return text and re.sub(
        r"(?<=hole on line )\d+", lambda n: str(lines.get(int(n[0]), n[0])), text
    )

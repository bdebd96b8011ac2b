"""Between offsets in a text and the protocol's positions and edits."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate

from lsprotocol import types

from sorryless.lean.wire import Span
from sorryless.source.text import SourceText, Splice


@dataclass(frozen=True)
class Positions:
    """`units` is the length of a string in the encoding that the client has chosen."""

    source: SourceText
    units: Callable[[str], int]

    def at(self, offset: int) -> types.Position:
        source = self.source
        return types.Position(source.line_at(offset) - 1, self.units(source.line_before(offset)))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.at(span.start), self.at(span.stop))

    def offset(self, position: types.Position) -> int:
        """One past the end of its line is at that end."""
        start = self.source.offset_at(position.line + 1, 0)
        line = self.source.line_after(start)
        ends = accumulate(map(self.units, line))
        return start + len(line[: sum(end <= position.character for end in ends)].encode())

    def edits(self, splices: Iterable[Splice]) -> list[types.TextEdit]:
        lean = self.source.lean_offset
        return [
            types.TextEdit(self.range(Span(start=lean(s.start), stop=lean(s.stop))), s.new.decode())
            for s in sorted(splices, key=lambda splice: (splice.start, splice.stop))
        ]

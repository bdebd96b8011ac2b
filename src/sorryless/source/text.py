"""A file's exact bytes, and the text that Lean makes of them."""

import bisect
import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sorryless.errors import InputError
from sorryless.lean.wire import Edit

# About a hundred times the longest file that people write.
MAX_FILE_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Splice:
    """Replaces a range of a file's own bytes."""

    start: int
    stop: int
    new: bytes


def apply_splices(raw: bytes, splices: Iterable[Splice]) -> bytes:
    pieces, position = [], 0
    for splice in sorted(splices, key=lambda s: (s.start, s.stop)):
        if splice.start < position:
            raise ValueError("splices overlap")
        pieces += [raw[position : splice.start], splice.new]
        position = splice.stop
    return b"".join([*pieces, raw[position:]])


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"is larger than {MAX_FILE_BYTES // 2**20} MiB; split it")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None


class SourceText:
    """One version of a file. Lean's offsets are into `lean`, which is `raw` with LF for CRLF."""

    def __init__(self, raw: bytes) -> None:
        if raw.startswith(codecs.BOM_UTF8):
            raise InputError("starts with a byte-order mark, which Lean rejects; save it without")
        try:
            self.text = raw.decode().replace("\r\n", "\n")
        except UnicodeDecodeError as error:
            line = raw.count(b"\n", 0, error.start) + 1
            raise InputError(f"is not UTF-8 (line {line}); save it as UTF-8") from None
        self.raw = raw
        self.lean = self.text.encode()

    def between(self, start: int, stop: int) -> str:
        return self.lean[start:stop].decode()

    def shared_with(self, other: "SourceText") -> int:
        """The offset of the first character at which the two differ."""
        lengths = range(1, len(self.text) + 1)
        count = bisect.bisect_left(lengths, True, key=lambda n: self.text[:n] != other.text[:n])
        return len(self.text[:count].encode())

    def line_at(self, offset: int) -> int:
        return self.lean.count(b"\n", 0, offset) + 1

    def column_at(self, offset: int) -> int:
        return len(self.line_before(offset))

    def offset_at(self, line: int, column: int) -> int:
        """Lean's lines start at 1, and its columns count code points from 0."""
        rest = self.lean.split(b"\n", line - 1)[-1]
        return len(self.lean) - len(rest) + len(rest.decode()[:column].encode())

    def line_before(self, offset: int) -> str:
        return self.between(self.lean.rfind(b"\n", 0, offset) + 1, offset)

    def line_after(self, offset: int) -> str:
        end = self.lean.find(b"\n", offset)
        return self.between(offset, len(self.lean) if end < 0 else end)

    def splice_for(self, edit: Edit) -> Splice:
        """The edit in the file's own offsets, with the line ends of the line that it is on."""
        start, stop = self.raw_offset(edit.start), self.raw_offset(edit.stop)
        end = self.raw.find(b"\n", start)
        end = end if end >= 0 else self.raw.rfind(b"\n")
        line_end = b"\r\n" if end > 0 and self.raw[end - 1 : end] == b"\r" else b"\n"
        return Splice(start, stop, edit.text.encode().replace(b"\n", line_end))

    def lean_offset(self, raw_offset: int) -> int:
        return raw_offset - self.raw.count(b"\r\n", 0, raw_offset)

    def raw_offset(self, offset: int) -> int:
        return offset + bisect.bisect_left(self._crlf_offsets, offset)

    @cached_property
    def _crlf_offsets(self) -> list[int]:
        return [match.start() - n for n, match in enumerate(re.finditer(b"\r\n", self.raw))]

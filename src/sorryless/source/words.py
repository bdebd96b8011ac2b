"""A look at a text that needs no Lean. It says where to ask Lean, and decides nothing."""

import re
from collections.abc import Iterator

from sorryless.lean.wire import Span
from sorryless.source.text import SourceText

_LETTER = rb"[\w.'!?`]"
_PIECE = re.compile(
    rb"""--[^\n]*|/-|"(?:\\.|[^"\\])*"|'\\?"'|(?<!%s)[a-z]+(?!%s)""" % (_LETTER, _LETTER), re.DOTALL
)
_COMMENT_MARK = re.compile(rb"/-|-/")
_HOLES = {b"sorry", b"admit"}
_STATEMENTS = {b"theorem", b"lemma", b"example"}
_OTHER_COMMANDS = {b"def", b"abbrev", b"instance", b"structure", b"inductive", b"class", b"end"}


class Words:
    """The plain words of a text, outside its comments and strings."""

    def __init__(self, source: SourceText) -> None:
        self.holes: list[Span] = []
        self._commands: list[tuple[int, bool]] = []
        for found in _words(source.lean):
            if found[0] in _HOLES:
                self.holes.append(Span(start=found.start(), stop=found.end()))
            elif found[0] in _STATEMENTS or found[0] in _OTHER_COMMANDS:
                self._commands.append((found.start(), found[0] in _STATEMENTS))

    def is_in_theorem(self, offset: int) -> bool:
        return next((is_one for at, is_one in reversed(self._commands) if at <= offset), False)


def _words(text: bytes) -> Iterator[re.Match[bytes]]:
    position, depth = 0, 0
    while found := (_COMMENT_MARK if depth else _PIECE).search(text, position):
        position = found.end()
        depth += (found[0] == b"/-") - (found[0] == b"-/")
        yield found

"""Noticing edits to the sources while an agent runs that cannot be confined.

Nothing tells its edit from the user's, so each stands. It is reported, and the old text is kept.
"""

import time
from collections.abc import Iterable
from pathlib import Path

from sorryless.lean.lake import PINS, is_lake_root, lean_files, state_folder
from sorryless.results import Problem
from sorryless.settings import SETTINGS_FILE


class SourceWatch:
    """Knows what the sources were when an agent started."""

    def __init__(self, root: Path, loose_files: Iterable[Path]) -> None:
        self._root = root
        self._loose_files = list(loose_files)
        self._has_project = is_lake_root(root)
        self._expected = {path: _content(path) for path in self._watched()}

    def expect(self, path: Path, content: bytes) -> None:
        """For a write of our own."""
        self._expected[path] = content

    def changes(self) -> list[Problem]:
        """A warning for each file that has changed since it was last asked."""
        problems = []
        for path in dict.fromkeys([*self._expected, *self._watched()]):
            if (found := _content(path)) != (expected := self._expected.get(path)):
                name = path.relative_to(self._root)
                text = "was changed while an agent ran unconfined, so check that the edit is yours"
                if expected is not None:
                    text += f"; the earlier text is in {self._set_aside(name, expected)}"
                self._expected[path] = found
                problems.append(Problem(name.as_posix(), text, exit_code=0))
        return problems

    def _watched(self) -> list[Path]:
        sources = lean_files(self._root) if self._has_project else ()
        named = (self._root / name for name in (*PINS, SETTINGS_FILE))
        return [*self._loose_files, *sources, *named]

    def _set_aside(self, name: Path, content: bytes) -> Path:
        moment = f"{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**9:09}"
        kept = state_folder(self._root) / "set-aside" / moment / name
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(content)
        return kept.relative_to(self._root)


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None

"""A version of a file, as a worker is given it."""

import hashlib
import json
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from sorryless.lean.import_arts import ImportArts, build_folders, files_in, shared, with_real_paths
from sorryless.lean.lakefile import name_parts
from sorryless.lean.wire import Header

Stamp = tuple[int, int, int] | None
"""Differs once a file has been changed. It is None for a file that is not there."""

# What Lean calls a file that it is given outside Lake.
PLAIN_SETUP: Mapping[str, Any] = {
    "name": "_stdin",
    "isModule": False,
    "importArts": {},
    "dynlibs": [],
    "plugins": [],
    "options": {},
}


_END = 2**31


@dataclass(frozen=True)
class Focus:
    """The bytes of a file in which every proof is run.

    Elsewhere a finished theorem's tactic proof is deferred until a verdict rests on it.
    """

    start: int = 0
    stop: int = _END
    ends_reading: bool = False
    """The commands after it are not read at all."""
    is_trusting: bool = True
    """Search may use the deferred theorems as if they were known to be proved."""


WHOLE = Focus()
NOWHERE = Focus(_END, is_trusting=False)


def stamp_of(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ino


@dataclass(frozen=True, eq=False)
class Document:
    """One version of a file, with all that a worker needs to elaborate it as Lake would."""

    path: Path
    text: str
    header: Header
    setup: Mapping[str, Any] = field(default_factory=lambda: PLAIN_SETUP)
    project_modules: Sequence[str] = ()
    focus: Focus = WHOLE
    closes_examples: bool = True
    """The type of an `example` has every section variable, since another proof could use any."""
    search_path: tuple[str, ...] = ()
    """Folders of built modules, for the imports that the setup does not locate."""
    beneath: Mapping[Path, Stamp] = field(default_factory=dict)
    """The sources and built files of the project's modules that it imports, as they were."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex, init=False)
    """Tells a process that has been sent this version from one that has not."""

    @cached_property
    def import_key(self) -> str:
        """Documents with the same key can be served by the same process."""
        loaded = [self._arts.key, *map(self.setup.get, ("isModule", "dynlibs", "plugins"))]
        key = [self.header.key, loaded, self.search_path, [*self.beneath.values()]]
        return hashlib.sha256(json.dumps(key).encode()).hexdigest()

    @cached_property
    def artifacts(self) -> frozenset[Path]:
        """The folders in which its imports are."""
        libraries = build_folders([self.setup["dynlibs"], self.setup["plugins"]])
        return self._arts.build_folders | libraries | with_real_paths(self.search_path)

    @cached_property
    def folders(self) -> list[str]:
        """Where Lean may look for a module. Lake does not list all that a `module` loads."""
        return list(dict.fromkeys([*self.search_path, *self._arts.roots]))

    @property
    def _arts(self) -> ImportArts:
        return shared(self.setup["importArts"])

    def olean_of(self, module: str) -> Path | None:
        """Where an import is built, unless it is one of Lean's own."""
        if listed := self.setup["importArts"].get(module):
            return Path(next(files_in(listed)))
        oleans = (Path(f, "/".join(name_parts(module)) + ".olean") for f in self.search_path)
        return next(filter(Path.exists, oleans), None)

    def digest(self) -> str:
        """Differs if the text, an option or any built import does."""
        stamps = [stamp_of(Path(file)) for file in files_in(self.setup["importArts"].values())]
        parts = [self.text, self.setup, stamps, self.search_path, [*self.beneath.values()]]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def differs_only_in_text(self, other: "Document") -> bool:
        """Or in focus. A worker can then go from one to the other."""
        parts = "path", "import_key", "closes_examples", "setup", "project_modules"
        return all(getattr(self, part) == getattr(other, part) for part in parts)


@dataclass(frozen=True, eq=False)
class Draft:
    """A text that is the same as the open document's up to command number `command`."""

    command: int
    text: str

"""The built files of a set of imports, as Lake lists them.

With Mathlib that list has megabytes. So a process holds one object for each set, whichever files
and projects have it, and what follows from the list is worked out once.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from sorryless.lean.lakefile import name_parts


class ImportArts(dict[str, Any]):
    """By module, its files. It is not to be changed. `shared` makes one."""

    key: str

    @cached_property
    def build_folders(self) -> frozenset[Path]:
        return build_folders(self.values())

    @cached_property
    def roots(self) -> list[str]:
        """The folders in which the modules' names start."""
        firsts = ((name, next(files_in(files))) for name, files in self.items())
        found = (first.rsplit("/", len(name_parts(name)))[0] for name, first in firsts)
        return list(dict.fromkeys(found))

    @cached_property
    def _packed(self) -> bytes:
        return zlib.compress(json.dumps(self).encode())

    def __reduce__(self) -> tuple[Any, ...]:
        """A process that has it already does not unpack it."""
        return _unpacked, (self.key, self._packed)


_KNOWN: WeakValueDictionary[str, ImportArts] = WeakValueDictionary()


def shared(listed: Mapping[str, Any]) -> ImportArts:
    if isinstance(listed, ImportArts):
        return listed
    made = ImportArts(listed)
    made.key = hashlib.sha256(json.dumps(listed).encode()).hexdigest()
    return _KNOWN.setdefault(made.key, made)


def _unpacked(key: str, packed: bytes) -> ImportArts:
    return _KNOWN.get(key) or shared(json.loads(zlib.decompress(packed)))


def files_in(nested: Any) -> Iterator[str]:
    if isinstance(nested, str):
        yield nested
    else:
        for item in [nested["path"]] if isinstance(nested, dict) else nested:
            yield from files_in(item)


def build_folders(nested: Any) -> frozenset[Path]:
    """For each of the files, Lake's build folder, or else its own."""
    return with_real_paths({_build_folder(file) for file in files_in(nested)})


def with_real_paths(folders: Iterable[str]) -> frozenset[Path]:
    return frozenset(Path(name) for own in folders for name in (own, os.path.realpath(own)))


def _build_folder(file: str) -> str:
    package, build, _ = file.rpartition("/.lake/build/")
    return package + build if build else file.rpartition("/")[0]

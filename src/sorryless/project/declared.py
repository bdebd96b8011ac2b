"""Finding the module that declares a name, among those that a file could import and does not."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sorryless.lean.document import Document
from sorryless.lean.lake import Project

_MOST_SECONDS = 1.5
_BUILT = ".lake/build/lib/lean"


def declaring_module(project: Project, document: Document, name: str) -> tuple[str, str] | None:
    """The full name and its module. Lean lists a built module's names in its `.ilean` file."""
    last, end = json.dumps(name, ensure_ascii=False)[1:], time.monotonic() + _MOST_SECONDS
    listed = re.compile(rb'"((?:[^"\\]*\.)?%b):\[\d' % re.escape(last.encode()))
    for folder, path in _listings(project):
        module = ".".join(path.relative_to(folder).with_suffix("").parts)
        if time.monotonic() > end:
            break
        if module != document.setup["name"]:
            with suppress(OSError):
                if last.encode() in (raw := path.read_bytes()) and (found := listed.search(raw)):
                    return found[1].decode().removesuffix('"'), module
    return None


def _listings(project: Project) -> Iterator[tuple[Path, Path]]:
    """The project's own first, and the largest libraries last."""
    lean = project.toolchain.root / "lib" / "lean"
    packages = sorted(project.root.glob(f".lake/packages/*/{_BUILT}"))
    places = [(project.root / _BUILT, ""), (lean, "Std"), *((folder, "") for folder in packages)]
    for folder, part in places:
        yield from ((folder, path) for path in (folder / part).rglob("*.ilean"))

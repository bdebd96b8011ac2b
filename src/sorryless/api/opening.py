"""What the public functions share: taking paths and opening a workspace."""

import os
from collections.abc import Iterable
from pathlib import Path

from sorryless.project.workspace import Workspace
from sorryless.results import Listener, Progress
from sorryless.settings import load_settings

PathLike = str | os.PathLike[str]


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]


def as_names(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def open_workspace(root: Path, progress: Listener | None, **flags: object) -> Workspace:
    return Workspace(root, load_settings(root, flags), progress or ignore)


def ignore(_: Progress) -> None:
    """The listener of a caller who wants no progress."""

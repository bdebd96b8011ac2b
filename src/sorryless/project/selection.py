"""From the paths that the user named to the files of each project."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sorryless.errors import InputError
from sorryless.lean.lake import lake_root_of, lean_files


@dataclass(frozen=True)
class Selection:
    """`root` is a Lake project's, or the folder that holds the loose files."""

    root: Path
    files: tuple[Path, ...]


def select(paths: Sequence[Path]) -> list[Selection]:
    by_root: dict[Path | None, dict[Path, Path]] = {}
    loose_folders = []
    for path in map(_absolute, paths or [_current_project()]):
        root = lake_root_of(path)
        files = list(lean_files(path, into_projects=root is None)) if path.is_dir() else [path]
        if root is None:
            loose_folders.append(path if path.is_dir() else path.parent)
        for file in files:
            # A file and a symlink to it are one file, and must have one writer.
            known = by_root.setdefault(root or lake_root_of(file), {})
            if file.resolve() not in known or not file.is_symlink():
                known[file.resolve()] = file
    return [
        Selection(root or Path(os.path.commonpath(loose_folders)), tuple(files.values()))
        for root, files in by_root.items()
    ]


def _absolute(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_dir():
        return path.resolve()
    if path.suffix != ".lean":
        raise InputError(f"{path}: not a .lean file or a folder")
    return path.parent.resolve() / path.name


def _current_project() -> Path:
    here = Path.cwd()
    if root := lake_root_of(here):
        return root
    if not any(here.glob("*.lean")):
        raise InputError(f"no Lake project or .lean file in {here}; name a project, folder or file")
    return here

"""Copies of a project, in which broken proofs can be holes while the user's files stay."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sorryless.lean.lake import is_lake_root
from sorryless.lean.wire import Declaration
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.source.proposal import Proposal, edits_for, with_new_helpers
from sorryless.source.text import apply_splices

_OF_TOOLS = (".sorryless", ".git", ".venv", "node_modules")


def copy_project(source: Path, copy: Path) -> None:
    """Dependencies are linked, not copied. What earlier runs learnt is left behind."""
    packages = source / ".lake" / "packages"

    def left_out(folder: str, names: list[str]) -> list[str]:
        return [n for n in names if n in _OF_TOOLS or Path(folder, n) == packages]

    shutil.copytree(source, copy, ignore=left_out, ignore_dangling_symlinks=True)
    for path in (copy, *copy.rglob("*")):
        path.chmod(path.stat().st_mode | 0o200)
    if packages.exists():
        (copy / ".lake" / "packages").symlink_to(packages.resolve())


@contextmanager
def place_beside_dependencies(root: Path) -> Iterator[Path]:
    """Where a copy can be made. It is as deep as the project, so `../lib` can be beside it."""
    with tempfile.TemporaryDirectory(prefix="sorryless-") as folder:
        base = Path(folder).resolve()
        for dependency in _beside(root):
            link = base / dependency.relative_to(root.anchor)
            if not (link.exists() or dependency.is_relative_to(root)):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(dependency)
        yield base / root.relative_to(root.anchor)


@contextmanager
def shadow_of(workspace: Workspace, loose: Iterable[Path] = ()) -> Iterator[Workspace]:
    """Outside a Lake project, only the `loose` files are copied."""
    root = workspace.root
    with place_beside_dependencies(root) as copy:
        if is_lake_root(root):
            copy_project(root, copy)
        for path in () if is_lake_root(root) else loose:
            (copy / path.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy / path.relative_to(root))
        with Workspace(copy, workspace.settings, workspace.listener) as shadow:
            shadow.deadline = workspace.deadline
            yield shadow


def _beside(root: Path) -> list[Path]:
    """The dependencies that are found by a relative path. One above the project is its own."""
    try:
        packages = json.loads((root / "lake-manifest.json").read_bytes())["packages"]
        folders = [Path(package["dir"]) for package in packages if package["type"] == "path"]
    except (OSError, ValueError, LookupError):  # Lake will say what is wrong with it.
        return []
    # In a copy they are links, which a copy of that copy must have in the same places.
    found = [
        Path(os.path.normpath(root / folder)) for folder in folders if not folder.is_absolute()
    ]
    return sorted(path for path in found if not root.is_relative_to(path))


def with_proofs(snapshot: Snapshot, proofs: Iterable[tuple[Declaration, Proposal]]) -> bytes:
    """The file with these proposals in it, given in the order of the file."""
    source, stated = snapshot.source, set[tuple[str, str]]()
    edits = [
        edit
        for declaration, proposal in proofs
        for edit in edits_for(source, declaration, with_new_helpers(proposal, stated))
    ]
    return apply_splices(source.raw, map(source.splice_for, edits))

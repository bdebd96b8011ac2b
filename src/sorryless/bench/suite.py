"""The copies of a project on which benchmarks run."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from sorryless.commands.run import Run
from sorryless.lean.lake import state_folder
from sorryless.project.host import Host
from sorryless.project.workspace import Workspace
from sorryless.results import Listener
from sorryless.settings import Settings
from sorryless.source.writer import create
from sorryless.store.ledger import Claim
from sorryless.store.store import Store
from sorryless.system.locks import scratch_folder

_OF_TOOLS = (".sorryless", ".git", ".venv", "node_modules")


def digest_of(problems: Mapping[str, bytes]) -> str:
    """Of texts by their names. Runs can be compared problem by problem if it is the same."""
    whole = hashlib.sha256()
    for name in sorted(problems):
        whole.update(name.encode(errors="replace") + problems[name])
    return whole.hexdigest()[:16]


def _copy(source: Path, copy: Path) -> None:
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
def copy_of(root: Path, settings: Settings, progress: Listener) -> Iterator[Workspace]:
    """The copy is as deep as the project, so that `../lib` can be beside it.

    A bug of ours ends a benchmark, since the figures would otherwise hide it.
    """
    with scratch_folder() as base, Host() as host:
        for dependency in _beside(root):
            link = base / dependency.relative_to(root.anchor)
            if not (link.exists() or dependency.is_relative_to(root)):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(dependency)
        _copy(root, copy := base / root.relative_to(root.anchor))
        yield host.workspace(copy, settings.model_copy(update={"stop_on_bug": True}), progress)


@contextmanager
def generated_project(library: str, files: dict[str, str]) -> Iterator[Path]:
    """The root of a temporary Lake project with one library."""
    lakefile = f'name = "bench"\ndefaultTargets = ["{library}"]\n[[lean_lib]]\nname = "{library}"\n'
    with scratch_folder() as base:
        for name, text in {"lakefile.toml": lakefile, **files}.items():
            create(base / "project" / name, text.encode())
        yield base / "project"


@contextmanager
def run_on(workspace: Workspace, files: Iterable[Path]) -> Iterator[Run]:
    with Store(state_folder(workspace.root)) as store:
        store.ledger.begin_run("sorryless bench", Claim())
        workspace.catch_up()
        yield Run(workspace, store, tuple(files))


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

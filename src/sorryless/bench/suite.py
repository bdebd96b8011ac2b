"""The problems of a benchmark, on a copy of their project."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

from sorryless.commands.run import Run
from sorryless.errors import InputError
from sorryless.lean.lake import is_lake_root, lean_files, state_folder
from sorryless.lean.wire import Declaration
from sorryless.project.host import Host
from sorryless.project.snapshot import Snapshot
from sorryless.project.survey import HOLE_WORDS
from sorryless.project.workspace import Workspace
from sorryless.results import Listener, Progress
from sorryless.settings import Settings
from sorryless.source.text import SourceText, read_bytes
from sorryless.source.writer import create
from sorryless.store.store import Store
from sorryless.system.locks import scratch_folder

_OF_TOOLS = (".sorryless", ".git", ".venv", "node_modules")


@dataclass(frozen=True)
class Suite:
    """`origins` gives, for each file with problems, the file that it is reported as."""

    root: Path
    origins: dict[str, str]

    def digest(self) -> str:
        """Runs can be compared problem by problem if this is the same."""
        whole = hashlib.sha256()
        for name in sorted(self.origins):
            whole.update(name.encode(errors="replace") + (self.root / name).read_bytes())
        return whole.hexdigest()[:16]


@dataclass(frozen=True)
class Sample:
    """`within` is relative to the project. `imports` bring in a baseline's tactic."""

    count: int
    seed: int
    within: Path = Path()
    imports: tuple[str, ...] = ()


def with_its_holes(root: Path) -> Suite:
    names = [path.relative_to(root).as_posix() for path in lean_files(root)]
    if not names:
        raise InputError("the suite has no .lean file")
    return Suite(root, {name: name for name in names})


def with_proofs_removed(workspace: Workspace, sample: Sample) -> Suite:
    """Each sampled theorem gets a file of its own: its module up to it, and a hole for its proof.

    That file imports only what the module does, so the proof and all after it are out of sight.
    """
    root = workspace.root
    paths = sorted(workspace.project.modules) if is_lake_root(root) else list(lean_files(root))
    # A module that the added imports reach would be in sight, proof and all.
    reached = workspace.graph.upstream(workspace.graph.named(sample.imports))
    paths = sorted({p for p in paths if p.is_relative_to(root / sample.within)} - reached)
    built = workspace.build(paths)
    # Files are drawn by their length, so that only those that are drawn need to be elaborated.
    rng, lengths = Random(sample.seed), {path: path.stat().st_size + 1 for path in paths}
    pools: dict[Path, tuple[Snapshot, list[Declaration]]] = {}
    origins: dict[str, str] = {}
    while lengths and len(origins) < sample.count:
        drawn = rng.choices(list(lengths), list(lengths.values()), k=sample.count - len(origins))
        new = sorted(set(drawn) - pools.keys())
        read = workspace.in_parallel(lambda p: _finished_theorems(workspace, p, p in built), new)
        pools.update(zip(new, read, strict=True))
        for path in drawn:
            snapshot, theorems = pools[path]
            if not theorems:
                lengths.pop(path, None)
                continue
            body = theorems.pop(rng.randrange(len(theorems))).body
            assert body is not None
            problem = path.with_name(f"{path.stem}_problem_{len(origins) + 1}.lean")
            problem.write_text(_problem(snapshot, body.start, sample.imports), encoding="utf-8")
            origins[workspace.name(problem)] = workspace.name(path)
    if not origins:
        raise InputError("the project has no finished theorem to take the proof from")
    return Suite(root, origins)


def _problem(snapshot: Snapshot, stop: int, imports: tuple[str, ...]) -> str:
    header = snapshot.document.header
    lead = "\npublic import " if header.is_module else "\nimport "
    added = "".join(lead + name for name in imports) + ("\n" if imports else "")
    text = (
        snapshot.source.between(0, header.stop) + added + snapshot.source.between(header.stop, stop)
    )
    return text.rstrip() + " := by\n  sorry\n"


def _finished_theorems(
    workspace: Workspace, path: Path, is_built: bool
) -> tuple[Snapshot, list[Declaration]]:
    """Those above the first flaw in the file, so that a problem's hole is its only one."""
    workspace.listener(Progress(f"Sampling {workspace.name(path)}"))
    source, scan = SourceText(read_bytes(path)), is_built and workspace.scan(path)
    is_whole = bool(scan and not scan.has_hole and not any(w in source.raw for w in HOLE_WORDS))
    snapshot = (workspace.quick_snapshot if is_whole else workspace.snapshot)(path, source)
    declarations, found = snapshot.declarations.values(), []
    own = {constant for declaration in declarations for constant in declaration.constants}
    blocks = {declaration.command for declaration in declarations if declaration.member}
    for declaration in declarations:
        if declaration.errors or (declaration.has_holes and not is_whole):
            break
        ends_in_proof = declaration.body and declaration.body.stop == declaration.span.stop
        is_free = all(other.constant in own for other in declaration.support.waits_on)
        is_alone = declaration.command not in blocks and is_free
        if declaration.is_theorem and declaration.name and ends_in_proof and is_alone:
            found.append(declaration)
    return snapshot, found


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
        store.ledger.begin_run("sorryless bench", None)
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

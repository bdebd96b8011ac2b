"""A frozen suite, and the copies of it that provers work on."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from random import Random

from sorryless.errors import InputError
from sorryless.lean.project import is_lake_root, lean_files
from sorryless.lean.wire import Declaration
from sorryless.run.results import Progress
from sorryless.run.snapshot import Snapshot
from sorryless.run.workspace import Workspace
from sorryless.source.text import SourceText, read_bytes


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


def with_its_holes(root: Path) -> Suite:
    names = [path.relative_to(root).as_posix() for path in lean_files(root)]
    if not names:
        raise InputError("the suite has no .lean file")
    return Suite(root, {name: name for name in names})


def with_proofs_removed(workspace: Workspace, count: int, seed: int) -> Suite:
    """Each sampled theorem gets a file of its own: its module up to it, and a hole for its proof.

    That file imports only what the module does, so the proof and all after it are out of sight.
    """
    root = workspace.root
    paths = sorted(workspace.project.modules) if is_lake_root(root) else list(lean_files(root))
    workspace.build(paths)
    # Files are drawn by their length, so that only those that are drawn need to be elaborated.
    rng, lengths = Random(seed), {path: path.stat().st_size + 1 for path in paths}
    pools: dict[Path, tuple[Snapshot, list[Declaration]]] = {}
    origins: dict[str, str] = {}
    while lengths and len(origins) < count:
        (path,) = rng.choices(list(lengths), list(lengths.values()))
        if path not in pools:
            workspace.listener(Progress(f"Sampling {workspace.name(path)}"))
            snapshot = workspace.snapshot(path, SourceText(read_bytes(path)))
            pools[path] = snapshot, _finished_theorems(snapshot)
        snapshot, theorems = pools[path]
        if not theorems:
            del lengths[path]
            continue
        theorem = theorems.pop(rng.randrange(len(theorems)))
        assert theorem.body is not None
        problem = path.with_name(f"{path.stem}_problem_{len(origins) + 1}.lean")
        text = snapshot.source.between(0, theorem.body.start).rstrip() + " := by\n  sorry\n"
        problem.write_text(text, encoding="utf-8")
        origins[workspace.name(problem)] = workspace.name(path)
    if not origins:
        raise InputError("the project has no finished theorem to take the proof from")
    return Suite(root, origins)


def _finished_theorems(snapshot: Snapshot) -> list[Declaration]:
    """Those above the first flaw in the file, so that a problem's hole is its only one."""
    found = []
    declarations = snapshot.declarations.values()
    blocks = {declaration.command for declaration in declarations if declaration.member}
    for declaration in declarations:
        if declaration.errors or declaration.has_holes:
            break
        is_whole = declaration.body is not None and declaration.body.stop == declaration.span.stop
        is_alone = declaration.command not in blocks and not declaration.support.waits_on
        if declaration.is_theorem and declaration.name and is_whole and is_alone:
            found.append(declaration)
    return found

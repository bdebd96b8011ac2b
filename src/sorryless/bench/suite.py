"""A frozen suite, and the copies of it that provers work on."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from random import Random

from sorryless.errors import InputError
from sorryless.lean.lake import is_lake_root, lean_files
from sorryless.lean.wire import Declaration
from sorryless.project.snapshot import Snapshot
from sorryless.project.survey import HOLE_WORDS
from sorryless.project.workspace import Workspace
from sorryless.results import Progress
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
    paths = sorted(
        {p for p in paths if p.is_relative_to(root / sample.within)} - _reached(workspace, sample)
    )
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


def _reached(workspace: Workspace, sample: Sample) -> set[Path]:
    return workspace.graph.upstream(workspace.graph.named(sample.imports))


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

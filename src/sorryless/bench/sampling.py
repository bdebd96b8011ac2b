"""Drawing finished theorems from a project, to be proved again without their proofs."""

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
class Sample:
    """`within` is relative to the project. `imports` bring in a baseline's tactic.

    With `names`, only those of the drawn theorems are kept.
    """

    count: int
    seed: int
    within: Path = Path()
    imports: tuple[str, ...] = ()
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Problem:
    """A theorem's module up to its statement, and then a hole.

    The text is read in the module's place, so the proof and all after it are out of sight.
    """

    path: Path
    name: str
    text: str


def drawn_problems(workspace: Workspace, sample: Sample) -> dict[Path, list[Problem]]:
    """By module, in the order of each."""
    root = workspace.root
    paths = sorted(workspace.project.modules) if is_lake_root(root) else list(lean_files(root))
    # A module that the added imports reach would be in sight, proof and all.
    reached = workspace.graph.upstream(workspace.graph.named(sample.imports))
    paths = sorted({p for p in paths if p.is_relative_to(root / sample.within)} - reached)
    built = workspace.build(paths)
    # Files are drawn by their length, so that only those that are drawn need to be elaborated.
    rng, lengths = Random(sample.seed), {path: path.stat().st_size + 1 for path in paths}
    pools: dict[Path, tuple[Snapshot, list[Declaration]]] = {}
    problems: list[Problem] = []
    while lengths and len(problems) < sample.count:
        drawn = rng.choices(list(lengths), list(lengths.values()), k=sample.count - len(problems))
        new = sorted(set(drawn) - pools.keys())
        read = workspace.in_parallel(lambda p: _finished_theorems(workspace, p, p in built), new)
        pools.update(zip(new, read, strict=True))
        for path in drawn:
            snapshot, theorems = pools[path]
            if not theorems:
                lengths.pop(path, None)
                continue
            theorem = theorems.pop(rng.randrange(len(theorems)))
            problems.append(Problem(path, theorem.label, _holed(snapshot, theorem, sample.imports)))
    if not problems:
        raise InputError("the project has no finished theorem to take the proof from")
    if missing := set(sample.names).difference(problem.name for problem in problems):
        raise InputError(f"the sample has no theorem named {min(missing)}")
    problems = [problem for problem in problems if problem.name in sample.names or not sample.names]
    by_module: dict[Path, list[Problem]] = {}
    for problem in sorted(problems, key=lambda problem: (problem.path, len(problem.text))):
        by_module.setdefault(problem.path, []).append(problem)
    return by_module


def _holed(snapshot: Snapshot, theorem: Declaration, imports: tuple[str, ...]) -> str:
    assert theorem.body is not None
    header, source = snapshot.document.header, snapshot.source
    lead = "\npublic import " if header.is_module else "\nimport "
    added = "".join(lead + name for name in imports) + ("\n" if imports else "")
    text = source.between(0, header.stop) + added + source.between(header.stop, theorem.body.start)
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

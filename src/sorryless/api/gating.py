"""The gate for CI. Each function takes a place in the project, by default the current one."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Unpack

from sorryless.ci.findings import Affected, Emitted, GateResult, Warmed, Why
from sorryless.ci.gate.build import ProjectBuild
from sorryless.ci.gate.gate import Gate
from sorryless.ci.gate.init import start_gate
from sorryless.ci.policy import load_policy, root_around
from sorryless.ci.steps.derived import DerivedFiles
from sorryless.ci.steps.schedule import Schedule, schedule
from sorryless.commands.host import open_workspace
from sorryless.options import Basics, PathLike, with_keywords
from sorryless.project.workspace import Workspace


@with_keywords
def gate(
    path: PathLike = ".",
    *,
    since: str | None = None,
    fix: PathLike | None = None,
    **options: Unpack[Basics],
) -> GateResult:
    """Runs every check. With `fix`, it also writes there a patch with the proofs that it finds."""
    with _opened(path, options) as workspace:
        opened = Gate(workspace, since)
        return opened.check() if fix is None else opened.check_and_fix(str(fix))


@with_keywords
def gate_init(path: PathLike = ".", **options: Unpack[Basics]) -> GateResult:
    """Writes the model, a baseline of the project as it is, and a workflow; or else nothing."""
    with _opened(path, options) as workspace:
        return start_gate(workspace)


@with_keywords
def gate_accept(
    path: PathLike = ".", *, loosen: bool = False, **options: Unpack[Basics]
) -> GateResult:
    """Takes what has got better into the baseline, and with `loosen` what has got worse too."""
    with _opened(path, options) as workspace:
        return Gate(workspace).accept(loosen=loosen)


@with_keywords
def gate_claims(
    path: PathLike = ".",
    *,
    since: str | None = None,
    perturb: bool = False,
    **options: Unpack[Basics],
) -> GateResult:
    """Checks the claims. With `perturb`, it plants each false, and mutates what is beneath them."""
    with _opened(path, options) as workspace:
        return Gate(workspace, since).claims(perturb=perturb)


@with_keywords
def gate_affected(since: str, path: PathLike = ".", **options: Unpack[Basics]) -> Affected:
    """The declarations that have changed since a git revision, and all that depends on them."""
    with _opened(path, options) as workspace:
        return Gate(workspace, since).affected()


@with_keywords
def gate_why(name: str, path: PathLike = ".", **options: Unpack[Basics]) -> Why:
    """The chains by which a declaration rests on a hole or an unusual axiom."""
    with _opened(path, options) as workspace:
        return Gate(workspace).seen.why(name)


@with_keywords
def gate_warm(path: PathLike = ".", **options: Unpack[Basics]) -> Warmed:
    """Builds the dependencies, the project and the worker, and checks that all of it is there."""
    with _opened(path, options) as workspace:
        return ProjectBuild(workspace, load_policy(workspace.root)).result()


def gate_plan(path: PathLike = ".") -> Schedule:
    """The order of the user's steps, with the reason for each edge. It needs no Lean."""
    root = root_around(Path(path), needs_lake=False)
    return schedule(load_policy(root).steps, root)


def gate_emit(target: str, path: PathLike = ".", *, check: bool = False) -> Emitted:
    """Writes the `sh` script, the `github` workflow or the `shim`; or checks that it is current."""
    root = root_around(Path(path), needs_lake=False)
    return DerivedFiles(root, load_policy(root)).emit(target, check=check)


def _opened(path: PathLike, options: Basics) -> AbstractContextManager[Workspace]:
    return open_workspace(root_around(Path(path), needs_lake=True), options)

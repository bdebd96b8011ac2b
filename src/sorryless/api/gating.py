"""The gate for CI. Each function takes a place in the project, by default the current one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from sorryless.ci.findings import GateFinding, GateResult
from sorryless.ci.gate.affected import Affected
from sorryless.ci.gate.baseline import LOCK_FILE
from sorryless.ci.gate.declarations import Status
from sorryless.ci.gate.gate import Gate
from sorryless.ci.gate.starting import settings_with_model
from sorryless.ci.gate.warm import Warming
from sorryless.ci.policy import load_policy, policy_from
from sorryless.ci.steps.drift import Derived
from sorryless.ci.steps.schedule import Schedule, schedule
from sorryless.commands.host import open_workspace
from sorryless.errors import InputError
from sorryless.lean.lake import is_lake_root
from sorryless.options import PathLike
from sorryless.project.wanted import the_one_called
from sorryless.project.workspace import Workspace
from sorryless.results import Listener
from sorryless.settings import SETTINGS_FILE
from sorryless.source.writer import save


@dataclass(frozen=True)
class Emitted:
    """`findings` are those of a check. Without one, the file has been written."""

    file: str
    text: str
    findings: tuple[GateFinding, ...] = ()


@dataclass(frozen=True)
class Warmed:
    """`key` changes with the pins, and with nothing else."""

    ok: bool
    key: str
    modules: int
    findings: tuple[GateFinding, ...]


@dataclass(frozen=True)
class Why:
    """Each chain leads from the declaration to `sorry`, or to an axiom that is not standard."""

    name: str
    file: str
    line: int
    status: Status
    chains: tuple[tuple[str, ...], ...]


def gate(
    path: PathLike = ".",
    *,
    since: str | None = None,
    fix: PathLike | None = None,
    lean: PathLike | None = None,
    progress: Listener | None = None,
) -> GateResult:
    """Runs every check. With `fix`, it also writes there a patch with the proofs that it finds."""
    if fix is not None and (Path(fix).is_dir() or not Path(fix).absolute().parent.is_dir()):
        raise InputError(f"--fix {fix}: a patch cannot be written there")
    with _opened(path, lean, progress) as workspace:
        result = Gate(workspace, load_policy(workspace.root), since).check()
        if fix is None:
            return result
        from sorryless.ci.gate.fixing import patch_for

        Path(fix).write_bytes(patch_for(workspace, result.findings).encode())
        return replace(result, written=(str(fix),))


def gate_init(
    path: PathLike = ".", *, lean: PathLike | None = None, progress: Listener | None = None
) -> GateResult:
    """Writes the model, a baseline of the project as it is, and a workflow; or else nothing."""
    with _opened(path, lean, progress) as workspace:
        root = workspace.root
        if (root / LOCK_FILE).exists():
            raise InputError(
                f"{root / LOCK_FILE} exists; `sorryless ci accept` brings it up to date"
            )
        settings = settings_with_model(root)
        policy = policy_from(settings.decode("utf-8-sig"), str(root / SETTINGS_FILE))
        derived = Derived(root, policy, schedule(policy.steps, root))
        targets = ["shim"] * (policy.options.workflow != "")
        for target in targets:
            derived.require_ours(target)
        result = Gate(workspace, policy).accept(loosen=True)
        if not result.written:
            return result
        save(root / SETTINGS_FILE, settings)
        for target in targets:
            derived.write(target)
        return replace(result, written=(SETTINGS_FILE, LOCK_FILE, *map(derived.name, targets)))


def gate_accept(
    path: PathLike = ".",
    *,
    loosen: bool = False,
    lean: PathLike | None = None,
    progress: Listener | None = None,
) -> GateResult:
    """Takes what has got better into the baseline, and with `loosen` what has got worse too."""
    with _opened(path, lean, progress) as workspace:
        return Gate(workspace, load_policy(workspace.root)).accept(loosen=loosen)


def gate_claims(
    path: PathLike = ".",
    *,
    since: str | None = None,
    perturb: bool = False,
    lean: PathLike | None = None,
    progress: Listener | None = None,
) -> GateResult:
    """Checks the claims. With `perturb`, it plants each false, and mutates what is beneath them."""
    with _opened(path, lean, progress) as workspace:
        return Gate(workspace, load_policy(workspace.root), since).claims(perturb=perturb)


def gate_affected(
    since: str,
    path: PathLike = ".",
    *,
    lean: PathLike | None = None,
    progress: Listener | None = None,
) -> Affected:
    with _opened(path, lean, progress) as workspace:
        return Gate(workspace, load_policy(workspace.root), since).affected()


def gate_why(
    name: str,
    path: PathLike = ".",
    *,
    lean: PathLike | None = None,
    progress: Listener | None = None,
) -> Why:
    with _opened(path, lean, progress) as workspace:
        seen = Gate(workspace, load_policy(workspace.root)).seen
    try:
        declared = seen.by_name[the_one_called(name, set(seen.by_name))]
    except InputError as error:
        raise InputError(
            f"{error}{'' if seen.is_whole else '; some modules do not build'}"
        ) from None
    chains = tuple(tuple(declared.chain(axiom)) for axiom in sorted(declared.rests_on))
    return Why(declared.name, declared.file, declared.built.line, declared.status, chains)


def gate_warm(
    path: PathLike = ".", *, lean: PathLike | None = None, progress: Listener | None = None
) -> Warmed:
    """Builds the dependencies, the project and the worker, and checks that all of it is there."""
    with _opened(path, lean, progress) as workspace:
        warmth = Warming(workspace, load_policy(workspace.root)).warm()
    return Warmed(not warmth.findings, warmth.key, len(warmth.built), tuple(warmth.findings))


def gate_plan(path: PathLike = ".") -> Schedule:
    """The order of the user's steps, with the reason for each edge. It needs no Lean."""
    root = _root(path)
    return schedule(load_policy(root).steps, root)


def gate_emit(target: str, path: PathLike = ".", *, check: bool = False) -> Emitted:
    """Writes the `sh` script, the `github` workflow or the `shim`; or checks that it is current."""
    root = _root(path)
    policy = load_policy(root)
    derived = Derived(root, policy, schedule(policy.steps, root))
    if not check:
        derived.write(target)
    return Emitted(derived.name(target), derived.text(target), (*derived.drift_of(target),))


def _root(path: PathLike) -> Path:
    if not Path(path).exists():
        raise InputError(f"{path}: no such file or folder")
    place = Path(path).resolve()
    for folder in (place, *place.parents):
        if is_lake_root(folder) or (folder / SETTINGS_FILE).is_file():
            return folder
    raise InputError(f"no Lake project around {place}")


@contextmanager
def _opened(
    path: PathLike, lean: PathLike | None, progress: Listener | None
) -> Iterator[Workspace]:
    if not is_lake_root(root := _root(path)):
        raise InputError(f"{root} has no lakefile, and the gate is for Lake projects")
    with open_workspace(root, {"lean": lean, "progress": progress}) as workspace:
        yield workspace

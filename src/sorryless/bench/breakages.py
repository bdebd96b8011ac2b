"""Repair on a finished project, after each of a list of changes that break its proofs."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from sorryless.bench.confirmation import confirmed
from sorryless.bench.suite import copy_of, run_on
from sorryless.commands.repair.command import repair_files
from sorryless.errors import InputError
from sorryless.lean.lake import is_lake_root
from sorryless.project.selection import Wanted
from sorryless.project.workspace import Workspace
from sorryless.results import Listener, Progress, TargetResult
from sorryless.settings import first_fault, load_settings, parsed, read_text
from sorryless.source.text import SourceText


class _Edit(BaseModel):
    file: str
    old: str
    new: str


class _Breakage(BaseModel):
    name: str
    edit: list[_Edit]


class _Breakages(BaseModel):
    breakage: list[_Breakage]


@dataclass(frozen=True)
class RepairOutcome:
    """`left` are the proofs that plain Lean does not confirm, and `touched` the healthy ones."""

    name: str
    broken: int
    left: tuple[str, ...]
    touched: tuple[str, ...]
    builds: bool
    seconds: float

    @property
    def is_repaired(self) -> bool:
        return self.builds and self.broken > 0 and not self.left and not self.touched

    def __str__(self) -> str:
        told = f"{self.broken - len(self.left)} of {self.broken} proofs, {self.seconds:.0f} s"
        for label, names in (("left", self.left), ("TOUCHED", self.touched)):
            told += f"; {label}: {', '.join(names)}" if names else ""
        return f"{'repaired' if self.is_repaired else 'FAILED':8}  {self.name} ({told})"


def measure_repair(
    project: Path, file: Path, flags: Mapping[str, object], progress: Listener
) -> list[RepairOutcome]:
    if not is_lake_root(root := project.resolve()):
        raise InputError(f"{project}: not a Lake project")
    breakages, outcomes = _read(file), []
    with copy_of(root, load_settings(root, flags), progress) as healthy:
        if error := healthy.project.build(healthy.project.modules, healthy.deadline):
            raise InputError(f"{project} does not build as it is: {error}")
        for breakage in breakages:
            with copy_of(healthy.root, healthy.settings, progress) as copy:
                outcomes.append(_outcome(copy, breakage))
            progress(Progress(str(outcomes[-1]), is_news=True))
    return outcomes


def _read(file: Path) -> list[_Breakage]:
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    try:
        return _Breakages.model_validate(parsed(read_text(file), str(file))).breakage
    except ValidationError as error:
        raise InputError(f"{file}: {first_fault(error)}") from None


def _outcome(copy: Workspace, breakage: _Breakage) -> RepairOutcome:
    paths = sorted(copy.project.modules)
    for edit in breakage.edit:
        path = copy.root / edit.file
        if path not in paths or path.read_bytes().count(edit.old.encode()) != 1:
            raise InputError(f"{breakage.name}: {edit.file} is no module with that text just once")
        path.write_bytes(path.read_bytes().replace(edit.old.encode(), edit.new.encode()))
    before, started = {path: path.read_bytes() for path in paths}, time.monotonic()
    with run_on(copy, paths) as run:
        targets = repair_files(run, Wanted()).targets
    seconds = round(time.monotonic() - started, 1)
    copy.catch_up()
    builds = copy.project.build(paths, copy.deadline) is None
    proved = [target for target in targets if target.status == "proved"]
    borne_out = confirmed(copy, proved) if builds else set(proved)
    left = tuple(target.name for target in targets if target not in borne_out)
    touched = _touched(copy, before, targets) if builds else ()
    return RepairOutcome(breakage.name, len(targets), left, touched, builds, seconds)


def _touched(
    copy: Workspace, before: dict[Path, bytes], targets: tuple[TargetResult, ...]
) -> tuple[str, ...]:
    """The declarations that were not broken, and whose text is not what it was."""
    ours = {name for target in targets for name in (target.name, *target.helpers)}
    found = []
    for path, old in before.items():
        if (new := path.read_bytes()) != old:
            snapshot = copy.quick_snapshot(path, SourceText(new))
            found += [
                d.label
                for d in snapshot.declarations.values()
                if d.label not in ours and d.label.rpartition(".")[2] not in ours
                if snapshot.source.between(d.span.start, d.span.stop) not in SourceText(old).text
            ]
    return tuple(found)

"""What the gate costs on a project that is built and has not changed."""

import json
from dataclasses import dataclass
from pathlib import Path

from sorryless.bench.stopwatch import Stopwatch, interleaved, medians
from sorryless.bench.suite import copy_of
from sorryless.ci.gate.baseline import LOCK_FILE
from sorryless.ci.gate.inspection import AuditedProject
from sorryless.ci.policy import load_policy
from sorryless.errors import InputError
from sorryless.lean.lake import is_lake_root, state_folder
from sorryless.project.workspace import Workspace
from sorryless.results import Listener
from sorryless.settings import SETTINGS_FILE, load_settings

_CLAIMS = 15


@dataclass(frozen=True)
class GateCost:
    """Seconds on the clock, each the median over the runs."""

    runs: int
    many_claims_seconds: float
    one_claim_seconds: float
    claims_ratio: float
    gate_seconds: float
    import_seconds: float
    gate_ratio: float

    def summary(self) -> str:
        return (
            f"Median of {self.runs} interleaved runs\n"
            f"  {_CLAIMS} claims        {self.many_claims_seconds:6.2f} s"
            f"   {self.claims_ratio:.2f} times one claim\n"
            f"  one claim        {self.one_claim_seconds:6.2f} s\n"
            f"  `sorryless ci`   {self.gate_seconds:6.2f} s   {self.gate_ratio:.2f} times Lean's\n"
            f"  `lake env lean`  {self.import_seconds:6.2f} s"
        )


def measure_gate(project: Path, runs: int, lean: Path | None, progress: Listener) -> GateCost:
    if not is_lake_root(root := project.resolve()):
        raise InputError(f"{project}: not a Lake project")
    settings = load_settings(root, {"lean": lean})
    with copy_of(root, settings, progress) as copy:
        for name in (SETTINGS_FILE, LOCK_FILE):
            (copy.root / name).unlink(missing_ok=True)
        entry, names = _entry_and_claims(copy)
        copy.host.pool.drain()
        imports = state_folder(copy.root) / "Imports.lean"
        imports.write_text(f"import {entry}\n", encoding="utf-8")
        clock = Stopwatch(copy.root, copy.project.toolchain)
        clock.sorryless("ci", "init")
        model = (copy.root / SETTINGS_FILE).read_text(encoding="utf-8")

        def claims(chosen: list[str]) -> float:
            listed = json.dumps(chosen, ensure_ascii=False)
            table = f'\n[[claims]]\nentry = "{entry}"\nnames = {listed}\n'
            (copy.root / SETTINGS_FILE).write_text(model + table, encoding="utf-8")
            seconds = clock.sorryless("ci", "claims")
            (copy.root / SETTINGS_FILE).write_text(model, encoding="utf-8")
            return seconds

        def one_run() -> tuple[float, ...]:
            return claims(names), claims(names[:1]), clock.sorryless("ci"), clock.lean(imports)

        many, one, gate, imported = interleaved(runs, progress, one_run)
    return GateCost(runs, *medians(many, one), *medians(gate, imported))


def _entry_and_claims(workspace: Workspace) -> tuple[str, list[str]]:
    """The module that imports most of the project, and theorems from all over what it imports."""
    declarations = AuditedProject(workspace, load_policy(workspace.root)).declarations
    modules = workspace.project.modules
    entry = max(modules, key=lambda path: len(workspace.graph.upstream([path])))
    files = set(map(workspace.name, workspace.graph.upstream([entry])))
    names = [
        d.name
        for d in declarations
        if d.file in files and d.status == "proved" and not d.axioms
        if d.built.kind == "theorem" and not d.built.is_private
    ]
    if len(names) < _CLAIMS:
        raise InputError(f"the project has {len(names)} proved theorems, and {_CLAIMS} are needed")
    return modules[entry].name, names[:: len(names) // _CLAIMS][:_CLAIMS]

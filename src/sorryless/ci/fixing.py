"""`ci --fix`: the prover's work on new holes and broken proofs, on a copy, as a patch."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from sorryless.ci.audit import name_in_baseline
from sorryless.ci.baseline import Baseline, load_baseline
from sorryless.ci.findings import GateFinding
from sorryless.lean.project import state_folder
from sorryless.lean.wire import Declaration
from sorryless.plan.store import Store
from sorryless.run.outcomes import unified_diff
from sorryless.run.proving import Proving
from sorryless.run.shadow import hole_broken_proofs, restore_unproved, shadow_of
from sorryless.run.wanted import Wanted
from sorryless.run.workspace import Workspace


@dataclass
class _AllBut(Wanted):
    spared: Collection[str] = ()

    def is_target(self, declaration: Declaration) -> bool:
        return declaration.has_holes and name_in_baseline(declaration) not in self.spared


def patch_for(workspace: Workspace, findings: Sequence[GateFinding]) -> str:
    """First only the steps that fail are searched, and then whole proofs."""
    if not any(finding.check in ("build", "regression", "hole") for finding in findings):
        return ""
    entries = (load_baseline(workspace.root) or Baseline()).entries
    known = {name for name, entry in entries if entry.status == "open"}
    with shadow_of(workspace) as shadow:
        before = {path: path.read_bytes() for path in shadow.project.modules}
        for finely in (True, False):
            originals = hole_broken_proofs(shadow, finely=finely)
            broken = [key for keys in originals.values() for key in keys]
            if finely or broken:
                wanted = _AllBut(spared=known - set(broken)) if finely else Wanted(broken)
                _prove(shadow, wanted, [*before])
            restore_unproved(shadow, originals)
        return "".join(
            unified_diff(shadow.name(path), old, path.read_bytes()) for path, old in before.items()
        )


def _prove(shadow: Workspace, wanted: Wanted, files: list[Path]) -> None:
    with Store(state_folder(shadow.root)) as store:
        proving = Proving(shadow, store, wanted)
        store.ledger.begin_run("sorryless ci --fix", None)
        proving.read(files)
        store.ledger.end_run(proving.prove(None).stop)
    shadow.memory = None

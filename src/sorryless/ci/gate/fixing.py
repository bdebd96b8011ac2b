"""`ci --fix`: a repair of broken proofs, and the prover's work on new holes, as a patch."""

from collections.abc import Sequence

from sorryless.ci.findings import GateFinding
from sorryless.ci.gate.audit import example_name
from sorryless.ci.gate.baseline import Baseline, load_baseline
from sorryless.commands.repair.command import repair_files
from sorryless.commands.run import Run
from sorryless.project.selection import Wanted
from sorryless.project.workspace import Workspace
from sorryless.store.ledger import Claim
from sorryless.store.store import Store


def patch_for(workspace: Workspace, findings: Sequence[GateFinding]) -> str:
    if not any(finding.check in ("build", "regression", "hole") for finding in findings):
        return ""
    entries = (load_baseline(workspace.root) or Baseline()).entries
    known = {name for name, entry in entries if entry.status == "open"}
    new_holes = Wanted(
        only=lambda _path, _key, found: (found.name or example_name(found)) not in known
    )
    with Store(None) as store:
        store.ledger.begin_run("sorryless ci --fix", Claim())
        run = Run(workspace, store, tuple(workspace.project.modules))
        return repair_files(run, Wanted(), new_holes).diff or ""

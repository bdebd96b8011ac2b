"""What a hole costs that one short tactic fills, on a generated file of many."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from sorryless.bench.stopwatch import Stopwatch, interleaved, medians
from sorryless.bench.suite import generated_project
from sorryless.errors import EnvironmentFault
from sorryless.judge.verdict import Judge
from sorryless.lean.lake import STATE_FOLDER
from sorryless.project.host import Host
from sorryless.project.workspace import Workspace
from sorryless.results import Listener
from sorryless.settings import load_settings
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site
from sorryless.source.text import SourceText


@dataclass(frozen=True)
class EasyCost:
    """Each is the median over the runs. The first three are on the clock, the others of CPU."""

    holes: int
    prove_seconds: float
    lean_seconds: float
    ratio: float
    verdict_ms: float
    floor_ms: float
    ratio_to_floor: float

    def summary(self) -> str:
        return (
            f"A file of {self.holes} holes for `omega`\n"
            f"  `prove --jobs 1`   {self.prove_seconds:6.2f} s    {self.ratio:.2f} times Lean's\n"
            f"  `lake env lean`    {self.lean_seconds:6.2f} s\n"
            f"  a verdict          {self.verdict_ms:6.1f} ms"
            f"   {self.ratio_to_floor:.2f} times the floor\n"
            f"  the floor          {self.floor_ms:6.1f} ms"
        )


def _text(holes: int, proof: str) -> str:
    return "".join(
        f"theorem t{n} (a b : Nat) (h : a + {n} < b) : a + {n // 2} ≤ b + {n % 7} := by\n"
        f"  {proof}\n\n"
        for n in range(holes)
    )


def measure_easy(holes: int, runs: int, lean: Path | None, progress: Listener) -> EasyCost:
    with generated_project("Easy", {"Easy.lean": ""}) as root, Host() as host:
        workspace = host.workspace(root, load_settings(root, {"lean": lean}), progress)
        path, clock = root / "Easy.lean", Stopwatch(root, workspace.project.toolchain)

        def one_run() -> tuple[float, ...]:
            shutil.rmtree(root / STATE_FOLDER, ignore_errors=True)
            path.write_text(_text(holes, "sorry"), "utf-8")
            ours, theirs = clock.sorryless("prove", "--jobs", "1"), clock.lean(path)
            floor = clock.lean_cpu(_text(holes + 1, "omega")) - clock.lean_cpu(_text(1, "omega"))
            return ours, theirs, 1000 * _verdicts(workspace, path, holes), 1000 * floor / holes

        ours, theirs, verdicts, floors = interleaved(runs, progress, one_run)
    return EasyCost(holes, *medians(ours, theirs), *medians(verdicts, floors))


def _verdicts(workspace: Workspace, path: Path, holes: int) -> float:
    """CPU seconds for one, Python and Lean together."""
    snapshot = workspace.snapshot(path, SourceText(_text(holes, "sorry").encode()))
    with workspace.lease(snapshot.document) as session:
        start = time.process_time() + session.cpu_seconds()
        for target in snapshot.declarations.values():
            verdict = Judge().decide(session, Site(snapshot.source, target), Proposal(("omega",)))
            if verdict.kind != "accepted":
                raise EnvironmentFault(f"the judge refused `omega`: {verdict.reason}")
        return (time.process_time() + session.cpu_seconds() - start) / holes

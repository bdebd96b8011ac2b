"""What a verdict costs, for 100 candidates at the end of a file of 200 theorems."""

import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sorryless.bench.stopwatch import Stopwatch, medians
from sorryless.errors import EnvironmentFault
from sorryless.judge.verdict import Judge
from sorryless.lean import process
from sorryless.run.results import Listener, Progress
from sorryless.run.workspace import Workspace
from sorryless.settings import load_settings
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site
from sorryless.source.text import SourceText

_THEOREMS = 200
_CANDIDATES = 100

_HEAD = """\
import Lean

def total : List Nat → Nat
  | [] => 0
  | x :: xs => x + total xs

"""
_STATEMENT = "(xs ys : List Nat) : total (xs ++ ys) + {n} = {n} + total ys + total xs"
_RIGHT = (
    "by induction xs <;> grind [total]",
    "by\n  induction xs with\n  | nil => simp [total]; omega\n"
    "  | cons x xs ih => simp [total]; omega",
    "by fun_induction total xs <;> grind [total]",
    "by induction xs <;> simp only [total, List.nil_append, List.cons_append] <;> omega",
)
_WRONG = (
    "by grind [total]",
    "by simp [total]",
    "by omega",
    "by induction ys <;> grind [total]",
    "by induction xs <;> simp_all [total]",
    "by cases xs <;> simp [total] <;> omega",
)


@dataclass(frozen=True)
class VerdictCost:
    """CPU milliseconds for one candidate, each the median over the runs."""

    runs: int
    floor_ms: float
    verdict_ms: float
    cold_ms: float
    ratio_to_floor: float
    checks: int
    memory_mb: tuple[int, ...]
    """The worker's private memory after each tenth of the checks."""

    def summary(self) -> str:
        return (
            f"CPU for one candidate, median of {self.runs} interleaved runs\n"
            f"  floor (all in one file)  {self.floor_ms:8.1f} ms\n"
            f"  verdict, with replay     {self.verdict_ms:8.1f} ms"
            f"   {self.ratio_to_floor:.2f} times the floor\n"
            f"  cold `lake env lean`     {self.cold_ms:8.1f} ms\n"
            f"Worker memory over {self.checks} checks, in MB: {' '.join(map(str, self.memory_mb))}"
        )


def measure(runs: int, checks: int, lean: Path | None, progress: Listener) -> VerdictCost:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        (root / "lakefile.toml").write_text('name = "bench"\n')
        with Workspace(root, load_settings(root, {"lean": lean}), progress) as workspace:
            return _Bench(workspace).measure(runs, checks)


@dataclass(frozen=True)
class FirstVerdict:
    """Seconds on the clock, each the median over the runs, from starting the command to its end."""

    runs: int
    check_seconds: float
    lean_seconds: float
    ratio: float

    def summary(self) -> str:
        return (
            f"The last of {_THEOREMS} theorems, median of {self.runs} interleaved runs\n"
            f"  `sorryless check`  {self.check_seconds:6.2f} s   {self.ratio:.2f} of Lean's time\n"
            f"  `lake env lean`    {self.lean_seconds:6.2f} s"
        )


def measure_first(runs: int, lean: Path | None, progress: Listener) -> FirstVerdict:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        (root / "lakefile.toml").write_text('name = "bench"\n[[lean_lib]]\nname = "Targets"\n')
        path = root / "Targets.lean"
        path.write_text(_earlier() + _theorem("target", 1, "sorry"), encoding="utf-8")
        with Workspace(root, load_settings(root, {"lean": lean}), progress) as workspace:
            workspace.build([path])
            toolchain = workspace.project.toolchain

        clock = Stopwatch(root, toolchain)
        ours, theirs = [], []
        for run in range(runs):
            progress(Progress(f"Run {run + 1} of {runs}", is_news=True))
            ours.append(clock.sorryless("check", path, "target", "--proof", _RIGHT[0]))
            theirs.append(clock.lean(path))
    return FirstVerdict(runs, *medians(ours, theirs))


def _earlier() -> str:
    return _HEAD + "".join(
        _theorem(f"earlier{n}", n + 2, _RIGHT[n % len(_RIGHT)]) for n in range(_THEOREMS - 1)
    )


def _theorem(name: str, n: int, proof: str) -> str:
    return f"theorem {name} {_STATEMENT.format(n=n)} := {proof}\n\n"


class _Bench:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._prefix = _earlier()
        self._proofs = [(_RIGHT + _WRONG)[n % 10] for n in range(_CANDIDATES)]
        path = workspace.root / "Targets.lean"
        path.write_text(self._prefix + _theorem("target", 1, "sorry"), encoding="utf-8")
        self._snapshot = workspace.snapshot(path, SourceText(path.read_bytes()))

    def measure(self, runs: int, checks: int) -> VerdictCost:
        floors, verdicts, colds = [], [], []
        for run in range(runs):
            self._workspace.listener(Progress(f"Run {run + 1} of {runs}", is_news=True))
            floors.append(self._floor())
            verdicts.append(self._verdicts(self._proofs) / _CANDIDATES)
            colds.append(self._lean(self._prefix + _theorem("target", 1, self._proofs[run])))
        ratios = [verdict / floor for verdict, floor in zip(verdicts, floors, strict=True)]
        floor, verdict, cold = (
            round(1000 * statistics.median(seconds), 1) for seconds in (floors, verdicts, colds)
        )
        ratio = round(statistics.median(ratios), 2)
        return VerdictCost(runs, floor, verdict, cold, ratio, checks, self._memory(checks))

    def _floor(self) -> float:
        """The earlier theorems are left out of both files, or their noise would swamp this."""
        warm = _HEAD + _theorem("first", 1, _RIGHT[0])
        candidates = "".join(_theorem(f"c{n}", 1, proof) for n, proof in enumerate(self._proofs))
        return (self._lean(warm + candidates) - self._lean(warm)) / _CANDIDATES

    def _lean(self, text: str) -> float:
        root, toolchain = self._workspace.root, self._workspace.project.toolchain
        (root / "Cold.lean").write_text(text, encoding="utf-8")
        argv: list[str | Path] = [toolchain.lake, "env", "lean", "-DmaxErrors=0", "Cold.lean"]
        return _children_cpu(lambda: process.run(argv, cwd=root, env=toolchain.env))

    def _verdicts(self, proofs: list[str]) -> float:
        site = Site(self._snapshot.source, self._snapshot.declarations["target"])
        with self._workspace.pool.lease(self._snapshot.document) as session:
            start = time.process_time() + session.cpu_seconds()
            for proof in proofs:
                verdict = Judge().decide(session, site, Proposal(body=proof))
                if (verdict.kind == "accepted") != (proof in _RIGHT):
                    raise EnvironmentFault(f"the benchmark got {verdict.kind} for `{proof}`")
            return time.process_time() + session.cpu_seconds() - start

    def _memory(self, checks: int) -> tuple[int, ...]:
        readings = []
        for _ in range(10 if checks else 0):
            self._verdicts([self._proofs[n % _CANDIDATES] for n in range(checks // 10)])
            with self._workspace.pool.lease(self._snapshot.document) as session:
                readings.append(session.private_bytes() // 2**20)
        return tuple(readings)


def _children_cpu(action: Callable[[], object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    action()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

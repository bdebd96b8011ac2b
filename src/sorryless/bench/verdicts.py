"""What a verdict costs, for 100 candidates at the end of a file of 200 theorems."""

import resource
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sorryless.bench.long_file import (
    CANDIDATES,
    HEAD,
    PROOFS,
    RIGHT,
    THEOREMS,
    LongFile,
    earlier,
    long_file,
    theorem,
)
from sorryless.bench.stopwatch import medians
from sorryless.results import Listener, Progress
from sorryless.system import process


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
    with long_file(lean, progress) as file:
        return _Bench(file).measure(runs, checks)


@dataclass(frozen=True)
class FirstVerdict:
    """Seconds on the clock, each the median over the runs, from starting the command to its end."""

    runs: int
    check_seconds: float
    lean_seconds: float
    ratio: float
    after_edit_seconds: float
    host_first_seconds: float
    after_edit_ratio: float
    """Within one host: a verdict after an edit to the theorem, its first, and their ratio."""

    def summary(self) -> str:
        return (
            f"The last of {THEOREMS} theorems, median of {self.runs} interleaved runs\n"
            f"  `sorryless check`  {self.check_seconds:6.2f} s   {self.ratio:.2f} of Lean's time\n"
            f"  `lake env lean`    {self.lean_seconds:6.2f} s\n"
            f"  after an edit      {self.after_edit_seconds:6.2f} s"
            f"   {self.after_edit_ratio:.2f} of the first verdict of its host"
        )


def measure_first(runs: int, lean: Path | None, progress: Listener) -> FirstVerdict:
    ours, theirs, warm = [], [], []
    with long_file(lean, progress) as file:
        for run in range(runs):
            progress(Progress(f"Run {run + 1} of {runs}", is_news=True))
            ours.append(file.first_verdict())
            theirs.append(file.clock.lean(file.path))
            warm.append(file.after_edit_and_first())
    return FirstVerdict(runs, *medians(ours, theirs), *medians(*zip(*warm, strict=True)))


class _Bench:
    def __init__(self, file: LongFile) -> None:
        self._file = file
        self._workspace = file.workspace

    def measure(self, runs: int, checks: int) -> VerdictCost:
        floors, verdicts, colds = [], [], []
        for run in range(runs):
            self._workspace.listener(Progress(f"Run {run + 1} of {runs}", is_news=True))
            floors.append(self._floor())
            verdicts.append(self._file.verdicts(PROOFS) / CANDIDATES)
            colds.append(self._lean(earlier() + theorem("target", 1, PROOFS[run])))
        ratios = [verdict / floor for verdict, floor in zip(verdicts, floors, strict=True)]
        floor, verdict, cold = (
            round(1000 * statistics.median(seconds), 1) for seconds in (floors, verdicts, colds)
        )
        ratio = round(statistics.median(ratios), 2)
        return VerdictCost(runs, floor, verdict, cold, ratio, checks, self._memory(checks))

    def _floor(self) -> float:
        """The earlier theorems are left out of both files, or their noise would swamp this."""
        warm = HEAD + theorem("first", 1, RIGHT[0])
        candidates = "".join(theorem(f"c{n}", 1, proof) for n, proof in enumerate(PROOFS))
        return (self._lean(warm + candidates) - self._lean(warm)) / CANDIDATES

    def _lean(self, text: str) -> float:
        root, toolchain = self._workspace.root, self._workspace.project.toolchain
        (root / "Cold.lean").write_text(text, encoding="utf-8")
        argv: list[str | Path] = [toolchain.lake, "env", "lean", "-DmaxErrors=0", "Cold.lean"]
        return _children_cpu(lambda: process.run(argv, cwd=root, env=toolchain.env))

    def _memory(self, checks: int) -> tuple[int, ...]:
        readings = []
        for _ in range(10 if checks else 0):
            self._file.verdicts([PROOFS[n % CANDIDATES] for n in range(checks // 10)])
            with self._workspace.lease(self._file.snapshot.document) as session:
                readings.append(session.private_bytes() // 2**20)
        return tuple(readings)


def _children_cpu(action: Callable[[], object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    action()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

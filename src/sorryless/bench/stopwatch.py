"""Timing whole commands, as a user would wait for them."""

import resource
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from sorryless.errors import EnvironmentFault
from sorryless.lean.toolchain import Toolchain
from sorryless.results import Listener, Progress
from sorryless.system import process
from sorryless.system.memory import Usage


@dataclass(frozen=True)
class Stopwatch:
    """Runs commands in one project, and says how long each took."""

    root: Path
    toolchain: Toolchain

    def command(self, *args: str | Path) -> list[str | Path]:
        return [sys.executable, "-m", "sorryless", *args, "--lean", self.toolchain.root]

    def sorryless(self, *args: str | Path) -> float:
        return self._seconds(self.command(*args))

    def lean(self, path: Path) -> float:
        return self._seconds([self.toolchain.lake, "env", "lean", path])

    def lean_cpu(self, text: str) -> float:
        """CPU seconds for plain Lean on a file with this text."""
        (self.root / "Cold.lean").write_text(text, encoding="utf-8")
        argv: list[str | Path] = [self.toolchain.lake, "env", "lean", "-DmaxErrors=0", "Cold.lean"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        process.run(argv, cwd=self.root, env=self.toolchain.env)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        (self.root / "Cold.lean").unlink()
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def cost(self, *argv: str | Path) -> tuple[float, float]:
        """Seconds on the clock, and the most private megabytes that its processes held at once."""
        readings = [0]

        def watch() -> None:
            children = psutil.Process().children(recursive=True)
            readings.append(sum(Usage(child.pid).private_bytes() for child in children))

        return self._seconds(argv, watch), max(readings) / 2**20

    def _seconds(
        self, argv: Sequence[str | Path], watch: Callable[[], None] = lambda: None
    ) -> float:
        start = time.monotonic()
        result = process.run(argv, cwd=self.root, env=self.toolchain.env, watch=watch)
        if result.returncode:
            raise EnvironmentFault(f"the benchmark failed: {process.first_error(result)}")
        return time.monotonic() - start


def interleaved(
    runs: int, progress: Listener, one_run: Callable[[], Sequence[float]]
) -> list[Sequence[float]]:
    """`one_run` takes each measure once. The result has, for each measure, all its readings."""
    readings = []
    for run in range(runs):
        progress(Progress(f"Run {run + 1} of {runs}", is_news=True))
        readings.append(one_run())
    return list(zip(*readings, strict=True))


def medians(first: Sequence[float], second: Sequence[float]) -> tuple[float, float, float]:
    """Of each, and of their ratio within a run, which the machine's changing speed affects less."""
    ratios = [a / b for a, b in zip(first, second, strict=True)]
    a, b, ratio = (round(statistics.median(values), 2) for values in (first, second, ratios))
    return a, b, ratio

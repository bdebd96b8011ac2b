"""Timing whole commands, as a user would wait for them."""

import statistics
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sorryless.errors import EnvironmentFault
from sorryless.lean import process
from sorryless.lean.toolchain import Toolchain


@dataclass(frozen=True)
class Stopwatch:
    root: Path
    toolchain: Toolchain

    def sorryless(self, *args: str | Path) -> float:
        return self._seconds(
            sys.executable, "-m", "sorryless", *args, "--lean", self.toolchain.root
        )

    def lean(self, path: Path) -> float:
        return self._seconds(self.toolchain.lake, "env", "lean", path)

    def _seconds(self, *argv: str | Path) -> float:
        start = time.monotonic()
        if (result := process.run(argv, cwd=self.root, env=self.toolchain.env)).returncode:
            raise EnvironmentFault(f"the benchmark failed: {process.first_error(result)}")
        return time.monotonic() - start


def medians(first: Sequence[float], second: Sequence[float]) -> tuple[float, float, float]:
    """Of each, and of their ratio within a run, which the machine's changing speed affects less."""
    ratios = [a / b for a, b in zip(first, second, strict=True)]
    a, b, ratio = (round(statistics.median(values), 2) for values in (first, second, ratios))
    return a, b, ratio

"""How the premise index grows, on made-up theorems whose symbols follow Zipf's law."""

import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from random import Random
from statistics import median

from sorryless.lean.toolchain import find_toolchain
from sorryless.lean.wire import Theorem
from sorryless.premises.index import Index
from sorryless.premises.ranking import rank
from sorryless.premises.scope import Scope
from sorryless.results import Listener, Progress
from sorryless.system.memory import Usage

_IN_MODULE = 50
_THEOREMS_PER_SYMBOL = 5
_GOALS = 40
_COMMON = 12  # Half of the goals have none but the commonest symbols.


@dataclass(frozen=True)
class IndexCost:
    """Times are of CPU. `memory_mb` is what a process gains by ranking for all the goals."""

    theorems: int
    indexing_seconds: float
    disk_mb: float
    first_ranking_ms: float
    ranking_ms: float
    word_search_ms: float
    memory_mb: float

    def __str__(self) -> str:
        return (
            f"{self.theorems:7} theorems: indexed in {self.indexing_seconds:.1f} s and"
            f" {self.disk_mb:.0f} MB; ranked in {self.ranking_ms:.0f} ms"
            f" ({self.first_ranking_ms:.0f} at first) and {self.memory_mb:.0f} MB;"
            f" a word is found in {self.word_search_ms:.0f} ms"
        )


def measure_index(theorems: int, lean: Path | None, progress: Listener) -> list[IndexCost]:
    """At a tenth of the size, and at the size."""
    return [_cost(count, lean, progress) for count in (max(theorems // 10, _IN_MODULE), theorems)]


def _cost(count: int, lean: Path | None, progress: Listener) -> IndexCost:
    rng, symbols = Random(0), [f"s{n}" for n in range(count // _THEOREMS_PER_SYMBOL + _COMMON)]
    weights = list(accumulate(1 / (n + 1) for n in range(len(symbols))))

    def statement() -> tuple[str, ...]:
        return tuple(dict.fromkeys(rng.choices(symbols, cum_weights=weights, k=rng.randint(3, 14))))

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        index, modules, indexing = Index(find_toolchain(lean), folder), [], 0.0
        for first in range(0, count, _IN_MODULE):
            progress(Progress("Indexing", first, count))
            numbers = range(first, first + _IN_MODULE)
            own = [Theorem(name=f"M.t_{n}", symbols=statement(), doc="") for n in numbers]
            cited = {t.name: [f"M.t_{rng.randrange(first + 1)}" for _ in range(5)] for t in own}
            start = time.process_time()
            modules.append(index.add(f"M{first}", (f"M{first}", False, ""), own, cited))
            indexing += time.process_time() - start
        usage = Usage(os.getpid())
        before, scope = usage.private_bytes(), Scope(index.query, modules, ())
        goals = [statement() if n % 2 else rng.sample(symbols[:_COMMON], 6) for n in range(_GOALS)]
        times = [_ms(rank, scope, [], dict.fromkeys(goal, 1.0)) for goal in goals]
        memory = (usage.private_bytes() - before) / 2**20
        disk = sum(path.stat().st_size for path in folder.iterdir()) / 2**20
        search = _ms(scope.containing, ["t_123"])
    return IndexCost(count, indexing, disk, times[0], median(times), search, memory)


def _ms(function: Callable[..., object], *args: object) -> float:
    start = time.process_time()
    function(*args)
    return 1000 * (time.process_time() - start)

"""Which node is served first. Pure policy."""

import math
from dataclasses import dataclass

from sorryless.execute.approaches import Stage


@dataclass(frozen=True)
class Waiting:
    """What the queue knows of a job that could start."""

    stage: Stage
    is_broken: bool = False
    """It was proved once."""
    is_on_frontier: bool = True
    was_parked: bool = False
    faults: int = 0
    """A retry waits its turn, or one bad moment would use up all of a node's."""
    failures: int = 0
    size: int = 0
    """The length of its goals, as a guess at how hard it is."""
    is_crowded: bool = False
    """Another worker is busy in its file."""
    is_warm: bool = False
    """An idle worker has its file open."""
    is_one_of_many: bool = False
    """There are more files than can stay open, and no `--time` that asks for quick wins first."""
    is_filler: bool = False
    """It is short, and nothing waits on it, so it can use a core that the last long jobs leave."""


def priority(item: Waiting) -> tuple[float, ...]:
    """Smaller goes first. Equals go in file order, which lets a proof use the ones above it.

    Size counts only by its order of magnitude, and after keeping workers on the files that they
    have open: to save a second of search it is not worth elaborating a file again.
    """
    turn: float = item.stage
    if item.is_one_of_many and item.stage is Stage.DEEP:
        turn = Stage.CHEAP
    elif item.is_filler:
        turn = Stage.LAST + 0.5
    return (
        item.was_parked,
        not item.is_broken,
        turn,
        not item.is_on_frontier,
        item.faults,
        item.is_crowded,
        not item.is_warm,
        item.stage,
        item.failures // 3,
        int(math.log10(max(1, item.size / 50))),
    )

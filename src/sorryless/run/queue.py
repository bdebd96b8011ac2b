"""Which node is served first, and what follows a verdict. Pure policy."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto

from sorryless.judge.verdict import Verdict
from sorryless.run.approaches import Stage

MOST_FAILURES = 4
MOST_FAULTS = 3


@dataclass(frozen=True)
class Waiting:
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


def priority(item: Waiting) -> tuple[int, ...]:
    """Smaller goes first. Equals go in file order, which lets a proof use the ones above it.

    Size counts only by its order of magnitude, and after keeping workers on the files that they
    have open: to save a second of search it is not worth elaborating a file again.
    """
    return (
        item.was_parked,
        not item.is_broken,
        Stage.CHEAP if item.is_one_of_many and item.stage is Stage.DEEP else item.stage,
        not item.is_on_frontier,
        item.faults,
        item.is_crowded,
        not item.is_warm,
        item.stage,
        item.failures // 3,
        len(str(item.size // 50)),
    )


class Next(Enum):
    ACCEPT = auto()
    RETRY = auto()
    CLEAN_UP = auto()
    GIVE_UP = auto()


def after_verdict(
    verdict: Verdict, failures: Collection[str], faults: int, has_cleaned_up: bool
) -> Next:
    """`failures` are the reasons of the job's earlier rejections; `faults` counts the rest."""
    if verdict.kind != "rejected":
        return Next.CLEAN_UP if verdict.new_warnings and not has_cleaned_up else Next.ACCEPT
    if verdict.is_fault:
        return Next.RETRY if faults + 1 < MOST_FAULTS else Next.GIVE_UP
    return Next.RETRY if len({*failures, verdict.reason}) < MOST_FAILURES else Next.GIVE_UP

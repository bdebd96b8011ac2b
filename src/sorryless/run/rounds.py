"""Which attempt a target gets next. Pure policy."""

from dataclasses import dataclass
from enum import IntEnum

_QUICK_SHARE = 0.12
_QUICK_MOST_SECONDS = 2.0
_WORTHWHILE_SECONDS = 0.05


class Round(IntEnum):
    """Every target has one round before any has the next."""

    QUICK = 0
    """A cheap pass, with only the premises that are proved."""
    DEEP = 1
    """The rest of the budget, with open theorems as premises too: they may be proved yet."""
    UNCONDITIONAL = 2
    """For a proof that is left resting on something open, a search for one that does not."""


@dataclass(frozen=True)
class Attempt:
    round: Round
    seconds: float


def next_attempt(
    last: Round | None, *, budget: float, spent: float, has_proof: bool, rests_on_open: bool
) -> Attempt | None:
    remaining = budget - spent
    if last is None:
        return Attempt(Round.QUICK, min(budget * _QUICK_SHARE, _QUICK_MOST_SECONDS))
    if remaining < _WORTHWHILE_SECONDS:
        return None
    if last is Round.QUICK and not has_proof:
        return Attempt(Round.DEEP, remaining)
    if last is Round.DEEP and rests_on_open:
        return Attempt(Round.UNCONDITIONAL, remaining)
    return None

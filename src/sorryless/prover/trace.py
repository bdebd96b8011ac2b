"""What each rule and lemma source did in one job. `sorryless bench rules` adds these up."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class RuleUse:
    """The tries of one rule or lemma source in one job, and whether the job's proof used it."""

    tries: int = 0
    successes: int = 0
    """The moves that closed or changed a goal, or the conjectures that were proved."""
    seconds: float = 0.0
    is_in_proof: bool = False


Trace = dict[str, RuleUse]
"""By the name of the rule or lemma source."""


@dataclass(frozen=True)
class Try:
    """A move that was run at a goal of a found proof. `sorryless bench fit` learns from these."""

    rule: str
    features: dict[str, float]
    seconds: float
    seconds_below: float | None
    """If it left goals, what was spent on those."""
    is_in_proof: bool


def use_of(trace: Trace, name: str) -> RuleUse:
    return trace.setdefault(name, RuleUse())


@contextmanager
def timed(use: RuleUse, clock: Callable[[], float]) -> Iterator[RuleUse]:
    start = clock()
    try:
        yield use
    finally:
        use.seconds = round(use.seconds + clock() - start, 4)

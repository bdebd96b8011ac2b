"""Several searches for one goal, which take turns and each go on where they stopped."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sorryless.prover.search.search import Search


@dataclass(eq=False)
class Contender:
    """A search with its share of the time."""

    search: Search
    share: float = 1.0
    work: Callable[[], bool] | None = None
    """One turn, if that is more than a step of the search. It says whether it found any to do."""
    spent: float = 0.0

    def take_turn(self) -> bool:
        if self.work:
            return self.work()
        if not self.search.is_over:
            self.search.step()
        return not self.search.is_over


def first_to_prove(contenders: Sequence[Contender]) -> Search | None:
    """The next turn is for the one that is furthest behind its share. Raises `OutOfTime`."""
    waiting, theory = list(contenders), contenders[0].search.theory
    budget, whole = theory.runner.budget, theory.runner.remaining()
    while waiting:
        due = min(waiting, key=lambda contender: contender.spent / contender.share)
        owed = sum(max(0, c.share * whole - c.spent) for c in waiting if c is not due)
        before, tester = budget.spent, theory.context.tester
        try:
            with tester.timed_by(_leaving(owed, tester.keep_time)):
                has_more = due.take_turn()
        except _TurnOver:
            has_more = True
        finally:
            due.spent += budget.spent - before
        if due.search.root.proof:
            return due.search
        if not has_more:
            waiting.remove(due)
    return None


class _TurnOver(Exception):
    """The time that is left is the other contenders'."""


def _leaving(seconds: float, usual: Callable[[], float]) -> Callable[[], float]:
    """Heartbeats bound a tactic, but the tests for one invariant can take any time."""

    def keep_time() -> float:
        if (left := usual() - seconds) <= 0:
            raise _TurnOver
        return left

    return keep_time

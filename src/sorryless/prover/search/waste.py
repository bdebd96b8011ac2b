"""What a search learns from its own failures: which closing tactics take long for nothing."""

from collections import Counter
from dataclasses import replace

from sorryless.prover.rules import costs
from sorryless.prover.rules.rule import NORMAL, Phase
from sorryless.prover.search.tree import PricedMove

_TIMED = (Phase.CLOSING, Phase.NORMALISE)
_SLOW = 100  # Heartbeats.


class Waste:
    """By a rule and its limit, the heartbeats that have gone into failures, for each success.

    Whether `grind` is slow, or `simp` goes round in circles, depends on the project more than on
    the subgoal. So what has failed at length at several goals is put off at the others.
    """

    def __init__(self) -> None:
        self._lost: Counter[tuple[str, int]] = Counter()
        self._failures: Counter[tuple[str, int]] = Counter()
        self._successes: Counter[tuple[str, int]] = Counter()

    def note(self, move: PricedMove, heartbeats: int, *, has_worked: bool) -> None:
        if has_worked:
            self._successes[_kind(move)] += 1
        elif move.rule.phase in _TIMED:
            self._lost[_kind(move)] += heartbeats
            self._failures[_kind(move)] += 1

    def is_slow(self, move: PricedMove) -> bool:
        """Whether it is likely to take long. Until its rule has failed, its limit says that."""
        if failures := self._failures[_kind(move)]:
            return self._lost[_kind(move)] >= _SLOW * failures
        return move.rule.phase is Phase.CLOSING and move.heartbeats >= NORMAL

    def repriced(self, move: PricedMove) -> PricedMove:
        """The same move, unless its cost is out of date."""
        due = costs.for_waste(self._lost[_kind(move)] / (1 + self._successes[_kind(move)]))
        if due <= move.surcharge:
            return move
        return replace(move, cost=move.cost + due - move.surcharge, surcharge=due)


def _kind(move: PricedMove) -> tuple[str, int]:
    return move.rule.name, move.heartbeats

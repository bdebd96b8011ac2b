"""Choosing a few candidates that every turn keeps, and that give the goal when the loop exits.

Runs from the start never show that a choice is too weak. So states near those are tried too: one
that meets the choice, and from which the loop goes wrong, must be ruled out by the next choice.
"""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import NamedTuple

from sorryless.evaluate.formulas import Term, variables_in
from sorryless.evaluate.machine import Unknown
from sorryless.prover.loops.candidates import Candidate, plausible, stated
from sorryless.prover.loops.turns import State, Turns

_MOST_ROUNDS = 80
_TRIES = 4000
_MOST_KEPT = 300
_GOAL_DISCOUNT = 0.5
_BASE_WEIGHT = 3  # One more statement is one more thing to prove, however short it is.


class Invariant(NamedTuple):
    """A `while` loop has a `measure` too, which falls at every turn."""

    parts: list[Candidate]
    measure: Candidate | None


class _Obstacle(NamedTuple):
    """A state that must be ruled out, by one of the candidates `against` it.

    With `broken`, it need be only if one of those is chosen: they are false after the next turn.
    """

    against: set[Candidate]
    broken: set[Candidate] | None


class Inference:
    """The search for the invariants of one loop."""

    def __init__(
        self, turns: Turns, given: Sequence[Candidate], optional: Sequence[Candidate]
    ) -> None:
        """`given` holds of every state for nothing. `optional` are the goal's other hypotheses."""
        self._turns = turns
        self._given = given
        self._optional = optional
        walked = turns.loop.walked
        self._walking = [stated(turns, walked[2], 0)] if walked else []
        self._alive = [*optional, *self._walking, *plausible(turns)]
        self._confirmed: set[Candidate] = set(optional)
        self._obstacles: list[_Obstacle] = []
        self._measure = next(filter(self._falls, turns.loop.measures), None)
        self._discount = _GOAL_DISCOUNT
        self._rng = Random(0)

    def invariants(self) -> Iterator[Invariant]:
        """One in the goal's own words, the lightest, and then each without its heaviest part."""
        if self._turns.loop.measures and self._measure is None:
            return
        measure = None if self._measure is None else stated(self._turns, self._measure, 0)
        offered: list[set[Candidate]] = []
        for _ in range(_MOST_ROUNDS):
            if (chosen := self._chosen()) is None:
                return
            chosen = self._with_walking(chosen)
            if wrong := [part for part in chosen if not self._is_confirmed(part)]:
                self._alive = [other for other in self._alive if other not in wrong]
            elif set(chosen) not in offered and (obstacle := self._obstacle(chosen, measure)):
                self._obstacles.append(obstacle)
            else:
                if set(chosen) not in offered:
                    offered.append(set(chosen))
                    yield Invariant(chosen, measure)
                own = [part for part in chosen if part not in (*self._optional, *self._walking)]
                if not own:
                    return
                if self._discount == 1:
                    self._alive.remove(max(own, key=self._weight))
                self._discount = 1

    def _weight(self, candidate: Candidate) -> float:
        return candidate.weight * (self._discount if candidate.is_from_goal else 1)

    def _with_walking(self, chosen: list[Candidate]) -> list[Candidate]:
        """What is said of the part of a list that is behind needs the equation that defines it."""
        spoken_of = variables_in(*(term for part in chosen for term in part.terms))
        is_needed = self._walking and self._turns.variables[-1] in spoken_of
        return list(dict.fromkeys([*self._walking, *chosen])) if is_needed else chosen

    def _falls(self, measure: Term) -> bool:
        value = self._turns.value_of(measure)
        steps = (pair for run in self._turns.runs for pair in itertools.pairwise(run))
        with suppress(Unknown):
            return all(value(before) > value(after) for before, after in steps)
        return False

    def _is_confirmed(self, candidate: Candidate) -> bool:
        if candidate in self._confirmed or all(map(candidate.may_hold, self._turns.reached)):
            self._confirmed.add(candidate)
        return candidate in self._confirmed

    def _chosen(self) -> list[Candidate] | None:
        """Candidates that rule out the obstacles so far. None if even all of them do not."""
        alive = set(self._alive)
        while hopeless := [o for o in self._open(alive) if alive.isdisjoint(o.against)]:
            if any(obstacle.broken is None for obstacle in hopeless):
                return None
            alive.difference_update(*(obstacle.broken or () for obstacle in hopeless))
        self._alive = [candidate for candidate in self._alive if candidate in alive]
        chosen: set[Candidate] = set()
        while left := self._open(chosen):

            def worth(candidate: Candidate, left: list[_Obstacle] = left) -> float:
                ruled_out = sum(candidate in obstacle.against for obstacle in left)
                return ruled_out / (_BASE_WEIGHT + self._weight(candidate))

            chosen.add(max(self._alive, key=worth))
        ordered = sorted(filter(chosen.__contains__, self._alive), key=self._weight)
        for candidate in reversed(ordered):
            if not self._open(chosen - {candidate}):
                chosen.remove(candidate)
        return list(filter(chosen.__contains__, ordered))

    def _open(self, chosen: set[Candidate]) -> list[_Obstacle]:
        return [
            obstacle
            for obstacle in self._obstacles
            if chosen.isdisjoint(obstacle.against)
            and (obstacle.broken is None or not chosen.isdisjoint(obstacle.broken))
        ]

    def _obstacle(self, chosen: list[Candidate], measure: Candidate | None) -> _Obstacle | None:
        turns, rng = self._turns, self._rng
        assumed = [*chosen, *self._given]
        kept: list[State] = []
        seen = set(turns.reached)
        for count in range(_TRIES):
            if count % 32 == 0:
                turns.tester.keep_time()
            with suppress(Unknown):
                start = turns.near(
                    rng.choice(kept if kept and rng.random() < 0.5 else turns.reached)
                )
                if start in seen or not all(part.holds(start) for part in assumed):
                    continue
                at = rng.randrange(_MOST_KEPT)
                kept[at : at + 1] = [start]
                for state, following in turns.walk(start):
                    seen.add(state)
                    if following is True:
                        break
                    if not following or (
                        measure and measure.value(following) >= measure.value(state)
                    ):
                        return _Obstacle(self._false_at(state), None)
                    if not all(part.value(following) for part in chosen):
                        return _Obstacle(self._false_at(state), self._false_at(following))
                    if following in seen:
                        break
        return None

    def _false_at(self, state: State) -> set[Candidate]:
        return {candidate for candidate in self._alive if not candidate.holds(state)}

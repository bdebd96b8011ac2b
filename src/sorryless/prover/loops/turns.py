"""Running a loop one turn at a time: from its start, and from states that it never reaches."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from random import Random
from typing import NamedTuple

from sorryless.evaluate.formulas import Term, clause_of
from sorryless.evaluate.hunt import Hunt
from sorryless.evaluate.machine import FUEL, Unknown, Value, parts
from sorryless.evaluate.tester import Tester
from sorryless.evaluate.values import Constants
from sorryless.lean.loops import LoopFormula
from sorryless.lean.wire import Goal

State = tuple[Value, ...]
"""A value for each of the goal's variables, and then for each of the loop's."""

_TRIES_FOR_INPUTS = 900
_MOST_RUNS = 110
_MOST_TURNS = 30
_LARGEST_NUMBER = 1000  # A quantifier with no bound is only sampled, and would miss its witness.
_MOST_PARTS = 400


class _Again(NamedTuple):
    state: tuple[Value, ...]


class Turns:
    """A loop that can be run. `runs` are the states that it goes through on inputs of the goal."""

    def __init__(self, tester: Tester, goal: Goal, formula: LoopFormula) -> None:
        self.tester = tester
        self.loop = loop = formula.loop
        self.inputs = clause_of(formula.clause).variables
        self.variables = (*self.inputs, *loop.state, *(loop.walked or ())[:1])
        self._body = tester.function_of(loop.body, (*self.variables, loop.again))
        self._claim = tester.function_of(loop.claim, (*self.inputs, loop.result))
        self._own = (*self.inputs, *loop.state)
        self._done = tester.function_of(loop.walked[1], self._own) if loop.walked else None
        self._start = [tester.function_of(term, self.inputs) for term in loop.start]
        self._rng = Random(0)
        examples = Hunt(tester, goal, formula).examples(_TRIES_FOR_INPUTS)
        self.runs = list(itertools.islice(filter(None, map(self._run, examples)), _MOST_RUNS))
        self.reached = [state for run in self.runs for state in run]
        self._rng.shuffle(self.reached)

    def value_of(self, term: Term) -> Callable[[State], Value]:
        """The function raises `Unknown`."""
        function, run = self.tester.function_of(term, self.variables), self.tester.machine.run
        return lambda state: run(function, state)

    def after(self, state: State) -> State | bool:
        """The next state or, if the loop exits, whether its result is as claimed."""
        run, inputs = self.tester.machine.run, state[: len(self.inputs)]
        result = run(self._body, (*state, self._collector(())), 4 * FUEL)
        if isinstance(result, _Again):
            return self._whole((*inputs, *result.state))
        return bool(run(self._claim, (*inputs, result), 4 * FUEL))

    def near(self, state: State) -> State:
        """The state with a few values changed. Raises `Unknown`."""
        rng, values, changed = self._rng, self.tester.values, list(state[: len(self._own)])
        for _ in range(rng.choice((1, 1, 2, 2, 3))):
            at = rng.randrange(len(self.inputs) if rng.random() < 0.5 else 0, len(changed))
            sort, way = self._own[at].sort, rng.random()
            if way < 0.3:
                changed[at] = rng.choice(self.reached)[at]
            elif way < 0.55:
                smaller = itertools.islice(values.smaller(sort, changed[at]), 12)
                changed[at] = rng.choice([*smaller] or [changed[at]])
            else:
                changed[at] = values.changed(sort, changed[at], rng, Constants())
        if not _is_small(changed):
            raise Unknown
        return self._whole(tuple(changed))

    def walk(self, state: State) -> Iterator[tuple[State, State | bool]]:
        """Each state from this one on, with what comes after it. Raises `Unknown`."""
        for _ in range(_MOST_TURNS):
            yield state, (following := self.after(state))
            if isinstance(following, bool):
                return
            state = following

    def _run(self, inputs: State) -> list[State]:
        self.tester.keep_time()
        with suppress(Unknown):
            if _is_small(list(inputs)):
                start = (self.tester.machine.run(part, inputs) for part in self._start)
                turns = list(self.walk(self._whole((*inputs, *start))))
                return [state for state, _ in turns] if turns[-1][1] is True else []
        return []

    def _collector(self, taken: tuple[Value, ...]) -> Value:
        if len(taken) == len(self.loop.state):
            return _Again(taken)
        return lambda value: self._collector((*taken, value))

    def _whole(self, own: State) -> State:
        return (*own, self.tester.machine.run(self._done, own)) if self._done else own


def _is_small(values: list[Value]) -> bool:
    found = parts(tuple(values), _MOST_PARTS)
    return all(abs(part) < _LARGEST_NUMBER for part in found if type(part) is int)

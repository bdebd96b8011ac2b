"""The statements about a loop's state that hold wherever it was seen to be."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from sorryless.evaluate.formulas import Term, symbols_in, variables_in
from sorryless.evaluate.machine import TooCostly, Unknown, Value
from sorryless.prover.loops.equations import Equation, equations, is_met, template
from sorryless.prover.loops.turns import State, Turns

_FIRST_STATES = 45
_ROWS = 60
_LEAST_GUARDED = 3
_GUARD_WEIGHT = 4


@dataclass(frozen=True, eq=False)
class Candidate:
    """Its text is `form`, with the text of each of the `terms` in its place."""

    value: Callable[[State], Value]
    weight: float
    terms: tuple[Term, ...]
    form: str = "{0}"
    is_from_goal: bool = False

    def holds(self, state: State) -> bool:
        try:
            return bool(self.value(state))
        except Unknown:
            return False

    def may_hold(self, state: State) -> bool:
        """A state on which it takes too many steps is nothing against it."""
        try:
            return bool(self.value(state))
        except Unknown as cause:
            return isinstance(cause, TooCostly)


def stated(turns: Turns, term: Term, weight: float) -> Candidate:
    return Candidate(turns.value_of(term), weight, (term,))


def plausible(turns: Turns) -> list[Candidate]:
    """They have been tried on some of the states only, since most will never be chosen."""
    states = turns.reached[:_FIRST_STATES]
    guards = [stated(turns, term, _GUARD_WEIGHT) for term in turns.loop.guards]
    met = [{guard for guard in guards if guard.holds(state)} for state in states]
    guards = [guard for guard in guards if sum(guard in own for own in met) >= _LEAST_GUARDED]
    found = list(_fitted(turns))
    for term, weight, is_from_goal in turns.loop.candidates:
        turns.tester.keep_time()
        weight += _for_recursion(turns, term)
        candidate = Candidate(turns.value_of(term), weight, (term,), is_from_goal=is_from_goal)
        is_true, possible = True, guards
        for state, own in zip(states, met, strict=True):
            if (is_true or not own.isdisjoint(possible)) and not candidate.may_hold(state):
                is_true, possible = False, [guard for guard in possible if guard not in own]
        found += [candidate] if is_true else [_guarded(guard, candidate) for guard in possible]
    return found


def _for_recursion(turns: Turns, term: Term) -> int:
    """What is said of another of the project's recursions will need a proof of its own."""
    symbols = (turns.tester.symbols[symbol] for symbol in symbols_in(term))
    return 3 * any(symbol.in_project and symbol.is_recursive for symbol in symbols)


def _guarded(guard: Candidate, claim: Candidate) -> Candidate:
    return Candidate(
        lambda state: not guard.value(state) or claim.value(state),
        guard.weight + claim.weight,
        guard.terms + claim.terms,
        "{0} → ({1})",
        claim.is_from_goal,
    )


def _fitted(turns: Turns) -> Iterator[Candidate]:
    numbers, tester = turns.loop.numbers, turns.tester
    values = [turns.value_of(term) for term in numbers]
    is_integer = [tester.sorts[tester.sort_of(term)].name == "Int" for term in numbers]

    def row(state: State) -> tuple[int, ...]:
        return tuple(value(state) for value in values)

    def holds(equation: Equation, state: State) -> bool:
        return is_met(equation, row(state))

    with suppress(Unknown):
        for equation in equations(list(dict.fromkeys(map(row, turns.reached)))[:_ROWS]):
            used = sorted({at for monomial in equation for at in monomial})
            terms = tuple(numbers[at] for at in used)
            names = [""] * len(numbers)
            for place, at in enumerate(used):
                is_cast = not is_integer[at] and any(is_integer[other] for other in used)
                names[at] = f"({{{place}}} : Int)" if is_cast else f"{{{place}}}"
            if not set(variables_in(*terms)) <= set(turns.inputs):
                weight = sum(max(1, 2 * len(monomial)) for monomial in equation)
                yield Candidate(partial(holds, equation), weight, terms, template(equation, names))

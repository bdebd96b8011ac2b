"""Inputs that meet numeric conditions, found by moving one number at a time towards them."""

from collections.abc import Callable

from sorryless.evaluate.formulas import App, Clause, Term
from sorryless.evaluate.machine import Unknown, Value
from sorryless.evaluate.tester import Inputs, Tester

_MOST_MOVES = 150

# For each comparison, how far `a - b` is from making it hold, and from making it fail.
_GAPS: dict[str, tuple[Callable[[int], int], Callable[[int], int]]] = {
    "Eq": (abs, lambda d: d == 0),
    "Ne": (lambda d: d == 0, abs),
    "LE.le": (lambda d: d, lambda d: 1 - d),
    "LT.lt": (lambda d: d + 1, lambda d: -d),
    "GE.ge": (lambda d: -d, lambda d: d + 1),
    "GT.gt": (lambda d: 1 - d, lambda d: d),
}

_Distance = Callable[[Inputs], int]


class Descent:
    """Lowers a distance that is zero just where the premises hold and the conclusion fails."""

    def __init__(self, tester: Tester, clause: Clause, *, may_hang: bool = False) -> None:
        self._tester = tester
        self._may_hang = may_hang
        self._variables = clause.variables
        found = (tester.values.numbers(variable.sort) for variable in clause.variables)
        self._places = [(at, numbers) for at, numbers in enumerate(found) if numbers]
        self._has_slope = False
        facts = (premise.conclusion for premise in clause.premises if not premise.variables)
        self._distances = [self._distance(fact, wanted=True) for fact in facts]
        self._distances.append(self._distance(clause.conclusion, wanted=False))

    @property
    def is_of_use(self) -> bool:
        return self._has_slope and bool(self._places)

    def nearest(self, inputs: Inputs) -> Inputs:
        """A step that helps is doubled. It ends where no step of 1 helps. Raises `Unknown`."""
        least, moves, has_moved = self._total(inputs), 0, True
        while least and has_moved:
            has_moved = False
            for at, numbers in self._places:
                for step in (1, -1):
                    while (
                        moves < _MOST_MOVES and (to := numbers.number(inputs[at]) + step) in numbers
                    ):
                        moved, moves = (
                            (*inputs[:at], numbers.value(to), *inputs[at + 1 :]),
                            moves + 1,
                        )
                        try:
                            if (distance := self._total(moved)) >= least:
                                break
                        except Unknown:
                            break
                        inputs, least, has_moved, step = moved, distance, True, 2 * step
        return inputs

    def _total(self, inputs: Inputs) -> int:
        def total(*values: Value) -> int:
            return sum(distance(values) for distance in self._distances)

        return int(self._tester.machine.run(total, inputs, may_hang=self._may_hang))

    def _distance(self, fact: Term, *, wanted: bool) -> _Distance:
        name, args = "", fact.args if isinstance(fact, App) else ()
        if isinstance(fact, App):
            name = self._tester.symbols[fact.symbol].name
        if name == "Not":
            return self._distance(args[0], wanted=not wanted)
        if name in ("And", "Or", "→"):
            first = self._distance(args[0], wanted=wanted != (name == "→"))
            second = self._distance(args[1], wanted=wanted)
            if wanted == (name == "And"):
                return lambda inputs: first(inputs) + second(inputs)
            return lambda inputs: min(first(inputs), second(inputs))
        is_comparison = name in _GAPS and len(args) == 2
        if is_comparison and (
            numbers := self._tester.values.numbers(self._tester.sort_of(args[0]))
        ):
            self._has_slope = True
            gap, (a, b) = _GAPS[name][not wanted], map(self._function, args)
            # Squares leave no ridge on which a single number cannot move.
            return lambda x: max(gap(numbers.number(a(*x)) - numbers.number(b(*x))), 0) ** 2
        holds = self._function(fact)
        return lambda inputs: int(bool(holds(*inputs)) != wanted)

    def _function(self, term: Term) -> Callable[..., Value]:
        return self._tester.function_of(term, self._variables)

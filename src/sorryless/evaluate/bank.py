"""Every small term over some variables, grouped by its values on a few inputs."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random

from sorryless.evaluate.formulas import App, Term, Var
from sorryless.evaluate.machine import Unknown, Value, parts
from sorryless.evaluate.tester import Tester

Vector = tuple[int, ...]
"""A term's values on the inputs, each by its number in the `Calculator`."""

UNDEFINED = 0

_INPUTS = 32
_INPUT_SIZES = (0, 1, 1, 2, 2, 3, 3, 4)
_MEMBERS = 40
_LARGEST_CONSTANT = 3
_MOST_PARTS = 400


class Calculator:
    """Numbers the values, and remembers each call. Small values recur, so most calls are free."""

    def __init__(self, tester: Tester) -> None:
        self.tester = tester
        self.values: list[Value] = [None]
        self._numbers: dict[Value, int] = {}
        self._tables: dict[int, _Results] = {}

    def number(self, value: Value) -> int:
        if (number := self._numbers.setdefault(value, len(self.values))) == len(self.values):
            self.values.append(value)
        return number

    def apply(self, symbol: int, args: Sequence[Vector]) -> Vector:
        if symbol not in self._tables:
            self._tables[symbol] = _Results(self, symbol)
        table = self._tables[symbol]
        return tuple(map(table.__getitem__, zip(*args, strict=True) if args else [()] * _INPUTS))


class _Results(dict[tuple[int, ...], int]):
    """One symbol's results by its arguments. A missing one is worked out."""

    def __init__(self, calculator: Calculator, symbol: int) -> None:
        self._calculator = calculator
        self._function = calculator.tester.functions[symbol]

    def __missing__(self, args: tuple[int, ...]) -> int:
        calculator, result = self._calculator, UNDEFINED
        tester = calculator.tester
        if UNDEFINED not in args:
            if tester.machine.is_check_due():
                tester.keep_time()
            with suppress(Unknown):
                value = tester.machine.run(self._function, [calculator.values[a] for a in args])
                parts(value, _MOST_PARTS)
                result = calculator.number(value)
        self[args] = result
        return result


class Bank:
    """The terms that can be made of some variables and symbols, by sort and size.

    Only the first, and so smallest, term with each vector goes into larger ones.
    `width` bounds the terms of one sort and size. Raises `Unknown` for a sort with no values.
    """

    def __init__(
        self, calculator: Calculator, variables: Sequence[Var], symbols: Sequence[int], width: int
    ) -> None:
        self.calculator = calculator
        self._signature = calculator.tester.symbols
        self._symbols = symbols
        self._width = width
        self._variables = {v: self._column(v, seed) for seed, v in enumerate(variables)}
        self._levels: dict[tuple[int, int], list[tuple[Term, Vector]]] = {}
        self._classes: dict[tuple[int, Vector], list[Term]] = {}

    def vector(self, term: Term) -> Vector:
        if isinstance(term, Var):
            return self._variables[term]
        return self.calculator.apply(term.symbol, [self.vector(arg) for arg in term.args])

    def terms(self, sort: int, largest: int) -> Iterator[tuple[Term, Vector]]:
        """One term for each vector, smallest first."""
        for size in range(1, largest + 1):
            yield from self._level(sort, size)

    def equal_to(self, sort: int, vector: Vector, largest: int) -> list[Term]:
        """The terms that agree with the vector wherever that is defined."""
        self._level(sort, largest)
        if UNDEFINED not in vector:
            return self._classes.get((sort, vector), [])
        known = [(at, value) for at, value in enumerate(vector) if value != UNDEFINED]
        if 2 * len(known) <= len(vector):
            return []
        return [
            member
            for _, other in self.terms(sort, largest)
            if all(other[at] == value for at, value in known)
            for member in self._classes[sort, other]
        ]

    def _column(self, variable: Var, seed: int) -> Vector:
        rng, values = Random(seed), self.calculator.tester.values
        is_number = self.calculator.tester.sorts[variable.sort].name in ("Nat", "Int")
        sizes = (4 if is_number else rng.choice(_INPUT_SIZES) for _ in range(_INPUTS))
        return tuple(self.calculator.number(values.random(variable.sort, n, rng)) for n in sizes)

    def _level(self, sort: int, size: int) -> list[tuple[Term, Vector]]:
        if (sort, size) not in self._levels:
            if size > 1:
                self._level(sort, size - 1)
            level = self._levels[sort, size] = []
            for term, vector in self._made(sort, size):
                members = self._classes.setdefault((sort, vector), [])
                if not members and (size <= _LARGEST_CONSTANT or len(set(vector)) > 1):
                    level.append((term, vector))
                if len(members) < _MEMBERS:
                    members.append(term)
        return self._levels[sort, size]

    def _made(self, sort: int, size: int) -> Iterator[tuple[Term, Vector]]:
        if size == 1:
            yield from (pair for pair in self._variables.items() if pair[0].sort == sort)
        batches = [
            (symbol, [self._level(arg, share) for arg, share in zip(args, shares, strict=True)])
            for symbol in self._symbols
            if self._signature[symbol].result == sort
            for args in [self._signature[symbol].args]
            for shares in _shares(size - 1, len(args))
        ]
        room = self._width
        for symbol, pools in sorted(batches, key=lambda batch: math.prod(map(len, batch[1]))):
            if (room := room - math.prod(map(len, pools))) < 0:
                return
            self.calculator.tester.keep_time()
            for chosen in itertools.product(*pools):
                term = App(symbol, tuple(term for term, _ in chosen))
                yield term, self.calculator.apply(symbol, [vector for _, vector in chosen])


def _shares(total: int, count: int) -> Iterator[tuple[int, ...]]:
    """The ways to write `total` as a sum of so many positive numbers."""
    if count == total == 0:
        yield ()
    elif count and total:
        for cuts in itertools.combinations(range(1, total), count - 1):
            yield tuple(b - a for a, b in itertools.pairwise([0, *cuts, total]))

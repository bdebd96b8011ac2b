"""Products of squares and of known signs that add up to a contradiction.

A linear program chooses among candidate products. Where none will do, its dual solution points to
the squares that are missing, and those are added. All this is in floating point, and is only advice
on what to hand to Lean.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import combinations, combinations_with_replacement

import highspy
import numpy as np

from sorryless.evaluate.polynomials import Monomial, Polynomial, completed_squares, degree
from sorryless.evaluate.signs import Known, Product, Sign

_MOST_FACTORS = 3
_MOST_MONOMIALS = 340
_MOST_PRODUCTS = 5000
_ROUNDS = 8
_LARGEST_COEFFICIENT = 6
_RATIOS = np.array([-3, -2, 2, 3])
_TOLERANCE = 1e-10

_Packed = dict[int, float]
"""A polynomial whose monomials are numbers, with a digit for each exponent, so that they add."""


def contradiction(known: Sequence[Known], keep_time: Callable[[], float]) -> list[Product] | None:
    """Products of which a combination is zero, though their signs would make it positive."""
    names = sorted({name for fact in known for monomial in fact.whole for name in monomial})
    least = max(2, *(degree(fact.whole) for fact in known))
    for highest in range(least, least + 3):
        if math.comb(len(names) + highest, highest) > _MOST_MONOMIALS:
            break
        program = _Program(known, names, highest)
        for _ in range(_ROUNDS):
            if program.solve(keep_time()):
                return program.simplest(keep_time())
            if not program.add_missing_squares():
                break
    return None


class _Program:
    """It has a row for each monomial up to a degree, and a column for each product.

    The first row makes the weights of the positive products add up to one. The objective is the
    size of what is left when all the products are added.
    """

    def __init__(self, known: Sequence[Known], names: list[str], highest: int) -> None:
        self._digits = {name: (highest + 1) ** place for place, name in enumerate(names)}
        self._monomials = [
            monomial
            for size in range(highest + 1)
            for monomial in combinations_with_replacement(names, size)
        ]
        self._rows = {self._code(m): row for row, m in enumerate(self._monomials, 1)}
        self._products: list[Product] = []
        self._seen: set[object] = set()
        self._multipliers: dict[tuple[int, ...], tuple[_Packed, list[Monomial]]] = {}
        self._solver = highspy.Highs()
        self._solver.setOptionValue("output_flag", False)
        self._solver.setOptionValue("threads", 1)
        self._solver.setOptionValue("primal_feasibility_tolerance", _TOLERANCE)
        for total in [1, *(0 for _ in self._rows)]:
            self._solver.addRow(total, total, 0, np.empty(0, np.int32), np.empty(0))
        for row in self._rows.values():
            self._add_column({row: 1.0}, cost=1)
            self._add_column({row: -1.0}, cost=1)
        self._first = 2 * len(self._rows)
        self._add_products(known, highest)

    def solve(self, seconds: float) -> bool:
        self._solver.setOptionValue("time_limit", self._solver.getRunTime() + seconds)
        self._solver.run()
        is_solved = self._solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
        return is_solved and self._solver.getObjectiveValue() < _TOLERANCE

    def simplest(self, seconds: float) -> list[Product]:
        """Solves it again with nothing left over, for products that are short to write."""
        found = self._used()
        for column in range(self._first):
            self._solver.changeColBounds(column, 0, 0)
        for column, product in enumerate(self._products, self._first):
            size = len(product.factors) + sum(map(len, product.base)) + len(product.base)
            self._solver.changeColCost(column, size)
        self.solve(seconds)
        is_solved = self._solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
        return min(found, self._used(), key=len) if is_solved else found

    def add_missing_squares(self) -> bool:
        """The dual values the monomials as a point would. No square is negative at a real point."""
        duals, before = self._solver.getSolution().row_dual, len(self._products)
        for factors, (multiplier, roots) in self._multipliers.items():
            if len(roots) > 1:
                codes = [*map(self._code, roots)]
                value = {
                    code: -sum(x * duals[self._rows[code + m]] for m, x in multiplier.items())
                    for code in {a + b for a in codes for b in codes}
                }
                for row in _negative_directions([[value[a + b] for a in codes] for b in codes]):
                    base = {m: Fraction(x) for m, x in zip(roots, row, strict=True) if x}
                    self._add_square(factors, dict(reversed(base.items())))
        return len(self._products) > before

    def _add_products(self, known: Sequence[Known], highest: int) -> None:
        for place, fact in enumerate(known):
            if fact.sign is Sign.ZERO:
                for monomial in self._up_to(highest - degree(fact.whole)):
                    for sign in (1, -1):
                        product = Product((place,), {monomial: Fraction(sign)})
                        self._add(product, _times(*map(self._packed, (fact.whole, product.base))))
        signed = [place for place, fact in enumerate(known) if fact.sign is not Sign.ZERO]
        for count in range(_MOST_FACTORS + 1):
            for factors in combinations_with_replacement(signed, count):
                room = highest - sum(degree(known[place].whole) for place in factors)
                if room >= 0:
                    whole = reduce(
                        _times, (self._packed(known[p].whole) for p in factors), {0: 1.0}
                    )
                    is_positive = all(known[place].sign is Sign.POSITIVE for place in factors)
                    self._add(Product(factors, {(): Fraction(1)}), whole, is_positive=is_positive)
                    if len(set(factors)) == count and room > 1:
                        self._multipliers[factors] = whole, self._up_to(room // 2)
        wholes = [{m: sign * x for m, x in f.whole.items()} for f in known for sign in (1, -1)]
        completed = [base for whole in wholes for base in completed_squares(whole)]
        for factors, (_, roots) in self._multipliers.items():
            for base in (*_short_bases(roots), *completed):
                if degree(base) <= len(roots[-1]):
                    self._add_square(factors, base)

    def _add_square(self, factors: tuple[int, ...], base: Polynomial) -> None:
        key = factors, frozenset(base.items())
        if key not in self._seen and len(self._products) < _MOST_PRODUCTS:
            self._seen.add(key)
            root = self._packed(base)
            self._add(
                Product(factors, base), _times(self._multipliers[factors][0], _times(root, root))
            )

    def _add(self, product: Product, whole: _Packed, *, is_positive: bool = False) -> None:
        column = {self._rows[monomial]: value for monomial, value in whole.items() if value}
        self._add_column({0: 1.0, **column} if is_positive else column, cost=0)
        self._products.append(product)

    def _add_column(self, values: dict[int, float], cost: float) -> None:
        rows = np.fromiter(values, np.int32)
        self._solver.addCol(cost, 0, math.inf, len(rows), rows, np.fromiter(values.values(), float))

    def _used(self) -> list[Product]:
        weights = self._solver.getSolution().col_value[self._first :]
        return [p for p, weight in zip(self._products, weights, strict=True) if weight > _TOLERANCE]

    def _up_to(self, highest: int) -> list[Monomial]:
        return [monomial for monomial in self._monomials if len(monomial) <= highest]

    def _code(self, monomial: Monomial) -> int:
        return sum(self._digits[name] for name in monomial)

    def _packed(self, whole: Polynomial) -> _Packed:
        """Scaled so that its largest coefficient is one, which suits the solver's tolerances."""
        largest = max(map(abs, whole.values()), default=1)
        return {self._code(monomial): float(value / largest) for monomial, value in whole.items()}


def _times(a: _Packed, b: _Packed) -> _Packed:
    product = defaultdict[int, float](float)
    for left, x in a.items():
        for right, y in b.items():
            product[left + right] += x * y
    return product


def _short_bases(roots: list[Monomial]) -> Iterator[Polynomial]:
    yield from ({root: Fraction(1)} for root in roots[1:])
    for low, high in combinations(roots, 2):
        first, second = (low, high) if len(low) == len(high) else (high, low)
        yield from ({first: Fraction(1), second: Fraction(sign)} for sign in (-1, 1))


def _negative_directions(rows: list[list[float]]) -> Iterator[list[int]]:
    """Vectors of small whole numbers at which the symmetric matrix is negative.

    They are near its eigenvectors, or have only two entries, as a square that is needed often has.
    """
    matrix = np.array(rows)
    values, vectors = np.linalg.eigh(matrix)
    near = [
        np.rint(vector * largest / np.abs(vector).max()).astype(int)
        for vector in vectors.T[values < -_TOLERANCE][:3]
        for largest in range(1, _LARGEST_COEFFICIENT + 1)
    ]
    units = np.eye(len(rows), dtype=int)
    pairs = (units[:, None] + _RATIOS[:, None, None, None] * units).reshape(-1, len(rows))
    steepest = np.argsort((pairs @ matrix * pairs).sum(axis=1) / (pairs * pairs).sum(axis=1))
    for vector in (*near, *pairs[steepest[: len(rows)]]):
        if vector @ matrix @ vector < -_TOLERANCE:
            sign = np.sign(vector[vector.nonzero()][-1])
            yield (vector * sign // np.gcd.reduce(vector)).tolist()

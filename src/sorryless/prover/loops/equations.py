"""Polynomial equations that a table of integers satisfies."""

import itertools
import math
from collections.abc import Iterator, Sequence

Monomial = tuple[int, ...]
"""The columns to multiply."""

Equation = dict[Monomial, int]
"""Coefficients of a sum that is zero in every row."""

_MOST_MONOMIALS = 36
_MOST_TERMS = 6
_LARGEST_COEFFICIENT = 64
_SPARE_ROWS = 6  # With no more rows than unknowns, some equation fits by chance.


def equations(rows: Sequence[Sequence[int]]) -> Iterator[Equation]:
    """The linear ones first. None is a multiple of an earlier one."""
    columns = range(len(rows[0]))
    basis: list[tuple[int, list[int], Equation]] = []
    leading: list[Monomial] = []
    for degree in range(4):
        products = itertools.combinations_with_replacement(columns, degree)
        monomials = [m for m in products if not any(_divides(old, m) for old in leading)]
        if len(basis) + len(monomials) > min(_MOST_MONOMIALS, len(rows) - _SPARE_ROWS):
            return
        for monomial in monomials:
            values = [math.prod(row[at] for at in monomial) for row in rows]
            values, equation = _reduced(values, {monomial: 1}, basis)
            if any(values):
                basis.append((next(at for at, v in enumerate(values) if v), values, equation))
                continue
            leading.append(monomial)
            if len(equation) <= _MOST_TERMS and _is_plain(equation):
                yield equation


def is_met(equation: Equation, row: Sequence[int]) -> bool:
    return not sum(c * math.prod(row[at] for at in monomial) for monomial, c in equation.items())


def template(equation: Equation, names: Sequence[str]) -> str:
    """Lean source, with no subtraction, so that it means the same of natural numbers."""

    def side(sign: int) -> str:
        terms = (
            " * ".join(([str(abs(c))] if abs(c) > 1 or not m else []) + [names[at] for at in m])
            for m, c in sorted(equation.items(), key=lambda term: (len(term[0]), term[0]))[::-1]
            if c * sign > 0
        )
        return " + ".join(terms) or "0"

    return f"{side(1)} = {side(-1)}"


def _is_plain(equation: Equation) -> bool:
    return max(map(abs, equation.values())) <= _LARGEST_COEFFICIENT


def _divides(small: Monomial, large: Monomial) -> bool:
    return all(small.count(at) <= large.count(at) for at in small)


def _reduced(
    values: list[int], equation: Equation, basis: list[tuple[int, list[int], Equation]]
) -> tuple[list[int], Equation]:
    """Gaussian elimination in integers. `equation` is the sum whose values these are."""
    for pivot, other, theirs in basis:
        if values[pivot]:
            a, b = abs(other[pivot]), values[pivot] * (1 if other[pivot] > 0 else -1)
            values = [a * mine - b * its for mine, its in zip(values, other, strict=True)]
            equation = {m: a * equation.get(m, 0) - b * theirs.get(m, 0) for m in equation | theirs}
            common = math.gcd(*values, *equation.values())
            values = [value // common for value in values]
            equation = {m: c // common for m, c in equation.items() if c}
    return values, equation

"""Polynomials with rational coefficients, for choosing the squares that prove an inequality."""

import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce

from sorryless.evaluate.machine import Unknown
from sorryless.lean.wire import Term

Monomial = tuple[str, ...]
"""The names of its factors, in order."""
Polynomial = dict[Monomial, Fraction]

_HIGHEST_POWER = 8
_MOST_TERMS = 200


def polynomial(term: Term) -> Polynomial:
    """Raises `Unknown` if the term has more than variables, numerals and their arithmetic."""
    if term.kind == "literal" and len(term.name) < _MOST_TERMS:
        return plus({}, {(): Fraction(term.name)})
    if term.kind == "local" and not term.args:
        return {(term.name,): Fraction(1)}
    match term.name, [polynomial(arg) for arg in term.args]:
        case "HAdd.hAdd", [a, b]:
            return plus(a, b)
        case "HSub.hSub", [a, b]:
            return plus(a, b, -1)
        case "Neg.neg", [a]:
            return plus({}, a, -1)
        case "HMul.hMul", [a, b]:
            return times(a, b)
        case "HDiv.hDiv", [a, b] if b.keys() == {()}:
            return plus({}, a, 1 / b[()])
        case "HPow.hPow", [a, b] if b.keys() == {()} and b[()] in range(_HIGHEST_POWER + 1):
            return reduce(times, [a] * int(b[()]))
    raise Unknown


def plus(a: Polynomial, b: Polynomial, factor: Fraction | int = 1) -> Polynomial:
    total = {m: a.get(m, Fraction()) + factor * b.get(m, Fraction()) for m in a | b}
    return {monomial: value for monomial, value in total.items() if value}


def times(a: Polynomial, b: Polynomial) -> Polynomial:
    product = defaultdict[Monomial, Fraction](Fraction)
    for left, x in a.items():
        for right, y in b.items():
            product[_joined(left, right)] += x * y
    if len(product) > _MOST_TERMS:
        raise Unknown
    return plus({}, product)


def completed_squares(whole: Polynomial) -> Iterator[Polynomial]:
    """What is squared when the square is completed in one monomial after another.

    A quadratic that is never negative is a sum of these, times positive numbers, and a constant.
    """
    halves = {monomial[::2] for monomial in whole if monomial[::2] == monomial[1::2]}
    roots = sorted(halves | {()}, key=lambda root: (-len(root), root))
    for at, root in enumerate(roots[:-1]):
        if (lead := whole.get(_joined(root, root), Fraction())) > 0:
            mixed = {
                other: whole.get(_joined(root, other), Fraction()) for other in roots[at + 1 :]
            }
            base = plus({root: Fraction(1)}, mixed, 1 / (2 * lead))
            whole = plus(whole, times(base, base), -lead)
            yield base


def as_text(whole: Polynomial) -> str:
    """Lean's text for the least multiple of it that has whole coefficients."""
    scale, text = math.lcm(*(value.denominator for value in whole.values())), ""
    for monomial, value in whole.items():
        number = abs(value * scale)
        factors = [*([str(number)] if number != 1 or not monomial else []), *monomial]
        text += f" {'-' if value < 0 else '+'} {' * '.join(factors)}"
    return text.removeprefix(" + ").strip()


def _joined(a: Monomial, b: Monomial) -> Monomial:
    return tuple(sorted(a + b))

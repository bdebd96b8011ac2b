"""Polynomials with rational coefficients, read from terms and written as Lean's text."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import groupby

from sorryless.evaluate.machine import Unknown
from sorryless.lean.wire import Term

Monomial = tuple[str, ...]
"""The texts of its factors, in order."""
Polynomial = dict[Monomial, Fraction]

_SMALL_POWERS = {str(power) for power in range(1, 9)}
_MOST_TERMS = 200
_LONGEST_NUMERAL = 30
_CALL = re.compile(r"(?!if |fun )[\w.']+( [\w.']+| \([^()]*\))*")  # It binds tighter than `^`.


def polynomial(term: Term) -> Polynomial:
    """A part that is no ring operation is a variable, named by its text.

    Raises `Unknown` if such a part has no text, or if the result is too large.
    """
    match term.name, term.args:
        case _ if term.kind == "literal" and len(term.name) < _LONGEST_NUMERAL:
            return plus({}, {(): Fraction(term.name)})
        case "HAdd.hAdd" | "HSub.hSub", (a, b):
            return plus(polynomial(a), polynomial(b), 1 if term.name == "HAdd.hAdd" else -1)
        case "Neg.neg", (a,):
            return plus({}, polynomial(a), -1)
        case "HMul.hMul", (a, b):
            return times(polynomial(a), polynomial(b))
        case "HDiv.hDiv", (a, b) if term.type != "Int" and (by := polynomial(b)).keys() == {()}:
            return plus({}, polynomial(a), 1 / by[()])
        case "HPow.hPow", (a, b) if b.type == "Nat" and b.name in _SMALL_POWERS:
            return reduce(times, [polynomial(a)] * int(b.name))
    if not term.text:
        raise Unknown
    is_call = _CALL.fullmatch(term.text)
    return {(term.text if is_call else term.as_argument,): Fraction(1)}


def degree(whole: Polynomial) -> int:
    return max(map(len, whole), default=0)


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
        powers = ((factor, len([*same])) for factor, same in groupby(monomial))
        factors = [factor if power == 1 else f"{factor} ^ {power}" for factor, power in powers]
        factors[:0] = [str(number)] if number != 1 or not monomial else []
        text += f" {'-' if value < 0 else '+'} {' * '.join(factors)}"
    return text.removeprefix(" + ").strip()


def _joined(a: Monomial, b: Monomial) -> Monomial:
    return tuple(sorted(a + b))

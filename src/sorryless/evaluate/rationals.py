"""Testing arithmetic that Lean cannot run, such as that of the reals, on exact fractions.

Every number is read as a rational, whatever its type, so a result is only a guess.
"""

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any

from sorryless.evaluate.machine import Unknown
from sorryless.lean.wire import Term

_VALUES = tuple(map(Fraction, ("0", "1", "-1", "2", "1/2", "-2", "3", "-1/2", "1/4", "10", "100")))
_NUMBERS = ("Real", "Rat", "NNReal", "Int", "Nat")
_MOST_TESTS = 1500
_LARGEST_BITS = 2048


def _bits(value: Fraction) -> int:
    return value.numerator.bit_length() + value.denominator.bit_length()


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    if exponent.denominator != 1 or not 0 <= exponent * _bits(base) <= _LARGEST_BITS:
        raise Unknown
    return base**exponent.numerator


def _root(value: Fraction) -> Fraction:
    root = Fraction(math.isqrt(max(value.numerator, 0)), math.isqrt(value.denominator))
    if value > 0 and root * root != value:
        raise Unknown
    return root


def _decimal(digits: Fraction, is_small: bool, exponent: Fraction) -> Fraction:
    scale = _power(Fraction(10), exponent)
    return digits / scale if is_small else digits * scale


_MEANINGS: dict[tuple[str, int], Callable[..., Any]] = {
    ("HAdd.hAdd", 2): operator.add,
    ("HSub.hSub", 2): operator.sub,
    ("HMul.hMul", 2): operator.mul,
    ("HDiv.hDiv", 2): lambda a, b: a / b if b else b,
    ("HPow.hPow", 2): _power,
    ("Neg.neg", 1): operator.neg,
    ("Inv.inv", 1): lambda a: 1 / a if a else a,
    ("abs", 1): abs,
    ("Max.max", 2): max,
    ("Min.min", 2): min,
    ("Real.sqrt", 1): _root,
    ("Nat.cast", 1): operator.pos,
    ("Int.cast", 1): operator.pos,
    ("Rat.cast", 1): operator.pos,
    ("OfScientific.ofScientific", 3): _decimal,
    ("Bool.true", 0): lambda: True,
    ("Bool.false", 0): lambda: False,
    ("ite", 3): lambda condition, yes, no: yes if condition else no,
    ("Eq", 2): operator.eq,
    ("Ne", 2): operator.ne,
    ("LE.le", 2): operator.le,
    ("LT.lt", 2): operator.lt,
    ("GE.ge", 2): operator.ge,
    ("GT.gt", 2): operator.gt,
    ("Not", 1): operator.not_,
    ("And", 2): operator.and_,
    ("Or", 2): operator.or_,
    ("Iff", 2): operator.eq,
}


def counterexamples(statement: Term, go_on: Callable[[], bool]) -> Iterator[dict[str, str]]:
    """Values for the statement's leading variables, the plainest first, as Lean text."""
    ranges: dict[str, list[Fraction]] = {}
    premises = []
    while statement.is_binder:
        domain = statement.args[0]
        # One with no argument but a type is a class, such as `CharZero K`.
        if statement.kind == "implies" and domain.args:
            premises.append(domain)
        elif statement.kind == "forall" and _is_numeric(domain):
            ranges[statement.name] = [v for v in _VALUES if _belongs(v, domain.name)]
        statement = statement.args[1]
    for count, chosen in enumerate(_plainest_first(list(ranges.values()))):
        if count == _MOST_TESTS or (count % 16 == 15 and not go_on()):
            return
        values = dict(zip(ranges, chosen, strict=True))
        try:
            if all(_value(p, values) for p in premises) and _value(statement, values) is False:
                yield {name: str(value).replace("/", " / ") for name, value in values.items()}
        except Unknown:
            continue


def _is_numeric(domain: Term) -> bool:
    """A type that is itself a variable may stand for the rationals."""
    return not domain.args and (domain.kind == "bound" or domain.name in _NUMBERS)


def _belongs(value: Fraction, kind: str) -> bool:
    is_whole = value.denominator == 1 or kind not in ("Nat", "Int")
    return is_whole and (value >= 0 or kind not in ("Nat", "NNReal"))


def _plainest_first(ranges: list[list[Fraction]]) -> Iterator[tuple[Fraction, ...]]:
    seen: set[tuple[Fraction, ...]] = set()
    for width in range(1, len(_VALUES) + 1):
        for values in itertools.product(*(values[:width] for values in ranges)):
            if values not in seen:
                seen.add(values)
                yield values


def _value(term: Term, values: Mapping[str, Fraction]) -> Any:
    """Raises `Unknown` if the term is not arithmetic, or its value is no small fraction."""
    if term.kind == "literal" and len(term.name) < _LARGEST_BITS / 4:
        return Fraction(term.name)
    if term.kind == "bound" and not term.args and term.name in values:
        return values[term.name]
    if term.kind == "implies":
        return not _value(term.args[0], values) or _value(term.args[1], values)
    if term.kind == "constant" and (meaning := _MEANINGS.get((term.name, len(term.args)))):
        value = meaning(*(_value(arg, values) for arg in term.args))
        if not isinstance(value, Fraction) or _bits(value) <= _LARGEST_BITS:
            return value
    raise Unknown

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
from sorryless.lean.wire import GoalView, Term
from sorryless.results import Tested

_VALUES = tuple(map(Fraction, ("0", "1", "-1", "2", "1/2", "-2", "3", "-1/2", "1/4", "10", "100")))
_REALS = {"Real", "NNReal"}
_NUMBERS = {*_REALS, "Rat", "Int", "Nat"}
_MOST_TESTS = 1500
_MOST_TERMS = 12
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
    ("Int.floor", 1): lambda a: Fraction(math.floor(a)),
    ("Int.ceil", 1): lambda a: Fraction(math.ceil(a)),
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

# By a function, the few arguments at which its value is rational.
_EXACT = {"Real.exp": {0: 1}, "Real.log": {0: 0, 1: 0}, "Real.sin": {0: 0}, "Real.cos": {0: 1}}
_FOLDS: dict[str, Callable[..., Any]] = {"Finset.sum": sum, "Finset.prod": math.prod}

# By an interval, how many of its upper ends it has.
_INTERVALS = {"Finset.range": 0, "Finset.Ico": 0, "Finset.Icc": 1}


class FractionHunt:
    """Tests a goal at values of its variables, and of those that its target starts with."""

    def __init__(self, goal: GoalView) -> None:
        self._premises = [own.type for own in goal.hypotheses if own.is_proof]
        domains = {own.name: own.type for own in goal.hypotheses if not own.is_proof}
        claim = goal.target
        while claim.is_binder:
            if claim.kind == "forall":
                domains[claim.name] = claim.args[0]
            else:
                self._premises.append(claim.args[0])
            claim = claim.args[1]
        self._claim = claim
        self._types = {name: own.name for name, own in domains.items() if _is_numeric(own)}
        self.has_reals = not _REALS.isdisjoint(self._types.values())
        self._passed = 0
        self._obstacle: str | None = None

    @property
    def tested(self) -> Tested | None:
        """None if the goal has no real variable, since other tests then have more to say."""
        if not (self.has_reals and (self._passed or self._obstacle)):
            return None
        return Tested(self._passed, self._obstacle and f"`{self._obstacle}` cannot be run")

    def counterexamples(self, go_on: Callable[[], bool]) -> Iterator[dict[str, str]]:
        """The plainest first, as Lean text."""
        # A premise with no argument but a type is a class, such as `CharZero K`.
        premises = [premise for premise in self._premises if premise.args]
        ranges = [[v for v in _VALUES if _belongs(v, kind)] for kind in self._types.values()]
        for count, chosen in enumerate(_plainest_first(ranges)):
            if count == _MOST_TESTS or (count % 16 == 15 and not go_on()):
                return
            values = dict(zip(self._types, chosen, strict=True))
            try:
                if not all(_value(premise, values) for premise in premises):
                    continue
                holds = _value(self._claim, values)
            except Unknown as error:
                self._obstacle = next(iter(error.args), self._obstacle)
                continue
            if holds:
                self._passed += 1
            else:
                yield {name: str(value).replace("/", " / ") for name, value in values.items()}


def _is_numeric(domain: Term) -> bool:
    """A type that is itself a variable may stand for the rationals."""
    return not domain.args and (domain.kind in ("bound", "local") or domain.name in _NUMBERS)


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
    match term:
        case Term(kind="literal") if len(term.name) < _LARGEST_BITS / 4:
            return Fraction(term.name)
        case Term(kind="bound" | "local", args=()) if term.name in values:
            return values[term.name]
        case Term(kind="implies", args=(premise, claim)):
            return not _value(premise, values) or _value(claim, values)
        case Term(args=(over, Term(kind="fun", name=index, args=(body,)))) if term.name in _FOLDS:
            own = (_value(body, {**values, index: Fraction(i)}) for i in _indices(over, values))
            return _small(Fraction(_FOLDS[term.name](own)))
        case Term(kind="constant", args=(argument,)) if term.name in _EXACT:
            if (value := _EXACT[term.name].get(_value(argument, values))) is not None:
                return Fraction(value)
        case Term(kind="constant") if meaning := _MEANINGS.get((term.name, len(term.args))):
            return _small(meaning(*(_value(arg, values) for arg in term.args)))
    raise Unknown(term.name) if term.kind == "constant" else Unknown


def _small(value: Any) -> Any:
    if isinstance(value, Fraction) and _bits(value) > _LARGEST_BITS:
        raise Unknown
    return value


def _indices(whole: Term, values: Mapping[str, Fraction]) -> range:
    if whole.name not in _INTERVALS:
        raise Unknown
    *low, high = (int(_value(end, values)) for end in whole.args)
    found = range(sum(low), high + _INTERVALS[whole.name])
    if found[_MOST_TERMS:]:
        raise Unknown
    return found

"""Turns the worker's programs into Python functions.

Numbers are `int`; Booleans, decisions and propositions are `bool`; strings are `str`; a value of
any other inductive type is a tuple of its constructor's index and its fields. A class of a quotient
is such a tuple with a representative. Only numbers and `repr`s of the worker's data reach the
generated source, so a user's text is never code.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from inspect import isfunction
from operator import length_hint
from typing import Any

from sorryless.lean.programs import Program

Value = Any
Code = Sequence[Any]

FUEL = 5000
"""The steps that one run may take. A step is a call, or one value of a quantifier."""

_LARGEST_BITS = 2**16
_BITS_PER_STEP, _BITS_PER_PART = 256, 8
_STEPS_TO_START = 100  # Making the inputs for a run takes about as long as these.
_STEPS_BETWEEN_CHECKS = 20_000
_STEPS_IN_LEAN, _FUEL_IN_LEAN = 1500, 25
_MOST_PARTS_IN_LEAN = 2000
_LARGEST_IN_LEAN = 1024


class Unknown(Exception):
    """The program cannot be run on this input. Its argument, if any, names what cannot."""


class Hidden(Unknown):
    """The run has come to something that only Lean can run."""


class TooCostly(Unknown):
    """The run needs more steps, more stack or a larger value than it is allowed."""


class _Erased:
    """A proof or a type. Generic code may apply one or take it apart, and then gets another."""

    def __call__(self, _: Value) -> "_Erased":
        return self

    __getitem__ = __call__


ERASED = _Erased()

_BOOLEANS = ("Bool", "Decidable")
_CLASS = -1  # The index of no constructor.
_OPERATORS = {
    "Nat.add": "({0} + {1})",
    "Nat.sub": "max({0} - {1}, 0)",
    "Nat.mul": "charged({0} * {1})",
    "Nat.div": "divide(charged({0}), {1})[0]",
    "Nat.mod": "divide(charged({0}), {1})[1]",
    "Nat.pow": "charged(power({0}, {1}))",
    "Nat.gcd": "gcd(charged({0}), charged({1}))",
    "Nat.beq": "({0} == {1})",
    "Nat.ble": "({0} <= {1})",
    "Nat.le": "({0} <= {1})",
    "Nat.lt": "({0} < {1})",
    "Nat.land": "({0} & {1})",
    "Nat.lor": "({0} | {1})",
    "Nat.xor": "({0} ^ {1})",
    "Nat.shiftLeft": "charged({0} * power(2, {1}))",
    "Nat.shiftRight": "({0} >> {1})",
    "Int.add": "({0} + {1})",
    "Int.sub": "({0} - {1})",
    "Int.mul": "charged({0} * {1})",
    "Int.neg": "(-{0})",
    "Int.le": "({0} <= {1})",
    "Int.lt": "({0} < {1})",
    "String.append": "charged({0} + {1})",
    "String.length": "len({0})",
    "List.length": "len(elements({1}))",
    "List.get": "item({1}, {2}[1])",
    "And": "({0} and {1})",
    "Or": "({0} or {1})",
    "Iff": "({0} == {1})",
    "Not": "(not {0})",
    "Bool.and": "({0} and {1})",
    "Bool.or": "({0} or {1})",
    "Bool.not": "(not {0})",
    "Eq": "equal(charged({0}), {1})",
    "True": "True",
    "False": "False",
    "erased": "erased",
    "apply": "{0}({1})",
    "class": f"({_CLASS}, {{0}})",
    "if": "({1} if {0} else {2})",
    "elements": "elements(charged({0}))",
    "up to": "range({0} + 1)",
    "indices": "map(lambda i: (0, i, erased), range({0}))",
    "only": "({0},)",
}


class Machine:
    """Compiles programs, and runs them with a bound on their steps and on their values' sizes."""

    def __init__(
        self,
        samples: Callable[[int], Iterable[Value]],
        ask_lean: Callable[[int | str, object], object],
    ) -> None:
        """`samples` gives the values to try for a quantifier that has no bound. `ask_lean` runs a
        symbol or a definition on values as JSON, and raises `Unknown` if Lean cannot."""
        self._ask_lean = ask_lean
        self._answers: dict[tuple[int | str, tuple[Value, ...]], Value] = {}
        self._refused: set[int | str] = set()
        self.given_proofs: set[int] = set()
        """The symbols that pass a proof on, as `xs[i]` does."""
        self._has_premises = False
        self._guarded: Sequence[Value] = ()
        self.steps = 0
        """Of all runs so far."""
        self._next_check = _STEPS_BETWEEN_CHECKS
        self._names: dict[str, str] = {}
        self._temporaries = itertools.count()
        self._globals: dict[str, Any] = {
            "burn": _exhaust,
            "charged": self._charged,
            "divide": lambda a, b: divmod(a, b) if b else (0, a),
            "elements": elements,
            "equal": equal,
            "erased": ERASED,
            "exhaust": _exhaust,
            "fail": _fail,
            "gcd": math.gcd,
            "Hidden": Hidden,
            "hide": _hide,
            "in_lean": self._in_lean,
            "item": _item,
            "power": _power,
            "samples": samples,
        }

    def run(
        self,
        function: Callable[..., Value],
        args: Sequence[Value],
        fuel: int = FUEL,
        *,
        has_premises: bool = False,
        may_hang: bool = False,
    ) -> Value:
        """Raises `Unknown`. Compiled code must be called only through here.

        Lean's code crashes on a proof of what is false. So it gets a call with a proof only if the
        run `has_premises`: it makes no call before it has checked what the call assumes.

        Lean's code may count up to any number that it is given, and can only be killed. So it gets
        no call from a run with a large number among its `args`, unless that run `may_hang`.
        """
        self._has_premises, self._guarded = has_premises, () if may_hang else args
        tank, outer = itertools.repeat(None, fuel), self._globals["burn"]
        self._globals["burn"] = itertools.chain(tank, iter(_exhaust, None)).__next__
        try:
            return function(*args)
        except RecursionError:
            raise TooCostly from None
        except (IndexError, TypeError):  # It takes apart what is one value here, as a `String` is.
            raise Unknown from None
        finally:
            self.steps += _STEPS_TO_START + fuel - length_hint(tank)
            self._globals["burn"] = outer

    def is_check_due(self) -> bool:
        """True once in every few milliseconds of running, since a look at the clock is slow."""
        if is_due := self.steps >= self._next_check:
            self._next_check = self.steps + _STEPS_BETWEEN_CHECKS
        return is_due

    def define(self, definitions: Mapping[str, Program]) -> None:
        for name, program in definitions.items():
            self._globals[self._name(name)] = self.function(program, name)

    def function(self, program: Program, key: int | str | None = None) -> Callable[..., Value]:
        """With the `key` by which Lean knows it, Lean runs the calls that meet something hidden."""
        variables = {number: f"v{number}" for number in program.parameters}
        try:
            body = self._expression(program.body, variables)
        except RecursionError:
            body = "hide()"
        return self.compiled(", ".join(variables.values()), f"burn() or {body}", key)

    def compiled(
        self, parameters: str, body: str, key: int | str | None = None
    ) -> Callable[..., Value]:
        otherwise = "raise" if key is None else f"return in_lean({key!r}, [{parameters}], cause)"
        source = f"def f({parameters}):\n try: return {body}\n except Hidden as cause: {otherwise}"
        made: dict[str, Callable[..., Value]] = {}
        try:
            exec(source, self._globals, made)
        except (SyntaxError, RecursionError, MemoryError):  # Nested deeper than Python parses.
            return self.compiled(parameters, "hide()", key)
        return made["f"]

    def _in_lean(self, key: int | str, args: Sequence[Value], cause: Hidden) -> Value:
        """Raises the `cause` again if Lean cannot run this call, so that one around it is tried."""
        call = key, tuple(args)
        if key in self._refused or not all(map(_is_plain, parts(call[1], _MOST_PARTS_IN_LEAN))):
            raise cause
        if not self._has_premises and (key in self.given_proofs or ERASED in args):
            raise cause
        if call not in self._answers:
            if _has_large_number(self._guarded):
                raise TooCostly
            for _ in range(_FUEL_IN_LEAN):
                self._globals["burn"]()
            self.steps += _STEPS_IN_LEAN
            try:
                self._answers[call] = _from_json(self._ask_lean(key, _to_json(call[1])))
            except TooCostly:
                raise
            except Unknown:
                self._refused.add(key)
                raise cause from None
        return self._answers[call]

    def publish(self, value: object) -> str:
        """A name by which the source given to `compiled` can use the value."""
        name = f"p{next(self._temporaries)}"
        self._globals[name] = value
        return name

    def _charged(self, value: Value) -> Value:
        """The value, once the run has paid for the work that its size will cause."""
        if isinstance(value, int):
            bits = value.bit_length()
        elif isinstance(value, tuple):
            bits = len(parts(value, FUEL)) * _BITS_PER_PART
        else:
            bits = len(value) if isinstance(value, str) else 0
        if bits > _BITS_PER_STEP:
            if bits > _LARGEST_BITS:
                raise TooCostly
            for _ in range(bits // _BITS_PER_STEP):
                self._globals["burn"]()
        return value

    def _name(self, definition: str) -> str:
        return self._names.setdefault(definition, f"d{len(self._names)}")

    def _expression(self, code: Code, variables: dict[int, str]) -> str:
        def inner(part: Code, bound: Mapping[int, str] | None = None) -> str:
            return self._expression(part, {**variables, **bound} if bound else variables)

        fresh = f"t{next(self._temporaries)}"
        match code:
            case ["variable", number]:
                return variables[number]
            case ["number", digits]:
                # `int` and `str` refuse more than 4,300 decimal digits.
                return hex(int(Decimal(digits))) if len(digits) < _LARGEST_BITS / 4 else "exhaust()"
            case ["string", text]:
                return repr(str(text))
            case ["fail", name]:
                return f"fail({str(name)!r})"
            case ["hidden", name]:
                return f"hide({str(name)!r})"
            case ["samples", sort]:
                return f"samples({int(sort)})"
            case ["function", number, body]:
                return f"(lambda {fresh}: burn() or {inner(body, {number: fresh})})"
            case ["let", number, value, body]:
                return f"({fresh} := {inner(value)}, {inner(body, {number: fresh})})[1]"
            case ["field", index, value]:
                return f"{inner(value)}[{int(index) + 1}]"
            case ["call", name, args]:
                return f"{self._name(name)}({', '.join(map(inner, args))})"
            case ["make", kind, index, fields]:
                return _made(kind, int(index), [inner(field) for field in fields])
            case ["all" | "any" as quantifier, number, values, body]:
                test = inner(body, {number: fresh})
                return f"{quantifier}(map(lambda {fresh}: burn() or {test}, {inner(values)}))"
            case ["cases", kind, value, branches] if branches:
                bodies = [
                    inner(body, {n: _field(kind, index, at, fresh) for at, n in enumerate(numbers)})
                    for index, (numbers, body) in enumerate(branches)
                ]
                return _branched(kind, f"({fresh} := {inner(value)})", fresh, bodies)
            case [operator, *args] if operator in _OPERATORS:
                return _OPERATORS[operator].format(*map(inner, args))
        return "fail()"


def parts(value: Value, most: int) -> list[Value]:
    """The value and all that is in it. Raises `TooCostly` if that is more than `most`.

    A value that shares its parts is made in a few steps, but may take for ever to compare or hash.
    """
    found = [value]
    for part in found:
        if type(part) is tuple:
            found += part
            if len(found) > most:
                raise TooCostly
    return found


def _has_large_number(values: Sequence[Value]) -> bool:
    """One beside a proof is left out. It is a character's or a machine integer's, and no count."""
    holders = (part for part in parts(tuple(values), FUEL) if type(part) is tuple)
    fields = (field for holder in holders if ERASED not in holder for field in holder)
    return any(type(field) is int and abs(field) > _LARGEST_IN_LEAN for field in fields)


def elements(value: Value) -> list[Value]:
    """A Lean list as a Python one."""
    found = []
    while value[0]:
        _, head, value = value
        found.append(head)
    return found


def equal(a: Value, b: Value) -> bool:
    """Raises `Unknown` if they differ only in computed functions, which may agree everywhere, or
    in the representatives of classes."""
    if a == b:
        return True
    pairs = [(a, b)]
    for x, y in pairs:
        if isinstance(x, tuple) and isinstance(y, tuple) and len(x) == len(y):
            if x[0] != _CLASS:
                pairs += zip(x, y, strict=True)
        elif x != y and not (isfunction(x) or isfunction(y)):
            return False
    raise Unknown


def _item(items: Value, index: int) -> Value:
    while index and items[0]:
        items, index = items[2], index - 1
    return items[1] if items[0] else _fail()


def _made(kind: str, index: int, fields: list[str]) -> str:
    if kind in _BOOLEANS:
        return str(bool(index))
    if kind == "Nat":
        return f"({fields[0]} + 1)" if index else "0"
    if kind == "Int":
        return f"(-1 - {fields[0]})" if index else fields[0]
    return f"({index}, {', '.join(fields)})"


def _field(kind: str, index: int, position: int, value: str) -> str:
    if kind == "Nat":
        return f"({value} - 1)"
    if kind == "Int":
        return f"(-1 - {value})" if index else value
    return "erased" if kind in _BOOLEANS else f"{value}[{position + 1}]"


def _branched(kind: str, first_use: str, value: str, bodies: list[str]) -> str:
    if kind in (*_BOOLEANS, "Nat", "Int"):
        return f"({bodies[1]} if {first_use}{' < 0' if kind == 'Int' else ''} else {bodies[0]})"
    if len(bodies) == 1:
        return f"({first_use}, {bodies[0]})[1]"
    tests = [
        f"{body} if {value if index else first_use}[0] == {index} else "
        for index, body in enumerate(bodies[:-1])
    ]
    return f"({''.join(tests)}{bodies[-1]})"


def _power(base: int, exponent: int) -> int:
    if base > 1 and exponent * (base.bit_length() - 1) > _LARGEST_BITS:
        raise TooCostly
    return int(base ** (exponent if base > 1 else min(exponent, 1)))


def _exhaust() -> Value:
    raise TooCostly


def _fail(*what: str) -> Value:
    raise Unknown(*what)


def _hide(*what: str) -> Value:
    raise Hidden(*what)


def _is_plain(part: Value) -> bool:
    return part is ERASED or not callable(part)


def _to_json(value: Value) -> object:
    if isinstance(value, tuple):
        return [_to_json(part) for part in value]
    return None if value is ERASED else value


def _from_json(json: object) -> Value:
    if isinstance(json, list):
        return tuple(map(_from_json, json))
    return ERASED if json is None else json

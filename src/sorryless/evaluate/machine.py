"""Turns the worker's programs into Python functions.

Numbers are `int`; Booleans, decisions and propositions are `bool`; strings are `str`; a value of
any other inductive type is a tuple of its constructor's index and its fields. Only numbers and
`repr`s of the worker's data reach the generated source, so a user's text is never code.
"""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sorryless.lean.programs import Program

Value = Any
Code = Sequence[Any]

_FUEL = 4000  # Calls for one test.
_LARGEST_BITS = 4096


class Unknown(Exception):
    """The program cannot be run on this input."""


UNKNOWN = (Unknown, RecursionError, LookupError, TypeError, ValueError, OverflowError)
"""What a run may raise. Running out of fuel is an `IndexError`."""

_BOOLEANS = ("Bool", "Decidable")
_OPERATORS = {
    "Nat.add": "({0} + {1})",
    "Nat.sub": "max({0} - {1}, 0)",
    "Nat.mul": "bounded({0} * {1})",
    "Nat.div": "divide({0}, {1})[0]",
    "Nat.mod": "divide({0}, {1})[1]",
    "Nat.pow": "power({0}, {1})",
    "Nat.gcd": "gcd({0}, {1})",
    "Nat.beq": "({0} == {1})",
    "Nat.ble": "({0} <= {1})",
    "Nat.le": "({0} <= {1})",
    "Nat.lt": "({0} < {1})",
    "Nat.land": "({0} & {1})",
    "Nat.lor": "({0} | {1})",
    "Nat.xor": "({0} ^ {1})",
    "Nat.shiftLeft": "({0} * power(2, {1}))",
    "Nat.shiftRight": "({0} >> {1})",
    "Int.add": "({0} + {1})",
    "Int.sub": "({0} - {1})",
    "Int.mul": "bounded({0} * {1})",
    "Int.neg": "(-{0})",
    "Int.le": "({0} <= {1})",
    "Int.lt": "({0} < {1})",
    "String.append": "join({0}, {1})",
    "String.length": "len({0})",
    "And": "({0} and {1})",
    "Or": "({0} or {1})",
    "Iff": "({0} == {1})",
    "Not": "(not {0})",
    "Bool.and": "({0} and {1})",
    "Bool.or": "({0} or {1})",
    "Bool.not": "(not {0})",
    "Eq": "({0} == {1})",
    "True": "True",
    "False": "False",
    "erased": "None",
    "fail": "fail()",
    "apply": "{0}({1})",
    "if": "({1} if {0} else {2})",
    "elements": "elements({0})",
    "up to": "up_to({0})",
}


class Machine:
    def __init__(self, samples: Callable[[int], Sequence[Value]]) -> None:
        """`samples` gives the values to try for a quantifier that has no bound."""
        self._fuel = bytearray()
        self._names: dict[str, str] = {}
        self._temporaries = itertools.count()
        self._globals: dict[str, Any] = {
            "bounded": _bounded,
            "burn": self._fuel.pop,
            "divide": lambda a, b: divmod(a, b) if b else (0, a),
            "elements": elements,
            "fail": _fail,
            "gcd": math.gcd,
            "join": lambda a, b: a + b if len(a) + len(b) < _FUEL else _fail(),
            "power": lambda a, b: a**b if a < 2 or b * a.bit_length() < _LARGEST_BITS else _fail(),
            "samples": samples,
            "up_to": lambda n: range(n + 1) if n < _FUEL else _fail(),
        }

    def refuel(self) -> None:
        self._fuel.extend(bytes(_FUEL - len(self._fuel)))

    def define(self, definitions: Mapping[str, Program]) -> None:
        for name, program in definitions.items():
            self._globals[self._name(name)] = self.function(program, burns_fuel=True)

    def function(self, program: Program, *, burns_fuel: bool = False) -> Callable[..., Value]:
        variables = {number: f"v{number}" for number in program.parameters}
        try:
            body = self._expression(program.body, variables)
            burn = "burn() or " if burns_fuel else ""
            return self.evaluate(f"lambda {', '.join(variables.values())}: {burn}{body}")
        except (SyntaxError, RecursionError, MemoryError):  # Nested deeper than Python parses.
            return _fail

    def evaluate(self, source: str) -> Callable[..., Value]:
        function: Callable[..., Value] = eval(source, self._globals)
        return function

    def publish(self, value: object) -> str:
        """A name by which the source given to `evaluate` can use the value."""
        name = f"p{next(self._temporaries)}"
        self._globals[name] = value
        return name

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
                return str(int(digits))
            case ["string", text]:
                return repr(str(text))
            case ["samples", sort]:
                return f"samples({int(sort)})"
            case ["function", number, body]:
                return f"(lambda {fresh}: {inner(body, {number: fresh})})"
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
                return f"{quantifier}(map(lambda {fresh}: {test}, {inner(values)}))"
            case ["cases", kind, value, branches] if branches:
                bodies = [
                    inner(body, {n: _field(kind, index, at, fresh) for at, n in enumerate(numbers)})
                    for index, (numbers, body) in enumerate(branches)
                ]
                return _branched(kind, f"({fresh} := {inner(value)})", fresh, bodies)
            case [operator, *args] if operator in _OPERATORS:
                return _OPERATORS[operator].format(*map(inner, args))
        return "fail()"


def elements(value: Value) -> list[Value]:
    """A Lean list as a Python one."""
    found = []
    while value[0]:
        _, head, value = value
        found.append(head)
    return found


def _made(kind: str, index: int, fields: list[str]) -> str:
    if kind in _BOOLEANS:
        return str(bool(index))
    if kind == "Nat":
        return f"({fields[0]} + 1)" if index else "0"
    if kind == "Int":
        return f"(-1 - {fields[0]})" if index else fields[0]
    return "fail()" if kind == "String" else f"({index}, {', '.join(fields)})"


def _field(kind: str, index: int, position: int, value: str) -> str:
    if kind == "Nat":
        return f"({value} - 1)"
    if kind == "Int":
        return f"(-1 - {value})" if index else value
    return "None" if kind in _BOOLEANS else f"{value}[{position + 1}]"


def _branched(kind: str, first_use: str, value: str, bodies: list[str]) -> str:
    if kind == "String":
        return "fail()"
    if kind in (*_BOOLEANS, "Nat", "Int"):
        return f"({bodies[1]} if {first_use}{' < 0' if kind == 'Int' else ''} else {bodies[0]})"
    if len(bodies) == 1:
        return f"({first_use}, {bodies[0]})[1]"
    tests = [
        f"{body} if {value if index else first_use}[0] == {index} else "
        for index, body in enumerate(bodies[:-1])
    ]
    return f"({''.join(tests)}{bodies[-1]})"


def _bounded(number: int) -> int:
    if number.bit_length() > _LARGEST_BITS:
        raise Unknown
    return number


def _fail(*_: object) -> Value:
    raise Unknown

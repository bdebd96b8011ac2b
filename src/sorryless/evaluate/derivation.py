"""Inputs that meet hypotheses, found by solving them: equations, and predicates rule by rule."""

import itertools
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from sorryless.evaluate.formulas import App, Clause, Term, Var, renamed, terms_of, variables_in
from sorryless.evaluate.machine import Value, parts
from sorryless.evaluate.tester import Inputs, Tester
from sorryless.evaluate.values import Constants

_DEEPEST = 5
_MOST_STEPS = 60
_RETRIES = 6
_MOST_PARTS = 400


class _Known(NamedTuple):
    value: Value


_Part = Term | _Known
_Bindings = dict[Var, _Part]


class Deriver:
    """Unifies as a logic program does, and chooses at random wherever there is a choice."""

    def __init__(
        self,
        tester: Tester,
        rules_of: Callable[[int], Sequence[Clause]],
        rng: Random,
        constants: Constants,
    ) -> None:
        self._tester = tester
        self._rules_of = rules_of
        self._rng = rng
        self._constants = constants
        self._copies = itertools.count()
        self._steps = 0

    def inputs(self, clause: Clause) -> Inputs | None:
        """Values that meet the premises, or None if this try has found none. Raises `Unknown`."""
        self._steps, self._tester.has_sampled = 0, False
        if (bound := self._premises(clause, {}, self._rng.randint(1, _DEEPEST))) is None:
            return None
        found = tuple(self._value(variable, bound) for variable in clause.variables)
        parts(found, _MOST_PARTS)
        # The premises are not run again, so none may have been taken on a sample's word.
        return None if self._tester.has_sampled else found

    def _premises(self, clause: Clause, bound: _Bindings, depth: int) -> _Bindings | None:
        """One with variables of its own is never met, since no single instance shows it."""
        if any(premise.variables for premise in clause.premises):
            return None
        return self._all([premise.conclusion for premise in clause.premises], bound, depth)

    def _all(self, facts: Sequence[Term], bound: _Bindings, depth: int) -> _Bindings | None:
        """What can be solved goes first, since what is only checked fixes all its variables."""
        for fact in sorted(facts, key=lambda fact: not self._is_solvable(fact)):
            if (found := self._meet(fact, bound, depth)) is None:
                return None
            bound = found
        return bound

    def _is_solvable(self, fact: Term) -> bool:
        symbol = self._tester.symbols[fact.symbol] if isinstance(fact, App) else None
        return symbol is not None and (symbol.has_rules or symbol.name in ("Eq", "And"))

    def _meet(self, fact: Term, bound: _Bindings, depth: int) -> _Bindings | None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            return None
        if isinstance(fact, App):
            symbol = self._tester.symbols[fact.symbol]
            if symbol.name == "And":
                return self._all(fact.args, bound, depth)
            if symbol.has_rules and (rules := self._rules_of(fact.symbol)):
                return self._derived(fact, rules, bound, depth)
        for _ in range(_RETRIES if self._is_open(fact, bound) else 1):
            tried = dict(bound)
            if isinstance(fact, App) and symbol.name == "Eq" and len(fact.args) == 2:
                calls: list[tuple[_Part, _Part]] = []
                if self._unify(*fact.args, tried, calls) and self._settle(calls, tried):
                    return tried
            elif self._value(fact, tried):
                return tried
        return None

    def _derived(
        self, fact: App, rules: Sequence[Clause], bound: _Bindings, depth: int
    ) -> _Bindings | None:
        """Rules with premises come first while there is depth left, and last after that."""
        weight = 0.5 if depth > 0 else -2
        for rule in sorted(rules, key=lambda r: self._rng.random() - weight * bool(r.premises)):
            copy = next(self._copies)
            names = {v: Var(f"{copy} {v.name}", v.sort) for v in variables_in(*terms_of(rule))}
            own, tried = renamed(rule, names), dict(bound)
            calls: list[tuple[_Part, _Part]] = []
            head = own.conclusion
            if not isinstance(head, App) or head.symbol != fact.symbol:
                continue
            if all(
                self._unify(a, b, tried, calls) for a, b in zip(head.args, fact.args, strict=True)
            ):
                found = self._premises(own, tried, depth - 1)
                if found is not None and self._settle(calls, found):
                    return found
        return None

    def _unify(
        self, a: _Part, b: _Part, bound: _Bindings, calls: list[tuple[_Part, _Part]]
    ) -> bool:
        """A pair with a function's call in it goes to `calls`, to be run when more is known."""
        a, b = sorted((_resolved(a, bound), _resolved(b, bound)), key=_rank)
        if isinstance(a, Var):
            if type(a) is type(b) and a == b:
                return True
            if self._constructor(b) is None and isinstance(b, App):
                calls.append((b, a))
            elif _occurs(a, b, bound):
                return False
            else:
                bound[a] = b
            return True
        if isinstance(a, _Known):
            return bool(a == b)
        if (index := self._constructor(a)) is None:
            calls.append((a, b))
            return True
        fields: list[_Part]
        if isinstance(b, _Known):
            other, fields = b.value[0], [_Known(field) for field in b.value[1:]]
        elif isinstance(b, App) and (found := self._constructor(b)) is not None:
            other, fields = found, [*b.args]
        else:
            calls.append((b, a))
            return True
        pairs = zip(a.args, fields, strict=False)
        return index == other and all(self._unify(x, y, bound, calls) for x, y in pairs)

    def _settle(self, calls: list[tuple[_Part, _Part]], bound: _Bindings) -> bool:
        while calls:
            call, other = calls.pop()
            if not self._unify(_Known(self._value(call, bound)), other, bound, calls):
                return False
        return True

    def _constructor(self, part: _Part) -> int | None:
        """Its index, if the part is a constructor with an argument for each of its fields."""
        if not isinstance(part, App):
            return None
        symbol = self._tester.symbols[part.symbol]
        sort = self._tester.sorts[symbol.result]
        for index, own in enumerate(sort.constructors if sort.name != "Bool" else ()):
            if own.name == symbol.name and len(own.fields) == len(part.args):
                return index
        return None

    def _is_open(self, term: Term, bound: _Bindings) -> bool:
        return not all(isinstance(_resolved(v, bound), _Known) for v in variables_in(term))

    def _value(self, part: _Part, bound: _Bindings) -> Value:
        """A variable that has no value yet is given one."""
        part = _resolved(part, bound)
        if isinstance(part, _Known):
            return part.value
        if isinstance(part, App):
            args = [self._value(arg, bound) for arg in part.args]
            return self._tester.machine.run(self._tester.functions[part.symbol], args)
        constants = self._constants if self._rng.random() < 0.3 else None
        value = self._tester.values.random(part.sort, self._rng.randint(0, 5), self._rng, constants)
        bound[part] = _Known(value)
        return value


def _rank(part: _Part) -> int:
    return (Var, App, _Known).index(type(part))


def _resolved(part: _Part, bound: _Bindings) -> _Part:
    while isinstance(part, Var) and part in bound:
        part = bound[part]
    return part


def _occurs(variable: Var, part: _Part, bound: _Bindings) -> bool:
    part = _resolved(part, bound)
    if isinstance(part, App):
        return any(_occurs(variable, arg, bound) for arg in part.args)
    return isinstance(part, Var) and part == variable

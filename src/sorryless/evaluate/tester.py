"""Looking for a small counterexample: every small input first, then random ones."""

import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sorryless.evaluate.formulas import App, Clause, Term, Var, clause_of
from sorryless.evaluate.machine import UNKNOWN, Machine, Value
from sorryless.evaluate.values import Values
from sorryless.lean import programs

_SAMPLES = 8
_SAMPLE_TUPLES = 30
_ENUMERATED_SHARE = 3  # Of the tests after the first few, one in this many.
_ENUMERATED_FIRST = 60
_LARGEST_ENUMERATED = 24
_LARGEST_RANDOM = 16
_GIVE_UP_AFTER = 50
_SHRINKING_STEPS = 500
_QUICK_TESTS = 250
_CONDITIONAL_TESTS = 1200
_CONVINCING = 20

# Raised for a sort with no values, or a clause that is nested deeper than Python parses.
_UNTESTABLE = (*UNKNOWN, SyntaxError, MemoryError)

Inputs = tuple[Value, ...]
Check = Callable[..., bool | None]
"""Whether a clause's conclusion holds on the inputs, or None where a premise does not."""


@dataclass(frozen=True)
class Trial:
    """`passed` counts the inputs that met the premises and on which the conclusion held."""

    counterexample: Inputs | None = None
    passed: int = 0
    is_guess: bool = False
    """The counterexample rests on a quantifier that was only sampled."""


class Tester:
    """Follows one worker's signature, so it is good for as long as that worker's goals are."""

    def __init__(self) -> None:
        self.sorts: list[programs.Sort] = []
        self.symbols: list[programs.Symbol] = []
        self.machine = Machine(self._samples)
        self.values = Values(self.sorts, self.machine)
        self.keep_time: Callable[[], object] = lambda: None
        """Called between pieces of work on conjectures. It raises when the time is up."""
        self.functions: list[Callable[..., Value]] = []
        self._names: list[str] = []
        self._stock: dict[tuple[int, ...], tuple[list[Inputs], Iterator[Inputs]]] = {}
        self._has_sampled = False
        self._sampled: dict[int, list[Value]] = {}

    def absorb(self, formula: programs.Formula) -> Clause:
        self.learn(formula)
        return clause_of(formula.clause)

    def learn(self, news: programs.News) -> None:
        self.sorts += news.sorts
        self.symbols += news.symbols
        self.machine.define(news.definitions)
        functions = [self.machine.function(symbol.code) for symbol in news.symbols]
        self.functions += functions
        self._names += map(self.machine.publish, functions)

    def sort_of(self, term: Term) -> int:
        return term.sort if isinstance(term, Var) else self.symbols[term.symbol].result

    def holds(self, clause: Clause) -> bool | None:
        """A quick opinion on a conjecture. None if too few inputs met its premises to say."""
        self.keep_time()
        passed = unknown = 0
        tests = _CONDITIONAL_TESTS if clause.premises else _QUICK_TESTS
        try:
            check = self.compile(clause)
            for inputs in self._fitted(clause, self._stocked(clause.variables), tests):
                if (result := self._run(check, inputs)) is False:
                    return False
                passed += result is True
                unknown += result == "unknown"
                if passed >= _QUICK_TESTS or unknown > _GIVE_UP_AFTER:
                    break
        except _UNTESTABLE:
            return None
        is_convincing = passed >= (_CONVINCING if clause.variables else 1) and passed > unknown
        return True if is_convincing else None

    def test(
        self, clause: Clause, tests: int, *, seed: int = 0, go_on: Callable[[], bool] = lambda: True
    ) -> Trial:
        """Stops at a counterexample, after `tests` inputs, or when `go_on` says no."""
        sorts = [variable.sort for variable in clause.variables]
        passed = unknown = 0
        try:
            check = self.compile(clause)
            for count, inputs in enumerate(self._fitted(clause, self.inputs(sorts, seed), tests)):
                holds = self._run(check, inputs)
                if holds is False:
                    smallest = self._shrunk(check, sorts, inputs)
                    self._has_sampled = any(premise.variables for premise in clause.premises)
                    self._run(check, smallest)
                    return Trial(smallest, passed, self._has_sampled)
                passed += holds is True
                unknown += holds == "unknown"
                if unknown > count >= _GIVE_UP_AFTER or (count % 64 == 63 and not go_on()):
                    break
        except _UNTESTABLE:
            pass
        return Trial(None, passed)

    def compile(self, clause: Clause) -> Check:
        names = {variable: f"x{index}" for index, variable in enumerate(clause.variables)}
        premises = " and ".join(self._premise(p, names) for p in clause.premises) or "True"
        conclusion = self.source(clause.conclusion, names)
        body = f"bool({conclusion}) if {premises} else None"
        return self.machine.evaluate(f"lambda {', '.join(names.values())}: {body}")

    def source(self, term: Term, names: dict[Var, str]) -> str:
        if isinstance(term, Var):
            return names[term]
        args = ", ".join(self.source(arg, names) for arg in term.args)
        return f"{self._names[term.symbol]}({args})"

    def inputs(self, sorts: Sequence[int], seed: int = 0) -> Iterator[Inputs]:
        rng = random.Random(seed)
        sizes = range(_LARGEST_ENUMERATED)
        enumerated = (inputs for size in sizes for inputs in self.values.tuples(sorts, size))
        yield from itertools.islice(enumerated, _ENUMERATED_FIRST)
        for count in itertools.count() if sorts else ():
            if count % _ENUMERATED_SHARE == 0:
                yield from itertools.islice(enumerated, 1)
            size = rng.randint(1, min(4 + count // 40, _LARGEST_RANDOM))
            is_wild = count > 200 and count % 50 == 0
            yield tuple(
                self.values.random(sort, rng.randint(size // 3, size), rng, is_wild=is_wild)
                for sort in sorts
            )

    def _fitted(self, clause: Clause, inputs: Iterator[Inputs], count: int) -> Iterator[Inputs]:
        """Chance seldom meets a premise such as `f x = some y`, so `y` is taken from `f x`."""
        solvers = list(self._solvers(clause))
        for chosen in itertools.islice(inputs, count):
            values = list(chosen)
            for evaluate, place, constructor in solvers:
                self.machine.refuel()
                with suppress(*UNKNOWN):
                    value = evaluate(*values)
                    if constructor is None or value[0] == constructor:
                        values[place] = value if constructor is None else value[1]
            yield tuple(values)

    def _solvers(self, clause: Clause) -> Iterator[tuple[Callable[..., Value], int, int | None]]:
        """For each such premise: its other side, the variable's place, and what wraps it."""
        names = {variable: f"x{index}" for index, variable in enumerate(clause.variables)}
        for fact in (p.conclusion for p in clause.premises if not p.variables and not p.premises):
            if (
                isinstance(fact, Var)
                or self.symbols[fact.symbol].name != "Eq"
                or len(fact.args) != 2
            ):
                continue
            call, result = fact.args
            constructor = None
            if isinstance(result, App) and len(result.args) == 1:
                known = [c.name for c in self.sorts[self.sort_of(result)].constructors]
                if (name := self.symbols[result.symbol].name) in known:
                    constructor, result = known.index(name), result.args[0]
            if isinstance(result, Var) and self.sorts[result.sort].domain is None:
                source = f"lambda {', '.join(names.values())}: {self.source(call, names)}"
                yield self.machine.evaluate(source), clause.variables.index(result), constructor

    def _stocked(self, variables: Sequence[Var]) -> Iterator[Inputs]:
        """Making inputs costs more than running most conjectures on them, so they are kept."""
        sorts = tuple(variable.sort for variable in variables)
        made, source = self._stock.setdefault(sorts, ([], self.inputs(sorts)))
        yield from made
        for inputs in source:
            made.append(inputs)
            yield inputs

    def _premise(self, premise: Clause, outer: dict[Var, str]) -> str:
        """A premise that is itself general is taken to hold if it does on a few small values."""
        own = {variable: f"x{len(outer)}_{i}" for i, variable in enumerate(premise.variables)}
        names = outer | own
        conditions = [f"not {self._premise(inner, names)}" for inner in premise.premises]
        body = " or ".join([*conditions, self.source(premise.conclusion, names)])
        if not own:
            return f"({body})"
        sorts = [variable.sort for variable in own]
        samples = self.machine.publish(list(itertools.islice(self.inputs(sorts), _SAMPLE_TUPLES)))
        return f"all({body} for {', '.join(own.values())}, in {samples})"

    def _run(self, check: Check, inputs: Inputs) -> bool | str | None:
        self.machine.refuel()
        try:
            return check(*inputs)
        except UNKNOWN:
            return "unknown"

    def _shrunk(self, check: Check, sorts: Sequence[int], inputs: Inputs) -> Inputs:
        for _ in range(_SHRINKING_STEPS):
            candidates = (
                (*inputs[:at], value, *inputs[at + 1 :])
                for at, sort in enumerate(sorts)
                for value in self.values.smaller(sort, inputs[at])
            )
            smaller = next((c for c in candidates if self._run(check, c) is False), None)
            if smaller is None:
                break
            inputs = smaller
        return inputs

    def _samples(self, sort: int) -> list[Value]:
        self._has_sampled = True
        if sort not in self._sampled:
            is_number = self.sorts[sort].name in ("Nat", "Int")
            found = self.values.smallest(sort, _SAMPLES * 3)
            self._sampled[sort] = [*found, *range(7, 40)] if is_number else found
        return self._sampled[sort]

"""Running statements on inputs: every small one first, then random ones."""

import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from inspect import isfunction
from typing import TypeVar

from sorryless.evaluate.formulas import App, Clause, Term, Var, clause_of
from sorryless.evaluate.machine import FUEL, Machine, TooCostly, Unknown, Value, parts
from sorryless.evaluate.values import Constants, Values
from sorryless.lean import programs
from sorryless.lean.connection import WorkerRefused, WorkerTimeout
from sorryless.lean.session import Session
from sorryless.lean.wire import Goal

_SAMPLES = 24
_SAMPLE_TUPLES = 30
_ENUMERATED_SHARE = 3  # Of the tests after the first few, one in this many.
_ENUMERATED_FIRST = 60
_LARGEST_ENUMERATED = 24
_LARGEST_RANDOM = 16
_MOST_PARTS = 400  # Of an input that is computed from the others.
_GIVE_UP_AFTER = 50
_QUICK_TESTS = 250
_CONDITIONAL_TESTS = 1200
_CONVINCING = 20

# Steps for an average test, and for the first input.
AVERAGE_FUEL, FIRST_FUEL = 2000, 10 * FUEL
_NATIVE_SECONDS, _SLOW_SECONDS = 2.0, 0.05

# An ordinary export takes less than this, and is worth it even to a job that is nearly over.
_LEAST_EXPORT_SECONDS = 0.5

Inputs = tuple[Value, ...]
AnyNews = TypeVar("AnyNews", bound=programs.News)


@dataclass
class Evaluation:
    """What came of running a clause on some inputs."""

    counterexample: Inputs | None = None
    is_guess: bool = False
    """The counterexample rests on a quantifier that was only sampled."""
    passed: int = 0
    """The inputs that met the premises, and on which the conclusion held."""
    unknown: int = 0
    """The inputs on which it could not be run."""
    is_costly: bool = False
    """It ran out of fuel on some input."""
    obstacle: str | None = None
    """The name of something that could not be run."""

    @property
    def patience(self) -> int:
        """So many inputs on which it cannot be run are enough. Those that use all fuel are slow."""
        return _GIVE_UP_AFTER // 5 if self.is_costly else _GIVE_UP_AFTER


class Tester:
    """Runs the statements that one worker exports. It is good for as long as that worker's goals.

    All its work is bounded: an export by a time-out, and tests by the steps that they take.
    """

    def __init__(self, lean: Session) -> None:
        self.sorts: list[programs.Sort] = []
        self.symbols: list[programs.Symbol] = []
        self.functions: list[Callable[..., Value]] = []
        self.machine = Machine(self._samples, self._ask_lean)
        self.values = Values(self.sorts, self.machine)
        self.keep_time: Callable[[], float] = lambda: math.inf
        """The seconds that are left for work on conjectures. It raises when there are none."""
        self.has_timed_out = False
        self.definitions: dict[str, programs.Program] = {}
        self.lean = lean
        self._scope: Goal | None = None
        self._running: Inputs = ()
        self._names: list[str] = []
        self._stock: dict[tuple[int, ...], tuple[list[Inputs], Iterator[Inputs]]] = {}
        self.has_sampled = False
        """The last test took a quantifier's word from some of its values."""
        self._sampled: dict[int, list[Value]] = {}
        self._is_slow: dict[int | str, bool] = {}

    def formula(
        self, goal: Goal, seconds: float, purpose: programs.Purpose = "conjectures"
    ) -> programs.Formula | None:
        return self.export(lambda timeout: self.lean.formula(goal, timeout, purpose), seconds, goal)

    def clause(self, goal: Goal, seconds: float) -> Clause | None:
        formula = self.formula(goal, seconds)
        return clause_of(formula.clause) if formula else None

    def export(
        self, request: Callable[[float], AnyNews], seconds: float, goal: Goal | None = None
    ) -> AnyNews | None:
        """Makes a request that may take half of the `seconds`, and compiles what it brings.

        After one has timed out, no other is made. It would be as slow, and if the late reply was
        only dropped, the worker would count on symbols that never arrived.
        """
        self._scope = goal or self._scope
        if self.has_timed_out:
            return None
        try:
            news = request(max(seconds / 2, _LEAST_EXPORT_SECONDS))
        except WorkerRefused:
            return None
        except WorkerTimeout:
            self.has_timed_out = True
            if self.lean.is_warm:
                return None
            raise
        self.sorts += news.sorts
        self.symbols += news.symbols
        self.machine.define(news.definitions)
        self.definitions |= news.definitions
        numbered = [*enumerate(news.symbols, start=len(self.functions))]
        self.machine.given_proofs |= {n for n, symbol in numbered if "lcProof" in symbol.key}
        functions = [self.machine.function(symbol.code, number) for number, symbol in numbered]
        self.functions += functions
        self._names += map(self.machine.publish, functions)
        return news

    @contextmanager
    def timed_by(self, keep_time: Callable[[], float]) -> Iterator[None]:
        """A clock that raises must not outlast the code that catches it."""
        usual, self.keep_time = self.keep_time, keep_time
        try:
            yield
        finally:
            self.keep_time = usual

    def sort_of(self, term: Term) -> int:
        return term.sort if isinstance(term, Var) else self.symbols[term.symbol].result

    def holds(self, clause: Clause) -> bool | None:
        """A quick opinion on a conjecture. None if too few inputs met its premises to say."""
        self.keep_time()
        found, check = Evaluation(), self.check(clause)
        tests = _CONDITIONAL_TESTS if clause.premises else _QUICK_TESTS
        for inputs in self._fitted(clause, self._stocked(clause.variables), tests):
            if self.refutes(check, inputs, found):
                return False
            is_hopeless = found.unknown > min(_GIVE_UP_AFTER, found.patience + found.passed)
            if found.passed >= _QUICK_TESTS or is_hopeless:
                break
            if self.machine.is_check_due():
                self.keep_time()
        enough = _CONVINCING if clause.variables else 1
        return True if found.passed >= enough and found.passed > found.unknown else None

    def test(
        self, clause: Clause, tests: int, *, seed: int = 0, go_on: Callable[[], bool] = lambda: True
    ) -> Evaluation:
        """Stops at a counterexample, after `tests` inputs or their steps, or when `go_on` fails."""
        found, check = Evaluation(), self.check(clause)
        sorts = [variable.sort for variable in clause.variables]
        last_step = self.machine.steps + FIRST_FUEL + tests * AVERAGE_FUEL
        for count, inputs in enumerate(self._fitted(clause, self.inputs(sorts, seed), tests)):
            fuel = FUEL if count else FIRST_FUEL
            if self.refutes(check, inputs, found, fuel):
                found.counterexample = inputs
                found.is_guess = self.has_sampled or any(p.variables for p in clause.premises)
                break
            is_hopeless = found.unknown > count >= found.patience or self.machine.steps > last_step
            if is_hopeless or (self.machine.is_check_due() and not go_on()):
                break
        return found

    def inputs(self, sorts: Sequence[int], seed: int = 0) -> Iterator[Inputs]:
        """They end early if a sort has no values that can be made."""
        rng = random.Random(seed)
        sizes = range(_LARGEST_ENUMERATED)
        enumerated = (inputs for size in sizes for inputs in self.values.tuples(sorts, size))
        yield from itertools.islice(enumerated, _ENUMERATED_FIRST)
        if not sorts:
            return
        with suppress(Unknown):
            for count in itertools.count():
                if count % _ENUMERATED_SHARE == 0:
                    yield from itertools.islice(enumerated, 1)
                size = rng.randint(1, min(4 + count // 40, _LARGEST_RANDOM))
                edges = Constants() if count > 200 and count % 50 == 0 else None
                yield tuple(
                    self.values.random(sort, rng.randint(size // 3, size), rng, edges)
                    for sort in sorts
                )

    def check(self, clause: Clause) -> Callable[..., bool | None]:
        """A function that says whether the conclusion holds, or None where a premise does not."""
        names = _names_of(clause)
        premises = " and ".join(self._premise(p, names) for p in clause.premises) or "True"
        body = f"bool({self._source(clause.conclusion, names)}) if {premises} else None"
        return self.machine.compiled(", ".join(names.values()), body)

    def function_of(self, term: Term, variables: Sequence[Var]) -> Callable[..., Value]:
        names = {variable: f"x{index}" for index, variable in enumerate(variables)}
        return self.machine.compiled(", ".join(names.values()), self._source(term, names))

    def _source(self, term: Term, names: dict[Var, str]) -> str:
        if isinstance(term, Var):
            return names[term]
        args = ", ".join([self._source(arg, names) for arg in term.args])
        return f"{self._names[term.symbol]}({args})"

    def refutes(
        self,
        check: Callable[..., bool | None],
        inputs: Inputs,
        found: Evaluation,
        fuel: int = FUEL,
        *,
        may_hang: bool = False,
    ) -> bool:
        """Runs one test, and counts it in `found`."""
        self.has_sampled, self._running = False, inputs
        try:
            holds = self.machine.run(check, inputs, fuel, has_premises=True, may_hang=may_hang)
        except Unknown as cause:
            found.unknown += 1
            found.is_costly = found.is_costly or isinstance(cause, TooCostly)
            found.obstacle = next(iter(cause.args), found.obstacle)
            return False
        found.passed += holds is True
        return holds is False

    def _fitted(self, clause: Clause, inputs: Iterator[Inputs], count: int) -> Iterator[Inputs]:
        """Chance seldom meets a premise such as `f x = some y`, so `y` is taken from `f x`."""
        solvers = list(self._solvers(clause))
        for chosen in itertools.islice(inputs, count):
            values = list(chosen)
            for evaluate, place, constructor in solvers:
                with suppress(Unknown):
                    value = self.machine.run(evaluate, values)
                    is_printable = not any(map(isfunction, parts(value, _MOST_PARTS)))
                    if is_printable and (constructor is None or value[0] == constructor):
                        values[place] = value if constructor is None else value[1]
            yield tuple(values)

    def _solvers(self, clause: Clause) -> Iterator[tuple[Callable[..., Value], int, int | None]]:
        """For each such premise: its other side, the variable's place, and what wraps it."""
        facts = (p.conclusion for p in clause.premises if not p.variables and not p.premises)
        for fact in (fact for fact in facts if isinstance(fact, App) and len(fact.args) == 2):
            if self.symbols[fact.symbol].name != "Eq":
                continue
            call, result = fact.args
            constructor = None
            if isinstance(result, App) and len(result.args) == 1:
                known = [c.name for c in self.sorts[self.sort_of(result)].constructors]
                if (name := self.symbols[result.symbol].name) in known:
                    constructor, result = known.index(name), result.args[0]
            if isinstance(result, Var) and self.sorts[result.sort].domain is None:
                other = self.function_of(call, clause.variables)
                yield other, clause.variables.index(result), constructor

    def _stocked(self, variables: Sequence[Var]) -> Iterator[Inputs]:
        """Making inputs costs more than running most conjectures on them, so they are kept."""
        sorts = tuple(variable.sort for variable in variables)
        made, source = self._stock.setdefault(sorts, ([], self.inputs(sorts)))
        yield from made
        for inputs in source:
            made.append(inputs)
            yield inputs

    def _premise(self, premise: Clause, outer: dict[Var, str], depth: int = 0) -> str:
        """A premise that is itself general is taken to hold if it does on a few small values."""
        own = {variable: f"x{depth}_{i}" for i, variable in enumerate(premise.variables)}
        names = outer | own
        conditions = [f"not {self._premise(inner, names, depth + 1)}" for inner in premise.premises]
        body = " or ".join([*conditions, self._source(premise.conclusion, names)])
        if not own:
            return f"({body})"
        sorts = [variable.sort for variable in own]
        samples = self.machine.publish(list(itertools.islice(self.inputs(sorts), _SAMPLE_TUPLES)))
        return f"all({body} for {', '.join(own.values())}, in {samples})"

    def _samples(self, sort: int) -> Iterator[Value]:
        """The smallest values, and then those of the inputs that are numbers like them."""
        numbers = self.values.numbers(sort)
        if sort not in self._sampled:
            more = [numbers.value(n) for n in range(7, 40) if n in numbers] if numbers else []
            self._sampled[sort] = [*self.values.smallest(sort, _SAMPLES), *more]
        if not self._sampled[sort]:
            raise Unknown(self.sorts[sort].name)
        yield from self._sampled[sort]
        if numbers:
            given = {part for part in parts(self._running, _MOST_PARTS) if type(part) is int}
            yield from (numbers.value(n) for n in given if n in numbers and not 0 <= n < 40)
        self.has_sampled = self.has_sampled or not self.values.is_finite(sort)

    def _ask_lean(self, function: int | str, args: object) -> object:
        """Inputs grow, and Lean's code can only be killed, so a slow function gets no more."""
        if self._scope is None or self.has_timed_out:
            raise Unknown
        if self._is_slow.get(function):
            raise TooCostly
        start = self.lean.cpu_seconds()
        try:
            answer = self.lean.native(self._scope, function, args, _NATIVE_SECONDS)
        except WorkerRefused:
            raise Unknown from None
        except WorkerTimeout:
            if self.lean.is_warm:
                raise Unknown from None
            raise
        # The first call compiles it.
        was_compiled = function in self._is_slow
        self._is_slow[function] = was_compiled and self.lean.cpu_seconds() - start > _SLOW_SECONDS
        return answer


def _names_of(clause: Clause) -> dict[Var, str]:
    return {variable: f"x{index}" for index, variable in enumerate(clause.variables)}

"""The search for a counterexample to one statement, by several ways that take turns."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache, cached_property, partial
from inspect import isfunction
from random import Random
from typing import NamedTuple

from sorryless.evaluate.derivation import Deriver
from sorryless.evaluate.descent import Descent
from sorryless.evaluate.formulas import App, Clause, clause_of, symbols_in, terms_of
from sorryless.evaluate.machine import FUEL, Unknown, parts
from sorryless.evaluate.tester import AVERAGE_FUEL, FIRST_FUEL, Evaluation, Inputs, Tester
from sorryless.evaluate.values import Constants, Maker
from sorryless.lean.programs import Formula
from sorryless.lean.wire import Goal
from sorryless.results import Tested

_PLAIN_FIRST = 40
_GIVE_UP_AFTER = 50
_STALE = 1500  # So many inputs in a row that were tried before mean that there are no more.
_MOST_KEPT, _MOST_SEEN, _MOST_PARTS = 200, 500_000, 3000
_SHRINKING_FUEL = 200 * FUEL
_LARGEST_SIZE = 12
_LONGEST_LITERAL = 40


class Counterexample(NamedTuple):
    """A guess rests on a quantifier that was only sampled."""

    inputs: Inputs
    is_guess: bool


class Hunt:
    """Tests a goal's formula. `found` counts each input once, however often it is made."""

    def __init__(
        self, tester: Tester, goal: Goal, formula: Formula, seed: int = 0, *, may_hang: bool = False
    ) -> None:
        """With `may_hang` Lean's code gets large numbers too, which can cost the job its worker."""
        self.statement = formula.clause
        self.clause = clause = clause_of(formula.clause)
        self.found = Evaluation()
        self._tester = tester
        self._may_hang = may_hang
        self._test = partial(tester.refutes, may_hang=may_hang)
        self._goal = goal
        self._seed = seed
        self._rng = Random(seed)
        self._sorts = [variable.sort for variable in clause.variables]
        self._check = tester.check(clause)
        self._seen: set[Inputs] = set()
        self._passed: list[Inputs] = []
        self._refuting = 0

    @property
    def tested(self) -> Tested:
        found, why_not = self.found, None
        if found.obstacle:
            why_not = f"`{found.obstacle}` cannot be run"
        elif found.is_costly and found.unknown > found.passed:
            why_not = "it takes too many steps to run"
        elif not self._seen:
            barren = (s for s in self._sorts if not self._tester.values.smallest(s, 1))
            name = next((self._tester.sorts[sort].name for sort in barren), None)
            why_not = f"no value of {f'`{name}`' if name else 'one of its types'} can be made"
        elif not found.passed and not self._refuting:
            why_not = "it cannot be run" if found.unknown else "no input tried meets its hypotheses"
        return Tested(found.passed + self._refuting, why_not)

    @property
    def can_run(self) -> bool:
        return len(self._seen) > self.found.unknown

    def counterexamples(self, tests: int, go_on: Callable[[], bool]) -> Iterator[Counterexample]:
        """Each is shrunk. The first guess comes last, since a later test may be certain."""
        machine, found = self._tester.machine, self.found
        last_step = machine.steps + FIRST_FUEL + tests * AVERAGE_FUEL
        guess, stale = None, 0
        for count, (inputs, check) in enumerate(itertools.islice(self._candidates(), tests)):
            is_new = inputs is not None and inputs not in self._seen
            stale = 0 if is_new else stale + 1
            if inputs is not None and is_new and self._refutes(check, inputs):
                if not self._tester.has_sampled:
                    yield Counterexample(self._shrunk(inputs, is_guess=False), is_guess=False)
                elif guess is None:
                    guess, last_step = inputs, min(last_step, machine.steps + 300 * AVERAGE_FUEL)
            patience = _GIVE_UP_AFTER // 5 if found.is_costly else _GIVE_UP_AFTER
            is_hopeless = found.unknown == len(self._seen) >= patience
            if is_hopeless or stale > _STALE or machine.steps > last_step:
                break
            if (machine.is_check_due() or count % 256 == 255) and not go_on():
                break
        if guess is not None:
            yield Counterexample(self._shrunk(guess, is_guess=True), is_guess=True)

    def examples(self, tries: int) -> Iterator[Inputs]:
        """Inputs that meet the hypotheses, and on which the conclusion holds."""
        for inputs, _ in itertools.islice(self._candidates(), tries):
            passed = self.found.passed
            if inputs is not None and inputs not in self._seen:
                self._refutes(self._check, inputs)
                if self.found.passed > passed:
                    yield inputs
            if (
                self.found.is_costly
                and self.found.unknown > _GIVE_UP_AFTER // 5 + self.found.passed
            ):
                return
            if self._tester.machine.is_check_due():
                self._tester.keep_time()

    def _refutes(self, check: Callable[..., bool | None], inputs: Inputs) -> bool:
        passed, fuel = self.found.passed, 4 * FUEL if self._seen else FIRST_FUEL
        if len(self._seen) < _MOST_SEEN:
            self._seen.add(inputs)
        refutes = self._test(check, inputs, self.found, fuel)
        self._refuting += refutes and not self._tester.has_sampled
        if self.found.passed > passed:
            at = self._rng.randrange(_MOST_KEPT)
            self._passed[at : at + 1] = [inputs]
        return refutes

    def _candidates(self) -> Iterator[tuple[Inputs | None, Callable[..., bool | None]]]:
        """Each with the test for it. None stands for a try that made nothing."""
        tester, clause = self._tester, self.clause
        plain = tester.inputs(self._sorts, self._seed)
        yield from ((inputs, self._check) for inputs in itertools.islice(plain, _PLAIN_FIRST))
        if not self._sorts:
            return
        self._find_operations()
        ways: list[tuple[Callable[[], Inputs | None], Callable[..., bool | None]]] = [
            (way, self._check) for way in (lambda: next(plain, None), self._special, self._changed)
        ]
        if premises := clause.premises:
            deriver = Deriver(tester, cache(self._rules_of), self._rng, self._constants)
            # To run a premise that has been derived may take more guessing than to derive it did.
            plain_ones = clause._replace(premises=tuple(p for p in premises if not p.variables))
            others = clause._replace(premises=tuple(p for p in premises if p.variables))
            ways.append((lambda: deriver.inputs(plain_ones), tester.check(others)))
        descent = Descent(tester, clause, may_hang=self._may_hang)
        for turn in itertools.count():
            for way, check in ways:
                yield _attempted(way), check
            if descent.is_of_use and turn % 12 == 0:
                yield _attempted(lambda: descent.nearest(self._special())), self._check

    def _special(self) -> Inputs:
        size = self._rng.randint(1, _LARGEST_SIZE)
        return tuple(
            self._tester.values.random(sort, self._rng.randint(0, size), self._rng, self._constants)
            for sort in self._sorts
        )

    def _changed(self) -> Inputs:
        """An input that met the hypotheses, with one value changed or copied from another."""
        rng = self._rng
        inputs = [*(rng.choice(self._passed) if self._passed else self._special())]
        at = rng.randrange(len(inputs))
        sort = self._sorts[at]
        if (like := rng.choice([i for i, own in enumerate(self._sorts) if own == sort])) != at:
            inputs[at] = inputs[like]
        if like == at or rng.random() < 0.5:
            inputs[at] = self._tester.values.changed(sort, inputs[at], rng, self._constants)
        return tuple(inputs)

    @cached_property
    def _constants(self) -> Constants:
        """Those of the statement, and of the definitions of the project that it reaches."""
        tester = self._tester
        pending = [
            tester.symbols[symbol].code.body for symbol in symbols_in(*terms_of(self.clause))
        ]
        numbers, texts, called = set(), set(), set()
        for code in pending:
            match code:
                case ["number", str(digits)] if len(digits) < _LONGEST_LITERAL:
                    numbers.add(int(Decimal(digits)))
                case ["string", str(text)]:
                    texts.add(text)
                case ["call", str(name), _] if name not in called:
                    called.add(name)
                    if (own := tester.definitions.get(name)) and own.in_project:
                        pending.append(own.body)
            pending += [part for part in code if isinstance(part, list)]
        return Constants(sorted(numbers), sorted(texts))

    def _find_operations(self) -> None:
        tester = self._tester
        for sort in dict.fromkeys(self._sorts):
            info = tester.sorts[sort]
            is_built = any(c.fields for c in info.constructors) and not tester.values.numbers(sort)
            if self.clause.premises and is_built and sort not in tester.values.operations:
                reply = tester.export(partial(tester.lean.operations, self._goal, sort), 0)
                if reply and reply.operations:
                    tester.values.operations[sort] = [
                        Maker(name, tester.symbols[symbol].args, tester.functions[symbol])
                        for symbol, name in reply.operations
                    ]

    def _rules_of(self, symbol: int) -> Sequence[Clause]:
        lean = self._tester.lean
        reply = self._tester.export(lambda t: lean.equations(self._goal, symbol, t, rules=True), 0)
        rules = map(clause_of, reply.clauses if reply else ())
        return [rule for rule in rules if isinstance(rule.conclusion, App)]

    def _shrunk(self, inputs: Inputs, *, is_guess: bool) -> Inputs:
        tester = self._tester
        last_step = tester.machine.steps + _SHRINKING_FUEL

        def refutes(other: Inputs) -> bool:
            is_refuted = self._test(self._check, other, Evaluation(), 4 * FUEL)
            return is_refuted and (is_guess or not tester.has_sampled)

        while True:
            candidates = tester.values.smaller_tuples(self._sorts, inputs)
            affordable = itertools.takewhile(lambda _: tester.machine.steps < last_step, candidates)
            if (smaller := next(filter(refutes, affordable), None)) is None:
                return inputs
            inputs = smaller


def _attempted(way: Callable[[], Inputs | None]) -> Inputs | None:
    """A function that was computed cannot be written down, so it is no input."""
    with suppress(Unknown, RecursionError):
        if (inputs := way()) is not None and not any(map(isfunction, parts(inputs, _MOST_PARTS))):
            return inputs
    return None

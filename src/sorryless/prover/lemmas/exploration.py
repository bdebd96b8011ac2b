"""Theory exploration, led by a stuck goal: laws whose left side is a piece of that goal.

A piece with its arguments cut off is a pattern, and testing finds the other side. So a call that
starts an accumulator at a constant leads to a law about any value of that accumulator.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sorryless.evaluate.bank import UNDEFINED, Bank, Calculator, Vector
from sorryless.evaluate.formulas import (
    BOOL,
    PROP,
    App,
    Clause,
    Term,
    Var,
    closed,
    matched,
    rewritten,
    size,
    substituted,
    subterms,
    symbols_in,
    terms_of,
    variables_in,
)
from sorryless.evaluate.machine import Unknown
from sorryless.prover.lemmas.rewriting import RewriteSystem
from sorryless.prover.lemmas.vocabulary import LOGIC, Vocabulary
from sorryless.prover.search.theory import ORDER


@dataclass(frozen=True)
class Reach:
    """How far to look: calls and variables in a pattern, and size and number of other sides."""

    calls: int
    variables: int
    size: int
    width: int


NEAR, FAR = Reach(3, 4, 5, 2500), Reach(4, 5, 7, 12000)

_MOST_CUTS = 40
_MOST_GROWTH = 4
_MOST_PATTERNS = 60
_SIDES_TESTED = 40
_MOST_OPERANDS = 6
_CONDITIONS_TESTED = 5


class Explorer:
    """Finds laws and side conditions among the small terms, by their values on a few inputs."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._tester = vocabulary.tester
        self._calculator = Calculator(self._tester)
        self._banks: dict[object, Bank] = {}
        self._found: dict[object, list[Clause]] = {}

    def laws(
        self, goal: Clause, blocks: tuple[int, ...], known: RewriteSystem, reach: Reach
    ) -> Iterator[Clause | None]:
        """Simplest first. It yields None after each pattern, so that the caller can stop it."""
        for pattern in self._patterns(goal, reach):
            if not known.can_rewrite(pattern) or size(pattern) == len(pattern.args) + 1:
                if (key := (pattern, blocks, reach)) not in self._found:
                    self._found[key] = list(self._laws_for(pattern, blocks, known, reach))
                for law in self._found[key]:
                    if not known.imply(law):
                        known.add(law)
                        yield law
                yield None

    def condition_for(self, claim: Term, blocks: tuple[int, ...]) -> Clause | None:
        """The claim under the weakest small condition that makes it true."""
        names = _standard(variables_in(claim))
        claim = substituted(claim, names)
        if len(names) > FAR.variables or (bank := self._bank(claim, blocks, NEAR)) is None:
            return None
        true = self._calculator.number(True)
        failing = [at for at, value in enumerate(bank.vector(claim)) if value != true]
        candidates = [
            (vector.count(true), term)
            for sort in (PROP, BOOL)
            for term, vector in bank.terms(sort, NEAR.size)
            if size(term) < size(claim) - 2 and all(vector[at] != true for at in failing)
            # A condition such as `x = 0` only takes back a generalisation.
            if not any(isinstance(side, Var) for side in self._vocabulary.sides(term) or ())
        ]
        for count, term in sorted(candidates, key=lambda pair: -pair[0])[:_CONDITIONS_TESTED]:
            fact = term if self._tester.sort_of(term) == PROP else self._as_fact(term)
            if count > 2 and fact and self._tester.holds(clause := closed(claim, fact)):
                return clause
        return None

    def _as_fact(self, term: Term) -> Term | None:
        true = self._vocabulary.apply("Bool.true", BOOL)
        return true and self._vocabulary.equation(term, true)

    def _patterns(self, goal: Clause, reach: Reach) -> list[App]:
        found: dict[Term, None] = {}
        for piece in dict.fromkeys(part for term in terms_of(goal) for part in subterms(term)):
            if isinstance(piece, App) and self._can_head(piece.symbol):
                for cut, _ in itertools.islice(self._kept(piece, reach.calls), _MOST_CUTS):
                    for shape in (_linear(cut), cut):
                        found[substituted(shape, _standard(variables_in(shape)))] = None
        patterns = [
            pattern
            for pattern in found
            if isinstance(pattern, App)
            and 0 < len(variables_in(pattern)) <= reach.variables
            and self._vocabulary.needs_lemmas(pattern)
        ]
        return sorted(patterns, key=lambda p: size(p) - len(variables_in(p)))[:_MOST_PATTERNS]

    def _can_head(self, symbol: int) -> bool:
        info = self._vocabulary.symbols[symbol]
        if self._tester.sorts[info.result].domain is not None or not info.name:
            return False
        is_number = self._tester.sorts[info.result].name in ("Nat", "Int")
        is_operator = set(info.args) == {info.result} and (is_number or len(info.args) == 2)
        is_glue = info.is_constructor or is_operator or info.name in (*LOGIC, *ORDER)
        return self._vocabulary.is_own(symbol) or not is_glue

    def _kept(self, term: App, calls: int) -> Iterator[tuple[Term, int]]:
        """The term with some of its subterms cut off, and how many calls that leaves."""
        own = 1 if term.args else 0
        choices = [
            list(itertools.islice(self._cuts(a, calls - own), _MOST_CUTS)) for a in term.args
        ]
        for chosen in itertools.islice(itertools.product(*choices), _MOST_CUTS**2):
            if (total := own + sum(count for _, count in chosen)) <= calls:
                yield App(term.symbol, tuple(arg for arg, _ in chosen)), total

    def _cuts(self, term: Term, calls: int) -> Iterator[tuple[Term, int]]:
        yield Var(repr(term), self._tester.sort_of(term)), 0
        name = self._vocabulary.name(term)
        if isinstance(term, App) and name and name not in LOGIC and (calls > 0 or not term.args):
            yield from self._kept(term, calls)

    def _laws_for(
        self, pattern: App, blocks: tuple[int, ...], known: RewriteSystem, reach: Reach
    ) -> Iterator[Clause]:
        """The simplest law, and the simplest that does without one of the pattern's functions."""
        if (bank := self._bank(pattern, blocks, reach)) is None:
            return
        sort, vector = self._tester.sort_of(pattern), bank.vector(pattern)
        wrappers = self._wrappers(pattern, blocks)
        sides = (
            side
            for side in self._sides(bank, sort, vector, reach.size)
            if wrappers.isdisjoint(symbols_in(side))
            if not self._is_roundabout(bank, pattern, side)
        )
        own = {symbol for symbol in symbols_in(pattern) if self._vocabulary.is_own(symbol)}
        has_one, tested = False, 0
        for side in sides:
            is_free = not own.issubset(symbols_in(side))
            law = self._vocabulary.law(pattern, side) if is_free or not has_one else None
            if law is None or known.imply(law):
                continue
            if self._tester.holds(law):
                has_one = has_one or matched(pattern, side, law.variables) is None
                # Between two calls of one function, the more tangled is the one to rewrite.
                is_same_call = isinstance(side, App) and side.symbol == pattern.symbol
                yield self._vocabulary.oriented(law) if is_same_call else law
                if is_free:
                    return
            if (tested := tested + 1) >= _SIDES_TESTED:
                return

    def _wrappers(self, pattern: App, blocks: tuple[int, ...]) -> set[int]:
        """Functions that would only unfold to those of the pattern again."""
        vocabulary = self._vocabulary
        own = {symbol for symbol in symbols_in(pattern) if vocabulary.is_own(symbol)}
        plain = (symbol for symbol in blocks if not vocabulary.symbols[symbol].is_recursive)
        return {s for s in plain if s not in own and own.intersection(vocabulary.reach([s]))}

    def _is_roundabout(self, bank: Bank, pattern: App, side: Term) -> bool:
        """Whether the side has the pattern in it again, or a part that would do as well."""
        free = variables_in(pattern)
        if (values := matched(pattern, side, free)) is not None:
            return side == pattern or not all(isinstance(value, Var) for value in values.values())
        if pattern.symbol in symbols_in(side) and size(side) > size(pattern) + _MOST_GROWTH:
            return True
        is_decision = self._vocabulary.name(side) == "Decidable.decide"
        parts = list(subterms(side))[1 + is_decision :]
        return any(bank.vector(part) == bank.vector(pattern) for part in parts)

    def _sides(self, bank: Bank, sort: int, vector: Vector, largest: int) -> Iterator[Term]:
        """Terms with this vector: those in the bank, then larger ones made from the top down."""
        yield from bank.equal_to(sort, vector, largest)
        if UNDEFINED in vector:
            return
        values = [self._calculator.values[number] for number in vector]
        info = self._tester.sorts[sort]
        if info.is_opaque or info.name == "Bool":
            return
        if info.name in ("Nat", "Int"):
            for operator in _INVERSES:
                yield from self._combined(bank, sort, values, largest, operator)
        elif info.constructors and len({value[0] for value in values}) == 1:
            constructor, fields = info.constructors[values[0][0]], []
            for at, field in enumerate(constructor.fields, start=1):
                part = tuple(self._calculator.number(value[at]) for value in values)
                term = (
                    None if field is None else next(self._sides(bank, field, part, largest), None)
                )
                if term is None:
                    return
                fields.append(term)
            if made := self._vocabulary.apply(constructor.name, sort, *fields):
                yield made

    def _combined(
        self, bank: Bank, sort: int, values: Sequence[int], largest: int, operator: str
    ) -> Iterator[Term]:
        """A sum or a product: a term of the bank, and one for what that leaves of the values."""
        calculator = self._calculator
        for first, vector in bank.terms(sort, largest - 1):
            if UNDEFINED in vector:
                continue
            given = [calculator.values[number] for number in vector]
            if (rest := _INVERSES[operator](values, given)) is None:
                continue
            wanted = tuple(UNDEFINED if v is None else calculator.number(v) for v in rest)
            for second in bank.equal_to(sort, wanted, largest)[:_MOST_OPERANDS]:
                is_large = size(first) + size(second) >= largest - 1
                if is_large and (made := self._vocabulary.apply(operator, sort, second, first)):
                    yield made

    def _bank(self, term: Term, blocks: tuple[int, ...], reach: Reach) -> Bank | None:
        variables = tuple(sorted(variables_in(term)))
        if (key := (variables, blocks, reach.width)) not in self._banks:
            try:
                self._banks[key] = Bank(self._calculator, variables, blocks, reach.width)
            except Unknown:
                return None
        return self._banks[key]


def _differences(values: Sequence[int], given: Sequence[int]) -> list[int | None] | None:
    return [v - g for v, g in zip(values, given, strict=True)] if any(given) else None


def _quotients(values: Sequence[int], given: Sequence[int]) -> list[int | None] | None:
    """Where the given factor is zero, the other may be anything."""
    pairs = list(zip(values, given, strict=True))
    if set(given) <= {0, 1} or any(v % g if g else v for v, g in pairs):
        return None
    return [v // g if g else None for v, g in pairs]


_INVERSES = {"HAdd.hAdd": _differences, "HMul.hMul": _quotients}


def _standard(variables: Sequence[Var]) -> dict[Var, Var]:
    """Names by sort and number, so that patterns over the same sorts share a bank."""
    return {
        v: Var(f"v{v.sort}_{sum(other.sort == v.sort for other in variables[:at])}", v.sort)
        for at, v in enumerate(variables)
    }


def _linear(term: Term) -> Term:
    """With a variable of its own at each occurrence."""
    count = itertools.count()
    return rewritten(term, lambda t: Var(str(next(count)), t.sort) if isinstance(t, Var) else None)

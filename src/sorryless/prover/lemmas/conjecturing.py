"""The conjectures for a goal, each with the share of its weight that it deserves."""

from collections.abc import Callable, Container, Iterator, Sequence
from functools import partial

from sorryless.evaluate.formulas import (
    BOOL,
    PROP,
    App,
    Clause,
    Term,
    closed,
    is_instance,
    matched,
    size,
    substituted,
    subterms,
    symbols_in,
    terms_of,
)
from sorryless.prover.lemmas.analogy import analogies
from sorryless.prover.lemmas.exploration import NEAR, Explorer, Reach
from sorryless.prover.lemmas.generalisation import Generaliser
from sorryless.prover.lemmas.invariants import invariants
from sorryless.prover.lemmas.lookalikes import lookalike
from sorryless.prover.lemmas.rewriting import Rules
from sorryless.prover.lemmas.vocabulary import Vocabulary

_TYPICAL_SIZE = 11


class Conjecturer:
    def __init__(self, vocabulary: Vocabulary, refuted: set[str]) -> None:
        self.laws: list[Clause] = []
        """The lemmas that are proved and are used as rewrite rules."""
        self._vocabulary = vocabulary
        self._refuted = refuted
        self._opinions: dict[str, bool | None] = {}
        self._explorer = Explorer(vocabulary)
        self._generaliser = Generaliser(vocabulary, self._holds)
        self._compared: set[str] = set()
        self._patterns: list[Clause] = []
        self._symbols: dict[int, None] = {}

    def lookalikes(
        self, goal: Clause, kept: Container[str], popular: Callable[[str], Sequence[str]]
    ) -> Iterator[tuple[int, Clause | None]]:
        """For the functions that the goal reaches, those that the others are made of first."""
        reached = self._vocabulary.reach(symbols_in(*terms_of(goal)))
        self._symbols |= dict.fromkeys(reached)
        symbols = self._vocabulary.symbols
        for name in dict.fromkeys(symbols[s].name for s in reversed(reached)):
            uses = [s for s in reached if symbols[s].name == name and self._vocabulary.is_own(s)]
            # One lemma must serve every type at which the function is used.
            general = uses if len(uses) == 1 else [s for s in uses if self._is_generic(s)]
            if general and name not in self._compared and name not in kept:
                self._compared.add(name)
                symbol = min(general, key=lambda s: len(symbols[s].key))
                yield symbol, lookalike(self._vocabulary, symbol, popular)

    def _is_generic(self, symbol: int) -> bool:
        sorts = self._vocabulary.tester.sorts
        args = self._vocabulary.symbols[symbol].args
        held = [field for arg in args for c in sorts[arg].constructors for field in c.fields]
        return any(sort is not None and sorts[sort].is_opaque for sort in (*args, *held))

    def for_stuck(self, goal: Clause, reach: Reach) -> Iterator[tuple[Clause, float] | None]:
        """It yields None where it has worked a while and found nothing."""
        vocabulary = self._vocabulary
        if not any(map(vocabulary.needs_lemmas, terms_of(goal))):
            return
        blocks = vocabulary.building_blocks([*symbols_in(*terms_of(goal)), *self._symbols])
        equations = [equation for found in vocabulary.equations.values() for equation in found]
        known = Rules(vocabulary, [*equations, *self.laws])
        found: list[tuple[Clause, float]] = []
        if reach is NEAR:
            condition_for = partial(self._explorer.condition_for, blocks=blocks)
            lemmas = self._generaliser.lemmas(goal, condition_for)
            new = (vocabulary.oriented(lemma) for lemma in lemmas if not known.imply(lemma))
            found += [(lemma, 0.95) for lemma in analogies(vocabulary, goal) if self._holds(lemma)]
            starts = invariants(vocabulary, goal, self._holds, condition_for)
            found += [(lemma, 0.9) for lemma in starts if not known.imply(lemma)]
            found += [(lemma, 0.9 * _brevity(lemma)) for lemma in dict.fromkeys(new)]
        for law in self._explorer.laws(goal, blocks, known, reach):
            if law:
                found.append((law, 0.85 * _brevity(law) * self._directness(law, goal)))
            yield None
        self._patterns += [clause for clause, _ in found]
        found = [(clause, share * self._generality(clause)) for clause, share in found]
        for rank, (clause, share) in enumerate(sorted(found, key=lambda pair: -pair[1])):
            yield clause, share / (1 + rank / 3)

    def _directness(self, law: Clause, goal: Clause) -> float:
        """A law seldom helps if it only stirs a term up, least of all one that a hypothesis has."""
        left, right = self._vocabulary.sides(law.conclusion) or (law.conclusion, law.conclusion)
        sort = self._vocabulary.tester.sort_of(left)
        halves = (closed(left, right), closed(right, left)) if sort == PROP else ()
        if any(is_instance(goal, half) for half in halves):
            return 0.3  # It is the goal over again, and its converse too.
        before, after = ([t for t in subterms(side) if self._is_call(t)] for side in (left, right))
        if len(before) == 1 and after and sort in (PROP, BOOL):
            return 0.5  # A predicate is seldom easier to work with as an equation between calls.
        if set(filter(self._vocabulary.is_own, symbols_in(left))) - set(symbols_in(right)):
            return 1.0
        if len(after) < len(before):
            return 1.0
        given = {
            part for premise in goal.premises for t in terms_of(premise) for part in subterms(t)
        }
        places = (
            matched(left, part, law.variables) for t in terms_of(goal) for part in subterms(t)
        )
        is_spoiling = all(
            any(substituted(call, values) in given for call in before if call != left)
            for values in places
            if values is not None
        )
        return 0.4 if is_spoiling else 0.9

    def _is_call(self, term: Term) -> bool:
        return isinstance(term, App) and self._vocabulary.is_own(term.symbol)

    def _generality(self, clause: Clause) -> float:
        """Induction goes better on a statement than on one of its special cases."""
        own = self._subject(clause)
        is_nested = sum(map(self._is_call, subterms(own))) > 1
        for other in self._patterns:
            theirs = self._subject(other)
            is_special = matched(theirs, own, other.variables) is not None
            is_same = is_special and matched(own, theirs, clause.variables) is not None
            # A law about any `f x` does not stand in for one about how `f` and `g` go together.
            is_vague = len(symbols_in(theirs)) == 1 and (bool(other.premises) or is_nested)
            is_about_it = is_special and not is_vague and self._vocabulary.needs_lemmas(theirs)
            if is_about_it and not is_same and not self._is_permutation(other):
                return 0.35
        return 1.0

    def _subject(self, clause: Clause) -> Term:
        return (self._vocabulary.sides(clause.conclusion) or [clause.conclusion])[0]

    def _is_permutation(self, clause: Clause) -> bool:
        sides = self._vocabulary.sides(clause.conclusion)
        return sides is not None and matched(*sides, clause.variables) is not None

    def _holds(self, clause: Clause) -> bool:
        key = self._vocabulary.key(clause)
        if key not in self._opinions and key not in self._refuted:
            self._opinions[key] = self._vocabulary.tester.holds(clause)
            if self._opinions[key] is False:
                self._refuted.add(key)
        return bool(self._opinions.get(key))


def _size(clause: Clause) -> int:
    return sum(map(size, terms_of(clause)))


def _brevity(clause: Clause) -> float:
    return float(min(1.0, _TYPICAL_SIZE / _size(clause)) ** 0.7)

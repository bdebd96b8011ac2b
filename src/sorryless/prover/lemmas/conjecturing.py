"""The conjectures for a goal, each with the share of its weight that it deserves."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from sorryless.evaluate.formulas import (
    BOOL,
    PROP,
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
from sorryless.prover.context import Context
from sorryless.prover.lemmas.exploration import NEAR, Explorer, Reach
from sorryless.prover.lemmas.rewriting import RewriteSystem
from sorryless.prover.lemmas.vocabulary import Vocabulary
from sorryless.prover.trace import timed, use_of

_TYPICAL_SIZE = 11


class Conjecture(NamedTuple):
    """A statement that has passed its tests. `share` is from 0 to 1, by how much it promises."""

    clause: Clause
    share: float
    replaces: int | None = None
    """The function that it identifies with a library's."""
    along: int | None = None
    """A function along whose recursion `grind` is likely to prove it at once."""


class Inquiry:
    """A goal that wants lemmas, with the tools that a source has for finding them."""

    def __init__(self, conjecturer: "Conjecturer", goal: Clause, reach: Reach) -> None:
        self.goal = goal
        self.reach = reach
        self.vocabulary = conjecturer.vocabulary
        self.explorer = conjecturer.explorer
        self.holds = conjecturer.holds
        self._conjecturer = conjecturer

    @cached_property
    def blocks(self) -> tuple[int, ...]:
        """The symbols that a new term may be made of."""
        own = symbols_in(*terms_of(self.goal))
        return self.vocabulary.building_blocks([*own, *self._conjecturer.symbols])

    @cached_property
    def known(self) -> RewriteSystem:
        """The definitions of those symbols, and the laws that are proved."""
        self.vocabulary.reach(self.blocks)
        equations = [e for found in self.vocabulary.equations.values() for e in found]
        return RewriteSystem(self.vocabulary, [*equations, *self._conjecturer.laws])

    def condition_for(self, claim: Term) -> Clause | None:
        return self.explorer.condition_for(claim, self.blocks)


@dataclass(frozen=True)
class LemmaSource:
    """A named way to make conjectures. It yields None where it has worked a while in vain.

    One with a `reach` is asked about stuck goals, and one without about the hole's own goal.
    """

    name: str
    conjectures: Callable[[Inquiry], Iterator[Conjecture | None]]
    reach: Reach | None


class Conjecturer:
    """Asks the sources about a goal, and ranks what they find."""

    def __init__(
        self, context: Context, vocabulary: Vocabulary, sources: Sequence[LemmaSource]
    ) -> None:
        self.vocabulary = vocabulary
        self.explorer = Explorer(vocabulary)
        self.laws: list[Clause] = []
        """The lemmas that are proved and are used as rewrite rules."""
        self.symbols: list[int] = []
        """Those that the holes' own goals reach."""
        self._context = context
        self._sources = sources
        self._opinions: dict[str, bool | None] = {}
        self._patterns: list[Clause] = []

    def conjectures(
        self, goal: Clause, reach: Reach | None
    ) -> Iterator[tuple[str, Conjecture] | None]:
        """Each with its source's name, the best first. None gives the caller a chance to stop."""
        if reach is None:
            self.symbols += self.vocabulary.reach(symbols_in(*terms_of(goal)))
            yield from self._asked(goal, reach)
            return
        if not any(map(self.vocabulary.needs_lemmas, terms_of(goal))):
            return
        found = []
        for named in self._asked(goal, reach):
            is_urgent = named and named[1].along is not None
            if named and not is_urgent:
                found.append(named)
            yield named if is_urgent else None
        self._patterns += [conjecture.clause for _, conjecture in found]
        weighed = [(c.share * self._generality(c.clause), name, c) for name, c in found]
        for rank, (share, name, own) in enumerate(sorted(weighed, key=lambda row: -row[0])):
            yield name, own._replace(share=share / (1 + rank / 3))

    def holds(self, clause: Clause) -> bool:
        key, refuted = self.vocabulary.key(clause), self._context.notebook.refuted
        if key not in self._opinions and key not in refuted:
            self._opinions[key] = self.vocabulary.tester.holds(clause)
            if self._opinions[key] is False:
                refuted.add(key)
        return bool(self._opinions.get(key))

    def _asked(self, goal: Clause, reach: Reach | None) -> Iterator[tuple[str, Conjecture] | None]:
        inquiry = Inquiry(self, goal, reach or NEAR)
        for source in (source for source in self._sources if source.reach is reach):
            use, pending = use_of(self._context.trace, source.name), source.conjectures(inquiry)
            while True:
                with timed(use, lambda: self._context.budget.spent):
                    taken = list(islice(pending, 1))
                if not taken:
                    break
                yield (source.name, taken[0]) if taken[0] else None

    def _generality(self, clause: Clause) -> float:
        """Induction goes better on a statement than on one of its special cases."""
        own = self._subject(clause)
        is_nested = len(self.vocabulary.own_calls(own)) > 1
        for other in self._patterns:
            theirs = self._subject(other)
            is_special = matched(theirs, own, other.variables) is not None
            is_same = is_special and matched(own, theirs, clause.variables) is not None
            # A law about any `f x` does not stand in for one about how `f` and `g` go together.
            is_vague = len(symbols_in(theirs)) == 1 and (bool(other.premises) or is_nested)
            is_about_it = is_special and not is_vague and self.vocabulary.needs_lemmas(theirs)
            if is_about_it and not is_same and not self._is_permutation(other):
                return 0.35
        return 1.0

    def _subject(self, clause: Clause) -> Term:
        return (self.vocabulary.sides(clause.conclusion) or [clause.conclusion])[0]

    def _is_permutation(self, clause: Clause) -> bool:
        sides = self.vocabulary.sides(clause.conclusion)
        return sides is not None and matched(*sides, clause.variables) is not None


def laws(inquiry: Inquiry) -> Iterator[Conjecture | None]:
    """The source that explores the theory around a goal."""
    for law in inquiry.explorer.laws(inquiry.goal, inquiry.blocks, inquiry.known, inquiry.reach):
        yield law and Conjecture(law, 0.85 * brevity(law) * _directness(law, inquiry))


def brevity(clause: Clause) -> float:
    return float(min(1.0, _TYPICAL_SIZE / sum(map(size, terms_of(clause)))) ** 0.7)


def _directness(law: Clause, inquiry: Inquiry) -> float:
    """A law seldom helps if it only stirs a term up, least of all one that a hypothesis has."""
    vocabulary, goal = inquiry.vocabulary, inquiry.goal
    left, right = vocabulary.sides(law.conclusion) or (law.conclusion, law.conclusion)
    sort = vocabulary.tester.sort_of(left)
    if sort == PROP and any(is_instance(goal, closed(*c)) for c in ((left, right), (right, left))):
        return 0.3  # It is the goal over again, and its converse too.
    before, after = vocabulary.own_calls(left), vocabulary.own_calls(right)
    if len(before) == 1 and after and sort in (PROP, BOOL):
        return 0.5  # A predicate is seldom easier to work with as an equation between calls.
    if len(after) < len(before) or {call.symbol for call in before} - set(symbols_in(right)):
        return 1.0
    given = {part for premise in goal.premises for t in terms_of(premise) for part in subterms(t)}
    places = (matched(left, part, law.variables) for t in terms_of(goal) for part in subterms(t))
    is_spoiling = all(
        any(substituted(call, values) in given for call in before if call != left)
        for values in places
        if values is not None
    )
    return 0.4 if is_spoiling else 0.9

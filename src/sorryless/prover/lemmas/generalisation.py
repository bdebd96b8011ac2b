"""From a stuck case to a lemma: say less about the case for as long as tests allow it."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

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
    terms_of,
    variables_in,
)
from sorryless.prover.lemmas.conjecturing import Conjecture, Inquiry, brevity
from sorryless.prover.search.shape import CONDITIONALS

_MOST_CLAIMS = 8
_MOST_FACTS = 6
_MOST_OCCURRENCES = 6
_LARGEST = 80

Claim = tuple[Term, ...]
"""A conclusion, and then the facts that it is claimed under."""


def generalisations(inquiry: Inquiry) -> Iterator[Conjecture]:
    return _new(inquiry, Generaliser(inquiry).lemmas())


def side_conditions(inquiry: Inquiry) -> Iterator[Conjecture]:
    """Generalisations that are false as they stand, each under a condition that makes it true."""
    return _new(inquiry, Generaliser(inquiry).conditional_lemmas())


def _new(inquiry: Inquiry, lemmas: Iterator[Clause]) -> Iterator[Conjecture]:
    new = (inquiry.vocabulary.oriented(lemma) for lemma in lemmas if not inquiry.known.imply(lemma))
    return (Conjecture(lemma, 0.9 * brevity(lemma)) for lemma in dict.fromkeys(new))


class Generaliser:
    """Finds the claims that would settle a stuck goal, and makes each as general as it can be."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._vocabulary = inquiry.vocabulary
        self._sort_of = inquiry.vocabulary.tester.sort_of
        self._fresh = itertools.count()

    def lemmas(self) -> Iterator[Clause]:
        for conclusion, *given in self._promising_claims():
            # Tests seldom meet many facts at once, so those about other variables go first.
            own = set(variables_in(conclusion))
            near = [fact for fact in given if own.issuperset(variables_in(fact))]
            versions = dict.fromkeys([(conclusion,), (conclusion, *near), (conclusion, *given)])
            for claim in filter(self._holds, versions):
                general = self._generalised(self._pruned(self._generalised(claim)))
                if self._is_inductive(general):
                    yield closed(*general)

    def conditional_lemmas(self) -> Iterator[Clause]:
        for conclusion, *_ in self._promising_claims():
            loose = self._without_common(conclusion)
            if loose != conclusion and not self._holds((loose,)) and self._is_inductive((loose,)):
                found = self._inquiry.condition_for(loose)
                if found and self._is_inductive(tuple(terms_of(found))):
                    yield found

    def _promising_claims(self) -> Iterator[Claim]:
        goal = self._inquiry.goal
        plain = [p.conclusion for p in goal.premises if not p.variables and not p.premises]
        facts = tuple(f for fact in plain for f in self._conjuncts(fact))[-_MOST_FACTS:]
        for claim in itertools.islice(self._claims(goal, facts), _MOST_CLAIMS):
            # A goal with a choice in it is better split first.
            has_choice = any(self._vocabulary.name(t) in CONDITIONALS for t in subterms(claim[0]))
            if not has_choice and size(claim[0]) <= _LARGEST and self._is_inductive(claim):
                yield claim

    def _holds(self, claim: Claim) -> bool:
        return self._inquiry.holds(closed(*claim))

    def _claims(self, goal: Clause, facts: Claim) -> Iterator[Claim]:
        """What it would be enough to show, the most reduced first."""
        if self._vocabulary.name(goal.conclusion) == "False":
            for fact in reversed(facts):
                if denial := self._denial(fact):
                    yield denial, *(other for other in facts if other != fact)
            return
        seen = set()
        for part in self._conjuncts(goal.conclusion):
            for version in (
                *self._fertilised(part, goal.premises),
                *_reduced(part, goal.premises),
                part,
            ):
                for claim in self._stripped(version):
                    if claim not in seen:
                        seen.add(claim)
                        yield claim, *facts

    def _conjuncts(self, term: Term) -> list[Term]:
        if isinstance(term, App) and self._vocabulary.name(term) == "And":
            return [part for arg in term.args for part in self._conjuncts(arg)]
        return [term]

    def _denial(self, fact: Term) -> Term | None:
        vocabulary = self._vocabulary
        if isinstance(fact, App) and vocabulary.name(fact) == "Not":
            return fact.args[0]
        left, right = vocabulary.sides(fact) or (fact, fact)
        opposite = {"Bool.true": "Bool.false", "Bool.false": "Bool.true"}.get(
            vocabulary.name(right)
        )
        if opposite and (value := vocabulary.apply(opposite, BOOL)):
            return vocabulary.equation(left, value)
        return vocabulary.apply("Not", PROP, fact)

    def _fertilised(self, claim: Term, premises: Sequence[Clause]) -> Iterator[Term]:
        """The claim with a hypothesis used on one side of it, in either direction."""
        if not (isinstance(claim, App) and self._vocabulary.sides(claim)):
            return
        for premise in reversed(premises):
            pair, free = self._vocabulary.sides(premise.conclusion), premise.variables
            for old, new in itertools.permutations(pair or (), 2):
                is_determined = set(variables_in(new)) & set(free) <= set(variables_in(old))
                if old in free or not variables_in(old) or not is_determined:
                    continue
                left, right = (_replaced(side, old, new, free) for side in claim.args)
                for args in ((left, claim.args[1]), (claim.args[0], right)):
                    if args != claim.args and args[0] != args[1]:
                        yield App(claim.symbol, args)

    def _stripped(self, claim: Term) -> Iterator[Term]:
        """Equations between the arguments where both sides call one function, then the claim."""
        left, right = self._vocabulary.sides(claim) or (None, None)
        if isinstance(left, App) and isinstance(right, App) and left.symbol == right.symbol:
            for a, b in zip(left.args, right.args, strict=True):
                inner = self._vocabulary.equation(a, b) if a != b else None
                if inner and self._holds((inner,)):
                    yield from self._stripped(inner)
        yield claim

    def _generalised(self, claim: Claim) -> Claim:
        """Each step keeps the claim true: a subterm, or some of its occurrences, for a variable."""
        done: set[Term] = set()
        while True:
            counts = Counter(part for term in claim for part in subterms(term))
            # To change a fact alone would only lose it, and `_pruned` sees to that.
            pending = [t for t in subterms(claim[0]) if t not in done and self._sort_of(t) != PROP]
            if not pending:
                return claim
            term = max(pending, key=size)
            better = next(filter(self._holds, self._abstractions(claim, term, counts[term])), None)
            if better is None:
                done.add(term)
            claim = better or claim

    def _abstractions(self, claim: Claim, term: Term, count: int) -> Iterator[Claim]:
        if self._sort_of(term) == BOOL and not variables_in(term):
            return  # The `true` in `p x = true` is no value that could be any other.
        is_variable = isinstance(term, Var)
        lengths = range(1, count // 2 + 1) if is_variable else range(count, 0, -1)
        affordable = (n for n in lengths if n == count or count <= _MOST_OCCURRENCES)
        fresh = Var(f"g{next(self._fresh)}", self._sort_of(term))
        for places in (c for n in affordable for c in itertools.combinations(range(count), n)):
            if (changed := _at_places(claim, term, fresh, places))[0] != claim[0]:
                yield changed

    def _pruned(self, claim: Claim) -> Claim:
        for fact in claim[1:]:
            fewer = (claim[0], *(other for other in claim[1:] if other != fact))
            claim = fewer if self._holds(fewer) else claim
        return claim

    def _without_common(self, claim: Term) -> Term:
        """With variables for the largest calls that both sides of an equation have."""
        left, right = self._vocabulary.sides(claim) or (None, None)
        if left is None or right is None:
            return claim
        names = {
            part: Var(f"g{next(self._fresh)}", self._sort_of(part))
            for part in sorted(set(subterms(left)) & set(subterms(right)), key=repr)
            if isinstance(part, App) and not self._vocabulary.symbols[part.symbol].is_constructor
        }
        return rewritten(claim, lambda part: names.get(part) if isinstance(part, App) else None)

    def _is_naming(self, fact: Term) -> bool:
        return any(isinstance(side, Var) for side in self._vocabulary.sides(fact) or ())

    def _is_inductive(self, claim: Claim) -> bool:
        left, right = self._vocabulary.sides(claim[0]) or (None, claim[0])
        # A fact such as `xs = f xs` only says again what a variable was put in for.
        is_trivial = left == right or claim[0] in claim[1:] or any(map(self._is_naming, claim[1:]))
        return not is_trivial and any(map(self._vocabulary.needs_lemmas, claim))


def _reduced(claim: Term, premises: Sequence[Clause]) -> Iterator[Term]:
    """The claim with what a hypothesis asks for in place of what it gives."""
    for premise in premises:
        if [inner.variables + inner.premises for inner in premise.premises] == [()]:
            asked, free = premise.premises[0].conclusion, premise.variables
            reduced = _replaced(claim, premise.conclusion, asked, free)
            is_determined = set(variables_in(asked)) & set(free) <= set(
                variables_in(premise.conclusion)
            )
            if reduced != claim and is_determined:
                yield reduced


def _replaced(term: Term, old: Term, new: Term, free: tuple[Var, ...]) -> Term:
    def change(part: Term) -> Term | None:
        values = matched(old, part, free)
        return None if values is None else substituted(new, values)

    return rewritten(term, change)


def _at_places(claim: Claim, old: Term, new: Term, places: Sequence[int]) -> Claim:
    count = itertools.count()

    def change(part: Term) -> Term | None:
        return (new if next(count) in places else old) if part == old else None

    return tuple(rewritten(term, change) for term in claim)

"""Telling a new law from a consequence of known ones, without asking Lean."""

from collections import defaultdict
from collections.abc import Iterable

from sorryless.evaluate.formulas import App, Clause, Term, Var, matched, size, substituted, subterms
from sorryless.prover.lemmas.vocabulary import Vocabulary

_FUEL = 300  # Subterms visited, since a rule may copy its argument at every step.
_LARGEST = 60


class RewriteSystem:
    """Known laws, whose equations are used from left to right."""

    def __init__(self, vocabulary: Vocabulary, clauses: Iterable[Clause]) -> None:
        self._vocabulary = vocabulary
        self._rules: dict[int, list[tuple[Term, Term, tuple[Var, ...]]]] = defaultdict(list)
        self._laws: list[Clause] = []
        self._fuel = 0
        for clause in clauses:
            self.add(clause)

    def add(self, clause: Clause) -> None:
        if clause.premises:
            return
        self._laws.append(clause)
        left, right = self._vocabulary.sides(clause.conclusion) or (None, None)
        if isinstance(left, App) and right:
            # An equation such as that of a well-founded recursion would apply for ever.
            if any(matched(left, part, clause.variables) is not None for part in subterms(right)):
                return
            self._rules[left.symbol].append((left, right, clause.variables))

    def can_rewrite(self, term: Term) -> bool:
        return any(self._step(part) for part in subterms(term))

    def imply(self, clause: Clause) -> bool:
        conclusion = clause.conclusion
        versions = [conclusion]
        if isinstance(conclusion, App) and (sides := self._vocabulary.sides(conclusion)):
            self._fuel = _FUEL
            left, right = map(self._normal, sides)
            if left == right:
                return True
            versions += [App(conclusion.symbol, pair) for pair in (sides[::-1], (left, right))]
        return any(
            matched(law.conclusion, version, law.variables) is not None
            for law in self._laws
            for version in versions
        )

    def _normal(self, term: Term) -> Term:
        self._fuel -= 1
        if isinstance(term, Var) or self._fuel < 0:
            return term
        term = App(term.symbol, tuple(map(self._normal, term.args)))
        if self._fuel > 0 and (result := self._step(term)) and size(result) < _LARGEST:
            return self._normal(result)
        return term

    def _step(self, term: Term) -> Term | None:
        if isinstance(term, Var):
            return None
        for left, right, free in self._rules.get(term.symbol, ()):
            if (values := matched(left, term, free)) is not None:
                return substituted(right, values)
        return None

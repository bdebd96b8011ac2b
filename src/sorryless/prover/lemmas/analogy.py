"""What holds of a loop often holds of its body, and is then the lemma that its proof needs."""

from collections import Counter
from collections.abc import Iterator

from sorryless.evaluate.formulas import (
    App,
    Term,
    Var,
    closed,
    rewritten,
    subterms,
    symbols_in,
    terms_of,
    variables_in,
)
from sorryless.prover.lemmas.conjecturing import Conjecture, Inquiry
from sorryless.prover.lemmas.vocabulary import Vocabulary


def analogies(inquiry: Inquiry) -> Iterator[Conjecture]:
    """The goal, said of a function that one of its own calls and that has much the same type."""
    vocabulary, goal = inquiry.vocabulary, inquiry.goal
    if any(premise.variables or premise.premises for premise in goal.premises):
        return
    terms, symbols = tuple(terms_of(goal)), vocabulary.symbols
    for loop in symbols_in(*terms):
        equations = vocabulary.equations.get(loop, []) if symbols[loop].is_recursive else []
        for body in symbols_in(*(equation.conclusion for equation in equations)):
            is_alike = vocabulary.is_own(body) and symbols[body].result == symbols[loop].result
            claim = _swapped(vocabulary, terms, loop, body) if body != loop and is_alike else []
            if claim and inquiry.holds(closed(*claim)):
                yield Conjecture(closed(*claim), 0.95)


def _swapped(vocabulary: Vocabulary, terms: tuple[Term, ...], loop: int, body: int) -> list[Term]:
    """Arguments go by their sorts. One of the loop's has no place, and none may be constant."""
    old, new = vocabulary.symbols[loop].args, vocabulary.symbols[body].args
    if (Counter(old) - Counter(new)).total() != 1 or len(set(old)) < len(old):
        return []
    dropped: set[Term] = set()

    def change(term: Term) -> Term | None:
        if not (isinstance(term, App) and term.symbol == loop):
            return None
        args = dict(zip(old, (rewritten(arg, change) for arg in term.args), strict=True))
        given = [args.pop(sort, Var(f"step{at}", sort)) for at, sort in enumerate(new)]
        dropped.update(args.values(), (arg for arg in given if not variables_in(arg)))
        return App(body, tuple(given))

    swapped = [rewritten(term, change) for term in terms]
    is_gone = dropped.isdisjoint(part for term in swapped for part in subterms(term))
    return swapped if is_gone and len(dropped) == 1 else []

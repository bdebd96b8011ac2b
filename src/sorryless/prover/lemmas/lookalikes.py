"""A function of the project's that is a library's in disguise inherits all that is known of it."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from sorryless.evaluate.formulas import BOOL, PROP, App, Clause, Term, Var, closed
from sorryless.lean.programs import Wish
from sorryless.prover.lemmas.vocabulary import Vocabulary

_MOST_ARGUMENTS = 3


def lookalike(
    vocabulary: Vocabulary, symbol: int, popular: Callable[[str], Sequence[str]]
) -> Clause | None:
    """`popular` gives the functions on a type that the imports have most theorems about."""
    info, tester = vocabulary.symbols[symbol], vocabulary.tester
    if not (info.is_recursive and 0 < len(info.args) <= _MOST_ARGUMENTS):
        return None
    variables = tuple(Var(f"x{index}", sort) for index, sort in enumerate(info.args))
    call = App(symbol, variables)
    types = [tester.sorts[sort] for sort in info.args]
    spaces = dict.fromkeys(["", *(t.name for t in types if t.name and not t.is_opaque)])
    for space in spaces:
        for other in _calls(vocabulary, popular(space), variables, info.result):
            if tester.sort_of(other) != info.result:
                other = vocabulary.apply("Decidable.decide", BOOL, other) or call
            equation = vocabulary.equation(call, other) if other != call else None
            if equation and tester.holds(closed(equation)):
                return closed(equation)
    return None


def _calls(
    vocabulary: Vocabulary, names: Sequence[str], variables: tuple[Var, ...], result: int
) -> Iterator[Term]:
    orders = list(itertools.permutations(variables))
    results = [PROP, BOOL] if result == BOOL else [result]
    choices = list(itertools.product(names, orders, results))
    wishes = [Wish(name=n, args=tuple(v.sort for v in order), result=r) for n, order, r in choices]
    for (_, order, _), found in zip(choices, vocabulary.wish_for(wishes), strict=True):
        if found is not None and not vocabulary.symbols[found].in_project:
            yield App(found, order)

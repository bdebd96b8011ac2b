"""A function of the project's that is a library's in disguise inherits all that is known of it."""

import itertools
from collections.abc import Iterator, Sequence

from sorryless.evaluate.formulas import (
    BOOL,
    PROP,
    App,
    Clause,
    Term,
    Var,
    closed,
    subterms,
    symbols_in,
    terms_of,
    variables_in,
)
from sorryless.lean.programs import Wish
from sorryless.prover.lemmas.conjecturing import Conjecture, Inquiry
from sorryless.prover.lemmas.vocabulary import Vocabulary

_MOST_ARGUMENTS = 3


def lookalikes(inquiry: Inquiry) -> Iterator[Conjecture | None]:
    """For the functions that the goal reaches, those that the others are made of first."""
    vocabulary, symbols = inquiry.vocabulary, inquiry.vocabulary.symbols
    reached = vocabulary.reach(symbols_in(*terms_of(inquiry.goal)))
    for name in dict.fromkeys(symbols[s].name for s in reversed(reached)):
        uses = [s for s in reached if symbols[s].name == name and vocabulary.is_own(s)]
        # One lemma must serve every type at which the function is used.
        general = uses if len(uses) == 1 else [s for s in uses if _is_generic(vocabulary, s)]
        if general and name not in vocabulary.settled:
            vocabulary.settled.add(name)
            symbol = min(general, key=lambda s: len(symbols[s].key))
            equation = _equation_for(vocabulary, symbol)
            yield equation and Conjecture(equation, 1.0, replaces=symbol, along=symbol)


def twins(inquiry: Inquiry) -> Iterator[Conjecture]:
    """A function may be one of the goal's own library calls, with that call's fixed arguments."""
    vocabulary, symbols = inquiry.vocabulary, inquiry.vocabulary.symbols
    calls = [t for term in terms_of(inquiry.goal) for t in subterms(term) if isinstance(t, App)]
    own = {
        c.symbol for c in calls if vocabulary.is_own(c.symbol) and symbols[c.symbol].is_recursive
    }
    for symbol in sorted(own):
        variables = tuple(Var(f"x{at}", sort) for at, sort in enumerate(symbols[symbol].args))
        for other in dict.fromkeys(calls):
            info, fixed = symbols[other.symbol], [not variables_in(arg) for arg in other.args]
            if info.in_project or info.result != symbols[symbol].result or not any(fixed):
                continue
            choices = (
                [arg] if is_fixed else [v for v in variables if v.sort == sort]
                for arg, is_fixed, sort in zip(other.args, fixed, info.args, strict=True)
            )
            for args in itertools.product(*choices):
                law = vocabulary.law(App(symbol, variables), App(other.symbol, args))
                if law and not inquiry.known.imply(law) and inquiry.holds(law):
                    yield Conjecture(law, 1.0, along=symbol)


def _is_generic(vocabulary: Vocabulary, symbol: int) -> bool:
    sorts, args = vocabulary.tester.sorts, vocabulary.symbols[symbol].args
    held = [field for arg in args for c in sorts[arg].constructors for field in c.fields]
    return any(sort is not None and sorts[sort].is_opaque for sort in (*args, *held))


def _equation_for(vocabulary: Vocabulary, symbol: int) -> Clause | None:
    """It is tested against the functions on its types that the imports have most theorems about."""
    info, tester = vocabulary.symbols[symbol], vocabulary.tester
    if not (info.is_recursive and 0 < len(info.args) <= _MOST_ARGUMENTS):
        return None
    variables = tuple(Var(f"x{index}", sort) for index, sort in enumerate(info.args))
    call = App(symbol, variables)
    types = [tester.sorts[sort] for sort in info.args]
    spaces = dict.fromkeys(["", *(t.name for t in types if t.name and not t.is_opaque)])
    for space in spaces:
        for other in _calls(vocabulary, vocabulary.popular(space), variables, info.result):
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

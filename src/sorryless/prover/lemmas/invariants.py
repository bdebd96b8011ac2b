"""A claim about a loop from one start is proved from any start that has the right property."""

from collections.abc import Iterator

from sorryless.evaluate.formulas import (
    App,
    Term,
    Var,
    closed,
    rewritten,
    subterms,
    variables_in,
)
from sorryless.prover.lemmas.conjecturing import Conjecture, Inquiry
from sorryless.prover.lemmas.vocabulary import Vocabulary
from sorryless.prover.search.shape import CONDITIONALS

_MOST_STARTS = 4


def invariants(inquiry: Inquiry) -> Iterator[Conjecture]:
    """With a variable for the start: as it is, or given the claim of the start, or a condition."""
    vocabulary, goal = inquiry.vocabulary, inquiry.goal
    if any(premise.variables or premise.premises for premise in goal.premises):
        return
    claim = (goal.conclusion, *(premise.conclusion for premise in goal.premises))
    parts = [part for term in claim for part in subterms(term) if isinstance(part, App)]
    if any(vocabulary.name(part) in CONDITIONALS for part in parts):
        return
    starts = dict.fromkeys(start for term in claim for start in _starts(vocabulary, term))
    for call, at, constant in list(starts)[:_MOST_STARTS]:
        if any(part.symbol == call.symbol and part != call for part in parts):
            continue  # This is a case of an induction that began from the fixed start.
        state = _put(call.args[at], constant, Var("start", vocabulary.tester.sort_of(constant)))
        general = App(call.symbol, (*call.args[:at], state, *call.args[at + 1 :]))
        conclusion, *facts = (_put(term, call, general) for term in claim)
        if general in (vocabulary.sides(conclusion) or ()):
            continue  # Exploration finds what the other side of an equation must become.
        at_start = (
            _put(conclusion, result, state)
            for result in _results(vocabulary, general, facts)
            if vocabulary.tester.sort_of(result) == vocabulary.tester.sort_of(state)
        )
        versions = [facts, *([*facts, fact] for fact in at_start if fact != conclusion)]
        found = next(
            filter(inquiry.holds, (closed(conclusion, *given) for given in versions)), None
        )
        if not found and not facts:
            found = inquiry.condition_for(conclusion)
        if found and not inquiry.known.imply(found):
            yield Conjecture(found, 0.9)


def _starts(vocabulary: Vocabulary, term: Term) -> Iterator[tuple[App, int, Term]]:
    """Each recursive call, with the place of an argument that is or holds a constant."""
    for call in subterms(term):
        if isinstance(call, Var) or not vocabulary.symbols[call.symbol].is_recursive:
            continue
        if not vocabulary.needs_lemmas(call):
            continue
        for at, arg in enumerate(call.args):
            sort = vocabulary.tester.sorts[vocabulary.tester.sort_of(arg)]
            is_record = isinstance(arg, App) and len(sort.constructors) == 1
            if not variables_in(arg) and sort.domain is None and not is_record:
                yield call, at, arg
            elif isinstance(arg, App) and is_record:
                parts = arg.args if vocabulary.symbols[arg.symbol].is_constructor else [arg]
                yield from ((call, at, part) for part in parts if not variables_in(part))


def _results(vocabulary: Vocabulary, call: App, facts: list[Term]) -> Iterator[Term]:
    """The call, and what a fact such as `call = some x` names its result."""
    yield call
    for fact in facts:
        left, right = vocabulary.sides(fact) or (None, None)
        if right and left == call:
            yield from variables_in(right)


def _put(term: Term, old: Term, new: Term) -> Term:
    return rewritten(term, lambda part: new if part == old else None)

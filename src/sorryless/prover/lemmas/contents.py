"""A function that only rearranges its arguments has the members and the counts that they have."""

from collections.abc import Iterator

from sorryless.evaluate.formulas import NAT, PROP, App, Term, Var, closed, symbols_in, terms_of
from sorryless.prover.lemmas.conjecturing import Conjecture, Inquiry
from sorryless.prover.lemmas.vocabulary import Vocabulary

_OF_MEMBERS = {"List.Pairwise", "List.Nodup"}
_OF_COUNTS = {"List.Perm", "List.isPerm"}


def contents(inquiry: Inquiry) -> Iterator[Conjecture | None]:
    """For the functions that the goal reaches, those that the others are made of first."""
    vocabulary, symbols = inquiry.vocabulary, inquiry.vocabulary.symbols
    reached = vocabulary.reach(symbols_in(*terms_of(inquiry.goal)))
    names = {symbols[symbol].name for symbol in reached}
    if not names & (_OF_MEMBERS | _OF_COUNTS):
        return
    for symbol in filter(vocabulary.is_own, reversed(reached)):
        info = symbols[symbol]
        if info.is_recursive and vocabulary.tester.sorts[info.result].name == "List":
            call = App(symbol, tuple(Var(f"x{at}", sort) for at, sort in enumerate(info.args)))
            for law in map(closed, _laws(vocabulary, call, names)):
                yield Conjecture(law, 0.97, along=symbol) if inquiry.holds(law) else None


def _laws(vocabulary: Vocabulary, call: App, names: set[str]) -> Iterator[Term]:
    sorts, items = vocabulary.tester.sorts, vocabulary.tester.sort_of(call)
    item = sorts[items].constructors[1].fields[0]
    if item is None or (whole := _joined(vocabulary, call, item)) is None:
        return
    x, sides = Var("x", item), []
    if names & _OF_MEMBERS:
        sides.append([vocabulary.apply("Membership.mem", PROP, e, x) for e in (call, whole)])
    if names & _OF_COUNTS:
        sides.append([vocabulary.apply("List.count", NAT, x, e) for e in (call, whole)])
    for left, right in sides:
        if left and right and (law := vocabulary.equation(left, right)):
            yield law


def _joined(vocabulary: Vocabulary, call: App, item: int) -> Term | None:
    """One list of the call's arguments that are items, or lists of them."""
    sort_of, items = vocabulary.tester.sort_of, vocabulary.tester.sort_of(call)
    lists = [arg for arg in call.args if sort_of(arg) == items]
    whole: Term | None = lists.pop() if lists else None
    for arg in (*reversed(lists), *(arg for arg in call.args if sort_of(arg) == item)):
        joiner = "List.cons" if sort_of(arg) == item else "HAppend.hAppend"
        whole = whole and vocabulary.apply(joiner, items, arg, whole)
    return whole

"""Changes for a lemma, a constructor or a definition whose parts now come in another order."""

from collections.abc import Iterator
from itertools import combinations, permutations

from sorryless.lean.wire import Span
from sorryless.source.body import Body
from sorryless.source.syntax import SyntaxNode, has_kind, span_of
from sorryless.source.text import Splice

_PAIRS = (("1", "2"), ("mp", "mpr"), ("left", "right"), ("inl", "inr"))
_TWINS = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}
_MOST_ARGUMENTS = 6


def reorderings(body: Body, offset: int) -> Iterator[list[Splice]]:
    step = _step_at(body, offset)
    inside = [node for node in body.nodes if step.has(node.span.start)]
    near = [node for node in inside if 1 < len(node.arguments) <= _MOST_ARGUMENTS]
    near.sort(key=lambda use: (not use.span.has(offset), abs(use.span.start - offset)))
    yield from _turned(body, inside, offset)
    yield from _cases_swapped(body, offset)
    for use in near:
        count = len(use.arguments)
        alike = [n for n in body.nodes if len(n.arguments) >= count and _name(n) == _name(use)]
        for order in _orders(count):
            yield from filter(None, [_permuted(alike, order), _permuted([use], order)])


def _name(use: SyntaxNode) -> str:
    """What takes the arguments, without its namespace. Tuples and `⟨...⟩` have no name."""
    return use.head.text.rpartition(".")[2] if use.head else ""


def _step_at(body: Body, offset: int) -> Span:
    """Goals that are left over are reported before their block, whose last step is to blame."""
    steps = [step.span for steps in body.blocks for step in steps if step.span.has(offset)]
    after = [steps[-1].span for steps in body.blocks if steps[0].span.start >= offset]
    if body.errors[offset].kind.endswith("unsolvedGoals") and after:
        return after[0]
    return steps[-1] if steps else span_of(body.tokens)


def _orders(count: int) -> list[tuple[int, ...]]:
    """The orders in which two have changed places or one has moved, the least change first."""

    def moved(order: tuple[int, ...]) -> int:
        return sum(place != index for place, index in enumerate(order))

    def is_one_move(order: tuple[int, ...]) -> bool:
        rests = ([index for index in order if index != one] for one in order)
        return any(rest == sorted(rest) for rest in rests)

    orders = list(permutations(range(count)))[1:]
    return sorted((order for order in orders if moved(order) == 2 or is_one_move(order)), key=moved)


def _permuted(uses: list[SyntaxNode], order: tuple[int, ...]) -> list[Splice]:
    """A use inside another's argument stays as it is, until the next round."""
    inner = [argument.span for use in uses for argument in use.arguments]
    outer = [use.arguments for use in uses if not any(s.has(use.span.start) for s in inner)]
    pairs = ((items[place], items[index]) for items in outer for place, index in enumerate(order))
    return [old.replaced_by(new.text) for old, new in pairs if old.text != new.text]


def _turned(body: Body, nodes: list[SyntaxNode], offset: int) -> Iterator[list[Splice]]:
    """Rewrites the other way, and the other side of a pair."""
    rules = [node for node in nodes if has_kind(node, "rwRule", "simpLemma")]
    for rule in sorted(rules, key=lambda rule: not rule.span.has(offset))[:4]:
        term = rule.last.text
        yield [rule.replaced_by(f"← {term}" if term == rule.text else term)]
    sides = []
    for token in (node for node in nodes if not node.kind):
        stem, dot, last = token.text.rpartition(".")
        if last in _TWINS and (dot or body.site.source.line_before(token.span.start)[-1:] == "."):
            sides.append(token.replaced_by(stem + dot + _TWINS[last]))
    if sides:
        yield sides
        yield from ([side] for side in sides)


def _cases_swapped(body: Body, offset: int) -> Iterator[list[Splice]]:
    """The cases of a functional induction are numbered in the order of the definition."""
    around = [node.cases for node in body.nodes if node.cases and node.span.has(offset)]
    for cases in around[-1:]:
        names = [pattern.head for case in cases for pattern in case.first.items if pattern.head]
        for one, other in combinations(names, 2):
            if one.text.startswith("case"):
                yield [one.replaced_by(other.text), other.replaced_by(one.text)]

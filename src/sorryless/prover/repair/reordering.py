"""Changes for a lemma, a constructor or a definition whose parts now come in another order."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, permutations

from sorryless.lean.wire import Span, Syntax
from sorryless.source.body import Body, has_kind, replacing, span_of
from sorryless.source.text import Splice

_PAIRS = (("1", "2"), ("mp", "mpr"), ("left", "right"), ("inl", "inr"))
_TWINS = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}
_MOST_ARGUMENTS = 6


@dataclass(frozen=True)
class _Use:
    """What follows a name, in a term or in a case of an induction."""

    name: str
    span: Span
    items: list[Syntax]


def reorderings(body: Body, offset: int) -> Iterator[list[Splice]]:
    step = _step_at(body, offset)
    inside = [node for node in body.nodes if step.has(node.span.start)]
    uses = list(_uses(body))
    near = [use for use in uses if step.has(use.span.start) and len(use.items) <= _MOST_ARGUMENTS]
    near.sort(key=lambda use: (not use.span.has(offset), abs(use.span.start - offset)))
    yield from _turned(body, inside, offset)
    yield from _cases_swapped(body, offset)
    for use in near:
        alike = [u for u in uses if u.name == use.name and len(u.items) >= len(use.items)]
        for order in _orders(len(use.items)):
            yield from filter(None, [_permuted(body, alike, order), _permuted(body, [use], order)])


def _step_at(body: Body, offset: int) -> Span:
    """Goals that are left over are reported before their block, whose last step is to blame."""
    blocks = list(body.sequences())
    steps = [step.span for steps in blocks for step in steps if step.span.has(offset)]
    after = [steps[-1].span for steps in blocks if steps[0].span.start >= offset]
    if body.errors[offset].kind.endswith("unsolvedGoals") and after:
        return after[0]
    return steps[-1] if steps else span_of(body.tokens)


def _uses(body: Body) -> Iterator[_Use]:
    for node in body.nodes:
        if has_kind(node, "app"):
            name, items = body.of(node.parts[0]), body.items(node.parts[1])
        elif has_kind(node, "anonymousCtor", "tuple") and node.parts[1].kind:
            name, items = "⟨⟩", body.items(node.parts[1])
        elif has_kind(node, "inductionAltLHS") and len(node.parts) > 2:
            name, items = body.of(node.parts[1]), body.items(node.parts[2])
        else:
            continue
        yield _Use(name.rpartition(".")[2], node.span, items)


def _orders(count: int) -> list[tuple[int, ...]]:
    """Those in which two have changed places, or one has moved; the least change first."""

    def moved(order: tuple[int, ...]) -> int:
        return sum(place != index for place, index in enumerate(order))

    def is_one_move(order: tuple[int, ...]) -> bool:
        rests = ([index for index in order if index != one] for one in order)
        return any(rest == sorted(rest) for rest in rests)

    orders = list(permutations(range(count)))[1:]
    return sorted((order for order in orders if moved(order) == 2 or is_one_move(order)), key=moved)


def _permuted(body: Body, uses: list[_Use], order: tuple[int, ...]) -> list[Splice]:
    """A use inside another's argument stays as it is, until the next round."""
    outer = [u for u in uses if not any(i.span.has(u.span.start) for o in uses for i in o.items)]
    return [
        replacing(use.items[place], body.of(use.items[index]))
        for use in outer
        for place, index in enumerate(order)
        if body.of(use.items[place]) != body.of(use.items[index])
    ]


def _turned(body: Body, nodes: list[Syntax], offset: int) -> Iterator[list[Splice]]:
    """Rewrites the other way, and the other side of a pair."""
    rules = [node for node in nodes if has_kind(node, "rwRule", "simpLemma")]
    for rule in sorted(rules, key=lambda rule: not rule.span.has(offset))[:4]:
        term = body.of(rule.parts[-1])
        yield [replacing(rule, f"← {term}" if term == body.of(rule) else term)]
    sides = []
    for token in (node for node in nodes if not node.kind):
        stem, dot, last = body.of(token).rpartition(".")
        if last in _TWINS and (dot or body.site.source.line_before(token.span.start)[-1:] == "."):
            sides.append(replacing(token, stem + dot + _TWINS[last]))
    if sides:
        yield sides
        yield from ([side] for side in sides)


def _cases_swapped(body: Body, offset: int) -> Iterator[list[Splice]]:
    """The cases of a functional induction are numbered in the order of the definition."""
    around = [n for n in body.nodes if has_kind(n, "inductionAlts") and n.span.has(offset)]
    for cases in around[-1:]:
        sides = (n for case in cases.parts[-1].parts for n in case.parts[0].parts)
        names = [side.parts[1] for side in sides if len(side.parts) > 1]
        for one, other in combinations(names, 2):
            if body.of(one).startswith("case"):
                yield [replacing(one, body.of(other)), replacing(other, body.of(one))]

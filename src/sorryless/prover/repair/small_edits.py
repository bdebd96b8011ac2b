"""The small edits that a person would try first, made one after another while they help."""

from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import chain, combinations, permutations

from sorryless.lean.connection import WorkerFault
from sorryless.lean.wire import Span
from sorryless.prover.context import Context
from sorryless.source.body import Body
from sorryless.source.syntax import SyntaxNode, dropping, has_kind, renamed, span_of
from sorryless.source.text import Splice

Change = list[Splice]

_UNKNOWN_NAME = ("lean.unknownIdentifier", "lean.invalidField", "lean.invalidDottedIdent")
_LEFTOVERS = "Tactic.unsolvedGoals"
_MOST_TRIES = 40

_MOST_NAMES = 14
_LIKELY = 0.7
_PAIRS = (("1", "2"), ("mp", "mpr"), ("left", "right"), ("inl", "inr"))
_TWINS = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}
_MOST_ARGUMENTS = 6


class Renaming:
    """Finds the present names of the constants that one broken proof uses."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._lean = context.lean
        self._goal = context.site.statement(context.lean)

    def deprecated(self, body: Body) -> list[Splice]:
        """Each deprecated name, replaced by the one that its deprecation gives."""
        names = [token for token in body.tokens if token.is_name]
        texts = sorted({name.text for name in names})
        meanings = self._lean.meanings(self._goal, texts) if self._goal else {}
        found = ((name, meanings.get(name.text)) for name in names)
        return [name.replaced_by(new.successor) for name, new in found if new and new.successor]

    def successors(self, body: Body, offset: int) -> tuple[list[Change], list[Change]]:
        """Changes to every use of the unknown name there: the likely ones, and then the rest."""
        token = next((t for t in body.tokens if t.span.stop > offset and t.text != "."), None)
        if token is None or self._goal is None:
            return [], []
        # In `h.name` and `.name` the type supplies the namespace.
        is_field = token.span.start != offset or body.site.source.line_before(offset).endswith(".")
        old = body.site.source.between(max(offset, token.span.start), token.span.stop)
        old = old.partition(".")[0] if is_field else old
        scores = self._scores(old.rpartition(".")[2])
        likely: list[Change] = []
        unlikely: list[Change] = []
        for constant in self._lean.describe(self._goal, [*scores]):
            new = constant.name.rpartition(".")[2] if is_field else constant.written
            uses = ((t, renamed(t.text, old, new)) for t in body.tokens if t.is_name)
            if change := [use.replaced_by(text) for use, text in uses if text != use.text]:
                (likely if scores[constant.name] >= _LIKELY else unlikely).append(change)
        return likely, unlikely

    def _scores(self, old: str) -> dict[str, float]:
        """The best candidates with their likeness to `old`. Sharing the goal's symbols helps."""
        assert self._goal is not None
        symbols = frozenset(self._lean.inspect(self._goal).symbols)
        entries = self._context.premises.namesakes(old)
        own = (c for c in self._lean.describe(self._goal, sorted(symbols)) if c.in_project)
        definitions = [constant for constant in own if constant.kind != "theorem"]
        nearness = {name: 0.6 for d in definitions for name in d.constructors or [d.name]}
        for entry in entries:
            shared = len(entry.symbols & symbols) / len(entry.symbols | symbols or {""})
            nearness[entry.name] = 0.3 * entry.in_project + 0.6 * shared
        likeness = {name: _likeness(old, name.rpartition(".")[2]) for name in nearness}
        ranked = sorted(nearness, key=lambda name: -likeness[name] - nearness[name])
        return {name: likeness[name] for name in ranked[:_MOST_NAMES]}


def _likeness(old: str, new: str) -> float:
    """Words count in any order, as a change of style moves them."""
    first, second = (set(name.lower().split("_")) for name in (old, new))
    by_words = 2 * len(first & second) / (len(first) + len(second))
    return max(by_words, SequenceMatcher(None, old, new).ratio())


def with_small_edits(context: Context, body: Body) -> Body:
    """The best version that the budget finds. It may still have errors."""
    with suppress(WorkerFault):  # An edit made Lean hang or crash, and search still has its turn.
        renaming = Renaming(context)
        if successors := renaming.deprecated(body):
            followed = body.variant(body.edited(successors))
            body = followed if len(followed.errors) <= len(body.errors) else body
        while body.errors and (better := _improved(context, body, renaming)):
            body = better
    return body


def _improved(context: Context, body: Body, renaming: Renaming) -> Body | None:
    """Unknown names come first, and goals left over last: those may follow from the others."""
    errors, seen = body.errors, {body.text}
    for offset in sorted(errors, key=lambda at: (errors[at].kind == _LEFTOVERS, at)):
        best, tries = body, 0
        for change in _changes(body, offset, renaming):
            if not best.errors or tries == _MOST_TRIES or context.budget.remaining <= 0:
                break
            if (text := body.edited(change)) not in seen:
                seen.add(text)
                tries += 1
                variant = body.variant(text)
                if _is_better(variant, best, is_shorter=not change[0].new):
                    best = variant
        if best is not body:
            return best
    return None


def _is_better(new: Body, old: Body, *, is_shorter: bool) -> bool:
    """A block stops at its first error, so one that fails on a later line has got further."""
    if not all(site.target.parses for site in new.draft.sites):
        return False
    if len(new.errors) != len(old.errors):
        return len(new.errors) < len(old.errors) and not (is_shorter and _has_leftovers(new, old))
    lines = [sorted(error.line for error in body.errors.values()) for body in (new, old)]
    return not is_shorter and lines[0] > lines[1]


def _has_leftovers(new: Body, old: Body) -> bool:
    counts = [sum(error.kind == _LEFTOVERS for error in b.errors.values()) for b in (new, old)]
    return counts[0] > counts[1]


def _changes(body: Body, offset: int, renaming: Renaming) -> Iterator[Change]:
    """The changes that may remove the error there, the likeliest first."""
    if body.errors[offset].kind.startswith(_UNKNOWN_NAME):
        likely, unlikely = renaming.successors(body, offset)
        return chain(likely, _drops(body, offset), unlikely)
    return chain(_reorderings(body, offset), _drops(body, offset))


def _drops(body: Body, offset: int) -> Iterator[Change]:
    """Removes a step, or a lemma in a list, that has nothing left to do."""
    lists = [*body.blocks]
    for node in body.nodes:
        if node.listed and not node.is_list_literal:
            lists.append(node.listed)
            if len(node.listed) == 1 and node.span.has(offset) and not has_kind(node, "rwRuleSeq"):
                yield [Splice(node.span.start - 1, node.span.stop, b"")]
    places = [
        (items, index)
        for items in lists
        for index, item in enumerate(items)
        if len(items) > 1 and item.span.has(offset)
    ]
    places.sort(key=lambda place: -place[0][place[1]].span.start)
    yield from ([dropping(*place)] for place in places[:2])


def _reorderings(body: Body, offset: int) -> Iterator[Change]:
    """For a lemma, a constructor or a definition whose parts now come in another order."""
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


def _turned(body: Body, nodes: list[SyntaxNode], offset: int) -> Iterator[Change]:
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


def _cases_swapped(body: Body, offset: int) -> Iterator[Change]:
    """The cases of a functional induction are numbered in the order of the definition."""
    around = [node.cases for node in body.nodes if node.cases and node.span.has(offset)]
    for cases in around[-1:]:
        names = [pattern.head for case in cases for pattern in case.first.items if pattern.head]
        for one, other in combinations(names, 2):
            if one.text.startswith("case"):
                yield [one.replaced_by(other.text), other.replaced_by(one.text)]

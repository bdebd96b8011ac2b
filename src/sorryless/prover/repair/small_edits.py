"""The small edits that a person would try first, made one after another while they help."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from sorryless.lean.connection import WorkerFault
from sorryless.prover.context import Context
from sorryless.prover.repair.renaming import Renaming
from sorryless.prover.repair.reordering import reorderings
from sorryless.source.body import Body
from sorryless.source.syntax import dropping, has_kind
from sorryless.source.text import Splice

_UNKNOWN_NAME = ("lean.unknownIdentifier", "lean.invalidField", "lean.invalidDottedIdent")
_LEFTOVERS = "Tactic.unsolvedGoals"
_MOST_TRIES = 40

Change = list[Splice]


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
    return chain(reorderings(body, offset), _drops(body, offset))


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

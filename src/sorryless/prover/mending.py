"""Letting search close the places where a model's proof or a user's hint fails."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sorryless.lean.wire import Hole
from sorryless.prover.context import Context
from sorryless.source.body import Drafted
from sorryless.source.proposal import Proposal, edits_for
from sorryless.source.site import Site
from sorryless.source.text import Splice

Closer = Callable[[Site, float], Proposal | None]
"""Searches at the holes of a draft, for that many seconds."""

_HOLE_SECONDS = 5.0

# One hole may take this much of what is left, so that there is always some for the next.
_HOLE_SHARE = 1 / 3


@dataclass(frozen=True)
class Mended:
    """`left` are the goals of the holes that search could not close."""

    proposal: Proposal
    left: tuple[str, ...]


def mended(context: Context, draft: Drafted, close: Closer) -> Mended | None:
    """None if it fails where no hole can stand, or if nothing of it would be left."""
    holed = draft.with_holes_for_failures()
    if holed is None or _is_only_holes(holed.proposal):
        return None
    splices: list[Splice] = []
    left: list[str] = []
    for site, hole in holed.holes:
        if holed.piece_at(hole.span.start) is None:
            continue  # It is the author's, and not one of those to fill.
        goals = site.goals(context.lean, hole)
        if false := [goal for goal in goals if context.looks_false(goal)]:
            left += (f"-- Tests suggest that this is false.\n{goal.text}" for goal in false)
        elif splice := _closed(context, close, holed, site, hole):
            splices.append(splice)
        else:
            left += dict.fromkeys(hole.goals)
    proposal = holed.spliced(splices)
    return Mended(proposal, tuple(left)) if proposal else None


def _closed(
    context: Context, close: Closer, draft: Drafted, site: Site, hole: Hole
) -> Splice | None:
    alone = replace(site, target=site.target.with_only([hole]))
    seconds = min(_HOLE_SECONDS, _HOLE_SHARE * context.budget.remaining)
    if not (hole.is_proof and hole.is_one_token and (found := close(alone, seconds))):
        return None
    (edit,) = edits_for(site.source, alone.target, found)
    # An edit may take in the blank before its hole, which can be the author's.
    start = hole.span.start if draft.piece_at(edit.start) is None else edit.start
    return Splice(start, edit.stop, edit.text.encode())


def _is_only_holes(proposal: Proposal) -> bool:
    words = " ".join([proposal.body or "", *proposal.fills]).replace("(", " ").replace(")", " ")
    return not proposal.helpers and set(words.split()) <= {"by", "exact", "sorry", "admit"}

"""The user's answer, tried as the first steps of a proof."""

from collections.abc import Iterator

from sorryless.judge.demands import plain_text
from sorryless.lean.wire import Hole
from sorryless.prover.context import Context
from sorryless.prover.mending import Mended, mended
from sorryless.source.body import Drafted
from sorryless.source.proposal import Proposal, edits_for

_READING_SECONDS = 10


def following_hint(context: Context, hint: str) -> Iterator[Proposal]:
    """If it is no proof, the judge says so and search goes on."""
    yield as_fills(context, hint)
    if (found := after_hint(context, hint)) and not found.left:
        yield found.proposal


def as_fills(context: Context, hint: str) -> Proposal:
    return Proposal(fills=tuple(_as_fill(hint, hole) for hole in context.site.target.holes))


def after_hint(context: Context, hint: str) -> Mended | None:
    """Searches at the goals that it leaves. None if Lean accepts no step of it."""
    site, proposal = context.site, as_fills(context, hint)
    edits = edits_for(site.source, site.target, proposal)
    if plain_text(context.lean.read(site.target.command, edits, _READING_SECONDS, site.draft)):
        return None
    return mended(context, Drafted(context.lean, site, proposal), context.solve)


def _as_fill(hint: str, hole: Hole) -> str:
    column = hole.column if hole.is_tactic else hole.column + len("by ")
    script = hint.strip().removeprefix("by ").replace("\n", "\n" + " " * column)
    return script if hole.is_tactic else f"by {script}"

"""A hole for a witness inside a proof: a term is tried in it, and the other holes are proved."""

from collections.abc import Iterator

from sorryless.lean.wire import Hole
from sorryless.prover.context import Context
from sorryless.prover.rules.target import likely_witnesses
from sorryless.prover.search.runner import TacticRunner
from sorryless.prover.search.shape import Shape
from sorryless.prover.search.theory import Theory
from sorryless.source.proposal import Proposal
from sorryless.source.text import Splice

_SHARE = 0.25  # Of the time that is left, for the proofs about one term.


def with_witness(context: Context, runner: TacticRunner, hole: Hole) -> list[Proposal]:
    lean, site = context.lean, context.site
    for term in _terms(context, runner, hole):
        seconds, fill = _SHARE * runner.remaining(), f"exact {term}" if hole.is_tactic else term
        text = site.own_text([Splice(hole.span.start, hole.span.stop, fill.encode())])
        drafts = site.drafted(lean, text)
        draft = drafts[min(site.target.member, len(drafts) - 1)]
        if draft.target.errors or len(draft.target.holes) != len(site.target.holes) - 1:
            continue
        claims = (g for h in draft.target.holes if not h.is_witness for g in draft.goals(lean, h))
        if any(map(context.looks_false, claims)):
            continue
        rest = context.solve(draft, seconds) if draft.target.holes else Proposal()
        if rest is not None:
            return [Proposal(fills=(*rest.fills[: hole.index], fill, *rest.fills[hole.index :]))]
    return []


def _terms(context: Context, runner: TacticRunner, hole: Hole) -> Iterator[str]:
    """They are taken from the goal of the hole that follows, which says what is wanted."""
    holes = context.site.target.holes
    goal = context.site.goals(context.lean, holes[min(hole.index + 1, len(holes) - 1)])[0]
    for term in likely_witnesses(Shape(runner.view(goal), Theory(context, runner, goal, []))):
        if "sorry" not in term:
            yield f"({term})" if " " in term else term

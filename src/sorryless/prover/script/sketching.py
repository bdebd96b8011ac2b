"""From failed searches to a sketch that Lean accepts, and the goals that it leaves."""

from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace

from sorryless.evaluate.hunt import Hunt
from sorryless.evaluate.rationals import FractionHunt
from sorryless.judge.demands import new_errors
from sorryless.lean.connection import WorkerFault
from sorryless.lean.wire import Goal, Hole
from sorryless.prover.context import Context
from sorryless.prover.script.polish import Polisher
from sorryless.prover.script.proof import Style, render
from sorryless.prover.search.outline import HOLE, Outline
from sorryless.prover.search.search import Search
from sorryless.results import StuckGoal, Tested
from sorryless.source.body import Drafted
from sorryless.source.headway import Headway
from sorryless.source.layout import layouts
from sorryless.source.proposal import Proposal

_MOST_SHOWN = 2
_TESTS = 200
_EXPORT_SECONDS = 1.0
_MOST_OVERRUN_SECONDS = 0.5
# Every hypothesis is named, so that the user can refer to it.
_STYLES = Style(names_all=True), Style(names_all=True, binds=False)


def headway(
    context: Context, fills: Sequence[str], failed: Mapping[Hole, Search], solved: Set[str]
) -> Headway | None:
    """`fills` has those of the holes that are solved, and `solved` the keys of such goals."""
    outlines = {hole: search.outline for hole, search in failed.items() if search.outline}
    bare = {hole: Outline(search.root.goal) for hole, search in failed.items()}
    tries = [(fills, outlines, style) for style in _STYLES]
    with suppress(WorkerFault):  # A sketch is not worth losing a fill for.
        for kept, chosen, style in (*tries, ([""] * len(fills), bare, _STYLES[0])):
            if context.budget.remaining < -_MOST_OVERRUN_SECONDS:
                break
            scripts = {
                hole: render(outline.proof(_polisher(failed[hole]).trimmed), style)
                for hole, outline in chosen.items()
            }
            if found := _checked(context, kept, chosen, scripts, solved):
                return found
    return None


def _polisher(search: Search) -> Polisher:
    return Polisher(search.theory.runner, search.theory)


def _checked(
    context: Context,
    fills: Sequence[str],
    outlines: Mapping[Hole, Outline],
    scripts: Mapping[Hole, list[str]],
    solved: Set[str],
) -> Headway | None:
    """None if Lean does not accept the sketch, or if a goal that it leaves tests false."""
    site, holes = context.site, context.site.target.holes
    laid_out = {hole: _fill(context, hole, script) for hole, script in scripts.items()}
    texts = tuple(
        laid_out.get(hole, fill) or str(HOLE) for hole, fill in zip(holes, fills, strict=True)
    )
    draft = Drafted(context.lean, site, Proposal(fills=texts))
    if new_errors(site.target.errors, draft.sites[0].target.errors):
        return None
    own = [pair for pair in draft.holes if draft.piece_at(pair[1].span.start) is not None]
    left = [
        (text, goal)
        for s, h in own
        for text, goal in zip(h.goals, s.goals(context.lean, h), strict=True)
        if goal.key not in solved
    ]
    goals = [*_tested(context, sorted(left, key=lambda pair: len(pair[0]))[:_MOST_SHOWN])]
    if not goals or len(goals) < min(len(left), _MOST_SHOWN):
        return None
    if all(script == [str(HOLE)] for script in scripts.values()) and not any(fills):
        return Headway(tuple(goals))
    progress = sum(outline.progress for outline in outlines.values()) / len(holes)
    sketch = replace(draft.proposal, is_partial=True, is_sketch=True)
    return Headway(tuple(goals), sketch, progress=progress)


def _fill(context: Context, hole: Hole, script: list[str]) -> str:
    return str(HOLE) if script == [str(HOLE)] else layouts(context.site.source, hole, script)[0]


def _tested(context: Context, goals: Sequence[tuple[str, Goal]]) -> Iterator[StuckGoal]:
    """Those of the goals that no test refutes."""

    def go_on() -> bool:
        return context.budget.remaining > -_MOST_OVERRUN_SECONDS

    for text, goal in goals:
        tested = Tested(0, "it cannot be put in a form that runs")
        if formula := context.tester.formula(goal, _EXPORT_SECONDS, "counterexamples"):
            hunt = Hunt(context.tester, goal, formula)
            if not all(example.is_guess for example in hunt.counterexamples(_TESTS, go_on)):
                continue
            tested = hunt.tested
        if not tested.cases:
            fractions = FractionHunt(context.lean.inspect(goal))
            if fractions.has_reals and next(fractions.counterexamples(go_on), None) is None:
                tested = fractions.tested or tested
        yield StuckGoal(text, tested)

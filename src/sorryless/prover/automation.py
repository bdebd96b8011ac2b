"""The built-in prover: best-first search at each hole, with the lemmas that exist already."""

from collections.abc import Iterator

from sorryless.lean.wire import Goal, Hole
from sorryless.prover.context import Context
from sorryless.prover.script.filling import Solved, fill_holes, restarting, search_with
from sorryless.prover.search.runner import Runner
from sorryless.prover.search.search import Search
from sorryless.prover.search.theory import Theory
from sorryless.source.proposal import Proposal


def automation(context: Context) -> Iterator[Proposal]:
    if context.hint:
        yield Proposal(fills=tuple(_as_fill(context.hint, h) for h in context.site.target.holes))

    def attempt(runner: Runner) -> list[Proposal]:
        def solve(goal: Goal) -> Solved | None:
            search = Search(runner, Theory(context, runner, goal), goal)
            return search_with(context, search, search.run)

        return fill_holes(context, runner, solve)

    yield from restarting(context, attempt)


def _as_fill(hint: str, hole: Hole) -> str:
    """The user's answer may be a proof. If it is not, the judge says so and search goes on."""
    script = hint.strip().removeprefix("by ").replace("\n", "\n" + " " * hole.column)
    return script if hole.is_tactic else f"by {script}"

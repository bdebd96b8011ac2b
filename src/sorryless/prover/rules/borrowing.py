"""The strategy: the built-in search, with moves from the library and from the proofs above."""

from collections.abc import Iterator

from sorryless.lean.wire import Goal
from sorryless.prover.context import Context
from sorryless.prover.rules.precedents import precedents
from sorryless.prover.rules.repertoire import Repertoire
from sorryless.prover.script.filling import Solved, fill_holes, restarting, search_with
from sorryless.prover.search.runner import Runner
from sorryless.prover.search.search import Search
from sorryless.prover.search.theory import Theory
from sorryless.source.proposal import Proposal

# For a goal about the project's own recursion, this much is left for inventing lemmas.
_FOR_INVENTION = 0.35


def library(context: Context) -> Iterator[Proposal]:
    def attempt(runner: Runner) -> list[Proposal]:
        def solve(goal: Goal) -> Solved | None:
            theory, view = Theory(context, runner, goal), runner.view(goal)
            above = precedents(context, goal, view)
            if any(c.is_recursive for c in theory.definitions(view) + theory.predicates(view)):
                if not above:
                    return None
                runner.reserve = _FOR_INVENTION * context.budget.seconds
            search = Search(runner, theory, goal, Repertoire(theory, view, above))
            return search_with(context, search, search.run)

        return fill_holes(context, runner, solve)

    yield from restarting(context, attempt)

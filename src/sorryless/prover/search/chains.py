"""Asking the worker for a chain of theorems that closes a goal. `docs/chains.md` has the method."""

from sorryless.lean.wire import ChainRequest, Goal
from sorryless.prover.search.theory import Theory

_RANKED = 400

# In the worker's units: the likeliest theorem, each step down in the logarithm of its odds, and
# the equations of a definition.
_LEAST_COST, _COST_OF_ODDS, _DEFINITION_COST = 5, 7, 30


def script_for(
    theory: Theory, goal: Goal, finishers: tuple[str, ...], heartbeats: int
) -> str | None:
    """It is slow to ask whether a theorem may be used, so that is asked only of a chain's."""
    while chain := theory.runner.chain(goal, request(theory, goal, finishers), heartbeats):
        if not (refused := theory.refused(chain.constants)):
            return chain.script
        theory.barred |= refused
    return None


def request(theory: Theory, goal: Goal, finishers: tuple[str, ...]) -> ChainRequest:
    view = theory.view(goal)
    odds = theory.context.premises.odds(theory.to_rank_by(view.symbols))
    ranked = [(name, round(_LEAST_COST - _COST_OF_ODDS * min(own, 0))) for name, own in odds]
    definitions = [(definition.name, _DEFINITION_COST) for definition in theory.stated(view)]
    return ChainRequest((*ranked[:_RANKED], *definitions), tuple(sorted(theory.barred)), finishers)

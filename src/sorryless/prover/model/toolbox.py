"""The tools of the built-in prover, which the MCP server has too."""

from sorryless.prover.model import actions
from sorryless.prover.model.action import Action
from sorryless.prover.model.drafting import RunLean, TryTactics

PROVER_ACTIONS: tuple[type[Action], ...] = (
    actions.CheckProof,
    TryTactics,
    actions.SearchLemmas,
    actions.ShowDeclaration,
    actions.Evaluate,
    actions.ProveSubgoal,
    actions.StateLemmas,
    actions.KeepNote,
)

DRAFTING_ACTIONS: tuple[type[Action], ...] = (RunLean, actions.TestStatement)
"""These need a place in a file, and no theorem."""

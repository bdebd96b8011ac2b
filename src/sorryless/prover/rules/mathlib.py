"""Steps by Mathlib's tactics for rings, fields and orders, where a file has them."""

from collections.abc import Iterator

from sorryless.lean.wire import Term
from sorryless.prover.rules.rule import AMPLE, Move, OpenGoal, Phase, RuleList, Trait
from sorryless.prover.script.proof import Tactic
from sorryless.prover.search.theory import ORDER

PRODUCTS = {"HMul.hMul", "HPow.hPow"}
QUOTIENTS = {"HDiv.hDiv", "Inv.inv"}
CASTS = {"Nat.cast", "Int.cast", "Rat.cast"}

RULES = RuleList()


@RULES.add(Phase.UNSAFE, Trait.REARRANGES)
def ring_step(goal: OpenGoal) -> Iterator[Move]:
    tactics = goal.theory.tactics
    if "field_simp" in tactics and (quotients := QUOTIENTS & goal.symbols):
        yield Move(Tactic("field_simp", at=goal.location_of(quotients)), AMPLE, may_lose=False)
    if "norm_num" in tactics and (casts := CASTS & goal.symbols):
        yield Move(Tactic("push_cast", at=goal.location_of(casts)), may_lose=False)
    if "gcongr" in tactics and goal.view.target.name in ORDER:
        yield Move("gcongr", AMPLE, may_lose=True)


def lower_first(comparison: Term, *, is_turned: bool = False) -> tuple[Term, ...]:
    """The sides of a comparison, whichever way round it is written, or else turned round."""
    return comparison.args[:: -1 if comparison.name.startswith("G") != is_turned else 1]

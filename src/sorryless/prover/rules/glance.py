"""Rules for a first look at a goal, which most holes need no more than. They look nothing up."""

from collections.abc import Iterator

from sorryless.prover.rules.rule import QUICK, Move, OpenGoal, Phase, RuleList, Trait
from sorryless.prover.script.proof import Tactic, for_simp, written

RULES = RuleList()
RULES.add_tactic("quick_simp", Phase.CLOSING, Move("simp", QUICK // 2))


@RULES.add(Phase.CLOSING, Trait.IS_SLOW)
def quick_simp_all(goal: OpenGoal) -> Iterator[Move]:
    own = for_simp(goal.theory.definitions(goal.view, depth=1))
    if own or goal.facts:
        yield Move(Tactic("simp_all", own), QUICK // 2)


@RULES.add(Phase.CLOSING, Trait.IS_SLOW)
def quick_grind(goal: OpenGoal) -> Iterator[Move]:
    yield Move("grind", QUICK)
    if own := written(goal.theory.definitions(goal.view, depth=1)):
        yield Move(Tactic("grind", own), QUICK)

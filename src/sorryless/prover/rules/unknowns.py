"""Rules for a goal with an unknown, such as a middle term or a witness. They may settle it.

The goals that share the unknown wait behind it, and are searched apart once none is left.
"""

from collections.abc import Iterator

from sorryless.prover.rules.rule import QUICK, Move, OpenGoal, Phase, RuleList
from sorryless.prover.script.proof import Form, Tactic, written

_MOST_FACTS = 8

RULES = RuleList()
RULES.add_tactic("settle_by_rfl", Phase.CLOSING, Move("rfl", QUICK // 2))


@RULES.add(Phase.CLOSING)
def settle_by_fact(goal: OpenGoal) -> Iterator[Move]:
    """Each is named, since `assumption` would take the first that fits, right or wrong."""
    head = goal.view.head
    for rank, fact in enumerate([f for f in reversed(goal.facts) if f.head == head][:_MOST_FACTS]):
        yield Move(f"exact {fact.name}", QUICK // 4, rank=rank)


@RULES.add(Phase.UNSAFE)
def settle_by_rule(goal: OpenGoal) -> Iterator[Move]:
    head = goal.theory.constant(goal.view.head)
    if goal.view.target.is_binder:
        yield Move(Tactic("intros", form=Form.INTRO), way=0)
    elif head and head.name != "Eq":
        rules = written(goal.theory.constants(head.constructors))
        yield from (Move(f"apply {name}", QUICK // 2, way=0) for name in rules)
    general = (fact.name for fact in goal.facts if fact.type.is_binder)
    yield from (Move(f"apply {name}", QUICK // 2, way=1) for name in general)
    cited = [c for c in goal.learned.cited if c.kind == "theorem" and goal.view.head in c.calls]
    about = [c for c in goal.theory.project if goal.view.head in c.calls]
    if goal.view.head != "Eq":
        yield from (Move(f"apply {name}", QUICK // 2, way=2) for name in written(cited + about))

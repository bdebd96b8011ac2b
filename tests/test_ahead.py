"""Tactics that run on free cores before search asks for them."""

import math
from types import SimpleNamespace

import pytest
from hypothesis import given, strategies as st

from sorryless.lean.connection import WorkerTimeout
from sorryless.lean.wire import Attempt, Outcome
from sorryless.prover.rules.closing import grind
from sorryless.prover.script.proof import Tactic
from sorryless.prover.search.tree import GoalNode, PricedMove, SearchStep

pytestmark = pytest.mark.fast

TEXT = """\
import Lean
open Lean Elab Tactic
elab "endless" : tactic => do repeat Core.checkInterrupted
example (p q : Prop) (h : p) (k : q) : p ∧ q := sorry
"""


def test_an_expected_tactic_has_its_usual_outcome_and_one_without_end_can_be_stopped(folder):
    folder.write("T.lean", TEXT)
    with folder.opened("T.lean") as (session, snapshot):
        *_, target = snapshot.declarations.values()
        (goal,) = session.goals(target, target.holes[0])
        pid, tactics = session.pid, ["constructor", "omega", "exact ⟨h, k⟩"]
        alone = [session.tactic(goal, tactic, 0, math.inf) for tactic in tactics]
        for endless in (["endless"], ["endless", "skip; endless"], []):
            session.expect([Attempt(goal.id, tactic, 0) for tactic in endless + tactics], 2)
            if endless:
                with pytest.raises(WorkerTimeout):
                    session.tactic(goal, "endless", 0, 0.05)
            for tactic, known in zip(tactics, alone, strict=True):
                outcome = session.tactic(goal, tactic, 0, math.inf)
                assert (outcome.failure, outcome.used) == (known.failure, known.used)
                assert [g.key for g in outcome.goals] == [g.key for g in known.goals]
        assert session.pid == pid


costs = st.lists(st.integers(0, 20).map(lambda n: n / 10), max_size=3)
trees = st.recursive(
    st.tuples(costs, st.just([])),
    lambda inner: st.tuples(costs, st.lists(st.lists(inner, min_size=1, max_size=2), max_size=2)),
    max_leaves=6,
)


def grown(tree, parent=None):
    node = GoalNode(SimpleNamespace(), parent)
    node.queue(PricedMove(grind, Tactic(f"t{at}"), 1, cost, 0) for at, cost in enumerate(tree[0]))
    for children in tree[1]:
        move = PricedMove(grind, Tactic("step"), 1, 0.1, 0.1)
        node.steps.append(SearchStep(move, Outcome(), [grown(child, node) for child in children]))
    node.settle()
    return node


@given(trees, st.integers(1, 8))
def test_the_upcoming_moves_are_those_that_come_and_looking_changes_nothing(tree, most):
    root, came = grown(tree), []
    cost, expected = root.cost, root.upcoming(most)
    assert root.cost == cost
    while len(came) < most and root.cost < math.inf:
        node = root
        while step := node.due_step:
            node = step.due_child
        came.append((node, node.untried.pop()))
        node.settle_upward()
    assert came == expected

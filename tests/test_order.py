"""The order in which search goes through its tree, and what it learns from work that has failed."""

import math
from types import SimpleNamespace

import pytest
from hypothesis import given, strategies as st

from sorryless.lean.wire import Outcome
from sorryless.prover.rules import costs
from sorryless.prover.rules.closing import grind, simp_all
from sorryless.prover.rules.induction import induction
from sorryless.prover.rules.loops import expose_loop
from sorryless.prover.rules.rule import AMPLE
from sorryless.prover.script.proof import Tactic
from sorryless.prover.search.tree import GoalNode, PricedMove, SearchStep
from sorryless.prover.search.waste import Waste

pytestmark = pytest.mark.fast

prices = st.lists(st.integers(0, 20).map(lambda n: n / 8), max_size=3)
trees = st.recursive(
    st.tuples(prices, st.just([])),
    lambda inner: st.tuples(prices, st.lists(st.lists(inner, min_size=1, max_size=2), max_size=2)),
    max_leaves=6,
)


def move_of(rule, cost=0.1):
    return PricedMove(rule, Tactic(rule.name), AMPLE, cost, 0)


def grown(tree, parent=None):
    """A tree is the costs of a goal's moves, and for each of its steps a list of trees."""
    node = GoalNode(SimpleNamespace(), parent)
    node.queue(move_of(grind, cost) for cost in tree[0])
    for children in tree[1]:
        below = [grown(child, node) for child in children]
        node.steps.append(SearchStep(move_of(induction), Outcome(), below, stays=True))
    node.settle()
    return node


def next_goal(node):
    while step := node.due_step:
        node = step.due_child
    return node


@given(trees)
def test_no_waiting_move_is_ahead_of_the_one_that_comes_next(tree):
    root = grown(tree)
    waiting = [(round(behind, 9), node, move) for behind, node, move in root.waiting()]
    if root.cost == math.inf:
        assert not waiting
    else:
        assert (0, next_goal(root), next_goal(root).untried[-1]) in waiting
        assert min(behind for behind, _, _ in waiting) == 0


@pytest.mark.parametrize(("second", "due"), [(0.2, 1), (0.5, 2)])
def test_each_case_has_a_first_look_and_then_search_stays_with_the_hardest(second, due):
    root = grown(([], [[([0.6], []), ([second], []), ([0.9], [])]]))
    assert next_goal(root) is root.steps[0].children[due]


def test_a_step_that_has_had_much_work_lets_a_dearer_rival_go_first():
    root = grown(([], [[([0.2], [])], [([0.4], [])]]))
    first, second = root.steps
    assert root.due_step is first
    first.delay = 0.1 * costs.for_work(induction, 10 * AMPLE)
    assert root.due_step is second
    assert costs.for_work(expose_loop, 10 * AMPLE) == 0


@given(st.integers(1, 20))
def test_only_the_rule_that_has_failed_is_put_off_and_its_successes_count_for_it(failures):
    waste, move, other = Waste(), move_of(grind), move_of(simp_all)
    for _ in range(failures):
        waste.note(move, AMPLE, has_worked=False)
    dearer = waste.repriced(move)
    assert dearer.cost > move.cost and waste.repriced(dearer) is dearer
    assert waste.repriced(other) is other
    for _ in range(2 * failures):
        waste.note(move, AMPLE, has_worked=True)
    assert waste.repriced(move) is move


def test_a_rule_that_has_failed_quickly_is_not_run_ahead():
    waste, move = Waste(), move_of(grind)
    assert waste.is_slow(move) and not waste.is_slow(move_of(induction))
    waste.note(move, 20, has_worked=False)
    assert not waste.is_slow(move)

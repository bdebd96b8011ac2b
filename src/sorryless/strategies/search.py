"""Best-first search over an AND/OR tree of goals.

A goal's `cost` estimates what is left to do for it: the least, over the ways to go on, of a
move's own cost plus the costs of all the goals that the move leaves. Each step follows the
cheapest way down from the root and tries one move there. A goal's moves come in order of
cost, so a goal that keeps failing grows dearer and the search turns elsewhere.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from sorryless.lean.wire import Goal, Outcome
from sorryless.strategies.closers import Move, closers
from sorryless.strategies.moves import Moves
from sorryless.strategies.runner import FAILED, Runner
from sorryless.strategies.script import Proof, Tactic
from sorryless.strategies.theory import Theory

_MOST_SUBGOALS = 40
_DEEPEST = 14

# How much of a step's cost stays on it once it has worked, and how the costs of its goals add
# up: the hardest counts in full, since it is the one most likely to sink the step.
_TAKEN = 0.6
_SIBLING = 0.7
_POSTPONED = 0.6


@dataclass(eq=False)
class Step:
    move: Move
    outcome: Outcome
    children: list["Node"]

    @property
    def cost(self) -> float:
        costs = sorted(child.cost for child in self.children)
        others = sum(costs[:-1]) / math.sqrt(len(costs))
        return _TAKEN * self.move.cost + costs[-1] + _SIBLING * others


@dataclass(eq=False)
class Node:
    goal: Goal
    ancestors: tuple[str, ...] = ()
    inductions: int = 0
    cost: float = 0.0
    untried: list[Move] | None = None
    """Dearest first. None until the goal is first visited."""
    steps: list[Step] = field(default_factory=list)
    proof: Proof | None = None

    def settle(self) -> None:
        for step in self.steps:
            proofs = [child.proof for child in step.children if child.proof]
            if len(proofs) == len(step.children):
                self.proof = Proof(self.goal, step.move.tactic, step.outcome, tuple(proofs))
                self.cost = 0.0
                return
        next_move = self.untried[-1].cost if self.untried else math.inf
        self.cost = min([next_move, *(step.cost for step in self.steps)])


class Search:
    def __init__(self, runner: Runner, theory: Theory, goal: Goal) -> None:
        self._runner = runner
        self._theory = theory
        self._root = Node(goal)

    def run(self) -> Proof | None:
        """A proof, or None when every move has failed. Raises `OutOfTime`."""
        while self._root.proof is None and self._root.cost < math.inf:
            self._advance(self._root)
        return self._root.proof

    def stuck_goal(self) -> Goal:
        """The case that is left after the first induction or split that proved any other."""
        node = self._root
        while steps := [step for step in node.steps if _is_progress(step)]:
            best = min(steps, key=lambda step: step.move.cost + len(_unproved(step)))
            node = _unproved(best)[0]
            if len(best.children) > 1:
                tidied = [s for s in node.steps if s.move.tactic.head == "simp_all"]
                return _unproved(tidied[0])[0].goal if tidied else node.goal
        return self._root.goal

    def _advance(self, node: Node) -> None:
        if node.untried is None:
            node.untried = sorted(self._moves(node), key=lambda move: move.cost)[::-1]
        best = min(node.steps, key=lambda step: step.cost, default=None)
        if node.untried and (best is None or node.untried[-1].cost <= best.cost):
            self._try(node, node.untried.pop())
        elif best:
            self._advance(min(_unproved(best), key=lambda child: child.cost))
        node.settle()

    def _moves(self, node: Node) -> Iterator[Move]:
        view = self._runner.view(node.goal)
        yield from closers(view, self._theory, is_root=not node.ancestors)
        if len(node.ancestors) < _DEEPEST:
            yield from Moves(view, self._theory, node.inductions)

    def _try(self, node: Node, move: Move) -> None:
        if move.is_suggestion:
            move, outcome = self._follow_suggestion(node.goal, move)
        else:
            move = replace(move, tactic=self._theory.vetted(move.tactic))
            outcome = self._runner.run(node.goal, str(move.tactic), move.heartbeats)
        if outcome.failure or len(outcome.goals) > (0 if move.must_close else _MOST_SUBGOALS):
            return
        path = (*node.ancestors, node.goal.text)
        texts = [goal.text for goal in outcome.goals]
        if any(text in path for text in texts):
            return
        if any(texts == [child.goal.text for child in step.children] for step in node.steps):
            return
        if move.tactic.head == "simp_all" and not node.steps and node.untried:
            # Whatever could be done here is better done on the simplified goal.
            node.untried = sorted(map(_postponed, node.untried), key=lambda m: m.cost)[::-1]
        inductions = node.inductions + move.is_induction
        node.steps.append(Step(move, outcome, [Node(g, path, inductions) for g in outcome.goals]))

    def _follow_suggestion(self, goal: Goal, move: Move) -> tuple[Move, Outcome]:
        for text in self._runner.suggestions(goal, str(move.tactic), move.heartbeats):
            tactic = Tactic(" ".join(text.split()))
            if (outcome := self._runner.run(goal, str(tactic), move.heartbeats)).closes:
                return Move(move.cost, tactic), outcome
        return move, FAILED


def _postponed(move: Move) -> Move:
    is_alternative = move.must_close or move.tactic.head == "simp_all"
    return replace(move, cost=move.cost + (0.1 if is_alternative else _POSTPONED))


def _unproved(step: Step) -> list[Node]:
    return [child for child in step.children if child.proof is None]


def _is_progress(step: Step) -> bool:
    left = len(_unproved(step))
    return left > 0 and (left < len(step.children) or step.move.tactic.head == "intros")

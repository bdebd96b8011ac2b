"""Best-first search over an AND/OR tree of goals.

A goal's `cost` estimates what is left to do for it: the least, over the ways to go on, of a
move's own cost plus the costs of all the goals that the move leaves. Each step follows the
cheapest way down from the root and tries one move there. A goal's moves come in order of
cost, so a goal that keeps failing grows dearer and the search turns elsewhere.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from sorryless.lean.wire import Goal, GoalView, Outcome
from sorryless.prover.rules.closers import NORMAL, PATIENT, Move, closers
from sorryless.prover.rules.moves import Moves
from sorryless.prover.script.proof import Proof, lasting_forms
from sorryless.prover.search.runner import FAILED, Runner
from sorryless.prover.search.theory import Invented, Theory

_MOST_SUBGOALS = 40
_DEEPEST = 14

# How much of a step's cost stays on it once it has worked, and how the costs of its goals add
# up: the hardest counts in full, since it is the one most likely to sink the step.
_TAKEN = 0.6
_SAFE = 0.45  # A move that costs less cannot make a goal harder.
_SIBLING = 0.7
_POSTPONED = 0.6
_SUPERSEDED = 0.3
_RETRIED = 0.7
_RIVAL = 0.15

# Simplifying, and the cases that it is waiting for, cost less than this.
_QUICK_MOVES = 0.25

# Tests cannot be sure about quantifiers, so a goal that fails one is put off and not dropped.
_RISKY = ("apply", "congr", "generalize", "left", "right", "refine")
_DOUBT = 2.5


@dataclass(eq=False)
class Step:
    move: Move
    outcome: Outcome
    children: list["Node"]

    @property
    def cost(self) -> float:
        costs = sorted(child.cost for child in self.children)
        others = sum(costs[:-1]) / math.sqrt(len(costs))
        taken = _TAKEN * (0.5 if self.move.cost < _SAFE else 1)
        return taken * self.move.cost + self.move.toll + costs[-1] + _SIBLING * others


@dataclass(eq=False)
class Node:
    goal: Goal
    parent: "Node | None" = None
    inductions: int = 0
    cases: int = 0
    is_risky: bool = False
    """The step that made it may have turned a true goal into a false one, and no test has run."""
    is_main_case: bool = False
    """It is a case of the likeliest induction, where `grind` alone often does all the rest."""
    doubt: float = 0.0
    is_stuck: bool = False
    tried: set[tuple[str, int]] = field(default_factory=set)
    cost: float = 0.0
    untried: list[Move] | None = None
    """Dearest first. None until the goal is visited, and again when there is a new lemma for it."""
    steps: list[Step] = field(default_factory=list)
    proof: Proof | None = None

    @property
    def path(self) -> list["Node"]:
        """From here up to the root."""
        return [self, *(self.parent.path if self.parent else ())]

    @property
    def is_restatement(self) -> bool:
        """Whether it is the root, or what is left of that by steps that made no cases."""
        return self.parent is None or (
            self.parent.is_restatement
            and any(step.children == [self] for step in self.parent.steps)
        )

    @property
    def is_wanted(self) -> bool:
        return self.proof is None and (self.parent is None or self.parent.is_wanted)

    def close(self, proof: Proof) -> None:
        self.proof = proof
        for node in self.path:
            node.settle()

    def settle(self) -> None:
        if self.proof:
            self.cost = 0.0
            return
        for step in self.steps:
            proofs = [child.proof for child in step.children if child.proof]
            if len(proofs) == len(step.children):
                self.proof = Proof(self.goal, step.move.tactic, step.outcome, tuple(proofs))
                self.cost = 0.0
                return
        next_move = 0.0 if self.untried is None else math.inf
        next_move = self.untried[-1].cost if self.untried else next_move
        self.cost = self.doubt + min([next_move, *(step.cost for step in self.steps)])


class Search:
    def __init__(
        self,
        runner: Runner,
        theory: Theory,
        goal: Goal,
        repertoire: Callable[[Node, GoalView], Iterable[Move]] | None = None,
    ) -> None:
        self._repertoire = repertoire or self._by_structure
        self.root = Node(goal)
        self.theory = theory
        self._runner = runner
        self._stuck: list[Node] = []

    @property
    def is_over(self) -> bool:
        return self.root.proof is not None or self.root.cost == math.inf

    def run(self) -> Proof | None:
        """A proof, or None when every move has failed. Raises `OutOfTime`."""
        while not self.is_over:
            self.step()
        return self.root.proof

    def step(self) -> None:
        self._advance(self.root)

    def newly_stuck(self) -> list[Node]:
        """The goals since the last call that are simplified, and that no quick tactic closes."""
        stuck, self._stuck = self._stuck, []
        return stuck

    def reconsider(self, lemma: Invented) -> None:
        """Gives new moves to the goals that the lemma bears on. What has been found stays."""

        def visit(node: Node) -> None:
            if node.untried is not None:
                if lemma.constant not in self.theory.lemmas(self._runner.view(node.goal)):
                    return
                node.untried = None
            for child in (child for step in node.steps for child in _unproved(step)):
                visit(child)
            node.settle()

        visit(self.root)

    def stuck_goal(self) -> Goal | None:
        """The case that is left after the first induction or split that proved any other."""
        node = self.root
        while steps := [step for step in node.steps if _is_progress(step) and not node.proof]:
            best = min(steps, key=lambda step: step.move.cost + len(_unproved(step)))
            node = _unproved(best)[0]
            if len(best.children) > 1:
                tidied = [step for step in node.steps if _is_simplification(step)]
                return _unproved(tidied[0])[0].goal if tidied else node.goal
        return None if self.root.proof else self.root.goal

    def _advance(self, node: Node) -> None:
        if node.is_risky:
            node.is_risky = False
            node.doubt = _DOUBT * self.theory.context.looks_false(node.goal)
        elif node.untried is None:
            offered = self._repertoire(node, self._runner.view(node.goal))
            moves = [m for m in offered if (str(m.tactic), m.heartbeats) not in node.tried]
            is_simplified = any(map(_is_simplification, node.steps))
            node.untried = _dearest_first(
                (_postponed(m, node) for m in moves) if is_simplified else moves
            )
        else:
            best = min(node.steps, key=lambda step: step.cost, default=None)
            if node.untried and (best is None or node.untried[-1].cost <= best.cost):
                self._try(node, node.untried.pop())
                self._notice_if_stuck(node)
            elif best:
                self._advance(min(_unproved(best), key=lambda child: child.cost))
        node.settle()

    def _notice_if_stuck(self, node: Node) -> None:
        if node.is_stuck or node.doubt or (node.untried and node.untried[-1].cost < _QUICK_MOVES):
            return
        is_normal = not any(
            _is_simplification(step) or step.move.cost < _QUICK_MOVES for step in node.steps
        )
        if is_normal or node is self.root:
            node.is_stuck = True
            self._stuck.append(node)

    def _by_structure(self, node: Node, view: GoalView) -> Iterator[Move]:
        yield from closers(view, self.theory, is_root=node is self.root)
        if len(node.path) <= _DEEPEST:
            yield from Moves(view, self.theory, node.inductions, node.cases)

    def _try(self, node: Node, move: Move) -> None:
        if move.more:
            self._runner.remaining()
            node.untried = _dearest_first([*reversed(node.untried or []), *move.more()])
            return
        node.tried.add((str(move.tactic), move.heartbeats))
        if move.is_suggestion:
            move, outcome = self._follow_suggestion(node.goal, move)
        else:
            move = replace(move, tactic=self.theory.vetted(move.tactic))
            outcome = self._runner.run(node.goal, str(move.tactic), move.heartbeats)
        if (
            outcome.failure == "exhausted"
            and move.heartbeats < PATIENT
            and node.untried is not None
        ):
            again = replace(move, cost=move.cost + _RETRIED, heartbeats=4 * move.heartbeats)
            node.untried = _dearest_first([*reversed(node.untried), again])
        if outcome.failure or len(outcome.goals) > (0 if move.must_close else _MOST_SUBGOALS):
            return
        texts = [goal.text for goal in outcome.goals]
        if any(above.goal.text in texts for above in node.path):
            return
        if any(texts == [child.goal.text for child in step.children] for step in node.steps):
            return
        if move.tactic.head == "simp_all" and not node.steps and node.untried:
            # Whatever could be done here is better done on the simplified goal.
            node.untried = _dearest_first(_postponed(m, node) for m in node.untried)
        if move.is_induction and node.untried:
            # The first induction is the likeliest, and deserves to be followed some way.
            later = (replace(m, cost=m.cost + _RIVAL * m.is_induction) for m in node.untried[::-1])
            node.untried = _dearest_first(later)
        inductions = node.inductions + move.is_induction
        is_first = move.is_induction and not any(step.move.is_induction for step in node.steps)
        is_main = is_first and inductions == 1
        is_risky = move.tactic.head.startswith(_RISKY)
        cases = node.cases + move.tactic.head.startswith("cases")
        children = [
            Node(goal, node, inductions, cases, is_risky, is_main) for goal in outcome.goals
        ]
        for old in filter(_is_simplification, node.steps) if move.tactic.head == "simp_all" else ():
            if set(old.move.tactic.lemmas) - self.theory.replaced < set(move.tactic.lemmas):
                for child in _unproved(old):  # The new step has made more of the same goal.
                    child.doubt += _SUPERSEDED
                    child.settle()
        node.steps.append(Step(move, outcome, children))

    def _follow_suggestion(self, goal: Goal, move: Move) -> tuple[Move, Outcome]:
        offered = self._runner.suggestions(goal, str(move.tactic), move.heartbeats)
        for tactic in lasting_forms(str(move.tactic), offered):
            if (outcome := self._runner.run(goal, str(tactic), move.heartbeats)).closes:
                return Move(move.cost, tactic), outcome
        return move, FAILED


def _dearest_first(moves: Iterable[Move]) -> list[Move]:
    return sorted(moves, key=lambda move: move.cost)[::-1]


def _is_simplification(step: Step) -> bool:
    return step.move.tactic.head == "simp_all"


def _postponed(move: Move, node: Node) -> Move:
    if node.is_main_case and move.tactic.head == "grind" and move.cost < _SAFE:
        return replace(move, cost=move.cost + 0.05, heartbeats=max(move.heartbeats, 2 * NORMAL))
    if move.tactic.head == "simp_all":
        return replace(move, cost=move.cost + 0.1)
    return replace(move, cost=move.cost + _POSTPONED * (0.55 if move.must_close else 1))


def _unproved(step: Step) -> list[Node]:
    return [child for child in step.children if child.proof is None]


def _is_progress(step: Step) -> bool:
    left = len(_unproved(step))
    return left > 0 and (left < len(step.children) or step.move.tactic.head == "intros")

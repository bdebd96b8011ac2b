"""The AND/OR tree of a search: goals, the moves that wait at each, and the steps that worked."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from sorryless.lean.wire import Goal, Outcome
from sorryless.prover.rules import costs
from sorryless.prover.rules.rule import Features, OpenGoal, Phase, Place, Rule, Trait
from sorryless.prover.script.proof import Proof, Tactic
from sorryless.prover.search.helpers import Helper
from sorryless.prover.search.theory import Theory
from sorryless.prover.trace import Try

_SOON = 0.5


@dataclass(frozen=True)
class PricedMove:
    """A rule's move with its cost and its toll."""

    rule: Rule
    tactic: Tactic
    heartbeats: int
    cost: float
    toll: float
    unasked: OpenGoal | None = None
    """If it only keeps the turn of a slow rule, the goal that the rule is yet to be shown."""
    helper: Helper | None = None
    features: Features = field(default_factory=dict, compare=False)
    surcharge: float = 0.0
    """The part of the cost that comes from its rule's failures at other goals."""


@dataclass(eq=False)
class SearchStep:
    """A move that has worked, and the goals that it left."""

    move: PricedMove
    outcome: Outcome
    children: list["GoalNode"]
    """Those of the outcome, and then the move's helper if it has one."""
    stays: bool = False
    """Whether search stays with its hardest goal, or goes round them all."""
    seconds_below: float = 0.0
    work: int = 0
    """The heartbeats spent below it. They count half as much each time a goal there is closed."""
    delay: float = 0.0
    """What that adds to its cost among the other ways to go on with its own goal."""

    @property
    def cost(self) -> float:
        return costs.of_step(
            self.move.rule, self.move.cost, self.move.toll, [c.cost for c in self.children]
        )

    @property
    def unproved(self) -> list["GoalNode"]:
        return [child for child in self.children if child.proof is None]

    @property
    def due_child(self) -> "GoalNode":
        """All must be proved, so if the hardest fails, any work on the others is lost."""
        easiest, *others = sorted(self.unproved, key=lambda child: child.cost)
        return others[-1] if self.stays and others and easiest.cost > costs.FIRST_LOOK else easiest


@dataclass(eq=False)
class GoalNode:
    """A goal in the tree. Its `cost` is that of the way in which search will go on with it."""

    goal: Goal
    parent: "GoalNode | None" = None
    place: Place = field(default_factory=Place)
    is_untested: bool = False
    """The step that made it may have turned a true goal into a false one, and no test has run."""
    is_main_case: bool = False
    """It is a case of the likeliest induction, where `grind` alone often does all the rest."""
    helper: Helper | None = None
    """The lemma that it states."""
    theory: Theory | None = None
    """That of the nearest such lemma above it, which does not see the target's namespace."""
    is_stuck: bool = False
    doubt: float = 0.0
    wariness: float = 0.0
    """Like `doubt` it adds to the cost, though nothing suggests that the goal is false."""
    cost: float = 0.0
    untried: list[PricedMove] | None = None
    """Dearest first. None until the goal is visited, and again when there is a new lemma for it."""
    tried: set[tuple[str, int]] = field(default_factory=set)
    tried_phases: set[Phase] = field(default_factory=set)
    runs: list[tuple[PricedMove, float]] = field(default_factory=list)
    """The moves that have been tried, with their seconds."""
    steps: list[SearchStep] = field(default_factory=list)
    proof: Proof | None = None

    @property
    def path(self) -> list["GoalNode"]:
        """From here up to the root."""
        return [self, *self.parent.path] if self.parent else [self]

    @property
    def is_wanted(self) -> bool:
        return self.proof is None and (self.parent is None or self.parent.is_wanted)

    @property
    def is_taken_over(self) -> bool:
        """Whether a step has been taken that leaves nothing to learn from the goal as it is."""
        decisive = {Trait.COMMITS, Trait.OBLIGES}
        return any(decisive.intersection(step.move.rule.traits) for step in self.steps)

    @property
    def normal_forms(self) -> list[SearchStep]:
        return [step for step in self.steps if step.move.rule.phase is Phase.NORMALISE]

    @property
    def due_step(self) -> SearchStep | None:
        """The step to go on below, unless a move of its own is as cheap."""
        best = min(self.steps, key=lambda step: step.cost + step.delay, default=None)
        is_passed = best and self.untried and self.untried[-1].cost <= best.cost + best.delay
        return None if is_passed else best

    def waiting(self, behind: float = 0.0) -> Iterator[tuple[float, "GoalNode", PricedMove]]:
        """The moves at and below it that are soon due, each with how far it is behind the next."""
        if self.untried is None or self.cost == math.inf or behind > _SOON:
            return
        due = self.due_step
        behind -= due.cost + due.delay if due else self.untried[-1].cost
        for move in takewhile(lambda move: behind + move.cost <= _SOON, reversed(self.untried)):
            yield behind + move.cost, self, move
        for step in (step for step in self.steps if step.cost < math.inf):
            due_child = step.due_child
            for child in step.unproved:
                lag = abs(child.cost - due_child.cost)
                yield from child.waiting(behind + step.cost + step.delay + lag)

    def tries(self) -> Iterator[Try]:
        """Those at this goal, and at each goal of its proof."""
        right = next((step for step in self.steps if not step.unproved), None)
        below = {id(step.move): step.seconds_below for step in self.steps if step.children}
        for move, seconds in self.runs if right else []:
            is_right = right is not None and move is right.move
            yield Try(
                move.rule.name, {**move.features}, round(seconds, 4), below.get(id(move)), is_right
            )
        for child in right.children if right else []:
            yield from child.tries()

    def queue(self, moves: Iterable[PricedMove]) -> None:
        """Makes these the untried moves. Of two that cost the same, the earlier goes first."""
        self.untried = sorted(moves, key=lambda move: move.cost)[::-1]

    def close(self, proof: Proof) -> None:
        self.proof = proof
        self.settle_upward()

    def settle_upward(self) -> None:
        for node in self.path:
            node.settle()

    def settle(self) -> None:
        """Brings its proof and its cost up to date with those of its children."""
        for step in self.steps:
            if self.proof is None and not step.unproved:
                rule = step.move.rule
                proofs = tuple(c.proof for c in step.children if c.proof and not c.helper)
                self.proof = Proof(
                    self.goal,
                    step.move.tactic,
                    step.outcome,
                    proofs,
                    rule=rule.name,
                    is_induction=Trait.INDUCTS in rule.traits,
                )
        if self.proof:
            self.cost = 0.0
            if self.helper:
                self.helper.proof = self.proof
        elif self.untried is None:
            self.cost = self.doubt + self.wariness
        else:
            next_move = self.untried[-1].cost if self.untried else math.inf
            due = self.due_step
            self.cost = self.doubt + self.wariness + (due.cost if due else next_move)

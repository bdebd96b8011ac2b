"""The AND/OR tree of a search: goals, the moves that wait at each, and the steps that worked."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from sorryless.lean.wire import Goal, Outcome
from sorryless.prover.rules import costs
from sorryless.prover.rules.rule import Features, OpenGoal, Phase, Place, Rule, Trait
from sorryless.prover.script.proof import Proof, Tactic
from sorryless.prover.search.helpers import Helper
from sorryless.prover.search.theory import Theory
from sorryless.prover.trace import Try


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


@dataclass(eq=False)
class SearchStep:
    """A move that has worked, and the goals that it left."""

    move: PricedMove
    outcome: Outcome
    children: list["GoalNode"]
    """Those of the outcome, and then the move's helper if it has one."""
    seconds_below: float = 0.0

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
        return min(self.unproved, key=lambda child: child.cost)


@dataclass(eq=False)
class GoalNode:
    """A goal in the tree. Its `cost` is that of the cheapest way to go on with it."""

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
        best = min(self.steps, key=lambda step: step.cost, default=None)
        return None if best and self.untried and self.untried[-1].cost <= best.cost else best

    def upcoming(self, most: int) -> list[tuple["GoalNode", PricedMove]]:
        """The moves that search will try next if they all fail, as most do."""
        taken: list[tuple[GoalNode, PricedMove]] = []
        while len(taken) < most and self.cost < math.inf and not self.proof:
            node = self
            while node.untried is not None and (step := node.due_step):
                node = step.due_child
            if not node.untried:
                break
            taken.append((node, node.untried.pop()))
            node.settle_upward()
        for node, move in reversed(taken):
            assert node.untried is not None
            node.untried.append(move)
        for node in dict.fromkeys(node for node, _ in taken):
            node.settle_upward()
        return [(node, move) for node, move in taken if not move.unasked]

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
            cheapest = min([next_move, *(step.cost for step in self.steps)])
            self.cost = self.doubt + self.wariness + cheapest

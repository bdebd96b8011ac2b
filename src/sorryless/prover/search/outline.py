"""The furthest way down a failed search that a person could go on from."""

import math
from collections.abc import Callable, Set
from dataclasses import dataclass

from sorryless.lean.wire import Goal, Outcome
from sorryless.prover.rules.rule import Phase, Trait
from sorryless.prover.script.proof import Proof, Tactic, words
from sorryless.prover.search.tree import GoalNode, SearchStep

HOLE = Tactic("sorry")

_MOST_OPEN = 3
_MOST_DEPTH = 6
_MAKES_CASES = frozenset({Trait.INDUCTS, Trait.MAKES_CASES, Trait.DIVIDES})


@dataclass(frozen=True)
class Outline:
    """A way to go on with a goal: its proof, a step with an outline for each case, or a hole."""

    goal: Goal
    closing: Proof | None = None
    step: SearchStep | None = None
    below: tuple["Outline", ...] = ()

    @property
    def progress(self) -> float:
        """The part of its cases that are closed."""
        if self.below:
            return sum(case.progress for case in self.below) / len(self.below)
        return 1.0 if self.closing else 0.0

    def open_goals(self) -> list[Goal]:
        if self.below or self.closing:
            return [goal for case in self.below for goal in case.open_goals()]
        return [self.goal]

    def proof(self, polish: Callable[[Proof], Proof]) -> Proof:
        """With a `HOLE` for each open goal."""
        if self.step is None:
            return polish(self.closing) if self.closing else Proof(self.goal, HOLE, Outcome())
        cases = tuple(case.proof(polish) for case in self.below)
        tactic, outcome = self.step.move.tactic, self.step.outcome
        return Proof(self.goal, tactic.as_used(outcome) or tactic, outcome, cases)


def furthest(node: GoalNode, unstated: Set[str], may_split: bool = True, depth: int = 0) -> Outline:
    """It names none of the `unstated` lemmas, which are in no file.

    It makes cases once on any path, since a second split only peels off another easy one.
    """
    if node.proof and all(unstated.isdisjoint(words(step.line)) for step in node.proof.walk()):
        return Outline(node.goal, node.proof)
    ways = []
    for step in filter(_leaves_sound_goals, node.steps if depth < _MOST_DEPTH else ()):
        rule = step.move.rule
        splits = not _MAKES_CASES.isdisjoint(rule.traits)
        is_natural = may_split if splits else rule.phase in (Phase.NORMALISE, Phase.SAFE)
        if is_natural and step.children and unstated.isdisjoint(words(str(step.move.tactic))):
            may_again = may_split and not splits
            below = (furthest(case, unstated, may_again, depth + 1) for case in step.children)
            ways.append(Outline(node.goal, None, step, tuple(below)))
    ways = [*filter(_is_worth_showing, ways)]
    useful = (way for way in ways if not _inducts_in_vain(way, ways))
    return min([*useful, Outline(node.goal)], key=_rank)


def _leaves_sound_goals(step: SearchStep) -> bool:
    """None is in doubt, shares an unknown, or is a lemma that would have to be stated."""
    return not any(
        case.helper or case.goal.is_coupled or (not case.proof and (case.doubt or case.is_untested))
        for case in step.children
    )


def _is_worth_showing(way: Outline) -> bool:
    is_one_way = len(way.below) == 1
    return (is_one_way or way.progress > 0) and len(way.open_goals()) <= _MOST_OPEN


def _inducts_in_vain(way: Outline, ways: list[Outline]) -> bool:
    """It still has to show all that some way with no induction leaves."""

    def targets(outline: Outline) -> set[str]:
        return {goal.target for goal in outline.open_goals()}

    plain = (other for other in ways if not _inducts(other))
    return _inducts(way) and any(targets(other) <= targets(way) for other in plain)


def _rank(way: Outline) -> tuple[bool, bool, float, float]:
    """An induction leaves more to work with than a split does. Then the shorter goals go first."""
    size = sum(len(goal.target) for goal in way.open_goals())
    cost = way.step.move.cost if way.step else math.inf
    if way.progress:
        return False, not _inducts(way), -way.progress, cost
    return True, False, size, cost


def _inducts(way: Outline) -> bool:
    is_induction = way.step is not None and Trait.INDUCTS in way.step.move.rule.traits
    return is_induction or any(map(_inducts, way.below))

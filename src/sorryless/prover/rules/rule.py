"""What a rule is, what it is shown, and the moves that it yields."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from sorryless.lean.wire import Constant, Goal
from sorryless.prover.script.proof import Tactic
from sorryless.prover.search.adaptation import Adapted
from sorryless.prover.search.aids import AIDS
from sorryless.prover.search.helpers import HelpedStep
from sorryless.prover.search.shape import INDEXING, Shape
from sorryless.prover.search.theory import Theory

QUICK, NORMAL, AMPLE, PATIENT = 500, 900, 2500, 12000
"""Heartbeat limits, in Lean's thousands."""

_LARGE_LIBRARY = 60_000  # Theorems. Lean and Batteries together have fewer.

Features = Mapping[str, float]


class Phase(Enum):
    """What search may assume of a rule's moves."""

    NORMALISE = auto()  # What it leaves stands for the goal, whose other moves are put off.
    SAFE = auto()  # The goal is waiting for it, and is not stuck while one is untried or works.
    UNSAFE = auto()  # It may lead nowhere.
    CLOSING = auto()  # It counts only if it leaves no goal.


class Trait(Enum):
    """What else search must know of a rule."""

    INDUCTS = auto()
    INTRODUCES = auto()  # What it leaves is the same goal, and counts as no deeper.
    MAKES_CASES = auto()
    DIVIDES = auto()  # It leaves the parts of the target, so a sketch may show it.
    MAY_FALSIFY = auto()  # It may turn a true goal into a false one, so what it leaves is tested.
    SUGGESTS = auto()  # Its tactic offers a script, which is written in its place.
    CHAINS = auto()  # It stands for a search for a chain. Its lemmas are the finishers.
    IS_SLOW = auto()  # Its moves take a while to find, so it is not asked before its turn.
    IS_BORROWED = auto()  # It was not chosen for this goal, and is put off where it comes again.
    OBLIGES = auto()  # What it leaves are obligations.
    COMMITS = auto()  # What it leaves is the goal and no harder, so other moves are put far off.
    DERIVES = auto()  # It adds a fact, which is not to be added again once it is taken apart.
    REARRANGES = auto()  # Such steps lead to one goal by many ways, of which one is followed.
    STARTS_TURN = auto()  # Each goal that it leaves is one way through a loop's body.
    ENDS_TURN = auto()


class Move:
    """A tactic that is worth a try, with the features that its cost may depend on."""

    def __init__(
        self, tactic: Tactic | HelpedStep | str, heartbeats: int = NORMAL, **features: float
    ) -> None:
        tactic = Tactic(tactic) if isinstance(tactic, str) else tactic
        step = tactic if isinstance(tactic, HelpedStep) else HelpedStep(tactic)
        self.tactic, self.helper = step.tactic, step.helper
        self.heartbeats = heartbeats
        self.features = features


class Place(NamedTuple):
    """Where a goal stands in the search. The counts are of the steps on the way to it."""

    depth: int = 0
    inductions: int = 0
    cases: int = 0
    is_restatement: bool = True
    """No step on the way has made more than one goal."""
    is_obligation: bool = False
    """It is one of the things to show of a program: a branch, or a step of an invariant."""
    has_invariant: bool = False
    is_turn: bool = False
    derived: tuple[str, ...] = ()


class OpenGoal(Shape):
    """A goal as the rules see it. What several of them ask for is worked out once."""

    def __init__(self, goal: Goal, theory: Theory, place: Place) -> None:
        super().__init__(theory.view(goal), theory)
        self.saved = goal
        self.place = place
        self.symbols = set(self.view.symbols)
        self.is_top = place.is_restatement and place.depth <= 1
        """It is the root, or the root after one step, and so a success would save most."""

    @cached_property
    def features(self) -> Features:
        return {
            **self.place._asdict(),
            "derived": len(self.place.derived),
            "is_top": self.is_top,
            "is_coupled": self.saved.is_coupled,
            "has_fixed_start": self.has_fixed_start(),
            "is_indexed": self.is_indexed,
            "has_prefix": "List.take" in self.symbols,
            "is_general": any(self.is_general(fact.type) for fact in self.facts),
            "recursions": sum(c.is_recursive for c in self.theory.definitions(self.view)),
            "has_predicates": bool(self.predicates),
            "has_choice": self.view.target.name in ("And", "Exists"),
            "has_facts": bool(self.facts),
            "has_definitions": bool(self.theory.definitions(self.view, depth=1)),
            "is_about_library": self.is_about_library(),
        }

    @cached_property
    def printed(self) -> Shape:
        """The goal with the text and the type of every term that is data, which takes a while."""
        return Shape(self.theory.context.lean.inspect(self.saved, prints_all=True), self.theory)

    @cached_property
    def is_turn(self) -> bool:
        """Whether it is a way through a loop's body that goes round again."""
        return self.place.is_turn and any(fact.name.startswith("ih") for fact in self.facts)

    @cached_property
    def reach(self) -> set[str]:
        """Its symbols, and those of the project's definitions beneath them."""
        return self.symbols.union(*(c.calls for c in self.theory.definitions(self.view)))

    @cached_property
    def plain_definitions(self) -> list[Constant]:
        """The project's definitions beneath it that are no recursion."""
        return [c for c in self.theory.definitions(self.view) if not c.is_recursive]

    @cached_property
    def is_indexed(self) -> bool:
        return not self.reach.isdisjoint(INDEXING)

    def has_derived(self, text: str) -> bool:
        """Whether a step on the way to it has added a fact with this text in its script."""
        return any(text in step for step in self.place.derived)

    @property
    def has_large_library(self) -> bool:
        """Lean's own searches would index it in every worker, for several times the worker's
        memory. They add little to chains, which use the same theorems."""
        return self.theory.context.premises.scope.size > _LARGE_LIBRARY

    @cached_property
    def aids(self) -> tuple[str, ...]:
        return tuple(name for symbol, own in AIDS.items() if symbol in self.reach for name in own)

    @cached_property
    def learned(self) -> Adapted:
        return self.theory.learned(self.saved)

    @cached_property
    def inferred(self) -> list[tuple[str, str]]:
        """The likeliest theorems applied to its facts, each with the head of what it says."""
        likeliest = [premise.name for premise in self.theory.likeliest(self.view.symbols)]
        return self.theory.context.lean.derived(self.saved, likeliest)

    @cached_property
    def stated(self) -> list[Constant]:
        return self.theory.stated(self.view)

    @cached_property
    def kits(self) -> list[list[Constant]]:
        return self.theory.kits(self.view)

    @cached_property
    def lemmas(self) -> list[Constant]:
        """The invented lemmas that bear on it, in the order in which they were proved."""
        return self.theory.lemmas(self.view)

    @cached_property
    def predicates(self) -> list[Constant]:
        return self.theory.predicates(self.view)


@dataclass(frozen=True)
class Rule:
    """A named way to find moves. Its name is its key in the costs and in a job's trace."""

    name: str
    phase: Phase
    traits: tuple[Trait, ...]
    moves: Callable[[OpenGoal], Iterable[Move]]
    when: Callable[[OpenGoal], object] = bool


class RuleList(list[Rule]):
    """The rules of one file. Of two moves that cost the same, the earlier rule's goes first."""

    def add(
        self, phase: Phase, *traits: Trait, when: Callable[[OpenGoal], object] = bool
    ) -> Callable[[Callable[[OpenGoal], Iterable[Move]]], Rule]:
        """A decorator that makes a function into a rule of the same name."""

        def register(moves: Callable[[OpenGoal], Iterable[Move]]) -> Rule:
            self.append(Rule(moves.__name__, phase, traits, moves, when))
            return self[-1]

        return register

    def add_tactic(
        self, name: str, phase: Phase, move: Move, when: Callable[[OpenGoal], object] = bool
    ) -> None:
        """Adds a rule that has one fixed move, for the goals that `when` accepts."""
        self.append(Rule(name, phase, (), lambda _: [move], when))


@dataclass(frozen=True)
class RuleSet:
    """The rules of a strategy, and the function that gives their moves a cost and a toll."""

    anywhere: Sequence[Rule]
    structural: Sequence[Rule]
    """They wait until a goal's binders are introduced, and stop at the depth `deepest`."""
    deepest: int
    price: Callable[[Rule, Features], tuple[float, float]] | None
    """Without one, the rules go as they are listed, and no feature of a goal is worked out."""
    coupled: Sequence[Rule] = ()
    """Those for a goal with an unknown. Without any, no step may leave one."""
    trust: float = 1.0
    """How far a goal's other moves are put off once it has been normalised, as a factor."""
    impatience: float = 0.0
    """How far a step is put off for each doubling of the work below it. Without any, a search
    keeps to its costs and learns nothing from its failures."""

    def rules_for(self, goal: OpenGoal) -> Iterator[Rule]:
        if goal.saved.is_coupled:
            return (rule for rule in self.coupled if rule.when(goal))
        is_open = goal.place.depth < self.deepest and not goal.view.target.is_binder
        rules = (*self.anywhere, *self.structural) if is_open else self.anywhere
        return (rule for rule in rules if rule.when(goal))

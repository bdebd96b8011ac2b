"""What a strategy is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from sorryless.evaluate.tester import Tester
from sorryless.judge.disproof import Disproof
from sorryless.lean.session import Session
from sorryless.lean.wire import Goal, Hole
from sorryless.premises.select import PremiseSelector
from sorryless.premises.steps import KnownSteps
from sorryless.prover.search.notebook import Notebook
from sorryless.prover.trace import Trace, Try
from sorryless.results import Tested
from sorryless.source.headway import Headway
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site


class Budget(Protocol):
    """The CPU time that a job may use."""

    @property
    def seconds(self) -> float:
        """CPU seconds for this job, Python and Lean together."""

    @property
    def spent(self) -> float: ...

    @property
    def remaining(self) -> float:
        """What is left of the seconds. It may be negative. Raises `Stopped` if the job must end."""

    def extend(self) -> None:
        """Lets a job that has found something finish it with all that its target has left."""


class Breadth(StrEnum):
    """Which rules a job's search has."""

    GLANCE = "glance"  # Only the closing tactics that need no premise to be looked up.
    OWN = "own"
    WITH_LIBRARY = "with library"  # Its strategy takes turns with `library`.


class Context(Protocol):
    """All that a strategy may use in one job on one declaration."""

    lean: Session
    site: Site
    notebook: Notebook
    trace: Trace
    tries: list[Try]
    steps: KnownSteps | None
    """None if the job is not to learn from the project's proofs."""
    breadth: Breadth
    effort: int
    """1, or more when earlier jobs have failed and this one should not repeat them."""
    hint: str | None
    """What the user answered about this declaration."""
    stuck_on: str | None
    """The goal at which search has got stuck."""
    keeps_parts: bool
    """Whether fills for only some of the holes are of use."""
    wants_headway: bool
    headway: Headway | None
    """What to show the user if the target stays open."""

    @property
    def budget(self) -> Budget: ...

    @property
    def premises(self) -> PremiseSelector: ...

    @property
    def tester(self) -> Tester: ...

    def looks_false(self, goal: Goal) -> bool:
        """Whether a quick test finds a counterexample."""

    def solve(self, site: Site, seconds: float) -> Proposal | None:
        """Runs the built-in prover on a draft, within this job's budget."""


@dataclass(frozen=True)
class Sketch:
    """A split: theorems up to their `:=`, and a proof that may use them."""

    statements: tuple[str, ...]
    proof: Proposal
    proofs: tuple[Proposal | None, ...] = ()
    """Proofs of the lemmas that the strategy has in hand. They are judged like any other."""
    other_layouts: tuple[Proposal, ...] = ()
    """To be tried in turn if `proof` does not fit its holes."""
    idea: str = ""


@dataclass(frozen=True)
class Refutation:
    """A disproof of `goal`, which is the statement unless it is at a `hole` inside the proof."""

    goal: Goal
    disproof: Disproof
    hole: Hole | None = None


@dataclass(frozen=True)
class Suspicion:
    """Evidence of falsity that is short of a proof."""

    text: str


@dataclass(frozen=True)
class Untestable:
    """The statement could not be run on any input, so more tests would show nothing."""


Offer = Proposal | Sketch | Refutation | Suspicion | Tested | Untestable

Strategy = Callable[[Context], Iterator[Offer]]
"""Yields offers, best first, until one settles the node. Several sketches are rivals."""

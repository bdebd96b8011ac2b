"""What a strategy is given, and what it gives back."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from sorryless.evaluate.tester import Tester
from sorryless.judge.disproof import Disproof
from sorryless.lean.session import Session
from sorryless.lean.wire import Constant, Goal, Hole, Use
from sorryless.premises.index import Entry
from sorryless.prover.search.notebook import Notebook
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site


class Budget(Protocol):
    @property
    def seconds(self) -> float:
        """CPU seconds for this job, Python and Lean together."""

    @property
    def remaining(self) -> float:
        """What is left of them. It may be negative. Raises `Stopped` if the job must end."""

    def extend(self) -> None:
        """Lets a job that has found something finish it with all that its target has left."""


class Context(Protocol):
    """One job on one declaration. `run/` implements it."""

    @property
    def lean(self) -> Session: ...

    @property
    def site(self) -> Site: ...

    @property
    def budget(self) -> Budget: ...

    @property
    def effort(self) -> int:
        """1, or more when earlier jobs have failed and this one should not repeat them."""

    @property
    def hint(self) -> str | None:
        """What the user answered about this declaration."""

    @property
    def tester(self) -> Tester: ...

    @property
    def notebook(self) -> Notebook: ...

    def looks_false(self, goal: Goal) -> bool:
        """Whether a quick test finds a counterexample."""

    def popular(self, namespace: str) -> Sequence[str]:
        """Its functions that the imports have most theorems about. For "", the operators."""

    def premises(self, goal: Goal, symbols: Mapping[str, float]) -> Sequence[Constant]:
        """Theorems that this job may use, best first, for a goal with these weighted symbols."""

    def fits(
        self, goal: Goal, symbols: Mapping[str, float], cited: Sequence[str]
    ) -> Mapping[str, frozenset[Use]]:
        """Of the `cited` and a much longer list than `premises`, those that Lean finds to fit."""

    def members(self, namespaces: Collection[str], symbols: Mapping[str, float]) -> Sequence[str]:
        """The most promising theorems in these namespaces."""

    def usable(self, goal: Goal, names: Sequence[str]) -> Sequence[Constant]:
        """Those of the constants that are theorems which this job may use."""

    def above(self) -> list[Entry]:
        """The file's theorems before the target."""

    def namesakes(self, name: str) -> Sequence[Entry]:
        """The project's theorems that are in scope, and the libraries' with names like this."""

    def solve(self, site: Site, seconds: float) -> Proposal | None:
        """Runs the built-in prover on a draft, within this job's budget."""

    def stuck(self, goal: str) -> None:
        """Records the goal to show the user if the target stays open."""


@dataclass(frozen=True)
class Sketch:
    """A split: theorems up to their `:=`, and a proof that may use them."""

    statements: tuple[str, ...]
    proof: Proposal
    proofs: tuple[Proposal | None, ...] = ()
    """Proofs of the lemmas that the strategy has in hand. They are judged like any other."""
    other_layouts: tuple[Proposal, ...] = ()
    """To be tried in turn if `proof` does not fit its holes."""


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


Offer = Proposal | Sketch | Refutation | Suspicion | Untestable

Strategy = Callable[[Context], Iterator[Offer]]
"""Yields offers, best first, until one settles the node. Several sketches are rivals."""

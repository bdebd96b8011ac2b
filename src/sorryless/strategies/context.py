"""What a strategy is given, and what it gives back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

from sorryless.lean.session import Session
from sorryless.lean.wire import Constant, Declaration, Goal
from sorryless.source.proposal import Proposal
from sorryless.source.text import SourceText


class Budget(Protocol):
    @property
    def seconds(self) -> float:
        """CPU seconds for this job, Python and Lean together."""

    @property
    def remaining(self) -> float:
        """What is left of them. It may be negative."""


class Context(Protocol):
    """One job on one target. `run/` implements it."""

    @property
    def lean(self) -> Session: ...

    @property
    def source(self) -> SourceText: ...

    @property
    def target(self) -> Declaration: ...

    @property
    def budget(self) -> Budget: ...

    def premises(self, goal: Goal, symbols: Mapping[str, float]) -> Sequence[Constant]:
        """Theorems that this job may use, best first, for a goal with these weighted symbols."""

    def stuck(self, goal: str) -> None:
        """Records the goal to show the user if the target stays open."""


Strategy = Callable[[Context], Iterator[Proposal]]
"""Yields proposals, best first, until one is taken."""

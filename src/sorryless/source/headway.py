"""How far a search got that found no proof."""

from dataclasses import dataclass

from sorryless.results import StuckGoal
from sorryless.source.proposal import Proposal


@dataclass(frozen=True)
class Headway:
    """A sketch that Lean accepts, and the smallest goals that it leaves."""

    goals: tuple[StuckGoal, ...]
    sketch: Proposal | None = None
    """None if it would be no more than `sorry`, or if the declaration has changed since."""
    text: str | None = None
    """All that follows `:=`, with the sketch in it."""
    progress: float = 0.0
    """The part of the cases that it closes."""

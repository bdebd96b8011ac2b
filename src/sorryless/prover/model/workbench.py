"""What a model's job is given. It holds no worker while it waits for a reply."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from sorryless.judge.verdict import Verdict
from sorryless.prover.context import Context, Sketch
from sorryless.results import Tested
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site

T = TypeVar("T")


class Unusable(Exception):
    """What is wrong with a model's text, in words for the model."""


@dataclass(frozen=True)
class GoalState:
    """A way back to a goal: the first hole of a proof, then tactics, each with the goal taken."""

    proof: str = ""
    steps: tuple[tuple[str, int], ...] = ()


@dataclass(frozen=True)
class Briefing:
    """What the plan knows about a node. It follows the part of a prompt that never changes."""

    stuck_on: str | None = None
    hint: str | None = None
    attempts: tuple[str, ...] = ()
    proved: tuple[str, ...] = ()
    dead_ends: tuple[str, ...] = ()
    frontier: tuple[str, ...] = ()
    lessons: tuple[str, ...] = ()
    user_notes: str = ""
    directions: tuple[str, ...] = ()
    worked: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()


class ToolContext(Context, Protocol):
    """A worker for the length of one tool call. No saved goal outlasts it."""

    def decide(self, proposal: Proposal) -> Verdict:
        """Asks the judge. A proof that is not rejected ends the job."""

    def split(self, sketch: Sketch) -> None:
        """Has the sketch checked, which ends the job, or else raises `Unusable`."""

    def close(self, site: Site, seconds: float) -> Proposal | None:
        """Like `solve`, but the proof may rest on all that the job's own may."""

    def falsify(self, site: Site) -> str | Tested:
        """How a drafted statement fails if a test finds that it does, or else what was tested."""

    @property
    def is_confined(self) -> bool:
        """Whether the worker is in a sandbox."""

    def lookup(self, query: str) -> list[str]:
        """The statements of the theorems in scope that match."""


class Workbench(Protocol):
    """Runs the tool calls of one job. It is safe to share between threads."""

    @property
    def states(self) -> dict[str, GoalState]:
        """By name, the goals that `try_tactics` has shown."""

    @property
    def spare_helpers(self) -> dict[str, str]:
        """By name, those that held in a proof that was rejected."""

    @property
    def is_over(self) -> bool:
        """The node is proved or split, or its seconds are spent."""

    def run(self, call: Callable[[ToolContext], T]) -> T:
        """Makes the call in a job's process, so it and its result must be fit to pickle."""

    def imports(self, library: str) -> bool:
        """Whether the file has this module, or any below it."""

    def declaring_module(self, name: str) -> tuple[str, str] | None:
        """A full name that it may stand for, and its module, which the file does not import."""

    def keep_note(self, text: str) -> None: ...

    def log(self, kind: str, text: str, **data: object) -> None: ...

    def remark(self, note: str) -> None:
        """Adds a note to the target's result."""

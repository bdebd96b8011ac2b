"""The data of the plan graph. All of it is stored, so a field that is added needs a default."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from sorryless.judge.disproof import Disproof
from sorryless.results import Status, Tested
from sorryless.source.headway import Headway
from sorryless.source.proposal import Proposal


class State(StrEnum):
    """Where a node stands. The values are stored, and are those of the JSON."""

    CONJECTURED = "conjectured"
    STATED = "stated"
    CONDITIONAL = "conditional"
    PROVED = "proved"
    FALSE = "false"
    PARKED = "parked"


_STATUSES: dict[State, Status] = {
    State.CONJECTURED: "error",
    State.STATED: "open",
    State.CONDITIONAL: "conditional",
    State.PROVED: "proved",
    State.FALSE: "disproved",
    State.PARKED: "open",
}


Ending = Literal[
    "proved", "disproved", "split", "suspect", "refused", "untestable", "exhausted", "failed"
]


@dataclass(frozen=True)
class Attempt:
    """One job that ran to its end. `proposals` counts what it put before the judge."""

    approach: str
    seconds: float
    ending: Ending
    proposals: int = 0
    error: str | None = None
    stuck_on: str | None = None
    is_restated: bool = False
    """A lemma of its split turned out false, so its approach may run once more."""
    cap_share: float = 0.0
    """Of the tightest cap, what its calls to models have spent."""
    reverts: int = 0
    """How often a model has offered a proof again that was rejected before."""
    proved_lemmas: int = 0
    """How many lemmas its target had when it ended."""


@dataclass(frozen=True)
class Node:
    """A statement: one of the user's, or a lemma of ours that serves the target `owner`."""

    id: str
    name: str
    file: str
    line: int
    fingerprint: str
    state: State = State.STATED
    reason: str = ""
    """Why it was last parked or sent back."""
    needs: tuple[str, ...] = ()
    """The open nodes that the statement itself rests on."""
    owner: str | None = None
    statement: str = ""
    text: str = ""
    """A lemma's source up to its `:=`. And the declaration with all that we have filled in."""
    source: str = ""
    """A target's declaration as the user wrote it, holes and all."""

    proof: Proposal | None = None
    """In any state but conditional and proved, it is only a suggestion, to be judged again."""
    waits_on: tuple[str, ...] = ()
    """The nodes that the proof uses, whether or not they are proved by now."""
    disproof: Disproof | None = None
    certificate: str | None = None
    is_regressed: bool = False
    is_data: bool = False
    """One of its holes is for data, so it is not searched."""
    has_errors: bool = False
    """Its proof is half written. Its holes can be filled all the same."""
    hole_lines: tuple[int, ...] = ()
    partial: Proposal | None = None
    """Fills for some of the holes in `source`."""
    headway: Headway | None = None

    terms: str = ""
    budget: float = 0.0
    """The settings, and the seconds, under which the attempts were made."""
    attempts: tuple[Attempt, ...] = ()
    is_held: bool = False
    """Parked for this run only, by a fault or by the user."""
    suspicion: str | None = None
    doubt: str | None = None
    """Why a reviewing model thinks that it does not say what its doc comment says."""
    question: str | None = None
    answer: str | None = None
    notes: tuple[str, ...] = ()
    lost_proof: str | None = None
    """Why a proof that was found is not in the file."""
    tested: Tested | None = None

    @property
    def status(self) -> Status:
        """The word for it in all text that people read. JSON has its `state` too."""
        status = _STATUSES[self.state]
        if status == "open" and (self.has_errors or self.is_data):
            return "error" if self.has_errors else "skipped"
        return status

    @property
    def has_proof(self) -> bool:
        return self.state in (State.CONDITIONAL, State.PROVED)

    @property
    def doubt_question(self) -> str | None:
        question = "does it say what its doc comment says? A reviewing model doubts that"
        return self.doubt and f"{question}: {self.doubt}"

    @property
    def spent(self) -> float:
        return sum(attempt.seconds for attempt in self.attempts)

    @property
    def stuck_on(self) -> str | None:
        if self.headway:
            return self.headway.goals[0].goal
        if self.suspicion:
            return None
        return next((a.stuck_on for a in reversed(self.attempts) if a.stuck_on), None)


@dataclass(frozen=True)
class Split:
    """`sketch` proves `parent` from `lemmas`. A parked split may be taken up again."""

    id: str
    parent: str
    lemmas: tuple[str, ...]
    sketch: Proposal
    job: str
    state: Literal["live", "won", "parked", "dropped"] = "live"
    reason: str = ""
    idea: str = ""
    """The planner's words for it."""


@dataclass(frozen=True)
class Edge:
    kind: Literal["depends_on", "split_of", "alternative_of", "evidence"]
    source: str
    target: str

"""What the router is told about a node, and what it answers. Both are kept in the journal."""

from dataclasses import dataclass

from sorryless.execute.approaches import Approach, Way
from sorryless.store.nodes import Attempt, State


@dataclass(frozen=True)
class Research:
    """What more is known of a node under `--research` with a model."""

    proved_lemmas: int = 0
    """For its target, in all rounds."""
    idle_share: float = 0.0
    """Of the tightest cap, what its direction has spent since the last of those was proved."""
    can_split: bool = False
    has_asked: bool = False


@dataclass(frozen=True)
class Situation:
    """A node as the router sees it. `remaining` is its part of what its target has left."""

    approaches: tuple[Approach, ...]
    budget: float
    remaining: float
    state: State = State.STATED
    attempts: tuple[Attempt, ...] = ()
    is_helper: bool = False
    can_restate: bool = False
    suspicion: str | None = None
    has_answer: bool = False
    most_seconds: float | None = None
    research: Research | None = None


@dataclass(frozen=True)
class Route:
    """The router's decision, with the job that it asks for, if any."""

    way: Way
    reason: str
    approach: Approach | None = None
    seconds: float = 0.0
    is_out_of_budget: bool = False
    options: tuple[str, ...] = ()
    """In research, all that was open to it. The node is then parked only if `way` says so."""

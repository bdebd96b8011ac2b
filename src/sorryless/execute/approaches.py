"""The ways to spend a job on a node: a strategy, with its place in the order and its budget."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum

from sorryless.errors import InputError
from sorryless.prover.context import Breadth, Strategy
from sorryless.prover.refutation import refutation
from sorryless.prover.strategies import automation, invention, library

STRATEGIES: dict[str, Strategy] = {
    "automation": automation,
    "invention": invention,
    "library": library,
    "refutation": refutation,
}


MODEL_STRATEGIES = ("model", "planner")
"""Their jobs take a worker only for each tool call, so they are no `Strategy`."""


class Way(StrEnum):
    """Where the router can send a node."""

    PROVE = "prove"
    DECOMPOSE = "decompose"
    PLAN = "plan"
    NEGATE = "negate"
    RESTATE = "restate"
    ASK = "ask"
    PARK = "park"
    DISPROVED = "disproved"


class Stage(IntEnum):
    """Every node has its jobs of one stage before any has those of the next."""

    CHEAP = 0
    DEEP = 1
    LAST = 2
    RESEARCH = 3
    MODEL = 4


@dataclass(frozen=True)
class Approach:
    """A strategy with its budget. A cheap one gets `share` of the whole, and one that `leads` gets
    that much of what is left. The others divide the rest in proportion to their shares."""

    name: str
    strategy: str
    way: Way
    stage: Stage
    share: float
    may_rest_on_open: bool = False
    effort: int = 1
    unless: str | None = None
    """A strategy that does all that this approach would."""
    leads: bool = False
    """It goes first in its stage."""
    breadth: Breadth = Breadth.OWN

    @property
    def has_library(self) -> bool:
        return self.strategy == "library" or self.breadth is Breadth.WITH_LIBRARY

    @property
    def uses_model(self) -> bool:
        return self.stage is Stage.MODEL


CHEAP_MOST_SECONDS = 2.0

# With `--research`, a target's budget is this many times `--theorem-time`.
RESEARCH_CEILING = 4

PROBE = Approach("probe", "refutation", Way.NEGATE, Stage.CHEAP, 0.03)
HUNT = Approach("hunt", "refutation", Way.NEGATE, Stage.DEEP, 1, effort=2)
MODEL = Approach("model", "model", Way.PROVE, Stage.MODEL, 5, may_rest_on_open=True)

PLAN = Approach("plan", "planner", Way.PLAN, Stage.MODEL, 6, may_rest_on_open=True)
MODEL_AGAIN = replace(MODEL, name="model again", share=2)
STRONG_MODEL = replace(MODEL, name="strong model", share=2)
BORROW = Approach("borrow", "library", Way.PROVE, Stage.DEEP, 0.9, True, leads=True)
"""It has a job of its own only where it has nothing to take turns with."""

_BOTH = Breadth.WITH_LIBRARY

APPROACHES = (
    Approach("glance", "automation", Way.PROVE, Stage.CHEAP, 0.03, breadth=Breadth.GLANCE),
    PROBE,
    Approach("quick", "automation", Way.PROVE, Stage.CHEAP, 0.1, breadth=_BOTH),
    BORROW,
    Approach("invent", "invention", Way.DECOMPOSE, Stage.DEEP, 20, True, breadth=_BOTH),
    Approach(
        "deep", "automation", Way.PROVE, Stage.DEEP, 20, True, unless="invention", breadth=_BOTH
    ),
    HUNT,
    Approach("patient", "automation", Way.PROVE, Stage.RESEARCH, 12, True, 3, breadth=_BOTH),
    Approach("long invent", "invention", Way.DECOMPOSE, Stage.RESEARCH, 24, True, effort=2),
    Approach("long hunt", "refutation", Way.NEGATE, Stage.RESEARCH, 4, effort=3),
    Approach("dogged", "automation", Way.PROVE, Stage.RESEARCH, 15, True, effort=10),
    MODEL,
    PLAN,
    MODEL_AGAIN,
    STRONG_MODEL,
)

SPLIT = replace(PLAN, name="split")
"""In research, a plan with no lanes."""
DEEP_SEARCH = Approach("deep search", "invention", Way.DECOMPOSE, Stage.RESEARCH, 1, True, effort=3)
"""In research, a change from the models."""

PAID = frozenset(approach.name for approach in (*APPROACHES, SPLIT) if approach.uses_model)
WITH_OWN_SECONDS = PAID | {DEEP_SEARCH.name}

UNCONDITIONAL = Approach("unconditional", "automation", Way.PROVE, Stage.LAST, 1)
"""For a proof that is left resting on something open, a search for one that does not."""

HINTED = Approach("hinted", "automation", Way.PROVE, Stage.CHEAP, 1, may_rest_on_open=True)
"""After the user's answer. It has a budget of its own, since the user asked for it."""


def chosen_approaches(
    strategies: Sequence[str],
    research: bool,
    experience: Mapping[str, tuple[float, float]],
    staffed: Collection[str] = (),
) -> tuple[Approach, ...]:
    """In order: by stage, and among the deep ones by what has worked in this project.

    `staffed` are those of the `MODEL_STRATEGIES` that a model has been named for, and the name of
    `STRONG_MODEL` if there is one.
    """
    known = (*STRATEGIES, *MODEL_STRATEGIES)
    for name in strategies:
        if name not in known:
            raise InputError(f"no strategy is named {name}; there are {', '.join(known)}")
        if name in MODEL_STRATEGIES and name not in staffed:
            raise InputError(f"the strategy {name} needs a model; name one with --model")

    def order(approach: Approach) -> tuple[Stage, bool, float]:
        tries, wins = experience.get(approach.name, (0, 0))
        # Until there is a record, the larger share goes first.
        promise = (wins + approach.share / 4) / (tries + 4)
        return approach.stage, not approach.leads, -promise if approach.stage is Stage.DEEP else 0

    allowed = strategies or (*STRATEGIES, *staffed)
    chosen = [a for a in APPROACHES if a.strategy in allowed and a.unless not in allowed]
    if STRONG_MODEL.name not in staffed:
        chosen = [approach for approach in chosen if approach is not STRONG_MODEL]
    if "library" not in allowed:
        chosen = [replace(a, breadth=Breadth.OWN) if a.has_library else a for a in chosen]
    return tuple(sorted((a for a in chosen if research or a.stage != Stage.RESEARCH), key=order))

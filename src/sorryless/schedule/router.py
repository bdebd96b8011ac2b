"""Where a node goes next. Pure functions over plain data: the journal can replay them."""

from dataclasses import dataclass, replace

from sorryless.execute.approaches import (
    BORROW,
    CHEAP_MOST_SECONDS,
    HINTED,
    MODEL,
    RESEARCH_CEILING,
    UNCONDITIONAL,
    Approach,
    Stage,
    Way,
)
from sorryless.prover.context import Breadth
from sorryless.schedule.research import next_step
from sorryless.schedule.situation import Route, Situation
from sorryless.store.nodes import State

MOST_ROUTES = 16
EXHAUSTED_IN_A_ROW = 3
_WORTHWHILE_SECONDS = 0.05


@dataclass(frozen=True)
class Struggle:
    """The signs that a node's attempts are getting nowhere."""

    failures: int
    """Attempts that failed. The same failure twice is counted once."""
    repeats_error: bool
    makes_no_progress: bool
    is_pressed: bool

    @property
    def is_stalled(self) -> bool:
        return self.repeats_error or self.makes_no_progress


def struggle(situation: Situation) -> Struggle:
    failed = [a for a in situation.attempts if a.ending in ("failed", "exhausted")]
    errors = [a.error for a in failed if a.error]
    goals = [a.stuck_on for a in failed if a.stuck_on]
    return Struggle(
        failures=len({a.error or a.stuck_on or a.approach for a in failed}),
        repeats_error=len(errors) > 1 and errors[-1] == errors[-2],
        makes_no_progress=len(goals) > 1 and goals[-1] == goals[-2],
        is_pressed=situation.remaining < situation.budget / 10,
    )


def route(situation: Situation) -> Route:
    """Evidence of falsity outranks everything; then the user's word; then the budget."""
    tried = {
        attempt.approach
        for attempt in situation.attempts
        if attempt.ending != "proved" and not attempt.is_restated
    }
    untried = _in_turns(situation, [a for a in situation.approaches if a.name not in tried])
    if any(attempt.ending == "untestable" for attempt in situation.attempts):
        untried = [approach for approach in untried if approach.way is not Way.NEGATE]
    refusals = [attempt.error for attempt in situation.attempts if attempt.ending == "refused"]
    if is_refused := len(set(refusals)) < len(refusals):
        untried = [approach for approach in untried if approach.uses_model]
    if situation.research:
        untried = [approach for approach in untried if not approach.uses_model]
    can_go_on = situation.remaining > _WORTHWHILE_SECONDS and len(situation.attempts) < MOST_ROUTES

    if situation.state is State.FALSE:
        return _restated(situation, "it is false") or Route(Way.DISPROVED, "it is false")
    if situation.suspicion and not situation.has_answer:
        negations = [approach for approach in untried if approach.way is Way.NEGATE]
        if negations and can_go_on:
            later = [a for a in untried if a.stage is Stage.DEEP and a.way is not Way.NEGATE]
            half = replace(situation, remaining=situation.remaining / 2)
            return _job(
                half if later else situation, negations[:1], "tests suggest that it is false"
            )
        # Tests only sample quantifiers and functions, so a user's statement keeps its free search.
        last = Stage.CHEAP if situation.is_helper else Stage.DEEP
        if (free := [a for a in untried if a.stage <= last]) and can_go_on:
            return _job(situation, free, "its negation has no proof, so the tests may be wrong")
        if situation.is_helper:
            return _restated(situation, situation.suspicion) or Route(Way.PARK, situation.suspicion)
        return Route(Way.ASK, situation.suspicion)
    if situation.has_answer and HINTED.name not in tried:
        return Route(Way.PROVE, "the user answered", HINTED, situation.budget)
    if situation.state is State.CONDITIONAL:
        provers = [a for a in situation.approaches if a.strategy == UNCONDITIONAL.strategy]
        last_try = (replace(UNCONDITIONAL, breadth=prover.breadth) for prover in provers[-1:])
        untried = [approach for approach in last_try if approach.name not in tried]
    if untried and can_go_on:
        return _choice(situation, untried)
    if situation.research and situation.state is State.STATED:
        return next_step(situation, situation.research)
    paid = [approach for approach in untried if approach.uses_model]
    if paid and len(situation.attempts) < MOST_ROUTES:
        return _job(situation, paid, "search has spent the budget, and the model has its own")
    if is_refused:
        return Route(Way.PARK, "its proofs are refused for the same reason each time")
    if len(situation.attempts) >= MOST_ROUTES:
        return Route(Way.PARK, f"it has had all of its {MOST_ROUTES} routes")
    if not can_go_on or any(attempt.ending == "exhausted" for attempt in situation.attempts):
        return Route(Way.PARK, "its budget is spent", is_out_of_budget=True)
    return Route(Way.PARK, "every strategy has been tried")


def _in_turns(situation: Situation, untried: list[Approach]) -> list[Approach]:
    """`borrow` has no job of its own where it can take turns within another deep job."""
    deep = [a for a in situation.approaches if a.stage is Stage.DEEP]
    hosts = [a for a in deep if a.breadth is Breadth.WITH_LIBRARY]
    if not hosts:
        return untried
    if BORROW not in untried:
        return [replace(a, breadth=Breadth.OWN) if a in hosts else a for a in untried]
    return [approach for approach in untried if approach != BORROW]


def upgrades(situation: Situation, chosen: Route) -> tuple[Approach, ...]:
    """What a model's advice may put in the place of the router's choice: only a stronger try."""
    if chosen.approach is not MODEL:
        return ()
    tried = {attempt.approach for attempt in situation.attempts}
    return tuple(a for a in situation.approaches if a.way is Way.PLAN and a.name not in tried)


def upgraded(chosen: Approach, allowed: tuple[Approach, ...], suggestion: str | None) -> Approach:
    return next((approach for approach in allowed if approach.way == suggestion), chosen)


def _restated(situation: Situation, reason: str) -> Route | None:
    """Only our own lemmas may be restated. A user's statement never is."""
    return Route(Way.RESTATE, reason) if situation.is_helper and situation.can_restate else None


def _choice(situation: Situation, untried: list[Approach]) -> Route:
    signals = struggle(situation)
    if untried[0].stage is Stage.CHEAP:
        return _job(situation, untried, "a cheap try comes first")
    if untried[0] is MODEL:
        return _job(situation, untried, "search has nothing left to try")
    ways = {approach.name: approach.way for approach in situation.approaches}
    last_way = ways.get(situation.attempts[-1].approach) if situation.attempts else None
    # What is paid for keeps its order, and comes after all that is free.
    others = [a for a in untried if a.way is not last_way and not a.uses_model]
    if signals.is_stalled and others and not untried[0].has_library:
        ordered = [others[0], *(approach for approach in untried if approach is not others[0])]
        return _job(situation, ordered, "it has stalled, so the strategy changes")
    if signals.is_pressed:
        return _job(situation, untried[:1], "little budget is left, so it goes to one strategy")
    return _job(situation, untried, f"{signals.failures} ways have failed, and this is the next")


def _job(situation: Situation, queue: list[Approach], reason: str) -> Route:
    """Runs the first approach, and leaves the rest of the queue their shares."""
    approach, queue = queue[0], [other for other in queue if not other.uses_model]
    if approach.uses_model:
        return Route(approach.way, reason, approach, situation.budget)
    if approach.stage is Stage.CHEAP:
        seconds = min(approach.share * situation.budget, CHEAP_MOST_SECONDS)
    elif approach.leads and queue[1:]:
        # What `--research` adds to the budget is for the approaches that it adds.
        is_research = any(other.stage is Stage.RESEARCH for other in queue)
        seconds = situation.remaining * approach.share / (RESEARCH_CEILING if is_research else 1)
    else:
        later = (other for other in queue[1:] if other.stage is not Stage.CHEAP and not other.leads)
        shares = approach.share + sum(other.share for other in later)
        seconds = situation.remaining * approach.share / shares
    limit = min(situation.remaining, situation.most_seconds or situation.remaining)
    return Route(approach.way, reason, approach, min(seconds, limit))


@dataclass(frozen=True)
class RunSituation:
    """The whole run, after `EXHAUSTED_IN_A_ROW` deep searches have spent their budgets."""

    open_targets: int
    wanted_seconds: float
    """What the open targets have left of their own budgets."""
    available_seconds: float | None
    """What `--time` leaves, over all workers."""


def route_run(situation: RunSituation) -> Route:
    """`seconds`, if set, is the most that any one job may take from now on."""
    available = situation.available_seconds
    if available is None or available >= situation.wanted_seconds:
        return Route(Way.PROVE, "every open target can still have its full budget")
    fair = max(available / max(situation.open_targets, 1), _WORTHWHILE_SECONDS)
    return Route(Way.PROVE, "time is short, so the open targets share it evenly", seconds=fair)

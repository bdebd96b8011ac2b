"""What to do next under `--research`, once search has had its turn and a model is at hand.

A round is a plan and the work on its lemmas. Rounds go on until a cap ends them.
"""

from collections.abc import Iterator, Sequence
from enum import StrEnum

from sorryless.execute.approaches import (
    DEEP_SEARCH,
    MODEL,
    MODEL_AGAIN,
    PAID,
    PLAN,
    SPLIT,
    STRONG_MODEL,
    Approach,
    Way,
)
from sorryless.schedule.situation import Research, Route, Situation
from sorryless.store.nodes import Attempt


class Sign(StrEnum):
    """A sign of struggle."""

    SPENDING = "it spends without progress"
    GROWING = "the goal that is left has grown"
    SAME_ERROR = "it meets the same error"
    REVERTS = "it goes back to proofs that have failed"
    NO_LEMMA = "no new lemma is being proved"


class Option(StrEnum):
    """With no sign of struggle, the first that is open is taken."""

    GO_ON = "go on"
    SPLIT = "split"
    STRONGER = "a stronger model"
    DEEP_SEARCH = "a deep search"
    PLAN = "plan again"
    ASK = "ask"


_REMEDIES = {
    Sign.SPENDING: (Option.DEEP_SEARCH, Option.ASK, Option.STRONGER, Option.PLAN),
    Sign.GROWING: (Option.PLAN,),
    Sign.SAME_ERROR: (Option.STRONGER, Option.SPLIT),
    Sign.REVERTS: (Option.STRONGER, Option.SPLIT),
    Sign.NO_LEMMA: (Option.STRONGER, Option.DEEP_SEARCH, Option.ASK),
}
_WASTED_SHARE = 0.1
_GROWTH = 1.5
_IDLE_ATTEMPTS = 3
_MOST_DEEP_SEARCHES = 3


def next_step(situation: Situation, research: Research) -> Route:
    options = dict(_options(situation, research))
    if not options.keys() - {Option.DEEP_SEARCH, Option.ASK}:
        return Route(Way.PARK, "no model answers about it")
    remedies = ((sign, option) for sign in signs(situation, research) for option in _REMEDIES[sign])
    # For a target, a plan does all that a split would, and with more to go on.
    usual = [Option.GO_ON, *([] if situation.is_helper else [Option.PLAN]), *Option]
    why = "no try has proved it" if _paid(situation) else "search has nothing left to try"
    choices = (*remedies, *((why, option) for option in usual))
    reason, option = next(choice for choice in choices if choice[1] in options)
    reason, names = f"{reason}, so the choice is: {option}", tuple(map(str, options))
    if (approach := options[option]) is None:
        return Route(Way.ASK if option is Option.ASK else Way.PARK, reason, options=names)
    # The same search would fail in the same way, so each has twice the time of the last.
    repeats = _count(situation.attempts, approach) if approach is DEEP_SEARCH else 0
    return Route(approach.way, reason, approach, situation.budget * 2**repeats, options=names)


def signs(situation: Situation, research: Research) -> list[Sign]:
    """The gravest first. A node that no model has tried shows none."""
    paid = _paid(situation)
    latest = _round(paid)[-2:]
    errors, sizes = {a.error for a in latest}, [len(a.stuck_on or "") for a in latest]
    idle = sum(attempt.proved_lemmas >= research.proved_lemmas for attempt in paid)
    shown = {
        Sign.SPENDING: bool(paid) and research.idle_share > _WASTED_SHARE,
        Sign.GROWING: len(sizes) == 2 and 0 < _GROWTH * sizes[0] < sizes[1],
        Sign.SAME_ERROR: len(latest) == 2 and len(errors) == 1 and None not in errors,
        Sign.REVERTS: bool(latest and latest[-1].reverts),
        Sign.NO_LEMMA: idle >= _IDLE_ATTEMPTS,
    }
    return [sign for sign, is_shown in shown.items() if is_shown]


def _options(situation: Situation, research: Research) -> Iterator[tuple[Option, Approach | None]]:
    """To plan again for a lemma is to give it up, so that its goal has its turn."""
    attempts, staffed = situation.attempts, situation.approaches
    this_round = _round(attempts)
    # One that made no call was refused or could not start, and would be again at no cost.
    silent = {a.approach for a in _paid(situation) if not a.cap_share}
    can_plan = PLAN in staffed and PLAN.name not in silent
    has_way_out = can_plan or situation.is_helper
    if MODEL in staffed and silent.isdisjoint({MODEL.name, MODEL_AGAIN.name}):
        if not _count(attempts, MODEL):
            yield Option.GO_ON, MODEL
        elif _count(this_round, MODEL, MODEL_AGAIN) < 2 or not has_way_out:
            yield Option.GO_ON, MODEL_AGAIN
    if research.can_split and SPLIT.name not in silent and not _count(this_round, SPLIT):
        yield Option.SPLIT, SPLIT
    if STRONG_MODEL in staffed and not _count(this_round, STRONG_MODEL):
        yield Option.STRONGER, STRONG_MODEL
    searched = [a for a in attempts if a.approach == DEEP_SEARCH.name]
    is_due = all(a.proved_lemmas < research.proved_lemmas for a in searched)
    is_allowed = any(approach.strategy == DEEP_SEARCH.strategy for approach in staffed)
    if is_allowed and is_due and len(searched) < _MOST_DEEP_SEARCHES:
        yield Option.DEEP_SEARCH, DEEP_SEARCH
    if has_way_out:
        yield Option.PLAN, None if situation.is_helper else PLAN
    if not (situation.is_helper or research.has_asked):
        yield Option.ASK, None


def _paid(situation: Situation) -> list[Attempt]:
    return [attempt for attempt in situation.attempts if attempt.approach in PAID]


def _round(attempts: Sequence[Attempt]) -> Sequence[Attempt]:
    """Those since the last plan."""
    plans = [at for at, attempt in enumerate(attempts) if attempt.approach == PLAN.name]
    return attempts[plans[-1] + 1 :] if plans else attempts


def _count(attempts: Sequence[Attempt], *approaches: Approach) -> int:
    return sum(attempt.approach == approach.name for attempt in attempts for approach in approaches)

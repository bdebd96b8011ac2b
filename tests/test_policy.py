"""The router, the queue and what follows a verdict, as tables."""

from dataclasses import replace

import pytest
from hypothesis import given, strategies as st

from sorryless.execute.approaches import Approach, Stage, Way, chosen_approaches
from sorryless.execute.run import Next, after_verdict
from sorryless.judge.verdict import Verdict
from sorryless.schedule.queue import Waiting, priority
from sorryless.schedule.router import (
    MOST_ROUTES,
    RunSituation,
    route,
    route_run,
    struggle,
)
from sorryless.schedule.situation import Situation
from sorryless.store.nodes import Attempt, State

pytestmark = pytest.mark.fast

USUAL = chosen_approaches((), False, {})
RESEARCH = chosen_approaches((), True, {})
PLANNER = Approach("plan", "planner", Way.PLAN, Stage.DEEP, 5)


def after(*names, ending="failed", **details):
    return tuple(Attempt(name, 1.0, ending, **details) for name in names)


def situation(**fields):
    return Situation(**{"approaches": USUAL, "budget": 30, "remaining": 20, **fields})


CHEAP = after("glance", "probe", "quick")
ALL = CHEAP + after("invent", "hunt")
STAFFED = {"approaches": chosen_approaches((), False, {}, ("model", "planner"))}
SUSPECT = {"suspicion": "it fails for n = 3"}
HELPER = {"is_helper": True, "can_restate": True}

ROUTES = {
    "a glance comes first": ({}, Way.PROVE, "glance"),
    "a probe comes before any effort": ({"attempts": after("glance")}, Way.NEGATE, "probe"),
    "then a quick proof": ({"attempts": after("glance", "probe")}, Way.PROVE, "quick"),
    "then lemmas, in turns with the library": ({"attempts": CHEAP}, Way.DECOMPOSE, "invent"),
    "a planner, where there is one": ({"approaches": (PLANNER,)}, Way.PLAN, "plan"),
    "a false statement ends": ({"state": State.FALSE}, Way.DISPROVED, None),
    "a false lemma is restated": ({"state": State.FALSE, **HELPER}, Way.RESTATE, None),
    "but only once": ({"state": State.FALSE, "is_helper": True}, Way.DISPROVED, None),
    "a user's statement never is": (
        {"state": State.FALSE, "can_restate": True},
        Way.DISPROVED,
        None,
    ),
    "suspicion outranks proving": ({"attempts": after("probe"), **SUSPECT}, Way.NEGATE, "hunt"),
    "but does not end it": (
        {"attempts": CHEAP + after("hunt"), **SUSPECT},
        Way.DECOMPOSE,
        "invent",
    ),
    "unproved suspicion is a question": ({"attempts": ALL, **SUSPECT}, Way.ASK, None),
    "but not about our own lemma": ({"attempts": ALL, **SUSPECT, **HELPER}, Way.RESTATE, None),
    "an answer is tried, budget or no": (
        {"attempts": ALL, "remaining": 0, "has_answer": True},
        Way.PROVE,
        "hinted",
    ),
    "a spent budget parks": ({"attempts": CHEAP, "remaining": 0}, Way.PARK, None),
    "so does having tried everything": ({"attempts": ALL}, Way.PARK, None),
    "research goes on from there": (
        {"attempts": ALL, "approaches": RESEARCH},
        Way.PROVE,
        "patient",
    ),
    "a stall changes the way": (
        {"attempts": ALL + after("patient", "long hunt", error="same"), "approaches": RESEARCH},
        Way.DECOMPOSE,
        "long invent",
    ),
    "a model comes after search, stall or no": (
        {"attempts": after("glance", "probe", "quick", "hunt", "invent", error="same"), **STAFFED},
        Way.PROVE,
        "model",
    ),
    "it has one try though search has spent the budget": (
        {"attempts": CHEAP, "remaining": 0, **STAFFED},
        Way.PROVE,
        "model",
    ),
    "then a plan": ({"attempts": ALL + after("model"), **STAFFED}, Way.PLAN, "plan"),
    "nothing is paid for a suspect": ({"attempts": ALL, **SUSPECT, **STAFFED}, Way.ASK, None),
    "what cannot be run is not hunted": (
        {"attempts": after("probe", ending="untestable") + after("glance", "quick", "invent")},
        Way.PARK,
        None,
    ),
    "a conditional proof gets one try to stand alone": (
        {"state": State.CONDITIONAL, "attempts": CHEAP},
        Way.PROVE,
        "unconditional",
    ),
}


@pytest.mark.parametrize(("fields", "way", "approach"), ROUTES.values(), ids=ROUTES)
def test_the_router(fields, way, approach):
    chosen = route(situation(**fields))
    assert (chosen.way, chosen.approach and chosen.approach.name) == (way, approach)


@given(
    st.lists(st.sampled_from(["failed", "exhausted", "suspect", "untestable"]), min_size=20),
    st.floats(0.1, 100),
    st.booleans(),
)
def test_routes_are_bounded_never_repeat_and_keep_to_the_budget(endings, budget, research):
    now = situation(approaches=RESEARCH if research else USUAL, budget=budget, remaining=budget)
    for ending in endings:
        if (chosen := route(now)).approach is None:
            break
        assert chosen.approach.name not in [attempt.approach for attempt in now.attempts]
        assert 0 < chosen.seconds <= now.remaining
        now = replace(
            now,
            attempts=(*now.attempts, Attempt(chosen.approach.name, chosen.seconds, ending)),
            remaining=now.remaining - chosen.seconds,
            suspicion="odd" if ending == "suspect" else now.suspicion,
        )
    assert chosen.way in (Way.PARK, Way.ASK)
    assert len(now.attempts) <= MOST_ROUTES


def test_struggle_signals():
    same = struggle(situation(attempts=after("a", "b", error="e", stuck_on="g"), remaining=1))
    assert (same.failures, same.repeats_error, same.makes_no_progress) == (1, True, True)
    assert same.is_pressed
    varied = struggle(
        situation(attempts=after("a", error="e") + after("b", error="f", proposals=1))
    )
    assert (varied.failures, varied.is_stalled) == (2, False)


def test_a_run_that_is_short_of_time_shares_it_evenly():
    assert route_run(RunSituation(10, 300, None)).seconds == 0
    assert route_run(RunSituation(10, 300, 400)).seconds == 0
    assert route_run(RunSituation(10, 300, 50)).seconds == 5


def test_experience_orders_the_deep_strategies_and_removes_none():
    learnt = chosen_approaches((), False, {"invent": (50, 0), "hunt": (50, 40)})
    assert [approach.name for approach in learnt[3:]] == ["borrow", "hunt", "invent"]
    assert set(learnt) == set(USUAL)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (Waiting(Stage.DEEP, is_broken=True), Waiting(Stage.CHEAP)),
        (Waiting(Stage.CHEAP, size=9000), Waiting(Stage.DEEP)),
        (Waiting(Stage.DEEP, size=9000), Waiting(Stage.DEEP, is_on_frontier=False)),
        (Waiting(Stage.DEEP, size=40), Waiting(Stage.DEEP, size=900)),
        (Waiting(Stage.RESEARCH), Waiting(Stage.CHEAP, is_broken=True, was_parked=True)),
        (Waiting(Stage.LAST), Waiting(Stage.DEEP, is_filler=True)),
        (Waiting(Stage.DEEP, is_filler=True), Waiting(Stage.RESEARCH)),
    ],
    ids=["broken", "cheap", "frontier", "easy", "parked last", "long first", "filler"],
)
def test_the_queue(first, second):
    assert priority(first) < priority(second)


WARNED = Verdict("accepted", "", new_warnings=("unused",))
FAULT = Verdict("rejected", "crash", is_fault=True)


@pytest.mark.parametrize(
    ("verdict", "failures", "faults", "has_cleaned_up", "expected"),
    [
        (Verdict("accepted", ""), [], 0, False, Next.ACCEPT),
        (Verdict("conditional", ""), [], 0, False, Next.ACCEPT),
        (WARNED, [], 0, False, Next.CLEAN_UP),
        (WARNED, [], 0, True, Next.ACCEPT),
        (Verdict("rejected", "a"), ["a"] * 9, 0, False, Next.RETRY),
        (Verdict("rejected", "d"), ["a", "b", "c"], 0, False, Next.GIVE_UP),
        (FAULT, ["a", "b", "c"], 0, False, Next.RETRY),
        (FAULT, [], 2, False, Next.GIVE_UP),
    ],
)
def test_what_follows_a_verdict(verdict, failures, faults, has_cleaned_up, expected):
    assert after_verdict(verdict, failures, faults, has_cleaned_up) is expected

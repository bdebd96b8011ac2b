"""What the router chooses under `--research`, as a table."""

from dataclasses import replace

import pytest
from hypothesis import given, strategies as st

from sorryless.execute.approaches import PLAN, Way, chosen_approaches
from sorryless.llm.caps import Caps
from sorryless.schedule.router import route
from sorryless.schedule.situation import Research, Situation
from sorryless.settings import Settings
from sorryless.store.nodes import Attempt

pytestmark = pytest.mark.fast

USUAL = chosen_approaches((), True, {}, ("model", "planner"))
STRONG = chosen_approaches((), True, {}, ("model", "planner", "strong model"))
AGENT = chosen_approaches((), True, {}, ("model",))


def tried(name, **details):
    return Attempt(name, 1.0, "failed", **{"cap_share": 0.01, **details})


def situation(*attempts, approaches=USUAL, is_helper=False, **research):
    own = tuple(a for a in approaches if not (is_helper and a is PLAN))
    known = Research(**{"can_split": PLAN in approaches, **research})
    return Situation(own, 30, 0, attempts=attempts, is_helper=is_helper, research=known)


TWICE = tried("model"), tried("model again")
SAME = tried("model", error="e"), tried("model again", error="e")
GROWN = tried("model", stuck_on="⊢ p"), tried("model again", stuck_on="⊢ p ∧ q ∧ r")
IDLE = *TWICE, tried("plan")
CHOICES = {
    "a first try": (situation(), "model"),
    "a second": (situation(tried("model")), "model again"),
    "then a plan": (situation(*TWICE), "plan"),
    "new lemmas are a reason to go on": (situation(*IDLE, proved_lemmas=1), "model again"),
    "the same error": (situation(*SAME), "split"),
    "and a stronger model": (situation(*SAME, approaches=STRONG), "strong model"),
    "a reverted edit": (situation(tried("model", reverts=1)), "split"),
    "a lemma is split": (situation(*TWICE, is_helper=True), "split"),
    "unless its goal grows": (situation(*GROWN, is_helper=True), Way.PARK),
    "no new lemma": (situation(*IDLE), "deep search"),
    "then a question": (situation(*IDLE, tried("deep search")), Way.ASK),
    "which stops nothing": (situation(*IDLE, tried("deep search"), has_asked=True), "model again"),
    "spending in vain": (situation(tried("model"), idle_share=0.2), "deep search"),
    "ends a lemma": (
        situation(tried("model"), tried("deep search"), is_helper=True, idle_share=0.2),
        Way.PARK,
    ),
    "but not before its first try": (situation(is_helper=True, idle_share=0.2), "model"),
    "an agent goes on": (situation(*TWICE, approaches=AGENT), "model again"),
    "a model that answers nothing": (
        situation(*(tried(name, cap_share=0) for name in ("model", "plan", "split"))),
        Way.PARK,
    ),
}


@pytest.mark.parametrize(("now", "expected"), CHOICES.values(), ids=CHOICES)
def test_the_choice(now, expected):
    chosen = route(now)
    assert (chosen.approach.name if chosen.approach else chosen.way) == expected


@given(st.lists(st.sampled_from([None, "a", "b"]), min_size=40), st.booleans(), st.booleans())
def test_only_a_cap_ends_a_target_and_a_lemma_ends_by_itself(errors, is_helper, is_answered):
    now = situation(approaches=STRONG, is_helper=is_helper)
    for error in errors:
        if (chosen := route(now)).way is Way.PARK:
            break
        assert chosen.reason.rpartition(": ")[2] in chosen.options
        if chosen.approach is None:
            now = replace(now, research=replace(now.research, has_asked=True))
        else:
            attempt = tried(chosen.approach.name, error=error, cap_share=0.01 * is_answered)
            now = replace(now, attempts=(*now.attempts, attempt))
    assert (chosen.way is Way.PARK) == (is_helper or not is_answered)


def test_the_default_cap_on_calls_gives_way_to_one_that_the_user_has_set():
    def calls(**settings):
        return Caps.of(Settings(research=True, **settings)).theorem_calls

    assert (calls(), calls(max_cost=9), calls(max_cost=9, theorem_calls=7)) == (200, 5000, 7)

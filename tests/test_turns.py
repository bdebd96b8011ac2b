"""Searches that take turns each get their share of the time."""

from contextlib import suppress
from types import SimpleNamespace

from hypothesis import given, strategies as st

from sorryless.evaluate import tester as testing
from sorryless.prover.search.runner import OutOfTime
from sorryless.prover.search.turns import Contender, first_to_prove

WHOLE = 100


@given(share=st.integers(1, 9), endless_goes_first=st.booleans())
def test_a_turn_that_tests_without_end_leaves_the_other_its_share(share, endless_goes_first):
    budget = SimpleNamespace(spent=0)

    def remaining():
        if budget.spent >= WHOLE:
            raise OutOfTime
        return WHOLE - budget.spent

    tester = testing.Tester(lean=None)
    tester.keep_time = remaining
    runner = SimpleNamespace(budget=budget, remaining=remaining)
    theory = SimpleNamespace(runner=runner, context=SimpleNamespace(tester=tester))
    search = SimpleNamespace(theory=theory, root=SimpleNamespace(proof=None))

    def step(clock=remaining):
        clock()
        budget.spent += 1
        return True

    def test_without_end():
        while True:
            step(tester.keep_time)

    steady = Contender(search, share / 10, step)
    endless = Contender(search, 1 - steady.share, test_without_end)
    with suppress(OutOfTime):
        first_to_prove([endless, steady] if endless_goes_first else [steady, endless])
    assert abs(steady.spent - steady.share * WHOLE) <= 1
    assert (budget.spent, tester.keep_time) == (WHOLE, remaining)

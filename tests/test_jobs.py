"""Jobs run in processes: a kill enforces their limits, and a bug in one is a fault."""

import os
import signal

import pytest
from support import EVEN, named, statuses

import sorryless
from sorryless import EnvironmentFault
from sorryless.execute import approaches
from sorryless.source.proposal import Proposal

EASY = "theorem goal (n : Nat) : n < n + 1 := sorry\n"
PROBE_FIRST = [approach for approach in approaches.APPROACHES if approach.name != "glance"]


def computing(context):
    """One call that never returns to Python, and takes little memory."""
    yield pow(3, 1 << 40_000_000, (1 << 100_000) - 1)


def allocating(context):
    kept = []
    while True:
        kept.append(b"x" * 2**22)
        yield from ()


def waiting_on_lean(context):
    (goal,) = context.site.goals(context.lean, context.site.target.holes[0])
    context.lean.evaluate(
        goal, "Id.run do let mut n := 1; while n > 0 do { n := 1 }; return n", 1000
    )
    yield from ()


def breaking(context):
    yield from None


def dying(context):
    os.kill(os.getpid(), signal.SIGKILL)
    yield from ()


def untidy_then_computing(context):
    yield Proposal(fills=("old n",))
    yield from computing(context)


@pytest.fixture
def probing_with(folder, monkeypatch):
    """Proves an easy theorem, with another strategy in the place of the first job's."""

    def prove(strategy, text=EASY, **options):
        monkeypatch.setitem(approaches.STRATEGIES, "refutation", strategy)
        monkeypatch.setattr(approaches, "APPROACHES", PROBE_FIRST)
        return sorryless.prove(folder.write("T.lean", text), **options)

    return prove


def events(folder, kind):
    return [event.text for event in sorryless.log(folder.root) if event.kind == kind]


@pytest.mark.parametrize("strategy", [computing, waiting_on_lean])
def test_a_job_that_ignores_its_budget_is_killed_and_the_next_has_its_turn(
    folder, probing_with, strategy
):
    assert statuses(probing_with(strategy, theorem_time=10)) == {"goal": "proved"}
    assert events(folder, "attempt")[0] == "probe: exhausted"
    assert "killed after" in events(folder, "refusal")[0]


def test_a_job_that_takes_too_much_memory_is_killed(folder, probing_with):
    folder.write("sorryless.toml", "job_memory = 200\n")
    assert statuses(probing_with(allocating, theorem_time=100)) == {"goal": "proved"}
    assert "job_memory, 200 MiB" in events(folder, "refusal")[0]


def test_what_a_job_found_before_its_kill_is_kept(folder, probing_with):
    old = '@[deprecated "gone" (since := "today")] theorem old (n : Nat) : n < n + 1 := by omega\n'
    result = probing_with(
        untidy_then_computing, old + EASY, strategies="refutation", theorem_time=1
    )
    assert statuses(result) == {"goal": "proved"} and "killed" in events(folder, "refusal")[0]


def test_the_time_limit_ends_a_job_that_does_not_listen(probing_with):
    assert (
        probing_with(computing, strategies="refutation", theorem_time=1000, time=4).stop == "time"
    )


def test_a_bug_is_named_as_a_fault_and_the_rest_goes_on(folder, probing_with, monkeypatch):
    monkeypatch.delenv("SORRYLESS_STOP_ON_BUG")
    result = probing_with(breaking)
    (problem,) = result.problems
    assert (statuses(result), result.exit_code, problem.is_bug) == ({"goal": "proved"}, 0, True)
    assert "goal: a bug in Sorryless: TypeError" in problem.message
    assert "TypeError" in folder.read(".sorryless/report.md")
    assert events(folder, "attempt") == ["quick: proved"]


def test_a_target_that_a_bug_left_open_is_searched_again(folder, probing_with, monkeypatch):
    monkeypatch.delenv("SORRYLESS_STOP_ON_BUG")
    false, strategy = EVEN.replace("2 * n", "n"), approaches.STRATEGIES["refutation"]
    first = named(probing_with(breaking, false, strategies="refutation"), "goal")
    assert (first.status, "fault" in first.notes[0]) == ("open", True)
    assert statuses(probing_with(strategy, false, strategies="refutation")) == {"goal": "disproved"}


def test_under_stop_on_bug_a_bug_fails_the_run(probing_with):
    with pytest.raises(EnvironmentFault, match=r"TypeError.*test_jobs\.py"):
        probing_with(breaking)


def test_a_process_that_dies_is_no_attempt(folder, probing_with):
    assert statuses(probing_with(dying)) == {"goal": "proved"}
    assert events(folder, "attempt") == ["quick: proved"] and len(events(folder, "fault")) == 3

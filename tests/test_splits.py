"""Splits, offered by a strategy of the test's own, and what the run makes of them."""

from functools import partial

import pytest
from support import named, statuses

import sorryless
from sorryless.execute import approaches
from sorryless.prover.context import Sketch
from sorryless.source.proposal import Proposal

TEXT = """\
opaque secret : Nat
def double : Nat → Nat | 0 => 0 | n + 1 => double n + 2

/-- Doubles are even. -/
theorem goal (n : Nat) : double n % 2 = 0 := by
  sorry
"""
EASY = "private theorem easy (n : Nat) : double n = 2 * n"
HARD = "private theorem hard (n : Nat) : double n = 2 * (n + secret)"


def sketch(*statements, proof):
    return Sketch(statements, Proposal(fills=(proof,)))


def offering(sketches, context):
    if context.site.target.name == "goal":
        yield from sketches


def on_lemmas(strategy, context):
    if context.site.target.name != "goal":
        yield from strategy(context)


@pytest.fixture
def prove_with(folder, monkeypatch):
    """Runs with a strategy that offers these sketches for the goal, and search for lemmas."""

    def prove(*sketches, **options):
        search = partial(on_lemmas, approaches.STRATEGIES["automation"])
        monkeypatch.setitem(approaches.STRATEGIES, "invention", partial(offering, sketches))
        monkeypatch.setitem(approaches.STRATEGIES, "automation", search)
        return sorryless.prove(folder.write("T.lean", TEXT), **options)

    return prove


REFUSED = {
    "is rejected": sketch(EASY, proof="exact easy n"),
    "has a hole of its own": sketch(EASY, proof="sorry"),
    "does not elaborate": sketch(EASY, "theorem bad : double.nothing", proof="simp [easy]"),
    "restates": sketch("theorem again (k : Nat) : double k % 2 = 0", proof="exact again n"),
    "has a counterexample": sketch("theorem no (n : Nat) : double n = 0", proof="simp [no]"),
    "plain theorems": sketch("def cheat : False", proof="exact cheat.elim"),
}


def test_each_bad_sketch_is_refused_whole(folder, prove_with):
    assert statuses(prove_with(*REFUSED.values(), theorem_time=5)) == {"goal": "open"}
    refusals = [event.text for event in sorryless.log(folder.root) if event.kind == "refusal"]
    assert len(refusals) == len(REFUSED)
    for reason, refusal in zip(REFUSED, refusals, strict=True):
        assert reason in refusal
    assert [node.name for node in sorryless.graph(folder.root).nodes] == ["goal"]


def test_of_rival_splits_the_first_complete_one_is_written(folder, prove_with):
    result = prove_with(sketch(HARD, proof="simp [hard]"), sketch(EASY, proof="simp [easy]"))
    assert (statuses(result), named(result, "goal").helpers) == ({"goal": "proved"}, ("easy",))
    text = folder.read("T.lean")
    assert text.index(EASY) < text.index("/-- Doubles") and "hard" not in text
    nodes = {node.name: node for node in sorryless.graph(folder.root).nodes}
    assert nodes["hard"].state == "parked" and nodes["hard"].reason
    jobs = sorryless.jobs(folder.root)
    splitter = next(job.id for job in jobs if job.approach == "invent")
    assert all(job.id.startswith(f"{splitter}.") for job in jobs if job.name != "goal")


def test_an_unfinished_split_leaves_no_new_hole_and_spends_the_targets_own_budget(
    folder, prove_with
):
    result = prove_with(sketch(HARD, proof="simp [hard]"), theorem_time=4)
    assert (statuses(result), folder.read("T.lean")) == ({"goal": "open"}, TEXT)
    assert all(job.budget <= 4 for job in sorryless.jobs(folder.root))
    assert HARD in folder.read(".sorryless/report.md")


def test_keep_sketches_writes_it_for_the_user_to_carry_on(folder, prove_with):
    result = prove_with(sketch(HARD, proof="simp [hard]"), theorem_time=4, keep_sketches=True)
    assert (named(result, "goal").status, named(result, "goal").waits_on) == (
        "conditional",
        ("hard",),
    )
    assert statuses(sorryless.list_targets(folder.root)) == {"hard": "open"}

"""Steps that are learned from a project's own proofs, and the order of moves that is fitted."""

from random import Random

import pytest
from hypothesis import given, strategies as st
from support import proved, statuses

import sorryless
from sorryless.bench.fitting import weights_for
from sorryless.lean.wire import GoalFeatures, ProofStep, ProofSteps
from sorryless.premises.steps import KnownSteps, StepTable
from sorryless.prover.trace import Try

# Only the project's own tactic can open a `Sealed`: the lemma that it uses is in no index.
SEALED = """\
structure Box where
  holds : Nat → Prop
  secret : PLift (∀ n, holds n → 0 < n)
opaque box : Box := ⟨fun _ => False, ⟨nofun⟩⟩
notation "Sealed" => box.holds
macro "unseal_at " h:ident : tactic => `(tactic| replace $h := box.secret.down _ $h)
"""
LESSON = """\
theorem lesson (a : Nat) (other : a < 9) (proof : Sealed a) : a ≠ 0 := by
  unseal_at proof -- A remark.
  omega
"""
GOAL = "theorem goal (x y : Nat) (hx : Sealed (x * y)) (small : y < 5) : 1 ≤ x * y := by\n  sorry\n"


def steps_of(folder, text):
    folder.write("T.lean", text)
    with folder.opened("T.lean") as (session, _):
        return {proof.name: proof.steps for proof in session.proof_steps()}


def test_each_step_has_its_own_text_and_that_of_its_ending(folder):
    text = """\
    theorem a (n : Nat) (h : 0 < n) : n + 0 = n ∧ n ≠ 0 := by
      constructor
      · induction n with -- A remark.
        | zero => rfl
        | succ k ih => skip; rfl
      exact Nat.ne_of_gt h
    theorem b (n : Nat) : n ≤ n := Nat.le_refl n
    theorem c : True ∧ True := by
      constructor
      · trivial
      · sorry
    """
    found = steps_of(folder, text)
    assert [*found] == ["a", "b"]
    endings = {step.tactic: step.ending for step in found["a"]}
    assert endings["induction n"] == "induction n with\n| zero => rfl\n| succ k ih => skip; rfl"
    assert endings["skip"] == "skip; rfl"
    assert endings["constructor"].endswith("\nexact Nat.ne_of_gt h")
    (term,) = found["b"]
    assert (term.ending, [*dict(term.goal.locals)]) == ("exact Nat.le_refl n", ["n"])


@pytest.mark.parametrize(
    ("start", "section"), [("", ""), ("module\npublic ", "@[expose] public section\n")]
)
def test_a_tactic_is_learned_from_an_import_and_nothing_is_rebuilt_for_it(folder, start, section):
    head = start and f"module\n{section}"
    folder.lake_project(
        A=head + SEALED + "theorem easy : 1 = 1 := by\n  sorry\n",
        B=f"{start}import P.A\n{section}-- {folder.root}\n{LESSON}",
        C=f"{start}import P.B\n{GOAL}",
    )
    olean, stamps = folder.root / ".lake/build/lib/lean/P/A.olean", {}

    def listen(progress):
        stamps[progress.text] = olean.exists() and olean.stat().st_mtime_ns

    result = sorryless.prove(folder.root, strategies="library", jobs=1, progress=listen)
    assert statuses(result) == {"easy": "proved", "goal": "proved"}
    assert stamps["Found a proof of easy"] == stamps["Found a proof of goal"]
    assert "Learning from the proofs in P/B.lean" in stamps
    written = folder.read("P/C.lean")
    assert "  unseal_at hx\n" in written and "remark" not in written


def test_nothing_is_learned_from_below_the_target_or_with_learning_off(folder):
    def run(name, text, seconds):
        path = folder.write(name, text)
        return sorryless.prove(path, strategies="library", theorem_time=seconds).targets[0]

    def status(name, text):
        return run(name, text, 1.5 * taught.seconds + 0.5).status

    taught = run("Above.lean", SEALED + LESSON + GOAL, 30)
    assert taught.status == "proved"
    assert status("Below.lean", SEALED + GOAL + LESSON) == "open"
    folder.write("sorryless.toml", "learn = false")
    assert status("Off.lean", SEALED + LESSON + GOAL) == "open"


def test_only_changed_modules_are_read_again_and_an_easy_hole_reads_none(folder):
    unique = f"-- {folder.root}\n"
    easy = "import P.A\ntheorem easy : 1 + 1 = 2 := by\n  sorry\n"
    folder.lake_project(A=unique + SEALED + LESSON, B=unique + easy)
    assert statuses(sorryless.prove(folder.root)) == {"easy": "proved"}
    first = sorryless.index(folder.root)
    assert (first.modules, first.read, first.steps) == (2, ("P/A.lean", "P/B.lean"), 3)
    folder.edit("P/A.lean", "a < 9", "a < 8")
    assert folder.cli_json("index")[1]["read"] == ["P/A.lean"]


def test_a_middle_term_stays_unknown_until_a_later_step_settles_it(folder):
    text = """\
    inductive Path : Nat → Nat → Prop
      | double (n) : Path n (2 * n)
      | join {a b c} : Path a b → Path b c → Path a c

    theorem goal (n : Nat) : ∃ m, Path n m ∧ Path m (2 * (2 * n)) := by
      sorry
    """
    _, written = proved(folder, text, strategies="library")
    assert "?" not in written


def test_an_unknown_that_is_settled_only_in_part_is_still_open(folder):
    text = """\
    inductive Positive : Nat → Prop | intro {n} : Positive (n + 1)
    theorem goal : ∃ n, Positive n := sorry
    """
    folder.write("T.lean", text)
    with folder.opened("T.lean") as (session, snapshot):
        *_, target = snapshot.declarations.values()
        (goal,) = session.goals(target, target.holes[0])
        assert session.tactic(goal, "constructor", 1000, 60).failure
        (goal,) = session.tactic(goal, "constructor", 1000, 60, may_couple=True).goals
        assert goal.is_coupled
        steps = "apply Positive.intro", "exact @Positive.intro 0"
        closes = [session.tactic(goal, step, 1000, 60, may_couple=True).closes for step in steps]
    assert closes == [False, True]


FEATURES = st.lists(st.integers(1, 12), min_size=1, max_size=5).map(tuple)


def goal_with(features):
    return GoalFeatures(target=features, facts=(), locals=())


@pytest.mark.fast
@given(st.lists(FEATURES, max_size=12), st.integers(0, 12), FEATURES)
def test_what_follows_a_target_has_no_bearing_on_its_neighbours(goals, command, query):
    proofs = [
        ProofSteps(name=f"t{n}", command=n, steps=(ProofStep(goal=goal_with(own), tactic="rfl"),))
        for n, own in enumerate(goals)
    ]

    def nearest(known):
        return KnownSteps(StepTable(known), [], "t", command).nearest(goal_with(query), 5)

    assert nearest(proofs) == nearest(proofs[:command])


@pytest.mark.fast
def test_the_fit_makes_a_move_cheaper_that_pays_more_for_its_time():
    rng, features = Random(1), {"depth": 0, "inductions": 0}
    rates = {"patient_rfl": 0.5, "infer_instance": 0.02}
    tries = [
        Try(rule, features, 0.01, None, rng.random() < rate)
        for rule, rate in rates.items()
        for _ in range(300)
    ]
    weights = weights_for(tries)["cost"]
    assert weights["patient_rfl"] < 0 < weights["infer_instance"]

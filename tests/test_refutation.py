"""False statements: counterexamples, their certificates, and what must never be called false."""

from fractions import Fraction

import pytest
from support import named, statuses

import sorryless
from sorryless.evaluate.rationals import FractionHunt
from sorryless.judge.disproof import Disproof, decide_disproof
from sorryless.judge.verdict import Judge
from sorryless.source.site import Site

FALSE = """\
universe u
inductive Shape (α : Type u) | dot | box (label : α) (left right : Shape α)
def Shape.flip {α} : Shape α → Shape α
  | dot => dot
  | box a l r => box a r.flip l.flip
structure Span where
  lo : Int
  hi : Int
  ordered : lo ≤ hi
def halvings (n : Nat) : Nat := if n < 2 then 0 else halvings (n / 2) + 1
inductive Even : Nat → Prop
  | zero : Even 0
  | step {n} : Even n → Even (n + 2)

theorem own_type {α : Type u} (s : Shape α) : s.flip = s := by sorry
theorem with_proofs (s : Span) : s.lo < s.hi := by sorry
theorem well_founded (n : Nat) : halvings n < 3 := by sorry
theorem predicate (n : Nat) (h : Even n) : n < 3 := by sorry
theorem function (f : Nat → Nat) (a b : Nat) (h : f a = f b) : a = b := by sorry
theorem array (a : Array Nat) : a.reverse = a := by sorry
theorem bounded (n : Nat) (i j : Fin (n + 1)) : i = j := by sorry
theorem size_as_value (n : Nat) (i : Fin n) : i.val + 1 < n := by sorry
theorem by_instance (xs : List Nat) (h : xs.Perm [0, 1]) : xs = [0, 1] := by sorry
section
variable {β : Type u} [DecidableEq β] (xs : List β) (h : xs ≠ [])
include h
theorem in_section (x : β) : xs.erase x = xs := by sorry
end
example : 2 + 2 = 5 := by sorry
"""


def test_the_mixed_file(cases):
    path = cases.root / "files" / "Mixed.lean"
    code, result = cases.cli_json("prove", path)
    targets = {target["name"]: target for target in result["targets"]}
    assert {name: target["status"] for name, target in targets.items()} == {
        "is_false": "disproved",
        "is_false_too": "disproved",
        "does_not_elaborate": "error",
        "not_written_yet": "skipped",
        "is_vacuous": "proved",
        "is_true": "proved",
    }
    assert (code, targets["is_false"]["counterexample"]) == (1, "a = 0, b = 1")
    assert "contradictory" in targets["is_vacuous"]["notes"][0]
    assert targets["is_true"]["notes"] == []
    assert path.read_text().count("sorry") == 4


def test_statements_of_every_kind_are_disproved_and_plain_lean_checks_each_certificate(folder):
    folder.write("T.lean", FALSE)
    code, result = folder.cli_json("refute")
    assert {t["name"] for t in result["targets"] if t["status"] != "disproved"} == set()
    assert (code, len(result["targets"]), folder.read("T.lean")) == (1, 11, FALSE)
    for target in result["targets"]:
        checked = folder.tool("lean", target["certificate"])
        assert (checked.returncode, "sorryAx" in checked.stdout) == (0, False), checked.stdout
        assert "axioms" in checked.stdout


def test_refute_leaves_true_statements_open(folder):
    text = """\
        theorem needs_a_large_witness (n : Nat) : ∃ m, m > n + 1000 := by sorry
        theorem plain (a b : Nat) : a + b = b + a := by sorry
        """
    folder.write("T.lean", text)
    code, result = folder.cli_json("refute", "--theorem-time", 1)
    assert (code, {target["status"] for target in result["targets"]}) == (0, {"open"})


def test_a_true_statement_that_tests_cannot_confirm_is_still_proved(folder):
    path = folder.write("T.lean", "theorem t (n : Nat) : ∃ m, m = n + 1000 := by sorry\n")
    assert statuses(sorryless.prove(path)) == {"t": "proved"}


def test_a_false_hole_in_a_true_theorem_leaves_it_open_with_a_question(folder):
    text = "theorem t (n : Nat) : n < n + 2 := by\n  have : n < 5 := sorry\n  omega\n"
    target = named(sorryless.prove(folder.write("T.lean", text), theorem_time=5), "t")
    assert target.status == "open"
    assert "the hole on line 2 is false for n = 5" in target.notes[0]
    assert sorryless.status(folder.root).nodes[0].question


def test_a_false_lemma_is_never_a_premise(folder):
    text = """\
        opaque secret : Nat
        theorem wrong (n : Nat) : n < 3 := by sorry
        theorem tempted : secret < 3 := by sorry
        """
    result = sorryless.prove(folder.write("T.lean", text), theorem_time=3)
    assert statuses(result) == {"wrong": "disproved", "tempted": "open"}


def test_values_that_plausible_reports_are_tried(folder):
    text = """\
        import Lean
        opaque Sealed : Type := Nat
        def Odd (n : Nat) : Prop := Nonempty Sealed ∧ n ≠ 77
        elab "plausible" : tactic => throwError "Found a counter-example!\\nn := 77\\n"
        theorem t (n : Nat) : Odd n := by sorry
        """
    target = named(sorryless.refute(folder.write("T.lean", text)), "t")
    assert (target.status, target.counterexample) == ("disproved", "n = 77")


def test_a_guess_of_the_wrong_type_never_reaches_the_judge(folder):
    text = """\
        opaque Sealed : Type
        opaque Holds : (Sealed → Sealed) → Prop
        theorem ill_typed (f : Sealed → Sealed) : Holds f := by sorry
        """
    result = sorryless.prove(folder.write("T.lean", text), strategies="refutation")
    assert statuses(result) == {"ill_typed": "open"}
    assert "verdict" not in {
        event.kind for event in sorryless.log(folder.root, theorem="ill_typed")
    }


def test_a_statement_whose_tests_keep_faulting_is_still_proved(folder):
    text = """\
        import Lean.Elab.Tactic.Basic
        opaque Sealed : Prop
        elab "plausible" : tactic => (IO.Process.exit 1 : IO Unit)
        inductive Either : Prop | left : Sealed → Either | right : Sealed → Either
        theorem t (h : Either) : Sealed := by sorry
        """
    assert statuses(sorryless.prove(folder.write("T.lean", text))) == {"t": "proved"}
    assert "fault" in {event.kind for event in sorryless.log(folder.root)}


@pytest.mark.parametrize(
    ("statement", "proof", "reason"),
    [
        ("theorem no : ¬∀ n : Nat, n < 2", "fun h => absurd (h 2) (by decide)", "not the negation"),
        ("theorem no : ¬∀ n : Nat, n < 3", "by sorry", "hole"),
        ("theorem no : ¬∀ n : Nat, n < 3", "given.elim", "rests on the holes"),
        ("theorem no : ¬∀ n : Nat, n < 3", "fun h => absurd (h 3) (by decide)", "accepts"),
    ],
)
def test_only_an_unconditional_proof_of_the_exact_negation_counts(folder, statement, proof, reason):
    folder.write("T.lean", "theorem given : False := sorry\ntheorem t (n : Nat) : n < 3 := sorry\n")
    with folder.opened("T.lean") as (session, snapshot):
        site = Site(snapshot.source, snapshot.declarations["t"])
        goal = session.statement(site.target)
        verdict = decide_disproof(Judge(), session, site, goal, Disproof(statement, proof))
    assert reason in verdict.reason
    assert (verdict.kind == "accepted") == (reason == "accepts")


def test_arithmetic_that_cannot_be_run_is_tested_on_fractions(folder):
    """This `Real` has the notation of the reals, and like them it cannot be run."""
    text = """\
        structure Real where val : Rat
        noncomputable def hide (q : Rat) : Real := Classical.choice ⟨⟨q⟩⟩
        noncomputable instance {n} : OfNat Real n := ⟨hide n⟩
        noncomputable instance : Mul Real := ⟨fun a b => hide (a.val * b.val)⟩
        noncomputable instance : Div Real := ⟨fun a b => hide (a.val / b.val)⟩
        instance : LE Real := ⟨(·.val ≤ ·.val)⟩
        example : ∀ x : Real, 0 ≤ x → x ≤ x * x := sorry
        example : ∀ x y : Real, x / y * y = x := sorry
        example : ∀ x y : Real, x * y = y * x := sorry
        example : ∀ x : Real, hide x.val ≤ x := sorry
        opaque Finset.range (n : Nat) : List Nat
        noncomputable def Finset.sum (s : List Nat) (f : Nat → Real) : Real := f s.length
        example : ∀ n (x : Real), Finset.sum (Finset.range n) (fun _ => x * x) ≤ 2 * x * x := sorry
        """
    folder.write("T.lean", text)
    with folder.opened("T.lean") as (session, snapshot):
        holed = [d for d in snapshot.declarations.values() if d.has_holes]
        hunts = [FractionHunt(session.inspect(session.statement(d))) for d in holed]
    found = [next(hunt.counterexamples(lambda: True), None) for hunt in hunts]
    assert found == [{"x": "1 / 2"}, {"x": "1", "y": "0"}, None, None, {"n": "3", "x": "1"}]
    assert [str(hunt.tested) for hunt in hunts[2:4]] == [
        "no test fails, of 121 that meet its hypotheses",
        "it could not be tested: `hide` cannot be run",
    ]


def test_a_rational_witness_is_written_as_a_fraction(folder):
    text = "theorem t (q : Rat) (h : 0 ≤ q) : q ≤ q * q := by sorry\n"
    target = named(sorryless.refute(folder.write("T.lean", text)), "t")
    assert target.status == "disproved"
    assert 0 < Fraction(target.counterexample.removeprefix("q = ").replace(" ", "")) < 1


def test_a_statement_that_simp_proves_by_a_false_lemma_is_still_tested(folder):
    text = """\
        def half (n : Nat) := n / 2
        @[simp] theorem wrong (n : Nat) : half n = n := sorry
        theorem also (n : Nat) : half n + 1 = n + 1 := sorry
        """
    result = sorryless.prove(folder.write("T.lean", text), theorems="also")
    assert statuses(result) == {"also": "disproved"}


def test_a_rule_about_a_string_is_not_taken_apart_as_bytes(folder):
    text = """\
        inductive Spells (cs : List Char) : String × Nat → Prop
          | mk : Spells cs (String.ofList cs, 0)
        theorem true_one (cs p) (h : Spells cs p) : Spells cs (p.1, p.2 * 2) := sorry
        """
    result = sorryless.refute(folder.write("T.lean", text), theorem_time=1)
    target = named(result, "true_one")
    assert target.tested.cases > 1 and "false" not in " ".join(target.notes)

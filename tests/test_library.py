"""Proofs that are made of the theorems in scope and of the proofs above the hole."""

import textwrap
from contextlib import contextmanager
from copy import copy
from types import SimpleNamespace

import pytest
from hypothesis import given, strategies as st
from support import EVEN, proved, statuses

import sorryless
from sorryless.execute.context import JobContext
from sorryless.lean.toolchain import find_toolchain
from sorryless.premises.index import Index
from sorryless.premises.names import renamed, renamings
from sorryless.premises.select import AllowedPremises
from sorryless.prover.rules.library import (
    bare_induction,
    bare_rule_induction,
    close_with_inferred,
    special_case,
)
from sorryless.prover.rules.rule import AMPLE, OpenGoal, Place
from sorryless.prover.script.polish import Polisher
from sorryless.prover.script.proof import Proof, Style, Tactic, lasting_forms, render, written
from sorryless.prover.search.notebook import Notebook
from sorryless.prover.search.outline import Outline
from sorryless.prover.search.runner import TacticRunner
from sorryless.prover.search.theory import Theory
from sorryless.source.site import Site

# No tactic can see into `Knot`, so a proof has to come from the file.
KNOTS = """\
class Knot (α : Type) where
  tie : α → α → α
  Firm : α → Prop
  Loose : α → Prop
  firm_left : ∀ a b, Firm (tie a b) → Firm a
  firm_right : ∀ a b, Firm (tie a b) → Firm b
  tie_twice : ∀ a, tie a a = a
open Knot
variable {α : Type} [Knot α]

theorem firm_of_tied_left (a b c : α) (h : Firm (tie (tie a b) (tie c b))) :
    ∃ x y, Firm x ∧ tie x y = tie a b := by
  have inner := firm_left _ _ h
  refine ⟨tie a b, tie a b, ?_, ?_⟩
  · exact inner
  · exact tie_twice _

theorem unfinished_right (a : α) : Loose a := by
  sorry

theorem firm_of_tied_right (a b c : α) (h : Firm (tie (tie c b) (tie a b))) :
    ∃ x y, Firm x ∧ tie x y = tie a b := by
  sorry

def Kept (a : α) : Prop := Firm a
theorem kept_of_tie {a b : α} (h : Firm (tie a b)) : Kept a := firm_left a b h

theorem applied (a b : α) (h : Firm (tie b (tie a b))) : Kept (tie a a) := by
  sorry
"""


def test_a_twin_of_a_proof_above_is_written_and_a_hole_is_never_copied(folder):
    path = folder.write("T.lean", KNOTS)
    result = sorryless.prove(path, strategies="library", theorem_time=3)
    assert statuses(result) == {
        "unfinished_right": "open",
        "firm_of_tied_right": "proved",
        "applied": "proved",
    }
    assert "\n  have inner := firm_right _ _ h\n  refine" in folder.read("T.lean")
    assert folder.read("T.lean").count("sorry") == 1
    assert folder.tool("lean", "T.lean").returncode == 0


def test_lean_says_how_each_theorem_fits_a_goal(folder):
    folder.write("T.lean", "example (a b : Nat) (h : a - a ≤ b) : a * 1 + b = b + a * 1 := sorry\n")
    with folder.opened("T.lean") as (session, snapshot):
        (target,) = snapshot.declarations.values()
        (goal,) = session.goals(target, target.holes[0])
        names = ["Nat.add_comm", "Nat.mul_one", "Nat.sub_self", "Int.mul_one", "nothing"]
        assert session.fits(goal, names, 0) == {
            "Nat.add_comm": {"apply", "symm", "forward", "backward"},
            "Nat.mul_one": {"forward"},
            "Nat.sub_self": {"fact"},
        }


@pytest.mark.parametrize(
    ("old", "new", "cited", "twins"),
    [
        ("A.min_le_left", "A.min_le_right", "inf_le_left", ["inf_le_right", "inf_le_right"]),
        ("isMin_iff", "isMax_iff", "IsMin.not_isMax", ["IsMax.not_isMax", "IsMax.not_isMin"]),
        ("mapM_nil", "map_nil", "mapM_cons", ["map_cons", "map_cons"]),
        ("foo", "foo_bar", "foo", []),
    ],
)
def test_a_cited_name_changes_as_the_theorems_name_did(old, new, cited, twins):
    assert [renamed(cited, renaming) for renaming in renamings(old, new)] == twins


@given(st.text(), st.text())
def test_any_name_can_be_renamed_and_an_empty_renaming_changes_nothing(old, new):
    assert renamed(old, {}) == old
    for renaming in renamings(old, new):
        assert len(renamed(old, renaming).split(".")) == len(old.split("."))


def test_a_suggestion_is_written_without_hashes_and_never_with_a_hole():
    def forms(*offered):
        return [str(tactic) for tactic in lasting_forms(list(offered))]

    assert forms("grind only [a,\n  #1f2e]")[0] == "grind [a]"
    assert forms("grind => sorry") == forms("grind +suggestions") == forms() == []


def test_what_try_suggests_can_be_written(folder):
    folder.write("T.lean", EVEN)
    with folder.opened("T.lean") as (session, snapshot):
        *_, target = snapshot.declarations.values()
        (goal,) = session.goals(target, target.holes[0])
        first, *_ = lasting_forms(session.suggest(goal, "try?", 10**5, 60))
        assert session.tactic(goal, str(first), 10**5, 60).closes


def test_a_theorem_about_a_hypothesis_is_used_where_rewriting_cannot_find_its_unknowns(folder):
    text = """\
        class Rope (α : Type) where
          Holds : α → α → Prop
          length : α → Nat
          slack : α → α → Nat
          law : ∀ a b, Holds a b → length a = slack a b
        open Rope
        variable {α : Type} [Rope α]
        theorem Rope.Holds.length_eq {a b : α} (h : Holds a b) : length a = slack a b := law a b h
        example (a b : α) (h : Holds a b) : length a + 1 = slack a b + 1 := sorry
        """
    result = sorryless.prove(folder.write("T.lean", text), strategies="library", theorem_time=5)
    assert [target.status for target in result.targets] == ["proved"]
    assert folder.tool("lean", "T.lean").stdout == ""


def test_a_function_is_left_folded_for_its_lemmas_about_constructors(folder):
    text = """\
        opaque weight : List Nat → Nat
        variable (nil : weight [] = 0) (cons : ∀ x xs, weight (x :: xs) = weight xs + 2)
        include nil cons
        theorem weight_eq (xs : List Nat) : weight xs = 2 * xs.length := sorry
        """
    assert "induction xs" in proved(folder, text, strategies="library")[1]


def test_a_namesake_is_tried_though_it_shares_no_symbol_with_the_goal(folder):
    below = """\
        class Reel (α : Type) where
          wind : α → α
          Even : α → Prop
          law : ∀ a, Even (wind a)
        theorem Reel.even_wind {α} [Reel α] (a : α) : Even (wind a) := law a
        def turn {α} [Reel α] (a : α) := Reel.wind a
        def spin {α} [Reel α] (a : α) := turn a
        def Level {α} [Reel α] (a : α) := Reel.Even a
        def Flat {α} [Reel α] (a : α) := Level a
        """
    hole = "theorem Flat.even_wind {α} [Reel α] (a : α) : Flat (spin a) := sorry\n"
    folder.lake_project(A=below, B=f"import P.A\n{hole}")
    folder.write("sorryless.toml", "learn = false")
    result = sorryless.prove(folder.root, strategies="library", theorem_time=3)
    assert statuses(result) == {"Flat.even_wind": "proved"}
    assert "Reel.even_wind" in folder.read("P/B.lean")


@pytest.mark.parametrize(
    ("steps", "lines"),
    [
        (["simp", "exact h"], ["simp only [Nat.mul_one]", "exact h"]),
        (["have := h", "rw [Nat.mul_comm]", "simp_all"], ["simp_all"]),
        (
            ["rw [Nat.mul_comm]", "rw [Nat.one_mul]", "exact h"],
            ["rw [Nat.mul_comm, Nat.one_mul]", "exact h"],
        ),
    ],
)
def test_polishing_leaves_no_idle_step_and_no_open_simp_in_mid_proof(folder, steps, lines):
    folder.write("T.lean", "example (p : Nat → Prop) (n) (h : p n) : p (n * 1) := sorry\n")
    with folder.opened("T.lean") as (session, snapshot):
        (target,) = snapshot.declarations.values()
        runner = TacticRunner(session, SimpleNamespace(remaining=60), 1, {})

        def proof(goal, tactic, *later):
            outcome = runner.run(goal, tactic, AMPLE)
            return Proof(
                goal, Tactic(tactic), outcome, (*(proof(g, *later) for g in outcome.goals),)
            )

        found = proof(*session.goals(target, target.holes[0]), *steps)
        polished = Polisher(runner, SimpleNamespace(premises=())).polish(found)
    assert [step.line for step in polished.walk()] == lines


def test_a_proof_by_patterns_is_a_precedent_too(folder):
    text = KNOTS.partition("theorem")[0] + textwrap.dedent("""\
        theorem some_left : ∀ {a b : α}, Firm (tie a b) ∧ Loose b → Loose b ∧ Firm a
          | _, _, ⟨h, k⟩ => ⟨k, firm_left _ _ h⟩
        theorem some_right : ∀ {a b : α}, Firm (tie a b) ∧ Loose a → Loose a ∧ Firm b := by
          sorry
        """)
    assert "firm_right" in proved(folder, text, strategies="library")[1].partition("some_right")[2]


def test_one_tactic_is_tried_on_every_branch_of_a_function(folder):
    text = """\
        inductive Tree | leaf | node (l : Tree) (x : Nat) (r : Tree)
        def Tree.All (p : Nat → Prop) : Tree → Prop
          | leaf => True
          | node l x r => p x ∧ l.All p ∧ r.All p
        def turn : Tree → Nat → Tree → Tree
          | .node (.node a x b) y c, z, d | .node a x (.node b y c), z, d =>
            .node (.node a x b) y (.node c z d)
          | a, x, b => .node a x b
        theorem goal (p l v r) : (turn l v r).All p ↔ p v ∧ l.All p ∧ r.All p := sorry
        """
    assert "fun_cases turn l v r <;> grind" in proved(folder, text, strategies="library")[1]


def test_a_call_in_dot_notation_is_taken_apart(folder):
    text = """
        inductive E | lit (n : Nat) | neg (e : E) | twice (e : E)
        def E.size : E → Nat | lit _ => 1 | neg e | twice e => e.size + 1
        def E.tidy : E → E
          | neg (neg e) => e.tidy
          | neg e => neg e.tidy
          | twice e => twice e.tidy
          | e => e
        theorem goal (e : E) : e.tidy.size ≤ e.size := sorry
        """
    assert "fun_induction (e.tidy)" in proved(folder, text, strategies="library")[1]


def test_the_rules_of_a_predicate_serve_an_induction_on_data(folder):
    text = """
        inductive Rising : List Nat → Prop
          | nil : Rising []
          | cons : (∀ y ∈ l, x < y) → Rising l → Rising (x :: l)
        theorem goal (a b : List Nat) (h : Rising (a ++ b)) : Rising a := sorry
        """
    assert "grind [Rising]" in proved(folder, text, strategies="library")[1]


def test_a_fields_default_tactic_is_no_definition_to_unfold(folder):
    text = """
        def small (n : Nat) := n < 9
        structure Fine (n : Nat) : Prop where
          is_small : small n := by decide
        theorem goal : Fine 3 := sorry
        """
    folder.write("T.lean", text)
    with folder.opened("T.lean") as (session, snapshot):
        goal = session.statement(snapshot.declarations["goal"])
        (fine,) = session.describe(goal, ["Fine"])
        calls = session.describe(goal, fine.calls)
    assert [c.name for c in calls if c.in_project and c.kind == "definition"] == ["small"]


def test_what_a_theorem_makes_of_a_hypothesis_is_simplified_to_the_goal(folder):
    text = KNOTS.partition("theorem")[0] + textwrap.dedent("""\
        attribute [simp] tie_twice
        theorem grown {a b : α} (h : Firm (tie a b)) : Firm (tie (tie b b) (tie b b)) := by
          simpa using firm_right a b h
        """)
    folder.write("T.lean", text + "example (a b : α) (h : Firm (tie a b)) : Firm b := sorry\n")
    with theory_of_last(folder, "T.lean") as theory:
        moves = special_case.moves(OpenGoal(theory.goal, theory, Place()))
        closing = [m for m in moves if theory.runner.run(theory.goal, str(m.tactic), AMPLE).closes]
    assert "simpa using grown h" in [str(move.tactic) for move in closing]


def test_a_theorem_whose_conclusion_has_no_pattern_is_found_by_its_hypotheses(folder):
    text = """\
        example (xs ys : List Nat) (h : xs.Sublist ys) (k : ys.length ≤ xs.length) (f : _ → Nat) :
            f xs ≤ f ys + 1 := sorry
        """
    folder.write("T.lean", text)
    with theory_of_last(folder, "T.lean") as theory:
        (move,) = close_with_inferred.moves(OpenGoal(theory.goal, theory, Place()))
        assert "List.Sublist.eq_of_length_le h k" in move.tactic.lemmas
        assert theory.runner.run(theory.goal, str(move.tactic), 4 * AMPLE).closes
        assert {"Eq.symm", "Eq.trans", "Iff.mp"}.isdisjoint(written(theory.library))


def test_polishing_drops_the_facts_that_no_later_step_needs(folder):
    folder.write("T.lean", "example (a b : Nat) : a.gcd b ≤ a.gcd b * a.gcd b + b := sorry\n")
    facts = "have h := Nat.gcd_dvd_left a b", "have k := Nat.le_mul_self (a.gcd b)"
    with theory_of_last(folder, "T.lean") as theory:
        runner, first = theory.runner, "\n".join(facts)
        stated = runner.run(theory.goal, first, AMPLE)
        (rest,) = stated.goals
        ending = Proof(rest, Tactic("omega"), runner.run(rest, "omega", AMPLE))
        polisher = Polisher(runner, theory)
        polished = polisher.polish(Proof(theory.goal, Tactic(first), stated, (ending,)))
        assert polisher.script(polished) == [facts[1], "omega"]


def test_a_sketch_names_no_instance_and_no_lemma_that_played_no_part(folder):
    folder.write("T.lean", "example [Inhabited α] (n : Nat) : n + 0 = 2 * n - n := sorry\n")
    tactic = Tactic("simp only", ("Nat.add_zero", "List.length_nil"))
    with theory_of_last(folder, "T.lean") as theory:
        outcome = theory.runner.run(theory.goal, str(tactic), AMPLE)
    step = SimpleNamespace(move=SimpleNamespace(tactic=tactic), outcome=outcome)
    outline = Outline(theory.goal, None, step, (Outline(*outcome.goals),))
    assert theory.goal.names == ("inst",)
    assert render(outline.proof(copy), Style(names_all=True)) == [
        *("simp only [Nat.add_zero]", "sorry")
    ]


def test_an_imported_definition_with_many_theorems_is_not_unfolded(folder):
    laws = "".join(f"theorem known_{n} : known {n} = {n} := rfl\n" for n in range(60))
    folder.lake_project(
        A=f"def known (n : Nat) := n\ndef rare (n : Nat) := n\n{laws}",
        B="import P.A\nexample (n : Nat) : known n = rare n := sorry\n",
    )
    with theory_of_last(folder, "P/B.lean") as theory:
        view = theory.view(theory.goal)
        assert written(theory.definitions(view)) == ("rare",)
        assert set(written(theory.stated(view))) == {"known", "rare"}


def test_the_rarest_symbol_brings_its_theorems_and_the_tactics_own_are_left_out(folder):
    folder.write("T.lean", "example (x y : Rat) : x - x.floor < y * y + 1 := sorry\n")
    with theory_of_last(folder, "T.lean") as theory:
        symbols = theory.view(theory.goal).symbols
        assert "Rat.floor" in theory.about_rarest(symbols)[0].calls
        ranked = [name for name, _ in theory.context.premises.odds(symbols)]
        assert ranked and not [name for name in ranked if name.startswith("Lean.Grind.")]


def test_two_derivations_of_one_thing_are_followed_together(folder):
    text = """\
    inductive Halves : Nat → Nat → Prop
      | zero : Halves 0 0
      | one : Halves 1 0
      | more {n k} : Halves n k → Halves (n + 2) (k + 1)
    example (a : Halves n j) (b : Halves n k) : j = k := sorry
    """
    folder.write("T.lean", text)
    with theory_of_last(folder, "T.lean") as theory:
        moves = bare_rule_induction.moves(OpenGoal(theory.goal, theory, Place()))
        tactic = str(next(move.tactic for move in moves if move.features["way"]))
        assert tactic == "induction a generalizing k <;> cases b <;> grind [Halves]"
        assert theory.runner.run(theory.goal, tactic, AMPLE).closes


def test_an_induction_is_tried_with_the_theorems_about_a_function_in_place_of_its_body(folder):
    text = """\
    def tally (l : List Nat) := l.toArray.foldr (fun _ n => n + 3) 0
    theorem tally_nil : tally [] = 0 := rfl
    theorem tally_cons : tally (a :: l) = tally l + 3 := by simp [tally]
    example (l : List Nat) : tally l % 3 = 0 := sorry
    """
    folder.write("T.lean", text)
    with theory_of_last(folder, "T.lean") as theory:
        moves = bare_induction.moves(OpenGoal(theory.goal, theory, Place()))
        (move,) = (m for m in moves if theory.runner.run(theory.goal, str(m.tactic), AMPLE).closes)
        assert sorted(move.tactic.lemmas) == ["tally_cons", "tally_nil"]


@contextmanager
def theory_of_last(folder, name):
    with folder.opened(name) as (session, snapshot):
        session.load()
        *_, target = snapshot.declarations.values()
        allowed = AllowedPremises(False, frozenset(), frozenset(), ("propext",))
        site, index = Site(snapshot.source, target), Index(find_toolchain())
        context = JobContext(session, index, site, allowed, Notebook())
        runner = TacticRunner(session, SimpleNamespace(remaining=60), 1, {})
        yield Theory(context, runner, *session.goals(target, target.holes[0]), [])

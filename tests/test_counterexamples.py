"""The counterexamples that a person would find, as a person would write them."""

import disproof_cases
from support import DOUBLE, named, statuses

import sorryless

EXACT = """\
theorem a_constant (n : Nat) : n ≠ 73 := sorry
theorem an_equation (days : Nat) (h : days = 36500) : days / 365 = 99 := sorry
theorem a_window (n : Nat) (lo : 500 < n) (hi : n < 509) : n % 7 ≠ 0 := sorry
theorem a_system (x y : Nat) (h : x + y = 90) (d : x - y = 30) : y = 45 := sorry
theorem signed (x : Int16) (h : x < 0) : x < -1 := sorry
theorem an_edge (x : UInt16) : x < x + 1 := sorry
theorem a_letter (c : Char) (h : 'Y' < c) : c.isUpper = false := sorry
theorem an_array (a : Array Nat) (h : a.size = 1) : 0 < a[0]! := sorry
"""
KINDS = """\
import Std.Data.HashMap
def thirds (n : Nat) : Nat := Id.run do
  let mut left := n
  let mut count := 0
  while left ≥ 3 do
    left := left - 3
    count := count + 1
  return count
def evens (n : Nat) : List Nat := Id.run do
  let mut found := []
  for i in 1...n do
    found := 2 * i :: found
  return found
def Rising : List Nat → Prop
  | [] => True
  | x :: xs => (∀ y ∈ xs, x < y) ∧ Rising xs
theorem a_while (n : Nat) : thirds n = 0 := sorry
theorem a_range (n : Nat) : (evens n).length = n := sorry
theorem a_map (m : Std.HashMap Nat Nat) (k : Nat) : (m.insert k 1).contains k = false := sorry
theorem text (s : String) : s.utf8ByteSize ≤ s.length := sorry
theorem bytes (b : ByteArray) : (b.push 1).size = 1 := sorry
theorem a_permutation (xs ys : List Nat) (h : Rising xs) (p : xs.Perm ys) : Rising ys := sorry
theorem no_witness (n : Nat) (h : 2 < n) : ∃ a b : Nat, 1 < a ∧ 1 < b ∧ a * b = n := sorry
theorem lawless {α : Type} [BEq α] (x : α) : [x].contains x = true := sorry
"""


def test_values_are_found_by_constants_edges_and_solving_and_read_as_typed(folder):
    result = sorryless.refute(folder.write("T.lean", EXACT), theorem_time=20)
    assert [target.counterexample for target in result.targets] == [
        *("n = 73", "days = 36500", "n = 504", "x = 60, y = 30"),
        *("x = -1", "x = 65535", "c = 'Z'", "a = #[0]"),
    ]
    assert "`days / 365` is 100" in " ".join(named(result, "an_equation").notes)


def test_loops_containers_quantifiers_and_lawless_instances(folder):
    result = sorryless.refute(folder.write("T.lean", KINDS), theorem_time=30)
    assert {t.name for t in result.targets if t.status != "disproved"} == set()
    assert "LawfulBEq α" in " ".join(named(result, "lawless").notes)


def test_classes_of_a_quotient_are_compared_by_their_own_instance(folder):
    text = """\
        instance bags : Setoid (List Nat) := ⟨List.Perm, .refl, .symm, .trans⟩
        instance (a b : List Nat) : Decidable (a ≈ b) := List.decidablePerm a b
        def Bag := Quotient bags deriving DecidableEq
        instance : EmptyCollection Bag := ⟨.mk _ []⟩
        instance : Insert Nat Bag :=
          ⟨fun n => Quotient.lift (.mk _ <| n :: ·) fun _ _ h => Quotient.sound (.cons n h)⟩
        instance : Singleton Nat Bag := ⟨(insert · ∅)⟩
        def Bag.size : Bag → Nat := Quotient.lift List.length fun _ _ => List.Perm.length_eq
        def Set (α : Type) := α → Prop
        instance : EmptyCollection (Set Nat) := ⟨fun _ => False⟩
        theorem small (b : Bag) : b.size < 2 := sorry
        theorem same (b : Bag) (n : Nat) : insert 0 b = insert n b := sorry
        theorem swap (m n : Nat) : ({m, n} : Bag) = {n, m} := sorry
        theorem in_list (m n : Nat) : [({m, n} : Bag)] = [{n, m}] := sorry
        theorem as_key (f : Bag → Nat) (m n : Nat) : f {m, n} = f {n, m} := sorry
        theorem a_set (s : Set Nat) : s 0 := sorry
        """
    result = sorryless.refute(folder.write("T.lean", text), theorem_time=1)
    assert [target.counterexample for target in result.targets] == [
        *("b = {0, 0}", "b = ∅, n = 1", None, None, None, "s = ∅")
    ]
    assert not any("suggest" in note for target in result.targets for note in target.notes)
    assert named(result, "swap").tested.cases > 20


def test_a_predicate_of_mathlib_is_run_by_its_instance(folder):
    """By its definition the hypothesis is about all numbers, and no test could meet it."""
    folder.write("lakefile.toml", 'name = "p"\nlean_lib = [{name = "Mathlib"}, {name = "P"}]\n')
    folder.write(
        "Mathlib.lean",
        """\
        def IsOdd (n : Nat) := ∀ k, n ≠ 2 * k
        instance : DecidablePred IsOdd := fun n =>
          decidable_of_iff (n % 2 = 1) ⟨fun _ _ => by omega, fun h => by have := h (n / 2); omega⟩
        """,
    )
    path = folder.write("P.lean", "import Mathlib\nexample (n) (h : IsOdd n) : n < 4 := sorry\n")
    assert sorryless.refute(path).targets[0].counterexample == "n = 5"


def test_a_definition_that_a_module_does_not_expose(folder):
    folder.lake_project(
        A="module\npublic def tri (n : Nat) := 3 * n\n"
        "public theorem tri_eq (n : Nat) : tri n = 3 * n := by rfl\n",
        B="module\npublic import P.A\npublic theorem t (n : Nat) : tri n < 5 := by sorry\n",
    )
    assert named(sorryless.refute(folder.root), "t").counterexample == "n = 2"


def test_lean_runs_no_call_whose_proof_would_be_false(folder):
    folder.lake_project(
        A="module\npublic def sums [Add α] (xs : List α) := xs.map fun x => x + x\n",
        B="module\npublic import P.A\n"
        "theorem t (l : List Nat) (i) (h : i < (sums l).length) : (sums l)[i] % 2 = 0 := sorry\n",
    )
    (target,) = sorryless.refute(folder.root, theorem_time=3).targets
    assert target.tested.cases > 0 and not any("fault" in note for note in target.notes)


def test_an_example_may_use_the_hypotheses_of_its_section(folder):
    text = "variable (m n : Nat) (h : m + 1 = n)\nexample : m < n := sorry\n"
    path = folder.write("T.lean", text)
    assert sorryless.check(path, "example@2", proof="by omega").verdict == "accepted"
    assert statuses(sorryless.prove(path)) == {"example@2": "proved"}
    folder.write("T.lean", text.replace("sorry", "Nat.gone h"))
    assert statuses(sorryless.repair(path)) == {"example@2": "proved"}


def test_a_false_lemma_does_not_block_the_true_theorem_below_it(folder):
    text = """\
        theorem wrong (a b : Nat) : a ≤ b * a := sorry
        theorem right (a : Nat) : a ≤ a * a := sorry
        """
    result = sorryless.prove(folder.write("T.lean", text))
    assert statuses(result) == {"wrong": "disproved", "right": "proved"}


def test_errors_and_holes_belong_to_the_command_that_has_them(folder):
    text = """\
        structure Tag where id : Nat
        instance : Coe Tag Nat := ⟨fun _ => sorry⟩
        def idOf (t : Tag) : Nat := t
        theorem stray : 1 < 2 := by
          omega]

        theorem next (n : Nat) : n * 1 = n := sorry
        """
    found = statuses(sorryless.prove(folder.write("T.lean", text)))
    assert found["next"] == "proved" and "idOf" not in found


def test_repair_reports_the_lines_of_the_users_file(folder):
    text = """\
        theorem first (a : Nat) : a ≤ a + 1 := by
          have : 0 < 1 := by decide
          have : 1 < 2 := by decide
          exact Nat.gone a

        theorem second (a : Nat) : a * 1 = a := Nat.gone_too a
        """
    assert named(sorryless.repair(folder.write("T.lean", text)), "second").line == 6


def test_a_proof_that_is_refused_is_shown_with_the_refusal(folder):
    text = """\
        /-- warning: declaration uses `sorry` -/
        #guard_msgs in
        theorem t (a : Nat) : a < a + 1 := by sorry
        """
    target = named(sorryless.prove(folder.write("T.lean", text)), "t")
    notes = " ".join(target.notes)
    assert target.status == "open" and "#guard_msgs" in notes and "\nby " in notes


def test_it_says_what_was_tested_and_what_could_not_be(folder):
    text = """\
        axiom Sealed : Nat → Prop
        theorem runs (a b : Nat) : a + b = b + a := sorry
        theorem cannot (n : Nat) : Sealed n := sorry
        """
    result = sorryless.refute(folder.write("T.lean", text), theorem_time=1)
    runs, cannot = (named(result, name) for name in ("runs", "cannot"))
    assert runs.tested.cases > 100 and runs.tested.why_not is None
    assert cannot.tested.cases == 0 and "Sealed" in cannot.tested.why_not
    assert "no test fails" not in " ".join(cannot.notes).lower()


def test_mutants_that_an_exhaustive_run_refutes_are_disproved_by_values_that_lean_confirms(folder):
    text = DOUBLE + (
        "def clamp (lo hi x : Int) : Int := if x < lo then lo else min hi x + 0\n"
        "def total : List Nat → Nat\n  | [] => 0\n  | x :: xs => x + total xs\n"
        "theorem a (n : Nat) : double n = 2 * n := sorry\n"
        "theorem b (lo hi x : Int) (h : lo ≤ hi) : clamp lo hi x = max lo (min hi x) := sorry\n"
        "theorem c (xs : List Nat) : total xs = xs.sum := sorry\n"
    )
    found = disproof_cases.tally(folder, text, count=10, seconds=20)
    assert len(found.refutable) >= 5 and (found.missed, found.unconfirmed) == ([], [])


def test_a_certificate_may_need_several_steps_for_each_hypothesis(folder):
    text = """\
        inductive Tm | one | skip (a : Tm) | wrap (a : Tm)
        inductive Moves : Tm → Tm → Prop
          | drop : Moves (.skip a) a
          | inside : Moves a b → Moves (.wrap a) (.wrap b)
        inductive Plain : Tm → Prop
          | one : Plain .one
          | wrap : Plain a → Plain (.wrap a)
        theorem t (m : Moves (.wrap (.wrap a)) b) (p : Plain b) : Plain (.wrap a) := by sorry
        """
    (target,) = sorryless.refute(folder.write("T.lean", text), theorem_time=60).targets
    assert target.status == "disproved"
    assert folder.tool("lean", target.certificate).returncode == 0


def test_a_premise_that_was_only_sampled_casts_no_doubt(folder):
    text = """\
    structure Memory where
      get : String → Nat
    def Changed (a b : Memory) : Prop := ∀ key, b.get key = if key = "X" then 2 else a.get key
    theorem goal (a b : Memory) (h : Changed a b) : b.get "X" = 2 := by
      sorry
    """
    (target,) = sorryless.refute(folder.write("T.lean", text), theorem_time=1).targets
    assert target.status == "open" and not any("suggest" in note for note in target.notes)


def test_a_function_that_is_slow_in_lean_gets_no_larger_input(folder):
    folder.lake_project(
        A="module\npublic def slow (n : Nat) := (2 ^ n).fold (fun _ _ odd => !odd) true\n",
        B="module\npublic import P.A\ntheorem t (n : Nat) : slow (n + 1) = true := sorry\n",
    )
    (target,) = sorryless.refute(folder.root, theorem_time=2).targets
    assert target.tested.cases > 5
    assert not any("killed" in event.text for event in sorryless.log(folder.root))


def test_a_function_that_counts_in_lean_gets_no_large_number_while_a_proof_is_sought(folder):
    folder.lake_project(
        A="module\npublic def odd (n : Nat) := n.fold (fun _ _ odd => !odd) false\n"
        "public theorem odd_succ (n : Nat) : odd (n + 1) = !odd n := by simp [odd]\n",
        B="module\npublic import P.A\ntheorem t (n k : Nat) : odd (n + 2 * k) = odd n := sorry\n",
    )
    assert statuses(sorryless.prove(folder.root)) == {"t": "proved"}
    assert not any("killed" in event.text for event in sorryless.log(folder.root))


def test_a_hunt_gives_large_numbers_to_what_only_lean_can_run(folder):
    folder.lake_project(
        A="module\npublic def low (n : Nat) := n % 65536\n"
        "public theorem low_eq (n : Nat) : low n = n % 65536 := by rfl\n",
        B="module\npublic import P.A\ntheorem t (n : Nat) : low n = n := sorry\n",
    )
    assert named(sorryless.refute(folder.root), "t").counterexample == "n = 65536"

"""One small problem for each kind of step that the built-in prover knows."""

import re

from support import statuses

import sorryless

STEPS = """\
def total : List Nat → Nat
  | [] => 0
  | x :: xs => x + total xs
def totalFrom (acc : Nat) : List Nat → Nat
  | [] => acc
  | x :: xs => totalFrom (acc + x) xs
def log2 (n : Nat) : Nat := if n < 2 then 0 else log2 (n / 2) + 1
def same : Nat → Nat → Bool
  | 0, 0 => true
  | a + 1, b + 1 => same a b
  | _, _ => false
inductive Even : Nat → Prop
  | zero : Even 0
  | step {n} : Even n → Even (n + 2)
inductive Light | red | amber | green
def Light.next : Light → Light
  | red => green
  | green => amber
  | amber => red

theorem generalizing_ (acc : Nat) (xs : List Nat) : totalFrom acc xs = acc + total xs := by
  sorry
theorem functional (n : Nat) : log2 n ≤ n := by
  sorry
theorem two_variables (a b : Nat) : same a b = same b a := by
  sorry
theorem derivation {n : Nat} (h : Even n) : n % 2 = 0 := by
  sorry
theorem rules : Even 4 := by
  sorry
theorem witness (a b : Nat) (h : a ≤ b) : ∃ c, b = a + c := by
  sorry
theorem by_cases_ (l : Light) : l.next.next.next = l := by
  sorry
theorem extensionality : (fun xs => total (xs ++ [0])) = total := by
  sorry
theorem library (a b : Nat) (h : 0 < a) : Nat.gcd a b ≤ a := by
  sorry
theorem introduces : ∀ xs ys : List Nat, total (xs ++ ys) = total ys + total xs := by sorry
"""


def test_each_kind_of_step_and_the_style_of_the_result(folder):
    result = sorryless.prove(folder.write("T.lean", STEPS))
    assert {name for name, status in statuses(result).items() if status != "proved"} == set()
    checked = folder.tool("lean", "T.lean")
    assert (checked.returncode, checked.stdout) == (0, "")
    text = folder.read("T.lean")
    assert not re.search(r"\bfirst\b|\btry\b|\w\?|#[0-9a-f]| \n", text)


def test_a_tactic_that_the_imports_offer_is_used(folder):
    text = """\
        opaque Magic : Prop
        axiom magic : True → Magic
        macro "aesop" : tactic => `(tactic| exact magic trivial)
        theorem t : Magic := by sorry
        """
    sorryless.prove(folder.write("T.lean", text), allow_axioms="magic")
    assert folder.read("T.lean").endswith("by aesop\n")


def test_a_tactic_that_kills_the_worker_costs_one_restart(folder):
    text = """\
        import Lean
        elab "aesop" : tactic => (IO.Process.exit 1 : IO Unit)
        theorem t (a : Nat) : ∃ n, n * a = a * a := by sorry
        """
    assert statuses(sorryless.prove(folder.write("T.lean", text))) == {"t": "proved"}

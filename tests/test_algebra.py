"""The search by algebra. Mathlib is too large for a test, so its tactics have stand-ins."""

from support import proved

STAND_INS = """\
syntax "linarith" ("[" term,* "]")? : tactic
macro_rules
  | `(tactic| linarith) => `(tactic| grind)
  | `(tactic| linarith [$hint]) => `(tactic| (have := $hint; linarith))
  | `(tactic| linarith [$hint, $rest,*]) => `(tactic| (have := $hint; linarith [$rest,*]))
macro "norm_num" : tactic => `(tactic| simp)
macro "positivity" : tactic => `(tactic| grind)
macro "by_contra!" h:ident : tactic =>
  `(tactic| (apply Classical.byContradiction; intro $h:ident; rw [Int.not_le] at $h:ident))
theorem sq_nonneg (a : Int) : 0 ≤ a ^ 2 := Int.sq_nonneg a
theorem mul_nonneg {a b : Int} : 0 ≤ a → 0 ≤ b → 0 ≤ a * b := Int.mul_nonneg
theorem mul_pos {a b : Int} : 0 < a → 0 < b → 0 < a * b := Int.mul_pos
theorem sub_nonneg {a b : Int} : 0 ≤ b - a ↔ a ≤ b := by omega
theorem sub_pos {a b : Int} : 0 < b - a ↔ a < b := by omega
theorem LT.lt.le {a b : Int} : a < b → a ≤ b := Int.le_of_lt
"""


def test_linarith_gets_the_products_that_it_needs_once_functions_are_unfolded(folder):
    text = """\
def mixed (a b : Int) : Int := a * b * (a + b)
theorem cubes (f : Int → Int) (hf : ∀ x, f x = x ^ 3) (a b : Int) (h : 0 < a ∧ 0 ≤ b) :
    mixed a b ≤ f a + f b := by
  sorry
"""
    written = proved(folder, STAND_INS + text, strategies="library")[1].removeprefix(STAND_INS)
    assert "obtain ⟨ha, hb⟩ := h" in written and written.count("sq_nonneg (a - b)") == 2


def test_two_limits_share_the_tolerance_and_the_larger_bound_serves_both(folder):
    text = """\
theorem small (s t : Nat → Rat) (hs : ∀ ε > 0, ∃ N, ∀ n ≥ N, s n < ε)
    (ht : ∀ ε > 0, ∃ N, ∀ n ≥ N, t n < ε) : ∀ ε > 0, ∃ N, ∀ n ≥ N, s n + t n < ε := by
  sorry
"""
    written = proved(folder, STAND_INS + text, strategies="library")[1]
    assert "obtain ⟨N₂, hN₂⟩ := ht (ε / 2)" in written and "refine ⟨max N₁ N₂, ?_⟩" in written


def test_a_bound_that_is_to_be_positive_is_the_smaller_one(folder):
    text = """\
theorem near (f g : Rat → Rat) (hf : ∀ ε > 0, ∃ δ > 0, ∀ x < δ, f x < ε)
    (hg : ∀ ε > 0, ∃ δ > 0, ∀ x < δ, g x < ε) : ∀ ε > 0, ∃ δ > 0, ∀ x < δ, f x + g x < ε := by
  sorry
"""
    written = proved(folder, STAND_INS + text, strategies="library")[1]
    assert "obtain ⟨δ₂, _, hδ₂⟩ := hg (ε / 2)" in written and "max" not in written

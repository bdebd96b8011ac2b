"""Loops of every kind get an invariant, which is written where a person can read it."""

import pytest
from hypothesis import given, strategies as st
from support import proved

from sorryless.prover.loops.equations import equations, is_met, template


def test_a_recursion_on_an_index_gets_a_helper_with_its_invariant(folder):
    text = """\
        def allBelow (a : Array Nat) (bound : Nat) : Bool := go 0 where
          go (i : Nat) : Bool :=
            if h : i < a.size then if a[i] < bound then go (i + 1) else false else true
        theorem t (a : Array Nat) (bound : Nat) :
            allBelow a bound = true → ∀ i, (h : i < a.size) → a[i] < bound := by
          sorry
        """
    written = proved(folder, text, strategies="invention")[1]
    assert "fun_induction" in written[written.index("private theorem") :]


def test_a_for_loop_that_returns_early_and_a_while_loop(folder):
    text = """\
        def hasZero (a : Array Nat) : Bool := Id.run do
          for h : i in [0:a.size] do
            if a[i] = 0 then return true
          return false
        theorem found (a : Array Nat) : hasZero a = false → ∀ i, (h : i < a.size) → a[i] ≠ 0 := by
          sorry
        def triple (n : Nat) : Nat := Id.run do
          let mut i := 0
          let mut s := 0
          while i < n do
            i := i + 1
            s := s + 3
          return s
        theorem tripled (n : Nat) : triple n = 3 * n := by
          sorry
        """
    written = proved(folder, text, strategies="invention")[1]
    assert "private theorem for_invariant" in written
    assert "private theorem while_invariant" in written


def test_a_polynomial_invariant_is_fitted_to_the_runs(folder):
    text = """\
        def odds (n : Nat) : Nat := Id.run do
          let mut s := 0
          for i in [0:n] do
            s := s + 2 * i + 1
          return s
        theorem t (n : Nat) : odds n = n * n := by
          sorry
        """
    assert "for_invariant" in proved(folder, text, strategies="invention")[1]


@pytest.mark.fast
@given(st.lists(st.integers(-8, 8), min_size=3, max_size=3), st.randoms(use_true_random=False))
def test_the_equations_of_a_table_hold_in_it_and_pin_the_column_that_is_computed(factors, rng):
    a, b, c = factors
    points = rng.sample([(x, y) for x in range(-9, 9) for y in range(-9, 9)], 60)
    rows = [(x, y, a * x * y + b * x + c) for x, y in points]
    found = list(equations(rows))
    assert all(is_met(equation, row) for equation in found for row in rows)
    assert not all(is_met(equation, (20, 30, a * 600 + b * 20 + c + 1)) for equation in found)


@pytest.mark.fast
def test_an_equation_is_written_with_no_subtraction_and_needs_rows_to_spare():
    rows = [(i, i * (i + 1) // 2) for i in range(20)]
    sides = template(next(equations(rows)), ["i", "s"]).split(" = ")
    assert sorted(sides) == ["2 * s", "i * i + i"]
    assert not list(equations(rows[:4]))

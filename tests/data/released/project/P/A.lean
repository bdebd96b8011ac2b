theorem kept (n : Nat) : n ≤ n + 2 := by
  sorry

theorem harmful (n : Nat) : n < n + 1 := by
  sorry

theorem wrong (n : Nat) : n + 1 = n := by
  sorry

theorem hard (a b c : Nat) : (a + 1) ^ 3 + (b + 1) ^ 3 ≠ c ^ 3 := by
  sorry

theorem done : 2 + 2 = 4 := rfl

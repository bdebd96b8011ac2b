def limit := 10
theorem small : limit < 100 := by decide
theorem done : 2 = 2 := rfl
theorem todo : 3 = 3 := sorry
theorem spare : 4 = 4 := rfl
theorem helped : 5 = 5 := aux where aux : 5 = 5 := sorry
example : 6 = 6 := sorry

-- Release 0.1 did not see what these rest on.
partial def collatz (n : Nat) : Nat := if n ≤ 1 then sorry else collatz (n / 2)
structure Account where
  balance : Nat := sorry
example : 7 = 7 := by native_decide

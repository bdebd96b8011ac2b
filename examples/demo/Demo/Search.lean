import Demo.Tree

/-! # Search trees -/

namespace Tree

def insert (x : Nat) : Tree → Tree
  | leaf => node leaf x leaf
  | node l k r =>
    if x < k then node (insert x l) k r
    else if k < x then node l k (insert x r)
    else node l k r

/-- The keys in linear time, in front of `rest`. -/
def collect : Tree → List Nat → List Nat
  | leaf, rest => rest
  | node l k r, rest => collect l (k :: collect r rest)

theorem mem_insert (x y : Nat) (t : Tree) : y ∈ (t.insert x).keys ↔ y = x ∨ y ∈ t.keys := by
  sorry

theorem collect_nil (t : Tree) : t.collect [] = t.keys := by
  sorry

end Tree

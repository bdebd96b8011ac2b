import Demo.Tree

/-! # Search trees -/

namespace Tree

def insert (x : Nat) : Tree → Tree
  | leaf => node leaf x leaf
  | node l k r =>
    if x < k then node (insert x l) k r
    else if k < x then node l k (insert x r)
    else node l k r

inductive Ordered : Tree → Prop where
  | leaf : Ordered leaf
  | node {l k r} : Ordered l → Ordered r → (∀ x ∈ l.keys, x < k) → (∀ x ∈ r.keys, k < x) →
    Ordered (node l k r)

theorem mem_insert (x y : Nat) (t : Tree) : y ∈ (t.insert x).keys ↔ y = x ∨ y ∈ t.keys := by
  sorry

theorem Ordered.insert {t : Tree} (h : t.Ordered) (x : Nat) : (t.insert x).Ordered := by
  sorry

end Tree

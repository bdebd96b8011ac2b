/-! # Binary trees of numbers -/

inductive Tree where
  | leaf
  | node (left : Tree) (key : Nat) (right : Tree)

namespace Tree

def size : Tree → Nat
  | leaf => 0
  | node l _ r => size l + 1 + size r

def keys : Tree → List Nat
  | leaf => []
  | node l k r => keys l ++ k :: keys r

def flip : Tree → Tree
  | leaf => leaf
  | node l k r => node (flip r) k (flip l)

theorem length_keys (t : Tree) : t.keys.length = t.size := by
  sorry

theorem keys_flip (t : Tree) : t.flip.keys = t.keys.reverse := by
  sorry

end Tree

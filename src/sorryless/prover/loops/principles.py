"""The theorems that say what an invariant does for each of the library's loops.

Lean's own need an import, so one of these is written into the file where a proof uses it.
"""

from typing import NamedTuple


class Principle(NamedTuple):
    """`call` matches the loop, given its list. Applying the theorem leaves `goals` goals."""

    name: str
    signature: str
    proof: str
    call: str
    goals: int


_FOLD = Principle(
    "foldl_invariant",
    """\
{α β} {xs : List α} {f : β → α → β} {b : β} {post : β → Prop}
(inv : Nat → β → Prop) (start : inv 0 b)
(step : ∀ i (h : i < xs.length) s, inv i s → inv (i + 1) (f s xs[i]))
(stop : ∀ s, inv xs.length s → post s) : ∀ r, xs.foldl f b = r → post r""",
    """\
rintro _ rfl
induction xs generalizing b inv with
| nil => exact stop b start
| cons x xs ih =>
  exact ih (fun i => inv (i + 1)) (step 0 (by simp) b start)
    (fun i h => step (i + 1) (by simpa)) stop""",
    "List.foldl _ _ {}",
    goals=3,
)

_FOR = Principle(
    "for_invariant",
    """\
{α β} {xs : List α} {f : ∀ x ∈ xs, β → Id (ForInStep β)} {b : β}
{post : β → Prop} (inv : Nat → β → Prop) (start : inv 0 b)
(step : ∀ i (h : i < xs.length) s t, inv i s →
  (f xs[i] (List.getElem_mem h) s).run = .yield t → inv (i + 1) t)
(exit : ∀ i (h : i < xs.length) s t, inv i s →
  (f xs[i] (List.getElem_mem h) s).run = .done t → post t)
(stop : ∀ s, inv xs.length s → post s) : ∀ r, (forIn' xs b f).run = r → post r""",
    """\
rintro _ rfl
induction xs generalizing b inv with
| nil => exact stop b start
| cons x xs ih =>
  rw [List.forIn'_cons, Id.run_bind]
  split
  next t ht => exact exit 0 (by simp) b t start ht
  next t ht =>
    exact ih (fun i => inv (i + 1)) (step 0 (by simp) b t start ht)
      (fun i h => step (i + 1) (by simpa)) (fun i h => exit (i + 1) (by simpa)) stop""",
    "Id.run (forIn' {} _ _)",
    goals=4,
)

_WHILE = Principle(
    "while_invariant",
    """\
{β} {f : Unit → β → Id (ForInStep β)} {b : β} {post : β → Prop}
(inv : β → Prop) (measure : β → Nat) (start : inv b)
(step : ∀ s t, inv s → (f () s).run = .yield t → inv t ∧ measure t < measure s)
(exit : ∀ s t, inv s → (f () s).run = .done t → post t) :
∀ r, (Lean.Loop.forIn {} b f).run = r → post r""",
    """\
rintro _ rfl
induction h : measure b using Nat.strongRecOn generalizing b with
| ind n ih =>
  rw [Lean.Loop.forIn_eq_of_monadTail, Id.run_bind]
  split
  next t ht => exact exit b t start ht
  next t ht => exact ih _ (h ▸ (step b t start ht).2) (step b t start ht).1 rfl""",
    "Id.run (Lean.Loop.forIn _ _ _)",
    goals=3,
)

PRINCIPLES = {"fold": _FOLD, "for": _FOR, "while": _WHILE}

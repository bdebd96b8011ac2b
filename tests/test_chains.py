"""The worker's search for chains of theorems, and the rule that asks for it."""

import pytest
from support import statuses

import sorryless
from sorryless.lean.wire import Attempt, ChainRequest

# No tactic can see into `Braid`, and its laws are in no simp set.
BRAIDS = """\
class Braid (α : Type) where
  cross : α → α → α
  turn : α → α
  Under : α → α → Prop
  laws : (∀ a b c, Under a b → Under b c → Under a c) ∧ (∀ a b, Under a (cross a b))
    ∧ (∀ a b, Under (turn a) (turn b) ↔ Under b a) ∧ (∀ a b, cross a b = cross b a)
    ∧ (∀ a, turn (turn a) = a)
open Braid
variable {α : Type} [Braid α] {a b c : α}
theorem Braid.Under.trans (h : Under a b) (k : Under b c) : Under a c := laws.1 a b c h k
theorem under_cross (a b : α) : Under a (cross a b) := laws.2.1 a b
theorem turn_under_turn : Under (turn a) (turn b) ↔ Under b a := laws.2.2.1 a b
theorem cross_comm (a b : α) : cross a b = cross b a := laws.2.2.2.1 a b
theorem turn_turn (a : α) : turn (turn a) = a := laws.2.2.2.2 a
def Over (a b : α) : Prop := Under b a
"""
LAWS = ("Braid.Under.trans", "under_cross", "turn_under_turn", "cross_comm", "turn_turn", "Over")

CLAIMS = {
    "middle_term": "(h : Under a b) : Under a (cross b c)",
    "one_way_of_an_iff": "(h : Under (turn a) (turn b)) : Under b (cross a c)",
    "rewrite_then_apply": ": Under (turn (cross a b)) (turn b)",
    "backwards": "(h : Under (turn a) b) : Under (turn b) a",
    "under_a_binder": "(f : (α → α) → α) : f (fun x => turn (turn x)) = f (fun x => x)",
    "definition": "(h : Over a b) (k : Over b c) : Over a c",
    "witness": ": ∀ x, Under x a → ∃ y, Under x y ∧ Under y (cross a b)",
    "library_unranked": "(xs ys : List Nat) : (xs ++ ys).reverse.length = ys.length + xs.length",
}


def chains(folder, claims, **request):
    """For each claim what the worker finds, and the file with that written in."""
    heads = [f"theorem {name} {claim} := by\n" for name, claim in claims.items()]
    folder.write("T.lean", BRAIDS + "".join(f"{head}  sorry\n" for head in heads))
    wanted, found = ChainRequest(tuple((law, 20) for law in LAWS), **request), {}
    with folder.opened("T.lean") as (session, snapshot):
        for target in (own for own in snapshot.declarations.values() if own.holes):
            (goal,) = session.goals(target, target.holes[0])
            found[target.name] = session.chain(Attempt(goal.id, "", 4000, chain=wanted), 60)
    scripts = [chain.script if chain else "sorry" for chain in found.values()]
    bodies = ["  " + script.replace("\n", "\n  ") + "\n" for script in scripts]
    folder.write("T.lean", BRAIDS + "".join(map("".join, zip(heads, bodies, strict=True))))
    return found


def test_each_kind_of_step_gives_a_script_that_plain_lean_accepts(folder):
    found = chains(folder, CLAIMS)
    assert [name for name, chain in found.items() if chain is None] == []
    assert folder.tool("lean", "T.lean").stdout == ""
    assert found["middle_term"].script == "exact h.trans (under_cross _ _)"
    assert set(found["middle_term"].constants) == {"Braid.Under.trans", "under_cross"}


@pytest.mark.parametrize(
    ("claim", "request_"),
    [
        (": Under (cross a b) a", {}),
        (CLAIMS["middle_term"], {"barred": ("Braid.Under.trans", "Braid.laws")}),
    ],
)
def test_no_chain_is_found_for_a_false_claim_or_with_a_barred_theorem(folder, claim, request_):
    assert chains(folder, {"claim": claim}, **request_) == {"claim": None}


def test_a_finisher_closes_what_a_chain_leaves(folder):
    claim = "(f : α → Nat) (law : ∀ x, f x * 7 ≤ 100 → Under x x) (h : f a < 9) : Under a a"
    assert "omega" in chains(folder, {"claim": claim}, finishers=("omega",))["claim"].script
    assert folder.tool("lean", "T.lean").stdout == ""


def test_prove_writes_a_chain_and_goes_round_an_open_theorem(folder):
    text = f"""{BRAIDS}
theorem unknown (a b : α) : Under (turn a) b := sorry
theorem wanted (h : Under (turn c) a) : Under (turn (cross a b)) c := sorry
"""
    result = sorryless.prove(folder.write("T.lean", text), theorem_time=3)
    assert statuses(result) == {"unknown": "open", "wanted": "proved"}
    assert folder.read("T.lean").count("unknown") == 1

"""Making finished proofs shorter, or cheaper."""

from support import named, once

import sorryless

WORDY = """\
theorem wordy (a b : Nat) (h : a < b) : a + 1 ≤ b + 1 := by
  have one : a ≤ b := Nat.le_of_lt h
  have two : a + 1 ≤ b + 1 := Nat.succ_le_succ one
  exact two
"""

REST = """
theorem commented (p q : Prop) (hp : p) (hq : q) : p ∧ q := by
  have unused : p := hp
  -- both halves are given
  exact And.intro hp hq

theorem constructive (p : Prop) : ¬¬¬p → ¬p := fun h hp => h fun k => k hp

def data (n : Nat) : Nat := by
  have unused := n
  exact n + 1

theorem for_dsimp (n : Nat) : data n = n + 1 := rfl
"""

USER = "import P.A\nexample (n : Nat) : data n = n + 1 := by dsimp only [for_dsimp]\n"


def test_proofs_shrink_and_all_else_holds(folder):
    folder.lake_project(A=WORDY + REST, B=USER)
    code, result = folder.cli_json("golf", "P/A.lean")
    found = {target["name"]: target for target in result["targets"]}
    assert code == 0 and found["wordy"]["after"]["tokens"] < found["wordy"]["before"]["tokens"] / 3
    assert found["constructive"]["axioms"] == [] and "data" not in found
    text = folder.read("P/A.lean")
    assert text.startswith(WORDY.partition(":=")[0]) and text.endswith(REST[REST.index("def") :])
    assert "-- both halves are given" in text and "unused : p" not in text
    built = folder.tool("lake", "build", "P.B")
    assert built.returncode == 0, built.stdout


def test_for_speed_trades_words_for_heartbeats_and_a_dry_run_shows_it(folder):
    claim = "(xs ++ [a, b]).reverse.length = xs.length + 2"
    text = f"theorem slow (a b : Nat) (xs : List Nat) : {claim} := by\n  grind\n"
    folder.write("T.lean", text)
    result = sorryless.golf(folder.root / "T.lean", aim="speed", dry_run=True)
    slow = named(result, "slow")
    assert slow.after.heartbeats < slow.before.heartbeats and "-  grind" in result.diff
    assert folder.read("T.lean") == text


def test_a_proof_that_the_user_edits_meanwhile_stays_theirs(folder):
    path = folder.write("T.lean", WORDY)
    edit = once("Golfing", lambda: folder.edit("T.lean", "two", "mine"))
    assert not named(sorryless.golf(path, progress=edit), "wordy").changed
    assert folder.read("T.lean") == WORDY.replace("two", "mine")


def test_a_simp_that_a_later_step_relies_on_keeps_its_only(folder):
    text = """\
    opaque Good : List Nat → Prop
    theorem kept (xs) (h : ∀ f : Nat → Nat, f 3 = 7 → f 5 = 21 → Good xs) : Good (xs ++ []) := by
      simp only [List.append_nil]
      -- This stays, and so do the steps around it.
      exact h (fun n => n * n - n + 1) rfl rfl
    """
    sorryless.golf(folder.write("T.lean", text), theorem_time=3)
    assert "  simp only [List.append_nil]\n" in folder.read("T.lean")

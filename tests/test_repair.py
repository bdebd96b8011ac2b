"""Mending the proofs that a change has broken."""

from support import DOUBLE, named, once, statuses

import sorryless

BASE = (
    DOUBLE
    + """\
theorem double_eq_two_mul (n : Nat) : double n = 2 * n := by
  induction n with
  | zero => rfl
  | succ n ih => simp only [double]; omega

theorem le_both {a b c : Nat} (hc : b ≤ c) (hb : a ≤ b) : a ≤ c ∧ b ≤ c :=
  ⟨Nat.le_trans hb hc, hc⟩

def twice (n : Nat) : Nat := n + n

@[deprecated twice (since := "2026-01-01")]
def dup (n : Nat) : Nat := twice n
"""
)

SMALL_EDITS = """\
import P.Base

theorem renamed (n : Nat) : double n % 2 = 0 := by
  rw [double_eq] -- the closed form
  omega

theorem   healthy (n : Nat) :  n + 0 = n :=  by  rfl

theorem swapped {a b c : Nat} (x : a ≤ b) (y : b ≤ c) : a ≤ c := (le_both x y).1

theorem deprecated (n : Nat) : twice n = n + n := by
  unfold dup
  rfl
"""

SEARCHED = """\
import P.Edits

theorem one_step (n : Nat) : n ≤ double n ∧ 0 < n + 1 := by
  constructor
  · -- by the closed form
    exact Nat.le_refl n
  · exact Nat.succ_pos n

theorem became_false (n : Nat) : double n = n := by
  rfl
"""


def test_each_proof_gets_the_least_change_past_modules_that_do_not_build(folder):
    folder.lake_project(Base=BASE, Edits=SMALL_EDITS, Searched=SEARCHED)
    code, result = folder.cli_json("repair")
    found = {target["name"]: target for target in result["targets"]}
    assert code == 1 and {name: t["status"] for name, t in found.items()} == {
        **dict.fromkeys(["renamed", "swapped", "deprecated", "one_step"], "proved"),
        "became_false": "disproved",
    }
    assert folder.read("P/Base.lean") == BASE
    assert folder.read("P/Edits.lean") == (
        SMALL_EDITS.replace("double_eq]", "double_eq_two_mul]")
        .replace("le_both x y", "le_both y x")
        .replace("unfold dup", "unfold twice")
    )
    above, below = SEARCHED.split("exact Nat.le_refl n")
    text = folder.read("P/Searched.lean")
    assert text.startswith(above) and text.endswith(below) and "sorry" not in text
    assert found["became_false"]["counterexample"] and not found["became_false"]["changed"]
    assert (folder.root / found["became_false"]["certificate"]).exists()
    folder.edit("P/Searched.lean", below[below.index("theorem") :], "")
    assert folder.tool("lake", "build").returncode == 0


def test_a_term_that_no_longer_fits_is_kept_as_a_fact(folder):
    above = (
        "opaque f : Nat → Nat\naxiom bound (n : Nat) : f n < 5\n"
        "theorem t (n : Nat) : f (n * n) ≤ 4 := by\n"
    )
    path = folder.write("T.lean", above + "  exact bound (n * n) rfl\n")
    options = {"allow_axioms": "bound", "strategies": "automation", "theorem_time": 10}
    assert statuses(sorryless.repair(path, **options)) == {"t": "proved"}
    assert folder.read("T.lean").startswith(above + "  have := bound (n * n);")


def test_prove_repairs_what_blocks_its_targets_and_nothing_else(folder):
    broken = "theorem broken (n : Nat) : n ≤ n + 1 := by\n  exact Nat.le_refl n\n"
    aside = broken.replace("broken", "aside")
    folder.lake_project(A=broken, B="import P.A\ntheorem goal : 2 ≤ 3 := by\n  sorry\n", C=aside)
    result = sorryless.prove(folder.root)
    assert statuses(result) == {"broken": "proved", "goal": "proved"}
    assert folder.read("P/C.lean") == aside
    assert folder.tool("lake", "build", "P.B").returncode == 0


def test_statements_and_data_are_never_changed_and_a_dry_run_writes_nothing(folder):
    text = (
        "def data : Nat := missing\n"
        "theorem bad_statement : missing 2 = 1 := by rfl\n"
        "def small : Fin 5 := ⟨2, by exact Nat.le_refl 5⟩\n"
    )
    path = folder.write("T.lean", text)
    result = sorryless.repair(path, dry_run=True)
    assert statuses(result) == {"data": "error", "bad_statement": "error", "small": "proved"}
    added = [line for line in result.diff.splitlines()[2:] if line.startswith("+")]
    assert len(added) == 1 and added[0].startswith("+def small : Fin 5 := ⟨2, by ")
    assert folder.read("T.lean") == text


def test_an_edit_during_a_repair_is_kept(folder):
    path = folder.write("T.lean", "theorem t (n : Nat) : n ≤ n + 1 := by\r\n  exact gone\r\n")
    edit = once("Mending", lambda: folder.edit("T.lean", "theorem", "-- mine\r\ntheorem"))
    assert named(sorryless.repair(path, progress=edit), "t").changed
    text = folder.read("T.lean")
    assert text.startswith("-- mine\r\n") and text.count("\n") == text.count("\r\n")
    assert folder.tool("lean", "T.lean").returncode == 0

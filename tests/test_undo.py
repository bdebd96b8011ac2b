"""`undo`, two runs at once, errors first, and no new warning."""

import threading

import pytest
from scripted import call, lean
from support import DOUBLE, named, prove_with, proved, statuses, wait_until

import sorryless

TEXT = (
    "theorem one (n : Nat) : n + 0 = n := by\n  sorry\n\ntheorem two : 1 + 1 = 2 := by\n  sorry\n"
)


def outcomes(result):
    return {edit.name: edit.is_undone for edit in result.edits}


def test_each_undo_goes_one_command_back_and_leaves_the_users_edits(folder):
    path = folder.write("T.lean", TEXT.replace("\n", "\r\n").encode())
    assert sorryless.undo(path) == sorryless.UndoResult()
    sorryless.check(path, "one", "by omega", apply=True)
    between = folder.read("T.lean")
    sorryless.prove(path)
    folder.write("T.lean", b"-- Mine.\r\n" + path.read_bytes())
    assert "+  sorry" in sorryless.undo(path, dry_run=True).diff
    assert outcomes(sorryless.undo(path)) == {"two": True}
    assert folder.read("T.lean") == "-- Mine.\r\n" + between
    assert sorryless.status(path).counts["proved"] == 0
    folder.edit("T.lean", "omega", "rfl")
    edited = folder.read("T.lean")
    code, result = folder.cli_json("undo")
    assert (code, result["edits"][0]["reason"]) == (1, "it has been edited since")
    assert folder.read("T.lean") == edited and not sorryless.undo(path).edits


def test_a_helper_that_the_user_has_come_to_use_stays(folder):
    path = folder.write("T.lean", TEXT)
    sorryless.check(path, "two", "aid", helpers="theorem aid : 1 + 1 = 2 := rfl", apply=True)
    before = folder.write(
        "T.lean", path.read_bytes() + b"\nexample : 1 + 1 = 2 := aid\n"
    ).read_bytes()
    assert outcomes(sorryless.undo(path)) == {"two": False} and path.read_bytes() == before


def test_runs_on_files_that_do_not_import_each_other_work_at_once(folder, model):
    def module(name):
        return f"import P.Base\ntheorem {name} : double 1 = 2 := by\n  sorry\n"

    base = f"{DOUBLE}theorem base : True := sorry\n"
    folder.lake_project(has_root=True, Base=base, A=module("a"), B=module("b"))
    may_answer = threading.Event()
    model.script(prover=lambda _: may_answer.wait(120) and lean("rfl"))
    slow = folder.start("prove", "P/A.lean", "--strategy=model", *model.flags)
    try:
        wait_until(lambda: model.requests or slow.poll() is not None)
        assert statuses(sorryless.prove(folder.root / "P/B.lean")) == {"b": "proved"}
        with pytest.raises(sorryless.InputError, match="neither of which imports the other"):
            sorryless.prove(folder.root / "P/Base.lean")
    finally:
        may_answer.set()
        slow.communicate()
    assert (slow.returncode, sorryless.status(folder.root).counts["proved"]) == (0, 2)


def test_prove_offers_to_take_errors_first(folder):
    broken = "theorem swap (n : Nat) : n + 1 = 1 + n := by\n  rfl\n"
    path = folder.write("T.lean", broken + TEXT)
    offered = sorryless.prove(path, dry_run=True)
    assert "--errors-first" in offered.advice and offered.exit_code == 0
    result = sorryless.prove(path, errors_first=True)
    assert statuses(result) == dict.fromkeys(("swap", "one", "two"), "proved")
    assert folder.tool("lean", "T.lean").stdout == ""


def test_an_assumption_that_is_not_needed_is_a_note_and_no_new_warning(folder):
    result, _ = proved(
        folder,
        """
        theorem below (n : Nat) (h : 0 < n) : n + 0 = n := by
          sorry
        theorem beside (xs : List Nat) (h : xs ≠ []) (k : 0 < 1) : xs.reverse.reverse = xs := sorry
        variable {α : Type} [DecidableEq α]
        theorem general (xs : List α) : xs ++ [] = xs := by sorry
        """,
    )
    assert named(result, "beside").notes == ("its proof does not need `h`, `k`",)
    assert named(result, "general").notes == ("its proof does not need `[DecidableEq α]`",)


@pytest.mark.parametrize("option", ["", "set_option warningAsError true\n"], ids=["warns", "fails"])
def test_a_models_proof_is_written_without_what_linters_object_to(folder, model, option):
    text = f"""
        theorem new (n : Nat) : n + 0 = n := rfl
        @[deprecated new (since := "today")] theorem old (n : Nat) : n + 0 = n := rfl
        {option.strip()}
        set_option warn.sorry false
        theorem goal : (∀ n : Nat, 0 < n → n + 0 = n) ∧ [1] ++ [] = [1] ∧ [2].length = 1 :=
          sorry
        """
    proof = "⟨aid, by simp [Nat.mul_comm, Nat.and_comm], by grind [= List.length_cons]⟩"
    helper = "theorem aid (n : Nat) (positive : 0 < n) : n + 0 = n := old n"
    model.script(prover=[call("check_proof", proof=proof, helpers=helper)])
    assert statuses(prove_with(model, folder.write("T.lean", text))) == {"goal": "proved"}
    assert "(_ : 0 < n) : n + 0 = n := new n" in folder.read("T.lean")
    assert (
        "⟨aid, by simp, by grind⟩" in folder.read("T.lean")
        and not folder.tool("lean", "T.lean").stdout
    )

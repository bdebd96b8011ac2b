"""`audit`: false, vacuous and misdescribed statements, and corrections with consent."""

import pytest
from scripted import call, in_both_protocols

import sorryless

TEXT = """\
def Small (xs : List Nat) : Prop := ∀ x ∈ xs, x < 2

/-- Subtraction can be undone. -/
@[simp] theorem undone (a b : Nat) : a - b + b = a := by
  sorry

theorem turned (xs ys : List Nat) : (xs ++ ys).reverse = xs.reverse ++ ys.reverse := sorry
theorem shorter : ∀ xs : List Nat, xs.tail.length < xs.length := sorry
theorem light (xs : List Nat) : xs.sum ≤ xs.length := sorry
theorem same {α} [BEq α] (a : α) : [a].contains a := sorry
theorem empty (n : Nat) (h : n < 0) : n = 7 := by omega
theorem fine (n : Nat) : n ≤ n + 1 := by omega
"""


def by_name(result):
    return {found.name: found for found in result.statements}


def test_it_finds_what_is_false_or_vacuous_and_writes_nothing_unasked(folder):
    found = by_name(result := sorryless.audit(folder.write("T.lean", TEXT), theorem_time=20))
    assert (result.exit_code, folder.read("T.lean")) == (1, TEXT)
    assert [found[name].status for name in ("empty", "fine")] == ["vacuous", "stated"]
    firsts = {name: own.corrections[0] for name, own in found.items() if own.status == "false"}
    assert firsts.keys() == {"undone", "turned", "shorter", "light", "same"}
    assert firsts["undone"].endswith(
        "@[simp] theorem undone (a b : Nat) (h : b ≤ a) : a - b + b = a"
    )
    assert firsts["turned"].endswith(": (ys ++ xs).reverse = xs.reverse ++ ys.reverse")
    assert firsts["shorter"].endswith("∀ xs : List Nat, xs ≠ [] → xs.tail.length < xs.length")
    assert "(h : Small xs)" in firsts["light"] and "[LawfulBEq α]" in firsts["same"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_correction_is_written_with_consent_unless_it_breaks_a_user(folder, line_end):
    text = (
        "theorem free (a b : Nat) :\n    a - b + b = a := sorry\n"
        "theorem used (n : Nat) : n / n = 1 := sorry\n"
        "example : 0 / 0 = 1 := used 0\n"
    ).replace("\n", line_end)
    path = folder.write("T.lean", text.encode())
    result = sorryless.audit(path, theorems=["free", "used"], consent=lambda s: s.corrections[0])
    free, used = result.statements
    assert free.changed and not used.changed and "would break" in used.notes[-1]
    assert folder.read("T.lean") == text.replace("Nat) :", "Nat) (h : b ≤ a) :", 1)
    assert sorryless.undo(path).exit_code == 0 and folder.read("T.lean") == text


@in_both_protocols
def test_a_model_holds_proved_statements_to_the_source_and_its_guesses_are_tested(folder, model):
    paper = folder.write("paper.md", "Theorem 1: every number is less than its successor.")
    doubt = call("report_fidelity", is_faithful=False, difference="It has ≤ for <.")
    guesses = [
        "theorem undone (a b : Nat) (h : a < b) : a - b + b = a",
        "theorem undone (a b : Nat) : (by run_tac pure ())",
        "lemma other (a b : Nat) : a - b + b = max a b := by omega",
    ]
    model.script(
        audit=lambda r: (
            doubt if "theorem fine" in r.text else call("report_fidelity", is_faithful=True)
        ),
        correction=[call("suggest_statements", statements=guesses)],
    )
    options = {"theorems": ["fine", "undone"], "sources": str(paper), **model.options}
    found = by_name(sorryless.audit(folder.write("T.lean", TEXT), **options))
    assert found["fine"].status == "suspect" and "≤ for <" in found["fine"].notes[0]
    assert all("less than its successor" in request.text for request in model.asked("audit"))
    assert found["undone"].corrections[0] == (
        "/-- Subtraction can be undone. -/\n"
        "@[simp] theorem undone (a b : Nat) : a - b + b = max a b"
    )

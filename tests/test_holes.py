"""Holes wherever people leave them."""

import re

from support import named, statuses

import sorryless


def test_every_place_is_filled_and_nothing_else_changes(cases):
    before = cases.read("files/Places.lean")
    result = sorryless.prove(cases.root / "files/Places.lean")
    assert set(statuses(result).values()) == {"proved"}
    assert {"example@37", "Outer.Inner.«odd name»", "Outer.Inner.hidden'"} < set(statuses(result))
    lines = before.split("\n")
    for hole in reversed([hole for target in result.targets for hole in target.holes]):
        line = lines[hole.line - 1]
        assert line[hole.column - 1 : hole.column + 4] in ("sorry", "admit")
        lines[hole.line - 1] = line[: hole.column - 1] + "\0" + line[hole.column + 4 :]
    around_holes = ".+?".join(map(re.escape, "\n".join(lines).split("\0")))
    assert re.fullmatch(around_holes, cases.read("files/Places.lean"), re.DOTALL)
    checked = cases.tool("lean", "files/Places.lean")
    assert (checked.returncode, checked.stdout) == (0, "")


def test_module_files_and_windows_line_ends(cases):
    names = ["files/Module.lean", "files/Windows line ends.lean"]
    result = sorryless.prove([cases.root / name for name in names])
    assert [target.status for target in result.targets] == ["proved"] * 3
    windows = cases.read(names[1])
    assert windows.count("\n") == windows.count("\r\n") >= 6
    assert not windows.endswith("\n")


def test_list_shows_goals_and_edits_nothing(cases):
    before = cases.read("files/Mixed.lean")
    code, listing = cases.cli_json("list", "files/Mixed.lean")
    assert code == 0
    assert [t["status"] for t in listing["targets"]] == [
        *("open", "open", "error", "skipped", "open", "open")
    ]
    unfilled = {"filled": False, "proof": None, "selected": False}
    hole = {"line": 4, "column": 3, "goal": "a b : Nat\n⊢ a - b + b = a"}
    assert listing["targets"][0]["holes"] == [hole | unfilled]
    assert cases.read("files/Mixed.lean") == before


AWKWARD = """\
macro "later" : tactic => `(tactic| sorry)
def total : List Nat → Nat
  | [] => 0
  | x :: xs => x + total xs
def twice : Nat → Nat
  | 0 => 0
  | n + 1 => twice n + 2

theorem by_macro : 1 + 1 = 2 := by later
theorem as_argument (a : Nat) : a ≤ a + 2 := Nat.le_trans (Nat.le_succ a) sorry
theorem in_statement : [1, 2][1]'sorry = 2 := by simp
@[simp] theorem tagged (n : Nat) : twice n = 2 * n := by sorry
theorem unnamed_hypotheses : ∀ (xs : List Nat) (_ : Nat), total (xs ++ [0]) = total xs
  | [], _ => rfl
  | _ :: _, _ => by sorry
theorem unlike_goals (xs : List Nat) : total (xs ++ [1]) = total xs + 1 ∧ ∃ n, 3 * n = 6 := by
  constructor <;> sorry
theorem mid_line (xs ys : List Nat) : total (xs ++ ys) = total xs + total ys ∧ True :=
  ⟨by sorry, trivial⟩
instance : Inhabited {n : Nat // 0 < n} := ⟨⟨1, sorry⟩⟩
structure Small where
  value : Nat := 0
  small : value ≤ value + 1 := sorry
def helped (n : Nat) : Fin (n + 1) := go n
where go (n : Nat) : Fin (n + 1) := ⟨n, sorry⟩
mutual
theorem first (n : Nat) : 0 + n = n := sorry
theorem second (n : Nat) : n * 1 = n := sorry
end
"""


def test_awkward_holes(folder):
    result = sorryless.prove(folder.write("T.lean", AWKWARD), theorem_time=20)
    assert len(result.targets) == 12
    assert {t.name: t.notes for t in result.targets if t.status != "proved"} == {}
    checked = folder.tool("lean", "T.lean")
    assert (checked.returncode, "sorry" in checked.stdout) == (0, False)
    assert not re.search(r" \n|first \|", folder.read("T.lean"))


def test_a_hole_with_the_authors_text_in_it_is_reported_and_kept(folder):
    text = "theorem a : 1 = 1 := by stop simp [my, plan]\ntheorem b : 1 = 1 := sorryAx _ false\n"
    result = sorryless.prove(folder.write("T.lean", text))
    assert statuses(result) == {"a": "open", "b": "open"}
    assert "write `sorry` there" in named(result, "a").notes[0]
    assert folder.read("T.lean") == text


def test_a_hole_behind_an_imported_macro_is_found(folder):
    folder.lake_project(
        A='macro "todo" : tactic => `(tactic| sorry)\n',
        B="import P.A\ntheorem t : 1 + 1 = 2 := by todo\n",
    )
    assert statuses(sorryless.prove(folder.root)) == {"t": "proved"}


def test_a_theorem_about_a_definition_whose_termination_proof_is_a_hole(folder):
    text = """\
        def half (n : Nat) : Nat := if h : n < 2 then 0 else half (n - 2) + 1
        termination_by n
        decreasing_by sorry

        theorem half_le (n : Nat) : half n ≤ n := by sorry
        """
    result = sorryless.prove(folder.write("T.lean", text))
    assert statuses(result) == {"half": "proved", "half_le": "proved"}


def test_a_module_loads_what_its_import_has_imported_privately_for_its_meta_code(folder):
    folder.lake_project(
        A="module\npublic def two := 2\n",
        B="module\nmeta import P.A\nmeta def four := two + two\npublic def one := 1\n",
        C="module\nimport P.B\ntheorem b : one = one := by\n  sorry\n",
    )
    result = sorryless.list_targets(folder.root / "P/C.lean")
    assert ([(t.name, t.status) for t in result.targets], result.problems) == ([("b", "open")], ())


def test_a_statement_may_name_a_private_theorem_where_the_module_allows_it(folder):
    text = """\
        module
        public section
        def pick (n : Nat) (_ : 0 < n) := n
        set_option backward.privateInPublic true in
        private theorem one_pos : 0 < 1 := by sorry
        set_option backward.privateInPublic true
        set_option backward.privateInPublic.warn false
        private theorem two_pos : 0 < 2 := by decide
        theorem goal : pick 1 one_pos < pick 2 two_pos := by sorry
        """
    result = sorryless.prove(folder.write("T.lean", text))
    assert statuses(result) == {"one_pos": "proved", "goal": "proved"}

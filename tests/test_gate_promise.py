"""The gate is red if the project proves less or assumes more, and for nothing else."""

import shutil

import gate_cases
import pytest
import yaml
from support import DATA, Folder, commit_all, git

import sorryless
from sorryless.ci.gate.baseline import load_baseline


def red(folder, **options):
    findings = sorryless.gate(folder.root, **options).findings
    return {(finding.check, finding.name) for finding in findings if finding.blocking}


def started(folder, **modules):
    folder.lake_project(**modules)
    assert sorryless.gate_init(folder.root).ok
    return folder


def test_it_is_red_exactly_where_lean_warns_or_an_axiom_is_reached(folder):
    assert gate_cases.misjudged_holes_and_axioms(folder, 1, 2 * len(gate_cases.KINDS)) == []


def test_it_is_green_under_generated_harmless_changes(folder):
    assert gate_cases.misjudged_harmless_changes(folder, 1, len(gate_cases.KINDS)) == []


def test_every_module_that_lake_builds_from_the_repository_is_read(tmp_path):
    top = Folder(tmp_path.resolve())
    folder = Folder(top.root / "p")
    folder.lake_project(has_root=True)
    folder.edit("lakefile.toml", "[leanOptions]", '[[require]]\nname = "dep"\npath = "../dep"')
    top.write("dep/lakefile.toml", 'name = "dep"\n[[lean_lib]]\nname = "Dep"\n')
    top.write("dep/Dep.lean", "def Safe (n : Nat) : Prop := n < 10\n")
    top.write("linked/S.lean", "theorem linked : 1 = 1 := rfl\n")
    folder.write("P/Задача 1.lean", "theorem quoted : 1 = 1 := rfl\n")
    folder.write("P/Ex₁.lean", "theorem subscript : 1 = 1 := rfl\n")
    (folder.root / "P/Linked").symlink_to("../../linked")
    (folder.root / "P/Loop").symlink_to("..")
    imports = "import Dep\nimport P.Linked.S\nimport P.«Задача 1»\nimport P.Ex₁\n"
    folder.write("P.lean", imports + "theorem safe : Safe 3 := by simp [Safe]\n")
    git(top.root, "init")
    assert sorryless.gate_init(folder.root).ok and not load_baseline(folder.root).known

    top.edit("dep/Dep.lean", "n < 10", "n < 11")
    for name in ("linked/S.lean", "p/P/Задача 1.lean", "p/P/Ex₁.lean"):
        top.edit(name, "rfl", "sorry")
    assert red(folder) == {
        *(("regression", name) for name in ("linked", "quoted", "subscript")),
        *(("statement", name) for name in ("safe", "Safe")),
    }
    for path in (folder.root, folder.root / "P/Linked/S.lean"):
        assert "P/Linked/S.lean" in {t.file for t in sorryless.list_targets(path).targets}


def test_what_a_theorem_says_is_held_however_it_is_changed(folder):
    started(
        folder,
        A="""\
        structure Range where
          lo : Nat
          hi : Nat
        inductive Light | stop | go deriving Inhabited
        def allowed : Range := ⟨0, 10⟩
        theorem fields : allowed.lo ≤ 10 := by decide
        theorem constructors : (default : Light) = default := rfl
        private axiom assumed : 1 = 1
        """,
        B="module\ntheorem hidden : 1 < 2 := by decide\nprivate theorem helper : 1 = 1 := rfl\n",
    )
    folder.edit("P/A.lean", "lo : Nat\n  hi : Nat", "hi : Nat\n  lo : Nat")
    folder.edit("P/A.lean", "stop | go", "go | stop")
    folder.edit("P/A.lean", "1 = 1", "False")
    folder.write("P/B.lean", "module\ntheorem hidden : True := trivial\n")
    names = {name for check, name in red(folder) if check == "statement"}
    assert names >= {"fields", "constructors", "assumed", "hidden"} and "helper" not in names


def test_progress_is_advice_unless_the_gate_is_strict(folder):
    text = """\
        def size : Nat := sorry
        theorem positive : 0 < size := sorry
        axiom assumed : 1 < 2
        theorem uses : 1 < 2 := assumed
        theorem other : 2 = 2 := aux where aux : 2 = 2 := sorry
        """
    started(folder, A=text)
    done = """\
        def size : Nat := 3
        theorem positive : 0 < size := by decide
        theorem uses : 1 < 2 := by decide
        theorem other : 2 = 2 := rfl
        """
    folder.write("P/A.lean", done)
    result = sorryless.gate(folder.root)
    assert result.ok and all("ci accept" in finding.message for finding in result.findings)
    folder.edit("sorryless.toml", "\nci.build", "\nci.strict = true\nci.build")
    assert red(folder) == {("baseline", finding.name) for finding in result.findings} != set()
    assert sorryless.gate_accept(folder.root).ok
    folder.edit("P/A.lean", ":= 3", ":= 4")
    assert red(folder) == {("statement", "size"), ("statement", "positive")}


def test_claims_in_the_source_and_claims_whose_code_is_replaced(folder):
    text = """\
        def fast (n : Nat) := 2 * n
        @[implemented_by fast] def slow (n : Nat) := n + n + 1
        /-- sorryless: claim -/
        def lies : Bool := slow 2 == 4
        /-- It holds either way.

        sorryless: claim -/
        def holds : Bool := slow 2 > 3
        """
    started(folder, A=text)
    claims = sorryless.gate_claims(folder.root).claims
    assert {claim.name: claim.reason for claim in claims} == {"lies": "it is false", "holds": ""}
    folder.edit("P/A.lean", "/-- sorryless: claim -/\n", "")
    assert red(folder) == {("baseline", "lies")}


def test_a_blueprints_mark_is_about_its_own_proof_alone(folder):
    started(folder, A="theorem a : 1 < 2 := sorry\ntheorem b : 1 < 3 := Nat.lt_succ_of_lt a\n")
    marked = r"\begin{lemma}%s\end{lemma}\begin{proof}\leanok\end{proof}"
    built = r"\input{../../.lake/build/blueprint/library/P}"
    folder.write("blueprint/src/web.tex", marked % r"\lean{b}" + marked % "" + built)
    assert red(folder) == set()
    folder.write("blueprint/src/web.tex", marked % r"\lean{a}")
    assert red(folder) == {("blueprint", "a")}


def test_mutual_inductives_pass_the_kernel(folder):
    block = """\
        abbrev A# := List Nat
        abbrev B# := List Bool
        mutual
        inductive Ok# : A# → Prop | nil : Ok# []
        inductive Wf# : B# → Prop | nil : Ok# [] → Wf# []
        end
    """
    assert red(started(folder, A="".join(block.replace("#", str(n)) for n in range(8)))) == set()


@pytest.fixture
def earlier(tmp_path):
    """A project with the lock that release 0.1 wrote for it."""
    return Folder(shutil.copytree(DATA / "lock-1-project", tmp_path / "p").resolve())


def test_a_lock_of_format_1_is_green_and_moves_on_with_all_that_it_held(earlier):
    assert red(earlier) == set()
    assert sorryless.gate_accept(earlier.root).ok
    moved = load_baseline(earlier.root)
    assert (moved.format, moved.is_strict, red(earlier)) == (2, True, set())
    assert dict(moved.entries)["collatz"].status == "open"


def test_a_lock_of_format_1_still_holds_what_it_held(earlier):
    earlier.edit("P/A.lean", "limit := 10", "limit := 11")
    earlier.edit("P/A.lean", "2 = 2 := rfl", "2 = 2 := sorry")
    earlier.edit("P/A.lean", "3 = 3 := sorry", "3 = 3 := rfl")
    earlier.edit("P/A.lean", "theorem spare : 4 = 4 := rfl", "partial def fresh (n : Nat) := sorry")
    earlier.edit("P/A.lean", "(n : Nat) := sorry", "(n : Nat) : Nat := fresh (n + sorry)")
    worse = {("statement", name) for name in ("limit", "small", "spare")}
    worse |= {("regression", "done"), ("hole", "fresh")}
    assert red(earlier) == {*worse, ("baseline", "todo")}
    assert not sorryless.gate_accept(earlier.root).ok
    assert red(earlier) == worse


def test_since_skips_the_steps_whose_reads_are_untouched(folder):
    started(folder, A="theorem t : 1 = 1 := rfl\n")
    steps = {
        "docs": 'run = ["true"]\nreads = ["docs"]',
        "make": 'run = ["true"]\nreads = ["docs"]\nwrites = ["out"]',
        "use": 'run = ["true"]\nreads = ["out", "data/*.csv"]',
        "script": 'run = ["sh", "check.sh"]\nreads = ["docs"]',
        "ignored": 'run = ["true"]\nreads = [".lake/build"]',
    }
    tables = (f'[[step]]\nid = "{name}"\ntimeout = 5\n{rest}\n' for name, rest in steps.items())
    folder.write("sorryless.toml", folder.read("sorryless.toml") + "".join(tables))
    for name in ("docs/a.txt", "data/a.csv", "check.sh"):
        folder.write(name, "")
    folder.write(".gitignore", ".lake\n")
    commit_all(folder.root)
    for name in ("data/a.csv", "check.sh"):
        folder.write(name, "\n")
    results = sorryless.gate(folder.root, since="HEAD").steps
    assert {step.id: step.message for step in results if step.status != "passed"} == {
        "docs": "nothing that it reads has changed since HEAD"
    }


@pytest.mark.fast
def test_the_workflow_works_for_a_pull_request_from_outside(folder):
    folder.write("sorryless.toml", "")
    text = sorryless.gate_emit("shim", folder.root).text
    workflow = yaml.safe_load(text)
    steps = workflow["jobs"]["gate"]["steps"]
    assert "vars." not in text and "HEAD^1" in text and "concurrency" in workflow
    saves = [step for step in steps if "cache/save" in step.get("uses", "")]
    assert [("github.sha" in s["with"]["key"], "packages" in s["with"]["path"]) for s in saves] == [
        (False, True),
        (True, False),
    ]
    assert all("!cancelled()" in step["if"] for step in saves)

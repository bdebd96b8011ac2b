"""`prove`, end to end on Lake projects."""

import re
import subprocess

from support import named, once, statuses

import sorryless

# Search cannot prove `hard` in a moment, and `easy` follows from it at once.
BLUEPRINT = """\
opaque secret : Nat
theorem hard : secret = 7 := by sorry
theorem easy : secret + 1 = 8 := by sorry
"""


def test_the_example_is_proved_and_plain_lake_agrees(demo):
    code, result = demo.cli_json("prove", "--theorem-time", 120)
    assert (code, result["schema"], result["stop"], result["cost_usd"]) == (0, 1, "done", None)
    assert {target["status"] for target in result["targets"]} == {"proved"}
    first = result["targets"][0]
    assert (first["name"], first["file"], first["line"]) == (
        "Tree.length_keys",
        "Demo/Tree.lean",
        21,
    )
    built = demo.tool("lake", "build")
    assert (built.returncode, "warning" in built.stdout) == (0, False)
    prints = "".join(f"#print axioms {target['name']}\n" for target in result["targets"])
    demo.write("Audit.lean", "import Demo\n" + prints)
    audit = demo.tool("lake", "env", "lean", "Audit.lean").stdout
    assert audit.count("axioms") == len(result["targets"])
    assert "sorryAx" not in audit
    proofs = demo.read("Demo/Tree.lean") + demo.read("Demo/Search.lean")
    assert not re.search(r"\bfirst\b|\?[^_]|#[0-9a-f]{4}| \n", proofs)
    assert demo.read(".sorryless/.gitignore") == "*\n"
    assert demo.cli("prove").stdout.strip() == "No holes found."


def test_a_dry_run_edits_nothing_and_its_diff_applies(folder):
    text = b"theorem a : 1 = 1 := sorry\r\ntheorem b : 2 = 2 := sorry"
    path = folder.write("With space.lean", text)
    result = sorryless.prove(path, dry_run=True)
    assert set(statuses(result).values()) == {"proved"}
    assert path.read_bytes() == text
    subprocess.run(["git", "apply"], cwd=folder.root, input=result.diff.encode(), check=True)
    assert path.read_bytes() == text.replace(b"sorry", b"by rfl")


def test_only_the_named_theorems_are_touched(folder):
    text = "namespace N\ntheorem a : 1 = 1 := sorry\ntheorem b : 2 = 2 := sorry\nend N\n"
    path = folder.write("T.lean", text)
    assert statuses(sorryless.prove(path, theorems="b")) == {"N.b": "proved"}
    assert folder.read("T.lean").count("sorry") == 1
    assert sorryless.prove(path, theorems="N.b").exit_code == 0


def test_a_proof_that_rests_on_an_open_theorem_is_conditional(folder):
    result = sorryless.prove(folder.write("T.lean", BLUEPRINT), theorem_time=2)
    assert statuses(result) == {"hard": "open", "easy": "conditional"}
    assert named(result, "easy").waits_on == ("hard",)
    assert named(result, "hard").stuck_on == "⊢ secret = 7"
    assert folder.read("T.lean").count("sorry") == 1
    assert result.exit_code == 1


def test_unconditional_withholds_it(folder):
    result = sorryless.prove(folder.write("T.lean", BLUEPRINT), theorem_time=2, unconditional=True)
    assert named(result, "easy").status == "conditional"
    assert folder.read("T.lean") == BLUEPRINT


def test_a_proof_that_rests_on_nothing_open_is_preferred(folder):
    text = """\
        opaque secret : Nat
        def count : Nat → Nat | 0 => 0 | n + 1 => count n + 1
        theorem shortcut (n : Nat) : count n = n ∧ secret = 7 := by sorry
        theorem goal (n : Nat) : count n = n := by sorry
        """
    result = sorryless.prove(folder.write("T.lean", text), theorem_time=4)
    assert statuses(result) == {"shortcut": "open", "goal": "proved"}


def test_a_premise_on_a_forbidden_axiom_is_used_only_when_allowed(folder):
    text = BLUEPRINT.replace("theorem hard : secret = 7 := by sorry", GIVEN)
    path = folder.write("T.lean", text)
    assert statuses(sorryless.prove(path, theorem_time=2)) == {"easy": "open"}
    allowed = sorryless.prove(path, allow_axioms="giv*")
    assert named(allowed, "easy").status == "proved"
    assert "given" in named(allowed, "easy").axioms


GIVEN = "axiom given : secret = 7\ntheorem hard : secret = 7 := given"


def test_a_condition_in_an_imported_module_is_settled(folder):
    folder.lake_project(
        A="""\
            module
            public def mystery (n : Nat) := n + n
            public theorem mystery_eq (n : Nat) : mystery n = 2 * n := by sorry
            """,
        B="""\
            module
            import P.A
            theorem mystery_le (n : Nat) : n ≤ mystery n := by sorry
            """,
    )
    result = sorryless.prove(folder.root, unconditional=True)
    assert statuses(result) == {"mystery_eq": "proved", "mystery_le": "proved"}


def test_the_lakefiles_options_are_honoured(folder):
    folder.lake_project(
        "autoImplicit = false\nwarningAsError = true",
        A="theorem unbound : n + 0 = n := sorry\ntheorem bound (n : Nat) : n + 0 = n := sorry\n",
    )
    assert statuses(sorryless.prove(folder.root)) == {"unbound": "error", "bound": "proved"}


def test_precompiled_imports_are_loaded_from_a_lakefile_in_lean(folder):
    lakefile = "import Lake\nopen Lake DSL\npackage p\n"
    folder.write(
        "lakefile.lean",
        lakefile + 'lean_lib P where\n  srcDir := "src"\n  precompileModules := true\n',
    )
    folder.write("src/P.lean", "def three := 3\ninitialize counter : IO.Ref Nat ← IO.mkRef 3\n")
    folder.write("src/P/B.lean", "import P\n#eval counter.get\ntheorem t : three = 3 := sorry\n")
    result = sorryless.prove(folder.root)
    assert (statuses(result), result.problems) == ({"t": "proved"}, ())
    assert (folder.root / ".lake/build/lib/lean/P/B.olean").exists()


def test_an_edit_that_breaks_another_module_is_taken_back(folder):
    folder.lake_project(
        A="theorem a : 1 = 1 := sorry\ntheorem b : 2 = 2 := sorry\ntheorem c : 3 = 3 := sorry\n",
        B="import P.A\n/-- info: 'b' depends on axioms: [sorryAx] -/\n"
        "#guard_msgs in #print axioms b",
    )
    result = sorryless.prove(folder.root / "P/A.lean")
    assert statuses(result) == {"a": "proved", "b": "open", "c": "proved"}
    assert "P/B.lean no longer builds" in named(result, "b").notes[0]
    assert "theorem b : 2 = 2 := sorry" in folder.read("P/A.lean")
    assert folder.tool("lake", "build").returncode == 0


def test_a_helper_that_changes_a_statement_in_another_module_is_taken_back(folder):
    before = "theorem a : 1 = 1 := sorry\n"
    folder.lake_project(A=before, B="import P.A\ntheorem b : x = x := rfl\n")
    helper = "theorem x : True := trivial"
    result = sorryless.check(folder.root / "P/A.lean", "a", "rfl", helpers=helper, apply=True)
    assert (result.verdict, result.applied) == ("rejected", False)
    assert "b in P/B.lean changed its meaning" in result.reason
    assert folder.read("P/A.lean") == before


TWO = "def n := 1\ntheorem a : n = 1 := sorry\ntheorem b : n + 1 = 2 := sorry\n"


def test_an_edit_during_the_run_survives(folder):
    path = folder.write("T.lean", TWO)

    def edit():
        path.write_text("-- mine\n" + path.read_text() + "theorem c : n < 5 := sorry\n")

    result = sorryless.prove(path, jobs=1, progress=once("Found a proof of a", edit))
    assert statuses(result) == {"a": "proved", "b": "proved", "c": "proved"}
    assert folder.read("T.lean").startswith("-- mine\n")


def test_a_proof_is_judged_again_against_an_edited_statement(folder):
    path = folder.write("T.lean", TWO)
    edited = TWO.replace("n = 1", "n = 5")
    listener = once("Searching: a", lambda: path.write_text(edited))
    result = sorryless.prove(path, jobs=1, theorem_time=1, progress=listener)
    assert named(result, "a").status != "proved"
    assert "theorem a : n = 5 := sorry" in folder.read("T.lean")
    assert named(result, "b").status == "proved"


def test_a_written_proof_that_an_edit_breaks_is_taken_back(folder):
    path = folder.write("T.lean", TWO)

    def edit():
        path.write_text(path.read_text().replace("def n := 1", "def n := 2"))

    result = sorryless.prove(path, jobs=1, theorem_time=1, progress=once("proof of b", edit))
    assert "proved" not in statuses(result).values()
    assert folder.read("T.lean") == TWO.replace("def n := 1", "def n := 2")


def test_a_file_deleted_during_the_run_stays_deleted(folder):
    path = folder.write("T.lean", TWO)
    result = sorryless.prove(path, jobs=1, progress=once("Searching: a", path.unlink))
    assert not path.exists()
    assert "changed during the run" in result.problems[0].message
    assert "proved" not in statuses(result).values()


def test_the_time_limit_ends_the_run(folder):
    path = folder.write("T.lean", "theorem no (a b c : Nat) : a ^ 3 + b ^ 3 ≠ c ^ 3 + 33 := sorry")
    result = sorryless.prove(path, time=3, theorem_time=1000)
    assert (result.stop, result.exit_code) == ("time", 1)

"""The one way to the disk: what is built, what is blamed, and what is true when a command ends."""

import json
import subprocess
import sys
import time
from random import Random

import pytest
from support import COMMAND, long, named, once, statuses, wait_until

import sorryless
from sorryless import InputError
from sorryless.store.ledger import Claim
from sorryless.store.store import Store

EASY = "theorem easy (n : Nat) : n < n + 1 := by\n  sorry\n"
WRONG = "theorem wrong (n : Nat) : n + 1 = n := by\n  sorry\n"


def when_built(action):
    """A module that imports `P.A`, and does something each time that Lake builds it."""
    return f"import P.A\n#eval show IO Unit from do\n  {action}\n"


def logged(name):
    """A confined worker cannot write, so only builds and plain Lean leave a mark."""
    append = f'(← IO.FS.Handle.mk "builds" .append).putStr "{name}"'
    return when_built(f"try {append} catch _ => pure ()")


def guarding(name, axioms):
    expected = f"/-- info: '{name}' depends on axioms: [{axioms}] -/"
    return f"{expected}\n#guard_msgs in #print axioms {name}\n"


def unaudited(folder):
    with Store(folder.root / ".sorryless") as store:
        return [write.name for write in store.writes.unaudited()]


def test_only_importers_that_are_built_or_default_are_built_and_each_once(folder):
    folder.lake_project(A=EASY, Default=logged("d"), Built=logged("b"), Never=logged("n"))
    folder.edit("lakefile.toml", 'defaultTargets = ["P"]', 'defaultTargets = ["P.Default"]')
    assert folder.tool("lake", "build", "P.Built").returncode == 0
    folder.write("builds", "")
    assert statuses(sorryless.prove(folder.root / "P/A.lean")) == {"easy": "proved"}
    assert sorted(folder.read("builds")) == ["b", "d"]
    assert sorryless.prove(folder.root).exit_code == 0
    assert sorted(folder.read("builds")) == ["b", "d"]


@pytest.mark.long
def test_a_hole_that_is_left_under_warning_as_error_costs_no_proof(folder):
    user = "import P.A\n" + EASY.replace("easy", "user")
    folder.lake_project("warningAsError = true", A=EASY + WRONG, B=user)
    result = sorryless.prove(folder.root, theorem_time=5)
    assert statuses(result) == {"easy": "proved", "wrong": "disproved", "user": "proved"}
    assert folder.read("P/A.lean").endswith(WRONG) and "sorry" not in folder.read("P/B.lean")
    assert unaudited(folder) == []


@pytest.mark.long
def test_a_build_that_fails_once_or_anyway_is_blamed_on_no_proof(folder):
    fails_once = 'unless ← System.FilePath.pathExists "seen" do\n    IO.FS.writeFile "seen" ""'
    flaky = when_built(fails_once + '\n    throw (IO.userError "not now")')
    folder.lake_project(A=EASY, Flaky=flaky, Broken="import P.A\nexample : False := rfl\n")
    result = sorryless.prove(folder.root / "P/A.lean")
    assert (statuses(result), result.exit_code) == ({"easy": "proved"}, 0)
    assert [problem.file for problem in result.problems] == ["P/Broken.lean"]
    assert (folder.root / ".lake/build/lib/lean/P/Flaky.olean").exists()


def test_a_failure_of_lake_is_a_fault_and_the_next_command_audits(folder):
    folder.lake_project(A=EASY)
    build = folder.root / ".lake" / "build"

    def block_the_build():
        build.mkdir(parents=True)
        (build / "lib").write_text("")

    result = sorryless.prove(folder.root, progress=once("auditing", block_the_build))
    assert (result.stop, result.exit_code, statuses(result)) == ("fault", 3, {"easy": "open"})
    assert "through no fault of a proof" in result.problems[-1].message
    assert "sorry" not in folder.read("P/A.lean") and unaudited(folder) == ["P/A.lean"]
    (build / "lib").unlink()
    assert sorryless.list_targets(folder.root).targets == () and unaudited(folder) == []


def test_a_proof_that_the_user_undoes_during_the_audit_is_not_proved(folder):
    undo = f'IO.FS.writeFile "P/A.lean" {json.dumps(EASY)}'
    folder.lake_project(A=EASY, B=when_built(undo))
    result = sorryless.prove(folder.root / "P/A.lean")
    assert (statuses(result), folder.read("P/A.lean")) == ({"easy": "open"}, EASY)


@pytest.mark.parametrize("command", [sorryless.prove, sorryless.refute])
def test_answers_are_about_the_imports_as_they_are_at_the_end(folder, command):
    statements = "theorem no : f = 2 := sorry\ntheorem yes : f = 1 := sorry\n"
    folder.lake_project(A="def f := 1\n", B="import P.A\n" + statements)
    edit = once("Disproved", lambda: folder.write("P/A.lean", "def f := 1 + 1\n"))
    result = command(folder.root, theorem_time=2, jobs=1, progress=edit)
    assert statuses(result) == {"no": "open", "yes": "open"}
    assert "edited since" in named(result, "no").notes[-1]
    assert folder.read("P/B.lean").endswith(statements)
    assert not list(folder.root.glob(".sorryless/disproofs/*"))


def test_no_command_writes_a_proof_that_rests_on_what_is_disproved(folder):
    text = WRONG + "theorem user : 3 + 1 = 3 + 0 := by\n  sorry\n"
    path = folder.write("T.lean", text)
    assert statuses(sorryless.prove(path, theorems="wrong")) == {"wrong": "disproved"}
    refused = sorryless.check(path, "user", "wrong 3", apply=True)
    assert (refused.applied, refused.reason) == (False, "it rests on wrong, which is disproved")
    with sorryless.tools(path) as tools:
        said = tools[-1].run({"theorem": "user", "proof": "wrong 3"})
    assert said.startswith("Not written") and folder.read("T.lean") == text
    folder.edit("T.lean", "(n : Nat) : n + 1 = n", "(n : Nat) : n + 1 = n + 0")
    assert sorryless.check(path, "user", "wrong 3", apply=True).applied


def test_a_single_proof_is_refused_while_a_run_is_live(folder):
    path = folder.write("T.lean", EASY + WRONG)
    with Store(folder.write(".sorryless/.gitignore", "*\n").parent) as store:
        store.ledger.begin_run("sorryless prove", Claim(["T.lean"]))
        with pytest.raises(InputError, match="already running"):
            sorryless.check(path, "easy", "by omega", apply=True)
    assert folder.read("T.lean") == EASY + WRONG


def test_repair_follows_symlinks_and_copies_nothing(folder, monkeypatch, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("scratch")
    (scratch / "sorryless-scratch-left").mkdir()
    (scratch / "sorryless-scratch-left" / "in-use").touch()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    folder.lake_project(B="import P.A\ntheorem t (n : Nat) : n < f n := Nat.lt_succ_self n\n")
    folder.write("shared/A.lean", "def f (n : Nat) := n + 2\n")
    (folder.root / "P/A.lean").symlink_to("../shared/A.lean")
    (folder.root / "shared/loop").symlink_to(folder.root)
    seen = []
    look = once("Mending", lambda: seen.extend(path.name for path in scratch.rglob("*.*")))
    assert statuses(sorryless.repair(folder.root / "P", progress=look)) == {"t": "proved"}
    assert "lakefile.toml" not in seen and not list(scratch.iterdir())


def test_a_repair_that_is_stopped_does_not_say_that_all_is_well(folder):
    folder.write("T.lean", "#eval IO.sleep 60000\ntheorem t : 1 = 1 := gone\n")
    done = folder.cli("repair", "--time", 1)
    assert done.returncode == 1 and "No proof fails" not in done.stdout


# For each command: a file whose last line fails once the command has written, and how to run it.
SLOW = "#eval IO.sleep 300\n"
HOLED = EASY + SLOW + guarding("easy", "sorryAx")
WORDY = (
    "theorem easy (n : Nat) : n + 0 = n := by\n  have h : n = n + 0 := by simp\n  exact h.symm\n"
)
SUBMIT = """
import sorryless
with sorryless.tools() as tools:
    tools[-1].run({"theorem": "easy", "proof": "by omega"})
"""
WRITERS = {
    "prove": (HOLED, [*COMMAND, "prove"]),
    "repair": (HOLED.replace("sorry\n", "exact gone\n"), [*COMMAND, "repair"]),
    "golf": (WORDY + SLOW + guarding("easy", "propext"), [*COMMAND, "golf", "--theorem-time", "2"]),
    "check": (HOLED, [*COMMAND, "check", "T.lean", "easy", "--proof", "by omega", "--apply"]),
    "submit": (HOLED, [sys.executable, "-c", SUBMIT]),
}
LATER = (
    lambda path: sorryless.list_targets(path),
    lambda path: sorryless.check(path, "easy", "rfl"),
    lambda path: sorryless.golf(path, theorem_time=0.01, time=0.01),
)


@pytest.mark.parametrize("moments", [1, long(3)])
@pytest.mark.parametrize("name", WRITERS)
def test_after_a_kill_the_next_command_leaves_each_write_audited_or_gone(folder, name, moments):
    (text, argv), rng, caught = WRITERS[name], Random(name), 0
    for moment, later in enumerate(rng.sample(LATER, moments)):
        path = folder.write("T.lean", text)
        with subprocess.Popen(argv, cwd=folder.root, stdout=subprocess.DEVNULL) as run:
            # Moments count from the write as well as from the start, to fit any machine.
            if moment < 2:
                wait_until(lambda run=run: folder.read("T.lean") != text or run.poll() is not None)
            time.sleep(rng.uniform(0, (0.1, 0.5, 2)[moment]))
            run.kill()
        caught += folder.read("T.lean") != text
        later(path)
        assert (folder.read("T.lean"), unaudited(folder)) == (text, [])
        for stored in folder.root.glob(".sorryless/state.sqlite*"):
            stored.unlink()
    assert caught

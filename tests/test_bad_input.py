"""Bad input gets one line that names the cause, the contract's exit code, and loses nothing."""

import os

import pytest
from support import named, statuses

import sorryless

GOOD = "theorem good : 1 + 1 = 2 := sorry\n"


def one_line(done):
    (line,) = [line for line in done.stderr.splitlines() if line.startswith("error:")]
    return line


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"-- caf\xe9\n" + GOOD.encode(), "not UTF-8 (line 1)"),
        (GOOD.encode("utf-16"), "not UTF-8"),
        (GOOD.encode("utf-8-sig"), "byte-order mark"),
        (b"import Nowhere\n" + GOOD.encode(), "Nowhere"),
        (b"import 3\n" + GOOD.encode(), "syntax error"),
        (b"def f := (1 +\n", "syntax error"),
    ],
)
def test_a_bad_file_is_named_and_the_others_are_proved(folder, content, cause):
    bad = folder.write("Bad.lean", content)
    folder.write("Good.lean", GOOD)
    done = folder.cli("prove", ".")
    assert done.returncode == 2
    assert "Bad.lean" in one_line(done)
    assert cause in one_line(done)
    assert bad.read_bytes() == content
    assert "sorry" not in folder.read("Good.lean")


def test_a_read_only_file_is_refused_unless_the_run_is_dry(folder):
    folder.write("T.lean", GOOD).chmod(0o444)
    done = folder.cli("prove", "T.lean")
    assert (done.returncode, "read-only" in one_line(done)) == (2, True)
    assert folder.read("T.lean") == GOOD
    assert folder.cli("prove", "T.lean", "--dry-run").returncode == 0


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["prove", "Missing.lean"], "no such file"),
        (["prove", "notes.txt"], "not a .lean file"),
        (["prove", "--theorem", "god"], "did you mean good?"),
        (["prove", "--jobs", "0"], "--jobs"),
        (["prove", "--time", "nan"], "--time"),
        (["prove", "--strategy", "luck"], "no strategy is named luck"),
        (["check", "T.lean", "good"], "--proof"),
        (["check", "T.lean", "bad", "--proof", "rfl"], "no declaration is named bad"),
        (["check", "T.lean", "--batch", "notes.txt"], "notes.txt:2: `proof` must be a string"),
        (["search", "(1 +"], "neither words nor a Lean term"),
    ],
)
def test_bad_usage(folder, args, cause):
    folder.write("T.lean", GOOD)
    folder.write("notes.txt", '\n{"id": 1, "theorem": "good"}\n')
    done = folder.cli(*args)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in one_line(done)
    assert folder.read("T.lean") == GOOD


def test_a_broken_declaration_does_not_stop_the_others(folder):
    text = "theorem broken (n : Nat : n = n := by sorry\n\ndef typo : Nat := true\n\n" + GOOD
    result = sorryless.prove(folder.write("T.lean", text))
    assert statuses(result) == {"broken": "error", "good": "proved"}
    assert named(result, "broken").notes[0].startswith("syntax error on line 1")
    assert [(problem.line, problem.exit_code) for problem in result.problems] == [(3, 0)]
    assert result.exit_code == 1


def test_a_theorem_whose_name_does_not_parse_is_called_by_its_line(folder):
    text = "theorem\N{NO-BREAK SPACE} two : 2 = 2 := sorry\n"
    assert statuses(sorryless.prove(folder.write("T.lean", text))) == {"example@1": "error"}


def test_a_broken_module_stops_only_those_that_import_it(folder):
    folder.lake_project(
        Broken='def x : Nat := "no"\ntheorem inside : 3 = 3 := sorry\n',
        Blocked="import P.Broken\ntheorem blocked : 2 = 2 := sorry\n",
        Free=GOOD,
    )
    result = sorryless.prove(folder.root)
    assert statuses(result) == {"inside": "proved", "good": "proved"}
    (error,) = [problem for problem in result.problems if problem.exit_code]
    assert error.file == "P/Blocked.lean"
    assert error.message.startswith("an import does not build: P/Broken.lean:1:")


def test_another_toolchain_is_refused_by_name(folder):
    folder.lake_project(A=GOOD)
    folder.write("lean-toolchain", "leanprover/lean4:v4.0.0-m4\r\n")
    done = folder.cli("prove")
    assert done.returncode == 2
    assert "pins leanprover/lean4:v4.0.0-m4, but the Lean found is" in one_line(done)
    assert folder.read("P/A.lean") == GOOD


def test_a_broken_lakefile(folder):
    folder.write("lakefile.toml", "name = \n")
    folder.write("A.lean", GOOD)
    done = folder.cli("prove")
    assert (done.returncode, "Lake cannot load" in one_line(done)) == (2, True)


def test_no_lean_is_the_environments_fault_and_doctor_says_how_to_mend_it(folder):
    folder.write("T.lean", GOOD)
    bare = {"HOME": str(folder.root), "PATH": os.devnull}
    done = folder.cli("prove", env=bare)
    assert (done.returncode, "run `sorryless setup`" in one_line(done)) == (3, True)
    doctor = folder.cli("doctor", env=bare)
    assert (doctor.returncode, "run `sorryless setup`" in doctor.stdout) == (3, True)


def test_text_that_looks_like_markup_stays_text(folder):
    folder.write("[red]T.lean", "opaque «[/b]» : Nat\ntheorem «[bold]t» : «[/b]» = 1 := sorry\n")
    done = folder.cli("prove", "--theorem-time", 0.5)
    assert "«[bold]t»  [red]T.lean:2" in done.stdout
    assert "⊢ «[/b]» = 1" in done.stdout


def test_what_is_past_a_limit_is_refused_by_name(folder):
    folder.write("T.lean", GOOD)
    deep = sorryless.check(folder.root / "T.lean", "good", "(" * 1001 + "rfl" + ")" * 1001)
    assert (deep.verdict, deep.fault, "nested" in deep.reason) == ("rejected", False, True)
    os.truncate(folder.write("Huge.lean", GOOD), 2**24 + 1)
    (problem,) = sorryless.list_targets(folder.root).problems
    assert (problem.file, problem.message) == ("Huge.lean", "is larger than 16 MiB; split it")


@pytest.mark.parametrize("group", [[], ["ci"], ["bench"]])
def test_no_commands_summary_is_cut_short(folder, group):
    assert "..." not in folder.cli(*group, "--help").stdout.partition("Commands:")[2]

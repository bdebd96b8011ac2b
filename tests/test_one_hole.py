"""`FILE:LINE`, fills for part of a proof, the audit of one file, and what a failure shows."""

import random
import signal
import textwrap

import pytest
from support import DOUBLE, EVEN, named, statuses, wait_until

import sorryless
from sorryless.judge.verdict import Judge
from sorryless.source.places import Moves
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site
from sorryless.source.text import SourceText, Splice, apply_splices

PRIMES = "∀ n : Nat, ∃ p, n < p ∧ ∀ d, d ∣ p → d = 1 ∨ d = p"
THREE = f"""\
theorem three (a b : Nat) (h : a ≤ b) : ({PRIMES}) ∧ a < b + 1 ∧ a + 0 = a := by
  refine ⟨?_, ?_, ?_⟩
  · sorry
  · sorry
  · sorry
"""
HALF = "theorem half (a : Nat) : a < a + 1 ∧ a ≤ a := by\n  constructor\n  · sorry\n"
FACTORIAL = """\
def fact : Nat → Nat
  | 0 => 1
  | n + 1 => (n + 1) * fact n

theorem bound : ∀ n : Nat, fact (2 * n) ≤ 4 ^ n * (fact n * fact n) := by
  sorry
"""


def filled(target):
    return [hole.filled for hole in target.holes]


def test_easy_holes_are_written_beside_a_hard_one_that_comes_first(folder):
    path = folder.write(
        "T.lean", THREE + "theorem user (a : Nat) : a + 0 = a := (three a a (by omega)).2.2\n"
    )
    result = sorryless.prove(path, theorem_time=4)
    (three,) = result.targets
    assert (three.status, filled(three), result.exit_code) == ("open", [False, True, True], 1)
    assert folder.read("T.lean").splitlines()[2:5] == [
        f"  · {h.proof or 'sorry'}" for h in three.holes
    ]
    assert folder.tool("lean", "T.lean").stdout.count("\n") == 1
    assert [node.status for node in sorryless.status(folder.root).nodes] == ["open"]
    assert filled(sorryless.prove(path, theorem_time=4).targets[0]) == [False]


def test_a_place_selects_its_hole_or_those_of_its_declaration(folder):
    pair = "theorem pair (a : Nat) : a ≤ a ∧ a + 0 = a :=\n  ⟨sorry, sorry⟩\n"
    path = folder.write("T.lean", THREE + pair + pair.replace("pair", "twin") + "\n#check (\n")
    code, result = folder.cli_json("prove", "T.lean:4")
    assert code == 0 and [h["filled"] for h in result["targets"][0]["holes"]] == [
        False,
        True,
        False,
    ]
    result = sorryless.prove(f"{path}:7:11")
    assert (result.exit_code, filled(result.targets[0])) == (0, [False, True])
    assert statuses(sorryless.prove(f"{path}:8")) == {"twin": "proved"}
    assert sorryless.prove(f"{path}:3", theorem_time=1).exit_code == 1
    assert [line.count("sorry") for line in path.read_text().splitlines()[:9]] == [
        0,
        0,
        1,
        0,
        1,
        0,
        1,
        0,
        0,
    ]
    assert statuses(sorryless.list_targets(f"{path}:6")) == {"pair": "open"}
    for line in (0, 99):
        assert f"there is no line {line};" in str(sorryless.prove(f"{path}:{line}").problems[0])
    with pytest.raises(sorryless.InputError, match=r"T\.lean: line 10 is in no declaration"):
        sorryless.prove(f"{path}:10")


def test_a_half_written_proof_has_its_holes_filled_unless_lean_drops_them(folder):
    dropped = (
        'theorem dropped : 1 = 1 := by\n  have : 2 = 2 := sorry\n  exact (5 : Nat) + "a"\n  done\n'
    )
    path = folder.write("T.lean", HALF + "theorem unstated : nowhere 1 := by sorry\n" + dropped)
    errors = folder.tool("lean", "T.lean").stdout.count("error")
    result = sorryless.prove(path, theorem_time=5)
    assert set(statuses(result).values()) == {"error"}
    assert filled(named(result, "half")) == [True] and not named(result, "unstated").changed
    assert folder.tool("lean", "T.lean").stdout.count("error") == errors


@pytest.mark.parametrize(
    "fill", ["skip", "exact sorryAx _ false", "apply?", "admit", "exact 1", "omega"]
)
def test_a_partial_fill_is_held_to_the_kernel_like_any_other(folder, fill):
    claim = "a < a + 1" if fill == "omega" else "a * a < 7"
    text = f"theorem t (a : Nat) : {claim} ∧ a ≤ a := by\n  constructor\n  sorry\n"
    folder.write("T.lean", text + text.replace(" t ", " u ") + "  sorry\n")
    with folder.workspace() as workspace:
        snapshot = workspace.snapshot(folder.root / "T.lean")
        for name, fills in (("t", (fill,)), ("u", (fill, ""))):
            site = Site(snapshot.source, snapshot.declarations[name])
            with workspace.lease(snapshot.document) as lean:
                verdict = Judge().decide(lean, site, Proposal(fills, is_partial=True))
                assert (verdict.kind == "accepted") == (fill == "omega")
                assert Judge().decide(lean, site, Proposal(fills)).kind == "rejected"


def test_a_finished_looking_theorem_above_the_place_is_still_checked(folder):
    text = """
        theorem lie (n : Nat) : double n = 2 * n := by
          trivial
        theorem t (n : Nat) : double n = 2 * n ∧ True := by
          refine ⟨lie n, ?_⟩
          sorry
        """
    path = folder.write("T.lean", DOUBLE + textwrap.dedent(text))
    (target,) = sorryless.prove(f"{path}:10").targets
    assert (target.status, target.waits_on) == ("conditional", ("lie",))


def test_an_audit_of_the_file_builds_nothing_and_the_next_of_the_project_does_the_rest(folder):
    user = "import P.A\n/-- info: 'goal' depends on axioms: [sorryAx] -/\n"
    user += "#guard_msgs in\n#print axioms goal\n"
    folder.lake_project(A=EVEN, B=user)
    assert folder.tool("lake", "build").returncode == 0
    built = {path: path.stat().st_mtime_ns for path in folder.root.rglob("*.olean")}
    assert statuses(sorryless.prove(f"{folder.root}/P/A.lean:6")) == {"goal": "proved"}
    assert {path: path.stat().st_mtime_ns for path in built} == built
    (problem, *_) = sorryless.prove(folder.root / "P/A.lean").problems
    assert (
        problem.message.startswith("P/B.lean no longer builds")
        and "--audit file" in problem.message
    )
    assert not sorryless.prove(folder.root / "P/A.lean").problems
    assert "--audit: input should be" in folder.cli("prove", "--audit", "all").stderr


def test_a_failure_shows_a_sketch_that_lean_accepts_and_a_hint_is_tried_at_once(folder):
    path = folder.write("T.lean", FACTORIAL)
    (target,) = sorryless.prove(path, theorem_time=5).targets
    (stuck,) = target.stuck_goals
    assert (
        target.status == "open" and "induction" in target.sketch and path.read_text() == FACTORIAL
    )
    assert "✝" not in stuck.goal and stuck.tested.cases > 0 and target.stuck_on == stuck.goal
    sketched = FACTORIAL.replace("by\n  sorry", target.sketch)
    assert "error" not in folder.tool("lean", folder.write("other/S.lean", sketched)).stdout

    hint = sorryless.answer("bound", "intro n\ninduction n", folder.root)
    assert hint.outcome == "helps" and len(hint.goals) == 1 and "n✝ + 1" in hint.goals[0]
    assert sorryless.answer("bound", "exact 5", folder.root).outcome == "fails"
    assert "changes no goal" in folder.cli("answer", "bound", "skip").stdout

    (target,) = sorryless.prove(path, theorem_time=5, keep_sketches=True).targets
    assert target.changed and "error" not in folder.tool("lean", "T.lean").stdout


def test_a_sketch_with_no_progress_is_not_written_and_a_false_goal_is_not_shown(folder):
    text = """\
theorem hard : ∃ p, 10 ^ 30 < p ∧ ∀ d, d ∣ p → d = 1 ∨ d = p := by
  sorry
theorem inner (n : Nat) : n = n := by
  have : n < 3 := by sorry
  rfl
"""
    path = folder.write("T.lean", text)
    result = sorryless.prove(
        path, theorem_time=3, keep_sketches=True, strategies=["automation", "refutation"]
    )
    assert path.read_text() == text
    assert (named(result, "inner").stuck_goals, named(result, "inner").stuck_on) == ((), None)


def test_every_place_is_that_of_the_file_as_the_run_leaves_it(folder):
    tally = "def tally : Nat → Nat → Nat\n  | 0, a => a\n  | n + 1, a => tally n (a + 3)\n\n"
    tally += "theorem tally_eq (n : Nat) : tally n 0 = 3 * n := sorry\n"
    rest = "example (n : Nat) : n = 2 := sorry\ndef broken : Nat := true\n"
    rest += "theorem inner (n : Nat) : n = n := by\n  have : n < 3 := by sorry\n  rfl\n"
    result = sorryless.prove(folder.write("T.lean", tally + rest), theorem_time=6)
    line = folder.line_of("T.lean", "example")
    assert line > 6 and named(result, f"example@{line}").holes[0].line == line
    assert result.problems[0].line == line + 1
    assert f"the hole on line {line + 3} is false" in named(result, "inner").notes[0]
    nodes = {node.name: node for node in sorryless.status(folder.root).nodes}
    assert nodes["inner"].line == line + 2 and f"line {line + 3} " in nodes["inner"].question
    assert nodes["tally_eq"].line == folder.line_of("T.lean", "theorem tally_eq")


def test_another_lean_than_the_pinned_one_is_used_with_a_warning_if_asked(folder):
    folder.lake_project(A=HALF)
    folder.write("lean-toolchain", "leanprover/lean4:v4.0.0-m4")
    done = folder.cli("prove", "P/A.lean:3", "--ignore-pin")
    assert done.returncode == 0 and "warning: lean-toolchain pins" in done.stderr
    assert "Filled 1 of the 1 selected, which leaves 1 error." in done.stdout


@pytest.mark.fast
def test_a_place_moves_with_the_text_around_it():
    rng = random.Random(3)
    for _ in range(200):
        pieces = [rng.choice(["é", "a b", "\n", "\r\n", "𝕏"]) for _ in range(12)]
        pieces.insert(at := rng.randrange(13), "#")
        starts = [len("".join(pieces[:n]).encode()) for n in range(14)]
        others = rng.sample([n for n in range(13) if n != at], 3)
        splices = [Splice(starts[n], starts[n + 1], rng.choice([b"", b"x\r\ny"])) for n in others]
        before = SourceText("".join(pieces).encode())
        after = SourceText(apply_splices(before.raw, splices))
        old, new = (
            (t.line_at(t.lean.index(b"#")), t.column_at(t.lean.index(b"#")))
            for t in (before, after)
        )
        assert Moves(before, splices).place(*old) == new


@pytest.mark.cold
def test_a_long_build_shows_lakes_progress_and_stops_at_the_first_interrupt(folder):
    slow = "import P.A\n#eval IO.sleep 600000\n"
    folder.lake_project(A="def a := 1\n", B=slow, C="import P.B\n" + EVEN)
    with folder.start("prove") as run:
        wait_until(lambda: "Lake: Built P.A" in run.stderr.readline())
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130
    wait_until(lambda: not folder.processes())

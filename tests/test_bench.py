"""The evaluation harness."""

import json
import xml.etree.ElementTree as ElementTree

import pytest

from sorryless.bench.confirmation import confirmed
from sorryless.bench.sampling import Sample, drawn_problems
from sorryless.results import TargetResult

DOUBLE = "def double : Nat → Nat | 0 => 0 | n + 1 => double n + 2\n"


def test_a_run_beside_a_baseline_and_the_comparison(folder):
    text = DOUBLE + (
        "theorem easy (a : Nat) : a ≤ a + 1 := by sorry\n"
        "theorem harder (n : Nat) : double n = 2 * n := by sorry\n"
        "theorem wrong (n : Nat) : double n = n := by sorry\n"
    )
    folder.write("a<b/T.lean", text)
    done = folder.cli("bench", "run", "a<b", "--baseline", "omega", "--plot", "plot.svg")
    assert (done.returncode, folder.read("a<b/T.lean")) == (0, text)
    assert "sorryless at 30 s: 3 of 3" in done.stdout and "omega at 30 s: 1 of 3" in done.stdout
    records = [json.loads(line) for line in folder.read("bench.jsonl").splitlines()]
    assert [r["confirmed"] for r in records] == [True, True, True, True, False, False]
    assert "omega: 1" in "".join(ElementTree.parse(folder.root / "plot.svg").getroot().itertext())

    comparison = folder.cli_json("bench", "compare", "bench.jsonl")[1]
    assert comparison["lost"] == ["a<b/T.lean:harder", "a<b/T.lean:wrong"]

    (journal,) = folder.root.glob("bench-*.journal.json")
    recorded = json.loads(journal.read_text())
    first = next(event for event in recorded["events"] if event["kind"] == "route")
    first["data"]["route"].update(way="park", approach=None)
    journal.write_text(json.dumps(recorded))
    (difference,) = folder.cli_json("bench", "compare", "--journal", journal)[1]["differences"]
    assert (difference["then"], difference["now"]) == ("park", "prove (glance) for 0.9 s")

    folder.write("bench.jsonl", folder.read("bench.jsonl") + "{torn")
    refused = folder.cli("bench", "compare", "bench.jsonl")
    assert (refused.returncode, "bench.jsonl:7" in refused.stderr) == (2, True)


def test_a_proof_is_confirmed_below_a_private_theorem_that_is_used_in_public(folder):
    option = "set_option backward.privateInPublic true in\n"
    text = (
        f"module\npublic section\n{option}private theorem low : 0 < 2 := by decide\n"
        f"{option}@[expose] def first : Fin 2 := ⟨0, low⟩\n"
        "theorem is_first : first.val < 2 := by exact first.isLt\n"
    )
    folder.lake_project(A=text)
    _, result = folder.cli_json("bench", "run", ".", "--sample", 2, "--theorem", "is_first")
    assert [record["confirmed"] for record in result["records"]] == [True]


def test_a_sampled_problem_cannot_see_its_proof_or_what_follows(folder):
    proofs = "".join(f"theorem t{n} : {n} = {n} := by\n  exact rfl -- {n}\n" for n in range(5))
    folder.lake_project(A=DOUBLE, B="import P.A\n" + proofs)

    def sample(seed):
        with folder.workspace() as workspace:
            (problems,) = drawn_problems(workspace, Sample(2, seed)).values()
        return [problem.text for problem in problems]

    texts = sample(1)
    assert texts == sample(1)
    for text in texts:
        last = text.count("theorem") - 1
        assert text.endswith(f"theorem t{last} : {last} = {last} := by\n  sorry\n")
    folder.write("P/C.lean", "import P.B\n")
    refused = folder.cli("bench", "run", ".", "--sample", 2, "--import", "P.C")
    assert "no finished theorem" in refused.stderr
    result = folder.cli_json("bench", "run", ".", "--sample", 2, "--seed", 1, "--baseline", "skip")[
        1
    ]
    found = [(r["file"], r["prover"], r["confirmed"]) for r in result["records"]]
    assert found == [("P/B.lean", "sorryless", True)] * 2 + [("P/B.lean", "skip", False)] * 2
    assert result["records"][0]["proof"].endswith(":= by\n  rfl\n")


def test_a_baseline_that_breaks_the_authors_proof_costs_no_other_prover_its_own(folder):
    """After `try?` has had `pick`, Lean unfolds it further, and leaves `dsimp` nothing to do."""
    folder.lake_project(
        A="""\
        inductive Pile | nil | node (a : Nat) (rest : Pile)
        def pick : Pile → Pile → Pile
          | .nil, _ => .nil
          | .node a c, .nil => .node a c
          | .node a c, .node b d => if a < b then .node a c else .node b d
        @[simp] theorem first : (pick (.node a c) (.node b d) = .nil) = False := by
          unfold pick; dsimp; split <;> simp
        theorem second : pick (.node 1 c) (.node b d) ≠ .nil := by
          simp
        """
    )
    result = folder.cli_json("bench", "run", ".", "--sample", 2, "--baseline", "try?")[1]
    assert [r["confirmed"] for r in result["records"] if r["prover"] == "sorryless"] == [True] * 2


def test_a_claim_that_plain_lean_does_not_bear_out_is_not_confirmed(folder):
    text = "axiom x : False\ntheorem a : True := trivial\ntheorem b : True := sorry\n"
    folder.write("T.lean", text + "theorem c : True := x.elim\n")
    claims = [TargetResult(name, "T.lean", 1, "proved") for name in "abcd"]
    with folder.workspace() as workspace:
        assert confirmed(workspace, claims) == {claims[0]}


def test_a_copy_of_a_copy_still_finds_a_dependency_beside_the_project(folder):
    folder.write("lib/lakefile.toml", 'name = "lib"\n[[lean_lib]]\nname = "Lib"\n')
    folder.write("lib/Lib.lean", "def one := 1\n")
    needs = '[[require]]\nname = "lib"\npath = "../lib"\n'
    folder.write("app/lakefile.toml", f'name = "app"\n{needs}[[lean_lib]]\nname = "App"\n')
    folder.write("app/App.lean", "import Lib\ntheorem t : one = 1 := sorry\n")
    assert folder.tool("lake", "--dir=app", "build", "App").returncode == 0
    (record,) = folder.cli_json("bench", "run", "app")[1]["records"]
    assert (record["status"], record["confirmed"]) == ("proved", True)


@pytest.mark.long
def test_private_theorems_and_disproofs_in_a_module_are_confirmed(folder):
    text = """\
        module
        import P.A
        theorem hidden : 1 < 2 := sorry
        theorem wrong (n : Nat) : n < 2 := sorry
        theorem leaning : 2 < 3 := given
        """
    folder.lake_project(A="module\npublic theorem given : 2 < 3 := sorry\n", B=text)
    with folder.workspace() as workspace:
        assert confirmed(workspace, [TargetResult("leaning", "P/B.lean", 5, "proved")]) == set()
    code, result = folder.cli_json("bench", "run", ".")
    found = {r["name"]: r["status"] for r in result["records"] if r["confirmed"]}
    assert (code, found) == (0, {"given": "proved", "hidden": "proved", "wrong": "disproved"})


def test_a_suite_without_holes_says_so(folder):
    folder.write("done/A.lean", "theorem finished : 1 = 1 := rfl\n")
    done = folder.cli("bench", "run", "done")
    assert (done.returncode, done.stdout.strip()) == (0, "") and "--sample" in done.stderr

"""SorryDB's records, shell completion and the pre-commit hook."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import yaml
from support import DOUBLE, commit_all, git

import sorryless

TEXT = DOUBLE + (
    "def back : List α → List α → List α\n  | [], r => r\n  | x :: xs, r => back xs (x :: r)\n"
    "theorem with_helper (xs : List α) : back (back xs []) [] = xs := by\n  sorry\n"
    "theorem pair (α : Nat) : α ≤ α ∧ double 1 = 2 := ⟨sorry, by sorry⟩\n"
    "theorem wrong (n : Nat) : double n = n := sorry\n"
    "def data : Nat := sorry\n"
)


def test_records_are_listed_and_their_answers_fit_in_the_holes(folder):
    folder.lake_project(A=TEXT)
    commit_all(folder.root)
    git(folder.root, "remote", "add", "origin", "https://me:token@example.com/o/p.git")
    listed = folder.cli("list", "--format", "sorrydb").stdout
    records = json.loads(listed)["sorries"]
    assert len({record["id"] for record in records}) == 4
    assert records[0]["repo"]["remote"] == "https://example.com/o/p"
    assert records[1]["debug_info"]["goal"].endswith("⊢ α ≤ α")

    folder.write("records.json", listed)
    done = folder.cli("prove", "records.json", ".")
    answers = json.loads(done.stdout)
    assert [answer["sorry"] for answer in answers] == records and folder.read("P/A.lean") == TEXT
    assert [answer["proof_verified"] for answer in answers] == [True, True, True, False]
    assert (done.returncode, answers[3]["feedback"]) == (1, "wrong is disproved")
    lines = TEXT.split("\n")
    for answer in reversed(answers[:3]):
        at = answer["sorry"]["location"]
        line = lines[at["start_line"] - 1]
        assert line[at["start_column"] : at["end_column"]] == "sorry"
        new = line[: at["start_column"]] + answer["proof"] + line[at["end_column"] :]
        lines[at["start_line"] - 1] = new
    folder.write("P/A.lean", "\n".join(lines).encode())
    checked = folder.tool("lean", "P/A.lean")
    assert (checked.returncode, checked.stdout.count("declaration uses")) == (0, 2)


def test_a_record_has_the_authors_zone_and_a_web_address_and_is_of_one_commit(folder, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2026-03-01T12:00:00+09:00")
    folder.lake_project(A="theorem t : 1 < 2 := sorry\n")
    commit_all(folder.root)
    git(folder.root, "remote", "add", "origin", "git@example.com:o/p.git")
    (record,), _ = sorryless.sorrydb_records(folder.root)
    assert record["metadata"]["blame_date"] == "2026-03-01T12:00:00+09:00"
    assert record["repo"]["remote"] == "https://example.com/o/p"
    folder.edit("P/A.lean", "1 < 2", "2 < 3")
    commit_all(folder.root)
    (answer,) = sorryless.sorrydb_answers([record], folder.root)
    assert answer.proof is None and record["repo"]["commit"] in answer.feedback


def test_a_record_without_a_place_is_refused_by_number(folder):
    folder.write("records.json", '[{"location": {"path": "A.lean", "start_line": 1}}]')
    done = folder.cli("prove", "records.json")
    assert done.returncode == 2 and "record 1: location: start_column" in done.stderr


def test_the_shell_completes_commands():
    asked = {"_SORRYLESS_COMPLETE": "complete_bash", "COMP_WORDS": "sorryless rep"}
    program = Path(sys.executable).with_name("sorryless")
    environment = os.environ | asked | {"COMP_CWORD": "1"}
    done = subprocess.run([program], env=environment, capture_output=True, text=True)
    assert sorted(done.stdout.split()) == ["repair", "report"]


def test_the_hook_stops_a_commit_that_loses_a_proof(folder):
    hooks = yaml.safe_load((Path(__file__).parent.parent / ".pre-commit-hooks.yaml").read_text())
    program, *arguments = shlex.split(hooks[0]["entry"])
    folder.lake_project(A="theorem t : 1 = 1 := rfl\n")
    folder.cli("ci", "init")
    folder.edit("P/A.lean", "rfl", "sorry")
    done = folder.cli(*arguments)
    assert (program, done.returncode) == ("sorryless", 1) and "P/A.lean" in done.stdout

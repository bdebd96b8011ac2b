"""What was released keeps working: its surface is still there, and what it stored still opens."""

import json
import shutil
import sqlite3
import tomllib
from contextlib import closing

import pytest
import yaml
from support import DATA, Folder, git, statuses
from surface import surface

import sorryless

RELEASED = DATA / "released"
REPOSITORY = DATA.parent.parent


def losses(old, new, place=""):
    """What `new` lacks. It may have more, but nothing more that a caller must give."""
    if isinstance(old, list):
        return [] if new[: len(old)] == old else [f"{place}: {old} is now {new}"]
    if not isinstance(old, dict):
        is_kept = new == old or (old, new) == ("required", "optional")
        return [] if is_kept else [f"{place}: {old} is now {new}"]
    found = [f"{place}/{key} is gone" for key in old.keys() - new.keys()]
    found += [f"{place}/{key} is new" for key in new.keys() - old.keys() if new[key] == "required"]
    for key in old.keys() & new.keys():
        found += losses(old[key], new[key], f"{place}/{key}")
    return found


@pytest.mark.fast
def test_a_loss_is_noticed():
    old = {"f": {"positional": ["a", "b"], "keywords": {"a": "optional", "b": "optional"}}}
    new = {"f": {"positional": ["b", "a"], "keywords": {"a": "required", "c": "required"}}}
    assert len(losses(old, new)) == 4 and not losses(old, old)


@pytest.mark.fast
def test_the_released_surface_is_whole():
    released = json.loads((RELEASED / "surface.json").read_text())
    assert [len(released[part]) for part in ("functions", "types", "tools")] == [32, 35, 10]
    assert losses(released, json.loads(json.dumps(surface()))) == []
    for name in (*released["functions"], *released["types"]):
        assert getattr(sorryless.api, name) is getattr(sorryless, name)


@pytest.mark.fast
def test_the_program_and_the_hook_keep_their_names():
    manifest = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    assert manifest["project"]["scripts"] == {"sorryless": "sorryless.cli.main:main"}
    (hook,) = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    assert (hook["id"], hook["entry"]) == ("sorryless", "sorryless ci")


@pytest.fixture
def project(tmp_path):
    shutil.copytree(RELEASED / "project", tmp_path / "p")
    git(tmp_path / "p", "init")
    return Folder((tmp_path / "p").resolve())


@pytest.fixture
def killed(project):
    """As `kill -9` left it, with two proofs written and not audited. One breaks `P/B.lean`."""
    project.write("P/A.lean", (RELEASED / "A-as-killed.lean").read_bytes())
    with closing(sqlite3.connect(project.write(".sorryless/state.sqlite", b""))) as database:
        database.executescript((RELEASED / "state.sql").read_text())
    return project


@pytest.mark.parametrize("target", ["shim", "github", "sh"])
@pytest.mark.fast
def test_an_emitted_file_is_no_blocking_drift_until_it_is_edited(project, target):
    emitted = sorryless.gate_emit(target, project.root, check=True)
    assert not any(finding.blocking for finding in emitted.findings)
    project.write(emitted.file, (project.read(emitted.file) + "exit: 0\n").encode())
    edited = sorryless.gate_emit(target, project.root, check=True)
    assert [finding.blocking for finding in edited.findings] == [True]


def test_the_gate_is_green_on_the_released_lock(project):
    result = sorryless.gate(project.root)
    assert result.ok and {finding.check for finding in result.findings} == {"drift", "baseline"}
    assert [step.status for step in result.steps] == ["passed", "passed"]


@pytest.mark.fast
def test_the_store_of_a_killed_run_opens_whole(killed):
    overview = sorryless.status(killed.root)
    assert overview.run.stop == "killed"
    states = {node.name: node.state for node in overview.nodes}
    assert states == {"kept": "proved", "harmful": "proved", "wrong": "false", "hard": "stated"}
    assert {job.approach for job in sorryless.jobs(killed.root)} >= {"probe", "quick"}
    assert {"route", "attempt", "verdict"} <= {event.kind for event in sorryless.log(killed.root)}


def test_a_killed_run_is_resumed(killed):
    result = sorryless.prove(killed.root, theorems=["kept", "wrong"], theorem_time=2)
    assert statuses(result) == {"kept": "proved", "wrong": "disproved"}
    assert "n < n + 1 := by\n  sorry" in killed.read("P/A.lean")
    assert killed.tool("lake", "build").returncode == 0


def test_a_benchmark_is_still_read(folder):
    results = RELEASED / "bench.jsonl"
    assert folder.cli("bench", "compare", results, results).returncode == 0
    assert folder.cli("bench", "compare", "--journal", RELEASED / "journal.json").returncode == 0

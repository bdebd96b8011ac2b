"""A host outlives its requests: buffers, changes that touch few workers, and cancelling."""

import threading
from dataclasses import replace

import pytest

import sorryless
from sorryless.deadline import Deadline, Stopped
from sorryless.lean.document import NOWHERE, WHOLE
from sorryless.project.host import Host
from sorryless.settings import Settings
from sorryless.source.text import SourceText

# Each command leaves its mark whenever it is elaborated.
MARK = '#eval IO.FS.withFile "marks" .append (·.putStr "{}")\n'
UNCONFINED = Settings(confine=False, jobs=2)


@pytest.fixture
def host():
    with Host() as own:
        yield own


def pid_for(workspace, path):
    with workspace.lease(workspace.snapshot(path).document) as session:
        session.load()
        return session.pid


def test_an_edited_file_is_elaborated_from_its_first_changed_command(folder, host):
    text = MARK.format("a") + "def x := 1\n" + MARK.format("b") + "theorem t : x = 1 := sorry\n"
    path = folder.write("T.lean", text)
    host.workspace(folder.root, UNCONFINED).snapshot(path)
    folder.edit("T.lean", "x = 1", "x = 2")
    after = host.workspace(folder.root, UNCONFINED).snapshot(path)
    assert folder.read("marks") == "ab" and after.declarations["t"].holes[0].goals == ("⊢ x = 2",)
    folder.edit("T.lean", "x := 1", "x := 2")
    host.workspace(folder.root, UNCONFINED).snapshot(path)
    assert folder.read("marks") == "abb"


EDITS = {
    "a line that continues a proof": ("  skip\n", "  skip\n  rfl\n"),
    "a clause that continues a definition": ("def y := 2\n", "def y := z\nwhere z := 2\n"),
    "a comment that swallows the rest": ("def y", "/- def y"),
    "a syntax error": ("def y := 2", "def y := := 2"),
    "a comment above all": ("def x", "-- é\ndef x"),
    "a new last command": ("sorry\n", "sorry\ndef last := y\n"),
    "a shorter file": ("theorem u : y = 2 := sorry\n", ""),
}


@pytest.mark.parametrize("focus", [WHOLE, NOWHERE])
def test_a_revised_file_reads_as_a_new_one_does(folder, host, focus):
    text = "def x := 1\ntheorem t : x = 1 := by\n  skip\ndef y := 2\ntheorem u : y = 2 := sorry\n"
    workspace = host.workspace(folder.root, Settings(jobs=1))

    def read(name, text):
        document = workspace.document(folder.root / name, SourceText(text.encode()).text)
        found = workspace.ask(lambda lean: lean.survey(), replace(document, focus=focus))
        return [declaration.model_dump(exclude={"heartbeats"}) for declaration in found]

    for old, new in EDITS.values():
        fresh = read("Other.lean", text.replace(old, new))
        original = read("T.lean", text)
        assert read("T.lean", text.replace(old, new)) == fresh != original
        assert read("T.lean", text) == original


def test_a_change_ends_only_the_workers_that_import_it(folder, host):
    folder.lake_project(
        A="def a := 1\n", B="import P.A\ntheorem b : a = 1 := rfl\n", C="def c := 1"
    )
    user, other = folder.root / "P/B.lean", folder.root / "P/C.lean"
    before = [pid_for(host.workspace(folder.root, UNCONFINED), path) for path in (user, other)]
    folder.edit("P/A.lean", "1", "1 + 1")
    workspace = host.workspace(folder.root, UNCONFINED)
    assert {process.pid for process in folder.processes() if process.name() == "worker"} == {
        before[1]
    }
    assert workspace.snapshot(user).has_errors and pid_for(workspace, other) == before[1]


def test_a_buffer_is_read_in_place_of_its_file_and_may_have_other_imports(folder):
    folder.lake_project(A="def a := 1\n", B="theorem b : 2 = 2 := sorry\n")
    path, saved = folder.root / "P/B.lean", folder.read("P/B.lean")
    with sorryless.keep_warm() as host:
        files = host.workspace(folder.root, Settings()).files
        files.buffers[path] = b"import P.A\ntheorem b : a = 1 := sorry\n"
        assert sorryless.list_targets(path).targets[0].holes[0].goal == "⊢ a = 1"
        assert "+theorem b : a = 1 := by" in sorryless.prove(path, dry_run=True).diff
        del files.buffers[path]
        assert sorryless.list_targets(path).targets[0].holes[0].goal == "⊢ 2 = 2"
    assert folder.read("P/B.lean") == saved


def test_a_cancelled_request_leaves_its_worker_warm(folder, host):
    path = folder.write("T.lean", "theorem t : True := sorry\n")
    request = host.workspace(folder.root, Settings(), deadline=Deadline())
    snapshot, pid = request.snapshot(path), pid_for(request, path)
    target = snapshot.declarations["t"]
    with request.lease(snapshot.document) as lean, pytest.raises(Stopped):
        (goal,) = lean.goals(target, target.holes[0])
        threading.Timer(0.2, request.deadline.interrupt).start()
        lean.tactic(goal, "iterate 100000 sleep 10", 0, 1000)
    assert pid_for(host.workspace(folder.root, Settings()), path) == pid

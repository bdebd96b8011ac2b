"""What a worker can reach, with bubblewrap and without."""

import os
import shutil
import socket

import pytest
from scripted import lean
from support import prove_with, statuses

import sorryless
from sorryless.commands import machine
from sorryless.lean.toolchain import find_toolchain
from sorryless.settings import load_settings

PROBE = """\
import Lean
import Std.Async.TCP

open Std.Async in
def connect : IO Unit := Async.block do
  (← TCP.Socket.Client.mk).connect (.v4 ⟨.ofParts 127 0 0 1, {port}⟩)

def needs (action : IO α) : Lean.Elab.Tactic.TacticM Unit := do
  discard action
  Lean.Elab.Tactic.evalTactic (← `(tactic| trivial))

elab "read_project" : tactic => needs (IO.FS.readFile "T.lean")
elab "write_project" : tactic => needs (IO.FS.writeFile "new" "")
elab "read_outside" : tactic => needs (IO.FS.readFile "../secret")
elab "use_network" : tactic => needs connect
elab "read_variable" : tactic => needs do (← IO.getEnv "MY_SECRET").getDM (throw default)
elab "read_key" : tactic => needs do (← IO.getEnv "OPENAI_API_KEY").getDM (throw default)

theorem goal : True := sorry
"""
TACTICS = ("read_project", "write_project", "read_outside", "use_network", "read_variable")


@pytest.mark.parametrize(("confine", "allowed"), [("true", TACTICS[:1]), ("false", TACTICS)])
def test_a_confined_worker_can_only_read_its_project(folder, monkeypatch, confine, allowed):
    monkeypatch.setenv("SORRYLESS_CONFINE", confine)
    monkeypatch.setenv("MY_SECRET", "1")
    monkeypatch.setenv("OPENAI_API_KEY", "1")
    folder.write("secret", "")
    with socket.create_server(("127.0.0.1", 0)) as server:
        path = folder.write("project/T.lean", PROBE.format(port=server.getsockname()[1]))
        candidates = [sorryless.Candidate("goal", f"by {t}", id=t) for t in (*TACTICS, "read_key")]
        results = list(sorryless.check_batch(path, candidates))
    assert tuple(result.id for result in results if result.verdict == "accepted") == allowed


def test_a_confined_worker_sees_a_dependency_outside_the_project(folder):
    folder.write("lib/lakefile.toml", 'name = "lib"\n[[lean_lib]]\nname = "Lib"\n')
    folder.write("lib/Lib.lean", "def three := 3\n")
    folder.write(
        "app/lakefile.toml",
        'name = "app"\n[[require]]\nname = "lib"\npath = "../lib"\n[[lean_lib]]\nname = "App"\n',
    )
    folder.write("app/App.lean", "import Lib\ntheorem goal : three = 3 := sorry\n")
    assert statuses(sorryless.prove(folder.root / "app")) == {"goal": "proved"}


def test_doctor_says_whether_workers_are_confined(folder, monkeypatch):
    toolchain = find_toolchain(None)

    def said():
        return machine._sandbox(load_settings(folder.root, {}), toolchain, folder.root).detail

    assert said() == "bubblewrap confines the workers"
    folders = os.environ["PATH"].split(os.pathsep)
    without = os.pathsep.join(f for f in folders if not shutil.which("bwrap", path=f))
    monkeypatch.setenv("PATH", without)
    assert "not installed, so proposed text runs unconfined" in said()
    folder.write("bin/bwrap", "#!/bin/sh\necho no namespaces >&2; exit 1").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder.root / 'bin'}{os.pathsep}{without}")
    (found,) = (f for f in sorryless.doctor(folder.root) if f.is_warning)
    assert "does not work here (no namespaces), so proposed text runs unconfined" in found.detail
    assert "AppArmor" in found.detail


@pytest.mark.cold
def test_a_models_text_is_not_run_unconfined_without_a_warning(folder, monkeypatch, model):
    folder.write("bin/bwrap", "#!/bin/sh\nexit 1").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder.root / 'bin'}{os.pathsep}{os.environ['PATH']}")
    said = []
    model.script(
        prover=lambda _: lean("trivial" if any("AppArmor" in p.text for p in said) else "no")
    )
    path = folder.write("T.lean", "theorem goal : True := sorry")
    assert statuses(prove_with(model, path, progress=said.append)) == {"goal": "proved"}

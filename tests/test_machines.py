"""The machines that Lean users have: elan, a Mathlib with a cache, and another build of Lean."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from programs import from_debian

import sorryless
from sorryless.lean.toolchain import Toolchain, find_toolchain


@pytest.fixture
def elan(folder, monkeypatch, lean_root):
    """The real one, with a home of its own. `link` gives it our Lean under any name."""
    program = from_debian("elan") / "elan"
    monkeypatch.setenv("ELAN_HOME", str(folder.root / "elan"))
    monkeypatch.delenv("SORRYLESS_LEAN", raising=False)

    def run(*args, cwd=folder.root):
        done = subprocess.run([program, *args], cwd=cwd, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    run.link = lambda name: run("toolchain", "link", name, lean_root)
    run.link("other")
    run("default", "other")
    return run


def agree(elan, place):
    ours = find_toolchain(None, place)
    assert ours.lean == Path(elan("which", "lean", cwd=place))
    return ours


@pytest.mark.fast
@pytest.mark.parametrize(
    "pin",
    [
        "leanprover/lean4:v4.34.0",
        "v4.34.0",
        "leanprover/lean4:4.34.0",
        "leanprover/lean4:nightly-2026-11-01",
        "nightly-2026-11-01",
        "stable",
        "my-build",
    ],
)
def test_each_spelling_of_a_pin_finds_what_elan_does(folder, elan, pin):
    elan.link(pin)
    folder.write("lean-toolchain", f"{pin}\n")
    assert agree(elan, folder.root).env["ELAN_TOOLCHAIN"] == pin


@pytest.mark.fast
def test_the_nearest_pin_an_override_and_the_variable_outrank_each_other(folder, elan, monkeypatch):
    inner = folder.write("a/b/c/T.lean", "").parent
    for name in ("pinned", "overridden", "named"):
        elan.link(name)
    assert agree(elan, inner).elan_name == "other"
    folder.write("a/lean-toolchain", "pinned")
    assert agree(elan, inner).elan_name == "pinned"
    elan("override", "set", "overridden", cwd=inner.parent)
    assert agree(elan, inner).elan_name == "overridden"
    monkeypatch.setenv("ELAN_TOOLCHAIN", "named")
    assert agree(elan, inner).elan_name == "named"


@pytest.mark.fast
@pytest.mark.parametrize(
    ("pin", "name"),
    [
        ("v4.34.0", "leanprover/lean4:v4.34.0"),
        ("leanprover/lean4:4.34.0", "leanprover/lean4:v4.34.0"),
        ("nightly-2026-11-01", "leanprover/lean4-nightly:nightly-2026-11-01"),
        ("leanprover/lean4:nightly-2026-11-01", "leanprover/lean4-nightly:nightly-2026-11-01"),
        ("stable", "leanprover/lean4:v4.34.0"),
        ("leanprover/lean4:nightly", "leanprover/lean4-nightly:nightly-2026-11-01"),
    ],
)
def test_a_short_pin_finds_the_folder_that_a_current_elan_installs_to(folder, elan, pin, name):
    for release in ("v4.9.0", "v4.34.0", "v4.35.0-rc1"):
        elan.link(f"leanprover/lean4:{release}")
    elan.link("leanprover/lean4-nightly:nightly-2026-11-01")
    folder.write("lean-toolchain", pin)
    assert find_toolchain(None, folder.root).elan_name == name


@pytest.mark.fast
def test_setup_has_elan_install_the_pin_and_downloads_no_lean_that_it_would_refuse(
    folder, monkeypatch
):
    folder.lake_project(A="")
    folder.write("lean-toolchain", "leanprover/lean4:v4.0.0-m4")
    folder.write("bin/elan", '#!/bin/sh\necho "error: offline, for $*" >&2; exit 1').chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder.root / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("SORRYLESS_LEAN", raising=False)
    monkeypatch.chdir(folder.root)
    command = "toolchain install -- leanprover/lean4:v4.0.0-m4"
    with pytest.raises(sorryless.EnvironmentFault, match=f"{command}.*run `elan toolchain install"):
        sorryless.setup()


@pytest.mark.fast
def test_a_release_is_run_read_or_unknown():
    said = [Toolchain(Path(), v, "", "").evidence for v in ("4.33.0", "4.36.0-rc1", "4.50.0")]
    assert "been run with it" in said[0] and "by reading" in said[1] and "unknown" in said[2]


CACHE = """\
def main (args : List String) : IO Unit := do
  let isBuilt ← System.FilePath.pathExists "mathlib/.lake/build/lib/lean/Mathlib/Basic.olean"
  let log ← IO.FS.Handle.mk "fetched" .append
  log.putStrLn s!"{args} {isBuilt}"
  if ← System.FilePath.pathExists "offline" then throw (.userError "error: no network")
"""


def built_by_another(olean):
    raw = olean.read_bytes()
    olean.unlink()
    olean.write_bytes(raw[:40] + b"0" * 40 + raw[80:])


@pytest.mark.cold
def test_mathlibs_cache_is_fetched_once_before_any_build_or_the_command_stops(folder):
    targets = '[[lean_lib]]\nname = "Mathlib"\n[[lean_exe]]\nname = "cache"\nroot = "Cache"\n'
    folder.write("mathlib/lakefile.toml", f'name = "mathlib"\n{targets}')
    folder.write("mathlib/Cache.lean", CACHE)
    folder.write("mathlib/Mathlib/Basic.lean", "def three := 3\n")
    required = '[[require]]\nname = "mathlib"\npath = "mathlib"'
    folder.lake_project(required, A="import Mathlib.Basic\ntheorem goal : three = 3 := sorry\n")
    assert folder.tool("lake", "update").returncode == 0
    assert json.loads(folder.read("lake-manifest.json"))["packages"][0]["name"] == "mathlib"
    offline, olean = (
        folder.write("offline", ""),
        folder.root / "mathlib/.lake/build/lib/lean/Mathlib/Basic.olean",
    )
    with pytest.raises(
        sorryless.EnvironmentFault, match=r"`lake exe cache get` fails: .*no network"
    ):
        sorryless.list_targets(folder.root)
    assert not olean.exists()
    offline.unlink()
    for _ in range(2):
        assert len(sorryless.list_targets(folder.root).targets) == 1
    assert folder.read("fetched") == "[get] false\n" * 2
    built_by_another(olean)
    with pytest.raises(sorryless.EnvironmentFault, match="compile it for hours"):
        sorryless.list_targets(folder.root)


@pytest.mark.cold
def test_a_build_that_would_void_the_users_own_is_warned_of(folder):
    folder.lake_project(A="theorem goal : True := sorry\n")
    assert folder.tool("lake", "build").returncode == 0
    built_by_another(folder.root / ".lake/build/lib/lean/P/A.olean")
    said = []
    sorryless.list_targets(folder.root, progress=said.append)
    assert sum("built by another Lean (commit 0000" in progress.text for progress in said) == 1

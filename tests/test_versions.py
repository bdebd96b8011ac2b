"""A release of Lean that the worker does not fit."""

import os
import re

from sorryless.lean.toolchain import TESTED_VERSION


def test_a_worker_that_does_not_compile_names_the_version_and_the_first_error(folder, lean_root):
    # Real Lake and Lean, on sources that call what they lack. Every other module imports this
    # one, so the build stops at once.
    scripts = {
        "lean": "echo 'Lean (version 4.99.0, commit abc, Release)'",
        "lake": f"""
            echo 'def one := Lean.goneFirst' >> SorrylessWorker/Frontend/Releases.lean
            echo 'def two := Lean.goneSecond' >> SorrylessWorker/Frontend/Releases.lean
            LEAN_SYSROOT='{lean_root}' exec '{lean_root}/bin/lake' "$@"
            """,
    }
    for name, script in scripts.items():
        folder.write(f"future/bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    cache = folder.root / "cache"
    env = {**os.environ, "SORRYLESS_CACHE": str(cache)}

    done = folder.cli("setup", "--lean", folder.root / "future", env=env)

    assert done.returncode == 3
    message = done.stderr.splitlines()[-1]
    assert f"does not build with Lean 4.99.0 ({TESTED_VERSION} is tested): " in message
    assert re.search(r"Releases\.lean:\d+:\d+: .*Lean\.goneFirst", message)
    assert not list(cache.glob("workers/*/worker"))

"""Small projects for tests, and the ways a user would drive and check them."""

import json
import re
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

import sorryless
from sorryless.lean.toolchain import find_toolchain
from sorryless.project.host import Host
from sorryless.settings import load_settings

DATA = Path(__file__).parent / "data"
EXAMPLE = Path(__file__).parent.parent / "examples" / "demo"
COMMAND = [sys.executable, "-m", "sorryless"]


class Folder:
    def __init__(self, root):
        self.root = root

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return path

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new).encode())

    def line_of(self, name, text):
        assert text in self.read(name)
        return self.read(name).partition(text)[0].count("\n") + 1

    def lake_project(self, options="", *, has_root=False, **modules):
        """A library `P` with a module `P.Name` for each keyword.

        A root that imports them costs one more start of Lean in every build.
        """
        lakefile = 'name = "p"\ndefaultTargets = ["P"]\n[[lean_lib]]\nname = "P"\n'
        if has_root:
            self.write("P.lean", "".join(f"import P.{name}\n" for name in modules))
        else:
            lakefile += 'globs = ["P.+"]\n'
        self.write("lakefile.toml", f"{lakefile}[leanOptions]\n{options}\n")
        for name, text in modules.items():
            self.write(f"P/{name}.lean", text)

    def cli(self, *args, env=None):
        done = subprocess.run(
            [*COMMAND, *map(str, args)], cwd=self.root, env=env, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def cli_json(self, *args):
        done = self.cli(*args, "--json")
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)

    def start(self, *args):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*COMMAND, *map(str, args)], cwd=self.root, text=True, **pipes)

    def tool(self, name, *args):
        """Plain `lean` or `lake`, with nothing of ours in between."""
        program = find_toolchain().root / "bin" / name
        return subprocess.run([program, *args], cwd=self.root, capture_output=True, text=True)

    def processes(self):
        """The processes that are working in this folder."""
        found = psutil.process_iter(["cwd", "status", "name"])
        alive = [p for p in found if p.info["status"] != psutil.STATUS_ZOMBIE and p.info["cwd"]]
        return [p for p in alive if Path(p.info["cwd"]).is_relative_to(self.root)]

    @contextmanager
    def opened(self, name):
        """A worker with the file open, and the file's snapshot."""
        with self.workspace() as workspace:
            snapshot = workspace.snapshot(self.root / name)
            with workspace.lease(snapshot.document) as session:
                yield session, snapshot

    @contextmanager
    def workspace(self, **flags):
        with Host() as host:
            yield host.workspace(self.root, load_settings(self.root, flags))


def long(*values):
    """A case that only `make test-long` runs."""
    return pytest.param(*values, marks=pytest.mark.long)


def statuses(result):
    return {target.name: target.status for target in result.targets}


def named(result, name):
    return next(target for target in result.targets if target.name == name)


def proved(folder, text, **options):
    """The result and the file's new text, which plain Lean accepts with no message."""
    result = sorryless.prove(folder.write("T.lean", text), theorem_time=120, **options)
    assert set(statuses(result).values()) == {"proved"}
    checked = folder.tool("lean", "T.lean")
    assert (checked.returncode, checked.stdout) == (0, "")
    written = folder.read("T.lean")
    for name in re.findall(r"private theorem (\S+)", written):
        assert len(re.findall(rf"(?<![\w']){name}(?![\w'])", written)) > 1, f"{name} is not used"
    return result, written


def wait_until(condition, seconds=120):
    """The limit only keeps a broken test from hanging."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.02)
    return value


def once(event, action):
    """A progress listener that does something the first time the run reports `event`."""
    pending = [action]

    def listen(progress):
        if event in progress.text and pending:
            pending.pop()()

    return listen


DOUBLE = "def double : Nat → Nat\n  | 0 => 0\n  | n + 1 => double n + 2\n\n"
EVEN = DOUBLE + "theorem goal (n : Nat) : double n = 2 * n := by\n  sorry\n"
EVEN_PROOF = "by\n  induction n with\n  | zero => rfl\n  | succ n ih => simp only [double]; omega"


def prove_with(model, path, strategies="model", **options):
    """By default search has no turn of its own, so that easy theorems reach the model."""
    return sorryless.prove(path, strategies=strategies, **{**model.options, **options})


def git(folder, *args):
    identity = ["-c", "user.name=T", "-c", "user.email=t@example.com"]
    subprocess.run(["git", *identity, *args], cwd=folder, check=True, capture_output=True)


def commit_all(folder):
    for command in (["init"], ["add", "."], ["commit", "-m", "More"]):
        git(folder, *command)

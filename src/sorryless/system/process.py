"""Child processes that cannot outlive us."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO

from sorryless.deadline import Deadline
from sorryless.errors import EnvironmentFault
from sorryless.keys import is_key

POLL_SECONDS = 0.1
_STOP_GRACE_SECONDS = 0.3
_LAST_BYTES = 4096

# Only we hold the other end of this shell's input, so its `read` returns when we die, however
# we die. It then kills its process group, which holds the child and all that the child started.
_GUARD = ("/bin/sh", "-c", "trap '' INT TERM; read _; kill -KILL 0")

# Set by `lake env` or `lake exe` for some other toolchain, these would mix it into ours.
_TOOLCHAIN_VARIABLES = ("LEAN", "LAKE", "LAKE_HOME", "LEAN_GITHASH", "LEAN_SYSROOT")

# Git gives these to a hook. They tie every git command to the user's repository, so Lake would
# take that for a dependency's, delete the dependency and check it out over the user's index.
_REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NAMESPACE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)

Stream = int | IO[bytes]


class Child:
    """A process in a group of its own, with a guard that ends the group if we vanish."""

    def __init__(
        self,
        argv: Sequence[str | Path],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        stdin: Stream = subprocess.DEVNULL,
        stdout: Stream = subprocess.PIPE,
        stderr: Stream = subprocess.PIPE,
        pass_fds: Sequence[int] = (),
    ) -> None:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name not in _TOOLCHAIN_VARIABLES + _REPOSITORY_VARIABLES and not is_key(name)
        }
        quiet = subprocess.DEVNULL
        self._guard = subprocess.Popen(
            _GUARD, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env={}, process_group=0
        )
        try:
            self.process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=inherited | dict(env or {}),
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=pass_fds,
                process_group=self._guard.pid,
            )
        except OSError as error:
            self._guard.communicate()
            raise EnvironmentFault(f"cannot run {argv[0]}: {error.strerror}") from None

    def stop(self) -> None:
        """Interrupts the group, then terminates it, then kills it, with a moment after each."""
        for request in (signal.SIGINT, signal.SIGTERM):
            if self.process.poll() is None:
                with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                    os.killpg(self._guard.pid, request)
                    self.process.wait(_STOP_GRACE_SECONDS)
        self.kill()

    def kill(self) -> None:
        """Ends the whole group and waits for it."""
        if self._guard.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._guard.pid, signal.SIGKILL)
            self._guard.communicate()
        self.process.wait()


def run(
    argv: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    deadline: Deadline | None = None,
    watch: Callable[[], None] = lambda: None,
    stdin: Stream = subprocess.DEVNULL,
    on_output: Callable[[str], None] = lambda _: None,
) -> subprocess.CompletedProcess[str]:
    """Runs a command to its end, or until the deadline stops it or `watch` raises.

    While it runs, `on_output` is given the last part of what it has printed.
    """
    child = Child(argv, cwd=cwd, env=env, stdin=stdin)
    with child.process:
        try:
            while True:
                if deadline:
                    deadline.check()
                watch()
                try:
                    out, err = child.process.communicate(timeout=POLL_SECONDS)
                    break
                except subprocess.TimeoutExpired as so_far:
                    ends = (text[-_LAST_BYTES:] for text in (so_far.stderr, so_far.output) if text)
                    on_output(b"".join(ends).decode(errors="replace"))
        finally:
            child.kill()
    return subprocess.CompletedProcess(
        argv, child.process.returncode, out.decode(errors="replace"), err.decode(errors="replace")
    )


def tail(log: IO[bytes], size: int) -> str:
    """The last of what a child has printed to a file."""
    log.seek(max(0, log.seek(0, os.SEEK_END) - size))
    return log.read().decode(errors="replace").strip()


def first_error(result: subprocess.CompletedProcess[str]) -> str:
    """The line of a failed command's output to show the user. Nothing is decided by it."""
    lines = [line for line in (result.stdout + "\n" + result.stderr).splitlines() if line.strip()]
    errors = [line.removeprefix("error: ") for line in lines if "error:" in line]
    return (errors or lines[-1:] or [f"exit status {result.returncode}"])[0]

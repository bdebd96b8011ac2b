"""A running worker: its process, and the two pipes that lead to it."""

import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from sorryless.errors import first_line
from sorryless.lean.toolchain import Toolchain
from sorryless.system.process import Child, tail
from sorryless.system.sandbox import Sandbox, confined_pid

# Bubblewrap needs a moment to pass on how its child ended.
_EXIT_SECONDS = 1.0
# It exits with this much more than the number of the signal that ended its child.
_SIGNAL_STATUS = 128


class WorkerProcess:
    """A worker that this process has started. It reads `requests` and writes to `replies`."""

    def __init__(
        self, binary: Path, toolchain: Toolchain, cwd: Path, sandbox: Sandbox | None = None
    ) -> None:
        self.sandbox = sandbox
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process.
        their_input, self.requests = os.pipe()
        self.replies, their_output = os.pipe()
        info, their_info = os.pipe()
        theirs = (their_input, their_output, their_info)
        argv: list[str | Path] = [binary, f"/dev/fd/{their_input}", f"/dev/fd/{their_output}"]
        try:
            self._child = Child(
                sandbox.around_worker(argv, their_info) if sandbox else argv,
                cwd=cwd,
                # A backtrace takes a tenth of a second, and a panic may recur at every step.
                env=toolchain.env | {"LEAN_BACKTRACE": "0"},
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                pass_fds=theirs if sandbox else theirs[:2],
            )
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        self.pid = confined_pid(info) or self._child.process.pid

    def end(self, *, is_exiting: bool) -> str:
        """Kills it, and says how it ended. One that `is_exiting` has a moment to do so itself."""
        with suppress(subprocess.TimeoutExpired):
            self._child.process.wait(_EXIT_SECONDS if is_exiting else 0)
        self._child.kill()
        status = self._child.process.returncode
        if self.sandbox and status - _SIGNAL_STATUS in signal.valid_signals():
            status = _SIGNAL_STATUS - status
        how = signal.strsignal(-status) if status < 0 else f"status {status}"
        with self._log as log:
            last_words = tail(log, 2000).rpartition("\n")[2]
        return f"Lean exited ({how}) {first_line(last_words)}".strip()

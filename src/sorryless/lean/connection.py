"""One worker process, and the lines of JSON that go to and from it."""

import json
import math
import os
import selectors
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from sorryless.deadline import Deadline
from sorryless.errors import EnvironmentFault, first_line
from sorryless.lean.toolchain import Toolchain
from sorryless.system import memory
from sorryless.system.process import POLL_SECONDS, Child
from sorryless.system.sandbox import Sandbox, confined_pid

# How long a cancelled request may take to notice. Compiled code never does.
_CANCEL_GRACE_SECONDS = 1.0

# On a crowded machine a request may take this many more times its timeout.
_MOST_CREDIT = 3

# Bubblewrap exits with this much more than the number of the signal that ended its child.
_SIGNAL_STATUS = 128


class WorkerFault(EnvironmentFault):
    """A request got no answer. This says nothing about the mathematics."""


class WorkerTimeout(WorkerFault):
    pass


class WorkerRefused(WorkerFault):
    """The worker is alive and says why it cannot do what was asked."""


class Connection:
    def __init__(
        self,
        binary: Path,
        toolchain: Toolchain,
        cwd: Path,
        deadline: Deadline,
        sandbox: Sandbox | None = None,
    ) -> None:
        self.sandbox = sandbox
        self.job_deadline: Deadline | None = None
        self._run_deadline = deadline
        self._buffer = bytearray()
        self._cpu_seconds = 0.0
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process.
        their_input, self._requests = os.pipe()
        self._replies, their_output = os.pipe()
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
        try:
            self._process = psutil.Process(confined_pid(info) or self._child.process.pid)
        except psutil.NoSuchProcess:  # The first request will say what it died of.
            self._process = psutil.Process(self._child.process.pid)
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._replies, selectors.EVENT_READ)
        self.is_alive = True

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def _deadline(self) -> Deadline:
        return self.job_deadline or self._run_deadline

    def cpu_seconds(self) -> float:
        if self.is_alive:
            try:
                times = self._process.cpu_times()
            except psutil.Error:
                return self._cpu_seconds
            self._cpu_seconds = sum(times[:4])
        return self._cpu_seconds

    def private_bytes(self) -> int:
        return memory.private_bytes(self._process) if self.is_alive else 0

    def call(self, op: str, timeout: float = math.inf, **fields: object) -> object:
        """Sends one request. At the timeout it is cancelled, and if that fails, killed."""
        request = json.dumps({"op": op, **fields}, ensure_ascii=False).encode()
        self._deadline.check()
        try:
            self._send(request)
            line = self._receive(timeout)
            is_late = line is None
            if is_late:
                self._send(b"cancel")
                line = self._receive(_CANCEL_GRACE_SECONDS)
        except BaseException:
            # A reply may still be on its way, and would be taken for the next request's.
            self._child.stop()
            self.close()
            raise
        if line is None:
            self.close()
        if is_late or line is None:
            raise WorkerTimeout(f"timed out after {timeout:g} s")
        try:
            reply = json.loads(line)
        except RecursionError:
            raise WorkerRefused("its answer is nested too deeply") from None
        if "error" in reply:
            raise WorkerRefused(first_line(reply["error"]))
        return reply["value"]

    def close(self) -> None:
        if self.is_alive:
            self.cpu_seconds()
            self.is_alive = False
            self._child.kill()
            self._selector.close()
            os.close(self._requests)
            os.close(self._replies)
            self._log.close()

    def _send(self, line: bytes) -> None:
        rest = memoryview(line + b"\n")
        try:
            while rest:
                rest = rest[os.write(self._requests, rest) :]
        except BrokenPipeError:
            raise self._death() from None

    def _receive(self, timeout: float) -> bytes | None:
        """Time in which a busy worker was kept from a core does not count, up to a point."""
        end, credit = time.monotonic() + timeout, _MOST_CREDIT * timeout
        used = math.inf
        while not self._buffer.endswith(b"\n"):
            remaining = end - time.monotonic()
            if remaining <= 0:
                return None
            if not self._selector.select(wait := min(remaining, POLL_SECONDS)):
                before, used = used, self.cpu_seconds()
                starved = min(credit, wait - (used - before)) if 0 < used - before < wait else 0
                end, credit = end + starved, credit - starved
                self._deadline.check()
                if memory.is_hogged_by(self._process):
                    raise WorkerFault("Lean ran out of memory")
            elif chunk := os.read(self._replies, 1 << 16):
                self._buffer += chunk
            else:
                raise self._death()
        line, self._buffer = bytes(self._buffer), bytearray()
        return line

    def _death(self) -> WorkerFault:
        self.cpu_seconds()
        with suppress(subprocess.TimeoutExpired):  # Bubblewrap needs a moment to pass it on.
            self._child.process.wait(_CANCEL_GRACE_SECONDS)
        self._child.kill()
        status = self._child.process.returncode
        if self.sandbox and status - _SIGNAL_STATUS in signal.valid_signals():
            status = _SIGNAL_STATUS - status
        how = signal.strsignal(-status) if status < 0 else f"status {status}"
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 2000))
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return WorkerFault(f"Lean exited ({how}) {first_line(last_words)}".strip())

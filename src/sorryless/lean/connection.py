"""The lines of JSON that go to and from one worker."""

import json
import math
import os
import selectors
import time
import uuid
from contextlib import suppress
from typing import Protocol

from sorryless.deadline import Deadline
from sorryless.errors import EnvironmentFault, first_line
from sorryless.system.memory import Usage
from sorryless.system.process import POLL_SECONDS
from sorryless.system.sandbox import Sandbox

# How long a cancelled request may take to notice. Compiled code never does.
_CANCEL_GRACE_SECONDS = 1.0
# On a crowded machine a request may take this many more times its timeout.
_MOST_CREDIT = 3


class WorkerFault(EnvironmentFault):
    """A request got no answer. This says nothing about the mathematics."""


class WorkerTimeout(WorkerFault):
    pass


class WorkerRefused(WorkerFault):
    """The worker is alive and says why it cannot do what was asked."""


class Worker(Protocol):
    """A worker's process: one that we started, or one that a job's process has borrowed."""

    pid: int
    requests: int
    replies: int
    sandbox: Sandbox | None

    def end(self, *, is_exiting: bool) -> str: ...


class Connection:
    """Sends requests to a worker, one at a time. A request can be cancelled or time out."""

    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self.usage = Usage(worker.pid)
        self.deadline = Deadline()
        self.is_alive = True
        self._buffer = bytearray()
        self._selector = selectors.DefaultSelector()
        self._selector.register(worker.replies, selectors.EVENT_READ)

    def call(self, op: str, timeout: float = math.inf, **fields: object) -> object:
        """At the timeout or the deadline the request is cancelled, and if that fails, killed."""
        self.deadline.check()
        try:
            self._send(json.dumps({"op": op, **fields}, ensure_ascii=False, default=vars).encode())
            if (line := self._receive(timeout, self.deadline)) is None:
                raise WorkerTimeout(f"timed out after {timeout:g} s")
        except BaseException:
            self.cancel()
            raise
        try:
            reply = json.loads(line)
        except RecursionError:
            raise WorkerRefused("its answer is nested too deeply") from None
        if "error" in reply:
            raise WorkerRefused(first_line(reply["error"]))
        return reply["value"]

    def cancel(self, grace: float = _CANCEL_GRACE_SECONDS) -> None:
        """Stops whatever the worker is doing, and drops its reply. One that goes on is killed."""
        mark, is_idle = uuid.uuid4().hex.encode(), False
        try:
            with suppress(WorkerFault):
                if self.is_alive:
                    self._send(b'cancel\n{"op": "rest", "mark": "%s"}' % mark)
                    while not is_idle and (line := self._receive(grace, None)):
                        is_idle = mark in line
        finally:
            if not is_idle:
                self.close()

    def close(self, *, is_exiting: bool = False) -> str:
        """Ends the worker, and says how it ended."""
        if not self.is_alive:
            return "Lean has exited"
        self.detach()
        return self.worker.end(is_exiting=is_exiting)

    def detach(self) -> None:
        """Closes our ends of the pipes. A borrowed worker lives on."""
        if self.is_alive:
            self.is_alive = False
            self.usage.freeze()
            self._selector.close()
            os.close(self.worker.requests)
            os.close(self.worker.replies)

    def _send(self, line: bytes) -> None:
        rest = memoryview(line + b"\n")
        try:
            while rest:
                rest = rest[os.write(self.worker.requests, rest) :]
        except BrokenPipeError:
            raise WorkerFault(self.close(is_exiting=True)) from None

    def _receive(self, timeout: float, deadline: Deadline | None) -> bytes | None:
        """Time in which a busy worker was kept from a core does not count, up to a point."""
        end, credit = time.monotonic() + timeout, _MOST_CREDIT * timeout
        used, searched = math.inf, 0
        while (length := self._buffer.find(b"\n", searched)) < 0:
            remaining, searched = end - time.monotonic(), len(self._buffer)
            if remaining <= 0:
                return None
            if not self._selector.select(wait := min(remaining, POLL_SECONDS)):
                before, used = used, self.usage.cpu_seconds()
                starved = min(credit, wait - (used - before)) if 0 < used - before < wait else 0
                end, credit = end + starved, credit - starved
                if deadline:
                    deadline.check()
                if self.usage.exhausts_memory():
                    self.close()
                    raise WorkerFault("Lean ran out of memory")
            elif chunk := os.read(self.worker.replies, 1 << 16):
                self._buffer += chunk
            else:
                raise WorkerFault(self.close(is_exiting=True))
        line = bytes(self._buffer[:length])
        del self._buffer[: length + 1]
        return line

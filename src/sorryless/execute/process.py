"""The coordinator's side of a job's process: it lends a worker, watches the limits, and kills."""

import math
import os
import signal
import time
from functools import partial
from multiprocessing.reduction import send_handle
from typing import Generic, TypeVar

from sorryless.errors import Bug
from sorryless.execute import inside
from sorryless.execute.inside import Allowance, Clock, Done, EndWorker, Need, Task, Yielded
from sorryless.lean.connection import Connection, WorkerFault
from sorryless.lean.document import Document
from sorryless.lean.session import Session
from sorryless.project.workspace import Workspace
from sorryless.results import Progress
from sorryless.system.interpreters import Interpreter
from sorryless.system.process import POLL_SECONDS

T = TypeVar("T")

# A task that has used this many times its budget, and this much more, is killed. With the time
# between two looks at it and Lean's time to stop, that is within a second more.
_OVERRUN, _SLACK_SECONDS = 1.2, 0.65
_CANCEL_SECONDS = 0.25
_STOP_GRACE_SECONDS = 1.5


class Execution(Generic[T]):
    """One task, run in a process of its own beside a worker that has the document open.

    However `wait` ends, the attributes say how far the task got.
    """

    def __init__(
        self, workspace: Workspace, document: Document, task: Task[T], allowance: Allowance
    ) -> None:
        self.value: T | None = None
        """The last that the task has yielded."""
        self.seconds = 0.0
        self.budget = allowance.seconds
        """What it was given in the end."""
        self.overrun: str | None = None
        """The limit at which it was killed, if it was."""
        self.bug: str | None = None
        self._workspace = workspace
        self._document = document
        self._task = task
        self._allowance = allowance
        self._lent: Connection | None = None
        self._session: Session
        self._process: Interpreter
        self._start = self._base_bytes = math.inf
        """Both are infinite while the task does what is not charged."""

    def wait(self) -> "Execution[T]":
        """Raises `Stopped`, `WorkerFault` or another of our errors if the task does."""
        workspace, document = self._workspace, self._document
        processes = workspace.host.interpreters
        with workspace.lease(document) as session, processes.lease(document.id) as process:
            self._session, self._process = session, process
            session.release()
            done = None
            try:
                toolchain = workspace.project.toolchain
                start = partial(inside.run, self._task, document.id, toolchain, self._allowance)
                process.channel.send(start)
                done = self._watch(process)
            except (EOFError, ConnectionError):
                raise WorkerFault("the job's process was killed") from None
            finally:
                if done is None:
                    process.kill()
                if self._lent and (done is None or done.error):
                    self._lent.cancel(_CANCEL_SECONDS)
        if done and isinstance(done.error, Bug) and not workspace.settings.stop_on_bug:
            self.bug = str(done.error)
        elif done and done.error:
            workspace.deadline.check()
            raise done.error
        return self

    def _watch(self, process: Interpreter) -> Done | None:
        deadline, last_moment = self._workspace.deadline, math.inf
        while not self._is_over_limit():
            if deadline.reason and last_moment == math.inf and self._lent:
                os.kill(process.pid, signal.SIGUSR1)
                last_moment = time.monotonic() + _STOP_GRACE_SECONDS
            if time.monotonic() > last_moment:
                deadline.check()
            if process.channel.poll(POLL_SECONDS):
                if isinstance(message := process.channel.recv(), Done):
                    return message
                self._answer(process, message)
        return None

    def _answer(self, process: Interpreter, message: object) -> None:
        match message:
            case Yielded():
                self.value = message.value
            case Progress():
                self._workspace.listener(message)
            case Clock():
                self.seconds, self.budget = message.spent, message.budget
                self._start = self._clock() - message.spent if message.is_running else math.inf
                self._base_bytes = (
                    min(self._base_bytes, self._bytes()) if message.is_running else math.inf
                )
            case Need.DOCUMENT:
                process.channel.send(self._document)
            case Need.CORES:
                process.channel.send(self._workspace.host.pool.cores_each)
            case Need.WORKER:
                self._lent = self._session.lend()
                process.channel.send(self._lent.worker.pid)
                for pipe in (self._lent.worker.requests, self._lent.worker.replies):
                    send_handle(process.channel, pipe, process.pid)
            case EndWorker() if self._lent:
                process.channel.send(self._lent.close(is_exiting=message.is_exiting))

    def _is_over_limit(self) -> bool:
        self.seconds = max(self.seconds, self._clock() - self._start)
        limit = _OVERRUN * self.budget + _SLACK_SECONDS + self._allowance.for_lean
        megabytes = self._workspace.settings.job_memory
        if self._start < math.inf and self.seconds > limit:
            self.overrun = (
                f"it was killed after {self.seconds:.1f} s, with a budget of {self.budget:.1f} s"
            )
        elif self._bytes() - self._base_bytes > megabytes * 2**20:
            self.overrun = f"it was killed for taking more than job_memory, {megabytes} MiB"
            self._session.close()
        return self.overrun is not None

    def _clock(self) -> float:
        return self._process.usage.cpu_seconds() + self._session.cpu_seconds()

    def _bytes(self) -> int:
        return self._process.usage.private_bytes() + self._session.private_bytes()

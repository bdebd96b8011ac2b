"""A job's own process: what a task is given there, and what the process tells the coordinator."""

import signal
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from multiprocessing.connection import Connection as Channel
from multiprocessing.reduction import recv_handle
from typing import Any, TypeVar

from sorryless.deadline import Stopped
from sorryless.errors import SorrylessError, catching_bugs
from sorryless.execute.budget import Meter
from sorryless.execute.context import JobContext
from sorryless.execute.job import Job
from sorryless.lean.document import Document
from sorryless.lean.session import Session
from sorryless.lean.toolchain import Toolchain
from sorryless.lean.wire import Declaration
from sorryless.premises.index import Index
from sorryless.results import Progress
from sorryless.system.sandbox import Sandbox

T = TypeVar("T")

_USUAL_VERDICTS, _LEAST_HEARTBEATS_PER_SECOND = 4, 2000
_CORES_SECONDS = 0.25  # How long the count of free cores is taken to hold.
_MOST_DOCUMENTS = 8
_DOCUMENTS: OrderedDict[str, Document] = OrderedDict()
_index_for = cache(Index)


@dataclass(frozen=True)
class Allowance:
    """The CPU seconds of a task. One that has found something may go on for `most_seconds`."""

    seconds: float
    most_seconds: float
    for_lean: float
    """Added to the limit at which it is killed, for elaborating text that is not our own."""

    @staticmethod
    def on(
        target: Declaration, seconds: float, most: float = 0, for_text: float = 0
    ) -> "Allowance":
        """Each verdict elaborates the author's part of the declaration again."""
        again = _USUAL_VERDICTS * target.heartbeats / _LEAST_HEARTBEATS_PER_SECOND
        return Allowance(seconds, most, again + for_text)


class Need(Enum):
    """What the process asks the coordinator for."""

    DOCUMENT = auto()
    WORKER = auto()
    CORES = auto()


@dataclass(frozen=True)
class EndWorker:
    is_exiting: bool


@dataclass(frozen=True)
class Clock:
    """The meter's reading. The limits hold only while it `is_running`."""

    spent: float
    budget: float
    is_running: bool


@dataclass(frozen=True)
class Yielded:
    value: Any


@dataclass(frozen=True)
class Done:
    error: Exception | None


class _BorrowedWorker:
    """The pipes of a worker that the coordinator owns, and that has the document loaded."""

    def __init__(self, channel: Channel) -> None:
        channel.send(Need.WORKER)
        self.pid: int = channel.recv()
        self.requests, self.replies = recv_handle(channel), recv_handle(channel)
        self.sandbox: Sandbox | None = None
        self._channel = channel

    def end(self, *, is_exiting: bool) -> str:
        self._channel.send(EndWorker(is_exiting))
        return str(self._channel.recv())


class JobSession(Session):
    """What a task is given: a session on the borrowed worker, and the clock that it starts."""

    def __init__(self, channel: Channel, index: Index, allowance: Allowance) -> None:
        super().__init__(lambda: _BorrowedWorker(channel))
        self.index = index
        self._channel = channel
        self._allowance = allowance
        self._meter: Meter | None = None
        self._cores, self._cores_until = 1, 0.0

    def context(self, job: Job) -> JobContext:
        """Builds the indexes, and then starts the clock."""
        self.index.scope(self, self.tell)
        context = JobContext(self, self.index, job.own_site(self), job.allowed, job.notebook)
        context.effort, context.hint, context.breadth = job.effort, job.hint, job.breadth
        if job.steps:
            context.steps = self.index.steps(self, context.site, job.steps)
        context.budget = self.start_clock()
        return context

    def tell(self, progress: Progress) -> None:
        self._channel.send(progress)

    def start_clock(self) -> Meter:
        allowance = self._allowance
        self._meter = Meter(self, allowance.seconds, allowance.most_seconds, self._report)
        self._report()
        return self._meter

    def cores(self) -> int:
        if time.monotonic() > self._cores_until:
            self._channel.send(Need.CORES)
            self._cores, self._cores_until = self._channel.recv(), time.monotonic() + _CORES_SECONDS
        return self._cores

    def load(self) -> None:
        self._live()
        if self._loaded is None:
            self._loaded, self._drafted = self.document, None

    def give_back(self) -> None:
        self._report(is_running=False)
        if self._connection:
            self._connection.detach()

    @contextmanager
    def _uncharged(self) -> Iterator[None]:
        self._report(is_running=False)
        try:
            with super()._uncharged():
                yield
        finally:
            self._report()

    def _report(self, *, is_running: bool = True) -> None:
        if meter := self._meter:
            self._channel.send(Clock(meter.spent, meter.seconds, is_running))


Task = Callable[[JobSession], Iterator[T]]
"""Yields its result so far, each time that is worth keeping. It and its results are pickled."""


def run(
    task: Task[object], document: str, toolchain: Toolchain, allowance: Allowance, channel: Channel
) -> None:
    """Runs a task to its end, and tells the coordinator how that went."""
    error: Exception | None = None
    session = JobSession(channel, _index_for(toolchain), allowance)
    signal.signal(signal.SIGUSR1, lambda *_: session.deadline.interrupt())
    try:
        with catching_bugs(Stopped):
            session.document = _document(document, channel)
            session.load()
            for value in task(session):
                channel.send(Yielded(value))
    except (SorrylessError, Stopped, OSError) as raised:
        error = raised
    session.give_back()
    channel.send(Done(error))


def _document(key: str, channel: Channel) -> Document:
    if key not in _DOCUMENTS:
        channel.send(Need.DOCUMENT)
        _DOCUMENTS[key] = channel.recv()
    _DOCUMENTS.move_to_end(key)
    if len(_DOCUMENTS) > _MOST_DOCUMENTS:
        _DOCUMENTS.popitem(last=False)
    return _DOCUMENTS[key]

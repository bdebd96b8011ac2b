"""Workers, kept warm between jobs and bounded by cores and free memory."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from sorryless.deadline import Deadline
from sorryless.lean.connection import Worker, WorkerFault, WorkerRefused
from sorryless.lean.document import Document
from sorryless.lean.session import Session
from sorryless.system import memory
from sorryless.system.process import POLL_SECONDS

R = TypeVar("R")

_MOST_TRIES = 4
_SMALLEST_WORKER_BYTES = 300 * 2**20
_HEADROOM = 0.5  # Of a worker.

# A process serves one import set, so a project needs more of them warm than are ever busy.
_WARM_PER_JOB = 4


class Pool:
    """The workers of one project. Each is leased to one caller at a time. Thread-safe."""

    def __init__(
        self,
        start: Callable[[], Worker],
        jobs: int,
        free_bytes: Callable[[], int] = memory.free_bytes,
        most_bytes: int | None = None,
    ) -> None:
        """`most_bytes` is for all the workers together. One may always run, whatever it takes."""
        self.jobs = jobs
        self._start = start
        self._free_bytes = free_bytes
        self._most_bytes = most_bytes
        self._idle: list[Session] = []  # Least recently used first.
        self._busy: list[Session] = []
        self._worker_bytes = _SMALLEST_WORKER_BYTES
        self._changed = threading.Condition()

    @contextmanager
    def lease(self, document: Document | None, deadline: Deadline) -> Iterator[Session]:
        """A worker for the caller alone. With no document, it serves `header` and `scan`."""
        with self._changed:
            while (session := self._take(document)) is None:
                deadline.check()
                self._changed.wait(POLL_SECONDS)
            self._busy.append(session)
        session.document, session.deadline = document or session.document, deadline
        try:
            yield session
        finally:
            with self._changed:
                self._worker_bytes = max(self._worker_bytes, session.private_bytes())
                self._busy.remove(session)
                self._idle.append(session)
                while len(self._idle) + len(self._busy) > 1 and self._idle and self._room() < 0:
                    self._idle.pop(0).close()
                self._changed.notify_all()

    def ask(
        self, question: Callable[[Session], R], document: Document | None, deadline: Deadline
    ) -> R:
        """Asks a worker, and another if that one is killed."""
        for _ in range(_MOST_TRIES - 1):
            try:
                with self.lease(document, deadline) as session:
                    return question(session)
            except WorkerRefused:
                raise
            except WorkerFault:
                continue
        with self.lease(document, deadline) as session:
            return question(session)

    @property
    def slots(self) -> int:
        """How many jobs memory allows at once. More would only end each other's warm workers."""
        with self._changed:
            if (alive := len(self._idle) + len(self._busy)) >= self.jobs:
                return self.jobs
            return min(self.jobs, max(1, alive + self._room()))

    @property
    def cores_each(self) -> int:
        """The even share of a busy worker."""
        with self._changed:
            return max(1, min(self.jobs, memory.usable_cores()) // max(1, len(self._busy)))

    @property
    def most_open(self) -> int:
        """How many files can stay open."""
        with self._changed:
            alive = len(self._idle) + len(self._busy)
            return min(self.jobs * _WARM_PER_JOB, max(1, alive + self._room()))

    def is_warm_for(self, document: Document) -> bool:
        with self._changed:
            return any(session.document is document for session in self._idle)

    def retire(self, is_stale: Callable[[Document | None], bool]) -> None:
        """Ends the idle workers whose documents are stale. A busy one's turn comes next time."""
        with self._changed:
            for session in [s for s in self._idle if is_stale(s.document)]:
                self._idle.remove(session)
                session.close()

    def drain(self) -> None:
        """Waits for the busy workers, then ends them all. The pool can be used again."""
        with self._changed:
            self._changed.wait_for(lambda: not self._busy)
            while self._idle:
                self._idle.pop().close()

    def _take(self, document: Document | None) -> Session | None:
        if len(self._busy) >= self.jobs:
            return None
        fitting = [
            session
            for session in reversed(self._idle)
            if document is None or session.import_key in (None, document.import_key)
        ]
        if fitting:
            best = max(fitting, key=lambda session: _readiness(session, document))
            self._idle.remove(best)
            return best
        while self._idle and not self._has_room():
            self._idle.pop(0).close()
        return Session(self._start) if self._has_room() or not self._busy else None

    def _has_room(self) -> bool:
        return len(self._idle) + len(self._busy) < self.jobs * _WARM_PER_JOB and self._room() > 0

    def _room(self) -> int:
        """For how many more workers. It is negative if those that there are take too much."""
        free = self._free_bytes()
        if self._most_bytes is not None:
            taken = sum(session.private_bytes() for session in self._idle + self._busy)
            free = min(free, self._most_bytes - taken)
        if free < 0:
            return -1
        # A worker that is still loading has not yet taken the memory that it will.
        promised = sum(max(0, self._worker_bytes - s.private_bytes()) for s in self._busy)
        return max(0, int((free - promised) / self._worker_bytes - _HEADROOM))


def _readiness(session: Session, wanted: Document | None) -> tuple[bool, ...]:
    """A worker that has another version of the file need elaborate only what differs."""
    held = session.document
    return held is wanted, bool(held and wanted and held.path == wanted.path), held is not None

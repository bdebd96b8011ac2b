"""Workers, kept warm between jobs and bounded by cores and free memory."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sorryless.lean import memory
from sorryless.lean.connection import Connection
from sorryless.lean.session import Document, Session

_SMALLEST_WORKER_BYTES = 300 * 2**20

# A process serves one import set, so a project needs more of them warm than are ever busy.
_WARM_PER_JOB = 4


class Pool:
    def __init__(
        self,
        connect: Callable[[], Connection],
        jobs: int,
        free_bytes: Callable[[], int] = memory.free_bytes,
    ) -> None:
        self.jobs = jobs
        self._connect = connect
        self._free_bytes = free_bytes
        self._idle: list[Session] = []  # Least recently used first.
        self._busy: list[Session] = []
        self._worker_bytes = _SMALLEST_WORKER_BYTES
        self._changed = threading.Condition()

    @contextmanager
    def lease(self, document: Document | None = None) -> Iterator[Session]:
        """A worker for the caller alone. With no document, it serves `header` and `scan`."""
        with self._changed:
            while (session := self._take(document)) is None:
                self._changed.wait()
            self._busy.append(session)
        session.document = document or session.document
        try:
            yield session
        finally:
            with self._changed:
                self._worker_bytes = max(self._worker_bytes, session.private_bytes())
                self._busy.remove(session)
                self._idle.append(session)
                self._changed.notify_all()

    def is_warm_for(self, document: Document) -> bool:
        with self._changed:
            return any(session.document is document for session in self._idle)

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
            best = max(fitting, key=lambda s: (s.document is document, s.import_key is not None))
            self._idle.remove(best)
            return best
        while self._idle and not self._has_room():
            self._idle.pop(0).close()
        return Session(self._connect) if self._has_room() or not self._busy else None

    def _has_room(self) -> bool:
        if len(self._idle) + len(self._busy) >= self.jobs * _WARM_PER_JOB:
            return False
        # A worker that is still loading has not yet taken the memory that it will.
        promised = sum(max(0, self._worker_bytes - s.private_bytes()) for s in self._busy)
        return self._free_bytes() - promised >= 1.5 * self._worker_bytes

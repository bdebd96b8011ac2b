"""The CPU time of a job, as the job itself counts it."""

import time
from collections.abc import Callable

from sorryless.lean.session import Session


class Meter:
    """Counts the CPU time of this process and its worker, so that work can end in good order.

    It enforces nothing. The coordinator does, and is told through `on_extend` of a new budget.
    """

    def __init__(
        self,
        session: Session,
        seconds: float,
        most: float,
        on_extend: Callable[[], None] = lambda: None,
    ) -> None:
        self.seconds = seconds
        self._most = most
        self._session = session
        self._on_extend = on_extend
        self._start = self._clock()

    @property
    def spent(self) -> float:
        return self._clock() - self._start

    @property
    def remaining(self) -> float:
        self._session.deadline.check()
        return self.seconds - self.spent

    def extend(self) -> None:
        self.seconds = max(self.seconds, self._most)
        self._on_extend()

    def part(self, seconds: float) -> "Meter":
        return Meter(self._session, min(seconds, self.remaining), self.remaining)

    def _clock(self) -> float:
        return time.process_time() + self._session.cpu_seconds()

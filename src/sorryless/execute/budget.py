"""The CPU time of a job."""

import time

from sorryless.deadline import Deadline
from sorryless.lean.session import Session


class Meter:
    """Counts the CPU time of this thread and its worker."""

    def __init__(self, session: Session, seconds: float, most: float, deadline: Deadline) -> None:
        self.seconds = seconds
        self._most = most
        self._session = session
        self._deadline = deadline
        self._start = self._clock()

    @property
    def spent(self) -> float:
        return self._clock() - self._start

    @property
    def remaining(self) -> float:
        self._deadline.check()
        return self.seconds - self.spent

    def extend(self) -> None:
        self.seconds = max(self.seconds, self._most)

    def part(self, seconds: float) -> "Meter":
        return Meter(self._session, min(seconds, self.remaining), self.remaining, self._deadline)

    def _clock(self) -> float:
        return time.thread_time() + self._session.cpu_seconds()

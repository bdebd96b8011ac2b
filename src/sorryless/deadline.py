"""When a run must stop: at its time limit, or because the user asked."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Literal

StopReason = Literal["time", "interrupted"]


class Stopped(Exception):
    """Raised from whatever was waiting when the run had to stop."""

    def __init__(self, reason: StopReason) -> None:
        super().__init__(reason)
        self.reason: StopReason = reason


class Deadline:
    """Shared by all threads of a run. Every long wait polls it.

    A job has one of its own `within` the run's, so that it can be stopped alone.
    """

    def __init__(self, seconds: float | None = None, within: "Deadline | None" = None) -> None:
        self._within = within
        self._end = math.inf if seconds is None else time.monotonic() + seconds
        self._interrupted = False

    @property
    def remaining(self) -> float:
        return self._end - time.monotonic()

    @property
    def reason(self) -> StopReason | None:
        if self._interrupted:
            return "interrupted"
        if self.remaining <= 0:
            return "time"
        return self._within.reason if self._within else None

    def check(self) -> None:
        if reason := self.reason:
            raise Stopped(reason)

    def interrupt(self) -> None:
        self._interrupted = True

    @contextmanager
    def reserving(self, seconds: float) -> Iterator[None]:
        """Ends the block early enough to leave `seconds` for what follows it."""
        self._end -= seconds
        try:
            yield
        finally:
            self._end += seconds

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """Turns the first Ctrl-C or SIGTERM into an orderly stop. A second one raises."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return

        def handle(*_: object) -> None:
            if self._interrupted:
                raise KeyboardInterrupt
            self.interrupt()

        before = {sig: signal.signal(sig, handle) for sig in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for sig, handler in before.items():
                signal.signal(sig, handler)


@contextmanager
def raising_on_interrupt() -> Iterator[None]:
    """For work that no deadline stops. Ctrl-C ends it at once, and counts for the run too."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return

    def handle(number: int, frame: FrameType | None) -> None:
        handler(number, frame)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)

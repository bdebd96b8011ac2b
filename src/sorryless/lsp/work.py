"""The one thread on which all work with Lean is done, and the turns that tasks take on it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from enum import Enum, auto
from typing import TypeVar

from sorryless.deadline import Deadline, Stopped
from sorryless.project.host import Host

T = TypeVar("T")

_CLOSING_SECONDS = 2.0


class Urgency(Enum):
    """A task that nobody asked for gives way to a more urgent one, and then starts again."""

    ASKED = auto()
    JUST_TYPED = auto()
    BACKGROUND = auto()


class Work:
    """Runs tasks on a host, one at a time. Its workers end once it has been idle for a while."""

    def __init__(self) -> None:
        self.idle_seconds = 300.0
        self._host = Host(builds=False)
        self._thread = ThreadPoolExecutor(1)
        self._life = Deadline()
        self._tasks: dict[Deadline, Urgency] = {}
        self._rest: asyncio.TimerHandle | None = None

    async def run(self, task: Callable[[Host, Deadline], T], urgency: Urgency) -> T:
        """Cancelling the caller stops the task."""
        loop = asyncio.get_running_loop()
        for deadline, other in self._tasks.items():
            if other.value > urgency.value:
                deadline.interrupt()
        while True:
            self._tasks[deadline := Deadline(within=self._life)] = urgency
            try:
                return await loop.run_in_executor(self._thread, self._start, task, deadline)
            except Stopped:
                self._life.check()
            finally:
                deadline.interrupt()
                del self._tasks[deadline]
                self._plan_rest(loop)

    def close(self) -> None:
        """It waits only briefly. Whatever is left ends with this process."""
        self._life.interrupt()
        wait([self._thread.submit(self._host.close)], _CLOSING_SECONDS)

    def _start(self, task: Callable[[Host, Deadline], T], deadline: Deadline) -> T:
        deadline.check()
        return task(self._host, deadline)

    def _plan_rest(self, loop: asyncio.AbstractEventLoop) -> None:
        def rest() -> None:
            if not self._tasks:
                self._thread.submit(self._host.close)

        if self._rest:
            self._rest.cancel()
        self._rest = loop.call_later(self.idle_seconds, rest)

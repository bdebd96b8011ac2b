"""Python processes that run functions for us, so that the work can be killed and use every core."""

import importlib
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from sorryless.system.memory import Usage
from sorryless.system.process import Child


class Interpreter:
    """One such process. It calls each function that it is sent with its end of the `channel`.

    `multiprocessing` would import the caller's main module again, so it only lends its pipes.
    """

    def __init__(self) -> None:
        self.channel, theirs = Pipe()
        with theirs:
            self._child = Child(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                cwd=Path("/"),
                # NumPy's idle threads would spin, and that counts as the job's CPU time.
                env={
                    "PYTHONPATH": os.pathsep.join(map(os.path.realpath, sys.path)),
                    "OPENBLAS_NUM_THREADS": "1",
                },
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
        self.pid = self._child.process.pid
        self.usage = Usage(self.pid)
        self.last_used_for = ""

    @property
    def is_alive(self) -> bool:
        return self._child.process.poll() is None

    def kill(self) -> None:
        self.usage.freeze()
        self._child.kill()
        self.channel.close()


class Interpreters:
    """The idle interpreters of a host. They know nothing of any project. Thread-safe."""

    def __init__(self) -> None:
        self._idle: list[Interpreter] = []
        self._lock = threading.Lock()

    def prepare(self, module: str) -> None:
        """Has one import the module now, so that the first caller need not wait for that."""
        with self._lock:
            if not self._idle:
                self._idle.append(Interpreter())
                self._idle[-1].channel.send(partial(_import, module))

    @contextmanager
    def lease(self, subject: str) -> Iterator[Interpreter]:
        """One that has worked on the same subject comes first, since it has kept what it read."""
        with self._lock:
            for dead in [idle for idle in self._idle if not idle.is_alive]:
                self._idle.remove(dead)
                dead.kill()
            self._idle.sort(key=lambda idle: idle.last_used_for == subject)
            interpreter = self._idle.pop() if self._idle else Interpreter()
        interpreter.last_used_for = subject
        try:
            yield interpreter
        finally:
            with self._lock:
                self._idle.append(interpreter)

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().kill()


def _import(module: str, _: object) -> None:
    importlib.import_module(module)


if __name__ == "__main__":
    with suppress(EOFError), Connection(int(sys.argv[1])) as channel:
        while True:
            channel.recv()(channel)

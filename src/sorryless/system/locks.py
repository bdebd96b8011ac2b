"""Locks between processes. The system frees one when its holder dies, so none goes stale."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sorryless.deadline import Deadline
from sorryless.system.process import POLL_SECONDS

_SCRATCH_PREFIX = "sorryless-scratch-"


@contextmanager
def locked(
    path: Path, deadline: Deadline, on_wait: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """Waits for the lock until the deadline stops that."""
    lock = FileLock(path)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=POLL_SECONDS, poll_interval=0.02)
        except Timeout:
            deadline.check()
            on_wait()
    try:
        yield
    finally:
        lock.release()


def is_locked(path: Path) -> bool:
    """Whether another holds it. A lock that is not there is not made."""
    try:
        if path.exists():
            with FileLock(path, timeout=POLL_SECONDS, poll_interval=0.02):
                pass
    except Timeout:
        return True
    return False


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder. Those that killed runs have left behind are removed first."""
    for mark in Path(tempfile.gettempdir()).glob(f"{_SCRATCH_PREFIX}*/in-use"):
        with suppress(OSError):  # It is another user's.
            if not is_locked(mark.with_name("lock")):
                shutil.rmtree(mark.parent)
    with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX) as name, FileLock(Path(name, "lock")):
        Path(name, "in-use").touch()
        yield Path(name).resolve()

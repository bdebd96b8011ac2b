"""How much memory and how many cores there are, and what a process takes of them."""

import ctypes
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")
_RESERVE_BYTES = 200 * 2**20


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def free_bytes() -> int:
    """What can still be allocated, within the limit of a container, a service or a batch job."""
    return min([psutil.virtual_memory().available, *map(_room_in, _limited_groups())])


@cache
def _limited_groups() -> tuple[Path, ...]:
    """The limit file of each control group that holds this process. Any above it counts too."""
    found = [_CGROUP / "memory.max", _CGROUP / "memory" / "memory.limit_in_bytes"]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if controllers in ("", "memory"):
                top, own = found[bool(controllers)], Path(name.lstrip("/"))
                found += (top.parent / folder / top.name for folder in (own, *own.parents))
    return tuple(path for path in dict.fromkeys(found) if path.exists())


def _room_in(limit: Path) -> int:
    try:
        stat = limit.with_name("memory.stat").read_text()
        usage = dict(line.split() for line in stat.splitlines())
        return int(limit.read_text()) - int(usage.get("anon") or usage["total_rss"])
    except (OSError, ValueError, KeyError):  # The word "max" stands for no limit.
        return sys.maxsize


class _MacUsage(ctypes.Structure):
    """`rusage_info_v0` of `<sys/resource.h>`."""

    _fields_ = (
        ("uuid", ctypes.c_uint8 * 16),
        ("times_and_sizes", ctypes.c_uint64 * 7),
        ("phys_footprint", ctypes.c_uint64),
        ("start_and_exit", ctypes.c_uint64 * 2),
    )


def _footprint(pid: int, resident: int) -> int:
    """macOS's own count, which leaves out mapped files. psutil has it only for root."""
    usage, ask = _MacUsage(), getattr(ctypes.CDLL(None), "proc_pid_rusage", None)
    is_known = ask is not None and ask(pid, 0, ctypes.byref(usage)) == 0
    return int(usage.phys_footprint) if is_known else resident


class Usage:
    """What another process takes. Once that has ended, its CPU time stays as it was last read."""

    def __init__(self, pid: int) -> None:
        self._seconds = 0.0
        self._process: psutil.Process | None = None
        with suppress(psutil.Error):
            self._process = psutil.Process(pid)

    def cpu_seconds(self) -> float:
        with suppress(psutil.Error):
            if self._process:
                self._seconds = sum(self._process.cpu_times()[:4])
        return self._seconds

    def private_bytes(self) -> int:
        """Mapped `.olean` files are shared between workers, so they do not count."""
        with suppress(psutil.Error):
            if self._process:
                info = self._process.memory_info()
                shared = getattr(info, "shared", None)
                return (
                    int(info.rss - shared)
                    if shared is not None
                    else _footprint(self._process.pid, info.rss)
                )
        return 0

    def exhausts_memory(self) -> bool:
        """Whether to end it before the system picks a process of its own choice to end."""
        return free_bytes() < _RESERVE_BYTES < self.private_bytes()

    def freeze(self) -> None:
        """For a process that is about to end, whose id may then be given to another."""
        self.cpu_seconds()
        self._process = None

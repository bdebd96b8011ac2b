"""How much memory and how many cores this process may use."""

import os
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")
_RESERVE_BYTES = 200 * 2**20


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def free_bytes() -> int:
    """What can still be allocated, within the container's limit if there is one."""
    free: int = psutil.virtual_memory().available
    try:
        limit = int((_CGROUP / "memory.max").read_text())
        usage = dict(line.split() for line in (_CGROUP / "memory.stat").read_text().splitlines())
        return min(free, limit - int(usage["anon"]))
    except (OSError, ValueError, KeyError):  # No cgroup, or the word "max" for no limit.
        return free


def private_bytes(process: psutil.Process) -> int:
    """Mapped `.olean` files are shared between workers, so they do not count."""
    try:
        info = process.memory_info()
    except psutil.Error:
        return 0
    return int(info.rss - getattr(info, "shared", 0))


def is_hogged_by(process: psutil.Process) -> bool:
    """Whether to end a worker before the system picks a process of its own choice to end."""
    return free_bytes() < _RESERVE_BYTES < private_bytes(process)

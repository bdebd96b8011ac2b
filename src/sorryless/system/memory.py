"""How much memory and how many cores this process may use."""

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

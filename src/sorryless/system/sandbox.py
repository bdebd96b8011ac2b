"""Confinement with bubblewrap, for workers and for coding agents."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from sorryless.errors import first_line
from sorryless.system import process

# What the system's loader needs to start the worker.
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/nix/store")

# There is no terminal among them, so nothing can be typed into the user's shell.
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")

_NAMESPACES = (
    "It needs user namespaces. On Ubuntu, give bwrap an AppArmor profile, or run "
    "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"
)


class Unconfined(Exception):
    """Why nothing can be confined on this machine, and what would mend that."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause)
        unconfined = f"{cause}, so proposed text runs unconfined, behind the judge's rule on syntax"
        self.warning = f"{unconfined}. {remedy}" if remedy else unconfined


@dataclass(frozen=True)
class Sandbox:
    """Inside it there is no network, and nothing but the `visible` paths, read-only."""

    bubblewrap: str
    visible: tuple[Path, ...]

    def shows(self, paths: Iterable[Path]) -> bool:
        return all(any(path.is_relative_to(own) for own in self.visible) for path in paths)

    def showing(self, paths: Iterable[Path]) -> "Sandbox":
        return replace(self, visible=(*self.visible, *(p for p in paths if not self.shows([p]))))

    def around_worker(self, argv: Sequence[str | Path], info_fd: int | None) -> list[str | Path]:
        """Bubblewrap writes the worker's process id to `info_fd`, for `confined_pid`."""
        flags = ["--unshare-all", "--as-pid-1", "--cap-drop", "ALL"]
        flags += ["--proc", "/proc", "--tmpfs", "/tmp", "--symlink", "/proc/self/fd", "/dev/fd"]
        for device in _DEVICES:
            flags += ["--dev-bind", device, device]
        for path in (*_LIBRARIES, *map(str, _outermost(self.visible))):
            flags += ["--ro-bind-try", path, path]
        for name in os.environ:
            if name != "PATH" and not name.startswith(("LEAN_", "LC_", "LD_")):
                flags += ["--unsetenv", name]
        if info_fd is not None:
            flags += ["--info-fd", str(info_fd)]
        return [self.bubblewrap, *flags, "--", *argv]

    def around_agent(self, argv: Sequence[str], project: Path) -> list[str]:
        """An agent needs its own login and the network. It only cannot change the project."""
        mounts = ["--dev-bind", "/", "/", "--ro-bind", str(project), str(project)]
        apart = ["--unshare-pid", "--proc", "/proc", "--cap-drop", "ALL"]
        return [self.bubblewrap, *mounts, *apart, "--", *argv]


def find_sandbox(toolchain: Path, project: Path) -> Sandbox:
    """Raises `Unconfined` if bubblewrap is missing, or the system does not let it work."""
    if sys.platform != "linux":
        raise Unconfined("bubblewrap is for Linux alone", "A Linux container can have it")
    if (bubblewrap := shutil.which("bwrap")) is None:
        raise Unconfined("bubblewrap is not installed", "Install your system's package of it")
    searched = [Path(p).absolute() for p in os.environ.get("LEAN_PATH", "").split(os.pathsep) if p]
    sandbox = Sandbox(bubblewrap, (toolchain, toolchain.resolve()))
    _try_out(sandbox, toolchain / "bin" / "lean")
    return replace(sandbox, visible=(*sandbox.visible, project, *searched))


@cache
def _try_out(sandbox: Sandbox, lean: Path) -> None:
    trial = process.run(sandbox.around_worker([lean, "--version"], None), cwd=lean.parent)
    if trial.returncode != 0:
        raise Unconfined(f"bubblewrap does not work here ({first_line(trial.stderr)})", _NAMESPACES)


def confined_pid(info_fd: int) -> int | None:
    """None if bubblewrap failed before it started anything."""
    with os.fdopen(info_fd, "rb") as info:
        text = info.read()
    return int(json.loads(text)["child-pid"]) if text else None


def _outermost(paths: Iterable[Path]) -> list[Path]:
    """A mount inside another is needless, and fails where it falls on a symlink."""
    unique = set(paths)
    return sorted(path for path in unique if unique.isdisjoint(path.parents))

"""Finding a Lean toolchain, and checking it against a project's pin."""

import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import platformdirs

from sorryless.errors import EnvironmentFault, InputError
from sorryless.system import process

TESTED_VERSION = "4.33.0"


class NoLean(EnvironmentFault):
    def __init__(self) -> None:
        super().__init__("no Lean found: run `sorryless setup`, or name a toolchain with --lean")


@dataclass(frozen=True)
class Toolchain:
    """An installed Lean. `origin` says how it was found."""

    root: Path
    version: str
    commit: str
    origin: str

    @property
    def lean(self) -> Path:
        return self.root / "bin" / "lean"

    @property
    def lake(self) -> Path:
        return self.root / "bin" / "lake"

    @property
    def env(self) -> dict[str, str]:
        path = os.pathsep.join([str(self.root / "bin"), os.environ.get("PATH", os.defpath)])
        # With its artifact cache on, Lake would leave out of the build folder what we read there.
        return {"PATH": path, "LEAN_SYSROOT": str(self.root), "LAKE_RESTORE_ARTIFACTS": "true"}

    def satisfies(self, pin: str | None) -> bool:
        """A pin that names no version, such as `stable`, cannot be checked and is let through."""
        wanted = re.search(r"(\d+\.\d+\.\d+\S*|nightly-\d\S*)$", pin or "")
        return wanted is None or wanted[1] == self.version or self.version.endswith("-" + wanted[1])


def installed_root() -> Path:
    """Where `sorryless setup` puts Lean."""
    return platformdirs.user_data_path("sorryless") / f"lean-{TESTED_VERSION}"


def read_pin(root: Path) -> str | None:
    try:
        return (root / "lean-toolchain").read_text("utf-8-sig", "replace").strip() or None
    except FileNotFoundError:
        return None


def find_toolchain(chosen: Path | None = None, project: Path | None = None) -> Toolchain:
    """The user's choice, or else the first of elan's, PATH's and ours that fits the pin."""
    pin = read_pin(project) if project else None
    if chosen is not None:
        toolchain = _probe(chosen.expanduser().absolute(), "--lean or SORRYLESS_LEAN")
        if toolchain is None:
            raise EnvironmentFault(f"no Lean in {chosen}: expected a working bin/lean there")
        found = [toolchain]
    else:
        found = []
        for root, origin in _places(pin):
            if toolchain := _probe(root, origin):
                found.append(toolchain)
                if toolchain.satisfies(pin):
                    break
    if not found:
        raise NoLean
    if not found[-1].satisfies(pin):
        raise InputError(
            f"lean-toolchain pins {pin}, but the Lean found is {found[0].version} "
            f"({found[0].root}): install the pinned toolchain, or name it with --lean"
        )
    return found[-1]


def _places(pin: str | None) -> Iterator[tuple[Path, str]]:
    elan_home = Path(os.environ.get("ELAN_HOME") or Path.home() / ".elan")
    # Elan would download a toolchain that it is asked for, so its folder is read instead.
    if pin:
        yield elan_home / "toolchains" / pin.replace("/", "--").replace(":", "---"), "elan"
    elan = shutil.which("elan") or shutil.which("elan", path=elan_home / "bin")
    if elan and (found := process.run([elan, "which", "lean"], cwd=Path("/"))).returncode == 0:
        yield Path(found.stdout.strip()).parent.parent, "elan"
    lean = shutil.which("lean")
    if lean and ((root := Path(lean).resolve().parent.parent) / "lib" / "lean").is_dir():
        yield root, "PATH"
    elif lean and not (elan and Path(lean).samefile(elan)):  # It is a wrapper.
        found = process.run([lean, "--print-prefix"], cwd=Path("/"))
        if found.returncode == 0:
            yield Path(found.stdout.strip()), "PATH"
    yield installed_root(), "sorryless setup"


def _probe(root: Path, origin: str) -> Toolchain | None:
    lean = root / "bin" / "lean"
    if not os.access(lean, os.X_OK):
        return None
    banner = _banner(lean, lean.stat().st_mtime_ns)
    version = re.search(r"version ([^\s,]+)", banner)
    commit = re.search(r"commit (\w+)", banner)
    return Toolchain(root, version[1], commit[1] if commit else "", origin) if version else None


@cache
def _banner(lean: Path, _modified: int) -> str:
    return process.run([lean, "--version"]).stdout

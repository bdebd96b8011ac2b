"""Finding a Lean toolchain that fits a project's pin, or installing conda-forge's."""

import asyncio
import os
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import starmap
from pathlib import Path

import platformdirs
from filelock import FileLock

from sorryless.errors import EnvironmentFault, InputError, first_line
from sorryless.system import process

TESTED_VERSION = "4.33.0"

_CHOSEN = "--lean or SORRYLESS_LEAN"
_GIGABYTES_INSTALLED = 3.7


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


def find_toolchain(
    chosen: Path | None = None, project: Path | None = None, *, ignores_pin: bool = False
) -> Toolchain:
    """The user's choice, or else the first of elan's, PATH's and ours that fits the pin.

    With `ignores_pin`, it is the first of them if none fits.
    """
    pin = read_pin(project) if project else None
    places = [(chosen.expanduser().absolute(), _CHOSEN)] if chosen else _places(pin)
    misfits = []
    for toolchain in filter(None, starmap(_probe, places)):
        if toolchain.satisfies(pin):
            return toolchain
        misfits.append(toolchain)
    if misfits and ignores_pin:
        return misfits[0]
    if misfits:
        raise InputError(
            f"lean-toolchain pins {pin}, but the Lean found is {misfits[0].version} "
            f"({misfits[0].root}): install the pinned toolchain, name it with --lean, "
            "or pass --ignore-pin"
        )
    if chosen:
        raise EnvironmentFault(f"no Lean in {chosen}: expected a working bin/lean there")
    raise NoLean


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


def install_lean(say: Callable[[str], None]) -> Path:
    """Installs the tested version of Lean and returns its root."""
    root = installed_root()
    root.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(root.parent / "install.lock"):
        if (root / "bin" / "lean").exists():
            return root
        # The packages are unpacked here and linked into a staging folder, which is renamed last:
        # an install that is cut short is then never mistaken for a toolchain.
        packages, staging = root.parent / "packages", root.parent / "staging"
        shutil.rmtree(staging, ignore_errors=True)
        try:
            asyncio.run(_install(staging, root, packages, say))
        except Exception as error:  # py-rattler's errors share no base class.
            raise EnvironmentFault(f"cannot install Lean: {first_line(str(error))}") from error
        shutil.rmtree(root, ignore_errors=True)
        staging.rename(root)
        shutil.rmtree(packages, ignore_errors=True)
    return root


async def _install(staging: Path, root: Path, packages: Path, say: Callable[[str], None]) -> None:
    import rattler

    say(f"Looking up Lean {TESTED_VERSION} on conda-forge")
    records = await rattler.solve(
        ["conda-forge"],
        [f"lean4 =={TESTED_VERSION}"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    say(f"Downloading {megabytes:.0f} MB, about {_GIGABYTES_INSTALLED} GB on disk, into {root}")
    await rattler.install(
        records, staging, cache_dir=packages, alternative_target_prefix=root, show_progress=True
    )

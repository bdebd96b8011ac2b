"""Finding a Lean toolchain that fits a project's pin, or installing conda-forge's."""

import asyncio
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import starmap
from pathlib import Path

import platformdirs
from filelock import FileLock

from sorryless.errors import EnvironmentFault, InputError, first_line
from sorryless.lean import elan
from sorryless.system import process

TESTED_VERSION = "4.33.0"

_READ_RELEASES = range(24, 38)
_CHOSEN = "--lean or SORRYLESS_LEAN"
_GIGABYTES_INSTALLED = 3.7


class NoLean(EnvironmentFault):
    def __init__(self) -> None:
        super().__init__("no Lean found: run `sorryless setup`, or name a toolchain with --lean")


class WrongLean(InputError):
    """There is a Lean, and it is not the pinned one."""


@dataclass(frozen=True)
class Toolchain:
    """An installed Lean. `origin` says how it was found."""

    root: Path
    version: str
    commit: str
    origin: str
    elan_name: str = ""
    unmet: elan.Pin | None = None
    """The pin that it does not fit, and is used in spite of."""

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
        env = {"PATH": path, "LEAN_SYSROOT": str(self.root), "LAKE_RESTORE_ARTIFACTS": "true"}
        # Lake finds that cache through these, which elan would set.
        through_elan = {"ELAN_HOME": str(elan.home()), "ELAN_TOOLCHAIN": self.elan_name}
        return env | through_elan if self.elan_name else env

    @property
    def evidence(self) -> str:
        """How well we know this release. `docs/versions.md` has the details."""
        if self.version == TESTED_VERSION:
            return "Sorryless has been run with it"
        minor = re.match(r"4\.(\d+)\.", self.version)
        if minor and int(minor[1]) in _READ_RELEASES:
            return f"Sorryless was written for it by reading, and run only with {TESTED_VERSION}"
        return f"it is unknown to Sorryless, which has been run with {TESTED_VERSION}"

    def satisfies(self, pin: str | None) -> bool:
        return fits(self.version, pin)


def installed_root() -> Path:
    """Where `sorryless setup` puts Lean."""
    return platformdirs.user_data_path("sorryless") / f"lean-{TESTED_VERSION}"


def find_toolchain(
    chosen: Path | None = None, folder: Path | None = None, *, ignores_pin: bool = False
) -> Toolchain:
    """The user's choice, or elan's for the folder, or else the first that fits its pin.

    With `ignores_pin`, it is the first of all if none fits.
    """
    pin = elan.pin_for(folder) if folder else None
    if pin and not chosen and (own := _of_elan(pin)):
        return own
    found = [_probe(chosen.expanduser().absolute(), _CHOSEN)] if chosen else _others()
    misfits = []
    for toolchain in filter(None, found):
        if pin is None or toolchain.satisfies(pin.name):
            return toolchain
        misfits.append(toolchain)
    if misfits and ignores_pin:
        return replace(misfits[0], unmet=pin)
    if misfits:
        raise WrongLean(
            f"{pin}, but the Lean found is {misfits[0].version} ({misfits[0].root}): "
            f"{remedy(pin)}, name it with --lean, or pass --ignore-pin"
        )
    if chosen:
        raise EnvironmentFault(f"no Lean in {chosen}: expected a working bin/lean there")
    raise NoLean


def remedy(pin: elan.Pin | None) -> str:
    command = f"run `elan toolchain install {pin.name if pin else 'stable'}`"
    return command if elan.program() else f"install elan and {command}"


def fits(version: str, pin: str | None) -> bool:
    """A pin that names no version, such as `stable`, cannot be checked and is let through."""
    wanted = re.search(r"(\d+\.\d+\.\d+\S*|nightly-\d\S*)$", pin or "")
    return wanted is None or wanted[1] == version or version.endswith("-" + wanted[1])


def built_by(olean: Path) -> str | None:
    """The commit of the Lean that wrote it. Lake builds again whatever another has built."""
    with suppress(OSError), olean.open("rb") as file:
        if found := re.match(rb"olean.{35}([0-9a-f]{40})", file.read(80), re.DOTALL):
            return found[1].decode()
    return None


def _of_elan(pin: elan.Pin | None) -> Toolchain | None:
    if (found := elan.installed(pin) if pin else None) is None:
        return None
    toolchain = _probe(found[0], "elan")
    return replace(toolchain, elan_name=found[1]) if toolchain else None


def _others() -> Iterator[Toolchain | None]:
    yield _of_elan(elan.default())
    yield from starmap(_probe, _places())


def _places() -> Iterator[tuple[Path, str]]:
    proxied = elan.program()
    lean = shutil.which("lean")
    if lean and ((root := Path(lean).resolve().parent.parent) / "lib" / "lean").is_dir():
        yield root, "PATH"
    elif lean and not (proxied and Path(lean).samefile(proxied)):  # It is a wrapper.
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

"""Which toolchain elan gives a folder.

Elan downloads a toolchain that it is asked about and lacks, and looks a channel up on the network.
So its rules are applied here to its own files, and a test holds them to `elan which lean`.
"""

import os
import re
import shutil
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PIN_FILE = "lean-toolchain"
_ORIGIN = "leanprover/lean4"
_CHANNELS = {
    "stable": re.compile(r"v\d+\.\d+\.\d+"),
    "beta": re.compile(r"v\d+\.\d+\.\d+-\w+"),
    "nightly": re.compile(r"nightly-[\d-]+"),
}


@dataclass(frozen=True)
class Pin:
    """A toolchain's name, and what has chosen it. A relative path in it starts at `folder`."""

    name: str
    source: str = PIN_FILE
    folder: Path = Path("/")

    def __str__(self) -> str:
        return f"{self.source} pins {self.name}"


def home() -> Path:
    return Path(os.environ.get("ELAN_HOME") or Path.home() / ".elan")


def program() -> str | None:
    return shutil.which("elan") or shutil.which("elan", path=home() / "bin")


def pin_for(folder: Path) -> Pin | None:
    """The variable comes first, and then the nearest override or file from the folder upwards."""
    if name := os.environ.get("ELAN_TOOLCHAIN"):
        return Pin(name, "ELAN_TOOLCHAIN", folder)
    overrides = _settings().get("overrides", {})
    for place in (real := folder.resolve(), *real.parents):
        if name := overrides.get(str(place)):
            return Pin(str(name), "an override of elan", place)
        with suppress(OSError):
            if lines := (place / PIN_FILE).read_text("utf-8-sig", "replace").strip().splitlines():
                return Pin(lines[0].strip(), PIN_FILE, place)
    return None


def default() -> Pin | None:
    name = _settings().get("default_toolchain")
    return Pin(str(name), "elan's default") if name else None


def installed(pin: Pin) -> tuple[Path, str] | None:
    """Its root and its full name. A channel is the newest of its releases that is there."""
    if "\0" in pin.name:
        return None
    if os.path.isfile(pin.folder / pin.name / "bin" / "lean"):  # noqa: PTH113 - it never raises.
        return pin.folder / pin.name, pin.name
    origin, _, release = pin.name.rpartition(":")
    origin = origin or _ORIGIN
    if release.startswith("nightly") and not origin.endswith("-nightly"):
        origin += "-nightly"
    tag = f"v{release}" if release[:1].isdigit() else release
    there = {_name_of(root): root for root in (home() / "toolchains").glob("*")}
    names = [release] if release in there and there[release].is_symlink() else []
    names += [f"{origin}:{tag}", pin.name]
    if channel := _CHANNELS.get(release):
        own = (n for n in there if channel.fullmatch(n.removeprefix(f"{origin}:")))
        names += sorted(own, key=lambda n: [*map(int, re.findall(r"\d+", n))], reverse=True)
    return next(((there[name], name) for name in names if name in there), None)


def _name_of(root: Path) -> str:
    return root.name.replace("---", ":").replace("--", "/")


def _settings() -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return tomllib.loads((home() / "settings.toml").read_text("utf-8"))
    return {}

"""Installing conda-forge's Lean, for a machine that has none."""

import asyncio
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from sorryless.errors import EnvironmentFault, first_line
from sorryless.lean.toolchain import TESTED_VERSION, installed_root

_GIGABYTES_INSTALLED = 3.7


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

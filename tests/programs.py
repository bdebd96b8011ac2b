"""Programs that some tests need and that Sorryless does not install.

`python tests/programs.py PACKAGE PROGRAM` installs one, and prints the folder of all its programs.
"""

import asyncio
import sys
from pathlib import Path

import rattler
from filelock import FileLock

from sorryless.settings import cache_folder


def from_conda_forge(package, program):
    """A folder that holds the program alone. It is installed the first time."""
    root = cache_folder() / "test-programs" / package
    root.mkdir(parents=True, exist_ok=True)
    link = root / "alone" / program
    with FileLock(root / "install.lock"):
        if not link.exists():
            asyncio.run(_install(package, root))
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(Path("..", "prefix", "bin", program))
    return link.parent


async def _install(package, root):
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=machine)
    await rattler.install(records, root / "prefix", root / "packages", show_progress=False)


if __name__ == "__main__":
    print(from_conda_forge(*sys.argv[1:]).parent / "prefix" / "bin")

"""Programs that some tests need and that Sorryless does not install.

`python tests/programs.py PACKAGE PROGRAM` installs one, and prints the folder of all its programs.
"""

import asyncio
import shutil
import subprocess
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


def from_debian(package):
    """The folder of its programs: the machine's own, or else unpacked without being installed."""
    if found := shutil.which(package):
        return Path(found).parent
    root = cache_folder() / "test-programs" / package
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / "install.lock"):
        if not (root / "usr" / "bin" / package).exists():
            (root / "lists" / "partial").mkdir(parents=True, exist_ok=True)
            apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={root / 'lists'}"]
            apt += ["-o", f"Dir::Cache={root}", "-o", "APT::Sandbox::User=root"]
            if subprocess.run(["apt-get", "-qq", "download", package], cwd=root).returncode:
                subprocess.run([*apt, "update"], check=True)
                subprocess.run([*apt, "download", package], cwd=root, check=True)
            subprocess.run(["dpkg", "-x", next(root.glob("*.deb")), root], check=True)
    return root / "usr" / "bin"


async def _install(package, root):
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=machine)
    await rattler.install(records, root / "prefix", root / "packages", show_progress=False)


if __name__ == "__main__":
    print(from_conda_forge(*sys.argv[1:]).parent / "prefix" / "bin")

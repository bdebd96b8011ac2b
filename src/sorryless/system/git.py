"""Asking git about the sources."""

from pathlib import Path

from sorryless.errors import EnvironmentFault
from sorryless.system import process


def ask_git(root: Path, *args: str) -> str | None:
    """What it prints. None if it fails, or is not installed."""
    try:
        done = process.run(["git", *args], cwd=root)
    except EnvironmentFault:
        return None
    return done.stdout if done.returncode == 0 else None

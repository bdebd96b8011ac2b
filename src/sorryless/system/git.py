"""Asking git about the sources and their revisions."""

import os
from pathlib import Path

from sorryless.errors import EnvironmentFault, InputError
from sorryless.system import process


def ask_git(root: Path, *args: str) -> str | None:
    """What it prints. None if it fails, or is not installed."""
    try:
        done = process.run(["git", *args], cwd=root)
    except EnvironmentFault:
        return None
    return done.stdout if done.returncode == 0 else None


def repository_of(root: Path) -> Path | None:
    return next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)


def prefix_of(root: Path) -> str:
    """What goes before a name in the project to make it one in the repository."""
    return "".join(f"{part}/" for part in root.relative_to(repository_of(root) or root).parts)


def visible_files(root: Path, pattern: str) -> list[str] | None:
    """The files that git has or would add. None outside a repository."""
    flags = "-z", "--cached", "--others", "--exclude-standard"
    listed = ask_git(root, "ls-files", *flags, "--", pattern) if repository_of(root) else None
    return None if listed is None else sorted(filter(None, set(listed.split("\0"))))


class Revision:
    """A commit of the project's repository. Names of files are relative to the project's root."""

    def __init__(self, root: Path, name: str) -> None:
        found = ask_git(root, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        if found is None:
            advice = "a shallow clone must fetch it"
            raise InputError(f"--since {name}: git has no such revision here; {advice}")
        self.root, self.name, self.commit = root, name, found.strip()

    def text(self, name: str) -> str | None:
        """None if the revision has no such file. If it has, a failure to read it is a fault."""
        if not self._must("ls-tree", self.commit, "--", name):
            return None
        return self._must("cat-file", "blob", f"{self.commit}:./{name}").removeprefix("\ufeff")

    def changed_files(self) -> list[str]:
        """The files that differ in the work tree, and those that git does not have yet.

        Those of the repository that are outside the project start with `..`.
        """
        top = self._must("rev-parse", "--show-toplevel").removesuffix("\n")
        flags = "-z", "--name-only", "--no-renames", "--no-relative"
        listed = self._must("diff", *flags, self.commit, "--")
        listed += self._must("-C", top, "ls-files", "-z", "--others", "--exclude-standard")
        names = filter(None, set(listed.split("\0")))
        return sorted(os.path.relpath(Path(top, name), self.root) for name in names)

    def _must(self, *args: str) -> str:
        if (output := ask_git(self.root, "--literal-pathspecs", *args)) is None:
            raise EnvironmentFault(f"`git {' '.join(args)}` fails in {self.root}")
        return output

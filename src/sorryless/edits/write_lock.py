"""The lock by which runs on different files keep out of each other's audits."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sorryless.lean.lake import state_folder
from sorryless.project.workspace import Workspace
from sorryless.results import Progress
from sorryless.system.locks import locked


class WriteLock:
    """It is held for each write, and for the whole of an audit. Its holder may take it again.

    With no `root` nothing is written, and so nothing is waited for.
    """

    def __init__(self, root: Path | None) -> None:
        self._root = root
        self._is_held = False

    @contextmanager
    def held(self, workspace: Workspace) -> Iterator[None]:
        if self._root is None or self._is_held:
            yield
            return
        say = partial(workspace.listener, Progress("Waiting for the audit of another run"))
        with locked(state_folder(self._root) / "write.lock", workspace.deadline, on_wait=say):
            self._is_held = True
            try:
                yield
            finally:
                self._is_held = False

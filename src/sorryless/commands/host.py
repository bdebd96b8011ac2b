"""How a command gets its host, and what it does before anything else."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from sorryless.errors import EnvironmentFault
from sorryless.lean.lake import STATE_FOLDER
from sorryless.options import settings_in
from sorryless.project.host import Host
from sorryless.project.workspace import Workspace
from sorryless.settings import load_settings
from sorryless.store import database
from sorryless.store.ledger import RunInProgress
from sorryless.store.writes import WriteLog
from sorryless.system.locks import is_locked

_KEPT: ContextVar[Host | None] = ContextVar("host", default=None)


@contextmanager
def keep_warm(host: Host | None = None) -> Iterator[Host]:
    """Calls made within the block share one host, so Lean stays warm from each to the next."""
    with nullcontext(host) if host else current_host() as host:
        token = _KEPT.set(host)
        try:
            yield host
        finally:
            _KEPT.reset(token)


@contextmanager
def current_host() -> Iterator[Host]:
    """The one that is kept warm, or else one for this block alone."""
    kept = _KEPT.get()
    with nullcontext(kept) if kept else Host() as host:
        yield host


def workspace_on(host: Host, root: Path, options: Mapping[str, Any]) -> Workspace:
    return host.workspace(root, load_settings(root, settings_in(options)), options.get("progress"))


@contextmanager
def open_workspace(root: Path, options: Mapping[str, Any]) -> Iterator[Workspace]:
    """For a command that is no run."""
    with current_host() as host:
        finish_audits(workspace := workspace_on(host, root, options))
        yield workspace


def finish_audits(workspace: Workspace) -> None:
    """Audits what a command wrote before it was cut short, unless a live one is about to."""
    if _has_unaudited(folder := workspace.root / STATE_FOLDER):
        # Most commands never get here, and should not wait for these imports.
        from sorryless.edits.turn import TURN_LOCK, turn
        from sorryless.store.store import Store

        if not is_locked(folder / TURN_LOCK):
            with suppress(RunInProgress), Store(folder) as store, turn(workspace, store, ()):
                workspace.catch_up()


def _has_unaudited(folder: Path) -> bool:
    """A damaged store is reported by the commands that need it."""
    with suppress(EnvironmentFault):
        if (folder / database.FILE).exists():
            with closing(database.Database(folder)) as opened:
                return bool(WriteLog(opened).unaudited())
    return False

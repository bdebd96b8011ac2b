"""The page about the plan, as text or served live."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sorryless.commands.status import store_around
from sorryless.options import PathLike
from sorryless.report.page.content import page, state_of
from sorryless.report.page.server import PageServer


def report_html(path: PathLike = ".") -> str:
    """One self-contained page: the plan graph, each node, the progress, the jobs and questions."""
    return page(_page_state(path))


@contextmanager
def watch(path: PathLike = ".", *, port: int = 0) -> Iterator[str]:
    """Serves that page on loopback, live, for the length of the block. It gives the address."""
    _page_state(path)  # A place that is wrong is refused before anything is served.
    with PageServer(port, partial(_page_state, path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()


def _page_state(path: PathLike) -> str:
    with store_around(path) as store:
        folder = store.database.folder
        return state_of(store, (folder.parent if folder else Path(path).resolve()).name)

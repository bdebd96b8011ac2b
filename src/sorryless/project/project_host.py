"""What stays warm between requests on one project."""

import threading
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from sorryless.deadline import Deadline
from sorryless.lean.build import ensure_worker
from sorryless.lean.document import Document, Stamp, stamp_of
from sorryless.lean.lake import Project
from sorryless.lean.toolchain import Toolchain
from sorryless.lean.wire import Header
from sorryless.lean.worker_process import WorkerProcess
from sorryless.project.files import Files
from sorryless.project.modules import ImportGraph
from sorryless.project.pool import Pool
from sorryless.project.snapshot import Snapshot
from sorryless.results import Listener, Progress
from sorryless.settings import Settings
from sorryless.system.interpreters import Interpreters
from sorryless.system.memory import usable_cores
from sorryless.system.sandbox import Sandbox, Unconfined, find_sandbox

Setups = dict[tuple[Path, str], Document]
"""By a file and the key of its header, an earlier version of it, which has Lake's setup."""


class ProjectHost:
    """The files and the workers of one project, with what has been read of them.

    It holds no settings, deadline or listener. Those belong to a request's `Workspace`.
    """

    def __init__(
        self,
        root: Path,
        toolchain: Toolchain,
        settings: Settings,
        interpreters: Interpreters,
        say: Callable[[str], None],
        *,
        builds: bool = True,
    ) -> None:
        self.binary = ensure_worker(toolchain, say)
        self.project = Project(root, toolchain, builds=builds, fetches=settings.fetch_cache)
        self.files = Files(root)
        self.interpreters = interpreters
        self.sandbox: Sandbox | None = None
        self._unconfined: str | None = None
        try:
            if settings.confine:
                self.sandbox = find_sandbox(toolchain.root, root).showing([self.binary])
        except Unconfined as error:
            self._unconfined = f"warning: {error.warning}"
        most_bytes = settings.max_memory and settings.max_memory * 2**20
        self.pool = Pool(self.start_worker, settings.jobs or usable_cores(), most_bytes=most_bytes)
        self.setups: Setups = {}
        self.snapshots: dict[Path, Snapshot] = {}
        """The last of each file."""
        self._headers: dict[Path, tuple[Stamp, Header]] = {}
        self._graph: ImportGraph | None = None
        self._stamps = self.files.stamps()
        self._widening = threading.Lock()

    def start_worker(self) -> WorkerProcess:
        return WorkerProcess(self.binary, self.project.toolchain, self.project.root, self.sandbox)

    def warn_if_unconfined(self, listener: Listener) -> None:
        """Before a model's text is run. It is said once, and not where `confine` is off."""
        if warning := self._unconfined:
            self._unconfined = None
            listener(Progress(warning, is_news=True))

    def confined(self, argv: list[str]) -> list[str]:
        """An agent's command, so changed that it cannot write to the project, if that can be."""
        return self.sandbox.around_agent(argv, self.project.root) if self.sandbox else argv

    def admit(self, folders: Iterable[Path]) -> None:
        """Lets the workers that start from now on see these, such as a document's artifacts."""
        with self._widening:
            self.sandbox = self.sandbox and self.sandbox.showing(folders)

    @property
    def graph(self) -> ImportGraph:
        if self._graph is None:
            self._graph = ImportGraph(self.project.modules, self.saved_header)
        return self._graph

    def saved_header(self, path: Path) -> Header | None:
        """That of the file on disk, which is the one that Lake sees."""
        stamp = stamp_of(path)
        if path not in self._headers or self._headers[path][0] != stamp:
            try:
                text = path.read_text("utf-8-sig", "replace")
            except OSError:
                return None
            header = self.pool.ask(lambda session: session.header(text), None, Deadline())
            self._headers[path] = stamp, header
        return self._headers[path][1]

    def catch_up(self, setups: Setups) -> None:
        """Takes in what has changed on disk. Only the workers that import any of it are ended."""
        old, self._stamps = self._stamps, self.files.stamps()
        changed = self.files.changes(old, self._stamps)
        has_new_pins = not changed.isdisjoint(self.files.pins)
        if has_new_pins or old.keys() != self._stamps.keys():
            was = self.project
            self.project = Project(was.root, was.toolchain, builds=was.builds, fetches=was.fetches)
        if changed:
            self._graph = None
        stamp = cache(stamp_of)

        def is_stale(document: Document | None) -> bool:
            beneath = document.beneath if document else {}
            return has_new_pins or any(stamp(path) != then for path, then in beneath.items())

        self.pool.retire(is_stale)
        for known in (self.setups, setups):
            for key in [key for key, document in known.items() if is_stale(document)]:
                del known[key]

"""A project with its workers: its import graph, its built modules, and snapshots of its files."""

import graphlib
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from sorryless.deadline import Deadline
from sorryless.errors import InputError, first_line
from sorryless.lean.build import ensure_worker
from sorryless.lean.connection import Connection, WorkerFault, WorkerRefused
from sorryless.lean.lake import Project, is_lake_root
from sorryless.lean.session import Document, Session
from sorryless.lean.toolchain import find_toolchain
from sorryless.lean.wire import Declaration, Header, Scan
from sorryless.premises.index import Index
from sorryless.project.pool import Pool
from sorryless.project.snapshot import Snapshot, keyed
from sorryless.results import Listener, Progress
from sorryless.settings import Settings
from sorryless.source.text import SourceText
from sorryless.store.memory import Memory
from sorryless.system.memory import usable_cores
from sorryless.system.sandbox import Sandbox, Unconfined, find_sandbox

T = TypeVar("T")
R = TypeVar("R")

_MOST_TRIES = 4


class Workspace:
    def __init__(self, root: Path, settings: Settings, listener: Listener) -> None:
        self.root = root
        self.settings = settings
        self.listener = listener
        self.deadline = Deadline()
        """Bounds every wait. It can be replaced while no worker is running."""
        toolchain = find_toolchain(settings.lean, root if is_lake_root(root) else None)
        self.binary = ensure_worker(toolchain, lambda text: listener(Progress(text, is_news=True)))
        self.project = Project(root, toolchain)
        self.sandbox: Sandbox | None = None
        if settings.confine:
            with suppress(Unconfined):
                self.sandbox = find_sandbox(toolchain.root, root).showing([self.binary])
        most_bytes = settings.max_memory and settings.max_memory * 2**20
        self.pool = Pool(self.connect, settings.jobs or usable_cores(), most_bytes=most_bytes)
        self.index = Index(toolchain)
        self.memory: Memory | None = None
        """Where surveys are kept, so that the next run need not elaborate unchanged files."""
        self._setups: dict[tuple[Path, str], Mapping[str, Any]] = {}
        self._widening = threading.Lock()

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.pool.drain()
        self.index.close()

    def connect(self) -> Connection:
        toolchain = self.project.toolchain
        return Connection(self.binary, toolchain, self.root, self.deadline, self.sandbox)

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def refresh(self, deadline: Deadline | None = None) -> None:
        """Ends the workers, so that imports can be built again and later ones see the result."""
        self.pool.drain()
        self._setups.clear()
        self.deadline = deadline or self.deadline

    def ask(self, question: Callable[[Session], R], document: Document | None = None) -> R:
        """Asks a worker, and another if that one is killed."""
        for _ in range(_MOST_TRIES - 1):
            try:
                with self.pool.lease(document) as session:
                    return question(session)
            except WorkerRefused:
                raise
            except WorkerFault:
                continue
        with self.pool.lease(document) as session:
            return question(session)

    @contextmanager
    def working(self, document: Document, deadline: Deadline) -> Iterator[Session]:
        """A worker with no saved goals, whose waits end at a job's own deadline."""
        with self.pool.lease(document) as session:
            session.deadline = deadline
            try:
                session.release()
                yield session
            finally:
                session.deadline = None

    def confined(self, argv: list[str]) -> list[str]:
        """An agent's command, so changed that it cannot write to the project, if that can be."""
        return self.sandbox.around_agent(argv, self.root) if self.sandbox else argv

    def header(self, text: str) -> Header:
        return self.ask(lambda session: session.header(text))

    def document(self, path: Path, text: str) -> Document:
        header = self.header(text)
        if header.errors:
            error = header.errors[0]
            raise InputError(f"syntax error on line {error.line}: {first_line(error.text)}")
        if (path, header.key) not in self._setups:
            self._setups[path, header.key] = self.project.setup(path, self.deadline)
        document = Document(path, text, header, self._setups[path, header.key], self.module_names)
        self.admit(document)
        return document

    def admit(self, document: Document) -> None:
        """Lets the workers that start from now on see the document's imports."""
        with self._widening:
            self.sandbox = self.sandbox and self.sandbox.showing(document.artifacts)

    def snapshot(self, path: Path, source: SourceText, *, is_audit: bool = False) -> Snapshot:
        document = self.document(path, source.text)
        key = f"{self.binary.parent.name} {document.digest()}"
        found = self.memory.survey(self.name(path), key) if self.memory and not is_audit else None
        if found is not None:
            return Snapshot(source, document, keyed(found))

        def read(session: Session) -> Snapshot:
            snapshot = Snapshot(source, document, keyed(_surveyed(session)))
            # Later the file may no longer be open anywhere, and would be elaborated again.
            holed = (d for d in snapshot.declarations.values() if d.has_holes and not is_audit)
            snapshot.bases.update((d.command, session.basis(d)) for d in holed)
            return snapshot

        snapshot = self.ask(read, document)
        if self.memory:
            self.memory.keep_survey(self.name(path), key, [*snapshot.declarations.values()])
        return snapshot

    def quick_snapshot(self, path: Path, source: SourceText) -> Snapshot:
        """For verdicts alone: the file's theorems look open, as their proofs have not been run."""
        document = replace(self.document(path, source.text), defers_proofs=True)
        snapshot = Snapshot(source, document, keyed(self.ask(_surveyed, document)))
        # An error may come of a missing proof, and may change what later statements mean.
        return self.snapshot(path, source) if snapshot.has_errors else snapshot

    def basis(self, snapshot: Snapshot, declaration: Declaration) -> dict[str, str]:
        if declaration.command in snapshot.bases:
            return snapshot.bases[declaration.command]
        return self.ask(lambda session: session.basis(declaration), snapshot.document)

    def scan(self, path: Path) -> Scan | None:
        olean = self.project.modules[path].olean
        if not olean.exists():  # Lake can be told to keep its artifacts in a cache elsewhere.
            return None
        return self.ask(lambda session: session.scan(olean))

    def build(self, paths: Collection[Path]) -> set[Path]:
        """Has Lake build those of the files that are modules. Returns the ones that built."""
        wanted = {path for path in paths if path in self.project.modules}
        if self.project.build(sorted(wanted), self.deadline) is None:
            return wanted
        # Lake removes the output of a module that fails, but not that of its dependents.
        missing = {p for p, module in self.project.modules.items() if not module.olean.exists()}
        return wanted - self.downstream(missing)

    def downstream(self, paths: Iterable[Path]) -> set[Path]:
        """The files, and every module that imports one of them."""
        found = set(paths)
        for path in self.import_order:
            if self.imports[path] & found:
                found.add(path)
        return found

    def upstream(self, paths: Iterable[Path]) -> set[Path]:
        """The modules, and every one of the project's that they import."""
        pending = list(found := set(paths))
        while pending:
            pending += (new := self.imports[pending.pop()] - found)
            found |= new
        return found

    def in_parallel(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        with self.threads() as threads:
            return list(threads.map(work, items))

    @contextmanager
    def threads(self, more: int = 0) -> Iterator[ThreadPoolExecutor]:
        """One thread for each worker. Threads only wait on Lean, so they share a core well."""
        threads = ThreadPoolExecutor(self.pool.jobs + more)
        try:
            yield threads
        except KeyboardInterrupt:
            self.deadline.interrupt()
            raise
        finally:
            threads.shutdown(cancel_futures=True)

    @cached_property
    def module_names(self) -> tuple[str, ...]:
        return tuple(module.name for module in self.project.modules.values())

    @cached_property
    def imports(self) -> dict[Path, set[Path]]:
        """For each module, the modules of the project that it imports."""
        paths = {module.name: path for path, module in self.project.modules.items()}
        return {
            path: {paths[n] for n in names if n in paths} for path, names in self.headers.items()
        }

    @cached_property
    def headers(self) -> dict[Path, tuple[str, ...]]:
        """For each module, the names of all that it imports."""

        def imported(path: Path) -> tuple[str, ...]:
            try:
                return self.header(path.read_text("utf-8-sig", "replace")).imports
            except OSError:
                return ()

        return {path: imported(path) for path in self.project.modules}

    @cached_property
    def import_order(self) -> list[Path]:
        try:
            graph = {path: sorted(imports) for path, imports in self.imports.items()}
            return list(graphlib.TopologicalSorter(graph).static_order())
        except graphlib.CycleError:  # Lake reports it, for the modules that it concerns.
            return list(self.imports)


def _surveyed(session: Session) -> list[Declaration]:
    try:
        session.load()
    except WorkerRefused as error:
        raise InputError(f"an import does not load: {error}") from None
    return session.survey()

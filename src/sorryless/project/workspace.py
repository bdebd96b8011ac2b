"""One request's view of a project: its modules, its builds, and snapshots of its files."""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, TypeVar

from sorryless.deadline import Deadline
from sorryless.errors import InputError, first_line
from sorryless.judge.verdict import Judge
from sorryless.lean.connection import WorkerRefused
from sorryless.lean.document import NOWHERE, WHOLE, Document, Focus, stamp_of
from sorryless.lean.lake import Project
from sorryless.lean.session import Session
from sorryless.lean.wire import Declaration, Header, Scan
from sorryless.project.files import Files
from sorryless.project.modules import ImportGraph
from sorryless.project.project_host import ProjectHost, Setups
from sorryless.project.snapshot import Snapshot, keyed
from sorryless.results import Listener
from sorryless.settings import Settings
from sorryless.source.text import SourceText
from sorryless.store.memory import Memory

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class Workspace:
    """A host, with the settings, listener and deadline of one request. It is cheap to make.

    Interrupting the deadline cancels the request, and leaves the host's workers warm.
    """

    host: ProjectHost
    files: Files
    setups: Setups
    settings: Settings
    listener: Listener
    deadline: Deadline = field(default_factory=Deadline)
    surveys: Memory | None = None
    """Where surveys are kept, so that the next run need not elaborate unchanged files."""

    @property
    def root(self) -> Path:
        return self.files.root

    @property
    def project(self) -> Project:
        return self.host.project

    @property
    def graph(self) -> ImportGraph:
        return self.host.graph

    @property
    def judge(self) -> Judge:
        return Judge(self.settings.allow_axiom, self.settings.timeout, lint=True)

    def name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def until(self, deadline: Deadline) -> Self:
        return replace(self, deadline=deadline)

    def with_settings(self, **changes: object) -> Self:
        return replace(self, settings=self.settings.model_copy(update=changes))

    def catch_up(self) -> None:
        """From here on, imports are as the files on disk have them now."""
        self.host.catch_up(self.setups)

    def lease(self, document: Document | None = None) -> AbstractContextManager[Session]:
        return self.host.pool.lease(document, self.deadline)

    def ask(self, question: Callable[[Session], R], document: Document | None = None) -> R:
        return self.host.pool.ask(question, document, self.deadline)

    def header(self, text: str) -> Header:
        return self.ask(lambda session: session.header(text))

    def document(self, path: Path, text: str) -> Document:
        """The text need not be the file's, and the file need not exist."""
        header = self.header(text)
        if header.errors:
            error = header.errors[0]
            raise InputError(f"syntax error on line {error.line}: {first_line(error.text)}")
        if (path, header.key) not in self.setups:
            self.setups[path, header.key] = self._as_sibling(path, header) or self._new(
                path, header
            )
        names = tuple(module.name for module in self.project.modules.values())
        known = self.setups[path, header.key]
        return replace(known, text=text, header=header, project_modules=names)

    def is_set_up(self, document: Document) -> bool:
        """Whether its imports and options are still what they were when it was made."""
        known = self.setups.get((document.path, document.header.key))
        return known is not None and known.setup is document.setup

    def snapshot(
        self, path: Path, source: SourceText | None = None, focus: Focus = WHOLE
    ) -> Snapshot:
        """What Lean says of the file, or of another text in its place."""
        snapshot = self._snapshot(path, source or self.files.read(path), focus)
        # An error may come of a missing proof, and may change what later statements mean.
        finished = (d for d in snapshot.declarations.values() if d.parses and not d.has_holes)
        if any(found.errors and found.span.stop < focus.start for found in finished):
            return self._snapshot(path, snapshot.source, replace(focus, start=0))
        return snapshot

    def quick_snapshot(self, path: Path, source: SourceText | None = None) -> Snapshot:
        """For verdicts alone, since the proofs of its finished theorems have not been run."""
        return self.snapshot(path, source, NOWHERE)

    def fingerprint(self, snapshot: Snapshot, declaration: Declaration) -> str:
        """A digest of the statement, and of the project's definitions that it reaches."""
        if declaration.command not in snapshot.bases:
            basis = self.ask(lambda session: session.basis(declaration), snapshot.document)
            snapshot.bases[declaration.command] = basis
        parts = declaration.fingerprints, snapshot.bases[declaration.command]
        text = json.dumps([sorted(part.items()) for part in parts])
        return hashlib.sha256(text.encode()).hexdigest()[:32]

    def scan(self, path: Path) -> Scan | None:
        olean = self._olean(path)
        if not olean.exists():  # Lake can be told to keep its artifacts in a cache elsewhere.
            return None
        self.host.admit([olean.parent])
        return self.ask(lambda session: session.scan(olean))

    def build(self, paths: Collection[Path]) -> set[Path]:
        """Has Lake build those of the files that are modules. Returns the ones that built."""
        modules = self.project.modules
        wanted = {path for path in paths if path in modules}
        if self.project.build(sorted(wanted), self.deadline, self.listener) is None:
            return wanted
        # Lake removes the output of a module that fails, but not that of its dependents. If all
        # of it is there, Lake itself has failed, and what is there may be old.
        missing = {p for p in self.graph.upstream(wanted) if not modules[p].olean.exists()}
        return wanted - self.graph.downstream(missing) if missing else set()

    def in_parallel(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        with self.threads() as threads:
            return list(threads.map(work, items))

    @contextmanager
    def threads(self, more: int = 0) -> Iterator[ThreadPoolExecutor]:
        """One thread for each worker. Threads only wait on other processes."""
        threads = ThreadPoolExecutor(self.host.pool.jobs + more)
        try:
            yield threads
        except KeyboardInterrupt:
            self.deadline.interrupt()
            raise
        finally:
            threads.shutdown(cancel_futures=True)

    def _as_sibling(self, path: Path, header: Header) -> Document | None:
        """Lake takes seconds to check Mathlib, and says the same for one library and header."""
        modules = self.project.modules
        if (module := modules.get(path)) and not module.is_program:
            for (other, key), known in list(self.setups.items()):
                is_alike = other in modules and modules[other].libraries == module.libraries
                if is_alike and key == header.key and path not in known.beneath:
                    return replace(known, path=path, setup={**known.setup, "name": module.name})
        return None

    def _new(self, path: Path, header: Header) -> Document:
        imported = sorted(self.graph.upstream(self.graph.named(header.imports)))
        sources = {module: stamp_of(module) for module in imported}
        document = self._set_up(path, header)
        built = {olean: stamp_of(olean) for olean in map(self._olean, imported)}
        self.host.admit(document.artifacts)
        return replace(document, beneath=sources | built)

    def _set_up(self, path: Path, header: Header) -> Document:
        """Lake reads the imports from the disk, so it is told them where those are others."""
        saved = self.host.saved_header(path)
        if saved and saved.key == header.key:
            setup = self.project.setup(path, self.deadline, None, self.listener)
            return Document(path, "", header, setup)
        setup = self.project.setup(path, self.deadline, header.imports, self.listener)
        return Document(path, "", header, {**setup, "isModule": header.is_module})

    def _olean(self, path: Path) -> Path:
        return self.project.modules[path].olean

    def _snapshot(self, path: Path, source: SourceText, focus: Focus) -> Snapshot:
        document = replace(self.document(path, source.text), focus=focus)
        last = self.host.snapshots.get(path)
        if (
            last
            and (last.source.raw, last.document.focus) == (source.raw, focus)
            and document.differs_only_in_text(last.document)
        ):
            return last
        surveys = self.surveys if focus == WHOLE else None
        key = f"{self.host.binary.parent.name} {document.digest()}" if surveys else ""

        def read(session: Session) -> Snapshot:
            try:
                session.load()
            except WorkerRefused as error:
                raise InputError(f"an import does not load: {error}") from None
            snapshot = Snapshot(source, document, keyed(session.survey()))
            if surveys:
                # A run needs these later, when the file may no longer be open anywhere.
                holed = (d for d in snapshot.declarations.values() if d.has_holes)
                snapshot.bases.update((d.command, session.basis(d)) for d in holed)
                surveys.keep_survey(self.name(path), key, [*snapshot.declarations.values()])
            return snapshot

        kept = surveys.survey(self.name(path), key) if surveys else None
        found = (
            self.ask(read, document) if kept is None else Snapshot(source, document, keyed(kept))
        )
        self.host.snapshots[path] = found
        return found

"""Reading the finished proofs of a project's modules into the index of steps."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from sorryless.deadline import Deadline, Stopped
from sorryless.errors import InputError
from sorryless.lean.connection import WorkerFault
from sorryless.lean.document import Document
from sorryless.lean.session import Session
from sorryless.premises import step_files
from sorryless.premises.step_files import MOST_STEPS, ModuleSteps
from sorryless.project.workspace import Workspace
from sorryless.results import Progress

# A module that takes this many times a whole turn is left to `sorryless index`.
_PATIENCE = 2


def imports_of(workspace: Workspace, document: Document) -> list[Path]:
    """The project's modules that it imports, directly or not, nearest first."""
    graph = workspace.graph
    found = sorted(graph.named(document.header.imports))
    for path in found:
        found += sorted(graph.imported_by([path]).difference(found))
    return found


class ImportedSteps:
    """The indexed imports of one document. A run reads them a few at a time, as it needs them."""

    def __init__(
        self, workspace: Workspace, document: Document, opened: Mapping[Path, Document]
    ) -> None:
        """`opened` are the run's own files, as they were before it wrote to them."""
        self._workspace = workspace
        self._document = document
        self._opened = opened
        self._keys: dict[Path, str] = {}
        self._counts: dict[str, int] = {}
        for path in imports_of(workspace, document):
            with suppress(InputError):
                text = opened[path].text if path in opened else workspace.files.read(path).text
                self._keys[path] = key_for(workspace, path, text)

    def keys(self) -> tuple[str, ...]:
        return tuple(filter(step_files.is_stored, self._keys.values()))

    def read_more(self, seconds: float, deadline: Deadline) -> None:
        """Starts on no module after `seconds`, nor once there are as many steps as are used."""
        end = time.monotonic() + seconds
        for path, key in self._keys.items():
            if key in self._counts:
                continue
            if sum(self._counts.values()) >= MOST_STEPS or time.monotonic() > end:
                return
            if (module := step_files.stored(key)) is None:
                module = self._read(path, Deadline(_PATIENCE * seconds, within=deadline))
                deadline.check()
                step_files.store(key, module)
            self._counts[key] = module.count

    def _read(self, path: Path, deadline: Deadline) -> ModuleSteps:
        workspace = self._workspace.until(deadline)
        workspace.listener(Progress(f"Learning from the proofs in {workspace.name(path)}"))
        try:
            if path in self._opened:
                return _steps_in(workspace, self._opened[path])
            return _read_once(workspace, self._as_imported(workspace, path))
        except (Stopped, InputError, WorkerFault):
            return ModuleSteps(is_whole=False)

    def _as_imported(self, workspace: Workspace, path: Path) -> Document:
        """It takes the importer's setup. To ask Lake would rebuild what the run has written to."""
        text, importer = workspace.files.read(path).text, self._document
        header, name = workspace.header(text), workspace.project.modules[path].name
        setup = {**importer.setup, "name": name, "isModule": header.is_module, "importArts": {}}
        setup.pop("imports", None)
        folders = tuple(importer.folders)
        return Document(path, text, header, setup, importer.project_modules, search_path=folders)


def key_for(workspace: Workspace, path: Path, text: str) -> str:
    return step_files.key_of(workspace.project.modules[path].name, text.encode())


def index_modules(workspace: Workspace, paths: Sequence[Path]) -> dict[Path, int]:
    """Reads those of the built modules that have changed. Returns how many steps each gave."""
    keys = {path: key_for(workspace, path, workspace.files.read(path).text) for path in paths}
    stale = [p for p in paths if not ((known := step_files.stored(keys[p])) and known.is_whole)]
    counts: dict[Path, int] = {}

    def read(path: Path) -> None:
        text = f"Learning from the proofs in {workspace.name(path)}"
        workspace.listener(Progress(text, len(counts), len(stale)))
        document = workspace.document(path, workspace.files.read(path).text)
        step_files.store(keys[path], module := _read_once(workspace, document))
        counts[path] = module.count

    workspace.in_parallel(read, stale)
    return counts


def _steps_in(workspace: Workspace, document: Document) -> ModuleSteps:
    return ModuleSteps(proofs=tuple(workspace.ask(Session.proof_steps, document)))


def _read_once(workspace: Workspace, document: Document) -> ModuleSteps:
    """Its worker ends at once, so that it takes no warm one's place."""
    try:
        return _steps_in(workspace, document)
    finally:
        workspace.host.pool.retire(lambda held: held is document)

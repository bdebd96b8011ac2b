"""Getting past modules that do not build, while the user's files stay as they are."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from sorryless.errors import InputError
from sorryless.lean.document import Document
from sorryless.lean.lake import BrokenImport
from sorryless.lean.wire import Header
from sorryless.project.files import Files
from sorryless.project.workspace import Workspace
from sorryless.system.locks import scratch_folder


@dataclass(frozen=True, eq=False, kw_only=True)
class Shadow(Workspace):
    """A workspace in which importers see a module's buffer too, such as one with holes for its
    broken proofs.

    A module with a buffer, and each that imports one, is built by plain Lean into `folder`. Lake
    builds all the others in their usual place, so nothing is copied.
    """

    folder: Path
    _outcomes: dict[Path, tuple[str, str | None]] = field(default_factory=dict)
    """For each module built here: the digest of its document, and its first error."""
    _compiling: dict[Path, threading.Lock] = field(
        default_factory=lambda: defaultdict(threading.Lock)
    )

    def set_text(self, path: Path, raw: bytes) -> None:
        if raw != self.files.buffers.get(path):
            self.files.buffers[path] = raw
            for key in [key for key, document in self.setups.items() if path in document.beneath]:
                del self.setups[key]

    def build(self, paths: Collection[Path]) -> set[Path]:
        graph = self.graph
        wanted = graph.upstream(path for path in paths if path in graph.imports)
        waiting = wanted & self._shadowed()
        built = super().build(wanted - waiting)
        while ready := sorted(path for path in waiting if graph.imports[path] <= built):
            errors = self.in_parallel(self._compile, ready)
            built.update(path for path, error in zip(ready, errors, strict=True) if error is None)
            waiting.difference_update(ready)
        return built.intersection(paths)

    def _shadowed(self) -> set[Path]:
        return self.graph.downstream(self.files.buffers)

    def _olean(self, path: Path) -> Path:
        olean = super()._olean(path)
        if path not in self._shadowed():
            return olean
        return (
            self.folder / "lib" / olean.relative_to(self.root / self.project.lakefile.olean_folder)
        )

    def _set_up(self, path: Path, header: Header) -> Document:
        graph = self.graph
        above = graph.upstream(graph.named(header.imports)) & self._shadowed()
        if not above:
            return super()._set_up(path, header)
        for module in (module for module in graph.order if module in above):
            if error := self._compile(module):
                raise BrokenImport(f"an import does not build: {error}")
        names = {
            *header.imports,
            *(name for module in above for name in graph.import_names(module)),
        }
        names -= {self.project.modules[module].name for module in above}
        setup = {
            **self.project.setup(path, self.deadline, sorted(names), self.listener),
            "isModule": header.is_module,
        }
        return Document(path, "", header, setup, search_path=(str(self.folder / "lib"),))

    def _compile(self, path: Path) -> str | None:
        """Returns the first error. A warning is none, since a hole is one."""
        with self._compiling[path]:
            try:
                document = self.document(path, self.files.read(path).text)
            except InputError as error:
                return str(error)
            if self._outcomes.get(path, ("",))[0] != (digest := document.digest()):
                source, olean = self.folder / "src" / self.name(path), self._olean(path)
                for place in (source, olean):
                    place.parent.mkdir(parents=True, exist_ok=True)
                source.write_bytes(document.text.encode())
                options = {**document.setup["options"], "warningAsError": False}
                lenient = replace(document, setup={**document.setup, "options": options})
                flags = f"--o={olean}", f"--root={self.folder / 'src'}"
                failure = self.project.run_lean(source, lenient, self.deadline, *flags)
                self._outcomes[path] = (
                    digest,
                    failure and failure.replace(f"{self.folder}/src/", ""),
                )
            return self._outcomes[path][1]


@contextmanager
def shadow_of(workspace: Workspace) -> Iterator[Shadow]:
    request = workspace.settings, workspace.listener, workspace.deadline
    with scratch_folder() as folder:
        yield Shadow(workspace.host, Files(workspace.root), {}, *request, folder=folder)

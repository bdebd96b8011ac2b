"""Reading the built modules and replaying them, once for each version of each."""

import hashlib
import re
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from sorryless.ci.findings import GateFinding
from sorryless.errors import InputError, first_line
from sorryless.lean.built import (
    Built,
    Example,
    Meaning,
    Meanings,
    declarations_of,
    examples_in,
    modules_with_example_macros,
    replay,
)
from sorryless.lean.connection import WorkerFault
from sorryless.lean.document import Document
from sorryless.lean.lake import BrokenImport, state_folder
from sorryless.lean.lakefile import name_parts
from sorryless.lean.session import Session
from sorryless.lean.wire import Fingerprinted
from sorryless.project.modules import ImportGraph
from sorryless.project.workspace import Workspace
from sorryless.results import Progress
from sorryless.settings import cache_folder
from sorryless.source.text import SourceText, read_bytes

_PARTS = (".olean", ".olean.server", ".olean.private")
_REPLAYED = re.compile(r"while replaying declaration '(.*)':")


class ModuleAudit(BaseModel):
    """What is known of one module. `key` covers its artifacts and all beneath them."""

    key: str
    declarations: list[Built]
    kernel_error: str | None = None


class Auditor:
    """Reads built modules, has the kernel replay them, and caches both for each version."""

    def __init__(self, workspace: Workspace, graph: ImportGraph) -> None:
        self.findings: list[GateFinding] = []
        self._workspace = workspace
        self._graph = graph
        self._modules = graph.modules
        self._keys: dict[Path, str] = {}
        self._records: dict[Path, ModuleAudit] = {}
        self._folder = audit_folder(workspace.root)

    def audit(self, paths: Sequence[Path]) -> dict[Path, ModuleAudit]:
        """`paths` are built, and in import order. One that cannot be read is a finding."""
        for path in paths:
            self._keys[path] = self._key(path)
            with suppress(OSError, ValidationError):
                record = ModuleAudit.model_validate_json(self._file(path).read_bytes())
                if record.key == self._keys[path]:
                    self._records[path] = record
        self._read([path for path in paths if path not in self._records])
        records = {path: self._records[path] for path in paths if path in self._records}
        self.findings += (self._rejected(p, r) for p, r in records.items() if r.kernel_error)
        return records

    def _key(self, path: Path) -> str:
        olean = self._modules[path].olean
        files = [path, *(olean.with_suffix(part) for part in _PARTS), olean.with_suffix(".trace")]
        beneath = sorted(self._keys.get(other, "") for other in self._graph.imports[path])
        own = (_digest(file.read_bytes()) for file in files if file.exists())
        return _digest(" ".join([self._workspace.host.binary.parent.name, *beneath, *own]).encode())

    def _file(self, path: Path) -> Path:
        return self._folder / f"{_digest(bytes(path))}.json"

    def _read(self, paths: list[Path]) -> None:
        """Reads the modules in one process, or by halves if they clash, as two `main`s do."""
        if not paths:
            return
        workspace = self._workspace
        workspace.listener(Progress(f"Auditing {len(paths)} modules"))
        try:
            with importing(workspace, [self._modules[p].name for p in paths]) as imports:
                names = tuple(module.name for module in self._modules.values())
                document = replace(imports, project_modules=names)
                workspace.ask(Session.load, document)  # A clash must not cost a replay.
                with ThreadPoolExecutor(1) as thread:
                    replayed = thread.submit(self._replay, document, paths)
                    found = workspace.ask(lambda s: [self._built(s, p) for p in paths], document)
                    with_macros = workspace.ask(modules_with_example_macros, document)
                errors = replayed.result()
            # An example is written by its keyword or by a macro, so other files can have none.
            chosen = self._graph.named(with_macros) | {p for p in paths if "example" in _text(p)}
            examples = workspace.in_parallel(
                lambda p: self._examples(p) if p in chosen else [], paths
            )
            for path, declarations, own in zip(paths, found, examples, strict=True):
                self._keep(path, [*declarations, *own], errors.get(path))
        except (WorkerFault, InputError) as error:
            if len(paths) > 1:
                self._read(paths[: len(paths) // 2])
                self._read(paths[len(paths) // 2 :])
            else:
                name = workspace.name(paths[0])
                text = f"{name} cannot be audited: {error}"
                self.findings.append(GateFinding("build", name, name, 1, text))

    def _built(self, session: Session, path: Path) -> list[Built]:
        found = declarations_of(session, self._modules[path].name, _text(path))
        return sorted(found, key=lambda built: (built.line, built.name))

    def _replay(self, document: Document, paths: list[Path]) -> dict[Path, str]:
        """After a module that fails, the rest are replayed on top of it."""
        workspace, errors = self._workspace, {}
        while paths:
            own = {name_parts(self._modules[path].name) for path in paths}
            imported = dict.fromkeys(
                n for p in paths for n in self._graph.import_names(p) if name_parts(n) not in own
            )
            oleans = [self._modules[path].olean for path in paths]
            with closing(Session(workspace.host.start_worker)) as session:
                if (failure := replay(session, document, [*imported], oleans)) is None:
                    break
            errors[paths[failure.index]], paths = failure.error, paths[failure.index + 1 :]
        return errors

    def _examples(self, path: Path) -> list[Built]:
        """An `example` leaves no constant, so Lean must elaborate it again."""
        text = _text(path)
        whole = self._workspace.document(path, text)
        header = replace(whole, text=text.encode()[: whole.header.stop].decode())
        return [*map(_as_built, self._workspace.ask(lambda s: examples_in(s, text), header))]

    def _keep(self, path: Path, declarations: list[Built], error: str | None) -> None:
        record = ModuleAudit(key=self._keys[path], declarations=declarations, kernel_error=error)
        self._records[path] = record
        with suppress(OSError):  # It is only a cache, and half a record does not parse.
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file(path).write_text(record.model_dump_json(), encoding="utf-8")

    def _rejected(self, path: Path, record: ModuleAudit) -> GateFinding:
        file, error = self._workspace.name(path), record.kernel_error or ""
        constant = ["", *_REPLAYED.findall(error)][-1]
        owners = [d for d in record.declarations if f"{constant}.".startswith(f"{d.constant}.")]
        name, line = (owners[-1].name, owners[-1].line) if owners else (file, 1)
        cause = first_line(_REPLAYED.sub("", error))
        return GateFinding("kernel", name, file, line, f"the kernel rejects {name}: {cause}")


def audit_folder(root: Path) -> Path:
    """The cache is not in the project, where a change could commit a record of its own making."""
    return cache_folder() / "audits" / _digest(bytes(root))


@contextmanager
def importing(workspace: Workspace, modules: Sequence[str]) -> Iterator[Document]:
    """A file that only imports the modules.

    For the root of an executable Lake neither builds nor locates anything, so that is done here.
    """
    project = workspace.project
    programs = sorted(p for p in workspace.graph.named(modules) if project.modules[p].is_program)
    if error := project.build(programs, workspace.deadline):
        raise BrokenImport(f"an import does not build: {error}")
    beneath = [name for program in programs for name in workspace.graph.import_names(program)]
    text = "".join(f"import {name}\n" for name in dict.fromkeys([*beneath, *modules]))
    with tempfile.TemporaryDirectory(dir=state_folder(workspace.root)) as folder:
        (path := Path(folder, "Imports.lean")).write_text(text, encoding="utf-8")
        document = workspace.document(path, text)
        if programs:
            built = workspace.root / project.lakefile.olean_folder
            document = replace(document, search_path=(str(built),))
            workspace.host.admit(document.artifacts)
        yield document


def example_name(example: Fingerprinted) -> str:
    """An `example` is known by what it states, since its line may change."""
    return f"example {_digest(''.join(example.fingerprints.values()).encode())[:8]}"


def _as_built(example: Example) -> Built:
    name = example_name(example)
    meaning = Meaning(fingerprint=name)
    return Built(
        constant=name,
        name=name,
        kind="example",
        is_private=True,
        line=example.line,
        meanings=Meanings(signature=meaning, whole=meaning, format_1=meaning),
        uses=example.uses,
    )


def _text(path: Path) -> str:
    return SourceText(read_bytes(path)).text


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]

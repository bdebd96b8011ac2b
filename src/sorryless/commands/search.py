"""`search`: the theorems that a project or a file can use."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sorryless.errors import InputError
from sorryless.lean.connection import WorkerRefused
from sorryless.lean.lake import state_folder
from sorryless.lean.session import Document
from sorryless.premises.index import Entry
from sorryless.premises.query import find
from sorryless.project.workspace import Workspace
from sorryless.source.text import SourceText, read_bytes


@dataclass(frozen=True)
class Match:
    name: str
    module: str
    statement: str
    doc: str


def search_files(
    workspace: Workspace, files: Sequence[Path], query: str, limit: int
) -> list[Match]:
    found: dict[str, Match] = {}
    for document in _documents(workspace, files):
        module = workspace.project.modules.get(document.path)
        own_module = module.name if module else workspace.name(document.path)
        with workspace.pool.lease(document) as session:
            try:
                session.load()
            except WorkerRefused as error:
                raise InputError(f"{error}; search from one file with --in") from None
            own = [
                Entry(theorem.name, own_module, frozenset(theorem.symbols), theorem.doc, True)
                for theorem in session.own_theorems()
            ]
            entries = find(session, workspace.index.scope(session), own, query)[:limit]
            statements = session.signatures([entry.name for entry in entries])
        for entry, statement in zip(entries, statements, strict=True):
            name = statement.partition(" ")[0] if entry.name.startswith("_private") else entry.name
            found.setdefault(name, Match(name, entry.module, statement, entry.doc.strip()))
    in_project = {*workspace.module_names, *map(workspace.name, files)}
    return sorted(found.values(), key=lambda match: match.module not in in_project)[:limit]


def _documents(workspace: Workspace, files: Sequence[Path]) -> list[Document]:
    """Modules are imported together. Any other file is a scope of its own."""
    modules = workspace.project.modules
    built = workspace.build(files) if len(files) > 1 else set()
    if files and not built:
        return [workspace.document(path, SourceText(read_bytes(path)).text) for path in files]
    # Two programs cannot be imported together, since each has its own `main`.
    scans = {path: workspace.scan(path) for path in sorted(built)}
    programs = {path for path, scan in scans.items() if scan and "main" in scan.digests}
    libraries = sorted(built - workspace.downstream(programs))
    text = "".join(f"import {modules[path].name}\n" for path in libraries)
    if not workspace.project.uses_lake:
        return [Document(workspace.root / "Search.lean", text, workspace.header(text))]
    scratch = state_folder(workspace.root) / "Search.lean"
    scratch.write_text(text, encoding="utf-8")
    return [workspace.document(scratch, text)]

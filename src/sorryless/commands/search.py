"""`search`: the theorems that a project or a file can use."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from sorryless.commands.host import open_workspace
from sorryless.errors import InputError
from sorryless.lean.connection import WorkerRefused
from sorryless.lean.document import Document
from sorryless.lean.lake import STATE_FOLDER, lake_root_of
from sorryless.options import Basics, PathLike, with_keywords
from sorryless.premises.index import Index
from sorryless.premises.query import find
from sorryless.premises.scope import Entry
from sorryless.project.selection import Selection, select
from sorryless.project.workspace import Workspace
from sorryless.results import Match


@with_keywords
def search(
    query: str, path: PathLike | None = None, *, limit: int = 20, **options: Unpack[Basics]
) -> list[Match]:
    """Theorems by words of their name or doc comment, or by a pattern such as `_ ++ [] = _`.

    The scope is a project, a folder or a file, with its imports. The default is the current
    project, and outside any project Lean's core library.
    """
    if not query.strip():
        raise InputError("the query is empty")
    if limit < 1:
        raise InputError(f"--limit must be at least 1, not {limit}")
    place = Path(path) if path is not None else lake_root_of(Path.cwd())
    matches: list[Match] = []
    for selection in (place and select([place])) or [Selection(Path.cwd(), ())]:
        with open_workspace(selection.root, options) as workspace:
            matches += _matches(workspace, selection.files, query, limit)
    return list(dict.fromkeys(matches))[:limit]


def _matches(workspace: Workspace, files: Sequence[Path], query: str, limit: int) -> list[Match]:
    found: dict[str, Match] = {}
    index = Index(workspace.project.toolchain)
    for document in _documents(workspace, files):
        module = workspace.project.modules.get(document.path)
        own_module = module.name if module else workspace.name(document.path)
        with workspace.lease(document) as session:
            try:
                session.load()
            except WorkerRefused as error:
                raise InputError(f"{error}; search from one file with --in") from None
            own = [
                Entry(theorem.name, own_module, frozenset(theorem.symbols), theorem.doc, True)
                for theorem in session.own_theorems()
            ]
            entries = find(session, index.scope(session), own, query)[:limit]
            statements = session.signatures([entry.name for entry in entries])
        for entry, statement in zip(entries, statements, strict=True):
            name = statement.partition(" ")[0] if entry.name.startswith("_private") else entry.name
            found.setdefault(name, Match(name, entry.module, statement, entry.doc.strip()))
    in_project = {
        *(module.name for module in workspace.project.modules.values()),
        *map(workspace.name, files),
    }
    return sorted(found.values(), key=lambda match: match.module not in in_project)[:limit]


def _documents(workspace: Workspace, files: Sequence[Path]) -> list[Document]:
    """Modules are imported together. Any other file is a scope of its own."""
    modules = workspace.project.modules
    built = workspace.build(files) if len(files) > 1 else set()
    if files and not built:
        return [workspace.document(path, workspace.files.read(path).text) for path in files]
    # Two programs cannot be imported together, since each has its own `main`.
    scans = {path: workspace.scan(path) for path in sorted(built)}
    programs = {path for path, scan in scans.items() if scan and "main" in scan.digests}
    libraries = sorted(built - workspace.graph.downstream(programs))
    text = "".join(f"import {modules[path].name}\n" for path in libraries)
    return [workspace.document(workspace.root / STATE_FOLDER / "Search.lean", text)]

"""What Lake and Lean make of the files as they are now. The audit's rules are applied to it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sorryless.edits.targets import OpenFile
from sorryless.errors import EnvironmentFault, InputError
from sorryless.lean.document import WHOLE, Focus
from sorryless.lean.lake import BrokenImport
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.source.text import SourceText

_MOST_BUILDS = 3


@dataclass
class Inspection:
    """The written files as Lean reads them, and those of the files in scope that build."""

    snapshots: dict[Path, Snapshot] = field(default_factory=dict)
    written: dict[Path, dict[str, bool]] = field(default_factory=dict)
    """For each of those, the declarations that had our proofs, and whether each was to be whole."""
    unreadable: dict[Path, str] = field(default_factory=dict)
    built: dict[str, dict[str, str]] = field(default_factory=dict)
    rejected: dict[Path, str] = field(default_factory=dict)
    """The files that do not build, though their imports do and we know of no error in them."""


def statements_of(workspace: Workspace, paths: Iterable[Path]) -> dict[str, dict[str, str]]:
    """Of those modules that have been built, whenever that was."""
    return {workspace.name(p): scan.digests for p in sorted(paths) if (scan := workspace.scan(p))}


def inspect(
    workspace: Workspace, files: Collection[OpenFile], scope: set[Path], shadow: Workspace | None
) -> Inspection:
    """Builds the files in `scope`. One whose imports do not build is read in the `shadow`.

    Raises `EnvironmentFault` if Lake keeps failing on a module that plain Lean accepts.
    """
    if not scope:
        return _read(workspace, files, shadow)
    workspace.catch_up()
    graph, modules = workspace.graph, workspace.project.modules
    needed = graph.upstream(scope)
    for _ in range(_MOST_BUILDS):
        built = workspace.build(needed)
        found = _read(workspace, files, shadow)
        broken = {path for path, snapshot in found.snapshots.items() if snapshot.has_errors}
        ready = [path for path in sorted(needed) if graph.imported_by([path]) <= built]
        failed = [path for path in ready if path not in built and path not in broken]
        errors = workspace.in_parallel(partial(_plain_error, workspace), failed)
        found.rejected = {path: error for path, error in zip(failed, errors, strict=True) if error}
        # Lake does not build a loose file, so there plain Lean has the last word.
        built |= {path for path in failed if path not in found.rejected and path not in modules}
        unexplained = [path for path in failed if path not in built and path not in found.rejected]
        # Nor is there a reason why a module that has just been built cannot be read.
        unexplained += (path for path in found.unreadable if path in built and path in modules)
        if not unexplained:
            found.built = {workspace.name(path): {} for path in scope & built}
            found.built |= statements_of(workspace, scope & built - found.written.keys())
            return found
    cause = workspace.project.build(sorted(needed & modules.keys()), workspace.deadline)
    text = f"Lake does not build {workspace.name(unexplained[0])}, through no fault of a proof"
    raise EnvironmentFault(f"{text}: {cause}" if cause else text)


def _read(
    workspace: Workspace, files: Collection[OpenFile], shadow: Workspace | None
) -> Inspection:
    found = Inspection(written={f.path: {t.key: t.is_whole for t in f.written()} for f in files})

    def read(file: OpenFile) -> None:
        try:
            found.snapshots[file.path] = _snapshot(workspace, file, shadow)
        except InputError as error:
            found.unreadable[file.path] = str(error)

    workspace.catch_up()
    workspace.in_parallel(read, files)
    return found


def _snapshot(workspace: Workspace, file: OpenFile, shadow: Workspace | None) -> Snapshot:
    focus = file.snapshot.document.focus
    if not file.writer.patches and focus == WHOLE:
        return file.snapshot
    source = SourceText(file.writer.content)
    # Nothing above the first target can have changed.
    starts = (target.declaration.previous_stop for target in file.targets)
    try:
        return workspace.snapshot(file.path, source, Focus(min(focus.start, *starts)))
    except BrokenImport:
        if shadow is None:
            raise
        return shadow.snapshot(file.path, source)


def _plain_error(workspace: Workspace, path: Path) -> str | None:
    """An error in the file's own text. There is none where Lake cannot even set the file up."""
    try:
        document = workspace.document(path, workspace.files.read(path).text)
    except InputError as error:
        is_lakes = isinstance(error, BrokenImport) and path in workspace.project.modules
        return None if is_lakes else str(error)
    return workspace.project.run_lean(path, document, workspace.deadline)

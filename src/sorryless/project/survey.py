"""The first look at the selected files: which have holes, and which cannot be worked on."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sorryless.deadline import Stopped
from sorryless.errors import InputError, first_line
from sorryless.lean.connection import WorkerFault
from sorryless.lean.document import WHOLE
from sorryless.lean.lake import BrokenImport
from sorryless.project.places import Place, focus_on
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.results import Problem, Progress
from sorryless.source.text import SourceText

# A built module without these words is not elaborated, unless its constants show a hole.
HOLE_WORDS = (b"sorry", b"admit")


@dataclass
class Survey:
    """What the first look at some files has found."""

    snapshots: dict[Path, Snapshot] = field(default_factory=dict)
    """In import order."""
    problems: list[Problem] = field(default_factory=list)
    other_names: set[str] = field(default_factory=set)
    """What is declared in the modules that did not need to be elaborated."""
    blocked: list[Path] = field(default_factory=list)
    """The files that may have holes, and have an import that does not build."""


def survey(
    workspace: Workspace,
    files: Sequence[Path],
    *,
    texts: Mapping[Path, SourceText] | None = None,
    suspects: Collection[Path] = (),
    places: Mapping[Path, Sequence[Place]] | None = None,
) -> Survey:
    """`texts` stand in for the files' own. `suspects` are read even if they show no hole.

    A file with `places` is read with its focus on those.
    """
    texts, places = texts or {}, places or {}
    found = Survey()
    sources = {}
    for path in files:
        try:
            sources[path] = texts.get(path) or workspace.files.read(path)
        except InputError as error:
            found.problems.append(Problem(workspace.name(path), str(error)))
    whole = {path: source for path, source in sources.items() if path not in places}
    try:
        paths = _worth_elaborating(workspace, whole, {*suspects, *texts}, found)
    except Stopped:
        paths = list(whole)
    paths += (path for path in sources if path in places)

    def look(path: Path) -> Snapshot | Problem:
        name = workspace.name(path)
        workspace.listener(Progress(f"Reading {name}"))
        try:
            focus = focus_on(sources[path], places[path]) if path in places else WHOLE
            return workspace.snapshot(path, sources[path], focus)
        except InputError as error:
            if isinstance(error, BrokenImport) and path in whole:
                found.blocked.append(path)
            return Problem(name, str(error))
        except WorkerFault as fault:
            return Problem(name, f"cannot be elaborated: {fault}", exit_code=3)
        except Stopped:
            return Problem(name, "the run stopped before this file was read", exit_code=1)

    for path, result in zip(paths, workspace.in_parallel(look, paths), strict=True):
        if isinstance(result, Problem):
            found.problems.append(result)
        else:
            found.snapshots[path] = result
            if path in whole:
                found.problems += _errors_outside_targets(workspace.name(path), result)
    return found


def names_in(workspace: Workspace, files: Sequence[Path]) -> set[str] | None:
    """What the files declare. None if one of them cannot be read."""
    built, names = workspace.build(files), set[str]()
    try:
        for path in files:
            if scan := path in built and workspace.scan(path):
                names.update(scan.digests)
            if not scan or b"example" in workspace.files.raw(path):
                snapshot = workspace.quick_snapshot(path)
                names.update(declaration.label for declaration in snapshot.declarations.values())
    except (InputError, WorkerFault):
        return None
    return names


def _worth_elaborating(
    workspace: Workspace, sources: dict[Path, SourceText], suspects: set[Path], found: Survey
) -> list[Path]:
    modules, graph = workspace.project.modules, workspace.graph
    if not (modules and sources):
        return list(sources)
    quiet = {
        path
        for path, source in sources.items()
        if path in modules
        and path not in suspects
        and not any(word in source.raw for word in HOLE_WORDS)
    }
    # A module that the user never builds is not built to look for a hole that no word shows.
    unused = (
        quiet - graph.in_use(workspace.project) - graph.upstream(sources.keys() - quiet)
        if len(sources) > 1
        else set()
    )
    quiet -= unused
    # One build lets Lake use every core; asking for each file's imports in turn would not.
    workspace.listener(Progress("Building the project"))
    set_up = {path for path, _ in workspace.setups} - quiet
    built = workspace.build(quiet | graph.imported_by(sources.keys() - unused - set_up))
    skipped = {path for path in quiet if not graph.imports[path] <= built}
    for path in quiet & built:
        if (scan := workspace.scan(path)) and not scan.has_hole:
            skipped.add(path)
            found.other_names.update(scan.digests)
    found.problems += [
        Problem(workspace.name(path), "an import does not build", exit_code=0)
        for path in sorted(skipped - built)
    ]
    rank = {path: index for index, path in enumerate(graph.order)}
    skipped |= unused
    return sorted((p for p in sources if p not in skipped), key=lambda p: rank.get(p, len(rank)))


def _errors_outside_targets(name: str, snapshot: Snapshot) -> list[Problem]:
    """A syntax error can hide a hole, so it is bad input. Other errors are only worth a word."""
    broken = [d for d in snapshot.declarations.values() if d.errors and not d.has_holes]
    worst = min(broken, key=lambda declaration: declaration.parses, default=None)
    if worst is None:
        return []
    error = worst.errors[0]
    kind, exit_code = ("error", 0) if worst.parses else ("syntax error", 2)
    return [Problem(name, f"{kind}: {first_line(error.text)}", error.line, exit_code)]

"""The tools of `sorryless mcp`: the prover's own, for any theorem of a project that may change."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from pydantic import BaseModel, Field, create_model

from sorryless.commands.check import commit_one
from sorryless.commands.host import current_host, finish_audits, workspace_on
from sorryless.deadline import Deadline
from sorryless.edits.pending import Judged
from sorryless.errors import InputError
from sorryless.execute.job import Job
from sorryless.execute.tool_session import ToolSession
from sorryless.lean.document import Stamp, stamp_of
from sorryless.lean.lake import lake_root_of, state_folder
from sorryless.lean.wire import Declaration
from sorryless.llm.assignment import Tool, tool
from sorryless.llm.prompting import fenced
from sorryless.options import Basics, PathLike, with_keywords
from sorryless.project.host import Host
from sorryless.project.selection import Selection, Wanted, select, the_one_called
from sorryless.project.snapshot import Snapshot, is_called
from sorryless.project.survey import survey
from sorryless.project.workspace import Workspace
from sorryless.prover.model.actions import (
    PROVER_ACTIONS,
    Action,
    CheckProof,
    StateLemmas,
    Submit,
    perform,
)
from sorryless.results import Problem
from sorryless.source.site import Site
from sorryless.source.writer import require_writable
from sorryless.store.store import Store

_MOST_LESSONS = 10
_HOLES_TO_A_PAGE = 25

_AFTERWARDS: dict[type[Action], str] = {
    CheckProof: "Nothing is written until you call submit.",
    StateLemmas: "Prove each lemma, and give them as `helpers` to submit.",
}


class ListHoles(BaseModel):
    """Lists the declarations that have a `sorry`, with the goal at each."""

    file: str = Field("", description="Only this file, relative to the project's root.")
    page: int = Field(1, ge=1)


@with_keywords
@contextmanager
def tools(path: PathLike | None = None, **options: Unpack[Basics]) -> Iterator[list[Tool]]:
    """The tools that `sorryless mcp` serves, on a project, folder or file. Lean starts on use."""
    place = Path(path) if path is not None else lake_root_of(Path.cwd()) or Path.cwd()
    with current_host() as host, Store(state_folder(_selection(place).root)) as store:
        server = _ToolServer(host, store, place, options)
        try:
            yield server.tools()
        finally:
            server.deadline.interrupt()


class _ToolServer:
    """Answers calls in turn. Each sees the files as they are when it starts."""

    def __init__(self, host: Host, store: Store, path: Path, options: Basics) -> None:
        self.deadline = Deadline()
        self._host = host
        self._store = store
        self._path = path
        self._root = _selection(path).root
        self._options = options
        self._lock = threading.Lock()
        self._stamps: dict[Path, Stamp] = {}
        self._files: tuple[Path, ...] = ()
        self._surveyed: dict[Path, tuple[Snapshot | None, list[Problem]]] = {}
        """The files that have been read since they, or any of their imports, last changed."""

    def tools(self) -> list[Tool]:
        actions: tuple[type[Action], ...] = (*PROVER_ACTIONS, Submit)
        located = [tool(_located(action), partial(self._perform, action)) for action in actions]
        return [tool(ListHoles, self._list), *located]

    def _list(self, wanted: ListHoles) -> str:
        with self._lock:
            workspace = self._begin()
            found = [
                _listed(workspace.name(snapshot.document.path), declaration)
                for snapshot in self._snapshots(workspace, self._named(wanted.file))
                for declaration in snapshot.declarations.values()
                if declaration.has_holes
            ]
            lines = found[(wanted.page - 1) * _HOLES_TO_A_PAGE :][:_HOLES_TO_A_PAGE]
            pages = max(1, -(-len(found) // _HOLES_TO_A_PAGE))
            lines.append(f"Declarations with holes: {len(found)}. Page {wanted.page} of {pages}.")
            if lessons := self._store.memory.lessons("", _MOST_LESSONS):
                lines.append("Notes from earlier:\n" + fenced("\n".join(lessons), "text"))
            return "\n\n".join([*lines, *self._problems()])

    def _perform(self, kind: type[Action], arguments: Any) -> str:
        with self._lock:
            workspace = self._begin()
            snapshot, key = self._find(workspace, arguments.theorem, arguments.file)
            path, site = snapshot.document.path, Site(snapshot.source, snapshot.declarations[key])
            if issubclass(kind, CheckProof | StateLemmas) and not site.target.holes:
                raise InputError(f"{site.target.label} has no hole")
            job = Job.alone(site, workspace.judge, workspace.settings.theorem_time)
            node = f"{workspace.name(path)}:{site.target.label}"
            bench = ToolSession(workspace, self._store, snapshot.document, job, node)
            answer = perform(bench, kind.model_validate(arguments.model_dump()))
            if not (bench.result.proof or bench.result.splits):
                return answer
            if kind is not Submit or bench.result.proof is None:
                return f"{answer}\n{_AFTERWARDS[kind]}"
            require_writable(path)
            judged = Judged(*bench.result.proof, snapshot, site.body())
            if (written := commit_one(workspace, self._store, key, judged)).kind == "rejected":
                return f"Not written: {written.reason}"
            return "\n".join([answer, "It is written, built and audited.", *bench.result.notes])

    def _begin(self) -> Workspace:
        """Forgets what was read of each file that has changed, and of those that import it."""
        workspace = workspace_on(self._host, self._root, self._options).until(self.deadline)
        finish_audits(workspace)
        self._files, files = _selection(self._path).files, workspace.files
        old, self._stamps = self._stamps, files.stamps() | {p: stamp_of(p) for p in self._files}
        changed = files.changes(old, self._stamps)
        for path, (snapshot, _) in list(self._surveyed.items()):
            is_stale = not workspace.is_set_up(snapshot.document) if snapshot else bool(changed)
            if is_stale or path in changed:
                del self._surveyed[path]
        return workspace

    def _snapshots(self, workspace: Workspace, files: Sequence[Path]) -> list[Snapshot]:
        """Of those of the files that may have holes."""
        if unread := [path for path in files if path not in self._surveyed]:
            found = survey(workspace, unread)
            for path in unread:
                problems = [p for p in found.problems if p.file == workspace.name(path)]
                self._surveyed[path] = found.snapshots.get(path), problems
        rank = {path: index for index, path in enumerate(workspace.graph.order)}
        ordered = sorted(files, key=lambda path: rank.get(path, len(rank)))
        return [snapshot for path in ordered if (snapshot := self._surveyed[path][0])]

    def _find(self, workspace: Workspace, theorem: str, file: str) -> tuple[Snapshot, str]:
        """The files that show the name are read first, as the others are seldom needed."""
        files = self._named(file)
        for some in ([path for path in files if Wanted([theorem]).may_be_in(path)], files):
            places = [
                (s, key, d.label)
                for s in self._snapshots(workspace, some)
                for key, d in s.declarations.items()
            ]
            if any(is_called(label, theorem) for *_, label in places):
                break
        try:
            name = the_one_called(theorem, {label for *_, label in places})
        except InputError as error:
            raise InputError("\n".join([str(error), *self._problems()])) from None
        found = {snapshot: key for snapshot, key, label in reversed(places) if label == name}
        if len(found) > 1:
            names = " and ".join(sorted(workspace.name(s.document.path) for s in found))
            raise InputError(f"{name} is in {names}; give `file` too")
        return found.popitem()

    def _named(self, file: str) -> list[Path]:
        if file and not (self._root / file).is_file():
            raise InputError(f"{file}: no such file in {self._root}")
        return [
            path
            for path in self._files
            if not file or path.resolve() == (self._root / file).resolve()
        ]

    def _problems(self) -> list[str]:
        return [str(problem) for _, problems in self._surveyed.values() for problem in problems]


def _selection(path: Path) -> Selection:
    match select([path]):
        case [selection]:
            return selection
        case []:
            return Selection(path.resolve(), ())
    raise InputError(f"{path} holds several projects; name one of them")


def _located(action: type[Action]) -> type[BaseModel]:
    return create_model(
        action.__name__,
        __base__=action,
        __doc__=action.__doc__,
        theorem=(str, Field(description="The declaration with a hole that you are working on.")),
        file=(str, Field("", description="Its file, where two have a declaration of that name.")),
    )


def _listed(file: str, declaration: Declaration) -> str:
    lines = [f"{declaration.label}, in {file} on line {declaration.line}"]
    lines += [f"It has an error: {error.text}" for error in declaration.errors[:1]]
    for hole in declaration.holes:
        kind = "hole" if hole.is_proof else "hole for data, which is not for a prover to fill,"
        lines += [f"A {kind} on line {hole.line}:", fenced("\n\n".join(hole.goals), "text")]
    return "\n".join(lines)

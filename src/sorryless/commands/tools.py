"""The tools of `sorryless mcp`: the prover's own, for any theorem of a project that may change."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, create_model

from sorryless.commands.check import write_and_audit
from sorryless.edits.pending import Judged
from sorryless.errors import InputError
from sorryless.execute.job import Job
from sorryless.execute.tool_session import JobBench
from sorryless.judge.verdict import Judge
from sorryless.lean.lake import PINS, is_lake_root, lean_files, state_folder
from sorryless.lean.wire import Declaration
from sorryless.llm.assignment import Tool, tool
from sorryless.llm.prompting import fenced
from sorryless.premises.select import AllowedPremises
from sorryless.project.selection import Selection, select
from sorryless.project.snapshot import Snapshot
from sorryless.project.survey import survey
from sorryless.project.wanted import the_one_called
from sorryless.project.workspace import Workspace
from sorryless.prover.model.actions import (
    PROVER_ACTIONS,
    Action,
    CheckProof,
    StateLemmas,
    Submit,
    perform,
)
from sorryless.prover.search.notebook import Notebook
from sorryless.results import Listener, Problem
from sorryless.settings import SETTINGS_FILE, Settings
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


class Serving:
    """Calls take turns. Each sees the files as they are on disk when it starts."""

    def __init__(
        self, path: Path, settings: Callable[[Path], Settings], listener: Listener
    ) -> None:
        self._path = path
        self._root = self._selection().root
        self._settings = settings
        self._listener = listener
        self._store = Store(state_folder(self._root))
        self._surveys = Store(None)
        self._open = ExitStack()
        self._lock = threading.Lock()
        self._stamps: object = None
        self._workspace: Workspace
        self._snapshots: dict[Path, Snapshot] = {}
        self._problems: list[Problem] = []

    def __enter__(self) -> "Serving":
        return self

    def __exit__(self, *_: object) -> None:
        with self._store, self._surveys, self._open:
            if self._stamps is not None:
                self._workspace.deadline.interrupt()

    def tools(self) -> list[Tool]:
        actions: tuple[type[Action], ...] = (*PROVER_ACTIONS, Submit)
        located = [tool(_located(action), partial(self._perform, action)) for action in actions]
        return [tool(ListHoles, self._list), *located]

    def _list(self, wanted: ListHoles) -> str:
        with self._lock:
            self._catch_up()
            found = [
                _listed(self._workspace.name(path), declaration)
                for path, declaration in self._declarations(wanted.file)
                if declaration.has_holes
            ]
            lines = found[(wanted.page - 1) * _HOLES_TO_A_PAGE :][:_HOLES_TO_A_PAGE]
            pages = max(1, -(-len(found) // _HOLES_TO_A_PAGE))
            lines.append(f"Declarations with holes: {len(found)}. Page {wanted.page} of {pages}.")
            if lessons := self._store.memory.lessons("", _MOST_LESSONS):
                lines.append("Notes from earlier:\n" + fenced("\n".join(lessons), "text"))
            return "\n\n".join([*lines, *map(str, self._problems)])

    def _perform(self, kind: type[Action], arguments: Any) -> str:
        with self._lock:
            self._catch_up()
            workspace, settings = self._workspace, self._workspace.settings
            path, target = self._find(arguments.theorem, arguments.file)
            if issubclass(kind, CheckProof | StateLemmas) and not target.holes:
                raise InputError(f"{target.label} has no hole")
            judge = Judge(settings.allow_axiom, settings.timeout, lint=True)
            job = Job(
                self._snapshots[path],
                target,
                AllowedPremises(True, frozenset(), frozenset(), settings.allow_axiom),
                Notebook(),
                node=f"{workspace.name(path)}:{target.label}",
                seconds=settings.theorem_time,
            )
            bench = JobBench(workspace, self._store, judge, job, workspace.deadline)
            answer = perform(bench, kind.model_validate(arguments.model_dump()))
            if not (bench.result.proof or bench.result.splits):
                return answer
            if kind is not Submit or bench.result.proof is None:
                return f"{answer}\n{_AFTERWARDS[kind]}"
            require_writable(path)
            judged = Judged(*bench.result.proof, job.snapshot)
            written = write_and_audit(workspace, judge, target, judged)
            if written.kind == "rejected":
                return f"Not written: {written.reason}"
            return "\n".join([answer, "It is written, built and audited.", *bench.result.notes])

    def _find(self, theorem: str, file: str) -> tuple[Path, Declaration]:
        declarations = self._declarations(file)
        try:
            label = the_one_called(theorem, {d.label for _, d in declarations})
        except InputError as error:
            raise InputError("\n".join([str(error), *map(str, self._problems)])) from None
        found = {path: d for path, d in reversed(declarations) if d.label == label}
        if len(found) > 1:
            names = " and ".join(sorted(map(self._workspace.name, found)))
            raise InputError(f"{label} is in {names}; give `file` too")
        return found.popitem()

    def _declarations(self, file: str) -> list[tuple[Path, Declaration]]:
        if file and not (self._root / file).is_file():
            raise InputError(f"{file}: no such file in {self._root}")
        return [
            (path, declaration)
            for path, snapshot in self._snapshots.items()
            if not file or path.samefile(self._root / file)
            for declaration in snapshot.declarations.values()
        ]

    def _catch_up(self) -> None:
        """Any edit may change imports or modules, so all is opened again. Surveys are kept."""
        files = self._selection().files
        pins = (self._root / name for name in (*PINS, SETTINGS_FILE))
        beneath = lean_files(self._root) if is_lake_root(self._root) else ()
        stamps = [_stamp(path) for path in (*files, *pins, *beneath)]
        if stamps == self._stamps:
            return
        self._open.close()
        self._stamps = None
        workspace = Workspace(self._root, self._settings(self._root), self._listener)
        self._workspace = self._open.enter_context(workspace)
        workspace.memory = self._surveys.memory
        found = survey(workspace, files, texts={}, suspects=())
        self._snapshots, self._problems, self._stamps = found.snapshots, found.problems, stamps

    def _selection(self) -> Selection:
        match select([self._path]):
            case [selection]:
                return selection
            case []:
                return Selection(self._path.resolve(), ())
        raise InputError(f"{self._path} holds several projects; name one of them")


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


def _stamp(path: Path) -> object:
    status = path.stat() if path.exists() else None
    return path, status and (status.st_size, status.st_mtime_ns, status.st_ino)

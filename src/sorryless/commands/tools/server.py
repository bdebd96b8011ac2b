"""Answering the calls, one at a time. Each sees the files as they are when it starts."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from sorryless.commands.host import current_host, finish_audits, workspace_on
from sorryless.commands.tools import texts
from sorryless.commands.tools.arguments import ListHoles, ReadPlan, RunSearch, at_theorem, in_file
from sorryless.commands.tools.files import ServedFiles
from sorryless.commands.tools.working import TheoremWork
from sorryless.deadline import Deadline
from sorryless.lean.lake import lake_root_of, state_folder
from sorryless.llm.assignment import CALL, Tool, tool
from sorryless.options import Basics, PathLike, with_keywords
from sorryless.project.host import Host
from sorryless.project.workspace import Workspace
from sorryless.prover.model.actions import ShowTheorem, Submit
from sorryless.prover.model.toolbox import DRAFTING_ACTIONS, PROVER_ACTIONS
from sorryless.store.store import Store

_HOLES_TO_A_PAGE = 25


@with_keywords
@contextmanager
def tools(path: PathLike | None = None, **options: Unpack[Basics]) -> Iterator[list[Tool]]:
    """The tools that `sorryless mcp` serves, on a project, folder or file. Lean starts on use."""
    files = ServedFiles(Path(path) if path is not None else lake_root_of(Path.cwd()) or Path.cwd())
    with current_host() as host, Store(state_folder(files.root)) as store:
        server = _ToolServer(host, store, files, options)
        try:
            yield server.tools()
        finally:
            server.deadline.interrupt()


class _ToolServer:
    def __init__(self, host: Host, store: Store, files: ServedFiles, options: Basics) -> None:
        self.deadline = Deadline()
        self._host = host
        self._store = store
        self._files = files
        self._options = options
        self._lock = threading.Lock()
        self._work = TheoremWork(store, files)

    def tools(self) -> list[Tool]:
        def served(answer: Callable[..., str], *first: object) -> Callable[[Any], str]:
            return partial(self._answer, partial(answer, *first))

        work = self._work
        return [
            tool(ListHoles, served(self._list)),
            *(tool(at_theorem(kind), served(work.perform, kind)) for kind in PROVER_ACTIONS),
            *(tool(in_file(kind), served(work.draft, kind)) for kind in DRAFTING_ACTIONS),
            tool(at_theorem(ShowTheorem), served(work.perform, ShowTheorem)),
            tool(RunSearch, served(work.search)),
            tool(ReadPlan, served(lambda *_: "\n\n".join(texts.plan(self._store)))),
            tool(at_theorem(Submit), served(work.submit), writes=True),
        ]

    def _answer(self, answer: Callable[[Workspace, Any], str], arguments: Any) -> str:
        deadline, listener = CALL.get() or (self.deadline, self._options.get("progress"))
        options = {**self._options, "progress": listener}
        with self._lock:
            deadline.check()
            finish_audits(
                workspace := workspace_on(self._host, self._files.root, options).until(deadline)
            )
            workspace.host.warn_if_unconfined(workspace.listener)
            self._files.catch_up(workspace)
            return answer(workspace, arguments)

    def _list(self, workspace: Workspace, wanted: ListHoles) -> str:
        found = [
            texts.listed(workspace.name(snapshot.document.path), declaration)
            for snapshot in self._files.snapshots(workspace, self._files.named(wanted.file))
            for declaration in snapshot.declarations.values()
            if declaration.has_holes
        ]
        lines = found[(wanted.page - 1) * _HOLES_TO_A_PAGE :][:_HOLES_TO_A_PAGE]
        pages = max(1, -(-len(found) // _HOLES_TO_A_PAGE))
        lines.append(f"Declarations with holes: {len(found)}. Page {wanted.page} of {pages}.")
        return "\n\n".join([*lines, *texts.lessons(self._store), *self._files.problems()])

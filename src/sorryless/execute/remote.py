"""A cluster worker's side of a run: it warms once, and then searches. It writes no source."""

import hashlib
import os
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from sorryless.deadline import Deadline
from sorryless.errors import InputError
from sorryless.execute.job import Job, JobResult
from sorryless.execute.run import run_job
from sorryless.lean.document import Document
from sorryless.lean.lake import PINS, STATE_FOLDER
from sorryless.project.host import Host
from sorryless.project.workspace import Workspace
from sorryless.settings import load_settings


@dataclass(frozen=True)
class RunTerms:
    """What a machine must agree with. A file named `token` shows that it has our very folder."""

    token: str
    root: Path
    release: str
    toolchain: str
    sources: dict[str, str]
    files: tuple[str, ...]

    @staticmethod
    def of(workspace: Workspace, token: str, files: Iterable[Path]) -> "RunTerms":
        names = tuple(map(workspace.name, files))
        facts = version("sorryless"), _toolchain(workspace), _sources(workspace)
        return RunTerms(token, workspace.root, *facts, names)


def _toolchain(workspace: Workspace) -> str:
    toolchain = workspace.project.toolchain
    return f"{toolchain.version} ({toolchain.commit[:10]})"


def _sources(workspace: Workspace) -> dict[str, str]:
    """Lake writes an empty manifest where there is none, so only one with a package counts."""
    paths = [*workspace.project.modules, *(workspace.root / pin for pin in PINS)]
    contents = {workspace.name(path): path.read_bytes() for path in paths if path.is_file()}
    if b'"type"' not in contents.get("lake-manifest.json", b""):
        contents.pop("lake-manifest.json", None)
    return {name: hashlib.sha256(raw).hexdigest() for name, raw in contents.items()}


class _RemoteRun:
    """One run, on one machine of the cluster. It has a host of its own there."""

    def __init__(self, terms: RunTerms, jobs: int) -> None:
        root = Path(os.environ.get("SORRYLESS_PROJECT") or terms.root).resolve()
        if (ours := version("sorryless")) != terms.release:
            raise InputError(f"it has Sorryless {ours}, not {terms.release}")
        if not root.is_dir():
            raise InputError(f"it has no {root}; set SORRYLESS_PROJECT there to its checkout")
        self.deadlines: dict[str, Deadline] = {}
        self.host = Host()
        self.workspace = self.host.workspace(root, load_settings(root, {"jobs": jobs}))
        self._terms = terms
        self._documents: dict[str, Document] = {}
        self._lock = threading.Lock()
        # There the run has built all, and a second Lake would rebuild under its live workers.
        self._is_shared = root == terms.root and (root / STATE_FOLDER / terms.token).exists()

    def warm(self) -> None:
        workspace, terms = self.workspace, self._terms
        if (ours := _toolchain(workspace)) != terms.toolchain:
            raise InputError(f"it has Lean {ours}, not {terms.toolchain}")
        if self._is_shared:
            return
        if others := {name for name, _ in _sources(workspace).items() ^ terms.sources.items()}:
            raise InputError(f"its sources differ, first in {min(others)}")
        paths = (workspace.root / name for name in terms.files)
        workspace.build(workspace.graph.imported_by(paths))

    def search(self, ticket: str, document: Document, job: Job) -> JobResult:
        deadline = self.deadlines.setdefault(ticket, Deadline(within=self.workspace.deadline))
        try:
            return run_job(self.workspace.until(deadline), self._own(document), job)
        finally:
            del self.deadlines[ticket]

    def _own(self, theirs: Document) -> Document:
        """One object for each version of a file, as that is how a Lean worker stays warm."""
        workspace = self.workspace
        with self._lock:
            if theirs.id not in self._documents:
                path = workspace.root / theirs.path.relative_to(self._terms.root)
                own = theirs if self._is_shared else workspace.document(path, theirs.text)
                workspace.host.admit(own.artifacts)
                self._documents[theirs.id] = own
            return self._documents[theirs.id]


_RUNS: dict[str, _RemoteRun] = {}
"""By the token of the run. Dask calls the functions below by name, so they share it."""


def warm(terms: RunTerms, jobs: int) -> None:
    """A run that was killed has not closed its part here, so the next in that project does."""
    run = _RemoteRun(terms, jobs)
    for token, other in list(_RUNS.items()):
        if other.workspace.root == run.workspace.root and not other.deadlines:
            close(token)
    _RUNS[terms.token] = run
    run.warm()


def search(token: str, ticket: str, document: Document, job: Job) -> JobResult:
    return _RUNS[token].search(ticket, document, job)


def interrupt(token: str, ticket: str) -> None:
    if (run := _RUNS.get(token)) and (deadline := run.deadlines.get(ticket)):
        deadline.interrupt()


def close(token: str) -> None:
    if run := _RUNS.pop(token, None):
        run.workspace.deadline.interrupt()
        run.host.close()

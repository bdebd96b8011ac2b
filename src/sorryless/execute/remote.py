"""A cluster worker's side of a run: it warms once, and then searches. It writes no source."""

import hashlib
import os
import threading
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from sorryless.deadline import Deadline
from sorryless.errors import InputError
from sorryless.execute.executor import LocalExecutor
from sorryless.execute.job import Job, JobResult
from sorryless.judge.verdict import Judge
from sorryless.lean.lake import PINS, STATE_FOLDER
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.prover.search.notebook import Notebook
from sorryless.settings import load_settings


@dataclass(frozen=True)
class Charter:
    """What a machine must agree with. A file named `token` shows that it has our very folder."""

    token: str
    root: Path
    release: str
    toolchain: str
    sources: dict[str, str]
    files: tuple[str, ...]
    judge: Judge

    @staticmethod
    def of(workspace: Workspace, token: str, files: Iterable[Path], judge: Judge) -> "Charter":
        names = tuple(map(workspace.name, files))
        facts = version("sorryless"), _toolchain(workspace), _sources(workspace)
        return Charter(token, workspace.root, *facts, names, judge)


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


class _Outpost:
    def __init__(self, charter: Charter, jobs: int) -> None:
        root = Path(os.environ.get("SORRYLESS_PROJECT") or charter.root).resolve()
        if (ours := version("sorryless")) != charter.release:
            raise InputError(f"it has Sorryless {ours}, not {charter.release}")
        if not root.is_dir():
            raise InputError(f"it has no {root}; set SORRYLESS_PROJECT there to its checkout")
        self.deadlines: dict[str, Deadline] = {}
        self.workspace = Workspace(root, load_settings(root, {"jobs": jobs}), lambda _: None)
        self._charter = charter
        self._executor = LocalExecutor(self.workspace, charter.judge)
        self._files: dict[tuple[Path, str], tuple[Snapshot, Notebook]] = {}
        self._lock = threading.Lock()
        # There the run has built all, and a second Lake would rebuild under its live workers.
        self._is_shared = root == charter.root and (root / STATE_FOLDER / charter.token).exists()

    def warm(self) -> None:
        workspace, charter = self.workspace, self._charter
        if (ours := _toolchain(workspace)) != charter.toolchain:
            raise InputError(f"it has Lean {ours}, not {charter.toolchain}")
        if self._is_shared:
            return
        if others := {name for name, _ in _sources(workspace).items() ^ charter.sources.items()}:
            raise InputError(f"its sources differ, first in {min(others)}")
        paths = (workspace.root / name for name in charter.files)
        workspace.build({module for path in paths for module in workspace.imports.get(path, ())})

    def search(self, ticket: str, job: Job) -> tuple[JobResult, Notebook]:
        snapshot, notebook = self._own(job.snapshot)
        notebook.adopt(job.notebook)
        deadline = self.deadlines.setdefault(ticket, Deadline(within=self.workspace.deadline))
        try:
            own = replace(job, snapshot=snapshot, notebook=notebook)
            return self._executor.run(own, deadline), notebook
        finally:
            del self.deadlines[ticket]

    def _own(self, theirs: Snapshot) -> tuple[Snapshot, Notebook]:
        """One object for each version of a file, as that is how a Lean worker stays warm."""
        document, workspace = theirs.document, self.workspace
        with self._lock:
            if (key := (document.path, document.text)) not in self._files:
                path = workspace.root / document.path.relative_to(self._charter.root)
                own = document if self._is_shared else workspace.document(path, document.text)
                workspace.admit(own)
                self._files[key] = replace(theirs, document=own), Notebook()
            return self._files[key]


_OUTPOSTS: dict[str, _Outpost] = {}
"""By the token of the run. Dask calls the functions below by name, so they share it."""


def warm(charter: Charter, jobs: int) -> None:
    """A run that was killed has not closed its outpost, so the next in that project does."""
    outpost = _Outpost(charter, jobs)
    for token, other in list(_OUTPOSTS.items()):
        if other.workspace.root == outpost.workspace.root and not other.deadlines:
            close(token)
    _OUTPOSTS[charter.token] = outpost
    outpost.warm()


def search(token: str, ticket: str, job: Job) -> tuple[JobResult, Notebook]:
    return _OUTPOSTS[token].search(ticket, job)


def interrupt(token: str, ticket: str) -> None:
    if (outpost := _OUTPOSTS.get(token)) and (deadline := outpost.deadlines.get(ticket)):
        deadline.interrupt()


def close(token: str) -> None:
    if outpost := _OUTPOSTS.pop(token, None):
        outpost.workspace.deadline.interrupt()
        outpost.workspace.close()

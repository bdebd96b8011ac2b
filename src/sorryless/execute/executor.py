"""Where search jobs run. The scheduler sees this interface alone."""

from typing import Protocol

from sorryless.deadline import Deadline
from sorryless.execute.job import Job, JobResult
from sorryless.execute.run import run_job
from sorryless.lean.document import Document
from sorryless.project.workspace import Workspace


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many jobs it can run at once, just now."""

    def is_warm_for(self, document: Document) -> bool: ...

    def run(self, document: Document, job: Job, deadline: Deadline) -> JobResult:
        """Waits for the job, on the caller's thread. Every verdict in the result is our judge's."""


class LocalExecutor:
    """Runs each job in a process on this machine."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @property
    def slots(self) -> int:
        return self._workspace.host.pool.slots

    def is_warm_for(self, document: Document) -> bool:
        return self._workspace.host.pool.is_warm_for(document)

    def run(self, document: Document, job: Job, deadline: Deadline) -> JobResult:
        return run_job(self._workspace.until(deadline), document, job)

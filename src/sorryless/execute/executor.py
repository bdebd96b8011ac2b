"""Where search jobs run. The scheduler sees this interface alone."""

from typing import Protocol

from sorryless.deadline import Deadline
from sorryless.execute.job import Job, JobResult, run_job
from sorryless.judge.verdict import Judge
from sorryless.lean.session import Document
from sorryless.project.workspace import Workspace


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many jobs it can run at once, just now."""

    def is_warm_for(self, document: Document) -> bool: ...

    def run(self, job: Job, deadline: Deadline) -> JobResult:
        """Waits for the job, on the caller's thread. Every verdict in the result is our judge's."""


class LocalExecutor:
    def __init__(self, workspace: Workspace, judge: Judge) -> None:
        self._workspace = workspace
        self._judge = judge

    @property
    def slots(self) -> int:
        return self._workspace.pool.slots

    def is_warm_for(self, document: Document) -> bool:
        return self._workspace.pool.is_warm_for(document)

    def run(self, job: Job, deadline: Deadline, claimed: JobResult | None = None) -> JobResult:
        """With what another machine has `claimed`, it only judges that."""
        with self._workspace.working(job.snapshot.document, deadline) as session:
            return run_job(job, session, self._workspace.index, self._judge, deadline, claimed)

"""The `Workbench` that a model's job gets: a worker for each tool call, and one meter for all."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sorryless.deadline import Deadline
from sorryless.execute.budget import Meter
from sorryless.execute.context import JobContext
from sorryless.execute.job import Job, JobResult, Work
from sorryless.execute.split import Refused
from sorryless.judge.verdict import Judge, Verdict
from sorryless.lean.session import Session
from sorryless.premises.query import find
from sorryless.project.workspace import Workspace
from sorryless.prover.context import Sketch
from sorryless.prover.model.workbench import Unusable
from sorryless.prover.refutation import refutation
from sorryless.prover.search.notebook import Notebook
from sorryless.prover.strategies import automation
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site
from sorryless.store.store import Store

# A call has been paid for by the time its proof arrives, so there is always time to look at it.
_LEAST_JOB_SECONDS = 2.0
_LEAST_CALL_SECONDS = 1.0

_TESTING_SECONDS = 1.0
_MOST_MATCHES = 15
_DEEPEST_SPLIT = 2


class JobBench:
    def __init__(
        self, workspace: Workspace, store: Store, judge: Judge, job: Job, deadline: Deadline
    ) -> None:
        self.result = JobResult()
        self.workspace = workspace
        self.store = store
        self.judge = judge
        self.job = job
        self._deadline = deadline
        self._lock = threading.Lock()

    @property
    def is_over(self) -> bool:
        return bool(self.result.proof or self.result.splits or self.result.is_exhausted)

    @contextmanager
    def working(self) -> Iterator["BenchContext"]:
        job, result = self.job, self.result
        with self.workspace.working(job.snapshot.document, self._deadline) as session:
            context = BenchContext(self, session)
            seconds = max(job.seconds - result.seconds, _LEAST_CALL_SECONDS)
            context.budget = Meter(session, seconds, seconds, self._deadline)
            try:
                yield context
            finally:
                with self._lock:
                    result.seconds += context.budget.spent
                result.is_exhausted = result.seconds > max(job.most_seconds, _LEAST_JOB_SECONDS)

    def log(self, kind: str, text: str, **data: object) -> None:
        self.store.log(kind, self.job.node, text, **data)

    def remark(self, note: str) -> None:
        self.result.notes.append(note)


class BenchContext(JobContext):
    def __init__(self, bench: JobBench, session: Session) -> None:
        job = bench.job
        site = job.site(session)
        super().__init__(session, bench.workspace.index, site, job.footing, job.notebook)
        self.hint = job.hint
        self._bench = bench
        self._work = Work(job, self, bench.judge, bench.result)

    def decide(self, proposal: Proposal) -> Verdict:
        result = self._bench.result
        verdict = self._bench.judge.decide(self.lean, self.site, proposal)
        for other in verdict.waits_on:
            if other.constant in self.premises.allowed.banned:
                reason = f"it rests on {other.name}, which is false or has errors"
                verdict = Verdict("rejected", reason)
        result.verdicts.append(verdict)
        if verdict.kind != "rejected":
            result.proof = proposal, verdict
            self._work.conclude()
        return verdict

    def split(self, sketch: Sketch) -> None:
        if len(self._bench.job.ancestors) >= _DEEPEST_SPLIT:
            raise Unusable("This is a lemma of a lemma, and is not split again. Prove it.")
        try:
            self._work.admit(sketch)
        except Refused as refusal:
            self._bench.result.refusals.append(str(refusal))
            raise Unusable(f"The split is refused: {refusal}") from None

    def close(self, site: Site, seconds: float) -> Proposal | None:
        inner = self._inner(site, seconds)
        inner.notebook = Notebook()  # What failed before may not, below the model's helpers.
        return next(automation(inner), None)

    def falsify(self, site: Site) -> str | None:
        inner = self._inner(site, _TESTING_SECONDS)
        work = Work(self._bench.job, inner, self._bench.judge, JobResult())
        work.take(refutation(inner))
        if (disproof := work.result.disproof) is None:
            return work.result.suspicion
        values = disproof.counterexample
        return f"it is false for {values}" if values else "its negation is proved"

    def lookup(self, query: str) -> list[str]:
        scope, above = self.premises.scope, self.premises.above
        entries = find(self.lean, scope, above, query, self.site.draft)[:_MOST_MATCHES]
        return self.lean.signatures([entry.name for entry in entries], self.site.draft)

    def keep_note(self, text: str) -> None:
        self._bench.store.memory.keep_lesson(self._bench.job.node, text)

"""The `Workbench` of a model's job: a process and a worker for each tool call, and one budget."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

from sorryless.errors import Bug, InputError
from sorryless.execute.context import JobContext
from sorryless.execute.inside import Allowance, JobSession
from sorryless.execute.job import Job, JobResult
from sorryless.execute.process import Execution
from sorryless.execute.run import OfferJudging
from sorryless.execute.split import DEEPEST_SPLIT, Refused
from sorryless.judge.verdict import Verdict, unless_it_rests_on
from sorryless.lean.connection import WorkerFault
from sorryless.lean.document import Document
from sorryless.premises.query import find
from sorryless.project.declared import declaring_module
from sorryless.project.workspace import Workspace
from sorryless.prover.context import Sketch
from sorryless.prover.model.workbench import GoalState, ToolContext, Unusable
from sorryless.prover.refutation import refutation
from sorryless.prover.search.notebook import Notebook
from sorryless.prover.strategies import automation
from sorryless.results import Tested
from sorryless.source.proposal import DoesNotFit, Proposal
from sorryless.source.site import Site
from sorryless.store.store import Store

T = TypeVar("T")

# A call has been paid for by the time its proof arrives, so there is always time to look at it.
_LEAST_JOB_SECONDS = 2.0
_LEAST_CALL_SECONDS = 1.0
_TESTING_SECONDS = 1.0
_MOST_MATCHES = 15


class ToolSession:
    """The tool calls on one statement, which add up to one `result`. Thread-safe."""

    def __init__(
        self, workspace: Workspace, store: Store, document: Document, job: Job, node: str = ""
    ) -> None:
        self.states: dict[str, GoalState] = {}
        self.spare_helpers: dict[str, str] = {}
        self.result = JobResult(budget=job.seconds)
        self._workspace = workspace
        self._store = store
        self._document = document
        self._job = job
        self._node = node
        self._lock = threading.Lock()

    @property
    def is_over(self) -> bool:
        return bool(self.result.proof or self.result.splits or self.result.is_exhausted)

    def run(self, call: Callable[[ToolContext], T]) -> T:
        job = self._job
        seconds = max(job.seconds - self.result.seconds, _LEAST_CALL_SECONDS)
        own = replace(job, notebook=job.notebook.copy_for(job.site.target.command))
        allowance = Allowance.on(job.site.target, seconds, for_text=job.judge.timeout)
        task = partial(_called, own, call, self._workspace.host.sandbox is not None)
        run = Execution(self._workspace, self._document, task, allowance).wait()
        if run.value and run.value[1].clashes_with(job.notebook):
            return self.run(call)
        self._add(run.seconds, run.value[1] if run.value else JobResult())
        if run.bug:
            raise Bug(run.bug)
        if run.value is None:
            raise Unusable(f"The call got no answer: {run.overrun}.")
        answer = run.value[0]
        if isinstance(answer, Exception):
            raise answer
        return answer

    def imports(self, library: str) -> bool:
        modules = (*self._document.header.imports, *self._document.setup["importArts"])
        return any(f"{module}.".startswith(f"{library}.") for module in modules)

    def declaring_module(self, name: str) -> tuple[str, str] | None:
        found = declaring_module(self._workspace.project, self._document, name)
        return None if found and self.imports(found[1]) else found

    def log(self, kind: str, text: str, **data: object) -> None:
        self._store.log(kind, self._node, text, **data)

    def remark(self, note: str) -> None:
        self.result.notes.append(note)

    def keep_note(self, text: str) -> None:
        self._store.memory.keep_lesson(self._node, text)

    def _add(self, seconds: float, new: JobResult) -> None:
        with self._lock:
            result = self.result
            result.seconds += seconds
            result.is_exhausted = result.seconds > max(self._job.most_seconds, _LEAST_JOB_SECONDS)
            if new.proof and not result.proof:
                result.proof, result.text = new.proof, new.text
            result.splits += new.splits
            result.verdicts += new.verdicts
            result.refusals += new.refusals
            result.notes += new.notes
            result.stuck_on = new.stuck_on or result.stuck_on


def _called(
    job: Job, call: Callable[[ToolContext], T], is_confined: bool, session: JobSession
) -> Iterator[tuple[T | Exception, JobResult]]:
    """What the call found is kept even where it ends in a refusal."""
    context = _CallContext(job, session, is_confined)
    try:
        answer = call(context)
        context.result.stuck_on = context.stuck_on
        yield answer, context.result
    except (Unusable, InputError, WorkerFault) as refusal:
        yield refusal, context.result


class _CallContext(JobContext):
    """The `ToolContext` of one call, in the job's process."""

    def __init__(self, job: Job, session: JobSession, is_confined: bool) -> None:
        session.index.scope(session, session.tell)
        super().__init__(session, session.index, job.own_site(session), job.allowed, job.notebook)
        self.is_confined = is_confined
        self.budget, self.hint = session.start_clock(), job.hint
        self.result = JobResult(notebook=job.notebook)
        self._job = job
        self._offers = OfferJudging(job, self, self.result)

    def decide(self, proposal: Proposal) -> Verdict:
        try:
            proposal = self._job.widened(proposal)
        except DoesNotFit as misfit:
            return Verdict("rejected", str(misfit))
        proposal, verdict = self._offers.decide(proposal)
        verdict = unless_it_rests_on(verdict, self._job.allowed.banned, "is false or has errors")
        self.result.verdicts.append(verdict)
        if verdict.kind != "rejected":
            self._offers.keep_proof(proposal, verdict)
            self._offers.note_vacuity()
        return verdict

    def split(self, sketch: Sketch) -> None:
        if len(self._job.ancestors) >= DEEPEST_SPLIT:
            raise Unusable(f"This lemma is {DEEPEST_SPLIT} splits deep, and is not split again.")
        try:
            above = [site.statement(self.lean) for site in (self.site, self._job.site)]
            self._offers.admit(self._offers.widened_sketch(sketch), [*filter(None, above)])
        except (Refused, DoesNotFit) as refusal:
            self.result.refusals.append(str(refusal))
            raise Unusable(f"The split is refused: {refusal}") from None

    def close(self, site: Site, seconds: float) -> Proposal | None:
        inner = self._inner(site, seconds)
        inner.notebook = Notebook()  # What failed before may not, below the model's helpers.
        return next(automation(inner), None)

    def falsify(self, site: Site) -> str | Tested:
        inner = self._inner(site, _TESTING_SECONDS)
        offers = OfferJudging(self._job, inner, JobResult())
        list(offers.take(refutation(inner)))
        if (disproof := offers.result.disproof) is None:
            return offers.result.suspicion or offers.result.tested or Tested()
        values = disproof.counterexample or "certain, as its negation is proved"
        return "; ".join([f"it is false for {values}", *disproof.remarks])

    def lookup(self, query: str) -> list[str]:
        draft = self.site.draft
        scope, above = self.premises.scope, self.premises.above
        entries = find(self.lean, scope, above, query, draft)[:_MOST_MATCHES]
        return self.lean.signatures([entry.name for entry in entries], draft)

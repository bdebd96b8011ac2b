"""The one place that runs a job: a strategy makes offers, and the judge decides each."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from functools import partial
from itertools import chain
from typing import Protocol

from sorryless.deadline import Deadline
from sorryless.execute.context import JobContext
from sorryless.execute.inside import Allowance, JobSession
from sorryless.execute.job import Job, JobResult
from sorryless.execute.process import Execution
from sorryless.execute.split import Refused, admit
from sorryless.judge.disproof import Disproof, decide_disproof
from sorryless.judge.verdict import Verdict
from sorryless.lean.connection import WorkerFault, WorkerRefused
from sorryless.lean.document import Document
from sorryless.lean.wire import Goal
from sorryless.project.workspace import Workspace
from sorryless.prover import vacuity
from sorryless.prover.context import Breadth, Offer, Refutation, Sketch, Suspicion, Untestable
from sorryless.prover.script.warnings import needless_assumptions, without_warnings
from sorryless.results import Tested
from sorryless.source.headway import Headway
from sorryless.source.proposal import Proposal

MOST_FAILURES = 4
MOST_FAULTS = 3
# A job that has used this much of its seconds ended for want of them.
_EXHAUSTED = 0.8


class Next(Enum):
    ACCEPT = auto()
    RETRY = auto()
    CLEAN_UP = auto()
    GIVE_UP = auto()


def after_verdict(
    verdict: Verdict, failures: Collection[str], faults: int, has_cleaned_up: bool
) -> Next:
    """`failures` are the reasons of the job's earlier rejections; `faults` counts the rest."""
    if verdict.kind != "rejected":
        return Next.CLEAN_UP if verdict.new_warnings and not has_cleaned_up else Next.ACCEPT
    if verdict.is_fault:
        return Next.RETRY if faults + 1 < MOST_FAULTS else Next.GIVE_UP
    return Next.RETRY if len({*failures, verdict.reason}) < MOST_FAILURES else Next.GIVE_UP


def prepare_processes(workspace: Workspace) -> None:
    """Starts a process for the first job, which then loads our code while Lean reads the files."""
    workspace.host.interpreters.prepare(__name__)


def run_job(workspace: Workspace, document: Document, job: Job) -> JobResult:
    """Raises `WorkerFault` or `Stopped` if it is cut short, and then it is no attempt."""
    # Text from outside may take all the time that the judge allows it.
    for_text = job.judge.timeout if job.given or job.hint else 0
    allowance = Allowance.on(job.site.target, job.seconds, job.most_seconds, for_text)
    run = Execution(workspace, document, partial(_work_on, job), allowance).wait()
    result = run.value or JobResult()
    result.seconds, result.budget, result.bug = run.seconds, run.budget, run.bug
    result.is_exhausted = run.overrun is not None or run.seconds >= _EXHAUSTED * job.seconds
    if run.overrun:
        result.refusals.append(run.overrun)
    return result


def _work_on(job: Job, session: JobSession) -> Iterator[JobResult]:
    context = session.context(job)
    context.keeps_parts, context.wants_headway = job.holes is not None, job.wants_headway
    offers = OfferJudging(job, context, JobResult())
    found = job.strategy(context) if job.strategy else ()
    yield from offers.take(chain(job.given, map(offers.widened, found)))
    result = offers.result
    if context.headway:
        result.headway = offers.with_text(context.headway)
    result.stuck_on, result.trace, result.notebook = context.stuck_on, context.trace, job.notebook
    result.tries = context.tries
    yield result
    if result.proof and not result.proof[0].is_partial and offers.note_vacuity():
        yield result


class OfferJudging:
    """Takes offers to the judge, and keeps what comes of them in `result`."""

    def __init__(self, job: Job, context: JobContext, result: JobResult) -> None:
        self.result = result
        self._job = job
        self._context = context
        self.site = context.site if job.lemmas else job.site
        """With all of its holes."""
        self._judge = job.judge
        self._has_cleaned_up = False
        self._is_searching = job.strategy is not None and not (job.given or job.hint)

    def take(self, offers: Iterable[Offer | Disproof]) -> Iterator[JobResult]:
        """Goes on until one settles the statement. It yields after each that does not."""
        try:
            for offer in offers:
                if self._is_done_after(offer):
                    return
                yield self.result
        except WorkerRefused as refusal:  # Lean could not do something with this very goal.
            self.result.refusals.append(str(refusal))

    def widened(self, offer: Offer) -> Offer:
        """One of the job's own, as it is for the whole declaration."""
        if isinstance(offer, Sketch):
            return self.widened_sketch(offer)
        return self._job.widened(offer) if isinstance(offer, Proposal) else offer

    def widened_sketch(self, sketch: Sketch) -> Sketch:
        first, *others = map(self._job.widened, (sketch.proof, *sketch.other_layouts))
        return replace(sketch, proof=first, other_layouts=tuple(others))

    def with_text(self, headway: Headway) -> Headway:
        if headway.sketch is None:
            return headway
        sketch = self._job.widened(headway.sketch)
        return replace(headway, sketch=sketch, text=self.site.proof(sketch))

    def keep_proof(self, proposal: Proposal, verdict: Verdict) -> None:
        """One that leaves any of the job's holes is only a part."""
        fills = dict(zip(self.site.target.holes, proposal.fills, strict=False))
        if proposal.is_partial and not all(fills[hole] for hole in self._job.holes or fills):
            self.result.part = proposal
        else:
            self.result.proof = proposal, verdict
            self.result.text = self.site.filled(proposal)

    def decide(self, proposal: Proposal) -> tuple[Proposal, Verdict]:
        """The verdict on it, or on a version that draws fewer warnings."""
        decide = partial(self._judge.decide, self._context.lean, self.site)
        first = decide(proposal)
        if self._job.lemmas:  # Once it is a helper, a name in its statement can be changed too.
            return proposal, first
        cleaned, verdict = without_warnings(self.site, proposal, first, decide)
        if verdict.kind != "rejected" and (names := needless_assumptions(first, self.site)):
            self.result.notes.append(
                f"its proof does not need {', '.join(f'`{n}`' for n in names)}"
            )
        return cleaned, verdict

    def note_vacuity(self) -> bool:
        with suppress(WorkerFault):  # A note is not worth losing the proof for.
            if not self._job.lemmas and vacuity.is_vacuous(self._context):
                self.result.notes.append(vacuity.NOTE)
                return True
        return False

    def admit(self, sketch: Sketch, above: Sequence[Goal] = ()) -> None:
        """Raises `Refused`."""
        own = self._context.site.target.fingerprints.values()
        ancestors = {*self._job.ancestors, *self._job.site.target.fingerprints.values(), *own}
        self.result.splits.append(admit(self._context, self._judge, sketch, ancestors, above))

    def _is_done_after(self, offer: Offer | Disproof) -> bool:
        match offer:
            case Proposal():
                return self._judge_proof(offer)
            case Refutation():
                return self._judge_disproof(offer)
            case Disproof():
                goal = self._context.site.statement(self._context.lean)
                return goal is not None and self._judge_disproof(Refutation(goal, offer))
            case Sketch():
                try:
                    self.admit(offer)
                except Refused as refusal:
                    self.result.refusals.append(str(refusal))
            case Suspicion():
                self.result.suspicion = offer.text
            case Tested():
                self.result.tested = offer.or_else(self.result.tested)
            case Untestable():
                self.result.is_untestable = True
        return False

    def _judge_proof(self, proposal: Proposal) -> bool:
        result, faults = self.result, 0
        failures = [verdict.reason for verdict in result.verdicts if verdict.kind == "rejected"]
        while True:
            proposal, verdict = self.decide(proposal)
            step = after_verdict(verdict, failures, faults, self._has_cleaned_up)
            if not verdict.is_fault:
                break
            if step is Next.GIVE_UP:
                raise WorkerFault(verdict.reason)
            faults += 1
        is_open = {other.constant for other in verdict.waits_on} - self._job.allowed.settled
        if is_open and self._job.breadth is Breadth.GLANCE:
            return True  # The statement is yet to be tested, and may be as false as what it uses.
        result.verdicts.append(verdict)
        is_refused = verdict.kind == "rejected" and self._is_searching and not proposal.is_partial
        if is_refused and not result.refused:
            found = self.site.proof(proposal)
            result.refused = f"a proof was found and refused: {verdict.reason}\n{found}"
        is_cleaner = not result.proof or len(verdict.new_warnings) < len(
            result.proof[1].new_warnings
        )
        if verdict.kind != "rejected" and is_cleaner:
            self.keep_proof(proposal, verdict)
        self._has_cleaned_up = self._has_cleaned_up or step is Next.CLEAN_UP
        return step in (Next.ACCEPT, Next.GIVE_UP)

    def _judge_disproof(self, offer: Refutation) -> bool:
        lean, site = self._context.lean, self._context.site
        verdict = decide_disproof(self._judge, lean, site, offer.goal, offer.disproof)
        if verdict.is_fault and not lean.is_warm:
            raise WorkerFault(verdict.reason)
        self.result.verdicts.append(verdict)
        if verdict.kind != "accepted":
            return False
        if offer.hole is None:
            self.result.disproof, self.result.suspicion = offer.disproof, None
        else:
            values = offer.disproof.counterexample
            self.result.suspicion = (
                f"the hole on line {offer.hole.line} is false{f' for {values}' if values else ''}, "
                "though the statement may be true"
            )
        return True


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

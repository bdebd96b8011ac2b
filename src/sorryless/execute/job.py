"""One job on one node: a strategy makes offers on a leased worker, and the judge decides."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sorryless.deadline import Deadline
from sorryless.errors import first_line
from sorryless.execute.approaches import STRATEGIES, Approach
from sorryless.execute.budget import Meter
from sorryless.execute.context import JobContext
from sorryless.execute.retry import Next, after_verdict
from sorryless.execute.split import Admitted, Refused, admit
from sorryless.judge.disproof import Disproof, decide_disproof
from sorryless.judge.verdict import Judge, Verdict
from sorryless.lean.connection import WorkerFault, WorkerRefused
from sorryless.lean.session import Session
from sorryless.lean.wire import Declaration
from sorryless.premises.index import Index
from sorryless.premises.select import AllowedPremises
from sorryless.project.snapshot import Snapshot
from sorryless.prover import vacuity
from sorryless.prover.context import Offer, Refutation, Sketch, Suspicion, Untestable
from sorryless.prover.model.workbench import Briefing
from sorryless.prover.search.notebook import Notebook
from sorryless.prover.trace import Trace
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site, with_holes
from sorryless.store.nodes import Ending

# A job that has used this much of its seconds ended for want of them.
_EXHAUSTED = 0.8


@dataclass(frozen=True)
class Job:
    """Either an `approach` to run, or a `given` proof to judge."""

    snapshot: Snapshot
    target: Declaration
    footing: AllowedPremises
    notebook: Notebook
    lemmas: tuple[str, ...] = ()
    """For a lemma of ours: the statements that stand above it, and last its own."""
    ancestors: frozenset[str] = frozenset()
    approach: Approach | None = None
    given: Proposal | None = None
    hint: str | None = None
    seconds: float = 0.0
    most_seconds: float = 0.0
    node: str = ""
    briefing: Briefing | None = None
    upgrades: tuple[Approach, ...] = ()

    def site(self, session: Session) -> Site:
        site = Site(self.snapshot.source, self.target)
        return site.drafted(session, with_holes(self.lemmas))[-1] if self.lemmas else site


@dataclass
class JobResult:
    seconds: float = 0.0
    proof: tuple[Proposal, Verdict] | None = None
    text: str = ""
    """The declaration with its proof in place."""
    disproof: Disproof | None = None
    splits: list[Admitted] = field(default_factory=list)
    suspicion: str | None = None
    is_untestable: bool = False
    is_exhausted: bool = False
    verdicts: list[Verdict] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    stuck_on: str | None = None
    notes: list[str] = field(default_factory=list)
    approach: Approach | None = None
    """The one that was run, if advice may have changed it."""
    trace: Trace = field(default_factory=dict)
    doubt: str | None = None
    cap: str | None = None
    """The cap that cut a model's job short. It is then no attempt."""

    @property
    def ending(self) -> Ending:
        if self.proof or self.disproof:
            return "proved" if self.proof else "disproved"
        if self.splits or self.suspicion:
            return "split" if self.splits else "suspect"
        if self.is_untestable:
            return "untestable"
        return "exhausted" if self.is_exhausted else "failed"

    @property
    def error(self) -> str | None:
        rejections = [first_line(v.reason) for v in self.verdicts if v.kind == "rejected"]
        return next(iter(self.refusals + rejections), None)


def run_job(
    job: Job,
    session: Session,
    index: Index,
    judge: Judge,
    deadline: Deadline,
    claimed: JobResult | None = None,
) -> JobResult:
    """Raises `WorkerFault` or `Stopped` if it is cut short, and then it is no attempt."""
    context = JobContext(session, index, job.site(session), job.footing, job.notebook)
    context.budget = Meter(session, job.seconds, job.most_seconds, deadline)
    context.effort, context.hint = job.approach.effort if job.approach else 1, job.hint
    work = Work(job, context, judge, JobResult())
    work.take(_claims(claimed, context) if claimed else _offers(job, context))
    work.result.seconds = context.budget.spent
    work.result.is_exhausted = work.result.seconds >= _EXHAUSTED * job.seconds
    work.result.stuck_on = context.stuck_on
    work.result.trace = context.trace
    return work.result


def _offers(job: Job, context: JobContext) -> Iterator[Offer]:
    if job.given:
        yield job.given
    if job.approach:
        yield from STRATEGIES[job.approach.strategy](context)


def _claims(claimed: JobResult, context: JobContext) -> Iterator[Offer]:
    """Another machine's result as offers. Its verdicts count for nothing."""
    if claimed.proof:
        yield claimed.proof[0]
    if claimed.disproof:
        goal = context.site.statement(context.lean)
        yield from [Refutation(goal, claimed.disproof)] if goal else ()
    yield from (admitted.sketch for admitted in claimed.splits)


@contextmanager
def reporting_bugs(result: JobResult) -> Iterator[None]:
    try:
        yield
    except WorkerRefused as refusal:  # Lean could not do something with this very goal.
        result.refusals.append(str(refusal))
    except (LookupError, TypeError, ValueError, RecursionError) as error:
        # One odd goal must not end a run of hours. The note tells it from a failed proof.
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(place.filename).name}:{place.lineno}"
        result.refusals.append(f"a strategy broke, which is a bug: {error!r} at {where}")
        result.notes.append(result.refusals[-1])


class Work:
    """Takes offers to the judge or the door, and keeps what comes of them in `result`."""

    def __init__(self, job: Job, context: JobContext, judge: Judge, result: JobResult) -> None:
        self.result = result
        self._job = job
        self._context = context
        self._judge = judge
        self._has_cleaned_up = False

    def take(self, offers: Iterable[Offer]) -> None:
        with reporting_bugs(self.result):
            for offer in offers:
                if self._is_done_after(offer):
                    break
        self.conclude()

    def conclude(self) -> None:
        if self.result.proof:
            self.result.text = self._context.site.filled(self.result.proof[0])
            self._note_vacuity()

    def admit(self, sketch: Sketch) -> None:
        """Raises `Refused`."""
        own = self._context.site.target.fingerprints.values()
        ancestors = {*self._job.ancestors, *self._job.target.fingerprints.values(), *own}
        self.result.splits.append(admit(self._context, self._judge, sketch, ancestors))

    def _is_done_after(self, offer: Offer) -> bool:
        match offer:
            case Proposal():
                return self._judge_proof(offer)
            case Refutation():
                return self._judge_disproof(offer)
            case Sketch():
                try:
                    self.admit(offer)
                except Refused as refusal:
                    self.result.refusals.append(str(refusal))
            case Suspicion():
                self.result.suspicion = offer.text
            case Untestable():
                self.result.is_untestable = True
        return False

    def _judge_proof(self, proposal: Proposal) -> bool:
        result, faults = self.result, 0
        failures = [verdict.reason for verdict in result.verdicts if verdict.kind == "rejected"]
        while True:
            verdict = self._judge.decide(self._context.lean, self._context.site, proposal)
            step = after_verdict(verdict, failures, faults, self._has_cleaned_up)
            if not verdict.is_fault:
                break
            if step is Next.GIVE_UP:
                raise WorkerFault(verdict.reason)
            faults += 1
        result.verdicts.append(verdict)
        is_cleaner = not result.proof or len(verdict.new_warnings) < len(
            result.proof[1].new_warnings
        )
        if verdict.kind != "rejected" and is_cleaner:
            result.proof = proposal, verdict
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
            self.result.disproof = offer.disproof
        else:
            values = offer.disproof.counterexample
            self.result.suspicion = (
                f"the hole on line {offer.hole.line} is false{f' for {values}' if values else ''}, "
                "though the statement may be true"
            )
        return True

    def _note_vacuity(self) -> None:
        try:
            if not self._job.lemmas and vacuity.is_vacuous(self._context):
                self.result.notes.append(vacuity.NOTE)
        except WorkerFault:
            pass  # A note is not worth losing the proof for.

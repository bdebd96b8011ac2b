"""One attempt on one target: strategies propose on a leased worker, and the judge decides."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sorryless.errors import first_line
from sorryless.judge.demands import forbidden_axioms
from sorryless.judge.verdict import Judge
from sorryless.lean.connection import WorkerFault
from sorryless.lean.session import Session
from sorryless.lean.wire import Constant, Declaration, Goal
from sorryless.premises.index import Entry, Index
from sorryless.premises.ranking import rank
from sorryless.run.desk import Judged
from sorryless.run.snapshot import Snapshot
from sorryless.strategies.context import Strategy

# Of the ranked theorems, how many of the project's and of the libraries' are looked at closely.
_SHORTLIST = 16


@dataclass(frozen=True)
class Job:
    snapshot: Snapshot
    target: Declaration
    seconds: float
    may_rest_on_open: bool
    settled: frozenset[str]
    """Constants that look open to the worker, but have been proved since it read them."""
    broken: frozenset[str]


@dataclass
class JobResult:
    proof: Judged | None = None
    seconds: float = 0.0
    stuck_on: str | None = None
    notes: list[str] = field(default_factory=list)


class Meter:
    """Counts the CPU time of this thread and its worker."""

    def __init__(self, session: Session, seconds: float) -> None:
        self.seconds = seconds
        self._session = session
        self._start = self._clock()

    @property
    def spent(self) -> float:
        return self._clock() - self._start

    @property
    def remaining(self) -> float:
        return self.seconds - self.spent

    def _clock(self) -> float:
        return time.thread_time() + self._session.cpu_seconds()


class JobContext:
    """What the strategies of one job may see and do."""

    def __init__(self, job: Job, session: Session, index: Index, judge: Judge) -> None:
        self.lean = session
        self.source = job.snapshot.source
        self.target = job.target
        self.stuck_on: str | None = None
        self._job = job
        self._allowed_axioms = judge.allowed_axioms
        self._scope = index.scope(session)
        self._earlier = [
            Entry(theorem.name, "", frozenset(theorem.symbols), theorem.doc, in_project=True)
            for theorem in session.own_theorems()
            if theorem.command is not None and theorem.command < job.target.command
        ]
        self.budget = Meter(session, job.seconds)

    def premises(self, goal: Goal, symbols: Mapping[str, float]) -> Sequence[Constant]:
        ranked = rank(self._scope, self._earlier, symbols)
        names = [entry.name for entry in ranked if entry.in_project][:_SHORTLIST]
        names += [entry.name for entry in ranked if not entry.in_project][:_SHORTLIST]
        usable = []
        for premise in self.lean.describe(goal, names):
            waits_on = tuple(name for name in premise.waits_on if name not in self._job.settled)
            if self._may_rest_on(waits_on) and not forbidden_axioms(
                premise.axioms, self._allowed_axioms
            ):
                usable.append(premise.model_copy(update={"waits_on": waits_on}))
        return usable

    def stuck(self, goal: str) -> None:
        self.stuck_on = goal

    def _may_rest_on(self, waits_on: tuple[str, ...]) -> bool:
        if self._job.may_rest_on_open:
            return self._job.broken.isdisjoint(waits_on)
        # What the statement itself rests on cannot be avoided.
        return set(waits_on) <= {other.constant for other in self.target.support.waits_on}


def run_job(
    job: Job, session: Session, index: Index, judge: Judge, strategies: Sequence[Strategy]
) -> JobResult:
    result = JobResult()
    context = None
    try:
        context = JobContext(job, session, index, judge)
        for strategy in strategies:
            if result.proof is None:
                _take_best(job, context, judge, strategy, result)
        session.release()
    except WorkerFault as fault:
        result.notes.append(f"search was cut short by a fault: {fault}")
    if context:
        result.seconds, result.stuck_on = context.budget.spent, context.stuck_on
    return result


def _take_best(
    job: Job, context: JobContext, judge: Judge, strategy: Strategy, result: JobResult
) -> None:
    """The first proposal that passes without a new warning, or else the one with the fewest."""
    rejection = None
    for proposal in strategy(context):
        verdict = judge.decide(context.lean, context.source, job.target, proposal)
        if verdict.kind == "rejected":
            rejection = rejection or verdict.reason
            continue
        best = result.proof
        if best is None or len(verdict.new_warnings) < len(best.verdict.new_warnings):
            result.proof = Judged(proposal, verdict, job.snapshot)
        if not verdict.new_warnings:
            break
    if rejection and result.proof is None:
        result.notes.append(f"the judge rejected the proof that was found: {first_line(rejection)}")

"""Keeps every worker busy with the most useful job, and writes proofs as they are settled."""

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from sorryless.deadline import Stopped
from sorryless.run.desk import Desk, Target, unsettled
from sorryless.run.job import Job, JobResult, run_job
from sorryless.run.results import Progress
from sorryless.run.rounds import Attempt, Round, next_attempt
from sorryless.run.snapshot import Snapshot
from sorryless.strategies.context import Strategy


class Scheduler:
    def __init__(self, desk: Desk, strategies: Sequence[Strategy]) -> None:
        self._desk = desk
        self._workspace = desk.workspace
        self._strategies = strategies
        self._last: dict[Target, Round] = {}
        self._running: dict[Future[JobResult], tuple[Target, Snapshot]] = {}

    def run(self) -> None:
        """Returns when no target has a round left. Raises `Stopped`, with finished work kept."""
        with self._workspace.threads() as threads:
            while True:
                while len(self._running) < self._workspace.pool.jobs and (choice := self._choose()):
                    target, job = choice
                    self._running[threads.submit(self._work, job)] = target, job.snapshot
                if not self._running:
                    break
                self._report_activity()
                for future in wait(self._running, return_when=FIRST_COMPLETED).done:
                    self._finish(future)
        self._workspace.deadline.check()

    def _choose(self) -> tuple[Target, Job] | None:
        if self._workspace.deadline.reason:
            return None
        settled = self._desk.settled()
        busy = [target for target, _ in self._running.values()]
        busy_files = {target.file for target in busy}
        attempts = {
            target: attempt
            for target in self._desk.targets
            if target not in busy and (attempt := self._attempt(target, settled))
        }

        def order(target: Target) -> tuple[Round, bool, bool]:
            is_warm = self._workspace.pool.is_warm_for(target.file.snapshot.document)
            return attempts[target].round, target.file in busy_files, not is_warm

        target = min(attempts, key=order, default=None)
        if target is None:
            return None
        attempt = attempts[target]
        if attempt.round is Round.UNCONDITIONAL and any(
            self._last[t] < attempt.round for t in busy
        ):
            return None  # What it rests on may be about to be proved.
        self._last[target] = attempt.round
        return target, Job(
            target.file.snapshot,
            target.declaration,
            attempt.seconds,
            may_rest_on_open=attempt.round is Round.DEEP,
            settled=settled,
            broken=self._desk.broken(),
        )

    def _attempt(self, target: Target, settled: frozenset[str]) -> Attempt | None:
        if not target.can_be_searched or target.is_written:
            return None
        unavoidable = {other.name for other in target.declaration.support.waits_on}
        return next_attempt(
            self._last.get(target),
            budget=self._workspace.settings.theorem_time,
            spent=target.seconds,
            has_proof=target.proof is not None,
            rests_on_open=not unavoidable.issuperset(unsettled(target, settled)),
        )

    def _work(self, job: Job) -> JobResult:
        with self._workspace.pool.lease(job.snapshot.document) as session:
            return run_job(job, session, self._workspace.index, self._desk.judge, self._strategies)

    def _finish(self, future: Future[JobResult]) -> None:
        target, snapshot = self._running.pop(future)
        try:
            result = future.result()
            target.seconds += result.seconds
            target.stuck_on = result.stuck_on or target.stuck_on
            target.notes += [note for note in result.notes if note not in target.notes]
            target.proof = result.proof or target.proof
            self._write_settled()
        except Stopped:
            return
        if target.proof is None and snapshot is not target.file.snapshot:
            del self._last[target]  # The user's edit may have made it another problem.

    def _write_settled(self) -> None:
        settled = self._desk.settled()
        for target in self._desk.targets:
            if target.proof and not target.is_written and not unsettled(target, settled):
                self._desk.write(target)
                if target.is_written:
                    self._report(f"Found a proof of {target.declaration.label}", is_news=True)

    def _report_activity(self) -> None:
        names = [target.declaration.label for target, _ in self._running.values()]
        self._report("Searching: " + ", ".join(names))

    def _report(self, text: str, *, is_news: bool = False) -> None:
        targets = self._desk.targets
        done = sum(target.is_written for target in targets)
        self._workspace.listener(Progress(text, done, len(targets), is_news))

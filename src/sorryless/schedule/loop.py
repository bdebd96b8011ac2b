"""The loop of a run: start jobs, take their results, and write proofs as they are settled."""

import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sorryless.deadline import Deadline, Stopped
from sorryless.edits.guard import Guard
from sorryless.edits.pending import Desk
from sorryless.execute.approaches import HINTED, MODEL, Approach, Stage, Way
from sorryless.execute.certificate import save_certificate
from sorryless.execute.executor import Executor, LocalExecutor
from sorryless.execute.job import Job, JobResult
from sorryless.execute.retry import MOST_FAULTS
from sorryless.lean.connection import WorkerFault
from sorryless.results import Progress
from sorryless.schedule.dispatch import Dispatcher, Task
from sorryless.schedule.model_job import Consulting
from sorryless.schedule.reconcile import Tracker
from sorryless.schedule.record import Recorder
from sorryless.schedule.router import EXHAUSTED_IN_A_ROW, RunSituation, route_run
from sorryless.store import views
from sorryless.store.ledger import JobState, Message, is_descendant
from sorryless.store.nodes import State
from sorryless.store.store import Store

_MESSAGE_POLL_SECONDS = 0.25
_MOST_WAITING_THREADS = 4096  # One is started only when a job needs it.
# Writing looks at every target and rewrites whole files. Where that is slow, the next writing
# waits, and proofs go in together. They are in the store meanwhile.
_QUICK_WRITING_SECONDS = 0.02
_REST_AFTER_WRITING = 20
_NO_DEEP_SEARCH = (Stage.CHEAP, Stage.MODEL)
_STOPPED = "it was stopped by the user"


@dataclass(frozen=True)
class _Running:
    id: str
    task: Task
    job: Job
    deadline: Deadline


class Scheduler:
    def __init__(
        self,
        desk: Desk,
        store: Store,
        tracker: Tracker,
        approaches: tuple[Approach, ...],
        certificates: Path | None,
        consulting: Consulting | None,
    ) -> None:
        self._executor: Executor = LocalExecutor(desk.workspace, desk.judge)
        self.is_capped = False
        self._consulting = consulting
        self._certificates = certificates
        self._desk = desk
        self._workspace = desk.workspace
        self._store = store
        self._tracker = tracker
        self._dispatcher = Dispatcher(desk, store, tracker, approaches)
        self._recorder = Recorder(store, tracker)
        self._running: dict[Future[tuple[JobResult, str | None]], _Running] = {}
        self._exhausted: list[str] = []
        self._has_news = False
        self._next_writing = 0.0
        has_agent = consulting is not None and consulting.assistants.has_agent
        self._needs_guard = has_agent and self._workspace.sandbox is None

    def has_work(self) -> bool:
        self._take_messages()
        return self._next_job() is not None

    def run(self, executor: Executor | None = None) -> None:
        """Returns when no node has a route left. Raises `Stopped`, with finished work kept."""
        self._executor = executor or self._executor
        with self._guarded(), self._workspace.threads(_MOST_WAITING_THREADS) as threads:
            try:
                while self._fill(threads) or (self._write_settled() and self._fill(threads)):
                    done = wait(self._running, _MESSAGE_POLL_SECONDS, FIRST_COMPLETED).done
                    # A fault may end the run, and must not take a finished proof with it.
                    for future in sorted(done, key=lambda future: bool(future.exception())):
                        self._finish(future)
            finally:
                for running in self._running.values():
                    running.deadline.interrupt()
        self._workspace.deadline.check()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._desk.undo_tampering()
            self._desk.guard = None

    def _fill(self, threads: ThreadPoolExecutor) -> bool:
        """Starts jobs until every worker has one. Says whether any is running."""
        self._take_messages()
        self._write_when_due()
        while task := self._next_job():
            if task.uses_model and self._needs_guard and not self._desk.guard:
                self._desk.guard = Guard(self._workspace.root, self._desk.files)
            job, deadline = (
                self._dispatcher.job_for(task),
                Deadline(within=self._workspace.deadline),
            )
            parent = next(
                (s.job for s, _ in views.ancestors(self._store.graph, task.node.id)), None
            )
            with self._store.change():
                self._recorder.routed(task)
                job_id = self._store.ledger.start(
                    parent, task.node.id, task.node.name, task.label, job.seconds
                )
            self._running[threads.submit(self._work, job, deadline)] = _Running(
                job_id, task, job, deadline
            )
            self._report(
                "Searching: " + ", ".join(r.task.node.name for r in self._running.values())
            )
        self._stop_needless_models()
        return bool(self._running)

    def _next_job(self) -> Task | None:
        """The next task for a worker. Routes that need none are carried out on the way."""
        running = [running.task for running in self._running.values()]
        while not self._workspace.deadline.reason:
            if (task := self._dispatcher.next_task(running, self._executor)) is None:
                break
            if task.needs_worker:
                return task
            with self._store.change() as graph:
                self._recorder.routed(task)
                self._recorder.decided(graph, task)
            if self._store.graph.nodes[task.node.id].state is not State.PARKED:
                self._dispatcher.ended.add(task.node.id)
            if question := self._store.graph.nodes[task.node.id].question:
                self._report(f"A question about {task.node.name}: {question}", is_news=True)
        return None

    def _work(self, job: Job, deadline: Deadline) -> tuple[JobResult, str | None]:
        workspace, folder = self._workspace, self._certificates
        if self._consulting and job.approach and job.approach.uses_model:
            return self._consulting.run_job(job, self._desk.judge, deadline), None
        result = self._executor.run(job, deadline)
        if not (result.disproof and folder) or job.lemmas:
            return result, None
        saved = save_certificate(workspace, folder, job.snapshot, job.target, result.disproof)
        return result, workspace.name(saved)

    def _finish(self, future: Future[tuple[JobResult, str | None]]) -> None:
        running = self._running.pop(future)
        task, ledger = running.task, self._store.ledger
        if task.uses_model:
            self._desk.undo_tampering()
            if not any(other.task.uses_model for other in self._running.values()):
                self._desk.guard = None
        try:
            result, certificate = future.result()
        except Stopped:
            ledger.move(running.id, JobState.STOPPED)
            return
        except WorkerFault as fault:
            self._faulted(running, fault)
            return
        task.target.seconds += result.seconds
        with self._store.change() as graph:
            ledger.move(running.id, JobState.FINISHED, result.seconds)
            ledger.move(running.id, JobState.CONSUMED)
            # After an edit only a proof is still of use, since it is judged again when written.
            is_current = running.job.snapshot is task.target.file.snapshot
            if task.node.id in graph.nodes and (is_current or result.proof):
                self._recorder.finished(graph, task, running.job, running.id, result, certificate)
                self._watch_for_exhaustion(task, result)
        if result.disproof and not task.node.owner:
            self._report(f"Disproved {task.node.name}", is_news=True)
        if result.doubt:
            self._report(f"A question about {task.node.name}: {result.doubt}", is_news=True)
        self.is_capped |= result.cap is not None
        self._has_news = True
        self._write_when_due()

    def _stop_needless_models(self) -> None:
        """A rival may have won, or a lemma beside theirs have failed."""
        nodes = self._store.graph.nodes
        for running in self._running.values():
            node = nodes.get(running.task.node.id)
            if running.task.uses_model and not (node and node.state is State.STATED):
                running.deadline.interrupt()

    def _faulted(self, running: _Running, fault: WorkerFault) -> None:
        node_id, faults = running.task.node.id, self._dispatcher.faults
        faults[node_id] += 1
        with self._store.change() as graph:
            self._store.ledger.move(running.id, JobState.FAULTED)
            self._store.log("fault", node_id, str(fault), job=running.id)
            if faults[node_id] < MOST_FAULTS or node_id not in graph.nodes:
                return
            # What cannot be tested may still be proved.
            others = [a for a in running.task.situation.approaches if a.way is not Way.NEGATE]
            if running.task.route.way is Way.NEGATE and others:
                self._dispatcher.untested.add(node_id)
                del faults[node_id]
            else:
                graph.park(node_id, f"its jobs keep ending in a fault: {fault}", is_held=True)
                self._dispatcher.ended.add(node_id)

    def _watch_for_exhaustion(self, task: Task, result: JobResult) -> None:
        approach = task.route.approach
        if not approach or approach.stage in _NO_DEEP_SEARCH or approach.strategy == "refutation":
            return
        self._exhausted = [*self._exhausted, task.node.name] if result.ending == "exhausted" else []
        if len(self._exhausted) < EXHAUSTED_IN_A_ROW:
            return
        nodes = [self._tracker.node(t) for t in self._desk.targets if t.can_be_searched]
        budget, spent = self._tracker.budget, self._dispatcher.spent
        left = [budget - spent(node.id) for node in nodes if node.state is State.STATED]
        has_limit = self._workspace.settings.time is not None
        available = self._workspace.deadline.remaining * self._executor.slots
        situation = RunSituation(len(left), sum(left), available if has_limit else None)
        route = route_run(situation)
        self._dispatcher.most_seconds = route.seconds or None
        self._recorder.packet(
            "",
            tried=[f"a deep search on {name} spent its budget" for name in self._exhausted],
            evidence=situation,
            options=["go on with full budgets", "share the remaining time evenly"],
            choice=route.reason,
        )
        self._exhausted = []

    def _write_when_due(self) -> None:
        if time.monotonic() >= self._next_writing:
            self._write_settled()

    def _write_settled(self) -> bool:
        """Says whether a job has ended since the last time."""
        if not self._has_news:
            return False
        started, desk, nodes = time.thread_time(), self._desk, self._store.graph.nodes
        pairs = [
            (t, nodes[t.node_id]) for t in desk.targets if t.node_id in nodes and not t.is_gone
        ]
        lost = [t for t, node in pairs if node.proof is None and (t.proof or t.is_written)]
        for target in lost:
            target.proof = None
        desk.withdraw(*lost)
        new = [t for t, node in pairs if node.state is State.PROVED and not t.is_written]
        desk.write(*new)
        for target in (target for target in new if target.is_written):
            self._report(f"Found a proof of {target.declaration.label}", is_news=True)
        self._tracker.sync(desk)
        self._has_news = False
        excess = time.thread_time() - started - _QUICK_WRITING_SECONDS
        self._next_writing = time.monotonic() + _REST_AFTER_WRITING * excess
        return True

    def _take_messages(self) -> None:
        for message in self._store.ledger.messages():
            target = self._tracker.targets.get(message.subject)
            if message.kind == "stop" and message.text == str(self._store.ledger.run):
                self._stop(message)
            elif message.kind == "answer" and target and target.can_be_searched:
                with self._store.change() as graph:
                    node = graph.nodes[message.subject]
                    repeated = (HINTED.name, MODEL.name)
                    earlier = tuple(a for a in node.attempts if a.approach not in repeated)
                    graph.note(node.id, answer=message.text, attempts=earlier, doubt=None)
                    graph.reopen(node.id)
                    self._store.log("answer", node.id, message.text)
                    self._store.ledger.dismiss(message)
                self._dispatcher.reconsider(node.id)
                for running in self._running.values():
                    if node.id in (running.task.node.id, running.task.node.owner):
                        running.deadline.interrupt()

    def _stop(self, message: Message) -> None:
        """The job's node is parked with the lemmas under it, so that no new job takes them up."""
        jobs = [job for job in self._store.ledger.jobs() if is_descendant(job.id, message.subject)]
        with self._store.change() as graph:
            for job in jobs:
                if job.node in graph.nodes:
                    graph.park(job.node, _STOPPED, is_held=True)
                    self._dispatcher.ended.add(job.node)
            self._store.ledger.dismiss(message)
        for running in self._running.values():
            if is_descendant(running.id, message.subject):
                running.deadline.interrupt()

    def _report(self, text: str, *, is_news: bool = False) -> None:
        targets = self._desk.targets
        done = sum(target.is_written for target in targets)
        self._workspace.listener(Progress(text, done, len(targets), is_news))

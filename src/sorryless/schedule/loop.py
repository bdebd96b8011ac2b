"""The loop of a run: start jobs, take their results, and write proofs as they are settled."""

import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from sorryless.deadline import Deadline, Stopped
from sorryless.edits.commit import Commit
from sorryless.edits.pending import PendingEdits
from sorryless.edits.watch import SourceWatch
from sorryless.execute.approaches import Approach, Stage
from sorryless.execute.certificate import save_certificate
from sorryless.execute.job import Job, JobResult
from sorryless.execute.run import MOST_FAULTS, Executor, LocalExecutor
from sorryless.lean.connection import WorkerFault
from sorryless.lean.document import Document
from sorryless.project.learning import ImportedSteps
from sorryless.prover.model.workbench import Briefing
from sorryless.results import Problem, Progress
from sorryless.schedule.briefing import briefing_for
from sorryless.schedule.dispatch import Choice, Dispatcher
from sorryless.schedule.messages import take_messages
from sorryless.schedule.model_job import ModelJobs
from sorryless.schedule.placing import place_nodes
from sorryless.schedule.reconcile import Reconciler
from sorryless.schedule.record import Recorder, Started
from sorryless.schedule.router import EXHAUSTED_IN_A_ROW, RunSituation, route_run
from sorryless.store import views
from sorryless.store.ledger import JobState
from sorryless.store.nodes import State
from sorryless.store.store import Store

_MESSAGE_POLL_SECONDS = 0.25
_MOST_WAITING_THREADS = 4096  # One is started only when a job needs it.
# Writing looks at every target and rewrites whole files. Where that is slow, the next writing
# waits, and proofs go in together. They are in the store meanwhile.
_QUICK_WRITING_SECONDS = 0.02
_REST_AFTER_WRITING = 20
_LEARNING_SHARE = 0.05  # Of what `--time` leaves, for each turn at the index of steps.
_NO_DEEP_SEARCH = (Stage.CHEAP, Stage.MODEL)

_Outcome = tuple[JobResult, str | None]
"""With the name of the certificate of a disproof."""


class Scheduler:
    """Starts a job wherever there is room for one, records each result, and commits proofs."""

    def __init__(
        self,
        pending: PendingEdits,
        store: Store,
        reconciler: Reconciler,
        approaches: tuple[Approach, ...],
        certificates: Path | None,
        models: ModelJobs | None,
    ) -> None:
        self.is_capped = False
        self._executor: Executor = LocalExecutor(pending.workspace)
        self._models = models
        self._certificates = certificates
        self._pending = pending
        self._workspace = pending.workspace
        self._store = store
        self._reconciler = reconciler
        self._dispatcher = Dispatcher(pending, store, reconciler, approaches)
        self._recorder = Recorder(store, reconciler, logs_tries=self._workspace.settings.log_tries)
        self._imported: dict[Document, ImportedSteps] = {}
        self._running: dict[Future[_Outcome], Started] = {}
        self._exhausted: list[str] = []
        self._has_news = False
        self._next_writing = 0.0
        self._needs_watch = bool(models and models.has_agent and not self._workspace.host.sandbox)

    def has_work(self) -> bool:
        take_messages(self._store, self._dispatcher, ())
        return self._next_job() is not None

    def run(self, commit: Commit, executor: Executor | None = None) -> None:
        """Returns when no node has a route left. Raises `Stopped`, with finished work kept."""
        self._executor = executor or self._executor
        with self._watched(), self._workspace.threads(_MOST_WAITING_THREADS) as threads:
            fill = partial(self._fill, threads, commit)
            try:
                while fill() or (self._write_settled(commit) and fill()):
                    done = wait(self._running, _MESSAGE_POLL_SECONDS, FIRST_COMPLETED).done
                    # A fault may end the run, and must not take a finished proof with it.
                    for future in sorted(done, key=lambda future: bool(future.exception())):
                        self._finish(future)
                    if time.monotonic() >= self._next_writing:
                        self._write_settled(commit)
            finally:
                for started in self._running.values():
                    started.deadline.interrupt()
        self._workspace.deadline.check()

    @contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._pending.report_edits()
            self._pending.watch = None

    def _fill(self, threads: ThreadPoolExecutor, commit: Commit) -> bool:
        """Starts jobs until every worker has one. Says whether any is running."""
        take_messages(self._store, self._dispatcher, self._running.values())
        while choice := self._next_job():
            commit.wait_for_others()
            if choice.uses_model and self._needs_watch and not self._pending.watch:
                self._pending.watch = SourceWatch(self._workspace.root, self._pending.files)
            node, job = choice.node, self._dispatcher.job_for(choice)
            parent = next((s.job for s, _ in views.ancestors(self._store.graph, node.id)), None)
            with self._store.change():
                self._recorder.routed(choice)
                job_id = self._store.ledger.start(
                    parent, node.id, node.name, choice.label, job.seconds
                )
            deadline = Deadline(within=self._workspace.deadline)
            started = Started(job_id, choice, choice.target.file.snapshot, job, deadline)
            briefing = briefing_for(self._store, node) if choice.uses_model else None
            self._running[threads.submit(self._work, started, briefing)] = started
            self._report(
                "Searching: " + ", ".join(s.choice.node.name for s in self._running.values())
            )
        self._stop_needless_models()
        return bool(self._running)

    def _next_job(self) -> Choice | None:
        """The next choice for a worker. Routes that need none are carried out on the way."""
        running = [running.choice for running in self._running.values()]
        while not self._workspace.deadline.reason:
            if (choice := self._dispatcher.next_choice(running, self._executor)) is None:
                break
            if choice.needs_worker:
                return choice
            with self._store.change() as graph:
                self._recorder.routed(choice)
                self._recorder.decided(
                    graph,
                    choice,
                    next(iter(self._dispatcher.barred[choice.node.id].values()), None),
                )
            is_parked = self._store.graph.nodes[choice.node.id].state is State.PARKED
            if not (is_parked or choice.route.options):
                self._dispatcher.ended.add(choice.node.id)
            if question := self._store.graph.nodes[choice.node.id].question:
                self._report(f"A question about {choice.node.name}: {question}", is_news=True)
        return None

    def _work(self, started: Started, briefing: Briefing | None) -> _Outcome:
        """On a thread of its own, which only waits."""
        workspace, job, snapshot = self._workspace, started.job, started.snapshot
        if self._models and briefing:
            return self._models.run(started, briefing), None
        result = self._executor.run(snapshot.document, self._taught(started), started.deadline)
        if not (result.disproof and self._certificates) or job.lemmas:
            return result, None
        saved = save_certificate(
            workspace, self._certificates, snapshot, job.site.target, result.disproof
        )
        return result, workspace.name(saved)

    def _taught(self, started: Started) -> Job:
        """The job with its imports' steps. Only the deep ones wait for more of those to be read."""
        job, document, approach = (
            started.job,
            started.snapshot.document,
            started.choice.route.approach,
        )
        if job.steps is None or approach is None:
            return job
        if document not in self._imported:
            opened = {path: file.snapshot.document for path, file in [*self._pending.files.items()]}
            self._imported[document] = ImportedSteps(self._workspace, document, opened)
        imported, seconds = self._imported[document], 0.0
        if approach.stage is not Stage.CHEAP:
            seconds = min(job.seconds, _LEARNING_SHARE * self._workspace.deadline.remaining)
            imported.read_more(seconds, started.deadline)
        return replace(job, steps=replace(job.steps, modules=imported.keys(), seconds=seconds))

    def _finish(self, future: Future[_Outcome]) -> None:
        started = self._running.pop(future)
        choice, ledger = started.choice, self._store.ledger
        if choice.uses_model:
            self._pending.report_edits()
            if not any(other.choice.uses_model for other in self._running.values()):
                self._pending.watch = None
        try:
            result, certificate = future.result()
        except Stopped:
            ledger.move(started.id, JobState.STOPPED)
            return
        except WorkerFault as fault:
            self._faulted(started, str(fault), 1)
            return
        choice.target.seconds += result.seconds
        if result.bug:
            node = choice.node
            self._pending.problems.append(
                Problem.of_bug(node.file, node.line, node.name, result.bug)
            )
            if not (result.proof or result.disproof):
                self._faulted(started, result.bug, MOST_FAULTS)
                return
        # After an edit only a proof is still of use, since it is judged again when written.
        is_current = started.snapshot is choice.target.file.snapshot
        if is_current and result.clashes_with(self._dispatcher.notebook(choice.target)):
            ledger.move(started.id, JobState.STOPPED)
            return
        with self._store.change() as graph:
            ledger.charge(started.id, result.seconds, result.budget, result.found)
            ledger.move(started.id, JobState.FINISHED)
            ledger.move(started.id, JobState.CONSUMED)
            if choice.node.id in graph.nodes and (is_current or result.proof):
                self._recorder.finished(graph, started, result, certificate)
                self._watch_for_exhaustion(choice, result)
        if result.disproof and not choice.node.owner:
            self._report(f"Disproved {choice.node.name}", is_news=True)
        if result.doubt:
            self._report(f"A question about {choice.node.name}: {result.doubt}", is_news=True)
        self.is_capped |= result.cap is not None
        self._has_news = True

    def _stop_needless_models(self) -> None:
        """A rival may have won, or a lemma beside theirs have failed."""
        nodes = self._store.graph.nodes
        for running in self._running.values():
            node = nodes.get(running.choice.node.id)
            if running.choice.uses_model and not (node and node.state is State.STATED):
                running.deadline.interrupt()

    def _faulted(self, started: Started, fault: str, weight: int) -> None:
        """The job is no attempt. A strategy that keeps ending so leaves the node to the others."""
        node_id, approach = started.choice.node.id, started.choice.route.approach
        faults = self._dispatcher.faults
        faults[node_id] += weight
        with self._store.change() as graph:
            self._store.ledger.move(started.id, JobState.FAULTED)
            self._store.log("fault", node_id, fault, job=started.id)
            if faults[node_id] < MOST_FAULTS or node_id not in graph.nodes:
                return
            del faults[node_id]
            if approach:
                self._dispatcher.barred[node_id][approach.strategy] = fault
            else:
                graph.park(node_id, f"its jobs keep ending in a fault: {fault}", is_held=True)
                self._dispatcher.ended.add(node_id)

    def _watch_for_exhaustion(self, choice: Choice, result: JobResult) -> None:
        approach = choice.route.approach
        if not approach or approach.stage in _NO_DEEP_SEARCH or approach.strategy == "refutation":
            return
        self._exhausted = (
            [*self._exhausted, choice.node.name] if result.ending == "exhausted" else []
        )
        if len(self._exhausted) < EXHAUSTED_IN_A_ROW:
            return
        nodes = [self._reconciler.node(t) for t in self._pending.targets if t.can_be_searched]
        budget, spent = self._reconciler.budget, self._dispatcher.spent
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

    def _write_settled(self, commit: Commit) -> bool:
        """Says whether a job has ended since the last time."""
        if not self._has_news:
            return False
        started, pending, nodes = time.thread_time(), self._pending, self._store.graph.nodes
        pairs = [
            (t, nodes[t.node_id]) for t in pending.targets if t.node_id in nodes and not t.is_gone
        ]
        lost = [t for t, node in pairs if node.proof is None and (t.proof or t.is_written)]
        for target in lost:
            target.proof = None
        commit.withdraw(*lost)
        new = [t for t, node in pairs if node.state is State.PROVED and not t.is_written]
        commit.write(*new)
        for target in (target for target in new if target.is_written):
            self._report(f"Found a proof of {target.declaration.label}", is_news=True)
        self._reconciler.sync(pending)
        longer = (t for t in new for s in t.file.writer.patches.get(t.key, ()) if b"\n" in s.new)
        place_nodes(self._store, {target.file for target in (*lost, *longer)})
        self._has_news = False
        excess = time.thread_time() - started - _QUICK_WRITING_SECONDS
        self._next_writing = time.monotonic() + _REST_AFTER_WRITING * excess
        return True

    def _report(self, text: str, *, is_news: bool = False) -> None:
        targets = self._pending.targets
        done = sum(target.is_written for target in targets)
        self._workspace.listener(Progress(text, done, len(targets), is_news))

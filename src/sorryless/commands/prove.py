"""A run on one project, from the survey to the closing audit."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sorryless.commands.outcomes import diff, target_results
from sorryless.deadline import Deadline, Stopped
from sorryless.edits import guard
from sorryless.edits.commit import Closing
from sorryless.edits.pending import Desk, Target
from sorryless.errors import EnvironmentFault, InputError
from sorryless.execute.approaches import chosen_approaches
from sorryless.execute.cluster import Cluster, cluster_at
from sorryless.judge.verdict import Judge
from sorryless.lean.wire import Declaration
from sorryless.llm.roles import Assistants, Role, roles
from sorryless.project.survey import survey
from sorryless.project.wanted import Wanted
from sorryless.project.workspace import Workspace
from sorryless.results import Problem, Progress, RunResult, Stop
from sorryless.schedule.loop import Scheduler
from sorryless.schedule.model_job import Consulting
from sorryless.schedule.reconcile import Tracker
from sorryless.schedule.sketches import keep_sketch
from sorryless.source.text import SourceText
from sorryless.source.writer import Writer, remove_leftovers, require_writable
from sorryless.store.account import Account
from sorryless.store.nodes import State
from sorryless.store.store import Store

# Closing does much the same work as starting, with real proofs in place of the holes.
_CLOSING_COST = 1.25
_MOST_TIME_FOR_CLOSING = 0.5

_LEADS = {"model": Role.PROVER, "planner": Role.PLANNER}


class Proving:
    def __init__(
        self, workspace: Workspace, store: Store, wanted: Wanted, *, is_copy: bool = False
    ) -> None:
        """With a store that is only in memory no file is written, unless it is one of a copy."""
        self.workspace = workspace
        self.store = store
        self.problems: list[Problem] = []
        self._started = time.monotonic()
        self._wanted = wanted
        self._dry_run = store.database.folder is None and not is_copy
        self._is_copy = is_copy
        self.blocked: list[Path] = []
        settings = workspace.settings
        self._consulting: Consulting | None = None
        self._hand_off: str | None = None
        staffed = [name for name, role in _LEADS.items() if role in roles(settings)]
        self._approaches = chosen_approaches(
            settings.strategy, settings.research, store.memory.experience(), staffed
        )
        judge = Judge(settings.allow_axiom, settings.timeout, lint=True)
        self._desk = Desk(workspace, judge, wanted.is_target, dry_run=self._dry_run)
        self._tracker: Tracker | None = None
        workspace.memory = None if self._dry_run or is_copy else store.memory

    @property
    def has_models(self) -> bool:
        return self._consulting is not None

    @contextmanager
    def with_models(self, others: Sequence[Account]) -> Iterator[None]:
        """Outside this block no model is used, whatever the settings name."""
        workspace, settings = self.workspace, self.workspace.settings
        if not any(approach.uses_model for approach in self._approaches):
            yield
            return
        with Assistants(
            roles(settings), settings, self.store, workspace.confined, others
        ) as assistants:
            if assistants.has_agent and workspace.sandbox is None:
                workspace.listener(Progress(guard.WARNING, is_news=True))
            self._consulting = Consulting(workspace, self.store, assistants)
            yield

    def read(self, files: Sequence[Path]) -> None:
        """Finds the targets. It changes neither the sources nor the graph."""
        workspace, resumed = self.workspace, self._resumed(files)
        with suppress(Stopped):
            self._tracker = Tracker(workspace, self.store, files)
        texts = {path: writer.base for path, writer in resumed.items()}
        suspects = self._tracker.to_look_at() if self._tracker else set()
        found = survey(workspace, files, texts=texts, suspects=suspects)
        self._wanted.seen |= found.other_names
        self.problems += found.problems
        self.blocked = [path for path in sorted(found.blocked) if self._wanted.may_be_in(path)]
        for path, snapshot in found.snapshots.items():
            has_target = any([*map(self._wanted.is_target, snapshot.declarations.values())])
            try:
                if has_target and not self._dry_run:
                    require_writable(path)
            except InputError as error:
                self.problems.append(Problem(workspace.name(path), str(error)))
            else:
                self._desk.add(path, snapshot, resumed[path].patches if path in resumed else None)

    def listing(self) -> RunResult:
        return self.result(self.workspace.deadline.reason or "done")

    def prove(self, certificates: Path | None) -> RunResult:
        """`certificates` is the folder for disproofs, if they are to be saved."""
        if (tracker := self._tracker) is None:
            return self.listing()
        try:
            tracker.sync(self._desk)
            approaches = tuple(a for a in self._approaches if self._consulting or not a.uses_model)
            scheduler = Scheduler(
                self._desk, self.store, tracker, approaches, certificates, self._consulting
            )
            has_written = any(target.is_written for target in self._desk.targets)
            if not (scheduler.has_work() or has_written or self.workspace.settings.keep_sketches):
                return self.listing()
            closing = None if self._dry_run else Closing(self._desk)
        except Stopped:
            return self.listing()
        stop = self._search(scheduler, tracker)
        # Whatever ended the search, no edit is left without its audit.
        if closing or stop != "done" or self.workspace.settings.time:
            self.workspace.refresh(Deadline())
        audited: dict[Target, Declaration] | None = {} if closing else None
        try:
            if stop != "fault":
                self._write_the_rest(tracker)
            if closing and any(target.is_written for target in self._desk.targets):
                audited = closing.close()
            tracker.sync(self._desk)
        except KeyboardInterrupt:
            stop = "interrupted"
        except EnvironmentFault as fault:
            stop = self.fault(fault)
        return self.result(stop, audited)

    def contents(self) -> dict[Path, bytes]:
        """Each file with the proofs that were found, which in a dry run is not what is on disk."""
        return {path: file.writer.content for path, file in self._desk.files.items()}

    @property
    def targets(self) -> list[Target]:
        return self._desk.targets

    def fault(self, fault: BaseException) -> Stop:
        if (problem := Problem(".", str(fault), exit_code=3)) not in self.problems:
            self.problems.append(problem)
        return "fault"

    def result(self, stop: Stop, audited: dict[Target, Declaration] | None = None) -> RunResult:
        audit = None if self._dry_run else audited or {}
        spent = self.store.account.of_run(self.store.ledger.run)
        return RunResult(
            targets=target_results(self._desk, self.store.graph, audit),
            problems=(*self.problems, *self._desk.problems),
            stop=stop,
            cost_usd=spent.cost if self._consulting else None,
            calls=spent.calls,
            tokens=spent.tokens,
            hand_off=self._hand_off,
            diff=diff(self._desk) if self._dry_run else None,
        )

    def _resumed(self, files: Sequence[Path]) -> dict[Path, Writer]:
        """The files that hold proofs of a run that was killed before its audit."""
        writers = {}
        for name, (base, patches) in self.store.memory.unaudited().items():
            if (path := self.workspace.root / name) in files:
                remove_leftovers(path)
                writer = Writer(path, SourceText(base))
                writer.patches = patches
                with suppress(InputError):  # The survey will say what is wrong with it.
                    writer.rebase()
                    writers[path] = writer
        return writers

    def _search(self, scheduler: Scheduler, tracker: Tracker) -> Stop:
        deadline = self.workspace.deadline
        closing_seconds = 0 if self._dry_run else _CLOSING_COST * (time.monotonic() - self._started)
        try:
            with deadline.reserving(
                min(closing_seconds, _MOST_TIME_FOR_CLOSING * deadline.remaining)
            ):
                with self._cluster() as cluster:
                    scheduler.run(cluster)
                nodes = [tracker.node(t) for t in self._desk.targets if t.can_be_searched]
                left = [node for node in nodes if node.state is State.PARKED]
                if self._consulting:
                    self._hand_off = self._consulting.hand_off(left, deadline)
        except Stopped as stopped:
            if stopped.reason == "interrupted":
                text = "Stopping once the written proofs are audited; Ctrl-C again skips that"
                self.workspace.listener(Progress(text, is_news=True))
            return stopped.reason
        except EnvironmentFault as fault:
            return self.fault(fault)
        return "cost" if scheduler.is_capped and left else "done"

    @contextmanager
    def _cluster(self) -> Iterator[Cluster | None]:
        """Other machines have the user's sources, and so cannot work on a copy's."""
        workspace, desk = self.workspace, self._desk
        if workspace.settings.cluster is None or self._is_copy:
            yield None
            return
        with cluster_at(workspace.settings.cluster, workspace, desk.judge, desk.files) as cluster:
            cluster.warm()
            try:
                yield cluster
            finally:
                self.problems += cluster.refusals

    def _write_the_rest(self, tracker: Tracker) -> None:
        """Proofs that still rest on open theorems are written too, as a blueprint would have it."""
        settings = self.workspace.settings
        tracker.sync(self._desk)
        nodes = {t: tracker.node(t) for t in self._desk.targets if t.can_be_searched}
        states = (State.PROVED,) if settings.unconditional else (State.PROVED, State.CONDITIONAL)
        self._desk.write(*(target for target, node in nodes.items() if node.state in states))
        for target, node in nodes.items() if settings.keep_sketches else ():
            if node.state in (State.STATED, State.PARKED):
                keep_sketch(self._desk, self.store.graph, node, target)

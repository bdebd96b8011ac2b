"""The search for proofs that `prove`, `repair`, the gate and the benchmarks share."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from sorryless.commands.diffs import diff
from sorryless.commands.outcomes import in_place, target_results
from sorryless.commands.run import Run, audit_to_the_end, faulted
from sorryless.deadline import Stopped
from sorryless.edits.commit import Audited, Commit
from sorryless.edits.pending import PendingEdits
from sorryless.errors import Bug, EnvironmentFault
from sorryless.execute.approaches import STRONG_MODEL, chosen_approaches
from sorryless.execute.cluster import Cluster, cluster_at
from sorryless.llm.roles import Assistants, Role, roles
from sorryless.project.selection import Wanted
from sorryless.project.snapshot import Snapshot
from sorryless.project.survey import survey
from sorryless.results import Progress, RunResult, Stop
from sorryless.schedule.loop import Scheduler
from sorryless.schedule.model_job import ModelJobs
from sorryless.schedule.placing import place_nodes
from sorryless.schedule.reconcile import Reconciler
from sorryless.schedule.sketches import unfinished
from sorryless.source.site import Site
from sorryless.source.writer import Patches
from sorryless.store.nodes import State

# Closing does much the same work as starting, with real proofs in place of the holes.
_CLOSING_COST = 1.25
_MOST_TIME_FOR_CLOSING = 0.5
_LEADS = {"model": Role.PROVER, "planner": Role.PLANNER, STRONG_MODEL.name: Role.STRONG}


class HoleSearch:
    """Reads a run's files, searches at their holes, and commits what it finds.

    With `dry_run` the proofs stay in memory, though the run's store may be the project's own.
    With `in_part`, a hole that is solved is written even if others in its declaration stay.
    """

    def __init__(
        self, run: Run, wanted: Wanted, *, dry_run: bool = False, in_part: bool = False
    ) -> None:
        dry_run = dry_run or run.is_dry
        workspace = replace(run.workspace, surveys=run.store.memory)
        self.run = run
        self.pending = PendingEdits(workspace, wanted.is_target, dry_run=dry_run, in_part=in_part)
        self.blocked: list[Path] = []
        """The files that may have holes, and have an import that does not build."""
        self._workspace, self._store, settings = workspace, run.store, workspace.settings
        self._started = time.monotonic()
        self._wanted = wanted
        self._models: ModelJobs | None = None
        self.reconciler = Reconciler(workspace, run.store, run.files)
        self._hand_off: str | None = None
        staffed = [name for name, role in _LEADS.items() if role in roles(settings)]
        experience = run.store.memory.experience()
        self.approaches = chosen_approaches(
            settings.strategy, settings.research, experience, staffed
        )

    @contextmanager
    def with_models(self) -> Iterator[None]:
        """Outside this block no model is used, whatever the settings name."""
        workspace, settings, store = self._workspace, self._workspace.settings, self._store
        if not any(approach.uses_model for approach in self.approaches):
            yield
            return
        confined = workspace.host.confined
        with Assistants(roles(settings), settings, store, confined, self.run.others) as assistants:
            workspace.host.warn_if_unconfined(workspace.listener)
            self._models = ModelJobs(workspace, store, assistants)
            yield

    def read(self) -> None:
        """Finds the targets. It changes neither the sources nor the graph."""
        workspace, files = self._workspace, self.run.files
        # What a killed search wrote is reported with the rest, as if it had gone on.
        resumed = {writer.path: writer for writer in self.run.resumed if writer.path in files}
        texts = {path: writer.base for path, writer in resumed.items()}
        suspects = self.reconciler.to_look_at()
        found = survey(workspace, files, texts=texts, suspects=suspects, places=self.run.places)
        self._wanted.seen |= found.other_names
        self.pending.problems += found.problems
        self.blocked = [path for path in sorted(found.blocked) if self._wanted.may_be_in(path)]
        for path, snapshot in found.snapshots.items():
            self.add(snapshot, resumed[path].patches if path in resumed else None)

    def add(self, snapshot: Snapshot, patches: Patches | None = None) -> None:
        """Takes the targets from a file that has been read."""
        path = snapshot.document.path
        if path in self.run.places:
            self._wanted.picks[path] = self.run.picks_in(snapshot)
        self.pending.add(path, snapshot, patches, self._wanted.picks.get(path))

    @property
    def has_errors(self) -> bool:
        """Whether a proof fails in a file that is wanted whole."""
        files = (file for path, file in self.pending.files.items() if path not in self.run.places)
        sites = (
            Site(f.snapshot.source, d) for f in files for d in f.snapshot.declarations.values()
        )
        return any(site.target.errors and site.is_half_written for site in sites)

    def listing(self) -> RunResult:
        return self.result(self._workspace.deadline.reason or "done")

    def search(self, certificates: Path | None) -> RunResult:
        """`certificates` is the folder for disproofs, if they are to be saved."""
        pending, reconciler = self.pending, self.reconciler
        try:
            reconciler.sync(pending)
            approaches = tuple(a for a in self.approaches if self._models or not a.uses_model)
            scheduler = Scheduler(
                pending, self._store, reconciler, approaches, certificates, self._models
            )
            nodes = [reconciler.node(t) for t in pending.targets if t.can_be_searched]
            has_unwritten = self._workspace.settings.keep_sketches or any(n.partial for n in nodes)
            if not (scheduler.has_work() or pending.written() or has_unwritten):
                return self.listing()
            commit = Commit(pending, self._store)
        except Stopped:
            return self.listing()
        stop = self._scheduled(scheduler, commit)
        audited: Audited = {}
        pending.lift_deadline()
        try:
            if stop != "fault":
                self._write_the_rest(commit)
            if not pending.dry_run:
                audited, stop = audit_to_the_end(commit, stop, pending.problems)
            reconciler.sync(pending)
            place_nodes(self._store, pending.files.values())
        except KeyboardInterrupt:
            stop = "interrupted"
        except (EnvironmentFault, OSError) as fault:
            stop = self._fault(fault)
        return self.result(stop, audited)

    def result(self, stop: Stop, audited: Audited | None = None) -> RunResult:
        pending, changed = self.pending, self.reconciler.changed
        audit = None if pending.dry_run else audited or {}
        targets = tuple(target_results(pending, self._store.graph, audit, changed))
        shown = diff(pending) if pending.dry_run else None
        problems = tuple(dict.fromkeys(pending.problems))
        result = RunResult(targets, problems, stop, hand_off=self._hand_off, diff=shown)
        return in_place(result, pending)

    def _fault(self, fault: Exception) -> Stop:
        if isinstance(fault, Bug) and self._workspace.settings.stop_on_bug:
            raise fault
        self.pending.problems += faulted(fault).problems
        return "fault"

    def _scheduled(self, scheduler: Scheduler, commit: Commit) -> Stop:
        deadline, pending = self._workspace.deadline, self.pending
        closing = 0 if pending.dry_run else _CLOSING_COST * (time.monotonic() - self._started)
        try:
            with deadline.reserving(min(closing, _MOST_TIME_FOR_CLOSING * deadline.remaining)):
                with self._cluster() as cluster:
                    scheduler.run(commit, cluster)
                nodes = [self.reconciler.node(t) for t in pending.targets if t.can_be_searched]
                left = [node for node in nodes if node.state is State.PARKED]
                if self._models:
                    self._hand_off = self._models.hand_off(left, deadline)
        except Stopped as stopped:
            if stopped.reason == "interrupted":
                text = "Stopping once the written proofs are audited; Ctrl-C again skips that"
                self._workspace.listener(Progress(text, is_news=True))
            return stopped.reason
        except (EnvironmentFault, OSError) as fault:
            return self._fault(fault)
        return "cost" if scheduler.is_capped and left else "done"

    @contextmanager
    def _cluster(self) -> Iterator[Cluster | None]:
        if (address := self._workspace.settings.cluster) is None:
            yield None
            return
        with cluster_at(address, self._workspace, self.pending.files) as cluster:
            cluster.warm()
            try:
                yield cluster
            finally:
                self.pending.problems += cluster.refusals

    def _write_the_rest(self, commit: Commit) -> None:
        """Proofs that still rest on open theorems are written too, as a blueprint would have it."""
        pending, reconciler, settings = self.pending, self.reconciler, self._workspace.settings
        reconciler.sync(pending)
        states = {t: reconciler.node(t).state for t in pending.targets if t.can_be_searched}
        kept = {State.PROVED} if settings.unconditional else {State.PROVED, State.CONDITIONAL}
        chosen = [target for target, state in states.items() if state in kept]
        left = [t for t, state in states.items() if state in (State.STATED, State.PARKED)]
        graph = self._store.graph
        for target in left:
            if judged := unfinished(pending.workspace, graph, target, in_part=pending.in_part):
                is_open = graph.open_among(reconciler.ids_of(judged.verdict.waits_on))
                if not (is_open and settings.unconditional):
                    target.proof = judged
                    chosen.append(target)
        pending.catch_up_with_project()
        commit.write(*chosen)

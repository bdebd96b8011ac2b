"""A job that a model does: the audit, the routing advice, and then the prover or the planner."""

import hashlib
from dataclasses import replace

from sorryless.deadline import Deadline, Stopped
from sorryless.errors import Bug, catching_bugs, first_line
from sorryless.execute.approaches import MODEL, SPLIT, STRONG_MODEL, Approach, Way
from sorryless.execute.job import JobResult
from sorryless.execute.tool_session import ToolSession
from sorryless.lean.connection import WorkerRefused
from sorryless.lean.lake import STATE_FOLDER
from sorryless.llm.assignment import Caller, CutShort
from sorryless.llm.caps import CapReached, TheoremCapReached
from sorryless.llm.prompting import render
from sorryless.llm.roles import Assistants, Role
from sorryless.project.workspace import Workspace
from sorryless.prover.model import advice
from sorryless.prover.model.literature import Reading, Shelf
from sorryless.prover.model.planner import Planner
from sorryless.prover.model.prover import Prover
from sorryless.prover.model.task import Task, task_of
from sorryless.prover.model.workbench import Briefing, Unusable
from sorryless.schedule.briefing import briefing_for
from sorryless.schedule.dispatch import Choice
from sorryless.schedule.record import Started
from sorryless.schedule.router import upgraded, upgrades
from sorryless.store.findings import Findings
from sorryless.store.nodes import Node
from sorryless.store.store import Store

_MOST_HANDED_OFF = 5


class ModelJobs:
    """The work that models do in a run. It waits for them on the coordinator's threads."""

    def __init__(self, workspace: Workspace, store: Store, assistants: Assistants) -> None:
        self.has_agent = assistants.has_agent
        self._assistants = assistants
        self._workspace = workspace
        self._store = store
        self._settings = workspace.settings
        self._reviewer = assistants.by_role.get(Role.REVIEWER)
        clones = workspace.root / STATE_FOLDER / "sources"
        self._shelf = Shelf(workspace.settings.source, workspace.root, clones)

    def run(self, started: Started, briefing: Briefing) -> JobResult:
        """Safe to call from any thread. A cap that is reached is in the result."""
        workspace, node = self._workspace.until(started.deadline), started.choice.node.id
        bench = ToolSession(workspace, self._store, started.snapshot.document, started.job, node)
        spent = self._store.account.of_node(node)
        try:
            with catching_bugs(CapReached, CutShort, Stopped, Unusable):
                self._work(
                    bench,
                    started,
                    briefing,
                    Caller(node, started.deadline, target=started.choice.target.node_id),
                )
        except CapReached as cap:
            bench.result.cap = str(cap)
        except (CutShort, Unusable, WorkerRefused) as cut:
            if isinstance(cut, TheoremCapReached) and self._settings.research:
                bench.result.cap = str(cut)  # Research has no other end, and can be resumed.
            else:
                bench.result.refusals.append(str(cut))
                bench.remark(str(cut))
        except Bug as bug:
            if self._settings.stop_on_bug:
                raise
            bench.result.bug = str(bug)
        now = self._store.account.of_node(node)
        bench.result.cap_share = self._assistants.caps.share_spent(spent, now)
        return bench.result

    def audit(self, task: Task, caller: Caller, *, with_sources: bool = False) -> str | None:
        """A reviewer's doubt, which is empty if it has none. It is asked once for each version."""
        texts = self.sources(caller.deadline).texts if with_sources else {}
        if self._reviewer is None or not (task.is_documented or texts):
            return None
        version = repr((task.statement, task.definitions, *texts.values())).encode()
        digest = hashlib.sha256(version).hexdigest()
        if (doubt := self._store.memory.audit(digest)) is None:
            if (doubt := advice.audit(self._reviewer, task, texts, caller)) is None:
                return None
            self._store.memory.keep_audit(digest, doubt)
            self._store.log("audit", caller.node, doubt or "it says what its doc comment says")
        return doubt

    def sources(self, deadline: Deadline) -> Reading:
        return self._shelf.read(deadline)

    def hand_off(self, left: list[Node], deadline: Deadline) -> str | None:
        """A reviewer's account of the open targets, if a model has worked in this run."""
        reviewer, spent = self._reviewer, self._store.account.of_run(self._store.ledger.run)
        if not (left and spent.calls and reviewer) or reviewer.is_agent:
            return None
        leftovers = [(n.name, briefing_for(self._store, n)) for n in left[:_MOST_HANDED_OFF]]
        return advice.hand_off(reviewer, leftovers, Caller("", deadline, is_last=True))

    def _work(
        self, bench: ToolSession, started: Started, briefing: Briefing, caller: Caller
    ) -> None:
        job, by_role, settings = started.job, self._assistants.by_role, self._settings
        task = replace(bench.run(task_of), version=self._workspace.project.toolchain.version)
        prompt = render("task", task=task, briefing=briefing)
        if settings.audit and not job.lemmas and not job.hint:
            bench.result.doubt = self.audit(task, caller)
        approach = bench.result.approach = self._approach(bench, started.choice, prompt, caller)
        if approach.way is Way.PLAN:
            node = started.choice.node
            findings = Findings(self._store.database, f"{node.id} {node.fingerprint}")
            planner = Planner(bench, by_role[Role.PLANNER], prompt, caller, findings)
            planner.plan(
                [] if approach is SPLIT else planner.study(self._shelf, settings.web_search)
            )
            return
        prover, role = Prover(bench), Role.STRONG if approach is STRONG_MODEL else Role.PROVER
        assistant = by_role[Role.LIGHT if job.lemmas and approach is MODEL else role]
        nudges = advice.nudges(self._reviewer, settings.nudge, bench, prover, task, caller)
        try:
            prover.attempt(assistant, prompt, settings.turns, nudges, caller)
        finally:
            bench.result.reverts = prover.reverts
            if prover.failures and not bench.result.error:  # Its text did not get to the judge.
                bench.result.refusals.append(first_line(prover.failures[-1]))

    def _approach(
        self, bench: ToolSession, choice: Choice, prompt: str, caller: Caller
    ) -> Approach:
        chosen, allowed = choice.route.approach, upgrades(choice.situation, choice.route)
        assert chosen is not None
        if not (allowed and self._settings.route_advice and self._reviewer):
            return chosen
        approach = upgraded(chosen, allowed, advice.suggested_way(self._reviewer, prompt, caller))
        outcome = "stands" if approach is chosen else f"is upgraded to {approach.name}"
        bench.log("advice", f"the router's choice {outcome}")
        return approach

"""A job that a model does: the audit, the routing advice, and then the prover or the planner."""

import hashlib

from sorryless.deadline import Deadline
from sorryless.execute.approaches import MODEL, Approach, Way
from sorryless.execute.job import Job, JobResult, reporting_bugs
from sorryless.execute.tool_session import JobBench
from sorryless.judge.verdict import Judge
from sorryless.lean.lake import STATE_FOLDER
from sorryless.llm.assignment import Caller, CutShort
from sorryless.llm.caps import CapReached
from sorryless.llm.prompting import render
from sorryless.llm.roles import Assistants, Role
from sorryless.project.workspace import Workspace
from sorryless.prover.model import advice
from sorryless.prover.model.literature import Shelf
from sorryless.prover.model.planner import Planner
from sorryless.prover.model.prover import Prover
from sorryless.prover.model.task import Task, task_of
from sorryless.schedule.briefing import briefing_for
from sorryless.schedule.router import upgraded
from sorryless.store.nodes import Node
from sorryless.store.store import Store

_MOST_HANDED_OFF = 5


class Consulting:
    def __init__(self, workspace: Workspace, store: Store, assistants: Assistants) -> None:
        self.assistants = assistants
        self._workspace = workspace
        self._store = store
        self._settings = workspace.settings
        self._reviewer = assistants.by_role.get(Role.REVIEWER)
        clones = workspace.root / STATE_FOLDER / "sources"
        self._shelf = Shelf(workspace.settings.source, workspace.root, clones)

    def run_job(self, job: Job, judge: Judge, deadline: Deadline) -> JobResult:
        """Safe to call from any thread. A cap that is reached is in the result."""
        bench = JobBench(self._workspace, self._store, judge, job, deadline)
        try:
            with reporting_bugs(bench.result):
                self._work(bench, Caller(job.node, deadline))
        except CapReached as cap:
            bench.result.cap = str(cap)
        except CutShort as cut:
            bench.result.refusals.append(str(cut))
            bench.remark(str(cut))
        return bench.result

    def audit(self, task: Task, caller: Caller) -> str | None:
        """A reviewer's doubt, which is empty if it has none. It is asked once for each version."""
        if self._reviewer is None or not self._settings.audit or "/--" not in task.statement:
            return None
        version = hashlib.sha256(repr((task.statement, task.definitions)).encode()).hexdigest()
        if (doubt := self._store.memory.audit(version)) is None:
            if (doubt := advice.audit(self._reviewer, task, caller)) is None:
                return None
            self._store.memory.keep_audit(version, doubt)
            self._store.log("audit", caller.node, doubt or "it says what its doc comment says")
        return doubt

    def hand_off(self, left: list[Node], deadline: Deadline) -> str | None:
        """A reviewer's account of the open targets, if a model has worked in this run."""
        reviewer, spent = self._reviewer, self._store.account.of_run(self._store.ledger.run)
        if not (left and spent.calls and reviewer) or reviewer.is_agent:
            return None
        leftovers = [(n.name, briefing_for(self._store, n)) for n in left[:_MOST_HANDED_OFF]]
        return advice.hand_off(reviewer, leftovers, Caller("", deadline, is_last=True))

    def _work(self, bench: JobBench, caller: Caller) -> None:
        job, by_role, settings = bench.job, self.assistants.by_role, self._settings
        with bench.working() as context:
            task = task_of(context)
        prompt = render("task", task=task, briefing=job.briefing)
        if not job.lemmas and not job.hint:
            bench.result.doubt = self.audit(task, caller)
        approach = bench.result.approach = self._approach(bench, prompt, caller)
        if approach.way is Way.PLAN:
            Planner(bench, by_role[Role.PLANNER], prompt, caller).plan(self._shelf)
            return
        prover = Prover(bench)
        assistant = by_role[Role.LIGHT if job.lemmas and approach is MODEL else Role.PROVER]
        nudger = advice.Nudger(self._reviewer, settings.nudge, bench, prover, task, caller)
        prover.attempt(assistant, prompt, settings.turns, nudger, caller)

    def _approach(self, bench: JobBench, prompt: str, caller: Caller) -> Approach:
        job = bench.job
        assert job.approach is not None
        if not (job.upgrades and self._settings.route_advice and self._reviewer):
            return job.approach
        suggestion = advice.suggested_way(self._reviewer, prompt, caller)
        approach = upgraded(job.approach, job.upgrades, suggestion)
        outcome = "stands" if approach is job.approach else f"is upgraded to {approach.name}"
        bench.log("advice", f"the router's choice {outcome}")
        return approach

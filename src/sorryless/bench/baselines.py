"""A baseline: one tactic at every hole, judged under the budget that we have."""

from sorryless.judge.verdict import Judge
from sorryless.lean.session import Session
from sorryless.lean.wire import Declaration
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.results import Status, TargetResult
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site

IN_SEQUENCE = "\nset_option Elab.async false\n"
"""`try?` starts tasks of its own, and with few cores they can wait for ever behind proofs that are
elaborated in parallel. The worker elaborates in sequence, and so must the check of its results."""


def filled_with(target: Declaration, tactic: str) -> Proposal:
    return Proposal(tuple(f"({'' if h.is_tactic else 'by '}{tactic})" for h in target.holes))


def attempt(
    workspace: Workspace, snapshot: Snapshot, target: Declaration, tactic: str, session: Session
) -> TargetResult:
    budget = workspace.settings.theorem_time
    if target.holes and (goals := session.goals(target, target.holes[0])):
        session.index_library(goals[0])
    start = session.cpu_seconds()
    judge = Judge(workspace.settings.allow_axiom, timeout=budget)
    verdict = judge.decide(session, Site(snapshot.source, target), filled_with(target, tactic))
    seconds = session.cpu_seconds() - start
    status: Status = "proved" if verdict.kind == "accepted" else "conditional"
    if verdict.kind == "rejected" or seconds > budget:
        status = "open"
    name = workspace.name(snapshot.document.path)
    return TargetResult(target.label, name, target.line, status, round(seconds, 2))

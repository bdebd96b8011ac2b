"""Holding one statement to what it should say: by tests, and by a model's reading of it."""

from contextlib import suppress
from dataclasses import dataclass

from sorryless.execute.job import Job
from sorryless.execute.tool_session import ToolSession
from sorryless.judge.demands import forbidden_axioms
from sorryless.lean.wire import Declaration
from sorryless.llm.assignment import Caller
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.prover import vacuity
from sorryless.prover.model.task import task_of
from sorryless.prover.model.workbench import ToolContext, Unusable
from sorryless.results import Progress, Standing, Tested
from sorryless.schedule.model_job import ModelJobs
from sorryless.source.site import Site
from sorryless.store.store import Store


@dataclass(frozen=True)
class Review:
    """The gravest finding is its `status`, and has the first of the `notes`."""

    status: Standing
    notes: tuple[str, ...]
    tested: Tested | None


def bench_at(
    workspace: Workspace, store: Store, snapshot: Snapshot, target: Declaration
) -> ToolSession:
    site, seconds = Site(snapshot.source, target), workspace.settings.theorem_time
    job = Job.alone(site, workspace.judge, seconds, may_rest_on_open=False)
    return ToolSession(workspace, store, snapshot.document, job)


def review(
    workspace: Workspace, bench: ToolSession, target: Declaration, models: ModelJobs | None
) -> Review:
    """The reviewer is asked if there is a doc comment or a source to hold the statement to."""
    workspace.listener(Progress(f"Auditing {target.label}"))
    found, tested = dict[Standing, str | None](), None
    if target.is_theorem:
        with suppress(Unusable):  # The tests were stopped at their limit.
            tested = Tested()
            found, tested = bench.run(_probed)
    if models and ((task := bench.run(task_of)).is_documented or workspace.settings.source):
        doubt = models.audit(task, Caller("", workspace.deadline), with_sources=True)
        found["suspect"] = (
            doubt and f"a reviewing model doubts that it says what it should: {doubt}"
        )
        if doubt is None:
            found["unaudited"] = "the reviewing model gave no answer about it"
    status: Standing = next((status for status, note in found.items() if note), "stated")
    notes = [*filter(None, found.values())]
    if tested and not tested.cases:
        notes.append(str(tested))
    return Review(status, tuple(notes), tested)


def _probed(context: ToolContext) -> tuple[dict[Standing, str | None], Tested | None]:
    """What the kernel has accepted from the standard axioms needs no test for falsity."""
    target, tested = context.site.target, None
    axioms = forbidden_axioms(target.support.axioms, ())
    if target.has_holes or target.errors or target.support.waits_on or axioms:
        if isinstance(found := context.falsify(context.site), str):
            return {"false": found}, None
        tested = found
    return {"vacuous": vacuity.NOTE if vacuity.is_vacuous(context) else None}, tested

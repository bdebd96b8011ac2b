"""`audit`: whether statements say what they should, and what a false one may have meant."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Unpack

from sorryless.commands.review import bench_at, review
from sorryless.commands.run import Run, runs_of, wanted_in
from sorryless.deadline import Deadline, Stopped, raising_on_interrupt
from sorryless.edits.restating import Restating
from sorryless.errors import InputError
from sorryless.lean.connection import WorkerFault
from sorryless.lean.lake import state_folder
from sorryless.lean.wire import Declaration
from sorryless.llm.assignment import Caller
from sorryless.llm.roles import Assistants, Role, roles
from sorryless.options import Auditing, Paths, with_keywords
from sorryless.project.selection import Wanted
from sorryless.project.snapshot import Snapshot
from sorryless.project.survey import survey
from sorryless.prover.corrections import corrections, passes
from sorryless.prover.model import advice
from sorryless.prover.model.reading import read_correction
from sorryless.prover.model.task import task_of
from sorryless.prover.model.workbench import ToolContext, Unusable
from sorryless.results import AuditedStatement, AuditResult, Problem, Stop
from sorryless.schedule.model_job import ModelJobs
from sorryless.source.site import Site
from sorryless.store.account import Spend
from sorryless.store.store import Store

Consent = Callable[[AuditedStatement], str | None]
"""Gives the one of a false statement's `corrections` that is to be written, if any."""

_MOST_CORRECTIONS = 3
_MOST_PREDICATES = 12


@with_keywords
def audit(
    paths: Paths = (), *, consent: Consent | None = None, **options: Unpack[Auditing]
) -> AuditResult:
    """Tests each theorem for falsity and vacuity, proved ones too.

    With a model, it also asks whether each declaration says what its doc comment or the `sources`
    say. Nothing is written without `consent`.
    """
    with runs_of("audit", paths, options) as runs, ExitStack() as stack:
        wanted = wanted_in(runs, options)
        auditors = [_Auditor(run, stack) for run in runs]
        stop: Stop = "done"
        try:
            for auditor in auditors:
                auditor.examine(wanted)
        except Stopped as stopped:
            stop = stopped.reason
        spent = sum((run.store.account.total() for run in runs), Spend())
        asking = None if stop == "interrupted" else consent
        with raising_on_interrupt():
            statements = [found for auditor in auditors for found in auditor.corrected(asking)]
    problems = tuple(problem for auditor in auditors for problem in auditor.problems)
    cost = spent.cost if spent.calls else None
    return AuditResult(tuple(statements), problems, stop, cost, spent.calls, spent.tokens)


class _Auditor:
    """The part of an audit that is in one project."""

    def __init__(self, run: Run, stack: ExitStack) -> None:
        self.problems: list[Problem] = []
        self._run, self._workspace, settings = run, run.workspace, run.workspace.settings
        self._found: list[tuple[Snapshot, str, AuditedStatement]] = []
        self._models, self._reviewer = None, None
        if names := roles(settings, agent_does_all=True):
            own, confined = {Role.REVIEWER: names[Role.REVIEWER]}, run.workspace.host.confined
            assistants = stack.enter_context(
                Assistants(own, settings, run.store, confined, run.others)
            )
            run.workspace.host.warn_if_unconfined(run.workspace.listener)
            self._models = ModelJobs(run.workspace, run.store, assistants)
            self._reviewer = assistants.by_role[Role.REVIEWER]
        elif settings.source:
            raise InputError("only a model can read --source; name one with --model")

    def examine(self, wanted: Wanted) -> None:
        workspace = self._workspace
        if self._models:
            failures = self._models.sources(workspace.deadline).failures
            self.problems += (Problem(".", f"--source {failure}") for failure in failures)
        files = [path for path in self._run.files if wanted.may_be_in(path)]
        surveyed = survey(workspace, files, suspects=files)
        self.problems += surveyed.problems
        for path, snapshot in surveyed.snapshots.items():
            asked = (k for k, d in snapshot.declarations.items() if wanted.is_asked(path, k, d))
            keys = [key for key in asked if self._has_a_claim(snapshot, snapshot.declarations[key])]
            found: dict[str, AuditedStatement] = {}
            try:
                workspace.in_parallel(partial(self._examine, snapshot, found), keys)
            finally:
                self._found += ((snapshot, key, own) for key in keys if (own := found.get(key)))

    def corrected(self, consent: Consent | None) -> Iterator[AuditedStatement]:
        """The findings, once the user has had a say about each correction."""
        workspace = self._workspace.until(Deadline())
        with ExitStack() as stack:
            restating = None
            for snapshot, key, found in self._found:
                if not (consent and found.corrections and (chosen := consent(found))):
                    yield found
                    continue
                if chosen not in found.corrections:
                    raise InputError(f"that is none of the corrections for {found.name}")
                if restating is None:
                    store = stack.enter_context(Store(state_folder(workspace.root)))
                    restating = Restating(workspace, store)
                try:
                    restating.write(snapshot, key, chosen)
                    yield replace(found, changed=True)
                except InputError as error:
                    yield replace(found, notes=(*found.notes, f"not corrected, as {error}"))

    def _has_a_claim(self, snapshot: Snapshot, target: Declaration) -> bool:
        """A definition says something only where there are words to hold it to."""
        site = Site(snapshot.source, target)
        if target.errors and not site.is_half_written:
            return False
        has_words = "/--" in site.own_text() or self._workspace.settings.source
        return target.is_theorem or bool(self._models and has_words and target.name)

    def _examine(self, snapshot: Snapshot, found: dict[str, AuditedStatement], key: str) -> None:
        workspace, target = self._workspace, snapshot.declarations[key]
        name, bench = (
            workspace.name(snapshot.document.path),
            bench_at(workspace, self._run.store, snapshot, target),
        )
        try:
            seen = review(workspace, bench, target, self._models)
        except (WorkerFault, Unusable) as fault:
            self.problems.append(Problem(name, f"{target.label}: {fault}", target.line, 3))
            return
        found[key] = own = AuditedStatement(
            target.label, name, target.line, seen.status, seen.notes, seen.tested
        )
        if seen.status != "false":
            return
        with suppress(WorkerFault, Unusable):
            guesses = []
            if self._reviewer:
                caller = Caller("", workspace.deadline)
                guesses = advice.corrections(
                    self._reviewer, bench.run(task_of), seen.notes[0], caller
                )
            above = (d for d in snapshot.declarations.values() if d.command < target.command)
            predicates = [d.name for d in above if d.name and not d.is_theorem][-_MOST_PREDICATES:]
            found[key] = replace(own, corrections=bench.run(partial(_tested, guesses, predicates)))


def _tested(guesses: Sequence[str], predicates: list[str], context: ToolContext) -> tuple[str, ...]:
    """A model's guesses come first, since it has read what the author meant."""
    read = filter(None, (read_correction(context, guess) for guess in guesses))
    own = corrections(context, predicates)
    found = chain((text for text in read if passes(context, text)), own)
    return tuple(dict.fromkeys(islice(found, _MOST_CORRECTIONS)))

"""How a run of `prove`, `repair` or `golf` starts and ends, on one project or several."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sorryless.commands.host import current_host, finish_audits, workspace_on
from sorryless.commands.saved_reports import save_reports
from sorryless.deadline import Deadline, raising_on_interrupt
from sorryless.edits.commit import Audited, Commit
from sorryless.edits.turn import claimed, turn
from sorryless.edits.unbuilt import audit_unbuilt
from sorryless.errors import Bug, EnvironmentFault, InputError, SorrylessError, catching_bugs
from sorryless.execute.approaches import MODEL_STRATEGIES
from sorryless.lean.lake import is_in_linked_folder, state_folder
from sorryless.options import Limits, Paths, as_names, as_paths
from sorryless.project.places import Picks, Place, picked
from sorryless.project.selection import Wanted, select
from sorryless.project.snapshot import Snapshot
from sorryless.project.survey import names_in
from sorryless.project.workspace import Workspace
from sorryless.results import Problem, RunResult, Stop
from sorryless.source.writer import Writer
from sorryless.store.account import Account
from sorryless.store.ledger import Claim
from sorryless.store.store import Store


@dataclass(frozen=True)
class Run:
    """One project's part of a run. With a store that is only in memory, it writes nothing."""

    workspace: Workspace
    store: Store
    files: tuple[Path, ...]
    others: Sequence[Account] = ()
    """The accounts of the other projects, which share its caps."""
    resumed: Sequence[Writer] = ()
    """The files in which an earlier command's fills have just passed their audit."""
    uses_models: bool = False
    places: Mapping[Path, Sequence[Place]] = field(default_factory=dict)
    problems: Sequence[Problem] = ()
    """Those that came up before it began."""

    @property
    def is_dry(self) -> bool:
        return self.store.database.folder is None

    def picks_in(self, snapshot: Snapshot) -> Picks:
        path = snapshot.document.path
        try:
            return picked(snapshot, self.places[path])
        except InputError as error:
            raise InputError(f"{self.workspace.name(path)}: {error}") from None

    def guarded(self, course: Callable[[], RunResult]) -> RunResult:
        try:
            with catching_bugs():
                result = course()
        except (EnvironmentFault, OSError) as fault:
            if isinstance(fault, Bug) and self.workspace.settings.stop_on_bug:
                raise
            result = faulted(fault)
        except KeyboardInterrupt:
            result = RunResult(stop="interrupted")
        return self.ended(result)

    def ended(self, result: RunResult) -> RunResult:
        """However a run ends, it says what it has spent, and leaves a report."""
        store, result = self.store, replace(result, problems=(*self.problems, *result.problems))
        try:
            spent = store.account.of_run(store.ledger.run)
            cost = spent.cost if self.uses_models else None
            result = replace(result, cost_usd=cost, calls=spent.calls, tokens=spent.tokens)
            store.ledger.end_run(result.stop)
        except EnvironmentFault as fault:
            result = _with_problem(result, Problem(".", str(fault), exit_code=0))
        if (folder := store.database.folder) is None:
            return result
        try:
            return replace(result, reports=(str(save_reports(folder, store, result)),))
        except (EnvironmentFault, OSError) as fault:
            text = f"cannot write the report: {fault}"
            return _with_problem(result, Problem(folder.name, text, exit_code=3))


@contextmanager
def runs_of(command: str, paths: Paths, options: Mapping[str, Any]) -> Iterator[list[Run]]:
    """A run for each project, with one deadline for all. Only `--dry-run` finishes no audit."""
    selections, is_dry = select(as_paths(paths)), options.get("dry_run")
    writes = command in ("prove", "repair", "golf") and not is_dry
    with current_host() as host, ExitStack() as stack:
        spaces = [workspace_on(host, selection.root, options) for selection in selections]
        if all(len(s.places) == len(s.files) for s in selections):
            spaces = [s.with_settings(audit_scope=s.settings.audit_scope or "file") for s in spaces]
        deadline = Deadline(spaces[0].settings.time if spaces else None)
        stores = [
            stack.enter_context(Store(state_folder(s.root) if writes else None)) for s in spaces
        ]
        runs = []
        for space, store, selection in zip(spaces, stores, selections, strict=True):
            # A link may lead anywhere, so only what Lake builds there is the project's.
            files = tuple(
                path
                for path in selection.files
                if not is_in_linked_folder(path) or path in space.project.modules
            )
            with ExitStack() as own_turn:
                resumed = own_turn.enter_context(turn(space, store, files)) if writes else []
                store.ledger.begin_run(f"sorryless {command}", claimed(space, files))
            if not (writes or is_dry):
                finish_audits(space)
            others = [other.account for other in stores if other is not store]
            has_model = command in ("prove", "repair") and _names_a_model(space)
            builds = writes and space.settings.audit_scope != "file"
            problems = audit_unbuilt(space, store) if builds else []
            # A line that the user names is one of the file as it is, with the earlier fills.
            resumed = [writer for writer in resumed if writer.path not in selection.places]
            rest = others, resumed, has_model, selection.places, problems
            runs.append(Run(space.until(deadline), store, files, *rest))
        try:
            with deadline.catching_signals():
                yield runs
        except SorrylessError as error:
            for run in (run for run in runs if run.store.ledger.is_open):
                run.ended(faulted(error))
            raise


@contextmanager
def run_in_memory(workspace: Workspace, path: Path) -> Iterator[Run]:
    """A run on one file that writes nothing and keeps nothing."""
    with Store(None) as store:
        store.ledger.begin_run("sorryless", Claim())
        yield Run(workspace, store, (path,))


def _names_a_model(workspace: Workspace) -> bool:
    strategies = workspace.settings.strategy or MODEL_STRATEGIES
    return bool(workspace.settings.model) and any(name in MODEL_STRATEGIES for name in strategies)


def wanted_in(runs: list[Run], options: Limits) -> Wanted:
    """For finished proofs. A name that is wrong is refused before anything is written."""
    wanted = Wanted(as_names(options.get("theorems")))
    found = [names_in(run.workspace, run.files) for run in runs if wanted.names]
    if None not in found:
        wanted.seen.update(name for names in found for name in names or ())
        wanted.require_all_seen()
    for run in runs:
        for path in run.places:
            wanted.picks[path] = run.picks_in(run.workspace.quick_snapshot(path))
    return wanted


def audit_to_the_end(commit: Commit, stop: Stop, problems: list[Problem]) -> tuple[Audited, Stop]:
    """Ctrl-C or a fault leaves the audit to the next command."""
    try:
        with raising_on_interrupt():
            return commit.audit(), stop
    except KeyboardInterrupt:
        return {}, "interrupted"
    except EnvironmentFault as fault:
        problems += faulted(fault).problems
        return {}, "fault"


def faulted(fault: Exception) -> RunResult:
    return RunResult(problems=(Problem(".", str(fault), exit_code=3),), stop="fault")


def merged(runs: list[Run], results: list[RunResult]) -> RunResult:
    """Until a run with a model gets to its end, the next resumes it, under the same caps."""
    if all(result.stop == "done" for result in results):
        for run in (run for run in runs if run.uses_models):
            run.store.account.close()
    if len(results) == 1:
        return results[0]
    roots = (run.workspace.root for run in runs)
    return joined([_located(root, result) for root, result in zip(roots, results, strict=True)])


def joined(results: list[RunResult]) -> RunResult:
    costs = [result.cost_usd for result in results if result.calls or result.cost_usd is not None]
    diffs = [result.diff for result in results if result.diff is not None]
    return RunResult(
        targets=tuple(target for result in results for target in result.targets),
        problems=tuple(problem for result in results for problem in result.problems),
        stop=next((result.stop for result in results if result.stop != "done"), "done"),
        cost_usd=sum(filter(None, costs)) if costs and None not in costs else None,
        calls=sum(result.calls for result in results),
        tokens=sum(result.tokens for result in results),
        hand_off="\n\n".join(result.hand_off for result in results if result.hand_off) or None,
        advice=next((result.advice for result in results if result.advice), None),
        diff="".join(diffs) if diffs else None,
        reports=tuple(report for result in results for report in result.reports),
    )


def _located(root: Path, result: RunResult) -> RunResult:
    """A path relative to its project's root would not say which project it is in."""
    targets = (
        replace(t, file=str(root / t.file), certificate=t.certificate and str(root / t.certificate))
        for t in result.targets
    )
    problems = (replace(problem, file=str(root / problem.file)) for problem in result.problems)
    return replace(result, targets=tuple(targets), problems=tuple(problems))


def _with_problem(result: RunResult, problem: Problem) -> RunResult:
    return replace(result, problems=(*result.problems, problem))

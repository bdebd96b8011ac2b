"""Filling holes, refuting statements, and listing holes."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from sorryless.api.opening import PathLike, as_names, as_paths, open_workspace
from sorryless.deadline import Deadline
from sorryless.errors import EnvironmentFault
from sorryless.lean.project import state_folder
from sorryless.plan.store import Store
from sorryless.report.markdown import save_reports
from sorryless.run.proving import Proving
from sorryless.run.results import Listener, Problem, RunResult, Stop
from sorryless.run.selection import select
from sorryless.run.wanted import Wanted


def prove(
    paths: PathLike | Iterable[PathLike] = (),
    *,
    theorems: str | Iterable[str] = (),
    time: float | None = None,
    theorem_time: float | None = None,
    jobs: int | None = None,
    strategies: str | Iterable[str] = (),
    allow_axioms: str | Iterable[str] = (),
    unconditional: bool | None = None,
    keep_sketches: bool | None = None,
    research: bool | None = None,
    dry_run: bool = False,
    model: str | None = None,
    base_url: str | None = None,
    light_model: str | None = None,
    planner_model: str | None = None,
    reviewer_model: str | None = None,
    max_cost: float | None = None,
    max_calls: int | None = None,
    max_tokens: int | None = None,
    sources: str | Iterable[str] = (),
    lean: PathLike | None = None,
    progress: Listener | None = None,
) -> RunResult:
    """Fills the holes in Lake projects, folders or files; by default in the current project.

    The arguments are the flags of `sorryless prove`. One that is left out comes from the
    environment or `sorryless.toml`. Trouble with one file is in the result's `problems`.
    Raises `InputError` or `EnvironmentFault` when the run cannot start.
    """
    flags = {
        "time": time,
        "theorem_time": theorem_time,
        "jobs": jobs,
        "strategy": as_names(strategies) or None,
        "allow_axiom": as_names(allow_axioms) or None,
        "unconditional": unconditional,
        "keep_sketches": keep_sketches,
        "research": research,
        "model": model,
        "base_url": base_url,
        "light_model": light_model,
        "planner_model": planner_model,
        "reviewer_model": reviewer_model,
        "max_cost": max_cost,
        "max_calls": max_calls,
        "max_tokens": max_tokens,
        "source": [s if "://" in s else str(Path(s).absolute()) for s in as_names(sources)] or None,
        "lean": lean,
    }
    with _surveyed(paths, theorems, dry_run, progress, flags, with_models=True) as runs:
        result = _merged(runs, [run.prove(None) if dry_run else _campaign(run) for run in runs])
        # Until a run with a model gets to its end, the next resumes it, under the same caps.
        for run in runs if result.stop == "done" else ():
            if run.has_models:
                run.store.account.close()
        return result


def refute(
    paths: PathLike | Iterable[PathLike] = (),
    *,
    theorems: str | Iterable[str] = (),
    time: float | None = None,
    theorem_time: float | None = None,
    jobs: int | None = None,
    lean: PathLike | None = None,
    progress: Listener | None = None,
) -> RunResult:
    """Spends the whole budget on looking for counterexamples. No source is changed."""
    flags = {"time": time, "theorem_time": theorem_time, "jobs": jobs, "lean": lean}
    with _surveyed(paths, theorems, True, progress, {**flags, "strategy": "refutation"}) as runs:
        results = [run.prove(state_folder(run.workspace.root)) for run in runs]
        return replace(_merged(runs, results), diff=None)


def list_targets(
    paths: PathLike | Iterable[PathLike] = (),
    *,
    jobs: int | None = None,
    lean: PathLike | None = None,
    progress: Listener | None = None,
) -> RunResult:
    """The declarations with holes, and the goal at each hole. Nothing is searched or written."""
    with _surveyed(paths, (), True, progress, {"jobs": jobs, "lean": lean}) as runs:
        return replace(_merged(runs, [run.listing() for run in runs]), diff=None)


@contextmanager
def _surveyed(
    paths: PathLike | Iterable[PathLike],
    theorems: str | Iterable[str],
    dry_run: bool,
    progress: Listener | None,
    flags: Mapping[str, object],
    *,
    with_models: bool = False,
) -> Iterator[list[Proving]]:
    """Every project is read before any is written, so that bad usage changes nothing."""
    wanted = Wanted(as_names(theorems))
    selections = select(as_paths(paths))
    with ExitStack() as stack:
        spaces = [
            stack.enter_context(open_workspace(s.root, progress, **flags)) for s in selections
        ]
        deadline = Deadline(spaces[0].settings.time if spaces else None)
        stack.enter_context(deadline.catching_signals())
        stores = [
            stack.enter_context(Store(None if dry_run else state_folder(space.root)))
            for space in spaces
        ]
        runs = [Proving(space, store, wanted) for space, store in zip(spaces, stores, strict=True)]
        for run in runs if with_models else ():
            stack.enter_context(run.with_models([s.account for s in stores if s is not run.store]))
        for space, store, selection in zip(spaces, stores, selections, strict=True):
            space.deadline = deadline
            files = None if space.project.uses_lake else [*map(space.name, selection.files)]
            store.ledger.begin_run("sorryless prove", files)
            store.reload()  # A run may have ended between opening the store and taking our turn.
        try:
            for run, selection in zip(runs, selections, strict=True):
                run.read(selection.files)
            if not any(problem.exit_code for run in runs for problem in run.problems):
                wanted.require_all_seen()
        except BaseException as error:
            for run in runs:
                _end(run, run.result(_stop_for(run, error)))
            raise
        yield runs


def _campaign(run: Proving) -> RunResult:
    try:
        result = run.prove(run.store.database.folder)
    except (EnvironmentFault, OSError, KeyboardInterrupt) as error:
        result = run.result(_stop_for(run, error))
    return _end(run, result)


def _stop_for(run: Proving, error: BaseException) -> Stop:
    return run.fault(error) if isinstance(error, Exception) else "interrupted"


def _end(run: Proving, result: RunResult) -> RunResult:
    """However a run ends, it leaves a report."""
    if (folder := run.store.database.folder) is None:
        return result
    try:
        run.store.ledger.end_run(result.stop)
    except EnvironmentFault as fault:
        result = replace(result, problems=(*result.problems, Problem(".", str(fault), exit_code=0)))
    try:
        return replace(result, reports=(str(save_reports(folder, run.store, result)),))
    except (EnvironmentFault, OSError) as fault:
        problem = Problem(folder.name, f"cannot write the report: {fault}", exit_code=3)
        return replace(result, problems=(*result.problems, problem))


def _merged(runs: list[Proving], results: list[RunResult]) -> RunResult:
    if len(results) == 1:
        return results[0]
    # A path relative to its project's root would not say which project it is in.
    located = [(run.workspace.root, result) for run, result in zip(runs, results, strict=True)]
    costs = [result.cost_usd for result in results if result.calls or result.cost_usd is not None]
    diffs = [result.diff for result in results if result.diff is not None]
    return RunResult(
        targets=tuple(
            replace(
                t, file=str(root / t.file), certificate=t.certificate and str(root / t.certificate)
            )
            for root, r in located
            for t in r.targets
        ),
        problems=tuple(
            replace(p, file=str(root / p.file)) for root, r in located for p in r.problems
        ),
        stop=next((result.stop for result in results if result.stop != "done"), "done"),
        cost_usd=sum(filter(None, costs)) if costs and None not in costs else None,
        calls=sum(result.calls for result in results),
        tokens=sum(result.tokens for result in results),
        hand_off="\n\n".join(result.hand_off for result in results if result.hand_off) or None,
        diff="".join(diffs) if diffs else None,
        reports=tuple(report for result in results for report in result.reports),
    )

"""Filling holes, and listing them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from sorryless.api.opening import PathLike, as_names, as_paths, open_workspace
from sorryless.deadline import Deadline
from sorryless.run.proving import Proving, Wanted, chosen_strategies
from sorryless.run.results import Listener, RunResult
from sorryless.run.selection import select
from sorryless.run.workspace import Workspace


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
    dry_run: bool = False,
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
        "lean": lean,
    }
    with _surveyed(paths, theorems, dry_run, progress, flags) as projects:
        results = [run.prove(chosen_strategies(space.settings.strategy)) for space, run in projects]
        return _merged(projects, results)


def list_targets(
    paths: PathLike | Iterable[PathLike] = (),
    *,
    jobs: int | None = None,
    lean: PathLike | None = None,
    progress: Listener | None = None,
) -> RunResult:
    """The declarations with holes, and the goal at each hole. Nothing is searched or written."""
    with _surveyed(paths, (), True, progress, {"jobs": jobs, "lean": lean}) as projects:
        return replace(_merged(projects, [run.listing() for _, run in projects]), diff=None)


@contextmanager
def _surveyed(
    paths: PathLike | Iterable[PathLike],
    theorems: str | Iterable[str],
    dry_run: bool,
    progress: Listener | None,
    flags: Mapping[str, object],
) -> Iterator[list[tuple[Workspace, Proving]]]:
    """Every project is read before any is written, so that bad usage changes nothing."""
    wanted = Wanted(as_names(theorems))
    selections = select(as_paths(paths))
    with ExitStack() as stack:
        spaces = [
            stack.enter_context(open_workspace(s.root, progress, **flags)) for s in selections
        ]
        deadline = Deadline(spaces[0].settings.time if spaces else None)
        stack.enter_context(deadline.catching_signals())
        projects = []
        for space, selection in zip(spaces, selections, strict=True):
            chosen_strategies(space.settings.strategy)
            space.deadline = deadline
            projects.append((space, Proving(space, selection.files, wanted, dry_run=dry_run)))
        if not any(problem.exit_code for _, run in projects for problem in run.problems):
            wanted.require_all_seen()
        yield projects


def _merged(projects: list[tuple[Workspace, Proving]], results: list[RunResult]) -> RunResult:
    if len(results) == 1:
        return results[0]
    # A path relative to its project's root would not say which project it is in.
    located = [(space.root, result) for (space, _), result in zip(projects, results, strict=True)]
    diffs = [result.diff for result in results if result.diff is not None]
    return RunResult(
        targets=tuple(
            replace(t, file=str(root / t.file)) for root, r in located for t in r.targets
        ),
        problems=tuple(
            replace(p, file=str(root / p.file)) for root, r in located for p in r.problems
        ),
        stop=next((result.stop for result in results if result.stop != "done"), "done"),
        diff="".join(diffs) if diffs else None,
    )

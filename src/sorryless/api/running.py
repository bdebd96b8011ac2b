"""What `prove`, `repair` and `golf` share: their options, and how a run starts and ends."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypedDict

from sorryless.api.opening import PathLike, as_names, as_paths, open_workspace
from sorryless.deadline import Deadline
from sorryless.errors import EnvironmentFault, SorrylessError
from sorryless.lean.lake import state_folder
from sorryless.project.selection import select
from sorryless.project.workspace import Workspace
from sorryless.report.markdown import save_reports
from sorryless.results import Listener, Problem, RunResult
from sorryless.store.account import Account
from sorryless.store.store import Store


class Options(TypedDict, total=False):
    """The flags of `sorryless prove`, as keyword arguments."""

    theorems: str | Iterable[str]
    time: float | None
    theorem_time: float | None
    jobs: int | None
    strategies: str | Iterable[str]
    allow_axioms: str | Iterable[str]
    unconditional: bool | None
    keep_sketches: bool | None
    research: bool | None
    dry_run: bool
    model: str | None
    base_url: str | None
    light_model: str | None
    planner_model: str | None
    reviewer_model: str | None
    max_cost: float | None
    max_calls: int | None
    max_tokens: int | None
    sources: str | Iterable[str]
    cluster: str | None
    lean: PathLike | None
    progress: Listener | None


@dataclass(frozen=True)
class Opened:
    """One project of a run. `others` are the accounts of the rest, which share its caps."""

    workspace: Workspace
    store: Store
    files: tuple[Path, ...]
    others: tuple[Account, ...]

    def ended(self, result: RunResult) -> RunResult:
        """However a run ends, it leaves a report."""
        if (folder := self.store.database.folder) is None:
            return result
        try:
            self.store.ledger.end_run(result.stop)
        except EnvironmentFault as fault:
            result = _with_problem(result, Problem(".", str(fault), exit_code=0))
        try:
            return replace(result, reports=(str(save_reports(folder, self.store, result)),))
        except (EnvironmentFault, OSError) as fault:
            text = f"cannot write the report: {fault}"
            return _with_problem(result, Problem(folder.name, text, exit_code=3))

    def guarded(self, run: Callable[[], RunResult]) -> RunResult:
        try:
            return self.ended(run())
        except (EnvironmentFault, OSError) as fault:
            return self.ended(RunResult((), (Problem(".", str(fault), exit_code=3),), "fault"))
        except KeyboardInterrupt:
            return self.ended(RunResult(stop="interrupted"))


@contextmanager
def opened(
    command: str, paths: PathLike | Iterable[PathLike], options: Options
) -> Iterator[list[Opened]]:
    flags, selections = _flags(options), select(as_paths(paths))
    with ExitStack() as stack:
        spaces = [
            stack.enter_context(open_workspace(selection.root, options.get("progress"), **flags))
            for selection in selections
        ]
        deadline = Deadline(spaces[0].settings.time if spaces else None)
        stack.enter_context(deadline.catching_signals())
        stores = [
            stack.enter_context(Store(None if options.get("dry_run") else state_folder(space.root)))
            for space in spaces
        ]
        found = []
        for space, store, selection in zip(spaces, stores, selections, strict=True):
            space.deadline = deadline
            files = None if space.project.uses_lake else [*map(space.name, selection.files)]
            store.ledger.begin_run(f"sorryless {command}", files)
            store.reload()  # A run may have ended between opening the store and taking our turn.
            others = tuple(other.account for other in stores if other is not store)
            found.append(Opened(space, store, selection.files, others))
        try:
            yield found
        except SorrylessError as error:
            for project in (p for p in found if p.store.ledger.is_open):
                project.ended(RunResult((), (Problem(".", str(error), exit_code=3),), "fault"))
            raise


def _flags(options: Mapping[str, Any]) -> dict[str, object]:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    lists = {"strategies": "strategy", "allow_axioms": "allow_axiom", "sources": "source"}
    apart = {"theorems", "dry_run", "progress", *lists}
    flags = {name: value for name, value in options.items() if name not in apart}
    flags |= {key: as_names(options.get(name, ())) or None for name, key in lists.items()}
    if sources := flags["source"]:
        flags["source"] = [s if "://" in s else str(Path(s).absolute()) for s in sources]
    return flags


def merged(projects: list[Opened], results: list[RunResult]) -> RunResult:
    if len(results) == 1:
        return results[0]
    roots = (project.workspace.root for project in projects)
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

"""Filling holes, refuting statements, and listing holes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import cast

from sorryless.api.opening import PathLike, as_names
from sorryless.api.running import Opened, Options, joined, merged, opened
from sorryless.commands.prove import Proving
from sorryless.commands.repair.command import Repairing
from sorryless.deadline import Deadline
from sorryless.errors import EnvironmentFault
from sorryless.lean.lake import state_folder
from sorryless.lean.wire import Declaration
from sorryless.project.wanted import Wanted
from sorryless.results import Listener, RunResult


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
    cluster: str | None = None,
    lean: PathLike | None = None,
    progress: Listener | None = None,
) -> RunResult:
    """Fills the holes in Lake projects, folders or files; by default in the current project.

    The arguments are the flags of `sorryless prove`. One that is left out comes from the
    environment or `sorryless.toml`. Trouble with one file is in the result's `problems`.
    Raises `InputError` or `EnvironmentFault` when the run cannot start.
    """
    options = cast(Options, {name: value for name, value in locals().items() if name != "paths"})
    with surveyed(paths, options, with_models=True) as campaigns:
        result = merged([c.project for c in campaigns], [c.prove() for c in campaigns])
        # Until a run with a model gets to its end, the next resumes it, under the same caps.
        for campaign in campaigns if result.stop == "done" else ():
            if campaign.run.has_models:
                campaign.project.store.account.close()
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
    options = Options(theorems=theorems, strategies="refutation", dry_run=True, progress=progress)
    options |= Options(time=time, theorem_time=theorem_time, jobs=jobs, lean=lean)
    with surveyed(paths, options) as campaigns:
        results = [c.run.prove(state_folder(c.project.workspace.root)) for c in campaigns]
        return replace(merged([c.project for c in campaigns], results), diff=None)


def list_targets(
    paths: PathLike | Iterable[PathLike] = (),
    *,
    jobs: int | None = None,
    lean: PathLike | None = None,
    progress: Listener | None = None,
) -> RunResult:
    """The declarations with holes, and the goal at each hole. Nothing is searched or written."""
    options = Options(dry_run=True, jobs=jobs, lean=lean, progress=progress)
    with surveyed(paths, options) as campaigns:
        results = [campaign.run.listing() for campaign in campaigns]
        return replace(merged([c.project for c in campaigns], results), diff=None)


@dataclass(frozen=True)
class Campaign:
    project: Opened
    run: Proving
    wanted: Wanted

    def prove(self) -> RunResult:
        deadline = self.project.workspace.deadline
        try:
            result = self.run.prove(self.project.store.database.folder)
            if self.run.blocked and result.stop == "done":
                result = self._with_the_blocked(result, deadline)
        except (EnvironmentFault, OSError, KeyboardInterrupt) as error:
            result = self.cut_short(error)
        return self.project.ended(result)

    def cut_short(self, error: BaseException) -> RunResult:
        is_fault = isinstance(error, Exception)
        return self.run.result(self.run.fault(error) if is_fault else "interrupted")

    def _with_the_blocked(self, result: RunResult, deadline: Deadline) -> RunResult:
        workspace, blocked = self.project.workspace, self.run.blocked
        workspace.refresh(deadline)
        repairing = Repairing(workspace, self.project.store, self.project.others)
        more = repairing.unblock(blocked, self.wanted)
        names = set(map(workspace.name, blocked))
        problems = tuple(p for p in result.problems if p.exit_code and p.file not in names)
        # The second result counts what the whole run has spent.
        first = replace(result, problems=problems, calls=0, tokens=0, cost_usd=None)
        targets = {(t.file, t.name): t for t in (*first.targets, *more.targets)}
        return replace(joined([first, more]), targets=tuple(targets.values()))


@contextmanager
def surveyed(
    paths: PathLike | Iterable[PathLike],
    options: Options,
    *,
    with_models: bool = False,
    only: Callable[[Declaration], bool] | None = None,
) -> Iterator[list[Campaign]]:
    """Every project is read before any is written, so that bad usage changes nothing."""
    wanted = Wanted(as_names(options.get("theorems", ())), only=only)
    with opened("prove", paths, options) as projects, ExitStack() as stack:
        campaigns = [Campaign(p, Proving(p.workspace, p.store, wanted), wanted) for p in projects]
        for campaign in campaigns if with_models else ():
            stack.enter_context(campaign.run.with_models(campaign.project.others))
        try:
            for campaign in campaigns:
                campaign.run.read(campaign.project.files)
            if not any(problem.exit_code for c in campaigns for problem in c.run.problems):
                wanted.require_all_seen()
        except BaseException as error:
            for campaign in campaigns:
                campaign.project.ended(campaign.cut_short(error))
            raise
        yield campaigns

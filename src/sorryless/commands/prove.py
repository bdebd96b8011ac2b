"""`prove`, `refute` and `list`: read the files, search at their holes, and say what came of it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Unpack

from sorryless.commands.holes import HoleSearch
from sorryless.commands.outcomes import in_place
from sorryless.commands.repair.command import repair_files, unblock
from sorryless.commands.run import Run, joined, merged, runs_of
from sorryless.execute.run import prepare_processes
from sorryless.judge.demands import OWN_HOLE
from sorryless.lean.lake import state_folder
from sorryless.options import Limits, Options, Paths, Surveying, as_names, with_keywords
from sorryless.project.selection import Wanted
from sorryless.results import RunResult


@with_keywords
def prove(paths: Paths = (), **options: Unpack[Options]) -> RunResult:
    """Fills the holes in Lake projects, folders or files; by default in the current project.

    The options are the flags of `sorryless prove`. One that is left out comes from the
    environment or `sorryless.toml`. Trouble with one file is in the result's `problems`.
    Raises `InputError` or `EnvironmentFault` when the run cannot start.
    """
    wanted = Wanted(as_names(options.get("theorems")))
    with (
        runs_of("prove", paths, options) as runs,
        having_read(runs, wanted, in_part=True) as searches,
    ):
        return merged(runs, [s.run.guarded(partial(_proved, s, wanted)) for s in searches])


@with_keywords
def refute(paths: Paths = (), **options: Unpack[Limits]) -> RunResult:
    """Spends the whole budget on looking for counterexamples. No source is changed."""
    wanted = Wanted(as_names(options.get("theorems")))
    only_refuting = {**options, "strategies": "refutation"}
    with runs_of("refute", paths, only_refuting) as runs, having_read(runs, wanted) as searches:
        results = [search.search(state_folder(search.run.workspace.root)) for search in searches]
        return replace(merged(runs, results), diff=None)


@with_keywords
def list_targets(paths: Paths = (), **options: Unpack[Surveying]) -> RunResult:
    """The declarations with holes, and the goal at each hole. Nothing is searched or written."""
    with (
        runs_of("list", paths, options) as runs,
        having_read(runs, Wanted(), to_search=False) as searches,
    ):
        return replace(merged(runs, [search.listing() for search in searches]), diff=None)


@contextmanager
def having_read(
    runs: list[Run], wanted: Wanted, *, to_search: bool = True, in_part: bool = False
) -> Iterator[list[HoleSearch]]:
    """Every project is read before any is written, so that bad usage changes nothing."""
    searches = [HoleSearch(run, wanted, in_part=in_part) for run in runs]
    with ExitStack() as stack:
        for search in searches:
            if to_search:
                stack.enter_context(search.with_models())
                prepare_processes(search.run.workspace)
        try:
            for search in searches:
                search.read()
        except KeyboardInterrupt:
            for search in searches:
                search.run.ended(search.result("interrupted"))
            raise
        if not any(problem.exit_code for s in searches for problem in s.pending.problems):
            wanted.require_all_seen()
        yield searches


_ERRORS_FIRST = (
    "some declarations have errors, and no proof may use those; `--errors-first` repairs them"
)


def _proved(search: HoleSearch, wanted: Wanted) -> RunResult:
    """Files with an import that does not build have their turn once that is repaired."""
    run = search.run
    if run.workspace.settings.errors_first and search.has_errors:
        return repair_files(run, wanted, holes=wanted)
    result = searched(search)
    # A repair may write to any import, which a run beside this one may be reading.
    if not search.blocked or result.stop != "done" or not run.store.ledger.claim_all():
        return replace(result, advice=_ERRORS_FIRST if search.has_errors else None)
    more = unblock(run, search.blocked, wanted)
    names = set(map(run.workspace.name, search.blocked))
    problems = tuple(
        p for p in result.problems if p.is_bug or (p.exit_code and p.file not in names)
    )
    targets = {(t.file, t.name): t for t in (*result.targets, *more.targets)}
    both = joined([replace(result, problems=problems), more])
    return replace(both, targets=tuple(targets.values()))


def searched(search: HoleSearch) -> RunResult:
    """The search's result, after a second turn for the targets that copied a definition's holes.

    Jobs see the text as it was, where unfolding a definition brings its holes into the proof.
    """
    run, first = search.run, search.search(search.run.store.database.folder)
    refused = {
        (target.file, target.name)
        for target in first.targets
        if target.status == "open" and any(OWN_HOLE in note for note in target.notes)
        if not any(hole.selected or hole.filled for hole in target.holes)
    }
    has_written = not run.is_dry and any(target.changed for target in first.targets)
    if not (refused and has_written and first.stop == "done"):
        return first
    run.workspace.catch_up()
    wanted = Wanted(only=lambda path, _, found: (run.workspace.name(path), found.label) in refused)
    again = HoleSearch(replace(run, places={}), wanted)
    again.read()
    second = again.search(run.store.database.folder)
    first = in_place(first, again.pending)
    newer = {(target.file, target.name): target for target in second.targets}
    targets = (
        replace(new, seconds=old.seconds + new.seconds)
        if (new := newer.get((old.file, old.name)))
        else old
        for old in first.targets
    )
    problems = tuple(dict.fromkeys((*first.problems, *second.problems)))
    return replace(first, targets=tuple(targets), problems=problems, stop=second.stop)

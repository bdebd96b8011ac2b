"""`repair`: proofs are fixed in a shadow, and the fixes are committed like any other proof."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from sorryless.commands.repair.closing import RepairClosing
from sorryless.commands.repair.quick_fixes import IsWanted, Repairs, find_broken
from sorryless.commands.repair.rounds import Found, fill_own_holes, search_in_rounds
from sorryless.commands.run import Run, merged, runs_of, wanted_in
from sorryless.deadline import Stopped
from sorryless.lean.wire import Declaration
from sorryless.options import Options, Paths, with_keywords
from sorryless.project.selection import Wanted
from sorryless.project.shadow import shadow_of
from sorryless.project.snapshot import key_of
from sorryless.results import Problem, Progress, RunResult


@with_keywords
def repair(paths: Paths = (), **options: Unpack[Options]) -> RunResult:
    """Mends the proofs that fail, with as little change as will do. It takes `prove`'s options."""
    with runs_of("repair", paths, options) as runs:
        wanted = wanted_in(runs, options)
        return merged(runs, [run.guarded(partial(repair_files, run, wanted)) for run in runs])


def repair_files(run: Run, wanted: Wanted, holes: Wanted | None = None) -> RunResult:
    """Mends the broken proofs in the run's files, and with `holes` fills those too."""

    def is_wanted(path: Path, found: Declaration) -> bool:
        return path in run.files and wanted.is_asked(path, key_of(found), found)

    return _repaired(run, run.files, is_wanted, holes)


def unblock(run: Run, files: Sequence[Path], holes: Wanted) -> RunResult:
    """Mends what stops the imports of these files from building, and fills their holes."""
    run.workspace.catch_up()
    graph = run.workspace.graph
    only_users = set(files) - graph.upstream(graph.imported_by(files))
    result = _repaired(run, files, lambda path, _: path not in only_users, holes)
    # Where a statement or data fails, the problem with the import says so already.
    targets = (target for target in result.targets if target.holes or target.status != "error")
    return replace(result, targets=tuple(targets))


def _repaired(
    run: Run, files: Sequence[Path], is_wanted: IsWanted, holes: Wanted | None
) -> RunResult:
    with shadow_of(run.workspace) as shadow:
        repairs, filled = Repairs(shadow), Found()
        closing = RepairClosing(run, repairs)
        try:
            run.workspace.listener(Progress("Building the project"))
            find_broken(repairs, files, is_wanted)
            stop = search_in_rounds(run, repairs)
            if holes and stop == "done":
                filled, stop = fill_own_holes(run, repairs, files, holes)
        except Stopped as stopped:
            stop = stopped.reason
            repairs.problems.append(
                Problem(".", "the run stopped before every file was read", None, 1)
            )
        return closing.commit(filled, stop)

"""Repairing proofs that have broken, and shortening those that are finished."""

from collections.abc import Iterable
from functools import partial
from typing import Literal, Unpack

from sorryless.api.opening import PathLike, as_names
from sorryless.api.running import Opened, Options, merged, opened
from sorryless.commands.golf import Golfing
from sorryless.commands.repair.command import Repairing
from sorryless.errors import InputError
from sorryless.project.survey import names_in
from sorryless.project.wanted import Wanted
from sorryless.results import RunResult


def repair(paths: PathLike | Iterable[PathLike] = (), **options: Unpack[Options]) -> RunResult:
    """Mends the proofs that fail, with as little change as will do. It takes `prove`'s options."""
    with opened("repair", paths, options) as projects:
        wanted = _wanted(projects, options)
        runs = [Repairing(p.workspace, p.store, p.others) for p in projects]
        results = [
            project.guarded(partial(run.repair, project.files, wanted))
            for project, run in zip(projects, runs, strict=True)
        ]
        result = merged(projects, results)
        for project, run in zip(projects, runs, strict=True):
            if result.stop == "done" and run.has_models:
                project.store.account.close()
        return result


def golf(
    paths: PathLike | Iterable[PathLike] = (),
    *,
    aim: Literal["length", "speed"] = "length",
    **options: Unpack[Options],
) -> RunResult:
    """Makes finished proofs shorter, or cheaper in heartbeats. It takes `prove`'s options."""
    if aim not in ("length", "speed"):
        raise InputError(f"golf is for length or for speed, not for {aim}")
    with opened("golf", paths, options) as projects:
        wanted, dry_run = _wanted(projects, options), options.get("dry_run", False)
        runs = (Golfing(p.workspace, wanted, aim, dry_run=dry_run) for p in projects)
        pairs = zip(projects, runs, strict=True)
        return merged(projects, [p.guarded(partial(run.golf, p.files)) for p, run in pairs])


def _wanted(projects: list[Opened], options: Options) -> Wanted:
    """A name that is wrong is refused before anything is written."""
    wanted = Wanted(as_names(options.get("theorems", ())))
    found = [names_in(p.workspace, p.files) for p in projects] if wanted.names else []
    if None not in found:
        wanted.seen.update(name for names in found for name in names or ())
        wanted.require_all_seen()
    return wanted

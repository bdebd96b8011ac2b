"""Search in the shadow: at ever wider holes in the broken proofs, and at the author's own."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from sorryless.commands.holes import HoleSearch
from sorryless.commands.outcomes import in_file_order
from sorryless.commands.repair.quick_fixes import Fix, Holings, Repairs
from sorryless.commands.run import Run
from sorryless.execute.approaches import STRATEGIES
from sorryless.project.selection import Wanted
from sorryless.results import Stop, TargetResult
from sorryless.source.body import whole

_FREE = tuple(STRATEGIES)

Found = dict[tuple[Path, str], tuple[TargetResult, Fix | None]]
"""What a search came to at each target, by file and key."""


@dataclass(frozen=True)
class _Round:
    """`share` is this round's fraction of `--theorem-time`. Quick fixes are charged apart."""

    share: float
    holing: Callable[[Holings], str | None]


_ROUNDS = (
    _Round(0.6, lambda holings: holings.additions),  # Such a proof has none of the next three.
    _Round(0.2, lambda holings: next(iter(holings.narrow), None)),
    _Round(0.15, lambda holings: holings.with_facts),
    _Round(0.1, lambda holings: next(reversed(holings.narrow[1:]), None)),
    _Round(0.35, lambda holings: holings.widest),
)
# What is paid for comes last, and starts from as much of the author's proof as holds.
_WITH_MODEL = _Round(
    1, lambda holings: next(iter(holings.narrow), holings.additions or holings.widest)
)


def search_in_rounds(run: Run, repairs: Repairs) -> Stop:
    settings = run.workspace.settings
    free = tuple(name for name in settings.strategy or _FREE if name in _FREE)
    rounds = [(each, free) for each in _ROUNDS if free]
    if settings.model:
        rounds.append((_WITH_MODEL, settings.strategy))
    for this, strategies in rounds:
        if (stop := _search_once(run, repairs, this, strategies)) != "done":
            return stop
    return "done"


def fill_own_holes(
    run: Run, repairs: Repairs, files: Iterable[Path], wanted: Wanted
) -> tuple[Found, Stop]:
    """Proves the author's holes, though the modules above them may stay broken."""
    broken = {(b.path, b.key) for b in repairs.broken}
    own = Wanted(only=lambda *place: wanted.is_target(*place) and place[:2] not in broken)
    return _searched(run, repairs, files, own)


def _search_once(run: Run, repairs: Repairs, this: _Round, strategies: tuple[str, ...]) -> Stop:
    chosen = {
        (b.path, b.key): b
        for b in repairs.broken
        if b.is_wanted and not b.fix and this.holing(b.holings)
        if not (b.searched and b.searched.status == "disproved")
    }
    if not chosen:
        return "done"
    files = [*dict.fromkeys(path for path, _ in chosen)]
    for broken in chosen.values():
        broken.holed = this.holing(broken.holings)
    for path in files:
        repairs.update_shadow(path)
    seconds = this.share * run.workspace.settings.theorem_time
    wanted = Wanted(only=lambda *place: place[:2] in chosen)
    found, stop = _searched(
        run, repairs, files, wanted, theorem_time=seconds, strategy=strategies, keep_sketches=False
    )
    for place, (result, fix) in found.items():
        chosen[place].searched, chosen[place].fix = result, fix
        chosen[place].seconds += result.seconds
    for path in files:
        repairs.update_shadow(path)
    return stop


def _searched(
    run: Run, repairs: Repairs, files: Iterable[Path], wanted: Wanted, **settings: object
) -> tuple[Found, Stop]:
    """The store is the project's own, so that caps and `status` hold for a repair too."""
    # Other machines have the user's sources, and so cannot work on the shadow's.
    shadow = repairs.shadow.with_settings(cluster=None, **settings)
    search = HoleSearch(
        replace(run, workspace=shadow, files=tuple(files), resumed=(), places={}),
        wanted,
        dry_run=True,
    )
    with search.with_models():
        search.read()
        result = search.search(run.store.database.folder)
    repairs.problems += (p for p in result.problems if p.exit_code or p.is_bug)
    found: Found = {}
    for target, outcome in zip(in_file_order(search.pending), result.targets, strict=True):
        repairs.originals.setdefault(target.file.path, target.file.snapshot)
        fix = None
        if target.proof and target.is_written:
            proposal = target.proof.proposal
            body = whole(target.site.body(proposal))
            fix = replace(body, helpers=proposal.helpers), target.proof.verdict
        found[target.file.path, target.key] = outcome, fix
    return found, result.stop

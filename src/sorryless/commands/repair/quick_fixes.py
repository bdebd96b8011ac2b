"""The first pass of a repair: each broken proof is fixed by a small edit, or gets holes.

Either way its module then builds in the shadow, so the modules that import it can be read.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from sorryless.errors import InputError
from sorryless.execute.inside import Allowance, JobSession
from sorryless.execute.job import Job
from sorryless.execute.process import Execution
from sorryless.judge.verdict import Verdict
from sorryless.lean.connection import WorkerFault
from sorryless.lean.wire import Declaration, Diagnostic
from sorryless.project.shadow import Shadow
from sorryless.project.snapshot import Snapshot, with_proofs
from sorryless.prover.repair.additions import with_additions
from sorryless.prover.repair.holing import (
    fact_holing,
    narrow_holings,
    stands_in,
    whole_holing,
    with_comments,
)
from sorryless.prover.repair.small_edits import with_small_edits
from sorryless.results import Problem, Progress, TargetResult
from sorryless.source.body import Body, whole
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site

Fix = tuple[Proposal, Verdict]
"""A whole new body that the judge has not rejected."""
# This fraction of `--theorem-time` is for small edits. The rounds of search have the rest.
_SHARE = 0.2

IsWanted = Callable[[Path, Declaration], bool]


@dataclass
class Holings:
    """A broken proof's text with ever wider holes, and the fix if a small edit is one."""

    comments: list[str] = field(default_factory=list)
    additions: str | None = None
    narrow: list[str] = field(default_factory=list)
    with_facts: str | None = None
    widest: str | None = None
    fix: Fix | None = None


@dataclass(eq=False)
class BrokenProof:
    """A declaration that fails."""

    path: Path
    key: str
    declaration: Declaration
    """As it is in the user's text."""
    first_error: Diagnostic
    is_wanted: bool
    holings: Holings
    seconds: float
    holed: str | None = None
    """What stands in its place until it is fixed. None if no hole can."""
    fix: Fix | None = None
    searched: TargetResult | None = None

    @property
    def commented_fix(self) -> Fix | None:
        """With the comments that the author had in the proof."""
        if self.fix is None:
            return None
        proposal, verdict = self.fix
        body = with_comments(proposal.body or "", self.holings.comments)
        return replace(proposal, body=body), verdict

    @property
    def for_now(self) -> Proposal | None:
        if self.fix:
            return self.fix[0]
        return whole(self.holed) if self.holed else None


@dataclass
class Repairs:
    """All that a repair has found so far. The shadow's texts follow from it."""

    shadow: Shadow
    originals: dict[Path, Snapshot] = field(default_factory=dict)
    """The user's text of each file that has been read."""
    broken: list[BrokenProof] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def update_shadow(self, path: Path) -> None:
        own = sorted((b for b in self.broken if b.path == path), key=lambda b: b.declaration.line)
        proofs = [(broken.declaration, new) for broken in own if (new := broken.for_now)]
        self.shadow.set_text(path, with_proofs(self.originals[path], proofs))


def find_broken(repairs: Repairs, files: Collection[Path], is_wanted: IsWanted) -> None:
    """Goes through the files and all that they import, in import order."""
    shadow, done = repairs.shadow, set[Path]()
    graph, modules = shadow.graph, shadow.project.modules
    loose = [path for path in files if path not in modules]
    headers = filter(None, map(shadow.host.saved_header, loose))
    imported = graph.named(name for header in headers for name in header.imports)
    waiting = graph.upstream({*files, *imported}).difference(loose)
    while True:
        built = shadow.build(waiting)
        ready = [path for path in sorted(waiting - built - done) if graph.imports[path] <= built]
        if not ready:
            break
        # A hole in the place of `rfl` can break a proof that relied on that.
        done.update([path for path in ready if not _read_file(repairs, path, is_wanted)])
    # Of a module that is left, this only records which of its imports stays broken.
    for path in (*loose, *sorted(set(files) & waiting - built - done)):
        _read_file(repairs, path, is_wanted)


def _read_file(repairs: Repairs, path: Path, is_wanted: IsWanted) -> bool:
    """Says whether it found anything new.

    What follows a broken definition may fail for that alone, so it is read again.
    """
    shadow, seen = repairs.shadow, {b.key for b in repairs.broken if b.path == path}
    try:
        while True:
            snapshot = shadow.snapshot(path)
            repairs.originals.setdefault(path, snapshot)
            keys = [key for key in _failing(snapshot) if key not in seen]
            others = (n for n, key in enumerate(keys) if not snapshot.declarations[key].is_theorem)
            batch = keys[: next(others, len(keys)) + 1]
            seen.update(batch)
            found = shadow.in_parallel(partial(examined, repairs, snapshot, is_wanted), batch)
            repairs.broken += found
            repairs.update_shadow(path)
            if batch == keys:
                return any(broken.for_now for broken in found)
    except (InputError, WorkerFault) as error:
        repairs.problems.append(Problem(shadow.name(path), str(error), exit_code=error.exit_code))
        return False


def examined(repairs: Repairs, snapshot: Snapshot, is_wanted: IsWanted, key: str) -> BrokenProof:
    shadow, path, target = repairs.shadow, snapshot.document.path, snapshot.declarations[key]
    # This pass adds no command, so a declaration has the place that it has in the user's text.
    originals = repairs.originals[path].declarations.values()
    place = target.command, target.member
    original = next((d for d in originals if (d.command, d.member) == place), None)
    job = Job.alone(Site(snapshot.source, target), replace(shadow.judge, lint=False))
    task = partial(_holings, job, is_wanted(path, target), shadow.settings.unconditional)
    seconds = _SHARE * shadow.settings.theorem_time
    run = Execution(
        shadow, snapshot.document, task, Allowance.on(target, seconds, for_text=job.judge.timeout)
    )
    if original and target.body and target.parses:
        shadow.listener(Progress(f"Mending {target.label}"))
        with suppress(WorkerFault):
            run.wait()
    if run.bug:
        repairs.problems.append(
            Problem.of_bug(shadow.name(path), target.line, target.label, run.bug)
        )
    holings, original = run.value or Holings(), original or target
    holed = holings.widest or next(reversed(holings.narrow), holings.additions)
    error = (original.errors or target.errors)[0]
    found = BrokenProof(path, key, original, error, is_wanted(path, target), holings, run.seconds)
    return replace(found, holed=holed, fix=holings.fix)


def _holings(
    job: Job, is_wanted: bool, is_unconditional: bool, session: JobSession
) -> Iterator[Holings]:
    site, target, context = job.site, job.site.target, session.context(job)
    body = Body(session, site, site.body())
    found = Holings([*body.comments.values()], widest=whole_holing(body, target))
    yield found
    if found.widest and not is_wanted:
        return
    body = with_additions(body, is_theorem=target.is_theorem)
    if stands_in(body, target):
        yield replace(found, additions=body.text)
        return
    # In a definition an edit could change the data, and only its proofs are ours to touch.
    if is_wanted and (found.widest or target.is_theorem):
        better = with_small_edits(context, body)
        if better.errors:
            body = better
        else:
            verdict = job.judge.decide(session, site, whole(better.text))
            if verdict.kind == "accepted" or (
                verdict.kind == "conditional" and not is_unconditional
            ):
                yield replace(found, fix=(whole(better.text), verdict))
                return
    found.narrow = narrow_holings(body, target)
    yield found
    yield replace(found, with_facts=fact_holing(body, target))


def _failing(snapshot: Snapshot) -> list[str]:
    """Each member of a `mutual` block has the errors of all, but only some have them within."""
    broken = {key: d for key, d in snapshot.declarations.items() if d.errors}

    def has_own_error(declaration: Declaration) -> bool:
        last = snapshot.source.line_at((declaration.body or declaration.span).stop)
        return any(declaration.line <= error.line <= last for error in declaration.errors)

    placed = {d.command for d in broken.values() if has_own_error(d)}
    return [key for key, d in broken.items() if has_own_error(d) or d.command not in placed]

"""The first pass of a repair: each broken proof in a shadow is mended at once, or gets holes.

Either way its module then builds, so the modules that import it can have their turn.
"""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sorryless.errors import InputError
from sorryless.execute.context import metered_context
from sorryless.judge.verdict import Judge
from sorryless.lean.connection import WorkerFault
from sorryless.lean.session import Session
from sorryless.lean.wire import Declaration
from sorryless.project.shadow import with_proofs
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.prover.repair.holing import fact_holing, narrow_holings, whole_holing
from sorryless.prover.repair.small_edits import with_small_edits
from sorryless.results import Problem, Progress
from sorryless.source.body import Body, whole
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site
from sorryless.source.text import SourceText, read_bytes

MENDING_SHARE = 0.2


@dataclass(eq=False)
class Patient:
    """A declaration that fails, as it was found, and then its text with ever wider holes."""

    file: str
    key: str
    declaration: Declaration
    original: str
    is_wanted: bool
    comments: list[str] = field(default_factory=list)
    narrow: list[str] = field(default_factory=list)
    with_facts: str | None = None
    last: str | None = None
    cure: Proposal | None = None
    seconds: float = 0.0

    @property
    def stand_in(self) -> str | None:
        return self.last or next(reversed(self.narrow), None)

    @property
    def for_now(self) -> Proposal | None:
        return self.cure or (whole(self.stand_in) if self.stand_in else None)


class Triage:
    def __init__(
        self,
        shadow: Workspace,
        is_wanted: Callable[[str, Declaration], bool],
        known: Mapping[tuple[str, str], Proposal],
    ) -> None:
        """`known` are cures that were found for an earlier version, by file and key."""
        self.patients: list[Patient] = []
        self.problems: list[Problem] = []
        self._shadow = shadow
        self._is_wanted = is_wanted
        self._known = known
        self._judge = Judge(shadow.settings.allow_axiom, shadow.settings.timeout)

    def run(self, files: Collection[Path]) -> None:
        """Goes through the files and all that they import, in import order."""
        shadow, done = self._shadow, set[Path]()
        modules = shadow.project.modules
        loose = [path for path in files if path not in modules]
        waiting = set(modules) if loose else shadow.upstream(files)
        while True:
            built = shadow.build(waiting)
            ready = [p for p in sorted(waiting - built - done) if shadow.imports[p] <= built]
            if not ready:
                break
            # A hole in the place of `rfl` can break a proof that relied on that.
            done.update([path for path in ready if not self._treat(path)])
            shadow.refresh()
        for path in loose:
            self._treat(path)
        for path in sorted(set(files) & waiting - built - done):
            self._treat(path)  # This only records Lake's word on the import that stays broken.

    def _treat(self, path: Path) -> bool:
        """Says whether it found anything new.

        What follows a broken definition may fail for that alone, so it is read again.
        """
        shadow, name = self._shadow, self._shadow.name(path)
        seen = {patient.key for patient in self.patients if patient.file == name}
        try:
            while True:
                snapshot = shadow.snapshot(path, SourceText(read_bytes(path)))
                keys = [key for key in _failing(snapshot) if key not in seen]
                others = (n for n, k in enumerate(keys) if not snapshot.declarations[k].is_theorem)
                batch = keys[: next(others, len(keys)) + 1]
                seen.update(batch)
                patients = shadow.in_parallel(partial(self._examined, name, snapshot), batch)
                self.patients += patients
                proofs = [(p.declaration, new) for p in patients if (new := p.for_now)]
                path.write_bytes(with_proofs(snapshot, proofs))
                if batch == keys:
                    return bool(proofs)
        except (InputError, WorkerFault) as error:
            self.problems.append(Problem(name, str(error), exit_code=error.exit_code))
            return False

    def _examined(self, file: str, snapshot: Snapshot, key: str) -> Patient:
        site = Site(snapshot.source, snapshot.declarations[key])
        patient = Patient(file, key, site.target, site.body(), self._is_wanted(file, site.target))
        if site.target.body and site.target.parses:
            self._shadow.listener(Progress(f"Mending {site.target.label}"))
            working = self._shadow.working(snapshot.document, self._shadow.deadline)
            with suppress(WorkerFault), working as lean:
                self._examine(lean, site, patient)
        return patient

    def _examine(self, lean: Session, site: Site, patient: Patient) -> None:
        shadow, target = self._shadow, site.target
        body = Body(lean, site, patient.original)
        patient.comments = [*body.comments.values()]
        patient.last = whole_holing(body, target)
        if patient.last and not patient.is_wanted:
            return
        if self._cures(lean, site, patient, self._known.get((patient.file, patient.key))):
            return
        # In a definition an edit could change the data, and only its proofs are ours to touch.
        if patient.is_wanted and (patient.last or target.is_theorem):
            context = metered_context(shadow, lean, site, MENDING_SHARE)
            better = with_small_edits(context, body)
            patient.seconds = context.budget.spent
            if not better.errors and self._cures(lean, site, patient, whole(better.text)):
                return
            body = better if better.errors else body
        patient.narrow = narrow_holings(body, target)
        patient.with_facts = fact_holing(body, target)

    def _cures(self, lean: Session, site: Site, patient: Patient, cure: Proposal | None) -> bool:
        verdict = self._judge.decide(lean, site, cure) if cure else None
        if verdict is None or verdict.kind == "rejected":
            return False
        if verdict.kind == "accepted" or not self._shadow.settings.unconditional:
            patient.cure = cure
        return patient.cure is not None


def _failing(snapshot: Snapshot) -> list[str]:
    """Each member of a `mutual` block has the errors of all, but only some have them within."""
    broken = {key: d for key, d in snapshot.declarations.items() if d.errors}

    def has_own_error(declaration: Declaration) -> bool:
        last = snapshot.source.line_at((declaration.body or declaration.span).stop)
        return any(declaration.line <= error.line <= last for error in declaration.errors)

    placed = {d.command for d in broken.values() if has_own_error(d)}
    return [key for key, d in broken.items() if has_own_error(d) or d.command not in placed]

"""Repair within a shadow: search at ever wider holes, and an audit of what comes of it."""

import shutil
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sorryless.commands.prove import Proving
from sorryless.commands.repair.quick_fixes import Patient, Triage
from sorryless.deadline import Deadline, Stopped
from sorryless.errors import first_line
from sorryless.judge.demands import forbidden_axioms
from sorryless.lean.lake import state_folder
from sorryless.lean.wire import Declaration
from sorryless.project.shadow import with_proofs
from sorryless.project.snapshot import Snapshot
from sorryless.project.wanted import Wanted
from sorryless.project.workspace import Workspace
from sorryless.prover.repair.holing import with_comments
from sorryless.results import Problem, RunResult, Stop, TargetResult
from sorryless.source.body import whole
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site
from sorryless.source.text import SourceText, read_bytes
from sorryless.store.account import Account
from sorryless.store.store import Store

_FREE = ("automation", "invention", "refutation")


@dataclass(frozen=True)
class _Round:
    """`share` is of the time for a theorem. The mends have had theirs already."""

    share: float
    holing: Callable[[Patient], str | None]
    strategies: Callable[[str], bool] = _FREE.__contains__


_ROUNDS = (
    _Round(0.2, lambda patient: next(iter(patient.narrow), None)),
    _Round(0.15, lambda patient: patient.with_facts),
    _Round(0.1, lambda patient: next(reversed(patient.narrow[1:]), None)),
    _Round(0.35, lambda patient: patient.last),
)

# What is paid for comes last, and starts from as much of the author's proof as holds.
_WITH_MODEL = _Round(1, lambda patient: next(iter(patient.narrow), patient.last), lambda _: True)


class Clinic:
    def __init__(self, shadow: Workspace, store: Store, others: Sequence[Account] = ()) -> None:
        """The store is the real project's, so that caps and `status` hold for a repair too."""
        self.patients: list[Patient] = []
        self.stop: Stop = "done"
        self.has_models = False
        self._shadow = shadow
        self._store = store
        self._others = others
        self._settings, self._deadline = shadow.settings, shadow.deadline
        self._searched: dict[Patient, TargetResult] = {}
        self._places: dict[str, Snapshot] = {}
        self._filled: list[TargetResult] = []
        self._problems: list[Problem] = []

    def repair(
        self,
        files: Collection[Path],
        is_wanted: Callable[[str, Declaration], bool],
        known: Mapping[tuple[str, str], Proposal],
    ) -> None:
        triage = Triage(self._shadow, is_wanted, known)
        self.patients, self._problems = triage.patients, triage.problems
        try:
            triage.run(files)
            has_model = self._settings.model or self._settings.planner_model
            for each in (*_ROUNDS, *[_WITH_MODEL] * bool(has_model)):
                if self.stop == "done":
                    self._search(each)
        except Stopped as stopped:
            self.stop = stopped.reason

    def fill(self, files: Sequence[Path], wanted: Wanted) -> None:
        """Proves the author's own holes, though the modules above them may stay broken."""
        if self.stop != "done":
            return
        broken = {_identity(self._site(patient).target) for patient in self._holed()}
        own = Wanted(only=lambda d: wanted.is_target(d) and _identity(d) not in broken)
        result, _ = self._prove(files, own, {})
        self._filled += result.targets
        self._problems += (problem for problem in result.problems if problem.exit_code)

    def close(self) -> RunResult:
        """Leaves the shadow's files as the user's are to be."""
        shadow = self._shadow
        shadow.refresh(Deadline())
        commented = (p for p in self.patients if p.cure and p.comments)
        self._rewrite(commented, lambda patient, text: with_comments(text, patient.comments))
        cured = {patient.file for patient in self.patients if patient.cure}
        audits = dict(zip(cured, shadow.in_parallel(self._audit, cured), strict=True))
        wanted = (patient for patient in self.patients if patient.is_wanted)
        targets = [self._result(p, audits.get(p.file, {}).get(p.key)) for p in wanted]
        self._rewrite(self._holed(), lambda patient, _: patient.original)
        problems = tuple(dict.fromkeys(self._problems))
        spent = self._store.account.of_run(self._store.ledger.run)
        result = RunResult((*targets, *self._filled), problems, self.stop)
        cost = spent.cost if self.has_models else None
        return replace(result, cost_usd=cost, calls=spent.calls, tokens=spent.tokens)

    def _audit(self, file: str) -> dict[str, Declaration]:
        """The judge saw each cure alone. This reads the file anew, with all of them."""
        path = self._shadow.root / file
        return self._shadow.snapshot(path, SourceText(read_bytes(path)), is_audit=True).declarations

    def _holed(self) -> list[Patient]:
        return [patient for patient in self.patients if patient.stand_in and not patient.cure]

    def _search(self, this: _Round) -> None:
        false = {p for p, result in self._searched.items() if result.status == "disproved"}
        chosen = [p for p in self._holed() if p.is_wanted and p not in false and this.holing(p)]
        strategies = [name for name in self._settings.strategy if this.strategies(name)]
        if not chosen or (self._settings.strategy and not strategies):
            return
        self._rewrite(chosen, lambda patient, _: this.holing(patient) or "")
        holed = {patient: self._site(patient) for patient in chosen}
        changes: dict[str, object] = {"theorem_time": self._settings.theorem_time * this.share}
        if this is not _WITH_MODEL:
            changes["strategy"] = tuple(strategies) or _FREE
        identities = {_identity(site.target) for site in holed.values()}
        wanted = Wanted(only=lambda declaration: _identity(declaration) in identities)
        files = [*dict.fromkeys(self._shadow.root / patient.file for patient in chosen)]
        result, cures = self._prove(files, wanted, changes | {"keep_sketches": False})
        self._problems += (problem for problem in result.problems if problem.exit_code == 3)
        found = {(target.file, target.line): target for target in result.targets}
        for patient, site in holed.items():
            patient.cure = cures.get((patient.file, patient.key))
            if target := found.get((patient.file, site.target.line)):
                self._searched[patient] = target
                patient.seconds += target.seconds

    def _prove(
        self, files: Sequence[Path], wanted: Wanted, changes: Mapping[str, object]
    ) -> tuple[RunResult, dict[tuple[str, str], Proposal]]:
        """Also gives each proof that it wrote, whole, by file and key."""
        shadow, cures = self._shadow, {}
        shadow.refresh(self._deadline)
        shadow.settings = self._settings.model_copy(update=changes)
        proving = Proving(shadow, self._store, wanted, is_copy=True)
        with proving.with_models(self._others):
            proving.read(files)
            result = proving.prove(state_folder(shadow.root))
        self.stop, self.has_models = result.stop, self.has_models or proving.has_models
        shadow.refresh(Deadline())
        self._keep_certificates()
        for target in (t for t in proving.targets if t.is_written):
            assert target.proof is not None
            proposal = target.proof.proposal
            text = Site(target.file.snapshot.source, target.declaration).body(proposal)
            place = shadow.name(target.file.writer.path), target.key
            cures[place] = replace(whole(text), helpers=proposal.helpers)
        return result, cures

    def _keep_certificates(self) -> None:
        saved, folder = state_folder(self._shadow.root) / "disproofs", self._store.database.folder
        if folder and saved.exists():
            shutil.copytree(saved, folder / saved.name, dirs_exist_ok=True)

    def _snapshot(self, file: str) -> Snapshot:
        """For places alone, so it may leave the proofs unread."""
        path = self._shadow.root / file
        source = SourceText(read_bytes(path))
        if file not in self._places or self._places[file].source.raw != source.raw:
            self._places[file] = self._shadow.quick_snapshot(path, source)
        return self._places[file]

    def _site(self, patient: Patient) -> Site:
        snapshot = self._snapshot(patient.file)
        return Site(snapshot.source, snapshot.declarations.get(patient.key, patient.declaration))

    def _rewrite(self, patients: Iterable[Patient], new: Callable[[Patient, str], str]) -> None:
        """All files are read before any is written, since one may stop another's imports."""
        sites = {patient: self._site(patient) for patient in patients}
        contents = {
            file: with_proofs(
                self._snapshot(file),
                [(s.target, whole(new(p, s.body()))) for p, s in sites.items() if p.file == file],
            )
            for file in {patient.file for patient in sites}
        }
        changed = {f: raw for f, raw in contents.items() if raw != self._snapshot(f).source.raw}
        if changed:
            self._shadow.refresh()
        for file, content in changed.items():
            (self._shadow.root / file).write_bytes(content)

    def _result(self, patient: Patient, audited: Declaration | None) -> TargetResult:
        old, seconds = patient.declaration, round(patient.seconds, 2)
        result = TargetResult(old.label, patient.file, old.line, "open", seconds)
        if patient.cure and (objection := self._objection(old, audited)):
            patient.cure, patient.last = None, patient.stand_in or patient.original
            return replace(result, notes=(f"a repair was found and taken back: {objection}",))
        if patient.cure and audited:
            support = audited.support
            return replace(
                result,
                status="conditional" if support.waits_on else "proved",
                axioms=tuple(sorted(support.axioms)),
                waits_on=tuple(sorted(other.name for other in support.waits_on)),
                helpers=tuple(lemma.name for lemma in patient.cure.helpers),
                changed=True,
            )
        fault = f"it fails on line {old.errors[0].line}: {first_line(old.errors[0].text)}"
        if (searched := self._searched.get(patient)) is None:
            return replace(result, status="open" if patient.stand_in else "error", notes=(fault,))
        has_verdict = searched.status == "disproved"
        return replace(
            result,
            status="disproved" if has_verdict else "open",
            counterexample=searched.counterexample,
            certificate=searched.certificate if self._store.database.folder else None,
            stuck_on=searched.stuck_on,
            notes=() if has_verdict else (fault,),
        )

    def _objection(self, old: Declaration, new: Declaration | None) -> str | None:
        if new is None or new.errors or new.has_holes:
            return "it fails beside the other repairs"
        if old.is_theorem and not old.fingerprints.items() <= new.fingerprints.items():
            return "it changes the statement"
        axioms = forbidden_axioms(new.support.axioms, self._settings.allow_axiom)
        return next((f"it rests on the axiom {axiom}" for axiom in axioms), None)


def _identity(declaration: Declaration) -> tuple[tuple[str, str], ...]:
    """Its names with what they state. Unlike a name alone, it tells examples apart."""
    return tuple(declaration.fingerprints.items())

"""What becomes of the claims when one definition beneath them has been changed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from sorryless.ci.findings import Fate
from sorryless.ci.gate.claims import FALSE, failure_of
from sorryless.ci.gate.declarations import Declared, closure
from sorryless.commands.prove import Proving
from sorryless.evaluate.tester import Tester
from sorryless.execute.approaches import PROBE
from sorryless.execute.context import Footing
from sorryless.execute.job import Job, run_job
from sorryless.judge.verdict import Judge
from sorryless.lean.connection import WorkerFault
from sorryless.lean.wire import Declaration
from sorryless.project.snapshot import Snapshot, with_proofs
from sorryless.project.wanted import Wanted
from sorryless.project.workspace import Workspace
from sorryless.prover.repair.holing import narrow_holings, whole_holing
from sorryless.prover.search.notebook import Notebook
from sorryless.source.body import Body, whole
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site
from sorryless.source.text import SourceText
from sorryless.store.store import Store

_AGREEMENT_TESTS = 2000
_PROBE_SECONDS = 2.0
_TWIN = "sorryless_mutant"


class Trial:
    def __init__(self, workspace: Workspace, scratch: Path, claims: Sequence[Declared]) -> None:
        """`scratch` is the file in which each version of the amalgam is tried."""
        self._workspace = workspace
        self._scratch = scratch
        self._claims = {claim.name: claim for claim in claims}
        self._beneath = {used.name for used in closure(claims, lambda declared: declared.uses)}

    def failures(self, source: SourceText) -> dict[str, str]:
        return self._failures(self._workspace.snapshot(self._scratch, source), [*self._claims])

    def refutation(self, source: SourceText) -> str | None:
        """It needs no proof of the file, so none is elaborated."""
        snapshot = self._workspace.quick_snapshot(self._scratch, source)
        tests = [name for name, claim in self._claims.items() if claim.built.kind != "theorem"]
        for name, failure in self._failures(snapshot, tests).items():
            if failure == FALSE:
                return f"{name} is false"
        judge = Judge(self._workspace.settings.allow_axiom, self._workspace.settings.timeout)
        for name in self._claims:
            if name in tests or (target := snapshot.declarations.get(name)) is None:
                continue
            footing = Footing(False, frozenset(), frozenset(), judge.allowed_axioms)
            job = Job(snapshot, target, footing, Notebook(), approach=PROBE, seconds=_PROBE_SECONDS)
            deadline = self._workspace.deadline
            with self._workspace.working(snapshot.document, deadline) as lean:
                disproof = run_job(job, lean, self._workspace.index, judge, deadline).disproof
            if disproof:
                return _falsity(name, disproof.counterexample)
        return None

    def agrees(self, snapshot: Snapshot, site: Site, mutant: str, arity: int) -> bool:
        """Whether the mutant, as a twin below the original, gives the same on every test."""
        name = site.target.label
        last = name.rpartition(".")[2]
        twin = re.sub(rf"(?<![\w']){re.escape(last)}(?![\w'!?])", _TWIN, mutant)
        arguments = " ".join(f"x{number}" for number in range(arity))
        sides = (f"@{side} {arguments}" for side in (name, name.removesuffix(last) + _TWIN))
        claim = f"example : {f'∀ {arguments}, ' * bool(arity)}{' = '.join(sides)} := sorry"
        with self._workspace.working(snapshot.document, self._workspace.deadline) as lean:
            try:
                drafts = site.drafted(lean, f"{site.own_text()}\n\n{twin}\n\n{claim}")
                goal = drafts[-1].statement(lean)
                if goal is None or any(draft.target.errors for draft in drafts):
                    return False
                tester = Tester()
                clause = tester.absorb(lean.formula(goal, self._workspace.settings.timeout))
            except WorkerFault:  # It cannot be run.
                return False
        trial = tester.test(clause, _AGREEMENT_TESTS)
        return trial.passed > 0 and trial.counterexample is None

    def fate(self, source: SourceText) -> tuple[Fate, str]:
        """First the failing steps are searched. Then whole proofs are, as a lemma may be false."""
        snapshot = self._workspace.snapshot(self._scratch, source)
        if not (failures := self._failures(snapshot, [*self._claims])):
            return "survived", "the claims hold, with their proofs as they are"
        for finely in (True, False):
            own = (d for d in snapshot.declarations.values() if d.label in self._beneath)
            broken = (d for d in own if d.errors or (d.support.waits_on and not finely))
            if not (bodies := [*self._holed(snapshot, broken, finely=finely)]):
                continue
            self._scratch.write_bytes(with_proofs(snapshot, bodies))
            with Store(None) as store:
                proving = Proving(self._workspace, store, Wanted([d.label for d, _ in bodies]))
                proving.read([self._scratch])
                targets = proving.prove(None).targets
            for target in targets:
                if target.status == "disproved" and target.name in self._claims:
                    return "refuted", _falsity(target.name, target.counterexample)
            content = proving.contents().get(self._scratch)
            if content and not (failures := self.failures(SourceText(content))):
                return "survived", "the claims hold, with proofs that were found again"
        if false := [name for name, failure in failures.items() if failure == FALSE]:
            return "refuted", f"{false[0]} is false"
        return "proof broke", f"{', '.join(failures)} is not refuted, and has no proof"

    def _holed(
        self, snapshot: Snapshot, declarations: Iterable[Declaration], *, finely: bool
    ) -> Iterator[tuple[Declaration, Proposal]]:
        for target in (d for d in declarations if d.body and d.parses):
            site = Site(snapshot.source, target)
            with suppress(WorkerFault), self._workspace.lease(snapshot.document) as lean:
                body = Body(lean, site, site.body())
                narrow = narrow_holings(body, target) if finely else []
                if text := narrow[0] if narrow else whole_holing(body, target):
                    yield target, whole(text)

    def _failures(self, snapshot: Snapshot, names: list[str]) -> dict[str, str]:
        settings = self._workspace.settings
        with self._workspace.lease(snapshot.document) as lean:
            found = {n: failure_of(lean, n, settings.allow_axiom, settings.timeout) for n in names}
        return {name: failure for name, failure in found.items() if failure}


def _falsity(name: str, values: str | None) -> str:
    return f"{name} is false{f' for {values}' if values else ''}"

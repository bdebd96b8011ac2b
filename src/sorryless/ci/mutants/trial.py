"""What becomes of the claims when one definition beneath them has been changed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from sorryless.ci.findings import Fate
from sorryless.ci.gate.claims import ClaimFailure, failure_of
from sorryless.ci.gate.declarations import Declared, closure
from sorryless.commands.holes import HoleSearch
from sorryless.commands.run import Run
from sorryless.evaluate.tester import Tester
from sorryless.execute.inside import Allowance, JobSession
from sorryless.execute.job import Job
from sorryless.execute.process import Execution
from sorryless.execute.run import run_job
from sorryless.lean.connection import WorkerFault
from sorryless.lean.document import Document
from sorryless.lean.session import Session
from sorryless.lean.wire import Declaration, Goal
from sorryless.project.selection import Wanted
from sorryless.project.snapshot import Snapshot, with_proofs
from sorryless.project.workspace import Workspace
from sorryless.prover.refutation import refutation
from sorryless.prover.repair.holing import narrow_holings, whole_holing
from sorryless.source.body import Body, whole
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site
from sorryless.source.syntax import SyntaxNode, has_kind, name_parts, renamed
from sorryless.source.text import SourceText, Splice
from sorryless.store.store import Store

_AGREEMENT_TESTS = 2000
_PROBE_SECONDS = 2.0
_TWIN = "sorryless_mutant"


class MutantTrial:
    """Checks some claims on versions of the joined modules, each in the buffer `scratch`."""

    def __init__(self, workspace: Workspace, scratch: Path, claims: Sequence[Declared]) -> None:
        self._workspace = workspace
        self._scratch = scratch
        self._claims = {claim.name: claim for claim in claims}
        self._beneath = {used.name for used in closure(claims, lambda declared: declared.uses)}

    def failures(self, source: SourceText) -> dict[str, ClaimFailure]:
        return self._failures(self._workspace.snapshot(self._scratch, source), [*self._claims])

    def refutation(self, source: SourceText) -> str | None:
        """Says which claim is false, if one is. None of the file's proofs is elaborated."""
        snapshot = self._workspace.quick_snapshot(self._scratch, source)
        tests = [name for name, claim in self._claims.items() if claim.built.kind != "theorem"]
        for name, failure in self._failures(snapshot, tests).items():
            if failure.kind == "false":
                return f"{name} is false"
        for name in self._claims:
            if name in tests or (target := snapshot.declarations.get(name)) is None:
                continue
            site, judge = Site(source, target), self._workspace.judge
            job = replace(
                Job.alone(site, judge, _PROBE_SECONDS, may_rest_on_open=False), strategy=refutation
            )
            if disproof := run_job(self._workspace, snapshot.document, job).disproof:
                return _falsity(name, disproof.counterexample)
        return None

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
            self._workspace.files.buffers[self._scratch] = with_proofs(snapshot, bodies)
            with Store(None) as store:
                run = Run(self._workspace, store, (self._scratch,))
                search = HoleSearch(run, Wanted([d.label for d, _ in bodies]))
                search.read()
                targets = search.search(None).targets
            for target in targets:
                if target.status == "disproved" and target.name in self._claims:
                    return "refuted", _falsity(target.name, target.counterexample)
            file = search.pending.files.get(self._scratch)
            if file and not (failures := self.failures(SourceText(file.writer.content))):
                return "survived", "the claims hold, with proofs that were found again"
        if false := [name for name, failure in failures.items() if failure.kind == "false"]:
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

    def _failures(self, snapshot: Snapshot, names: list[str]) -> dict[str, ClaimFailure]:
        with self._workspace.lease(snapshot.document) as lean:
            found = {n: failure_of(lean, n, self._workspace.settings) for n in names}
        return {name: failure for name, failure in found.items() if failure}


def agrees_with_mutant(
    workspace: Workspace, document: Document, site: Site, change: Splice, arity: int
) -> bool:
    """Whether a definition gives the same on every test with and without the change."""
    timeout = workspace.settings.timeout
    task = partial(_agreement, site, change, arity, timeout)
    with suppress(WorkerFault):  # It cannot be run.
        return bool(
            Execution(workspace, document, task, Allowance.on(site.target, timeout)).wait().value
        )
    return False


def _agreement(
    site: Site, change: Splice, arity: int, timeout: float, lean: JobSession
) -> Iterator[bool]:
    lean.start_clock()
    tester, goal = Tester(lean), _equality(lean, site, change, arity)
    if goal and (clause := tester.clause(goal, timeout)):
        trial = tester.test(clause, _AGREEMENT_TESTS)
        yield trial.passed > 0 and trial.counterexample is None


def _equality(lean: Session, site: Site, change: Splice, arity: int) -> Goal | None:
    """The goal that the definition equals its mutant, which stands below it under another name."""
    mutant = site.drafted(lean, site.own_text([change]))[0]
    arguments = " ".join(f"x{number}" for number in range(arity))
    binders = f"∀ {arguments}, " if arity else ""
    for twin, splices in _renamings(mutant.syntax(lean), site.target.label):
        sides = (f"@_root_.{name} {arguments}" for name in (site.target.label, twin))
        claim = f"example : {binders}{' = '.join(sides)} := sorry"
        drafts = site.drafted(lean, f"{site.own_text()}\n\n{mutant.own_text(splices)}\n\n{claim}")
        if not any(draft.target.errors for draft in drafts):
            return drafts[-1].statement(lean)
    return None


def _renamings(command: SyntaxNode, name: str) -> Iterator[tuple[str, list[Splice]]]:
    """New names for a definition, each with its edits. Lean says which of them elaborates."""

    def nested(name: str) -> str:
        *namespaces, last = name_parts(name)
        return ".".join([*namespaces, _TWIN, last])

    # Only what is declared moves, into a namespace. A qualified recursive call then means the
    # original, which is as good a test: a terminating recursion has one fixed point.
    declared = [node.first for node in command.walk() if has_kind(node, "declId")]
    yield nested(name), [token.replaced_by(nested(token.text)) for token in declared]
    # Such a call would lack the explicit variables of a section, and then it is renamed too.
    last, names = name_parts(name)[-1], [node for node in command.walk() if node.is_name]
    yield (
        name.removesuffix(last) + _TWIN,
        [n.replaced_by(renamed(n.text, last, _TWIN)) for n in names],
    )


def _falsity(name: str, values: str | None) -> str:
    return f"{name} is false{f' for {values}' if values else ''}"

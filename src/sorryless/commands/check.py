"""`check`: verdicts on proofs that someone else wrote."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from sorryless.edits.commit import Closing
from sorryless.edits.pending import Desk, Judged
from sorryless.errors import InputError
from sorryless.judge.verdict import Judge, Verdict
from sorryless.lean.wire import Declaration
from sorryless.project.wanted import the_one_called
from sorryless.project.workspace import Workspace
from sorryless.source.proposal import Lemma, Proposal
from sorryless.source.site import Site
from sorryless.source.text import SourceText, read_bytes
from sorryless.source.writer import require_writable


@dataclass(frozen=True)
class Candidate:
    """`proof` is all that follows `:=`. `helpers` are theorems to go above the declaration."""

    theorem: str
    proof: str
    helpers: str = ""
    id: object = None


@dataclass(frozen=True)
class CheckResult:
    """`fault` marks a rejection for a crash or a time-out, which says nothing about the proof."""

    id: object
    verdict: Literal["accepted", "conditional", "rejected"]
    reason: str
    axioms: tuple[str, ...] = ()
    waits_on: tuple[str, ...] = ()
    fault: bool = False
    applied: bool = False


class Checking:
    """One file, resolved once."""

    def __init__(self, workspace: Workspace, path: Path, *, may_apply: bool) -> None:
        self._workspace = workspace
        self._path = path
        self._judge = Judge(workspace.settings.allow_axiom, workspace.settings.timeout)
        try:
            resolve = workspace.snapshot if may_apply else workspace.quick_snapshot
            self._snapshot = resolve(path, SourceText(read_bytes(path)))
        except InputError as error:
            raise InputError(f"{workspace.name(path)}: {error}") from None
        # Of two declarations with one name, the second is an error; the first is the real one.
        self._keys = {d.label: key for key, d in reversed(self._snapshot.declarations.items())}

    def check(self, candidate: Candidate) -> CheckResult:
        return _result(candidate, self._decide(candidate))

    def check_all(self, candidates: Iterable[Candidate]) -> Iterator[CheckResult]:
        """A candidate for a declaration that is not there is rejected, and the rest go on."""
        for candidate in candidates:
            try:
                yield self.check(candidate)
            except InputError as error:
                yield CheckResult(candidate.id, "rejected", str(error))

    def apply(self, candidate: Candidate) -> CheckResult:
        """Writes the proof unless it is rejected, then builds and audits as `prove` does."""
        try:
            require_writable(self._path)
        except InputError as error:
            raise InputError(f"{self._workspace.name(self._path)}: {error}") from None
        verdict = self._decide(candidate)
        if verdict.kind == "rejected":
            return _result(candidate, verdict)
        target = self._snapshot.declarations[self._key(candidate.theorem)]
        judged = Judged(_proposal(candidate), verdict, self._snapshot)
        verdict = write_and_audit(self._workspace, self._judge, target, judged)
        return replace(_result(candidate, verdict), applied=verdict.kind != "rejected")

    def _decide(self, candidate: Candidate) -> Verdict:
        snapshot = self._snapshot
        target = snapshot.declarations[self._key(candidate.theorem)]
        with self._workspace.pool.lease(snapshot.document) as session:
            return self._judge.decide(session, Site(snapshot.source, target), _proposal(candidate))

    def _key(self, name: str) -> str:
        return self._keys[the_one_called(name, set(self._keys))]


def write_and_audit(
    workspace: Workspace, judge: Judge, declaration: Declaration, proof: Judged
) -> Verdict:
    """The verdict is a rejection unless the proof stays written."""
    desk = Desk(workspace, judge, lambda other: other.label == declaration.label)
    desk.add(proof.snapshot.document.path, proof.snapshot)
    target, closing = desk.targets[0], Closing(desk)
    target.proof = proof
    desk.write(target)
    if target in closing.close() and target.proof:
        return target.proof.verdict
    reasons = [*map(str, desk.problems), "the file changed while it was written"]
    return Verdict("rejected", target.lost_proof or reasons[0])


def _proposal(candidate: Candidate) -> Proposal:
    try:
        (candidate.proof + candidate.helpers).encode()
    except UnicodeEncodeError:
        raise InputError("the proof is not valid Unicode") from None
    return Proposal(body=candidate.proof, helpers=(Lemma(candidate.helpers),))


def _result(candidate: Candidate, verdict: Verdict) -> CheckResult:
    waits_on = tuple(other.name for other in verdict.waits_on)
    return CheckResult(
        candidate.id, verdict.kind, verdict.reason, verdict.axioms, waits_on, verdict.is_fault
    )

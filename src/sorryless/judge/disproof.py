"""A disproof is an unconditional verdict on the exact negation of the frozen type."""

from dataclasses import dataclass, replace

from sorryless.judge import demands
from sorryless.judge.verdict import Judge, Verdict
from sorryless.lean.session import Session
from sorryless.lean.wire import CandidateSyntax, Goal
from sorryless.source.proposal import Lemma, Proposal, edits_for
from sorryless.source.site import Site, with_holes


@dataclass(frozen=True)
class Disproof:
    """A proof of a negation. `statement` is its declaration up to `:=`, and `proof` the rest."""

    statement: str
    proof: str
    counterexample: str | None = None
    remarks: tuple[str, ...] = ()
    """What helps a reader to see why it is false, such as the values of both sides."""

    @property
    def text(self) -> str:
        return f"{self.statement} := {self.proof}\n"


def vet(session: Session, site: Site, statements: list[str], timeout: float) -> str | None:
    """The first demand, for statements that are about to be elaborated in a draft."""
    syntax = _parsed(session, site, statements, timeout)
    if any(helper.kind not in demands.THEOREM_KINDS for helper in syntax.helpers):
        return "the statements must be plain theorems"
    return _objection(syntax, len(statements))


def decide_disproof(
    judge: Judge, session: Session, site: Site, goal: Goal, disproof: Disproof
) -> Verdict:
    """`goal` is the site's statement, or the goal at one of its holes."""
    syntax = _parsed(session, site, [disproof.statement], judge.timeout)
    # As a `def`, the negation escapes the hypotheses that `include` adds to every theorem.
    is_definition = [helper.kind for helper in syntax.helpers] == [demands.DEFINITION]
    if objection := _objection(syntax, 1):
        return Verdict("rejected", objection)
    expected = session.negation(goal).fingerprints["def" if is_definition else "theorem"]
    drafts = site.drafted(session, with_holes([disproof.statement]))
    if [list(draft.target.fingerprints.values()) for draft in drafts] != [[expected]]:
        return Verdict("rejected", "it is not the negation of the statement")
    verdict = judge.decide(session, drafts[0], Proposal(body=disproof.proof))
    return replace(verdict, kind="rejected") if verdict.kind == "conditional" else verdict


def _parsed(session: Session, site: Site, statements: list[str], timeout: float) -> CandidateSyntax:
    proposal = Proposal(body="sorry", helpers=(Lemma(with_holes(statements)),))
    edits = edits_for(site.source, site.target, proposal)[:1]
    return session.read(site.target.command, edits, timeout, site.draft)


def _objection(syntax: CandidateSyntax, theorems: int) -> str | None:
    if not syntax.parse_error and len(syntax.helpers) != theorems:
        return "each statement must be one theorem"
    return demands.plain_text(syntax)

"""A disproof is an unconditional verdict on the exact negation of the frozen type."""

from dataclasses import dataclass, replace

from sorryless.judge import demands
from sorryless.judge.verdict import Judge, Verdict
from sorryless.lean.session import Session
from sorryless.lean.wire import Goal
from sorryless.source.proposal import Lemma, Proposal, edits_for
from sorryless.source.site import Site, with_holes


@dataclass(frozen=True)
class Disproof:
    """`statement` is a declaration up to its `:=`, and `proof` is all that follows."""

    statement: str
    proof: str
    counterexample: str | None = None

    @property
    def text(self) -> str:
        return f"{self.statement} := {self.proof}\n"


def vet(session: Session, site: Site, statements: list[str], timeout: float) -> str | None:
    """The first demand, for statements that are about to be elaborated in a draft."""
    proposal = Proposal(body="sorry", helpers=(Lemma(with_holes(statements)),))
    edits = edits_for(site.source, site.target, proposal)[:1]
    reading = session.read(site.target.command, edits, timeout, site.draft)
    if not reading.parse_error and len(reading.helpers) != len(statements):
        return "each statement must be one theorem"
    return demands.plain_text(reading)


def decide_disproof(
    judge: Judge, session: Session, site: Site, goal: Goal, disproof: Disproof
) -> Verdict:
    """`goal` is the site's statement, or the goal at one of its holes."""
    # As a `def`, the negation escapes the hypotheses that `include` adds to every theorem.
    keyword, _, rest = disproof.statement.partition(" ")
    expected = session.negation(goal).fingerprints.get(keyword)
    if objection := vet(session, site, [f"theorem {rest}"], judge.timeout):
        return Verdict("rejected", objection)
    drafts = site.drafted(session, with_holes([disproof.statement]))
    if [list(draft.target.fingerprints.values()) for draft in drafts] != [[expected]]:
        return Verdict("rejected", "it is not the negation of the statement")
    verdict = judge.decide(session, drafts[0], Proposal(body=disproof.proof))
    return replace(verdict, kind="rejected") if verdict.kind == "conditional" else verdict

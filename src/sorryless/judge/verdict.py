"""Judging the exact text that would be written."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from sorryless.judge import demands
from sorryless.lean.connection import WorkerFault
from sorryless.lean.session import Session
from sorryless.lean.wire import Dependency
from sorryless.source.proposal import DoesNotFit, Proposal, edits_for
from sorryless.source.site import Site

# Lean's parser and elaborator recurse, and no proof that anyone would merge comes near these.
MAX_CANDIDATE_BYTES = 2**20
MAX_NESTING = 1000

_DEPTHS = dict.fromkeys("([{⟨⦃", 1) | dict.fromkeys(")]}⟩⦄", -1)


@dataclass(frozen=True)
class Verdict:
    """`is_fault` marks a rejection that is no evidence about the proof: a crash or a time-out."""

    kind: Literal["accepted", "conditional", "rejected"]
    reason: str
    axioms: tuple[str, ...] = ()
    waits_on: tuple[Dependency, ...] = ()
    new_warnings: tuple[str, ...] = ()
    is_fault: bool = False
    heartbeats: int = 0


@dataclass(frozen=True)
class Judge:
    """Decides proposals. With `lint`, it runs the linters and reports what they newly say."""

    allowed_axioms: tuple[str, ...] = ()
    timeout: float = 30
    lint: bool = False

    def decide(self, session: Session, site: Site, proposal: Proposal) -> Verdict:
        """`session` has the site's document open."""
        source, target = site.source, site.target
        try:
            edits = edits_for(source, target, proposal)
        except DoesNotFit as misfit:
            return Verdict("rejected", str(misfit))
        if sum(len(edit.text.encode()) for edit in edits) > MAX_CANDIDATE_BYTES:
            return Verdict("rejected", f"it is longer than {MAX_CANDIDATE_BYTES} bytes")
        if any(_nesting(edit.text) > MAX_NESTING for edit in edits):
            return Verdict("rejected", f"its brackets are nested more than {MAX_NESTING} deep")
        session.load()  # A file that cannot be loaded is not the candidate's fault.
        try:
            reading = session.read(target.command, edits, self.timeout, site.draft)
            if objection := demands.plain_text(reading):
                return Verdict("rejected", objection)
            evidence = session.examine(target, edits, self.timeout, self.lint, site.draft)
        except WorkerFault as fault:
            return Verdict("rejected", f"no verdict: {fault}", is_fault=True)

        case = demands.Case(target, evidence, self.allowed_axioms, proposal)
        for demand in demands.ON_EVIDENCE:
            if objection := demand(case):
                return Verdict("rejected", objection)

        axioms = tuple(sorted(evidence.support.axioms))
        old_warnings = {warning.text for warning in target.warnings}
        warnings = tuple(w.text for w in evidence.warnings if w.text not in old_warnings)
        waits_on = tuple(sorted(evidence.support.waits_on, key=lambda other: other.name))
        facts = axioms, waits_on, warnings
        if waits_on:
            reason = "it rests on the holes in " + ", ".join(other.name for other in waits_on)
            return Verdict("conditional", reason, *facts, heartbeats=evidence.heartbeats)
        return Verdict("accepted", "the kernel accepts it", *facts, heartbeats=evidence.heartbeats)


def unless_it_rests_on(verdict: Verdict, constants: Collection[str], flaw: str) -> Verdict:
    """A proof that waits on something that can never be proved is rejected."""
    for other in verdict.waits_on:
        if other.constant in constants:
            return Verdict("rejected", f"it rests on {other.name}, which {flaw}")
    return verdict


def _nesting(text: str) -> int:
    """Brackets in strings and comments count too, which can only make it refuse more."""
    return max(accumulate(filter(None, map(_DEPTHS.get, text))), default=0)

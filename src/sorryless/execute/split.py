"""The one way to split a goal into lemmas. A sketch is admitted whole, or not at all."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sorryless.errors import first_line
from sorryless.evaluate.hunt import Hunt
from sorryless.evaluate.machine import Unknown
from sorryless.judge.disproof import vet
from sorryless.judge.verdict import Judge, Verdict
from sorryless.lean.connection import WorkerFault
from sorryless.lean.session import Session
from sorryless.lean.wire import Declaration, Goal
from sorryless.prover.context import Context, Sketch
from sorryless.prover.restatement import says_the_same
from sorryless.prover.witness import tested_witness
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site, with_holes

MOST_LEMMAS = 24
DEEPEST_SPLIT = 5
_SCREENING_TESTS = 400


class Refused(Exception):
    """Why a sketch was turned away."""


@dataclass(frozen=True)
class Admitted:
    """A sketch that holds, with its lemmas as Lean has read them."""

    sketch: Sketch
    lemmas: tuple[Declaration, ...]
    verdict: Verdict
    text: str = ""
    """The declaration that is split, with the sketch's proof."""


def admit(
    context: Context,
    judge: Judge,
    sketch: Sketch,
    ancestors: Collection[str],
    above: Sequence[Goal] = (),
) -> Admitted:
    """`ancestors` are the fingerprints of the statement to split and of those above it.

    No lemma may be one of the statements `above` in other words either.
    """
    lean, site, count = context.lean, context.site, len(sketch.statements)
    if not 0 < count <= MOST_LEMMAS:
        raise Refused(f"a split has from 1 to {MOST_LEMMAS} lemmas, not {count}")
    if objection := vet(lean, site, list(sketch.statements), judge.timeout):
        raise Refused(objection)
    drafts = site.drafted(lean, with_holes(sketch.statements) + site.own_text())
    lemmas, rest = drafts[:count], drafts[count:]
    for lemma in (draft.target for draft in lemmas):
        if lemma.errors:
            raise Refused(f"{lemma.label} does not elaborate: {first_line(lemma.errors[0].text)}")
        if len(lemma.holes) != 1:
            raise Refused(f"{lemma.label} has a hole in its statement")
        if any(fingerprint in ancestors for fingerprint in lemma.fingerprints.values()):
            raise Refused(f"{lemma.label} restates what it is meant to prove")
    parent = next((d for d in rest if d.target.fingerprints == site.target.fingerprints), None)
    if parent is None:
        raise Refused("the lemmas change what the statement means")
    for draft in lemmas:
        goal = draft.statement(lean) if above else None
        if goal and any(
            says_the_same(lean, goal, old) for old in {g.key: g for g in above}.values()
        ):
            raise Refused(
                f"{draft.target.label} restates what it is meant to prove, in other words"
            )
        _screen(context, draft)
    for proof in (sketch.proof, *sketch.other_layouts):
        verdict = judge.decide(lean, parent, proof)
        if verdict.is_fault:
            raise WorkerFault(verdict.reason)
        if verdict.kind != "rejected":
            stated = tuple(draft.target for draft in lemmas)
            return Admitted(replace(sketch, proof=proof), stated, verdict, parent.filled(proof))
    raise Refused(f"the sketch is rejected: {first_line(verdict.reason)}")


def _screen(context: Context, lemma: Site) -> None:
    if (goal := lemma.statement(context.lean)) is None:
        return
    tester = context.tester
    if (formula := tester.formula(goal, context.budget.remaining, "counterexamples")) is None:
        return  # It cannot be run. Its own jobs may still refute it.
    found = next(Hunt(tester, goal, formula).counterexamples(_SCREENING_TESTS, lambda: True), None)
    if found and not found.is_guess:
        values = None
        with suppress(Unknown):
            values = tested_witness(tester, formula.clause, found.inputs).description
        raise Refused(f"{lemma.target.label} has a counterexample{f': {values}' if values else ''}")


def judge_sketch(judge: Judge, session: Session, site: Site, sketch: Proposal) -> Verdict:
    """The helpers were vetted on their way in. Here they stand above the target, holes and all."""
    if not sketch.helpers:
        return judge.decide(session, site, sketch)
    above = "".join(f"{lemma.text}\n\n" for lemma in sketch.helpers)
    drafts = site.drafted(session, above + site.own_text())
    parent = next((d for d in drafts if d.target.fingerprints == site.target.fingerprints), None)
    if parent is None or any(draft.target.errors for draft in drafts):
        return Verdict("rejected", "its lemmas no longer elaborate")
    return judge.decide(session, parent, replace(sketch, helpers=()))

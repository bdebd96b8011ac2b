"""The six demands on a proof. Each returns its objection, or None."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from sorryless.errors import first_line
from sorryless.lean.wire import CandidateSyntax, Declaration, Diagnostic, Evidence
from sorryless.source.proposal import Proposal

STANDARD_AXIOMS = ("propext", "Classical.choice", "Quot.sound")

DEFINITION = "Lean.Parser.Command.definition"
THEOREM_KINDS = {"Lean.Parser.Command.theorem", "lemma", "Batteries.Tactic.Lemma.lemma"}
_OPTIONS = {"maxHeartbeats", "maxRecDepth"}

# Syntax that runs a program, or reads a file, while Lean elaborates it.
_META_KEYWORDS = {"run_tac", "by_elab", "run_conv", "eval%", "include_str", "idbg", "bv_check"}
_FORBIDDEN_KINDS = {
    "Lean.Parser.Term.attributes": "an attribute other than `local simp`",
    "Lean.Parser.Term.unsafe": "unsafe code",
    "Lean.Parser.Command.unsafe": "unsafe code",
    "Lean.Parser.Command.partial": "a partial declaration",
    "Lean.Parser.Command.meta": "meta code",
}

# Lean numbers its unknowns as it makes them, so a fill changes the numbers after it.
_UNKNOWN = re.compile(r"\?[mu]\.\d+")

OWN_HOLE = "it has a hole of its own"


@dataclass(frozen=True)
class Case:
    """A declaration as it was frozen, and what came of the candidate for it."""

    frozen: Declaration
    evidence: Evidence
    allowed_axioms: tuple[str, ...]
    proposal: Proposal


def plain_text(reading: CandidateSyntax) -> str | None:
    """Decided on syntax alone, before any of the text runs."""
    if reading.parse_error is not None:
        return f"it does not parse as a proof alone: {first_line(reading.parse_error)}"
    for helper in reading.helpers:
        if helper.kind not in (*THEOREM_KINDS, DEFINITION):
            kind = helper.kind.rpartition(".")[2]
            return f"helpers must be plain theorems or definitions, not `{kind}`"
        if helper.name_is_used:
            return f"the file already uses the name of the helper {helper.name}"
    if keywords := reading.keywords & _META_KEYWORDS:
        return f"it holds meta code: {min(keywords)}"
    if "deriving" in reading.keywords:
        return "it derives an instance"
    if kinds := reading.kinds & _FORBIDDEN_KINDS.keys():
        return f"it holds {_FORBIDDEN_KINDS[min(kinds)]}"
    if options := reading.options - _OPTIONS:
        return f"it sets the option {min(options)}"
    return None


def elaborates(case: Case) -> str | None:
    allowed = case.frozen.errors if case.proposal.is_partial else ()
    if errors := new_errors(allowed, case.evidence.errors):
        return f"line {errors[0].line}: {errors[0].text}"
    if not case.evidence.fingerprints or not case.frozen.fingerprints:
        return f"{case.frozen.label} is not declared"
    return None


def same_statement(case: Case) -> str | None:
    for name, fingerprint in case.frozen.fingerprints.items():
        if case.evidence.fingerprints.get(name) != fingerprint:
            return f"it changes what {name} states or defines"
    return None


def kernel_replays(case: Case) -> str | None:
    if case.evidence.replay_error is not None:
        return f"the kernel rejects it: {first_line(case.evidence.replay_error)}"
    return None


def allowed_axioms(case: Case) -> str | None:
    if axioms := forbidden_axioms(case.evidence.support.axioms, case.allowed_axioms):
        return f"it rests on the axiom {axioms[0]}, which --allow-axiom does not allow"
    return None


def no_own_hole(case: Case) -> str | None:
    if case.proposal.is_partial:
        return OWN_HOLE if case.evidence.has_new_hole and not case.proposal.is_sketch else None
    return OWN_HOLE if case.evidence.support.has_own_hole else None


ON_EVIDENCE: tuple[Callable[[Case], str | None], ...] = (
    elaborates,
    same_statement,
    kernel_replays,
    allowed_axioms,
    no_own_hole,
)


def forbidden_axioms(axioms: Iterable[str], globs: Iterable[str]) -> list[str]:
    allowed = (*STANDARD_AXIOMS, *globs)
    return sorted(a for a in axioms if not any(fnmatchcase(a, glob) for glob in allowed))


def new_errors(old: Iterable[Diagnostic], now: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Those that say something else than the old ones, or say it more often."""
    left, found = Counter(_UNKNOWN.sub("", error.text) for error in old), []
    for error in now:
        left[text := _UNKNOWN.sub("", error.text)] -= 1
        if left[text] < 0:
            found.append(error)
    return found

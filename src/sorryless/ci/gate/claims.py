"""Claims: each entry is imported once, and its claims are then looked at one by one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sorryless.ci.findings import ClaimResult
from sorryless.ci.gate.audit import importing
from sorryless.errors import InputError, first_line
from sorryless.judge.demands import forbidden_axioms
from sorryless.lean.connection import WorkerFault
from sorryless.lean.document import Draft
from sorryless.lean.session import Session
from sorryless.project.workspace import Workspace
from sorryless.results import Progress

FALSE = "it is false"
HOLE = "it rests on a hole"

_PLANTED = "sorryless_planted"


@dataclass
class Claimed:
    results: list[ClaimResult] = field(default_factory=list)
    unwired: dict[str, str] = field(default_factory=dict)
    """The claims that did not go red as they should when planted false, with what came instead."""


def failure_of(
    session: Session, name: str, allowed: Sequence[str], timeout: float, draft: Draft | None = None
) -> str | None:
    """Why the claim fails, at the end of the open file."""
    try:
        claim = session.claim(name, timeout, draft=draft)
    except WorkerFault as fault:
        return f"it crashes: {fault}"
    if claim.support is None or claim.kind == "other":
        return "it is missing" if claim.kind == "missing" else "it is no theorem, and not a `Bool`"
    if claim.support.waits_on:
        return f"{HOLE} in {min(other.name for other in claim.support.waits_on)}"
    if axioms := forbidden_axioms(claim.support.axioms, allowed):
        return f"it rests on the axiom {axioms[0]}"
    if claim.printed:
        return f"it crashes: {first_line(claim.printed.partition('backtrace')[0])}"
    return FALSE if claim.kind == "bool" and not claim.value else None


def check_claims(
    workspace: Workspace,
    claims: Mapping[str, Sequence[str]],
    allowed: Sequence[str],
    *,
    plant: bool,
) -> Claimed:
    claimed, timeout = Claimed(), workspace.settings.timeout
    for entry, names in claims.items():
        workspace.listener(Progress(f"Checking the claims of {entry}"))
        try:
            with importing(workspace, [entry]) as document, workspace.lease(document) as lean:
                lean.load()
                failures = {name: failure_of(lean, name, allowed, timeout) for name in names}
                passed = [name for name in names if plant and not failures[name]]
                claimed.unwired |= _unwired(lean, document.text, passed, allowed, timeout)
        except (InputError, WorkerFault) as error:
            failures = dict.fromkeys(names, f"its entry {entry} cannot be imported: {error}")
        claimed.results += (ClaimResult(entry, n, not f, f or "") for n, f in failures.items())
    return claimed


def _unwired(
    lean: Session, imports: str, names: list[str], allowed: Sequence[str], timeout: float
) -> Iterator[tuple[str, str]]:
    """A false twin of each claim is made in the worker's memory, and checked as the claim was."""
    expected, text = {}, imports
    for number, name in enumerate(names):
        twin = f"{_PLANTED}_{number}"
        if lean.claim(name, timeout, run=False).kind == "bool":
            expected[name], text = FALSE, f"{text}def {twin} : Bool := Bool.not {name}\n"
        else:
            expected[name], text = HOLE, f"{text}theorem {twin} : ¬ type_of% @{name} := sorry\n"
    draft = Draft(0, text)
    for number, name in enumerate(names):
        failure = failure_of(lean, f"{_PLANTED}_{number}", allowed, timeout, draft)
        if not (failure or "").startswith(expected[name]):
            yield name, failure or "it passes"

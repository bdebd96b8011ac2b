"""Claims: each entry is imported once, and its claims are then looked at one by one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from sorryless.ci.findings import ClaimResult
from sorryless.ci.gate.audit import importing
from sorryless.errors import InputError, first_line
from sorryless.judge.demands import forbidden_axioms
from sorryless.lean.built import claim_named
from sorryless.lean.connection import WorkerFault
from sorryless.lean.session import Session
from sorryless.project.workspace import Workspace
from sorryless.results import Progress
from sorryless.settings import Settings


class ClaimFailure(NamedTuple):
    """Why a claim fails. Code decides by `kind`, and `reason` is for people."""

    kind: Literal["missing", "no claim", "hole", "axiom", "crash", "false", "unchecked"]
    reason: str


def failure_of(
    lean: Session, name: str, settings: Settings, *, planted: bool = False
) -> ClaimFailure | None:
    """Checks one claim, at the end of the open file."""
    try:
        claim = claim_named(lean, name, settings.timeout, planted=planted)
    except WorkerFault as fault:
        return ClaimFailure("crash", f"it crashes: {fault}")
    if claim.kind == "missing":
        return ClaimFailure("missing", "it is missing")
    if claim.support is None or claim.kind == "other":
        return ClaimFailure("no claim", "it is no theorem, and not a `Bool`")
    if holes := [other.name for other in claim.support.waits_on]:
        return ClaimFailure("hole", f"it rests on a hole in {min(holes)}")
    if axioms := forbidden_axioms(claim.support.axioms, settings.allow_axiom):
        return ClaimFailure("axiom", f"it rests on the axiom {axioms[0]}")
    if claim.printed:
        panic = first_line(claim.printed.partition("backtrace")[0])
        return ClaimFailure("crash", f"it crashes: {panic}")
    if claim.replaced and claim.value is None:
        reason = f"{claim.replaced} is compiled to other code, and the kernel cannot evaluate it"
        return ClaimFailure("unchecked", reason)
    if claim.kind == "bool" and not claim.value:
        return ClaimFailure("false", "it is false")
    return None


def check_claims(
    workspace: Workspace, claims: Mapping[str, Sequence[str]], *, plant: bool
) -> tuple[list[ClaimResult], dict[str, str]]:
    """The results, and what came of each claim that did not go red when planted false."""
    results: list[ClaimResult] = []
    unwired: dict[str, str] = {}
    for entry, names in claims.items():
        workspace.listener(Progress(f"Checking the claims of {entry}"))
        try:
            with importing(workspace, [entry]) as document, workspace.lease(document) as lean:
                lean.load()
                failures = {name: failure_of(lean, name, workspace.settings) for name in names}
                passed = [name for name in names if plant and not failures[name]]
                unwired |= _unwired(lean, passed, workspace.settings)
        except (InputError, WorkerFault) as error:
            failure = ClaimFailure("missing", f"its entry {entry} cannot be imported: {error}")
            failures = dict.fromkeys(names, failure)
        results += (
            ClaimResult(entry, n, not f, f.reason if f else "") for n, f in failures.items()
        )
    return results, unwired


def _unwired(lean: Session, names: list[str], settings: Settings) -> Iterator[tuple[str, str]]:
    """The opposite of each claim is made in the worker's memory, and checked as the claim was."""
    for name in names:
        is_bool = claim_named(lean, name, settings.timeout, run=False).kind == "bool"
        failure = failure_of(lean, name, settings, planted=True)
        if failure is None or failure.kind != ("false" if is_bool else "hole"):
            yield name, failure.reason if failure else "it passes"

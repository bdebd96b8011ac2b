"""`check`: verdicts on proofs that someone else wrote, and writing one that is accepted."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from sorryless.commands.host import open_workspace
from sorryless.edits.commit import Commit
from sorryless.edits.pending import PendingEdits
from sorryless.edits.targets import Judged
from sorryless.edits.turn import turn
from sorryless.errors import EnvironmentFault, InputError
from sorryless.judge.verdict import Verdict
from sorryless.lean.lake import state_folder
from sorryless.options import Judging, PathLike, with_keywords
from sorryless.project.selection import select, the_one_called
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.results import Candidate, CheckResult
from sorryless.settings import read_text
from sorryless.source.proposal import Lemma, Proposal
from sorryless.source.site import Site
from sorryless.source.writer import require_writable
from sorryless.store.store import Store


@with_keywords
def check(
    file: PathLike,
    theorem: str,
    proof: str,
    *,
    helpers: str = "",
    apply: bool = False,
    **options: Unpack[Judging],
) -> CheckResult:
    """Judges `proof`, which is all that follows `:=`. With `apply`, writes it unless rejected."""
    candidate = Candidate(theorem, proof, helpers)
    with _read(file, options, to_write=apply) as (workspace, snapshot):
        key, judged = _judged(workspace, snapshot, candidate, lint=apply)
        if not apply or judged.verdict.kind == "rejected":
            return _result(candidate, judged.verdict)
        with Store(state_folder(workspace.root)) as store:
            verdict = commit_one(workspace, store, key, judged)
        return replace(_result(candidate, verdict), applied=verdict.kind != "rejected")


@with_keywords
def check_batch(
    file: PathLike, candidates: Iterable[Candidate], **options: Unpack[Judging]
) -> Iterator[CheckResult]:
    """Resolves the file once, and yields a result for each candidate as soon as it is judged."""
    with _read(file, options, to_write=False) as (workspace, snapshot):
        for candidate in candidates:
            try:
                yield _result(candidate, _judged(workspace, snapshot, candidate)[1].verdict)
            except InputError as error:  # Its declaration is not there. The rest go on.
                yield CheckResult(candidate.id, "rejected", str(error))


def commit_one(workspace: Workspace, store: Store, key: str, proof: Judged) -> Verdict:
    """Writes and audits one proof. The verdict is a rejection unless it stays written."""
    path = proof.snapshot.document.path
    with turn(workspace, store, [path]):
        workspace.catch_up()
        pending = PendingEdits(workspace, lambda _path, other, _: other == key)
        pending.add(path, workspace.snapshot(path))
        for target in pending.targets:
            target.proof = proof
            commit = Commit(pending, store)
            workspace.deadline.check()
            commit.write(target)
            audited = commit.audit()
            if workspace.deadline.reason:  # Its caller has given up, and would not hear of it.
                commit.withdraw(target)
                commit.audit()
                workspace.deadline.check()
            if target in audited and target.proof:
                return target.proof.verdict
            if target.is_written:
                raise EnvironmentFault(f"the proof is written, but {pending.problems[-1]}")
    reasons = [*(target.lost_proof for target in pending.targets), *map(str, pending.problems)]
    return Verdict("rejected", next(filter(None, reasons), "the file changed while it was written"))


def read_candidates(path: PathLike) -> list[Candidate]:
    """Reads JSON Lines of `{id, theorem, proof, helpers?}`. Other keys are ignored."""
    text = read_text(Path(path), is_needed=True)
    # Not `splitlines`, which also splits at characters that a JSON string may hold.
    lines = enumerate(text.split("\n"), start=1)
    return [_candidate(line, f"{path}:{number}") for number, line in lines if line.strip()]


def _candidate(line: str, place: str) -> Candidate:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: not one JSON value on one line ({error})") from None
    if not isinstance(record, dict):
        raise InputError(f"{place}: expected an object with `id`, `theorem` and `proof`")
    record["helpers"] = "" if record.get("helpers") is None else record["helpers"]
    for key in ("theorem", "proof", "helpers"):
        if not isinstance(record.get(key), str):
            raise InputError(f"{place}: `{key}` must be a string")
    return Candidate(record["theorem"], record["proof"], record["helpers"], record.get("id"))


@contextmanager
def _read(
    file: PathLike, options: Judging, *, to_write: bool
) -> Iterator[tuple[Workspace, Snapshot]]:
    if Path(file).is_dir():
        raise InputError(f"{file}: expected a .lean file, not a folder")
    (selection,) = select([Path(file)])
    with open_workspace(selection.root, options) as workspace:
        path = selection.files[0]
        try:
            if to_write:
                require_writable(path)
            snapshot = workspace.snapshot(path) if to_write else workspace.quick_snapshot(path)
        except InputError as error:
            raise InputError(f"{workspace.name(path)}: {error}") from None
        yield workspace, snapshot


def _judged(
    workspace: Workspace, snapshot: Snapshot, candidate: Candidate, *, lint: bool = False
) -> tuple[str, Judged]:
    """Linters run on what may be written, since a project may make errors of their warnings."""
    # Of two declarations with one name, the second is an error; the first is the real one.
    keys = {d.label: key for key, d in reversed(snapshot.declarations.items())}
    key, proposal = keys[the_one_called(candidate.theorem, set(keys))], _proposal(candidate)
    site = Site(snapshot.source, snapshot.declarations[key])
    with workspace.lease(snapshot.document) as session:
        verdict = replace(workspace.judge, lint=lint).decide(session, site, proposal)
    return key, Judged(proposal, verdict, snapshot, site.body())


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

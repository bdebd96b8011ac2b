"""Judging given proofs."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sorryless.api.opening import PathLike, as_names, open_workspace
from sorryless.commands.check import Candidate, Checking, CheckResult
from sorryless.errors import InputError
from sorryless.project.selection import select
from sorryless.results import Listener
from sorryless.settings import read_text


def check(
    file: PathLike,
    theorem: str,
    proof: str,
    *,
    helpers: str = "",
    apply: bool = False,
    timeout: float | None = None,
    allow_axioms: str | Iterable[str] = (),
    lean: PathLike | None = None,
    progress: Listener | None = None,
) -> CheckResult:
    """Judges `proof`, which is all that follows `:=`. With `apply`, writes it unless rejected."""
    candidate = Candidate(theorem, proof, helpers)
    with _resolved(file, timeout, allow_axioms, lean, progress, apply) as checking:
        return checking.apply(candidate) if apply else checking.check(candidate)


def check_batch(
    file: PathLike,
    candidates: Iterable[Candidate],
    *,
    timeout: float | None = None,
    allow_axioms: str | Iterable[str] = (),
    lean: PathLike | None = None,
    progress: Listener | None = None,
) -> Iterator[CheckResult]:
    """Resolves the file once, and yields a result for each candidate as soon as it is judged."""
    with _resolved(file, timeout, allow_axioms, lean, progress) as checking:
        yield from checking.check_all(candidates)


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
def _resolved(
    file: PathLike,
    timeout: float | None,
    allow_axioms: str | Iterable[str],
    lean: PathLike | None,
    progress: Listener | None,
    may_apply: bool = False,
) -> Iterator[Checking]:
    if Path(file).is_dir():
        raise InputError(f"{file}: expected a .lean file, not a folder")
    (selection,) = select([Path(file)])
    flags = {"timeout": timeout, "allow_axiom": as_names(allow_axioms) or None, "lean": lean}
    with open_workspace(selection.root, progress, **flags) as workspace:
        yield Checking(workspace, selection.files[0], may_apply=may_apply)

"""SorryDB's records: one for each hole, with lines from 1 and columns from 0."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from sorryless.edits.targets import Target
from sorryless.errors import InputError, in_sentence
from sorryless.lean.wire import Hole
from sorryless.project.workspace import Workspace
from sorryless.settings import read_text
from sorryless.system.git import ask_git

Record = dict[str, Any]

_SCP_ADDRESS = re.compile(r"^([^/:]+):(?!//)/?")


class Location(BaseModel):
    path: str
    start_line: int
    start_column: int


class _Record(BaseModel):
    location: Location


def read_records(path: Path) -> list[Record]:
    """A list of records, bare or under `sorries`; or one alone."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        found = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON: {error}") from None
    records = found.get("sorries", [found]) if isinstance(found, dict) else found
    if not isinstance(records, list):
        raise InputError(f"{path}: expected a list of records under `sorries`")
    return records


def location_of(record: Record, number: int) -> Location:
    try:
        return _Record.model_validate(record).location
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f"{part}: " for part in problem["loc"])
        raise InputError(f"record {number}: {place}{in_sentence(problem['msg'])}") from None


def records_for(workspace: Workspace, targets: Iterable[Target]) -> Iterator[Record]:
    """Holes that are data have none, as in SorryDB. Outside git, what git would say is empty."""
    root, now = workspace.root, datetime.now(UTC).isoformat()
    repo = {
        "remote": _public(_git(root, "remote", "get-url", "origin")),
        "branch": _git(root, "branch", "--show-current"),
        "commit": _git(root, "rev-parse", "--verify", "--quiet", "HEAD"),
        "lean_version": f"v{workspace.project.toolchain.version}",
    }
    prefix = _git(root, "rev-parse", "--show-prefix")
    for target in targets:
        name = target.file.name
        for hole in (
            hole for hole in target.declaration.holes if hole.is_proof and not hole.is_witness
        ):
            url = f"{repo['remote']}/blob/{repo['commit']}/{prefix}{name}#L{hole.line}"
            record: Record = {
                "repo": repo,
                "location": {"path": prefix + name, **_range(target, hole)},
                "debug_info": {"goal": hole.goals[0], "url": url if repo["remote"] else ""},
                "metadata": _blame(root, name, hole.line),
            }
            record["id"] = hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()
            record["metadata"]["inclusion_date"] = now
            yield record


def _range(target: Target, hole: Hole) -> dict[str, int]:
    source = target.file.snapshot.source
    return {
        "start_line": hole.line,
        "start_column": hole.column,
        "end_line": source.line_at(hole.span.stop),
        "end_column": len(source.line_before(hole.span.stop)),
    }


def _blame(root: Path, name: str, line: int) -> dict[str, str]:
    lines = _git(root, "blame", "--porcelain", f"-L{line},{line}", "--", name).splitlines()
    fields = dict(entry.partition(" ")[::2] for entry in lines)
    address = fields.get("author-mail", "").strip("<>").lower()
    zone = datetime.strptime(fields.get("author-tz", "+0000"), "%z").tzinfo
    return {
        "blame_email_hash": hashlib.sha256(address.encode()).hexdigest()[:12] if address else "",
        "blame_date": datetime.fromtimestamp(int(fields.get("author-time", 0)), zone).isoformat(),
    }


def _public(remote: str) -> str:
    """A remote's address on the web. It may hold a token, and these records are to be shared."""
    parts = urlsplit(_SCP_ADDRESS.sub(r"ssh://\1/", remote))
    if "ssh" in parts.scheme:
        parts = parts._replace(scheme="https", netloc=parts.hostname or "")
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().removesuffix(".git")


def other_commit(record: Record, root: Path, name: str) -> str | None:
    """Why the record may be of another version of its file than the checkout's commit has."""
    repo, head = record.get("repo"), _git(root, "rev-parse", "--verify", "--quiet", "HEAD")
    commit = repo.get("commit") if isinstance(repo, dict) else None
    if not (head and commit and isinstance(commit, str)) or head.startswith(commit):
        return None
    verify = "rev-parse", "--verify", "--quiet", "--end-of-options"
    theirs, ours = (_git(root, *verify, f"{c}:./{name}".replace("\0", "")) for c in (commit, head))
    is_same = theirs and theirs == ours
    return None if is_same else f"the record is of commit {commit}, and the checkout is at {head}"


def _git(root: Path, *args: str) -> str:
    return (ask_git(root, *args) or "").strip()

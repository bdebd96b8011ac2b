"""A Lean file that proves a statement false, for anyone to check without Sorryless."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from sorryless.judge.disproof import Disproof
from sorryless.lean.wire import Declaration
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace


def save_certificate(
    workspace: Workspace, folder: Path, snapshot: Snapshot, target: Declaration, disproof: Disproof
) -> Path:
    """The shortest of the versions that plain Lean accepts, or else the fullest."""
    label = f"{workspace.name(snapshot.document.path).removesuffix('.lean')}.{target.label}"
    stem = re.sub(r"[^\w.-]", "_", label.replace("/", "."))[-120:]
    if stem != label.replace("/", "."):
        stem += "-" + hashlib.sha256(label.encode()).hexdigest()[:6]
    path = folder / "disproofs" / f"{stem}.lean"
    path.parent.mkdir(exist_ok=True)
    for text in dict.fromkeys(_versions(snapshot, target, disproof)):
        path.write_text(text, encoding="utf-8")
        if workspace.project.run_lean(path, snapshot.document, workspace.deadline) is None:
            break
    return path


def _versions(snapshot: Snapshot, target: Declaration, disproof: Disproof) -> Iterator[str]:
    """The file up to the target: without what is open or broken, without what is broken, whole."""
    earlier = [d for d in snapshot.declarations.values() if d.command < target.command]
    broken = [d for d in earlier if d.errors]
    unfinished = [d for d in earlier if d.errors or d.has_holes or d.support.waits_on]
    audit = f"\n#print axioms {disproof.statement.split()[1]}\n"
    for left_out in (unfinished, broken, []):
        pieces, position = [], 0
        for declaration in {d.command: d for d in left_out}.values():
            pieces.append(snapshot.source.between(position, declaration.previous_stop))
            position = declaration.span.stop
        pieces.append(snapshot.source.between(position, target.previous_stop))
        yield f"{''.join(pieces)}\n\n{disproof.text}{audit}".lstrip("\n")

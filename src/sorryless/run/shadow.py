"""Copies in which broken proofs are holes, so that they build and the prover can work on them."""

import json
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sorryless.errors import InputError
from sorryless.lean.connection import WorkerFault
from sorryless.lean.project import STATE_FOLDER
from sorryless.lean.session import Session
from sorryless.lean.wire import Declaration, Edit
from sorryless.run.snapshot import Snapshot
from sorryless.run.workspace import Workspace
from sorryless.source.drafted import Drafted
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site
from sorryless.source.text import SourceText, apply_splices, read_bytes

_THEOREMS = ("theorem", "lemma", "example")
_ONE_HOLE = ":= by\n  sorry"
_PARSING_SECONDS = 60


def copy_project(source: Path, copy: Path) -> None:
    """Dependencies are linked, not copied. What earlier runs learnt is left behind."""
    packages = source / ".lake" / "packages"

    def left_out(folder: str, names: list[str]) -> list[str]:
        return [n for n in names if n in (STATE_FOLDER, ".git") or Path(folder, n) == packages]

    shutil.copytree(source, copy, ignore=left_out, ignore_dangling_symlinks=True)
    for path in (copy, *copy.rglob("*")):
        path.chmod(path.stat().st_mode | 0o200)
    if packages.exists():
        (copy / ".lake" / "packages").symlink_to(packages.resolve())


@contextmanager
def shadow_of(workspace: Workspace) -> Iterator[Workspace]:
    """The copy stands as deep as the project, so that a dependency at `../lib` can be beside it."""
    root = workspace.root
    with tempfile.TemporaryDirectory(prefix="sorryless-") as folder:
        base = Path(folder).resolve()
        copy_project(root, copy := base / root.relative_to(root.anchor))
        for dependency in _beside(root):
            if not (link := base / dependency.relative_to(root.anchor)).exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(dependency)
        with Workspace(copy, workspace.settings, workspace.listener) as shadow:
            yield shadow


def _beside(root: Path) -> list[Path]:
    try:
        packages = json.loads((root / "lake-manifest.json").read_bytes())["packages"]
        return [(root / p["dir"]).resolve() for p in packages if p["type"] == "path"]
    except (OSError, ValueError, LookupError):  # Lake will say what is wrong with it.
        return []


def with_bodies(snapshot: Snapshot, bodies: Iterable[tuple[Declaration, str]]) -> bytes:
    """The file with these texts for all from each declaration's `:=` on."""
    edits = (
        Edit(start=declaration.body.start, stop=declaration.body.stop, text=text, role="body")
        for declaration, text in bodies
        if declaration.body
    )
    return apply_splices(snapshot.source.raw, map(snapshot.source.splice_for, edits))


def body_of(snapshot: Snapshot, declaration: Declaration) -> str:
    body = declaration.body
    return snapshot.source.between(body.start, body.stop) if body else ""


def holed(
    workspace: Workspace, snapshot: Snapshot, declarations: Iterable[Declaration], *, finely: bool
) -> list[tuple[Declaration, str]]:
    """For each that can have one, a body with a hole: `finely` at its failing steps alone."""
    found = []
    for declaration in declarations:
        with suppress(WorkerFault), workspace.pool.lease(snapshot.document) as lean:
            if body := _holed_body(lean, snapshot, declaration, finely):
                found.append((declaration, body))
    return found


def _holed_body(lean: Session, snapshot: Snapshot, target: Declaration, finely: bool) -> str | None:
    if target.body is None or not target.parses:
        return None
    site, body = Site(snapshot.source, target), body_of(snapshot, target)
    if finely and body.startswith(":="):
        draft = Drafted(lean, site, Proposal(body=body[2:])).with_holes_for_failures()
        if draft:
            return f":={draft.proposal.body}"
    commands = lean.outline(target.command, site.own_text(), _PARSING_SECONDS).commands
    is_theorem = target.is_theorem or any(command.keyword in _THEOREMS for command in commands)
    return _ONE_HOLE if is_theorem else None


def hole_broken_proofs(shadow: Workspace, *, finely: bool) -> dict[Path, dict[str, str]]:
    """Works through the modules in import order. Returns the bodies that it replaced, by key."""
    originals: dict[Path, dict[str, str]] = {}
    while paths := _first_broken(shadow, originals):
        for path in paths:
            originals[path] = {}
            with suppress(InputError, WorkerFault):  # It stays broken, as does what imports it.
                snapshot = shadow.snapshot(path, SourceText(read_bytes(path)))
                keys = {id(d): key for key, d in snapshot.declarations.items()}
                broken = (d for d in snapshot.declarations.values() if d.errors)
                bodies = holed(shadow, snapshot, broken, finely=finely)
                originals[path] = {keys[id(d)]: body_of(snapshot, d) for d, _ in bodies}
                path.write_bytes(with_bodies(snapshot, bodies))
        shadow.refresh()
    return originals


def _first_broken(shadow: Workspace, done: Collection[Path]) -> list[Path]:
    built = shadow.build(shadow.project.modules)
    waiting = (path for path in shadow.import_order if path not in built and path not in done)
    return [path for path in waiting if shadow.imports[path] <= built]


def restore_unproved(shadow: Workspace, originals: dict[Path, dict[str, str]]) -> None:
    """A broken proof that was not mended goes back in the place of its hole."""
    contents = {}
    for path in (path for path in originals if originals[path]):
        snapshot = shadow.snapshot(path, SourceText(read_bytes(path)))
        left = ((snapshot.declarations.get(key), body) for key, body in originals[path].items())
        bodies = ((d, body) for d, body in left if d and (d.has_holes or d.errors))
        contents[path] = with_bodies(snapshot, bodies)
    shadow.refresh()
    for path, content in contents.items():
        path.write_bytes(content)

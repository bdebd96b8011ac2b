"""Writing another statement for a theorem, which only the user can ask for."""

import uuid

from sorryless.edits.turn import turn
from sorryless.edits.write_lock import WriteLock
from sorryless.errors import InputError, first_line
from sorryless.judge.demands import new_errors
from sorryless.lean.wire import Edit
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.source.site import Site
from sorryless.source.text import SourceText, Splice
from sorryless.source.writer import FileChanged, Writer
from sorryless.store.store import Store
from sorryless.store.writes import Write


class Restating:
    """The corrections of one command, which `undo` takes back together."""

    def __init__(self, workspace: Workspace, store: Store) -> None:
        self._workspace = workspace
        self._store = store
        self._batch = uuid.uuid4().hex

    def write(self, seen: Snapshot, key: str, statement: str) -> None:
        """Raises `InputError`, and writes nothing, if the file would have a new error."""
        workspace, path = self._workspace, seen.document.path
        with turn(workspace, self._store, [path]), WriteLock(workspace.root).held(workspace):
            workspace.catch_up()
            now = workspace.snapshot(path)
            if key not in now.declarations or _text(now, key) != _text(seen, key):
                raise InputError("it was edited meanwhile")
            writer, patches = Writer(path, now.source), {key: [_splice(now, key, statement)]}
            new = workspace.snapshot(path, SourceText(writer.content_with(patches)))
            for name, found in new.declarations.items():
                old = now.declarations[name].errors if name in now.declarations else ()
                if errors := new_errors(old, found.errors):
                    raise InputError(f"{found.label} would break: {first_line(errors[0].text)}")
            write = Write(workspace.name(path), now.source.raw, patches, {}, ())
            self._store.writes.keep_undoable(self._batch, write)
            self._store.writes.keep_unbuilt([write.name])
            try:
                writer.write(patches)
            except FileChanged:
                raise InputError("it was edited meanwhile") from None


def _text(snapshot: Snapshot, key: str) -> str:
    return Site(snapshot.source, snapshot.declarations[key]).own_text()


def _splice(snapshot: Snapshot, key: str, statement: str) -> Splice:
    source, target = snapshot.source, snapshot.declarations[key]
    assert target.body is not None
    start = target.span.start
    stop = start + len(source.between(start, target.body.start).rstrip().encode())
    return source.splice_for(Edit(start=start, stop=stop, text=statement, role="helpers"))

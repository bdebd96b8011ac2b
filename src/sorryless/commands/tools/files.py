"""The files that the tools work on, each read again only when it or an import has changed."""

from collections.abc import Sequence
from pathlib import Path

from sorryless.errors import InputError
from sorryless.lean.document import Stamp, stamp_of
from sorryless.project.selection import Selection, Wanted, select, the_one_called
from sorryless.project.snapshot import Snapshot, is_called
from sorryless.project.survey import survey
from sorryless.project.workspace import Workspace
from sorryless.results import Problem


class ServedFiles:
    """Those of a project, a folder or one file."""

    def __init__(self, path: Path) -> None:
        self.root = _selection(path).root
        self._path = path
        self._stamps: dict[Path, Stamp] = {}
        self._files: tuple[Path, ...] = ()
        self._surveyed: dict[Path, tuple[Snapshot | None, list[Problem]]] = {}
        """The files that have been read since they, or any of their imports, last changed."""

    def catch_up(self, workspace: Workspace) -> None:
        """Forgets what was read of each file that has changed, and of those that import it."""
        self._files, files = _selection(self._path).files, workspace.files
        old, self._stamps = self._stamps, files.stamps() | {p: stamp_of(p) for p in self._files}
        changed = files.changes(old, self._stamps)
        for path, (snapshot, _) in list(self._surveyed.items()):
            is_stale = not workspace.is_set_up(snapshot.document) if snapshot else bool(changed)
            if is_stale or path in changed:
                del self._surveyed[path]

    def snapshots(self, workspace: Workspace, files: Sequence[Path]) -> list[Snapshot]:
        """Of those of the files that may have holes."""
        if unread := [path for path in files if path not in self._surveyed]:
            found = survey(workspace, unread)
            for path in unread:
                problems = [p for p in found.problems if p.file == workspace.name(path)]
                self._surveyed[path] = found.snapshots.get(path), problems
        rank = {path: index for index, path in enumerate(workspace.graph.order)}
        ordered = sorted(files, key=lambda path: rank.get(path, len(rank)))
        return [snapshot for path in ordered if (snapshot := self._surveyed[path][0])]

    def find(self, workspace: Workspace, theorem: str, file: str) -> tuple[Snapshot, str]:
        """The files that show the name are read first, as the others are seldom needed."""
        files = self.named(file)
        for some in ([path for path in files if Wanted([theorem]).may_be_in(path)], files):
            places = [
                (s, key, d.label)
                for s in self.snapshots(workspace, some)
                for key, d in s.declarations.items()
            ]
            if any(is_called(label, theorem) for *_, label in places):
                break
        try:
            name = the_one_called(theorem, {label for *_, label in places})
        except InputError as error:
            raise InputError("\n".join([str(error), *self.problems()])) from None
        found = {snapshot: key for snapshot, key, label in reversed(places) if label == name}
        if len(found) > 1:
            names = " and ".join(sorted(workspace.name(s.document.path) for s in found))
            raise InputError(f"{name} is in {names}; give `file` too")
        return found.popitem()

    def named(self, file: str) -> list[Path]:
        if file and not (self.root / file).is_file():
            raise InputError(f"{file}: no such file in {self.root}")
        return [
            path
            for path in self._files
            if not file or path.resolve() == (self.root / file).resolve()
        ]

    def problems(self) -> list[str]:
        return [str(problem) for _, problems in self._surveyed.values() for problem in problems]


def _selection(path: Path) -> Selection:
    match select([path]):
        case [selection]:
            return selection
        case []:
            return Selection(path.resolve(), ())
    raise InputError(f"{path} holds several projects; name one of them")

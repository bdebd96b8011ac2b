"""What the user asked for: the files of each project, and the declarations in them."""

import difflib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sorryless.errors import InputError
from sorryless.lean.lake import lake_root_of, lean_files
from sorryless.lean.wire import Declaration
from sorryless.project.places import Picks, Place, split_place
from sorryless.project.snapshot import is_called
from sorryless.source.text import read_bytes


@dataclass(frozen=True)
class Selection:
    """`root` is a Lake project's, or the folder that holds the loose files."""

    root: Path
    files: tuple[Path, ...]
    places: Mapping[Path, Sequence[Place]] = field(default_factory=dict)
    """For those of the files that are not wanted whole."""


def select(paths: Sequence[Path]) -> list[Selection]:
    by_root: dict[Path | None, dict[Path, Path]] = {}
    loose_folders = []
    places: dict[Path, list[Place | None]] = {}
    for named, place in map(split_place, paths or [_current_project()]):
        root = lake_root_of(path := _absolute(named))
        found = lean_files(path, into_projects=root is None, through_links=root is not None)
        if root is None:
            loose_folders.append(path if path.is_dir() else path.parent)
        for file in found if path.is_dir() else [path]:
            # A file and a symlink to it are one file, and must have one writer.
            known = by_root.setdefault(root or lake_root_of(file), {})
            if file.resolve() not in known or file == file.resolve():
                known[file.resolve()] = file
            places.setdefault(file.resolve(), []).append(place)
    return [
        Selection(
            root or Path(os.path.commonpath(loose_folders)),
            tuple(files.values()),
            {
                path: [*filter(None, places[real])]
                for real, path in files.items()
                if all(places[real])
            },
        )
        for root, files in by_root.items()
    ]


def _absolute(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not path.is_dir() and path.suffix != ".lean":
        raise InputError(f"{path}: not a .lean file or a folder")
    return real_place(path)


def real_place(path: Path) -> Path:
    """The absolute path by which its project knows a file or folder."""
    real = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    # A project may link to a folder of sources that is in no project itself.
    named = Path(os.path.normpath(path.absolute()))
    if not lake_root_of(real) and (root := lake_root_of(named)):
        return root.resolve() / named.relative_to(root)
    return real


def _current_project() -> Path:
    here = Path.cwd()
    if root := lake_root_of(here):
        return root
    if not any(here.glob("*.lean")):
        raise InputError(f"no Lake project or .lean file in {here}; name a project, folder or file")
    return here


@dataclass
class Wanted:
    """The `--theorem` names, if any, and the declarations seen so far."""

    names: Sequence[str] = ()
    seen: set[str] = field(default_factory=set)
    only: Callable[[Path, str, Declaration], bool] | None = None
    """A further condition on a declaration, given with its file and its key."""
    picks: dict[Path, Picks] = field(default_factory=dict)
    """For the files in which the user has pointed at places, once those have been read."""

    def is_named(self, declaration: Declaration) -> bool:
        self.seen.add(declaration.label)
        return not self.names or any(is_called(declaration.label, name) for name in self.names)

    def is_asked(self, path: Path, key: str, declaration: Declaration) -> bool:
        return self.is_named(declaration) and (path not in self.picks or key in self.picks[path])

    def is_target(self, path: Path, key: str, declaration: Declaration) -> bool:
        is_open = self.is_asked(path, key, declaration) and declaration.has_holes
        return is_open and (self.only is None or self.only(path, key, declaration))

    def may_be_in(self, path: Path) -> bool:
        """For a file that Lean cannot read yet."""
        try:
            raw = read_bytes(path) if self.names else b""
        except InputError:  # Whoever reads it next will say so.
            return True
        return not self.names or any(n.rpartition(".")[2].encode() in raw for n in self.names)

    def require_all_seen(self) -> None:
        for name in self.names:
            if not any(is_called(label, name) for label in self.seen):
                raise no_such_declaration(name, self.seen)


def no_such_declaration(name: str, known: set[str]) -> InputError:
    last_parts = {label.rpartition(".")[2]: label for label in sorted(known)}
    close = difflib.get_close_matches(name.rpartition(".")[2], last_parts, n=1)
    hint = f"; did you mean {last_parts[close[0]]}?" if close else ""
    return InputError(f"no declaration is named {name}{hint}")


def the_one_called(name: str, known: set[str]) -> str:
    matches = [name] if name in known else sorted(k for k in known if is_called(k, name))
    if not matches:
        raise no_such_declaration(name, known)
    if len(matches) > 1:
        raise InputError(f"{name} could be {' or '.join(matches)}; give the full name")
    return matches[0]

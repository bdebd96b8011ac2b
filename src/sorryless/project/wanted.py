"""Which declarations the user asked for."""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sorryless.errors import InputError
from sorryless.lean.wire import Declaration
from sorryless.project.snapshot import is_called
from sorryless.source.text import read_bytes


@dataclass
class Wanted:
    """The `--theorem` names, if any, and the declarations seen so far."""

    names: Sequence[str] = ()
    seen: set[str] = field(default_factory=set)
    only: Callable[[Path, str, Declaration], bool] | None = None
    """A further condition on a declaration, given with its file and its key."""

    def is_named(self, declaration: Declaration) -> bool:
        self.seen.add(declaration.label)
        return not self.names or any(is_called(declaration.label, name) for name in self.names)

    def is_target(self, path: Path, key: str, declaration: Declaration) -> bool:
        is_open = self.is_named(declaration) and declaration.has_holes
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

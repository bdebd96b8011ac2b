"""One version of a file, and what Lean says of it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from sorryless.lean.document import Document
from sorryless.lean.wire import Declaration
from sorryless.source.proposal import Proposal, edits_for, with_new_helpers
from sorryless.source.text import SourceText, apply_splices


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A text, the document in which a worker reads it, and the declarations that Lean finds."""

    source: SourceText
    document: Document
    declarations: dict[str, Declaration]
    """In file order, by a key that stays the same when lines move."""
    bases: dict[int, dict[str, str]] = field(default_factory=dict)
    """By command, the fingerprints of what a statement is made of, as far as they are known."""

    @property
    def has_errors(self) -> bool:
        return any(declaration.errors for declaration in self.declarations.values())

    def key_at(self, start: int, stop: int) -> str | None:
        """The declaration that these bytes touch. In a `mutual` block, the last that has begun."""
        touched = [
            (key, declaration)
            for key, declaration in self.declarations.items()
            if declaration.span.start <= stop and start <= declaration.span.stop
        ]
        begun = [key for key, found in touched if found.line <= self.source.line_at(stop)]
        return begun[-1] if begun else next((key for key, _ in touched), None)


def key_of(declaration: Declaration) -> str:
    """A declaration is known by its name, and one without a name by what it states."""
    return declaration.name or "example " + "".join(declaration.fingerprints.values())


def keyed(declarations: Iterable[Declaration]) -> dict[str, Declaration]:
    """Where several have one key, those after the first are numbered."""
    seen: Counter[str] = Counter()
    found = {}
    for declaration in declarations:
        key = key_of(declaration)
        seen[key] += 1
        found[key if seen[key] == 1 else f"{key} {seen[key]}"] = declaration
    return found


def is_called(full_name: str, name: str) -> bool:
    """Whether a user who typed `name` may mean `full_name`, leaving out namespaces or «»."""
    full_name, name = (text.replace("«", "").replace("»", "") for text in (full_name, name))
    return full_name == name or full_name.endswith("." + name)


def with_proofs(snapshot: Snapshot, proofs: Iterable[tuple[Declaration, Proposal]]) -> bytes:
    """The file with these proposals in it, given in the order of the file."""
    source, stated = snapshot.source, set[tuple[str, str]]()
    edits = [
        edit
        for declaration, proposal in proofs
        for edit in edits_for(source, declaration, with_new_helpers(proposal, stated))
    ]
    return apply_splices(source.raw, map(source.splice_for, edits))

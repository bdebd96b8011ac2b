"""The audit's rules. The judge saw each proof alone; these compare all that was there before."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sorryless.errors import first_line
from sorryless.judge.demands import forbidden_axioms, new_errors
from sorryless.lean.wire import Declaration

Declarations = Mapping[str, Declaration]
"""Those of one file, by key."""

Statements = Mapping[str, Mapping[str, str]]
"""For each module that builds, by the name of its file: a digest of each of its constants."""


@dataclass(frozen=True)
class Harm:
    """What is worse in a file. `key` is the written declaration at fault, if that is plain."""

    file: str
    text: str
    key: str | None = None


@dataclass(frozen=True)
class Audit:
    """Compares a file as it was with the file as we have written it."""

    allowed_axioms: tuple[str, ...]
    is_unconditional: bool

    def of_file(
        self, file: str, before: Declarations, after: Declarations, written: Mapping[str, bool]
    ) -> Iterator[Harm]:
        """`written` has the declarations that we wrote to, and whether each is now to be whole."""
        for key, old in before.items():
            own = key if key in written else None
            if (own or not old.errors) and (
                text := self._harm(old, after.get(key), written.get(key))
            ):
                yield Harm(file, text, own)
        # What follows a definition that was broken may only now get as far as an error of its own.
        mended = (before[key] for key in before if written.get(key) and before[key].errors)
        if all(old.is_theorem for old in mended):
            for new in (after[key] for key in after if key not in before and after[key].errors):
                yield Harm(file, f"a new error: {first_line(new.errors[0].text)}")

    def _harm(self, old: Declaration, new: Declaration | None, is_whole: bool | None) -> str | None:
        """`is_whole` is None for one that we did not write to."""
        # A definition that failed has no meaning to keep.
        meaning = {} if old.errors and not old.is_theorem else old.fingerprints
        if new and (errors := new_errors(() if is_whole else old.errors, new.errors)):
            return f"{old.label} broke: {first_line(errors[0].text)}"
        if new is None or not meaning.items() <= new.fingerprints.items():
            return f"{old.label} changed its meaning"
        if is_whole is None:
            return None
        if is_whole and new.has_holes:
            return "it still has a hole"
        if axioms := forbidden_axioms(new.support.axioms, self.allowed_axioms):
            return f"it rests on the axiom {axioms[0]}"
        if self.is_unconditional and new.support.waits_on:
            return f"it rests on the holes in {new.support.waits_on[0].name}"
        return None


def harms_to_modules(before: Statements, after: Statements) -> Iterator[Harm]:
    """A module that did not build before cannot be harmed."""
    for file, digests in before.items():
        if file not in after:
            yield Harm(file, f"{file} no longer builds")
            continue
        for constant, digest in digests.items():
            if after[file].get(constant, digest) != digest:
                yield Harm(file, f"{constant} in {file} changed its meaning")


def adds_public_names(before: Declarations, after: Declarations) -> bool:
    """Such a name can change what a statement in another module means, and break nothing."""
    added = (after[key] for key in after if key not in before)
    return any(not name.startswith("_private.") for new in added for name in new.constants)

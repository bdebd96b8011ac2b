"""`sorryless.lock`: what the project had when a person last accepted it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from sorryless.ci.findings import Check, GateFinding, Status
from sorryless.ci.gate.declarations import Declared
from sorryless.errors import InputError
from sorryless.settings import first_fault, parsed, read_text

LOCK_FILE = "sorryless.lock"
FORMAT = 2

_HEAD = "# The baseline of `sorryless ci`. Commit it, and change it with `sorryless ci accept`."

# Two programs each have a `main`, and two modules may each have a private lemma of one name.
_NUMBER = re.compile(r" #\d+$")

_Kind = Literal["theorem", "definition", "private"]


class BaselineEntry(BaseModel):
    """One declaration. `axioms` leaves out Lean's standard three, which any proof may use."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    status: Status
    statement: str
    kind: _Kind = "theorem"
    axioms: tuple[str, ...] = ()
    placeholder: bool = False
    """The definition's whole body is a hole, so giving it one changes no statement."""
    claim: bool = False

    @staticmethod
    def of(declared: Declared) -> "BaselineEntry":
        built = declared.built
        public: _Kind = "theorem" if built.kind in ("theorem", "axiom") else "definition"
        return BaselineEntry(
            status=declared.status,
            statement=declared.statement,
            kind="private" if built.is_private or not built.is_declared else public,
            axioms=declared.axioms,
            placeholder=declared.is_placeholder,
            claim=built.is_claim,
        )


class _LockFile(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    format: int
    strict: bool = False
    declarations: dict[str, BaselineEntry]
    known: dict[Check, list[str]] = {}
    counts: dict[str, int] = {}


@dataclass
class Baseline:
    """The contents of `sorryless.lock`. Two of its entries may have one name."""

    entries: list[tuple[str, BaselineEntry]] = field(default_factory=list)
    known: set[tuple[Check, str]] = field(default_factory=set)
    """Findings that were there already, by their checks and names."""
    counts: dict[str, int] = field(default_factory=dict)
    """The lowest count that each step with a ceiling has printed."""
    is_strict: bool = False
    """Whether progress is red until it is accepted, unless the policy says otherwise."""
    format: int = FORMAT
    text: str = field(default="", compare=False)

    def finding(self, check: Check, name: str, message: str, blocking: bool = True) -> GateFinding:
        """A finding at the line of the file where `name` stands."""
        line = self.text.count("\n", 0, max(0, self.text.find(_quoted(name)))) + 1
        return GateFinding(check, name, LOCK_FILE, line, message, blocking)

    def rendered(self) -> str:
        return "\n".join(self._lines()) + "\n"

    def _lines(self) -> Iterator[str]:
        yield from (_HEAD, f"format = {self.format}")
        if self.is_strict and self.format > 1:
            yield "strict = true"
        yield from ("", "[declarations]")
        seen: Counter[str] = Counter()
        for name, entry in sorted(self.entries, key=lambda pair: (pair[0], repr(pair[1]))):
            seen[name] += 1
            key = name if seen[name] == 1 and not _NUMBER.search(name) else f"{name} #{seen[name]}"
            fields = entry.model_dump(exclude_defaults=True)
            shown = ", ".join(f"{part} = {_quoted(value)}" for part, value in fields.items())
            yield f"{_quoted(key)} = {{ {shown} }}"
        if self.known:
            yield from ("", "[known]")
        for check in sorted({check for check, _ in self.known}):
            names = sorted(name for other, name in self.known if other == check)
            yield from (f"{check} = [", *(f"  {_quoted(name)}," for name in names), "]")
        if self.counts:
            yield from ("", "[counts]")
        yield from (f"{_quoted(step)} = {count}" for step, count in sorted(self.counts.items()))


def load_baseline(root: Path) -> Baseline | None:
    path = root / LOCK_FILE
    return baseline_from(read_text(path), str(path)) if path.exists() else None


def baseline_from(text: str, origin: str) -> Baseline:
    table = parsed(text, origin)
    if isinstance(version := table.get("format"), int) and version > FORMAT:
        raise InputError(f"{origin} has format {version}, from a newer Sorryless; upgrade")
    try:
        file = _LockFile.model_validate(table)
    except ValidationError as error:
        cause = first_fault(error)
        raise InputError(f"{origin}: {cause}; restore it from version control") from None
    entries = [(_NUMBER.sub("", key), entry) for key, entry in file.declarations.items()]
    known = {(check, name) for check, names in file.known.items() for name in names}
    return Baseline(entries, known, file.counts, file.strict or file.format == 1, file.format, text)


def _quoted(value: object) -> str:
    """JSON's strings are TOML's too, but for one character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

"""Requests about built modules and claims, and their replies."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from sorryless.lean.document import Document
from sorryless.lean.session import Session
from sorryless.lean.wire import Fingerprinted, Support, Wire, digest_of


class Meaning(Wire):
    """What a declaration says, as a digest, and the project's definitions that it names."""

    fingerprint: Annotated[str, AfterValidator(digest_of)]
    reaches: tuple[str, ...] = ()


class Meanings(Wire):
    signature: Meaning
    """Of its type alone."""
    whole: Meaning
    format_1: Meaning
    """As a baseline of that format has it."""


class Uses(Wire):
    """What a term rests on directly."""

    declarations: tuple[str, ...] = ()
    """The project's."""
    has_own_hole: bool = False
    axioms: dict[str, str] = Field(default_factory=dict)
    """Those that no other declaration of the project brings, each with the constant that does."""

    def __or__(self, other: "Uses") -> "Uses":
        return Uses(
            declarations=(*self.declarations, *other.declarations),
            has_own_hole=self.has_own_hole or other.has_own_hole,
            axioms=other.axioms | self.axioms,
        )


class Built(Wire):
    """A declaration of a built module."""

    constant: str
    name: str
    kind: Literal["theorem", "axiom", "opaque", "definition", "inductive", "example"]
    is_private: bool
    """Whether its author says so. In a `module`, Lean also hides what is not made public."""
    is_declared: bool = True
    """False for a constant that Lean made and that belongs to no declaration."""
    is_claim: bool = False
    holder: str | None = None
    """For a `where` or `let rec` clause that is part of a proof, the declaration around it."""
    line: int
    column: int = 0
    arity: int = 0
    meanings: Meanings
    uses: Uses
    parts: Uses = Uses()
    """Of what is its own but not in its term: the body of a `partial def`, a field's default."""


class Example(Fingerprinted):
    line: int
    uses: Uses


class Examples(Wire):
    examples: tuple[Example, ...]
    has_errors: bool


class Rejection(Wire):
    """The first of several modules that the kernel rejects."""

    index: int
    error: str


class Claim(Wire):
    """A theorem or a `Bool` that the gate checks. A panic shows in what running it `printed`."""

    kind: Literal["missing", "theorem", "bool", "other"]
    support: Support | None = None
    value: bool | None = None
    printed: str = ""
    replaced: str | None = None
    """A definition beneath it that is compiled to other code. `value` is then the kernel's."""


def declarations_of(lean: Session, module: str, text: str) -> list[Built]:
    """The declarations of a module that the open document imports. `text` is its source."""
    return lean.ask(list[Built], "built", module=module, text=text)


def modules_with_example_macros(lean: Session) -> list[str]:
    """The imported modules that can have an `example` without its keyword."""
    return lean.ask(list[str], "example_macros")


def examples_in(lean: Session, text: str) -> tuple[Example, ...]:
    """Elaborates a file whose header is the open document. Theorems' proofs are left out, unless
    something fails without them."""
    found = lean.ask(Examples, "examples", text=text, defers_proofs=True)
    if found.has_errors:
        found = lean.ask(Examples, "examples", text=text, defers_proofs=False)
    return found.examples


def replay(
    lean: Session, document: Document, imports: Sequence[str], oleans: Sequence[Path]
) -> Rejection | None:
    """The document only says where the modules are. The process serves nothing afterwards."""
    fields = {"setup": document.setup, "names": imports, "oleans": [*map(str, oleans)]}
    return lean.ask_without_file(Rejection | None, "replay", **fields)


def claim_named(
    lean: Session, name: str, timeout: float, *, run: bool = True, planted: bool = False
) -> Claim:
    """With `planted`, the reply is about the claim's opposite, which only the worker has."""
    return lean.ask(Claim, "claim", timeout, name=name, run=run, planted=planted)

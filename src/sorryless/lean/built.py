"""Requests about built modules and claims, and their replies."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from sorryless.lean.document import Document, Draft
from sorryless.lean.session import Session
from sorryless.lean.wire import Fingerprinted, Support, Wire


class Built(Fingerprinted):
    """A declaration of a built module. What it `uses` and `reaches` are the project's, directly."""

    constant: str
    name: str
    kind: Literal["theorem", "axiom", "opaque", "definition", "inductive"]
    is_private: bool
    line: int
    column: int = 0
    arity: int = 0
    has_own_hole: bool
    reaches: tuple[str, ...] = ()
    """The definitions that its statement names."""
    uses: tuple[str, ...] = ()
    axioms: dict[str, str] = Field(default_factory=dict)
    """Those that no other declaration of the project brings, each with the constant that does."""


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


def declarations_of(lean: Session, module: str) -> list[Built]:
    """The declarations of a module that the open document imports."""
    return lean.ask(list[Built], "built", module=module)


def replay(
    lean: Session, document: Document, imports: Sequence[str], oleans: Sequence[Path]
) -> Rejection | None:
    """The document only says where the modules are. The process serves nothing afterwards."""
    fields = {"setup": document.setup, "names": imports, "oleans": [*map(str, oleans)]}
    return lean.ask_without_file(Rejection | None, "replay", **fields)


def claim_named(
    lean: Session, name: str, timeout: float, *, run: bool = True, draft: Draft | None = None
) -> Claim:
    return lean.ask(Claim, "claim", timeout, draft, name=name, run=run)

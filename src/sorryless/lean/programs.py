"""Definitions and statements as the worker exports them, to be run on values."""

from typing import Any, Literal, NamedTuple

from sorryless.lean.wire import Wire

Purpose = Literal["conjectures", "counterexamples", "instances"]
"""What a formula is for. The last is for counterexamples among instances as well as values."""


class Program(Wire):
    parameters: tuple[int, ...]
    body: list[Any]
    in_project: bool = False


class Constructor(Wire):
    """A field's sort is None if it is a proof. `guard` says whether those proofs exist."""

    name: str
    fields: tuple[int | None, ...]
    guard: Program


class Collection(Wire):
    """How a set or a map is made from a list, which has the sort `items`."""

    items: int
    make: Program


class Sort(Wire):
    """`is_opaque` marks a type variable, whose `name` is that of the type it is tested as.

    A type of numbers that wrap round has `modulus` of them.
    """

    name: str | None
    is_opaque: bool
    constructors: tuple[Constructor, ...] = ()
    domain: int | None = None
    range: int | None = None
    modulus: int | None = None
    collection: Collection | None = None


class Symbol(Wire):
    """`key` is the same in every job, where its number is not. A `match` or `fun` has no name."""

    name: str
    key: str
    args: tuple[int, ...]
    result: int
    code: Program
    in_project: bool
    is_recursive: bool
    is_constructor: bool
    has_rules: bool


class Var(NamedTuple):
    name: str
    sort: int


class App(NamedTuple):
    symbol: int
    args: tuple["Var | App", ...] = ()


class Binder(Wire):
    """A variable of a `sort`, a `hypothesis`, or a type or instance that tests keep `fixed`.

    An index into a `Fin` has both a sort and a hypothesis. An instance that tests vary has `laws`:
    the classes that would make it behave.
    """

    name: str
    sort: int | None = None
    hypothesis: "Quantified | None" = None
    fixed: str | None = None
    laws: tuple[str, ...] | None = None


class Quantified(Wire):
    """A statement with its binders in their own order. `sides` are its conclusion's arguments."""

    binders: tuple[Binder, ...]
    conclusion: Var | App
    sides: tuple[tuple[str, Var | App], ...] = ()


class News(Wire):
    """What the worker has numbered since it last said."""

    sorts: tuple[Sort, ...]
    symbols: tuple[Symbol, ...]
    definitions: dict[str, Program]


class Formula(News):
    clause: Quantified


class Equations(News):
    clauses: tuple[Quantified, ...]


class Operations(News):
    """Functions that give a value of some sort, each as a symbol and a name to write."""

    operations: tuple[tuple[int, str], ...]


class Wish(Wire):
    """A constant or a numeral, wanted as a symbol on these sorts."""

    name: str
    args: tuple[int, ...]
    result: int


class Granted(News):
    found: tuple[int | None, ...]

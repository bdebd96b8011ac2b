"""First-order terms and clauses over the worker's numbered sorts and symbols."""

from collections.abc import Iterator
from typing import NamedTuple

from sorryless.lean import wire


class Var(NamedTuple):
    name: str
    sort: int


class App(NamedTuple):
    symbol: int
    args: tuple["Term", ...] = ()


Term = Var | App


class Clause(NamedTuple):
    """For all `variables`, the `premises` imply the `conclusion`."""

    variables: tuple[Var, ...]
    premises: tuple["Clause", ...]
    conclusion: Term


def subterms(term: Term) -> Iterator[Term]:
    yield term
    if isinstance(term, App):
        for arg in term.args:
            yield from subterms(arg)


def clause_of(formula: wire.Clause) -> Clause:
    return Clause(
        tuple(Var(b.name, b.sort) for b in formula.binders if b.sort is not None),
        tuple(clause_of(b.hypothesis) for b in formula.binders if b.hypothesis),
        _term_of(formula.conclusion),
    )


def _term_of(term: wire.Variable | wire.Application) -> Term:
    if isinstance(term, wire.Variable):
        return Var(term.name, term.sort)
    return App(term.symbol, tuple(map(_term_of, term.args)))

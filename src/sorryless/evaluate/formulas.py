"""First-order terms and clauses over the worker's numbered sorts and symbols."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from sorryless.lean.programs import App as App, Quantified, Var as Var

PROP, BOOL, NAT = 0, 1, 2
"""The sorts that every signature starts with."""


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


def size(term: Term) -> int:
    return 1 if isinstance(term, Var) else 1 + sum(map(size, term.args))


def variables_in(*terms: Term) -> tuple[Var, ...]:
    """In order of first occurrence."""
    return tuple(dict.fromkeys(t for term in terms for t in subterms(term) if isinstance(t, Var)))


def symbols_in(*terms: Term) -> tuple[int, ...]:
    found = (t.symbol for term in terms for t in subterms(term) if isinstance(t, App))
    return tuple(dict.fromkeys(found))


def terms_of(clause: Clause) -> Iterator[Term]:
    yield clause.conclusion
    for premise in clause.premises:
        yield from terms_of(premise)


def rewritten(term: Term, change: Callable[[Term], Term | None]) -> Term:
    """Replaces the outermost subterms for which `change` gives something, from left to right."""
    if (changed := change(term)) is not None:
        return changed
    if isinstance(term, Var):
        return term
    return App(term.symbol, tuple(rewritten(arg, change) for arg in term.args))


def substituted(term: Term, values: Mapping[Var, Term]) -> Term:
    if isinstance(term, Var):
        return values.get(term, term)
    return App(term.symbol, tuple(substituted(arg, values) for arg in term.args))


def matched(pattern: Term, term: Term, free: tuple[Var, ...]) -> dict[Var, Term] | None:
    """Values for the `free` variables that turn the pattern into the term."""
    values: dict[Var, Term] = {}
    pairs = [(pattern, term)]
    for part, target in pairs:
        if isinstance(part, Var):
            if (values.setdefault(part, target) if part in free else part) != target:
                return None
        elif isinstance(target, App) and part.symbol == target.symbol:
            pairs += zip(part.args, target.args, strict=True)
        else:
            return None
    return values


def is_instance(special: Clause, general: Clause) -> bool:
    """Whether values for the variables of `general` make it `special`, premises and all."""
    own, theirs = (App(-1, tuple(terms_of(clause))) for clause in (special, general))
    return len(own.args) == len(theirs.args) and matched(theirs, own, general.variables) is not None


def closed(conclusion: Term, *facts: Term) -> Clause:
    """The clause over all the variables of these terms."""
    premises = tuple(Clause((), (), fact) for fact in facts)
    return Clause(variables_in(conclusion, *facts), premises, conclusion)


def renamed(clause: Clause, names: Mapping[Var, Var]) -> Clause:
    return Clause(
        tuple(names.get(variable, variable) for variable in clause.variables),
        tuple(renamed(premise, names) for premise in clause.premises),
        substituted(clause.conclusion, names),
    )


def clause_of(formula: Quantified) -> Clause:
    return Clause(
        tuple(Var(b.name, b.sort) for b in formula.binders if b.sort is not None),
        tuple(clause_of(b.hypothesis) for b in formula.binders if b.hypothesis),
        formula.conclusion,
    )


def term_to_wire(term: Term) -> dict[str, object]:
    if isinstance(term, Var):
        return term._asdict()
    return {"symbol": term.symbol, "args": list(map(term_to_wire, term.args))}


def to_wire(clause: Clause) -> dict[str, object]:
    binders = list(map(term_to_wire, clause.variables))
    for index, premise in enumerate(clause.premises):
        name = "h" if len(clause.premises) == 1 else f"h{chr(ord('₁') + index)}"
        binders.append({"name": name, "hypothesis": to_wire(premise)})
    return {"binders": binders, "conclusion": term_to_wire(clause.conclusion)}

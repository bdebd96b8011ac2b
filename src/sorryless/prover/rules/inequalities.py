"""Rules for comparisons of polynomials, with Mathlib: the products that `linarith` needs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import combinations

from sorryless.evaluate.machine import Unknown
from sorryless.evaluate.polynomials import Polynomial, as_text, degree, plus, polynomial
from sorryless.evaluate.signs import Known, Product, Sign
from sorryless.lean.wire import Term
from sorryless.prover.rules.mathlib import PRODUCTS, lower_first
from sorryless.prover.rules.rule import (
    PATIENT,
    QUICK,
    Move,
    OpenGoal,
    Phase,
    RuleList,
    Trait,
)
from sorryless.prover.script.proof import Tactic
from sorryless.prover.search.theory import ORDER
from sorryless.source.layout import bullet

_RINGS = ("Real", "Rat", "Int", None)  # None is a type variable.
_MOST_FACTS = 12
_MOST_HINTS = 40
_MOST_ORDERINGS = 3

RULES = RuleList()


@dataclass(frozen=True)
class _Fact:
    """`proof` is a term that compares the polynomial with zero, or is the equation."""

    known: Known
    proof: str


def _is_nonlinear(goal: OpenGoal) -> bool:
    has_order = goal.symbols & {*ORDER, *filter(None, _RINGS)} and not goal.view.target.is_binder
    return bool(has_order and goal.symbols & PRODUCTS) and "linarith" in goal.theory.tactics


@RULES.add(Phase.CLOSING, Trait.IS_SLOW, when=_is_nonlinear)
def linarith_with_products(goal: OpenGoal) -> Iterator[Move]:
    """An equation may hold only by the signs of its terms, and is then two inequalities."""
    target = goal.printed.view.target
    if target.name != "Eq":
        if tactic := _linarith(goal, target):
            yield Move(tactic, PATIENT)
    elif (low := _linarith(goal, target.model_copy(update={"name": "LE.le"}))) and (
        high := _linarith(goal, target.model_copy(update={"name": "GE.ge"}))
    ):
        cases = (line for tactic in (low, high) for line in bullet(str(tactic).split("\n")))
        yield Move("\n".join(["apply le_antisymm", *cases]), 2 * PATIENT)


@RULES.add(Phase.UNSAFE, Trait.MAKES_CASES, Trait.DERIVES, when=_is_nonlinear)
def which_is_larger(goal: OpenGoal) -> Iterator[Move]:
    """Many an inequality is a sum of products of differences, once their signs are known."""
    present = {term.name for term in goal.view.target.walk() if goal.is_variable(term)}
    names = [n for n, own in goal.variables.items() if n in present and own.head in _RINGS[:-1]]
    pairs = [f"rcases le_total {a} {b} " for a, b in combinations(names, 2)]
    left = [p for p in pairs if not goal.has_derived(p)]
    if left and len(pairs) <= _MOST_ORDERINGS and goal.view.target.name in ORDER:
        yield Move(f"{left[0]}with {goal.fresh('h')} | {goal.fresh('h')}", QUICK)


def _linarith(goal: OpenGoal, target: Term) -> Tactic | None:
    from sorryless.evaluate.certificates import contradiction  # It loads NumPy.

    printed, denial = goal.printed, goal.fresh("h")
    denied = [*_read(target, denial, is_denied=True)]
    facts = [*denied, *(fact for own in printed.facts for fact in _read(own.type, own.name))]
    casts = (term for term in printed.terms() if term.name == "Nat.cast" and term.text)
    for cast in {cast.text: cast for cast in casts if cast.args}.values():
        proof = f"Nat.cast_nonneg {cast.args[0].as_argument}"
        facts.append(_Fact(Known(polynomial(cast), Sign.NONNEGATIVE), proof))
    facts = _connected(facts)[:_MOST_FACTS]
    known = [fact.known for fact in facts]
    if not any(degree(fact.whole) > 1 for fact in known):
        return None
    products = contradiction(known, goal.theory.runner.remaining)
    if products is None or len(products) > _MOST_HINTS:
        return None
    needed = [p for p in products if len(p.factors) > 1 or degree(p.base)]
    denies = any(facts[place] in denied for product in needed for place in product.factors)
    hints = tuple(dict.fromkeys(_hint(product, facts) for product in needed))
    return Tactic(f"by_contra! {denial}\nlinarith" if denies else "linarith", hints)


def _read(claim: Term, proof: str, *, is_denied: bool = False) -> Iterator[_Fact]:
    """What a claim says of polynomials, or what its denial does."""
    if len(claim.args) != 2:
        return
    if claim.name == "And" and not is_denied:
        for place, part in enumerate(claim.args, 1):
            yield from _read(part, f"{proof}.{place}")
    if not (claim.args[0].text and claim.args[0].type in _RINGS):
        return
    with suppress(Unknown):
        low, high = lower_first(claim, is_turned=is_denied)
        whole = plus(polynomial(high), polynomial(low), -1)
        if claim.name == "Eq" and not is_denied:
            yield _Fact(Known(whole, Sign.ZERO), proof)
        elif claim.name in ORDER:
            is_strict = claim.name.endswith("t") != is_denied
            if low.name != "0":
                proof = f"sub_{'pos' if is_strict else 'nonneg'}.2 {proof}"
            yield _Fact(Known(whole, Sign.POSITIVE if is_strict else Sign.NONNEGATIVE), proof)


def _connected(facts: list[_Fact]) -> list[_Fact]:
    """Those that share a variable with the first, or with another that does, the nearest first."""

    def names(fact: _Fact) -> set[str]:
        return {name for monomial in fact.known.whole for name in monomial}

    found = [fact for fact in facts if names(fact)][:1]
    for fact in found:
        found += [other for other in facts if other not in found and names(other) & names(fact)]
    return found


def _hint(product: Product, facts: list[_Fact]) -> str:
    factors = [facts[place] for place in product.factors]
    if factors and factors[0].known.sign is Sign.ZERO:
        multiplier = _argument({monomial: abs(x) for monomial, x in product.base.items()})
        return f"congrArg (· * {multiplier}) {factors[0].proof}"
    is_strict = not degree(product.base) and all(f.known.sign is Sign.POSITIVE for f in factors)
    terms = [
        f"{_grouped(f.proof)}.le" if f.known.sign is Sign.POSITIVE and not is_strict else f.proof
        for f in factors
    ]
    if degree(product.base):
        terms.append(f"sq_nonneg {_argument(product.base)}")
    law = "mul_pos" if is_strict else "mul_nonneg"
    return reduce(lambda a, b: f"{law} {_grouped(a)} {_grouped(b)}", terms)


def _argument(whole: Polynomial) -> str:
    return _grouped(as_text(whole))


def _grouped(text: str) -> str:
    """With parentheses, unless all its blanks are within some."""
    outside = text
    while (shorter := re.sub(r"\([^()]*\)", "", outside)) != outside:
        outside = shorter
    return f"({text})" if " " in outside else text

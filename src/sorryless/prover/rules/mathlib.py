"""Rules that use Mathlib's tactics for rings, fields and orders, where a file has them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

from sorryless.evaluate.machine import Unknown
from sorryless.evaluate.polynomials import as_text, completed_squares, plus, polynomial
from sorryless.lean.wire import GoalView, Term
from sorryless.prover.rules.rule import AMPLE, PATIENT, Move, OpenGoal, Phase, RuleList
from sorryless.prover.script.proof import Tactic

_ORDER = {"LE.le", "LT.lt", "GE.ge", "GT.gt"}
_PRODUCTS = {"HMul.hMul", "HPow.hPow"}
_MOST_VARIABLES = 4

RULES = RuleList()


@RULES.add(Phase.UNSAFE)
def ring_step(goal: OpenGoal) -> Iterator[Move]:
    tactics = goal.theory.tactics
    if "field_simp" in tactics and goal.symbols & {"HDiv.hDiv", "Inv.inv"}:
        yield Move("field_simp", AMPLE, may_lose=False)
    if "norm_num" in tactics and goal.symbols & {"Nat.cast", "Int.cast"}:
        yield Move("push_cast", may_lose=False)
    if "gcongr" in tactics and goal.view.target.name in _ORDER:
        yield Move("gcongr", AMPLE, may_lose=True)


@RULES.add(Phase.CLOSING)
def nlinarith_with_squares(goal: OpenGoal) -> Iterator[Move]:
    """It multiplies every two of its facts, so each hint is also tried beside each hypothesis."""
    if "nlinarith" in goal.theory.tactics and goal.symbols & _ORDER and goal.symbols & _PRODUCTS:
        choices = filter(None, (_completed(goal.view), *_differences(goal.view)))
        for rank, terms in enumerate(dict.fromkeys(map(tuple, choices))):
            hints = tuple(f"sq_nonneg ({term})" for term in terms)
            yield Move(Tactic("nlinarith", hints), PATIENT, rank=rank)


def _completed(view: GoalView) -> list[str]:
    """The squares in what the target says is positive, and in what a fact says is negative."""
    natural = {h.name for h in view.hypotheses if h.head == "Nat"}
    facts = (part for h in view.hypotheses if h.is_proof for part in _conjuncts(h.type))
    pairs = [*_sides(view.target), *(pair[::-1] for fact in facts for pair in _sides(fact))]
    found = []
    for low, high in pairs:
        with suppress(Unknown):
            for base in completed_squares(plus(polynomial(high), polynomial(low), -1)):
                if len(base) > 1 and natural.isdisjoint(name for own in base for name in own):
                    found.append(as_text(base))
    return list(dict.fromkeys(found))


def _sides(claim: Term) -> list[tuple[Term, Term]]:
    """Each pair of terms of which it says that the first is at most the second."""
    if len(claim.args) != 2:
        return []
    rising = [claim.args] if claim.name in ("LE.le", "LT.lt", "Eq") else []
    return rising + ([claim.args[::-1]] if claim.name in ("GE.ge", "GT.gt", "Eq") else [])


def _conjuncts(claim: Term) -> list[Term]:
    is_pair = claim.name == "And" and claim.args
    return [part for arg in claim.args for part in _conjuncts(arg)] if is_pair else [claim]


def _differences(view: GoalView) -> Iterator[list[str]]:
    """A polynomial inequality is most often tight where two of its terms are equal."""
    present = {term.name for term in view.target.walk() if term.kind == "local"}
    by_type = defaultdict(list)
    for variable in view.hypotheses:
        is_number = variable.head != "Nat" and not (variable.type.args or variable.is_proof)
        if variable.name in present and is_number:
            by_type[variable.type.name].append(variable.name)
    names = max(by_type.values(), key=len, default=[])[:_MOST_VARIABLES]
    pairs = list(combinations(names, 2))
    yield [f"{a} - {b}" for a, b in pairs]
    yield [
        f"{a} * {b} - {c} * {d}" for (a, b), (c, d) in combinations(pairs, 2) if not {a, b} & {c, d}
    ]
    yield [f"{a} {sign} 1" for a in names for sign in "-+"] + [f"{a} + {b}" for a, b in pairs]

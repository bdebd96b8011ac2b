"""Rules for a claim such as `∃ N, ∀ n ≥ N, |s n - a| < ε`, with Mathlib.

Here `ε` is called the tolerance, and `N` the bound.
"""

from collections.abc import Iterator
from functools import reduce

from sorryless.lean.wire import Term
from sorryless.prover.rules.mathlib import lower_first
from sorryless.prover.rules.rule import AMPLE, PATIENT, Move, OpenGoal, Phase, RuleList, Trait

_NUMBERS = "₁₂₃₄"

RULES = RuleList()


def _asks_for_bound(goal: OpenGoal) -> bool:
    target = goal.view.target
    is_general = any(term.kind == "forall" for term in target.walk())
    return target.name == "Exists" and is_general and bool(_tolerance(goal))


def _bounds(goal: OpenGoal) -> list[str]:
    """Those that `share_tolerance` has obtained."""
    return [name for name in goal.variables if goal.has_derived(f"obtain ⟨{name},")]


@RULES.add(Phase.UNSAFE, Trait.DERIVES, Trait.COMMITS, when=_asks_for_bound)
def share_tolerance(goal: OpenGoal) -> Iterator[Move]:
    """Each fact that gives a bound gets an equal share of the tolerance, or else all or half."""
    promises = {fact.name: claim for fact in goal.facts if (claim := _promised(fact.type))}
    if not promises or _bounds(goal):
        return
    for rank, parts in enumerate(dict.fromkeys((len(promises), 1, 2))):
        share = f"({_tolerance(goal)} / {parts})" if parts > 1 else _tolerance(goal)
        lines = []
        for (fact, claim), number in zip(promises.items(), _NUMBERS, strict=False):
            stem = claim.args[0].name
            name = goal.fresh((stem if stem.isidentifier() else "x") + number)
            sign = ", _" if _is_for_positive(claim) else ""
            pattern = f"⟨{name}{sign}, {goal.fresh('h' + name)}⟩"
            lines.append(f"obtain {pattern} := {fact} {share} (by positivity)")
        yield Move("\n".join(lines), AMPLE, rank=rank)


@RULES.add(Phase.UNSAFE, Trait.COMMITS, when=lambda goal: _asks_for_bound(goal) and _bounds(goal))
def common_bound(goal: OpenGoal) -> Iterator[Move]:
    """The largest of the bounds will do for all, or the smallest if it is to be positive."""
    choice = "min" if _is_for_positive(goal.view.target) else "max"
    first, *others = _bounds(goal)
    bound = reduce(lambda inner, name: f"({choice} {inner} {name})", others, first)
    yield _choosing(goal, bound[1:-1] if others else bound, rank=0)


@RULES.add(Phase.UNSAFE, when=_asks_for_bound)
def part_of_tolerance(goal: OpenGoal) -> Iterator[Move]:
    """For a linear function, the bound is the tolerance over its slope."""
    numerals = {term.name for term in goal.view.target.walk() if term.kind == "literal"}
    slopes = sorted(numerals - {"0"} | {"1"}, key=lambda text: (len(text), text), reverse=True)
    for rank, slope in enumerate(slopes):
        yield _choosing(goal, f"{_tolerance(goal)} / {slope}".removesuffix(" / 1"), rank)


@RULES.add(Phase.CLOSING, when=lambda goal: goal.view.target.name != "Exists" and _bounds(goal))
def within_tolerance(goal: OpenGoal) -> Iterator[Move]:
    """`grind` would take the facts that have given their bounds at every other number too."""
    if used := [fact.name for fact in goal.facts if _promised(fact.type)]:
        yield Move(f"clear {' '.join(used)}\ngrind", PATIENT)


def _choosing(goal: OpenGoal, bound: str, rank: int) -> Move:
    sign = ", by positivity" if _is_for_positive(goal.view.target) else ""
    return Move(f"refine ⟨{bound}{sign}, ?_⟩", AMPLE, rank=rank)


def _tolerance(goal: OpenGoal) -> str | None:
    """The last of the target's variables that a fact says is positive."""
    present = {term.name for term in goal.view.target.walk() if goal.is_variable(term)}
    positive = (_positive(fact.type) for fact in reversed(goal.facts))
    return next((name for name in positive if name in present), None)


def _promised(claim: Term) -> Term | None:
    """Of `∀ ε > 0, ∃ N, …`, the part from `∃` on."""
    match claim:
        case Term(kind="forall", args=(_, Term(kind="implies", args=(sign, rest)))):
            if _positive(sign) == claim.name and rest.name == "Exists" and rest.args:
                return rest
    return None


def _is_for_positive(claim: Term) -> bool:
    """Whether it is `∃ δ > 0, …`."""
    match claim.args:
        case (Term(kind="fun", name=name, args=(Term(name="And", args=(sign, _)),)),):
            return _positive(sign) == name
    return False


def _positive(claim: Term) -> str | None:
    """The variable that the claim says is positive."""
    if claim.name not in ("LT.lt", "GT.gt") or len(claim.args) != 2:
        return None
    low, high = lower_first(claim)
    return high.name if low.name == "0" and not high.args else None

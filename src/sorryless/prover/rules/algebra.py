"""Rules for a goal about numbers, with Mathlib: bring it to a decision procedure."""

from collections.abc import Iterator

from sorryless.lean.wire import Hypothesis, Term
from sorryless.prover.rules.mathlib import ORDER, PRODUCTS, QUOTIENTS
from sorryless.prover.rules.rule import (
    AMPLE,
    PATIENT,
    QUICK,
    Move,
    OpenGoal,
    Phase,
    RuleList,
    Trait,
)
from sorryless.prover.script.proof import Form, Tactic

# By a symbol of the goal, the equations that say it in plain arithmetic.
_PLAINER = {
    "Complex.I": ("Complex.ext_iff", "sq"),
    "Nat.ModEq": ("Nat.ModEq",),
    "Int.ModEq": ("Int.ModEq",),
    "Even": ("even_iff_two_dvd",),
    "Odd": ("Nat.odd_iff", "Int.odd_iff"),
    "Nat.factorial": ("Nat.factorial",),
    "IsLeast": ("IsLeast", "lowerBounds"),
    "IsGreatest": ("IsGreatest", "upperBounds"),
    "Int.floor": ("Int.floor_eq_iff",),
    "Int.ceil": ("Int.ceil_eq_iff",),
    "abs": ("abs_le", "abs_lt"),
    "Finset.sum": ("Finset.sum_range_succ",),
    "Finset.prod": ("Finset.prod_range_succ",),
}
_USUAL_POINTS = ("0", "1", "2", "3")
_MOST_POINTS = 12

RULES = RuleList()
RULES.add_tactic("quick_norm_num", Phase.CLOSING, Move("norm_num", AMPLE))
RULES.add_tactic("ring_normal_form", Phase.UNSAFE, Move("ring_nf at *", AMPLE), lambda g: g.facts)


@RULES.add(Phase.SAFE, Trait.COMMITS)
def each_conjunct(goal: OpenGoal) -> Iterator[Move]:
    """`positivity` and `field_simp` look for a side condition among whole hypotheses."""
    for fact in [fact for fact in goal.facts if fact.type.name in ("And", "Exists")][:1]:
        yield Move(Tactic(f"cases {fact.name}", form=Form.OBTAIN), QUICK)


@RULES.add(Phase.NORMALISE)
def use_definition(goal: OpenGoal) -> Iterator[Move]:
    """A hypothesis such as `∀ x, f x = …` defines `f`, and is of no use once `f` is unfolded."""
    defined = {name: fact.name for fact in goal.facts if (name := _defined_by(fact))}
    parts = {fact.name: fact.type for fact in goal.facts} | {"⊢": goal.view.target}
    at = [
        name
        for name, part in parts.items()
        if name not in defined.values() and any(t.name in defined for t in part.walk())
    ]
    if at:
        where = "" if at == ["⊢"] else " ".join(at)
        yield Move(Tactic("simp only", tuple(defined.values()), at=where))


@RULES.add(Phase.UNSAFE)
def evaluate(goal: OpenGoal) -> Iterator[Move]:
    names = (name for symbol, own in _PLAINER.items() if symbol in goal.symbols for name in own)
    lemmas = tuple(constant.written for constant in goal.theory.constants(names))
    at = "*" if goal.facts else ""
    yield Move(Tactic("norm_num", lemmas, at=at), PATIENT // 2, has_equations=bool(lemmas))


@RULES.add(Phase.CLOSING)
def decision_procedure(goal: OpenGoal) -> Iterator[Move]:
    head = goal.view.target.name
    if head == "Eq":
        yield Move("ring1", AMPLE, way=0)
    if head in ORDER or head == "Ne":
        yield Move("positivity", AMPLE, way=0)
    if "Complex" not in goal.symbols:
        yield Move("linarith", AMPLE, way=1)
        if goal.symbols & PRODUCTS:
            yield Move("nlinarith", PATIENT // 2, way=3)
    yield Move("grind", AMPLE, way=2)
    if "abs" in goal.symbols or goal.symbols & QUOTIENTS:
        yield Move("grind [abs]" if "abs" in goal.symbols else "field_simp; ring1", AMPLE, way=2)


@RULES.add(Phase.UNSAFE, Trait.DERIVES)
def at_points(goal: OpenGoal) -> Iterator[Move]:
    """A law about all numbers is taken at those that the goal has, and at the smallest."""
    calls = (term for term in goal.terms() if term.kind == "local")
    named = {int(a.name) for t in calls for a in t.args if a.kind == "literal" and len(a.name) < 9}
    highest = max(named, default=0)
    for fact in goal.facts:
        if fact.type.kind == "forall" and not _defined_by(fact):
            is_recurrence = fact.type.args[0].name == "Nat" and 0 < highest <= _MOST_POINTS
            own = range(highest + 1) if is_recurrence else sorted(named)
            points = [*dict.fromkeys([*map(str, own), *_USUAL_POINTS])][: _MOST_POINTS + 1]
            lines = "\n".join(f"have := {fact.name} {point}" for point in points)
            if (step := f"{lines}\nclear {fact.name}") not in goal.place.derived:
                yield Move(step)


def _defined_by(fact: Hypothesis) -> str | None:
    """The variable `f`, if the fact is `∀ x y, f x y = …` with no `f` on the right."""
    claim: Term = fact.type
    while claim.kind == "forall":
        claim = claim.args[1]
    if claim is fact.type or claim.name not in ("Eq", "Iff") or len(claim.args) != 2:
        return None
    left, right = claim.args
    if left.name == "Membership.mem" and len(left.args) == 2:
        left = left.args[0].model_copy(update={"args": left.args[1:]})
    is_pattern = left.kind == "local" and all(arg.kind == "bound" for arg in left.args)
    return left.name if is_pattern and all(t.name != left.name for t in right.walk()) else None

"""Rules for a goal about numbers, with Mathlib: bring it to a decision procedure."""

from collections.abc import Iterator
from itertools import product

from sorryless.lean.wire import Hypothesis, Term
from sorryless.prover.rules.mathlib import CASTS, PRODUCTS, QUOTIENTS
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
from sorryless.prover.script.proof import Form, Tactic, for_simp, written
from sorryless.prover.search.theory import ORDER

# By a symbol of the goal, the equations that say it in plain arithmetic.
_PLAINER = {
    "Complex.I": ("Complex.ext_iff", "pow_succ"),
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
    "Finset.sum": ("Finset.sum_range_succ", "Finset.sum_Icc_succ_top"),
    "Finset.prod": ("Finset.prod_range_succ", "Finset.prod_Icc_succ_top"),
}
_USUAL_POINTS = ("0", "1", "2", "3")
_MOST_INSTANCES = 30
_LONGEST_RECURRENCE = 16

RULES = RuleList()
RULES.add_tactic(
    "both_parts", Phase.SAFE, Move("constructor", QUICK), lambda g: g.view.head in ("And", "Iff")
)
RULES.add_tactic(
    "contrary",
    Phase.UNSAFE,
    Move("by_contra!", QUICK),
    lambda g: g.view.target.name in ("Or", "Ne", "Not", "Exists"),
)


@RULES.add(Phase.SAFE, Trait.COMMITS)
def each_conjunct(goal: OpenGoal) -> Iterator[Move]:
    """`positivity` and `field_simp` look for a side condition among whole hypotheses."""
    for fact in [fact for fact in goal.facts if fact.type.name in ("And", "Exists")][:1]:
        if fact.type.name == "Exists":
            yield Move(Tactic(f"cases {fact.name}", form=Form.OBTAIN), QUICK)
            continue
        names: list[str] = []
        for part in _conjuncts(fact.type):
            subject = next((t.name for t in part.walk() if t.kind == "local"), "")
            names.append(goal.fresh(f"h{subject}", names))
        yield Move(f"obtain ⟨{', '.join(names)}⟩ := {fact.name}", QUICK)


@RULES.add(Phase.SAFE, Trait.COMMITS)
def each_disjunct(goal: OpenGoal) -> Iterator[Move]:
    for fact in [fact for fact in goal.facts if fact.type.name == "Or"][:1]:
        yield Move(f"rcases {fact.name} with {fact.name} | {fact.name}", QUICK)


@RULES.add(Phase.SAFE, Trait.COMMITS)
def substitute(goal: OpenGoal) -> Iterator[Move]:
    if any(goal.is_naming(fact.type) for fact in goal.facts):
        yield Move("subst_vars", QUICK)


@RULES.add(Phase.SAFE, Trait.COMMITS)
def use_definitions(goal: OpenGoal) -> Iterator[Move]:
    """A hypothesis such as `∀ x, f x = …` defines `f`, which is then unfolded everywhere else."""
    laws = {name: fact.name for fact in reversed(goal.facts) if (name := _defined_by(fact))}

    def uses_one(name: str, part: Term) -> bool:
        return any(law != name and _mentions(part, function) for function, law in laws.items())

    if (at := goal.location(uses_one)) is not None:
        yield Move(Tactic("simp only", tuple(reversed(laws.values())), at=at))


@RULES.add(Phase.NORMALISE)
def unfold_own(goal: OpenGoal) -> Iterator[Move]:
    if own := goal.plain_definitions:
        at = goal.location_of({definition.name for definition in own})
        yield Move(Tactic("simp only", for_simp(own), at=at))


@RULES.add(Phase.UNSAFE, Trait.REARRANGES)
def ring_normal_form(goal: OpenGoal) -> Iterator[Move]:
    yield Move(Tactic("ring_nf", at="*" if goal.facts else ""), AMPLE)


@RULES.add(Phase.UNSAFE, Trait.DERIVES, Trait.REARRANGES)
def evaluate(goal: OpenGoal) -> Iterator[Move]:
    names = (name for symbol, own in _PLAINER.items() if symbol in goal.symbols for name in own)
    at = "*" if goal.facts else ""
    if lemmas := written(goal.theory.constants(names)):
        yield Move(Tactic("norm_num", lemmas, at=at), PATIENT, has_equations=True)
    if not any(step.startswith("norm_num") for step in goal.place.derived[-1:]):
        yield Move(Tactic("norm_num", at=at), PATIENT // 2, has_equations=False)


@RULES.add(Phase.NORMALISE, Trait.DERIVES, Trait.IS_SLOW, when=lambda g: g.symbols & QUOTIENTS)
def positive_divisor(goal: OpenGoal) -> Iterator[Move]:
    """`field_simp` finds the sign of a divisor by its form, which says nothing of a difference."""
    quotients = (term for term in goal.printed.terms() if term.name in QUOTIENTS and term.args)
    for divisor in dict.fromkeys(term.args[-1] for term in quotients):
        if divisor.text and {"HSub.hSub", "Neg.neg"} & {term.name for term in divisor.walk()}:
            step = f"have : 0 < {divisor.text} := by nlinarith"
            if step not in goal.place.derived:
                yield Move(step, AMPLE)


@RULES.add(Phase.UNSAFE, Trait.REARRANGES, when=lambda goal: goal.symbols & CASTS)
def through_casts(goal: OpenGoal) -> Iterator[Move]:
    """The facts and the target may speak of the same numbers in different types."""
    yield Move("rify" if "Real" in goal.symbols else "qify", AMPLE)
    yield Move("norm_cast at *", AMPLE)


@RULES.add(Phase.CLOSING)
def compute(goal: OpenGoal) -> Iterator[Move]:
    if all(term.kind != "local" for term in goal.view.target.walk()):
        yield Move("decide", QUICK, way=0)
        yield Move("decide +kernel", PATIENT, way=1)


@RULES.add(Phase.CLOSING)
def decision_procedure(goal: OpenGoal) -> Iterator[Move]:
    """`way` numbers them from the quickest to fail."""
    head = goal.view.target.name
    if head == "Eq":
        yield Move("ring", AMPLE, way=0)
    if head in ORDER or head == "Ne":
        yield Move("positivity", AMPLE, way=0)
    if head in ORDER and len({side.name for side in goal.view.target.args}) == 1:
        yield Move("gcongr", AMPLE, way=0)
    yield Move("norm_num", AMPLE, way=0)
    if head in (*ORDER, "Eq", "False"):
        yield Move("linarith", AMPLE, way=1)
        if goal.symbols & PRODUCTS:
            yield Move("nlinarith", PATIENT // 2, way=3)
    yield Move("grind", AMPLE, way=2)
    if goal.facts:
        yield Move("simp_all", AMPLE, way=3)


@RULES.add(Phase.UNSAFE, Trait.DERIVES, Trait.IS_SLOW)
def at_points(goal: OpenGoal) -> Iterator[Move]:
    """Each law about all numbers is taken at those that the goal has, and at the smallest."""
    laws = [fact for fact in goal.facts if fact.type.kind == "forall" and not _defined_by(fact)]
    if not laws or goal.has_derived("have := "):
        return
    calls = [term for term in goal.printed.terms() if term.kind == "local" and term.text]
    own = [*dict.fromkeys(arg.as_argument for call in calls for arg in call.args)]
    highest = max((int(text) for text in own if text.isdecimal() and len(text) < 12), default=0)
    small = [*map(str, range(highest + 1))] if highest <= _LONGEST_RECURRENCE else []
    lines: list[str] = []
    for law in laws:
        types = [*_leading_variables(law.type)]
        points = dict.fromkeys([*own, *(small if types == ["Nat"] else ()), *_USUAL_POINTS])
        most = int((_MOST_INSTANCES / len(laws)) ** (1 / len(types)))
        instances = product([*points][:most], repeat=len(types))
        lines += (f"have := {law.name} {' '.join(instance)}" for instance in instances)
    yield Move("\n".join([*lines, f"clear {' '.join(law.name for law in laws)}"]), AMPLE)


def _conjuncts(claim: Term) -> list[Term]:
    is_pair = claim.name == "And" and claim.args
    return [claim.args[0], *_conjuncts(claim.args[1])] if is_pair else [claim]


def _leading_variables(claim: Term) -> Iterator[str]:
    """Their types."""
    while claim.kind == "forall":
        yield claim.args[0].name
        claim = claim.args[1]


def _mentions(part: Term, variable: str) -> bool:
    return any(term.kind == "local" and term.name == variable for term in part.walk())


def _defined_by(fact: Hypothesis) -> str | None:
    """The variable `f`, if the fact is `∀ x y, f x y = …` or `∀ x, x ∈ f ↔ …` with no other `f`."""
    claim: Term = fact.type
    while claim.kind == "forall":
        claim = claim.args[1]
    if claim is fact.type or claim.name not in ("Eq", "Iff") or len(claim.args) != 2:
        return None
    left, right = claim.args
    if left.name in ("Membership.mem", "Equiv.toFun") and len(left.args) == 2:
        left = left.args[0].model_copy(update={"args": left.args[1:]})
    is_pattern = left.kind == "local" and all(arg.kind == "bound" for arg in left.args)
    return left.name if is_pattern and not _mentions(right, left.name) else None

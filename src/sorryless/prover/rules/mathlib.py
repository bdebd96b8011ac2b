"""Rules that use Mathlib's tactics for ordered rings and fields, where a file has them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from sorryless.lean.wire import GoalView
from sorryless.prover.rules.rule import (
    AMPLE,
    PATIENT,
    Move,
    OpenGoal,
    Phase,
    RuleList,
)
from sorryless.prover.script.proof import Tactic

_ORDER = {"LE.le", "LT.lt", "GE.ge", "GT.gt"}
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
    is_nonlinear = goal.symbols & _ORDER and goal.symbols & {"HMul.hMul", "HPow.hPow"}
    if "nlinarith" in goal.theory.tactics and is_nonlinear:
        for rank, terms in enumerate(filter(None, _squares(goal.view))):
            hints = tuple(f"sq_nonneg ({term})" for term in terms)
            yield Move(Tactic("nlinarith", hints), PATIENT, rank=rank)


def _squares(view: GoalView) -> Iterator[list[str]]:
    """A polynomial inequality is most often tight where two of its terms are equal."""
    present = {term.name for term in view.target.walk() if term.kind == "local"}
    by_type = defaultdict(list)
    for variable in view.hypotheses:
        if variable.name in present and variable.head != "Nat" and not variable.type.args:
            by_type[variable.type.name].append(variable.name)
    names = max(by_type.values(), key=len, default=[])[:_MOST_VARIABLES]
    pairs = list(combinations(names, 2))
    yield [f"{a} - {b}" for a, b in pairs]
    yield [
        f"{a} * {b} - {c} * {d}" for (a, b), (c, d) in combinations(pairs, 2) if not {a, b} & {c, d}
    ]
    yield [f"{a} {sign} 1" for a in names for sign in "-+"] + [f"{a} + {b}" for a, b in pairs]

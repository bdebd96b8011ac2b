"""Steps with Mathlib's tactics for ordered rings and fields, where a file has them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from sorryless.lean.wire import GoalView
from sorryless.prover.rules.closers import AMPLE, PATIENT, Move
from sorryless.prover.script.proof import Tactic
from sorryless.prover.search.theory import Theory

_ORDER = {"LE.le", "LT.lt", "GE.ge", "GT.gt"}
_MOST_VARIABLES = 4


def arithmetic(view: GoalView, theory: Theory) -> Iterator[Move]:
    symbols = set(view.symbols)
    if "field_simp" in theory.tactics and symbols & {"HDiv.hDiv", "Inv.inv"}:
        yield Move(0.15, Tactic("field_simp"), AMPLE, toll=0.05)
    if "norm_num" in theory.tactics and symbols & {"Nat.cast", "Int.cast"}:
        yield Move(0.15, Tactic("push_cast"), toll=0.05)
    if "gcongr" in theory.tactics and view.target.name in _ORDER:
        yield Move(0.25, Tactic("gcongr"), AMPLE, toll=0.15)
    if "nlinarith" in theory.tactics and symbols & _ORDER and symbols & {"HMul.hMul", "HPow.hPow"}:
        for rank, terms in enumerate(filter(None, _squares(view))):
            hints = tuple(f"sq_nonneg ({term})" for term in terms)
            yield Move(0.2 + 0.15 * rank, Tactic("nlinarith", hints), PATIENT, must_close=True)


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

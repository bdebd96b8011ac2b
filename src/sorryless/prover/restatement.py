"""Whether two statements say the same, but for the order of binders and trivial hypotheses."""

from sorryless.lean.connection import WorkerTimeout
from sorryless.lean.session import Session
from sorryless.lean.wire import Goal
from sorryless.prover.rules.rule import NORMAL

_SECONDS = 2
# A variable that the statement does not use is left as a goal too.
_TRIVIALLY = "first | assumption | trivial | omega | (simp_all; done) | exact default"
_BY_ITSELF = "intros; first " + " ".join(
    f"| ({way}; done)"
    for way in (
        f"apply @{{0}} <;> {_TRIVIALLY}",
        f"symm; apply @{{0}} <;> {_TRIVIALLY}",
        "solve_by_elim (maxDepth := 4) [@{0}]",
    )
)


def says_the_same(lean: Session, one: Goal, other: Goal) -> bool:
    """A more general statement, or a special case, follows in one direction only."""
    return _follows(lean, one, other) and _follows(lean, other, one)


def _follows(lean: Session, goal: Goal, premise: Goal) -> bool:
    name = f"sorryless_premise_{premise.id}"
    lean.name(premise, name)
    try:
        return lean.tactic(goal, _BY_ITSELF.format(name), NORMAL, _SECONDS).closes
    except WorkerTimeout:
        if not lean.is_warm:
            raise
        return False

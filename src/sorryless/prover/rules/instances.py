"""Rules that look through notation: into instances, monads and quotients."""

from collections.abc import Iterator

from sorryless.prover.rules.rule import AMPLE, Move, OpenGoal, Phase, RuleList
from sorryless.prover.script.proof import Tactic, for_simp, written

# By a monad, the functions that its instance is made of.
_PLUMBING = {
    "Except": ("Except.bind", "Except.map", "Except.pure"),
    "StateT": ("StateT.bind", "StateT.map", "StateT.pure", "StateT.run"),
    "ExceptT": ("ExceptT.bind", "ExceptT.bindCont", "ExceptT.pure", "ExceptT.mk", "ExceptT.run"),
    "OptionT": ("OptionT.bind", "OptionT.pure", "OptionT.mk", "OptionT.run"),
    "ReaderT": ("ReaderT.bind", "ReaderT.pure", "ReaderT.run"),
}

RULES = RuleList()


@RULES.add(Phase.NORMALISE, when=lambda goal: goal.view.methods)
def unfold_methods(goal: OpenGoal) -> Iterator[Move]:
    """No theorem knows the project's own instances, and few know a monad's applied to a state."""
    methods = written(goal.theory.constants(goal.view.methods))
    methods += ("instHasEquivOfSetoid", "Setoid.r") if "HasEquiv.Equiv" in goal.view.methods else ()
    plumbing = (name for monad, own in _PLUMBING.items() if monad in goal.symbols for name in own)
    yield Move(Tactic("simp_all", (*for_simp(goal.kits[0]), *methods, *plumbing)), AMPLE)


@RULES.add(Phase.UNSAFE, when=lambda goal: goal.view.head == "Eq")
def same_class(goal: OpenGoal) -> Iterator[Move]:
    for kind in ("Quotient", "Quot"):
        if f"{kind}.mk" in goal.symbols:
            yield Move(f"apply {kind}.sound")


@RULES.add(Phase.UNSAFE)
def representative(goal: OpenGoal) -> Iterator[Move]:
    for name, variable in goal.variables.items():
        if variable.head == "Quot":
            yield Move(f"induction {name} using Quot.ind")

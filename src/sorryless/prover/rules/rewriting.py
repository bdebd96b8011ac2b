"""Rules that put a goal in other words."""

from collections import Counter
from collections.abc import Iterator

from sorryless.prover.rules.rule import (
    AMPLE,
    QUICK,
    Move,
    OpenGoal,
    Phase,
    RuleList,
    Trait,
)
from sorryless.prover.script.proof import Tactic, for_simp, written

RULES = RuleList()


@RULES.add(Phase.NORMALISE)
def simplify(goal: OpenGoal) -> Iterator[Move]:
    for rank, kit in enumerate(goal.kits):
        yield Move(Tactic("simp_all", for_simp(kit) + goal.aids), AMPLE, rank=rank)


@RULES.add(Phase.UNSAFE)
def unfold(goal: OpenGoal) -> Iterator[Move]:
    for definition in goal.theory.definitions(goal.view, depth=1):
        if not definition.is_rewrite or definition.is_predicate or not definition.is_recursive:
            yield Move(f"unfold {definition.written}", is_in_fact=False)
            for fact in goal.facts:
                if any(term.name == definition.name for term in fact.type.walk()):
                    yield Move(f"unfold {definition.written} at {fact.name}", is_in_fact=True)


@RULES.add(Phase.SAFE)
def subst(goal: OpenGoal) -> Iterator[Move]:
    return (Move(f"subst {fact.name}") for fact in goal.facts if goal.is_naming(fact.type))


@RULES.add(Phase.SAFE)
def successor_outward(goal: OpenGoal) -> Iterator[Move]:
    """A recursion on a number cannot unfold at `n + 1 + m`, which an induction on `n` leaves."""
    for call in goal.view.target.walk():
        called = goal.definition(call)
        for total in call.args_at(called.matched if called else ()):
            if total.name == "HAdd.hAdd" and total.args and goal.is_successor(total.args[0]):
                step = next(arg.name for arg in total.args[0].args[1:] if arg.kind == "literal")
                yield Move(f"rw [Nat.add_right_comm _ {step}]", QUICK)


@RULES.add(Phase.UNSAFE)
def rewrite_by_fact(goal: OpenGoal) -> Iterator[Move]:
    for fact in goal.facts:
        conclusion = fact.type
        while conclusion.is_binder:
            conclusion = conclusion.args[1]
        if conclusion.name == "Eq":
            yield Move(f"rw [{fact.name}]", QUICK)
            yield Move(f"rw [← {fact.name}]", QUICK)


@RULES.add(Phase.UNSAFE)
def rewrite_by_project(goal: OpenGoal) -> Iterator[Move]:
    for name in written(goal.lemmas[::-1] + goal.theory.project):
        yield Move(f"rw [{name}]", QUICK)


@RULES.add(Phase.UNSAFE, Trait.MAY_FALSIFY)
def generalize(goal: OpenGoal) -> Iterator[Move]:
    """A call that occurs twice may be easier to reason about as any value at all."""
    repeated = Counter(
        term.text
        for term in goal.terms()
        if term.text and term.type != "Bool"
        if (function := goal.definition(term)) and function.is_recursive and function.in_project
    )
    for text, count in repeated.items():
        if count > 1:
            yield Move(f"generalize {text} = {goal.fresh('t')}{' at *' if goal.facts else ''}")

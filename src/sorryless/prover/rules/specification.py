"""Rules for a program against its specification: one branch and one conjunct at a time."""

from collections import Counter
from collections.abc import Iterator

from sorryless.lean.wire import Term
from sorryless.prover.rules.rule import AMPLE, PATIENT, Move, OpenGoal, Phase, RuleList, Trait
from sorryless.prover.script.proof import Tactic, written
from sorryless.prover.search.shape import CONDITIONALS

_BOTH_READS = {"GetElem.getElem", "GetElem?.getElem!"}

RULES = RuleList()


@RULES.add(Phase.SAFE, Trait.COMMITS, Trait.OBLIGES)
def expose_program(goal: OpenGoal) -> Iterator[Move]:
    """Unfolds the function that a specification is said of, and leaves the specification folded."""
    if (
        goal.place.is_restatement
        and not goal.place.is_obligation
        and _is_specification(goal, goal.view.target)
    ):
        called = (goal.definition(arg) for arg in goal.view.target.args if arg.args)
        if programs := written(c for c in called if c and c in goal.plain_definitions):
            yield Move(Tactic("simp only", programs), AMPLE)


@RULES.add(Phase.SAFE, Trait.COMMITS)
def branch(goal: OpenGoal) -> Iterator[Move]:
    """The specification may name the result many times, and each would be split again."""
    results = (
        goal.view.target.args
        if goal.place.is_obligation and _is_specification(goal, goal.view.target)
        else ()
    )
    if any(result.kind == "match" or result.name in CONDITIONALS for result in results):
        yield Move("split", AMPLE)


@RULES.add(Phase.SAFE, Trait.COMMITS)
def open_specification(goal: OpenGoal) -> Iterator[Move]:
    """The target first, since it may mention the proof of a precondition."""
    if (
        not goal.place.is_obligation
        or goal.is_turn
        or (goal.has_loop and not goal.place.inductions)
    ):
        return
    if _is_specification(goal, goal.view.target):
        yield Move(f"simp only [{goal.written(goal.view.target)}]", AMPLE)
    elif fact := next((f for f in goal.facts if _is_specification(goal, f.type)), None):
        yield Move(f"simp only [{goal.written(fact.type)}] at {fact.name}", AMPLE)


@RULES.add(Phase.SAFE, Trait.COMMITS)
def conjuncts(goal: OpenGoal) -> Iterator[Move]:
    if goal.place.is_obligation and goal.view.target.name == "And":
        yield Move("and_intros")


@RULES.add(Phase.UNSAFE)
def directions(goal: OpenGoal) -> Iterator[Move]:
    if goal.place.is_obligation and goal.view.target.name == "Iff":
        yield Move("constructor")


@RULES.add(Phase.CLOSING)
def grind_obligation(goal: OpenGoal) -> Iterator[Move]:
    """With no recursion left in it, an obligation is worth a longer try."""
    if _is_plain_obligation(goal):
        yield Move(Tactic("grind", written(goal.plain_definitions) + goal.aids), PATIENT // 3)


@RULES.add(Phase.CLOSING)
def grind_by_like_fact(goal: OpenGoal) -> Iterator[Move]:
    """A part of an invariant mostly follows from what it was, and the other parts only distract."""
    general = [fact for fact in goal.facts if goal.is_general(fact.type)]
    if general[1:] and _is_plain_obligation(goal) and not _is_specification(goal, goal.view.target):
        general.remove(max(general, key=lambda fact: _likeness(fact.type, goal.view.target)))
        head = f"clear {' '.join(fact.name for fact in general)}; grind"
        yield Move(Tactic(head, goal.theory.for_grind(goal.plain_definitions) + goal.aids), AMPLE)


@RULES.add(
    Phase.CLOSING, when=lambda goal: goal.place.has_invariant and "List.foldl" in goal.symbols
)
def grind_by_facts(_: OpenGoal) -> Iterator[Move]:
    """A large term that both the invariant and the body have needs no theorem about its parts."""
    yield Move("grind only", PATIENT // 2)


@RULES.add(
    Phase.CLOSING, when=lambda goal: goal.place.has_invariant and goal.symbols >= _BOTH_READS
)
def grind_at_entries(goal: OpenGoal) -> Iterator[Move]:
    """An invariant reads `a[k]!`, so `grind` does not use it for an entry read as `a[k]`."""
    if _is_plain_obligation(goal):
        lemmas = (*written(goal.plain_definitions), *goal.aids, "=_ getElem!_pos")
        yield Move(Tactic("grind", lemmas), AMPLE)


def _is_plain_obligation(goal: OpenGoal) -> bool:
    return goal.place.is_obligation and not goal.features["recursions"]


def _is_specification(goal: OpenGoal, claim: Term) -> bool:
    """Whether it is one of the project's predicates, and no theorem is about that."""
    head = goal.definition(claim)
    if not (head and head.is_predicate and head in goal.plain_definitions):
        return False
    return not any(head.name in premise.calls for premise in goal.theory.project)


def _likeness(a: Term, b: Term) -> float:
    own, other = (
        Counter(t.name if t.kind == "constant" else t.kind for t in term.walk()) for term in (a, b)
    )
    return (own & other).total() / (own | other).total()

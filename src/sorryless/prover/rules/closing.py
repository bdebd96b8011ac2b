"""Rules that may finish a goal in one step."""

from collections.abc import Iterator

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
from sorryless.prover.script.proof import Tactic, for_simp, written
from sorryless.prover.search.theory import OPTIONAL_TACTICS, ORDER

_LINEAR = {*ORDER, "HAdd.hAdd", "HSub.hSub", "HMod.hMod", "Dvd.dvd"}
_OPERATORS = ("HMul.hMul", "HDiv.hDiv", "HPow.hPow")
_CASE_FUNCTIONS = ("Bool.to", "Option.", "Ordering.", "Except.", "Sum.")
_FOR_GRIND = 6  # It takes a while to find the patterns of each library lemma.

RULES = RuleList()
RULES.add_tactic("rfl", Phase.CLOSING, Move("rfl", QUICK // 4))
RULES.add_tactic(
    "contradiction", Phase.CLOSING, Move("contradiction", QUICK // 4), lambda g: g.facts
)
RULES.add_tactic("omega", Phase.CLOSING, Move("omega"), lambda g: g.symbols & _LINEAR)
RULES.add_tactic("decide", Phase.CLOSING, Move("decide"), lambda g: not g.view.hypotheses)
RULES.add_tactic("assumption", Phase.CLOSING, Move("assumption", QUICK // 10), lambda g: g.facts)
RULES.add_tactic(
    "decide_kernel", Phase.CLOSING, Move("decide +kernel", PATIENT), lambda g: not g.view.hypotheses
)
RULES.add_tactic(
    "decide_cbv", Phase.CLOSING, Move("decide_cbv", PATIENT), lambda g: not g.view.hypotheses
)
RULES.add_tactic(
    "bv_omega", Phase.CLOSING, Move("bv_omega", PATIENT), lambda g: "BitVec" in g.symbols
)


@RULES.add(Phase.CLOSING)
def simp_all(goal: OpenGoal) -> Iterator[Move]:
    for rank, kit in enumerate(goal.kits):
        yield Move(Tactic("simp_all", for_simp(kit) + goal.aids), AMPLE, rank=rank)


@RULES.add(Phase.CLOSING)
def grind(goal: OpenGoal) -> Iterator[Move]:
    yield Move(Tactic("grind", _for_grind(goal)), is_blocked=goal.is_blocked())


@RULES.add(Phase.CLOSING)
def imported_tactic(goal: OpenGoal) -> Iterator[Move]:
    signs = {name: OPTIONAL_TACTICS[name] for name in goal.theory.tactics}
    apt = (name for name, own in signs.items() if not own or goal.symbols.intersection(own))
    yield from (Move(name, PATIENT // 2, rank=rank) for rank, name in enumerate(apt))


@RULES.add(Phase.CLOSING)
def grind_unfolding_core(goal: OpenGoal) -> Iterator[Move]:
    """Some of core's functions only tell a few cases apart, and `grind` unfolds none unasked."""
    found = (c for c in goal.theory.constants(goal.view.symbols) if c.kind == "definition")
    if core := [c for c in found if not c.in_project and c.name.startswith(_CASE_FUNCTIONS)]:
        yield Move(Tactic("grind", _for_grind(goal) + written(core)))


@RULES.add(Phase.CLOSING)
def grind_unfolding_more(goal: OpenGoal) -> Iterator[Move]:
    for rank, kit in enumerate(goal.kits[1:]):
        yield Move(Tactic("grind", written(kit)), rank=rank)


@RULES.add(Phase.CLOSING)
def simp_all_with_project(goal: OpenGoal) -> Iterator[Move]:
    if project := goal.lemmas + goal.theory.project:
        yield Move(Tactic("simp_all", for_simp(project)))


@RULES.add(Phase.CLOSING)
def grind_with_project(goal: OpenGoal) -> Iterator[Move]:
    if project := goal.lemmas + goal.theory.project:
        yield Move(Tactic("grind", written(project)))


@RULES.add(Phase.CLOSING)
def grind_with_predicates(goal: OpenGoal) -> Iterator[Move]:
    if goal.predicates:
        yield Move(Tactic("grind", written(goal.kits[0] + goal.predicates)))


@RULES.add(Phase.CLOSING)
def solve_by_facts(goal: OpenGoal) -> Iterator[Move]:
    """Unlike the other tactics, this sees through definitions to where a hypothesis applies."""
    if any(hypothesis.type.is_binder for hypothesis in goal.view.hypotheses):
        yield Move("solve_by_elim", QUICK // 5)


@RULES.add(Phase.CLOSING)
def solve_by_project(goal: OpenGoal) -> Iterator[Move]:
    rules = goal.theory.constants(name for p in goal.predicates for name in p.constructors)
    if given := rules + goal.lemmas + goal.theory.project:
        yield Move(Tactic("solve_by_elim", written(given)), QUICK)


@RULES.add(Phase.CLOSING)
def grind_with_library(goal: OpenGoal) -> Iterator[Move]:
    present = {term.name for term in goal.view.target.walk()}
    nearest = sorted(goal.theory.library, key=lambda p: len(goal.theory.functions(p) - present))
    if nearest:
        yield Move(Tactic("grind", _for_grind(goal) + written(nearest[:_FOR_GRIND])))


@RULES.add(Phase.CLOSING)
def simp_all_with_library(goal: OpenGoal) -> Iterator[Move]:
    if library := goal.theory.library:
        yield Move(Tactic("simp_all", for_simp(goal.kits[0] + library)))


@RULES.add(Phase.CLOSING, Trait.SUGGESTS, when=lambda goal: not goal.has_large_library)
def exact_search(goal: OpenGoal) -> Iterator[Move]:
    target = goal.view.target
    is_nonlinear = target.name in _LINEAR and any(side.name in _OPERATORS for side in target.args)
    yield Move("exact?", AMPLE, is_nonlinear=is_nonlinear)


def _for_grind(goal: OpenGoal) -> tuple[str, ...]:
    """A goal that is an inductive predicate can only be proved by its rules."""
    own = (predicate for predicate in goal.predicates if predicate.name == goal.view.head)
    return written([*goal.kits[0], *own]) + goal.aids

"""Tactics that may finish a goal in one step, cheapest first."""

from collections.abc import Iterator
from dataclasses import dataclass

from sorryless.lean.wire import GoalView
from sorryless.strategies.script import Tactic
from sorryless.strategies.theory import OPTIONAL_TACTICS, Theory

QUICK, NORMAL, PATIENT = 1000, 3000, 20000
"""Heartbeat limits, in Lean's thousands."""

_LINEAR = {"LE.le", "LT.lt", "GE.ge", "GT.gt", "HAdd.hAdd", "HSub.hSub", "HMod.hMod", "Dvd.dvd"}


@dataclass(frozen=True)
class Move:
    """A tactic worth trying. `cost` is how little we expect of it: search takes the cheapest."""

    cost: float
    tactic: Tactic
    heartbeats: int = NORMAL
    must_close: bool = False
    is_suggestion: bool = False
    is_induction: bool = False


def closers(view: GoalView, theory: Theory, *, is_root: bool) -> Iterator[Move]:
    """Near the root, where a success saves most, the slow ones come sooner."""
    symbols = set(view.symbols)
    definitions, direct = theory.definitions(view), theory.definitions(view, depth=1)
    project, library = theory.project, theory.library
    predicates = theory.predicates(view)
    later = 0 if is_root else 1

    def close(cost: float, head: str, lemmas: tuple[str, ...] = (), limit: int = NORMAL) -> Move:
        return Move(cost, Tactic(head, lemmas), limit, must_close=True)

    yield close(0, "rfl", limit=QUICK // 4)
    if any(hypothesis.is_proof for hypothesis in view.hypotheses):
        yield close(0, "contradiction", limit=QUICK // 4)
    if symbols & _LINEAR:
        yield close(0, "omega")
    if not view.hypotheses:
        yield close(0, "decide")
        yield close(1, "decide +kernel", limit=PATIENT)
    yield close(0.1, "simp_all", theory.for_simp(definitions + project))
    if "BitVec" in symbols:
        yield close(0.15, "bv_omega", limit=PATIENT)
    everything = theory.for_grind(definitions + project)
    yield close(0.2, "grind", everything)
    for rank, name in enumerate(theory.tactics):
        if not OPTIONAL_TACTICS[name] or symbols.intersection(OPTIONAL_TACTICS[name]):
            yield close(0.1 + rank * 0.05 + later * 0.3, name, limit=PATIENT // 2)
    if symbols & _LINEAR:
        unfold = Tactic("simp_all", theory.for_simp(definitions + project), tail=" <;> omega")
        yield Move(0.9, unfold, must_close=True)

    # Unfolding everything can hide the very terms that a premise speaks of.
    if project:
        yield close(0.5, "simp_all", theory.for_simp(direct + project))
        yield close(0.6, "simp_all", theory.for_simp(project))
        yield close(0.7, "grind", theory.for_grind(direct + project))
        yield close(0.8 + later, "grind", theory.for_grind(project))
        yield close(1.0 + later, "grind", theory.for_grind(definitions))
    rules = [rule for predicate in predicates for rule in theory.constants(predicate.constructors)]
    if predicates:
        yield close(0.6, "grind", everything + theory.for_grind(predicates))
    if project or rules or any(h.type.kind in ("forall", "implies") for h in view.hypotheses):
        yield close(0.7, "solve_by_elim", tuple(c.written for c in rules + project), QUICK)
    if library:
        yield close(1.2 + later, "grind", everything + theory.for_grind(library))
        yield close(1.3 + later, "simp_all", theory.for_simp(definitions + project + library))
    yield close(2.2 + later, "grind", everything, PATIENT)
    yield Move(2.5 + later, Tactic("exact?"), PATIENT, must_close=True, is_suggestion=True)

"""Tactics that may finish a goal in one step, cheapest first."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from sorryless.lean.wire import GoalView
from sorryless.prover.script.proof import Tactic
from sorryless.prover.search.theory import OPTIONAL_TACTICS, Theory

QUICK, NORMAL, AMPLE, PATIENT = 500, 900, 2500, 12000
"""Heartbeat limits, in Lean's thousands."""

_LINEAR = {"LE.le", "LT.lt", "GE.ge", "GT.gt", "HAdd.hAdd", "HSub.hSub", "HMod.hMod", "Dvd.dvd"}
_FOR_GRIND = 6  # It takes a while to find the patterns of each library lemma.
_OPERATORS = ("HMul.hMul", "HDiv.hDiv", "HPow.hPow")


@dataclass(frozen=True)
class Move:
    """A tactic worth trying. `cost` is how little we expect of it: search takes the cheapest."""

    cost: float
    tactic: Tactic
    heartbeats: int = NORMAL
    must_close: bool = False
    is_suggestion: bool = False
    is_induction: bool = False
    toll: float = 0.0
    """Added to the cost of all that follows the step."""
    more: Callable[[], Iterable["Move"]] | None = None
    """In place of a tactic: moves that take a while to find, and so wait for their turn."""


def closers(view: GoalView, theory: Theory, *, is_root: bool) -> Iterator[Move]:
    """Near the root, where a success saves most, the slow ones come sooner."""
    symbols = set(view.symbols)
    kit, *other_kits = theory.kits(view)
    project, library = theory.lemmas(view) + theory.project, theory.library
    predicates = theory.predicates(view)
    later = 0 if is_root else 1
    library_cost = theory.library_cost(view) + later / 2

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
    yield close(0.1, "simp_all", theory.for_simp(kit), AMPLE)
    if "BitVec" in symbols:
        yield close(0.15, "bv_omega", limit=PATIENT)
    # A goal that is an inductive predicate can only be proved by its rules.
    everything = theory.names([*kit, *(p for p in predicates if p.name == view.head)])
    # With nothing to go on but a function that is stuck on a variable, induction comes first.
    yield close(0.75 if theory.is_blocked(view) else 0.3, "grind", everything)
    for rank, name in enumerate(theory.tactics):
        if not OPTIONAL_TACTICS[name] or symbols.intersection(OPTIONAL_TACTICS[name]):
            yield close(0.1 + rank * 0.05 + later * 0.3, name, limit=PATIENT // 2)
    if symbols & _LINEAR:
        unfold = Tactic("simp_all", theory.for_simp(kit), tail=" <;> omega")
        yield Move(0.9, unfold, must_close=True)

    if opaque := theory.names(theory.library_definitions(view)):
        yield close(0.55 + later / 4, "grind", everything + opaque)

    for rank, other in enumerate(other_kits):
        yield close(0.35 + 0.2 * rank, "simp_all", theory.for_simp(other), AMPLE)
        yield close(0.6 + 0.3 * rank + later / 4, "grind", theory.names(other))
    if project:
        yield close(0.9, "simp_all", theory.for_simp(project))
        yield close(1.1 + later, "grind", theory.names(project))
        yield close(1.2 + later, "grind", theory.names(theory.definitions(view)))
    rules = [rule for predicate in predicates for rule in theory.constants(predicate.constructors)]
    if predicates:
        yield close(0.6, "grind", theory.names(kit + predicates))
    if any(h.type.kind in ("forall", "implies") for h in view.hypotheses):
        # Unlike the rest, it sees through definitions to where a hypothesis applies.
        yield close(0.23, "solve_by_elim", limit=QUICK // 5)
    if project or rules:
        yield close(0.7, "solve_by_elim", theory.names(rules + project), QUICK)
    if library:
        present = {term.name for term in view.target.walk()}
        nearest = sorted(library, key=lambda p: len(theory.functions(p) - present))[:_FOR_GRIND]
        cost = 0.5 if theory.is_about_library(view) else library_cost + 0.4
        yield close(cost, "grind", everything + theory.names(nearest))
        yield close(theory.library_cost(view) - 0.2, "simp_all", theory.for_simp(kit + library))
    # An inequality about a product or a power is the library's business, whatever is inside it.
    is_arithmetic = view.target.name in _LINEAR and any(
        a.name in _OPERATORS for a in view.target.args
    )
    cost = 0.8 if is_arithmetic else library_cost + 0.3
    yield Move(cost, Tactic("exact?"), AMPLE, must_close=True, is_suggestion=True)

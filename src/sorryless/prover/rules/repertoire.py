"""The moves for a goal that a library is likely to have the parts for.

A move's cost grows with the time that it takes, and its toll with the time that it is likely to
waste if it works. Rewriting takes a millisecond, so it is tried early and followed late.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sorryless.lean.wire import Constant, GoalView
from sorryless.prover.rules.arithmetic import arithmetic
from sorryless.prover.rules.closers import AMPLE, NORMAL, PATIENT, QUICK, Move, closers
from sorryless.prover.rules.moves import Moves
from sorryless.prover.rules.precedents import Precedent
from sorryless.prover.script.proof import Form, Tactic
from sorryless.prover.search.search import Node
from sorryless.prover.search.theory import Fit, Theory

_DEEPEST = 8
_MOST_STEPS = 12
_FEW, _MANY = 8, 14


def _close(cost: float, head: str, lemmas: Sequence[str] = (), limit: int = NORMAL) -> Move:
    return Move(cost, Tactic(head, tuple(lemmas)), limit, must_close=True)


def _step(cost: float, toll: float, head: str, lemmas: Sequence[str] = ()) -> Move:
    return Move(cost, Tactic(head, tuple(lemmas)), NORMAL, toll=toll)


class Repertoire:
    def __init__(self, theory: Theory, root: GoalView, precedents: Sequence[Precedent]) -> None:
        self._theory = theory
        self._precedents = precedents
        self._cited = list(dict.fromkeys(name for p in precedents for name in p.cited))
        self._stated = set(root.symbols)

    def __call__(self, node: Node, view: GoalView) -> Iterator[Move]:
        is_first = node.is_restatement and len(node.path) <= 2
        yield from self._replays(node)
        yield from self._plain(view, is_first)
        yield from arithmetic(view, self._theory)
        for move in closers(view, self._theory, is_root=is_first):
            is_cheap = move.cost < 0.3 and not move.tactic.lemmas
            yield replace(move, cost=move.cost + (0.1 if is_cheap else 0.35))
        if len(node.path) <= _DEEPEST:
            for move in Moves(view, self._theory, node.inductions, node.cases):
                yield _by_structure(move)
            yield Move(0.1, Tactic("ext", form=Form.INTRO), QUICK, toll=0.1)
            yield _step(0.1, 0.1, "constructor")
            yield Move(0.1, Tactic("intro", form=Form.INTRO), QUICK, toll=0.03)
        cost = 0.1 if node.parent is None else 0.35
        yield Move(cost, Tactic(""), more=lambda: self._with_premises(node, view, cost))

    def _replays(self, node: Node) -> Iterator[Move]:
        for rank, precedent in enumerate(self._precedents):
            for script in precedent.scripts if node.parent is None else ():
                yield _close(0.01 + 0.02 * rank, script, limit=AMPLE)
            for opening in precedent.openings if node.is_restatement else ():
                tactic = Tactic(opening, form=Form.BINDING_CASES)
                yield Move(0.12 + 0.03 * rank, tactic, is_induction="induction" in opening)
            for step in precedent.steps[:_MOST_STEPS]:
                yield _step(0.15 + 0.04 * rank, 0.1 + 0.02 * rank, step)

    def _plain(self, view: GoalView, is_first: bool) -> Iterator[Move]:
        theory, limit = self._theory, PATIENT // 2 if is_first else AMPLE
        later = 0 if is_first else 0.15
        yield _close(0, "rfl", limit=QUICK)
        yield _close(0, "infer_instance", limit=QUICK)
        yield _close(0.005 if is_first else 0.4, "simp", limit=limit)
        yield replace(_step(0.03, 0.15, "simp_all"), heartbeats=AMPLE)
        yield _close(0.06, "grind", limit=limit)
        yield replace(_close(0.27 + later, "exact?", limit=limit), is_suggestion=True)
        if "aesop" in theory.tactics:
            yield _close(0.25 + later, "aesop", limit=limit)
        if direct := self._definitions(view):
            yield _step(0.15 + later, 0.2, "simp_all", theory.for_simp(direct))
            yield _close(0.15 + later, "grind", theory.names(direct), limit)
        if own := theory.project[:_FEW]:
            yield _close(0.22 + later / 2, "grind", theory.names(own), limit)
        for rank, name in enumerate(theory.names(direct)):
            yield _step(0.2 + 0.03 * rank, 0.15, "simp only", [name])
            yield _close(0.3 + later + 0.03 * rank, "simp_all", [name])
        if classes := theory.names(theory.constants(view.classes)):
            yield _close(0.3 + later, "grind", classes + theory.names(direct), limit)
        if is_first:
            suggested = _close(0.75, "grind? +locals +suggestions", limit=PATIENT)
            yield replace(suggested, is_suggestion=True)

    def _definitions(self, view: GoalView) -> list[Constant]:
        """Beneath a library's definitions lie only more of them."""
        found = (c for c in self._theory.constants(view.symbols) if c.kind == "definition")
        return [c for c in found if c.in_project or (c.name in self._stated and "." in c.name)]

    def _with_premises(self, node: Node, view: GoalView, cost: float) -> Iterator[Move]:
        theory, limit = self._theory, PATIENT // 2 if node.parent is None else AMPLE
        fits = theory.fits(node.goal, self._cited)
        premises = [fit.premise for fit in fits]
        forward = [fit.premise for fit in fits if fit.ways - {"backward"}]
        cited = theory.cited(self._cited[:_MANY])
        near = self._definitions(view) + premises[:_MANY] + theory.project[:_FEW]
        yield _step(cost + 0.15, 0.25, "simp_all", theory.for_simp(forward[:_FEW]))
        yield _close(cost + 0.25, "simp_all", theory.for_simp(cited), AMPLE)
        yield _close(cost + 0.15, "grind", theory.names(premises[:_FEW]), limit)
        yield _close(cost + 0.25, "grind", theory.names(cited), limit)
        yield _close(cost + 0.35, "grind", list(dict.fromkeys(theory.names(near))), limit)
        yield _close(cost + 0.3, "solve_by_elim", theory.names(theory.project[:_FEW]), QUICK)
        for rank, term in enumerate(theory.consequences(view)[:_MANY]):
            yield from _consequence(term, cost + 0.02 * rank)
        facts = [h.name for h in view.hypotheses if h.is_proof][-3:]
        for rank, fit in enumerate(fits):
            yield from _uses(fit, facts, cost, 0.015 * rank)


def _by_structure(move: Move) -> Move:
    if move.tactic.head == "simp_all":
        return replace(move, cost=move.cost + 0.3, toll=0.1)
    if move.is_induction or move.tactic.head.startswith("cases"):
        return replace(move, cost=0.15 + move.cost / 12, toll=move.cost / 12)
    return replace(move, cost=min(move.cost, 0.2 + move.cost / 5), toll=move.cost / 5)


def _consequence(term: str, cost: float) -> Iterator[Move]:
    yield _step(cost, 0.05, f"apply {term}")
    yield _step(cost, 0.1, f"rw [{term}]")
    yield _step(cost + 0.05, 0.2, f"rw [← {term}]")
    yield _step(cost + 0.1, 0.15, "simp", [term])
    yield _step(cost + 0.25, 0.15, f"cases {term}")
    yield _close(cost + 0.3, f"grind [{term}]")


def _uses(fit: Fit, facts: list[str], cost: float, doubt: float) -> Iterator[Move]:
    name = fit.premise.written
    if fit.ways & {"apply", "symm"}:
        head = "apply" if "apply" in fit.ways else "symm; apply"
        yield _step(cost, doubt / 2, f"{head} {name}")
        yield _close(cost + doubt, f"{head} {name} <;> assumption", limit=QUICK)
        # A hypothesis may settle an unknown that the goal leaves open.
        yield from (_step(cost + 0.1 + doubt, 0.1, f"{head} {name} {fact}") for fact in facts)
    for arrow, way, toll in (("", "forward", 0.1), ("← ", "backward", 0.2)):
        if way in fit.ways:
            yield _step(cost + doubt, toll + doubt, f"rw [{arrow}{name}]")
            for fact in facts:
                yield _step(cost + 0.2 + doubt, toll, f"rw [{arrow}{name} {fact}]")
    if "backward" in fit.ways:
        yield _close(cost + 0.3 + doubt, "simp_all", [f"← {name}"], QUICK)
    if fit.ways & {"forward", "fact"}:
        yield _close(cost + 0.15 + doubt, "simp_all", [name])
    yield _close(cost + 0.3 + doubt, "grind", [name])

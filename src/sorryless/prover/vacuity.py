"""Noticing a theorem that is true only because its hypotheses cannot all hold."""

from sorryless.evaluate.formulas import App
from sorryless.evaluate.hunt import Hunt
from sorryless.lean.connection import WorkerTimeout
from sorryless.prover.context import Context

NOTE = "its hypotheses are contradictory, so it says nothing"

_TESTS = 400
_HEARTBEATS = 1000
_SECONDS = 1
_CONTRADICTIONS = ("contradiction", "omega", "simp_all", "grind", "linarith")


def is_vacuous(context: Context) -> bool:
    lean, site = context.lean, context.site
    goal = site.statement(lean)
    if goal is None or "proof" not in lean.binders(goal).values():
        return False
    tester = context.tester
    if formula := tester.formula(goal, context.budget.remaining):
        hunt = Hunt(tester, goal, formula)
        conclusion = hunt.clause.conclusion
        if isinstance(conclusion, App) and tester.symbols[conclusion.symbol].name == "False":
            return False  # That its hypotheses clash is just what it sets out to say.
        # What is too costly to test is as costly for a tactic to work out.
        if next(hunt.examples(_TESTS), None) is not None or hunt.found.is_costly:
            return False
    try:
        return any(
            lean.tactic(goal, f"intros; exfalso; {tactic}", _HEARTBEATS, _SECONDS).closes
            for tactic in _CONTRADICTIONS
        )
    except WorkerTimeout:
        return False

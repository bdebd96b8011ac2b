"""Showing that a statement is false: find a counterexample, then prove the negation with it."""

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress

from sorryless.evaluate.formulas import Clause
from sorryless.evaluate.hunt import Counterexample, Hunt
from sorryless.evaluate.machine import Unknown
from sorryless.evaluate.rationals import FractionHunt
from sorryless.judge.disproof import Disproof
from sorryless.lean import wire
from sorryless.lean.connection import WorkerTimeout
from sorryless.prover.context import Context, Offer, Refutation, Suspicion, Untestable
from sorryless.prover.rules.rule import AMPLE, QUICK
from sorryless.prover.script.proof import words
from sorryless.prover.witness import Witness, named_witness, tested_witness
from sorryless.results import Tested
from sorryless.source.site import Site, with_holes

_PROBE_TESTS = 600
_MOST_CERTIFIED = 3
_HUNT_TESTS = 10**7
_PROVING_SECONDS = 3
_PLAUSIBLE_SECONDS = 4
_BLIND_SECONDS = 0.4
_UNFOLDINGS = 3
_LEAST_TIMEOUT = 0.5

# Lean cannot be interrupted in the middle of a huge number, and a kill takes this long.
_SECONDS_TO_KILL = 1.5

# Tests that Lean has not borne out in this much of the budget may be wrong, and search needs time.
_DOUBTED_SHARE = 0.3


def refutation(context: Context) -> Iterator[Offer]:
    """The strategy. It ends without a word if Lean is too slow for its budget."""
    with suppress(WorkerTimeout):
        yield from _tested(context)


def _tested(context: Context) -> Iterator[Offer]:
    lean, site, tester = context.lean, context.site, context.tester
    statement = site.statement(lean)
    goals: list[tuple[wire.Goal, wire.Hole | None]] = [(statement, None)] if statement else []
    if not any(hole.is_witness for hole in site.target.holes):
        goals += [(goal, hole) for hole in site.target.holes for goal in site.goals(lean, hole)]
    hunts: dict[Clause, Hunt] = {}
    yield Tested(0, "it cannot be put in a form that runs")
    for goal, hole in goals:
        done = set(hunts)
        for hunt, tests in _hunts(context, goal, hole):
            if hunt.clause in done:
                break
            hunts[hunt.clause] = hunt
            found = hunt.counterexamples(tests, lambda: context.budget.remaining > 0)
            first = next(found, None)
            if goal is goals[0][0]:
                yield hunt.tested
            if first is not None:
                yield from _certified(context, goal, hole, hunt, itertools.chain([first], found))
                return
        if context.budget.remaining < -_LEAST_TIMEOUT:
            return
    if tester.has_timed_out or any(hunt.found.passed for hunt in hunts.values()):
        return
    is_costly = any(hunt.found.is_costly for hunt in hunts.values())
    if is_costly and context.budget.remaining < _SECONDS_TO_KILL:
        return
    if statement:
        yield from _without_tests(context, statement)
    # A job with more time may do better, and so may one that has only met no hypotheses yet.
    is_runnable = any(hunt.can_run for hunt in hunts.values())
    if context.budget.remaining > 0 and not is_runnable:
        yield Untestable()


def _hunts(context: Context, goal: wire.Goal, hole: wire.Hole | None) -> Iterator[tuple[Hunt, int]]:
    """Each with its number of tests. A counterexample with the usual instances is the best kind."""
    tester = context.tester
    if (formula := tester.formula(goal, context.budget.remaining, "counterexamples")) is None:
        return
    yield Hunt(tester, goal, formula), _PROBE_TESTS
    if any(binder.fixed == "inferInstance" for binder in formula.clause.binders):
        lawless = tester.formula(goal, context.budget.remaining, "instances")
        if lawless and any(binder.laws is not None for binder in lawless.clause.binders):
            yield Hunt(tester, goal, lawless, context.effort), _PROBE_TESTS * context.effort**2
    if context.effort > 1 and not hole:
        yield Hunt(tester, goal, formula, context.effort, may_hang=True), _HUNT_TESTS


def _timeout(context: Context) -> float:
    return max(context.budget.remaining / 4, _LEAST_TIMEOUT)


def _certified(
    context: Context,
    goal: wire.Goal,
    hole: wire.Hole | None,
    hunt: Hunt,
    found: Iterator[Counterexample],
) -> Iterator[Offer]:
    """A guess is worth a short try at the negation, and is no evidence if that fails."""
    tried: set[Witness] = set()
    for inputs, is_guess in itertools.islice(found, _MOST_CERTIFIED):
        if tried and context.budget.spent > _DOUBTED_SHARE * context.budget.seconds:
            return
        with suppress(Unknown):
            if (witness := tested_witness(context.tester, hunt.statement, inputs)) in tried:
                continue
            if not is_guess and not tried:
                context.budget.extend()
                where = f"the hole on line {hole.line}" if hole else "it"
                values = f" for {witness.description}" if witness.description else ""
                yield Suspicion(f"tests suggest that {where} is false{values}")
            tried.add(witness)
            yield from _disproofs(context, goal, hole, witness)


def _without_tests(context: Context, statement: wire.Goal) -> Iterator[Offer]:
    """Fractions, and then Plausible, stand in for types that we cannot run.

    Failing those, search may see a way.
    """
    binders = context.lean.binders(statement)
    fractions = FractionHunt(_unfolded(context, statement))
    if values := next(fractions.counterexamples(lambda: context.budget.remaining > 0), None):
        context.budget.extend()
        yield from _disproofs(context, statement, None, named_witness(binders, values, "Rat"))
    elif fractions.tested:
        yield fractions.tested
    found = _plausible(context, statement)
    guesses = [dict.fromkeys(binders, guess) for guess in ("0", "1")]
    for values in [found] if found or not binders else guesses:
        if context.budget.remaining > 0 or found:
            witness = named_witness(binders, values, "Int")
            yield from _disproofs(context, statement, None, witness, is_likely=bool(found))


def _unfolded(context: Context, statement: wire.Goal) -> wire.GoalView:
    """The statement in terms of what the project's own definitions stand for."""
    view = context.lean.inspect(statement)
    for _ in range(_UNFOLDINGS):
        found = context.lean.describe(statement, view.symbols)
        own = [c for c in found if c.in_project and c.kind == "definition" and not c.is_recursive]
        if not own:
            break
        tactic = f"delta {' '.join(definition.written for definition in own)}"
        if not (goals := context.lean.tactic(statement, tactic, QUICK, _timeout(context)).goals):
            break
        statement, view = goals[0], context.lean.inspect(goals[0])
    return view


def _plausible(context: Context, statement: wire.Goal) -> dict[str, str]:
    """The values in Plausible's report. They are only a suggestion, for the judge to check."""
    if not context.lean.known(statement, ["plausible"]):
        return {}
    timeout = min(_PLAUSIBLE_SECONDS, max(context.budget.remaining, _LEAST_TIMEOUT))
    try:
        report = context.lean.complaint(statement, "plausible", timeout)
    except WorkerTimeout:
        if not context.lean.is_warm:
            raise
        return {}
    if values := dict(re.findall(r"^(\S+) := (.+)$", report, re.MULTILINE)):
        context.budget.extend()
    return values


def _disproofs(
    context: Context,
    goal: wire.Goal,
    hole: wire.Hole | None,
    witness: Witness,
    *,
    is_likely: bool = True,
) -> Iterator[Refutation]:
    if (negated := _negated(context, goal)) is None:
        return
    statement, negation = negated

    def proof(tactic: str, gap: str = " ") -> str:
        applied = gap.join(["@h", *(a.text(f"by {tactic}") for a in witness.arguments)])
        return f"fun h =>\n  absurd ({applied}){gap}(by {tactic})"

    def offer(text: str) -> Refutation:
        disproof = Disproof(statement, text, witness.description, witness.remarks)
        return Refutation(goal, disproof, hole)

    if not (witness.is_typed or _proves(context, negation, proof("sorry"), AMPLE)):
        return
    if _proves(context, negation, decided := proof("decide +kernel"), heartbeats=0):
        yield offer(decided)
    # With `h` at hand, search could prove anything by values other than those that are shown.
    # Each hole has a line of its own, since a fill would move those after it out of their columns.
    sketch = proof("clear h; (sorry)", gap="\n    ")
    drafts = context.site.drafted(context.lean, f"{statement} := {sketch}")
    seconds = _PROVING_SECONDS * context.effort if is_likely else _BLIND_SECONDS
    if (
        len(drafts) == 1
        and not drafts[0].target.errors
        and (found := context.solve(drafts[0], seconds))
    ):
        yield offer(drafts[0].filled(found).removeprefix(f"{statement} := "))


def _proves(context: Context, negation: Site, term: str, heartbeats: int) -> bool:
    """A try within the job's budget, which a verdict does not keep to.

    Lean can take for ever to evaluate a statement, or seconds to give a numeral a wrong type.
    """
    if (goal := negation.statement(context.lean)) is None:
        return False
    try:
        return context.lean.tactic(goal, f"exact {term}", heartbeats, _timeout(context)).closes
    except WorkerTimeout:
        if not context.lean.is_warm:
            raise
        return False


def _negated(context: Context, goal: wire.Goal) -> tuple[str, Site] | None:
    """The plainest declaration that Lean reads back as exactly the goal's negation."""
    negation = context.lean.negation(goal)
    name = _fresh_name(context.site)
    for text in dict.fromkeys(negation.texts):
        for keyword in ("theorem", "def"):
            statement = f"{keyword} {name} :\n    " + text.replace("\n", "\n    ")
            drafts = context.site.drafted(context.lean, with_holes([statement]))
            stated = [list(d.target.fingerprints.values()) for d in drafts if not d.target.errors]
            if stated == [[negation.fingerprints[keyword]]]:
                return statement, drafts[0]
    return None


def _fresh_name(site: Site) -> str:
    last = (site.target.name or "").rpartition(".")[2]
    name, taken = f"not_{last if last.isidentifier() else 'statement'}", words(site.source.text)
    while name in taken:
        name += "'"
    return name

"""Showing that a statement is false: find a counterexample, then prove the negation with it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from sorryless.evaluate.formulas import Clause, clause_of
from sorryless.evaluate.rationals import counterexamples
from sorryless.evaluate.tester import Evaluation
from sorryless.judge.disproof import Disproof
from sorryless.lean import programs, wire
from sorryless.lean.connection import WorkerTimeout
from sorryless.prover.context import Context, Offer, Refutation, Suspicion, Untestable
from sorryless.prover.rules.rule import AMPLE, QUICK
from sorryless.prover.script.proof import words
from sorryless.source.site import Site, with_holes

_PROBE_TESTS = 400
_HUNT_TESTS = 10**7
_PROVING_SECONDS = 3
_PLAUSIBLE_SECONDS = 4
_BLIND_SECONDS = 0.4
_UNFOLDINGS = 3
_LEAST_TIMEOUT = 0.5

# Lean cannot be interrupted in the middle of a huge number, and a kill takes this long.
_SECONDS_TO_KILL = 1.5


@dataclass(frozen=True)
class Witness:
    """Arguments for the statement's binders, with None for a hypothesis that needs a proof."""

    arguments: tuple[str | None, ...]
    description: str | None
    is_typed: bool = True
    """False if the values were chosen without their types in view."""


def refutation(context: Context) -> Iterator[Offer]:
    """The strategy. It ends without a word if Lean is too slow for its budget."""
    with suppress(WorkerTimeout):
        yield from _tested(context)


def _tested(context: Context) -> Iterator[Offer]:
    lean, site, tester = context.lean, context.site, context.tester
    statement = site.statement(lean)
    goals: list[tuple[wire.Goal, wire.Hole | None]] = [(statement, None)] if statement else []
    goals += [(goal, hole) for hole in site.target.holes for goal in site.goals(lean, hole)]
    evaluations: dict[Clause, Evaluation] = {}
    for goal, hole in goals:
        formula = tester.formula(goal, context.budget.remaining)
        if formula is None or (clause := clause_of(formula.clause)) in evaluations:
            continue
        evaluations[clause] = found = tester.test(
            clause,
            _PROBE_TESTS if context.effort == 1 or hole else _HUNT_TESTS,
            seed=context.effort,
            go_on=lambda: context.budget.remaining > 0,
        )
        if found.counterexample is not None:
            yield from _from_counterexample(context, goal, hole, formula.clause, found)
            return
        if context.budget.remaining < -_LEAST_TIMEOUT:
            return
    if tester.has_timed_out or any(found.passed for found in evaluations.values()):
        return
    is_costly = any(found.is_costly for found in evaluations.values())
    if is_costly and context.budget.remaining < _SECONDS_TO_KILL:
        return
    if statement:
        yield from _without_tests(context, statement)
    if context.budget.remaining > 0:  # Otherwise a job with more time may do better.
        yield Untestable()


def _timeout(context: Context) -> float:
    return max(context.budget.remaining / 4, _LEAST_TIMEOUT)


def _from_counterexample(
    context: Context,
    goal: wire.Goal,
    hole: wire.Hole | None,
    clause: programs.Quantified,
    found: Evaluation,
) -> Iterator[Offer]:
    """A guess is worth a short try at the negation, and is no evidence if that fails."""
    if not found.is_guess:
        context.budget.extend()
    witness = tested_witness(context, clause, found.counterexample or ())
    yield from _disproofs(context, goal, hole, witness)
    if not found.is_guess:
        where = f"the hole on line {hole.line}" if hole else "it"
        values = f" for {witness.description}" if witness.description else ""
        yield Suspicion(f"tests suggest that {where} is false{values}")


def tested_witness(
    context: Context, clause: programs.Quantified, values: tuple[object, ...]
) -> Witness:
    arguments: list[str | None] = []
    shown, remaining = [], iter(values)
    for binder in clause.binders:
        if binder.sort is None:
            arguments.append(binder.fixed)
            if binder.fixed not in (None, "inferInstance"):
                shown.append(f"{binder.name} = {binder.fixed}")
            continue
        value = next(remaining)
        arguments.append(context.tester.values.text(binder.sort, value, is_argument=True))
        shown.append(f"{binder.name} = {context.tester.values.text(binder.sort, value)}")
    return Witness(tuple(arguments), ", ".join(shown) or None)


def _without_tests(context: Context, statement: wire.Goal) -> Iterator[Offer]:
    """Fractions, and then Plausible, stand in for types that we cannot run.

    Failing those, search may see a way.
    """
    binders = context.lean.binders(statement)
    fractions = counterexamples(_unfolded(context, statement), lambda: context.budget.remaining > 0)
    if values := next(fractions, None):
        context.budget.extend()
        yield from _disproofs(context, statement, None, _named_witness(binders, values, "Rat"))
    found = _plausible(context, statement)
    guesses = [dict.fromkeys(binders, guess) for guess in ("0", "1")]
    for values in [found] if found or not binders else guesses:
        if context.budget.remaining > 0 or found:
            witness = _named_witness(binders, values, "Int")
            yield from _disproofs(context, statement, None, witness, is_likely=bool(found))


def _unfolded(context: Context, statement: wire.Goal) -> wire.Term:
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
    return view.target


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


def _named_witness(binders: Mapping[str, str], values: Mapping[str, str], type_: str) -> Witness:
    fixed = {"proof": None, "instance": "inferInstance", "type": type_}
    data = {name: values.get(name, "default") for name in binders if binders[name] not in fixed}
    arguments = tuple(fixed[binders[n]] if n not in data else f"({data[n]})" for n in binders)
    description = ", ".join(f"{name} = {value}" for name, value in data.items())
    return Witness(arguments, description or None, is_typed=False)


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
    arguments = list(witness.arguments)
    while arguments and arguments[-1] is None:
        arguments.pop()  # Left as premises, they are decided together with the conclusion.

    def proof(tactic: str) -> str:
        applied = " ".join(["@h", *(argument or f"(by {tactic})" for argument in arguments)])
        return f"fun h =>\n  absurd ({applied}) (by {tactic})"

    if not (witness.is_typed or _proves(context, negation, proof("sorry"), AMPLE)):
        return
    if _proves(context, negation, decided := proof("decide +kernel"), heartbeats=0):
        yield Refutation(goal, Disproof(statement, decided, witness.description), hole)
    drafts = context.site.drafted(context.lean, f"{statement} := {proof('sorry')}")
    seconds = _PROVING_SECONDS * context.effort if is_likely else _BLIND_SECONDS
    if (
        len(drafts) == 1
        and not drafts[0].target.errors
        and (found := context.solve(drafts[0], seconds))
    ):
        body = drafts[0].filled(found).removeprefix(f"{statement} := ")
        yield Refutation(goal, Disproof(statement, body, witness.description), hole)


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

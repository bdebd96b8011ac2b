"""From proofs of a target's goals to fills for its holes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from sorryless.lean.connection import WorkerFault
from sorryless.lean.wire import Goal, Hole, ProofStep, ProofSteps
from sorryless.prover.context import Context
from sorryless.prover.rules.rule import PATIENT
from sorryless.prover.script.polish import Polisher
from sorryless.prover.script.proof import Proof, Tactic
from sorryless.prover.script.sketching import headway
from sorryless.prover.search.runner import GoalsLost, OutOfTime, TacticRunner
from sorryless.prover.search.search import Search
from sorryless.prover.trace import use_of
from sorryless.source.layout import case_by_case, layouts
from sorryless.source.proposal import Proposal

T = TypeVar("T")
Solver = Callable[[TacticRunner, Goal], Search]
"""Returns the search that has proved the goal, or else the one to make a sketch from."""

_MOST_RESTARTS = 3
_SKETCHING_SHARE = 0.05
# Most holes are easy and leave their time to the next, so each may take more than an even share.
_LEAD = 1.5

# Polishing may overrun the budget by a little, since a found proof that is left untidy is worth
# less to the user than the moment that it would save.
_POLISH_OVERRUN_SECONDS = 0.5


def restarting(context: Context, attempt: Callable[[TacticRunner], list[T]]) -> list[T]:
    """Starts over when the worker is lost, and remembers which tactics failed."""
    target = context.site.target
    failures = context.notebook.failures[target.command, target.label]
    banned = context.premises.allowed.banned
    runner = TacticRunner(context.lean, context.budget, context.effort, failures, banned)
    for _ in range(_MOST_RESTARTS + 1):
        runner.reserve = 0.0
        try:
            return attempt(runner)
        except OutOfTime:
            return []
        except GoalsLost:
            runner.forget_goals()
        except WorkerFault:  # A tactic that runs ahead can end the worker during any request.
            if context.lean.is_warm or not runner.expected:
                raise
            runner.forget_goals()
    raise WorkerFault("Lean keeps exiting")


def fill_holes(context: Context, runner: TacticRunner, solve: Solver) -> list[Proposal]:
    """One proof in several layouts, the neatest first. It is partial if some holes have none."""
    holes = context.site.target.holes
    if any(hole.is_witness for hole in holes):
        return []
    if context.wants_headway:
        runner.reserve = max(runner.reserve, min(_SKETCHING_SHARE * runner.budget.seconds, 1.0))
    searches = _searches(context, runner, solve)
    solved = [hole for hole, own in searches.items() if own[-1].root.proof]
    if not (is_partial := len(solved) < len(holes)):
        context.budget.extend()
    runner.reserve = _for_verdict(runner) - _POLISH_OVERRUN_SECONDS
    if is_partial and not context.keeps_parts:
        solved = []
    choices = [_lay_out(context, runner, h, searches[h]) if h in solved else [""] for h in holes]
    proposals = [
        Proposal(
            tuple(fills[min(rank, len(fills) - 1)] for fills in choices), is_partial=is_partial
        )
        for rank in range(max(map(len, choices)) if solved else 0)
    ]
    # A hole that is solved only by lemmas that are still open has an outline too.
    if stuck := {hole: own[-1] for hole, own in searches.items() if own[-1].outline}:
        goals = (goal for s in stuck.values() if s.outline for goal in s.outline.open_goals())
        context.stuck_on = next((goal.text for goal in goals), None)
    if stuck and context.wants_headway:
        fills = ["" if h in stuck else own[0] for h, own in zip(holes, choices, strict=True)]
        alone = {hole: search for hole, search in stuck.items() if len(set(hole.goals)) == 1}
        runner.reserve = 0.0
        done = {s.root.goal.key for own in searches.values() for s in own if not s.outline}
        context.headway = headway(context, fills, alone, done)
    return proposals


def _searches(context: Context, runner: TacticRunner, solve: Solver) -> dict[Hole, list[Search]]:
    """For each hole that was reached, the searches of its goals up to the first that has failed.

    Each hole first has a share of the time, so that a hard one does not starve those after it.
    """
    found: dict[Hole, list[Search]] = {}
    waiting, reserve = [*context.site.target.holes], runner.reserve
    for turn in range(2 if waiting[1:] else 1):
        for left, hole in zip(range(len(waiting), 0, -1), waiting, strict=True):
            if (seconds := runner.budget.remaining - reserve) <= 0:
                return found
            runner.reserve = reserve + seconds * (0 if turn else max(0, 1 - _LEAD / left))
            with suppress(OutOfTime):
                found[hole] = _of_goals(context, runner, hole, solve)
            runner.reserve = reserve
            is_lost = hole in found and found[hole][-1].is_over and not found[hole][-1].root.proof
            if is_lost and not context.keeps_parts:
                return found
        waiting = [hole for hole in waiting if hole not in found or not found[hole][-1].is_over]
    return found


def _of_goals(context: Context, runner: TacticRunner, hole: Hole, solve: Solver) -> list[Search]:
    searches = []
    # A tactic that backtracks can run into the same hole with the same goal twice.
    for goal in {goal.key: goal for goal in context.site.goals(context.lean, hole)}.values():
        searches.append(solve(runner, goal))
        if searches[-1].root.proof is None:
            break
    return searches


def _for_verdict(runner: TacticRunner) -> float:
    """A verdict runs a proof's steps again, so polishing must leave the time that they took."""
    return min(runner.seconds_in_successes, runner.budget.seconds / 4)


def credit(context: Context, proof: Proof) -> None:
    """Notes in the trace which rules found the proof."""
    for step in proof.walk():
        if step.rule:
            use_of(context.trace, step.rule).is_in_proof = True


def _lay_out(context: Context, runner: TacticRunner, hole: Hole, found: list[Search]) -> list[str]:
    proofs, scripts = [], []
    for search in found:
        proof = search.root.proof
        assert proof is not None
        credit(context, proof)
        polisher = Polisher(runner, search.theory)
        proofs.append(polisher.polish(proof))
        scripts.append(polisher.script(proofs[-1]))
        _remember(context, proofs[-1], scripts[-1])
    if len(proofs) == 1:
        goal, script = proofs[0].goal, scripts[0]
        stated = [f"show {goal.target}", *script] if hole.has_unknown else script
        return layouts(context.site.source, hole, stated, has_unnamed=bool(goal.names))
    for script in _common_scripts(proofs, scripts):
        try:
            if all(runner.run(p.goal, "\n".join(script), PATIENT).closes for p in proofs):
                return layouts(context.site.source, hole, script)
        except OutOfTime:
            break
    return [case_by_case(context.site.source, hole, scripts)]


def _remember(context: Context, proof: Proof, script: list[str]) -> None:
    """The targets below may learn from it. A proof of one word has nothing to teach."""
    if proof.children or " " in proof.line:
        target = context.site.target
        steps = (
            ProofStep(
                goal=context.lean.features(step.goal),
                tactic=step.line,
                ending="\n".join(script) if step is proof else None if step.children else step.line,
            )
            for step in proof.walk()
        )
        found = ProofSteps(name=target.label, command=target.command, steps=tuple(steps))
        context.notebook.steps[target.command, target.label] = found


def _common_scripts(proofs: list[Proof], scripts: list[list[str]]) -> Iterator[list[str]]:
    """Scripts that may close every goal of a hole under `<;>`."""
    yield from sorted(scripts, key=len)
    lemmas = dict.fromkeys(
        lemma
        for proof in proofs
        for step in proof.walk()
        for tactic in (step.tactic, *step.then)
        for lemma in tactic.lemmas
    )
    for head in ("simp_all", "grind"):
        yield [str(Tactic(head, tuple(lemmas)))]

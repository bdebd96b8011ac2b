"""From proofs of a target's goals to fills for its holes."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from sorryless.lean.connection import WorkerFault
from sorryless.lean.wire import Goal, Hole, ProofStep, ProofSteps
from sorryless.prover.context import Context
from sorryless.prover.rules.rule import PATIENT
from sorryless.prover.script.polish import Polisher
from sorryless.prover.script.proof import Proof, Tactic
from sorryless.prover.search.runner import GoalsLost, OutOfTime, TacticRunner
from sorryless.prover.search.theory import Theory
from sorryless.prover.trace import use_of
from sorryless.source.layout import case_by_case, layouts
from sorryless.source.proposal import Proposal

T = TypeVar("T")
Solved = tuple[Proof, Theory]

_MOST_RESTARTS = 3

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
        except GoalsLost:
            continue
        except OutOfTime:
            return []
    raise WorkerFault("Lean keeps exiting")


def fill_holes(
    context: Context, runner: TacticRunner, solve: Callable[[TacticRunner, Goal], Solved | None]
) -> list[Proposal]:
    """One proof in several layouts, the neatest first. Empty unless every hole has a proof."""
    site = context.site
    found: list[list[Solved]] = []
    if any(hole.is_witness for hole in site.target.holes):
        return []
    for hole in site.target.holes:
        found.append([])
        goals = site.goals(context.lean, hole)
        # A tactic that backtracks can run into the same hole with the same goal twice.
        for goal in {goal.key: goal for goal in goals}.values():
            if (solved := solve(runner, goal)) is None:
                return []
            found[-1].append(solved)
    context.budget.extend()
    runner.reserve = _for_verdict(runner) - _POLISH_OVERRUN_SECONDS
    holes = zip(site.target.holes, found, strict=True)
    choices = [_lay_out(context, runner, hole, proofs) for hole, proofs in holes]
    return [
        Proposal(fills=tuple(fills[min(rank, len(fills) - 1)] for fills in choices))
        for rank in range(max(map(len, choices), default=0))
    ]


def _for_verdict(runner: TacticRunner) -> float:
    """A verdict runs a proof's steps again, so polishing must leave the time that they took."""
    return min(runner.seconds_in_successes, runner.budget.seconds / 4)


def credit(context: Context, proof: Proof) -> None:
    """Notes in the trace which rules found the proof."""
    for step in proof.walk():
        if step.rule:
            use_of(context.trace, step.rule).is_in_proof = True


def _lay_out(context: Context, runner: TacticRunner, hole: Hole, found: list[Solved]) -> list[str]:
    proofs, scripts = [], []
    for proof, theory in found:
        credit(context, proof)
        polisher = Polisher(runner, theory)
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

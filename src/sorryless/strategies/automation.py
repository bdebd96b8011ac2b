"""The built-in prover: search for each hole, polish, and fit the scripts into the file."""

from collections.abc import Iterator

from sorryless.lean.connection import WorkerFault
from sorryless.lean.wire import Goal, Hole
from sorryless.source.proposal import Proposal
from sorryless.strategies.closers import PATIENT
from sorryless.strategies.context import Context
from sorryless.strategies.layout import case_by_case, layouts
from sorryless.strategies.polish import Polisher
from sorryless.strategies.runner import GoalsLost, OutOfTime, Runner
from sorryless.strategies.script import Proof, Tactic
from sorryless.strategies.search import Search
from sorryless.strategies.theory import Theory

_MOST_RESTARTS = 3

# Polishing may overrun the budget by a little, since a found proof that is left untidy is worth
# less to the user than the moment that it would save.
_POLISH_OVERRUN_SECONDS = 1.0


def automation(context: Context) -> Iterator[Proposal]:
    if context.hint:
        yield Proposal(fills=tuple(_as_fill(context.hint, h) for h in context.site.target.holes))
    runner = Runner(context.lean, context.budget, context.effort)
    for _ in range(_MOST_RESTARTS + 1):
        try:
            choices = _fills(context, runner)
        except GoalsLost:
            continue
        except OutOfTime:
            return
        for rank in range(max(map(len, choices), default=0)):
            yield Proposal(fills=tuple(fills[min(rank, len(fills) - 1)] for fills in choices))
        return
    raise WorkerFault("Lean keeps exiting")


def _as_fill(hint: str, hole: Hole) -> str:
    """The user's answer may be a proof. If it is not, the judge says so and search goes on."""
    script = hint.strip().removeprefix("by ").replace("\n", "\n" + " " * hole.column)
    return script if hole.is_tactic else f"by {script}"


def _fills(context: Context, runner: Runner) -> list[list[str]]:
    """For each hole, its fill in several layouts. Empty unless every hole has a proof."""
    site = context.site
    found: list[list[tuple[Proof, Theory]]] = []
    for hole in site.target.holes:
        found.append([])
        with context.lean.drafting(site.draft):
            goals = context.lean.goals(site.target, hole)
        # A tactic that backtracks can run into the same hole with the same goal twice.
        for goal in {goal.text: goal for goal in goals}.values():
            theory = Theory(context, runner, goal)
            if (proof := _search(context, runner, theory, goal)) is None:
                return []
            found[-1].append((proof, theory))
    context.budget.extend()
    runner.reserve = -_POLISH_OVERRUN_SECONDS
    holes = zip(site.target.holes, found, strict=True)
    return [_lay_out(context, runner, hole, proofs) for hole, proofs in holes]


def _search(context: Context, runner: Runner, theory: Theory, goal: Goal) -> Proof | None:
    search, proof = Search(runner, theory, goal), None
    try:
        proof = search.run()
    finally:
        if proof is None:
            context.stuck(search.stuck_goal().text)
    return proof


def _lay_out(
    context: Context, runner: Runner, hole: Hole, found: list[tuple[Proof, Theory]]
) -> list[str]:
    proofs, scripts = [], []
    for proof, theory in found:
        polisher = Polisher(runner, theory)
        proofs.append(polisher.polish(proof))
        scripts.append(polisher.script(proofs[-1]))
    if len(proofs) == 1:
        return layouts(context.site.source, hole, scripts[0])
    for script in _common_scripts(proofs, scripts):
        try:
            if all(runner.run(p.goal, "\n".join(script), PATIENT).closes for p in proofs):
                return layouts(context.site.source, hole, script)
        except OutOfTime:
            break
    return [case_by_case(context.site.source, hole, scripts)]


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

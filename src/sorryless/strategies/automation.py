"""The built-in prover: search for each hole, polish, and fit the scripts into the file."""

from collections.abc import Iterator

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

# Search leaves this share of the budget for polishing. Polishing may overrun by a little, since a
# found proof that is left untidy is worth less to the user than the moment that it would save.
_POLISH_SHARE = 0.1
_POLISH_OVERRUN_SECONDS = 1.0


def automation(context: Context) -> Iterator[Proposal]:
    runner = Runner(context.lean, context.budget)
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


def _fills(context: Context, runner: Runner) -> list[list[str]]:
    """For each hole, its fill in several layouts. Empty unless every hole has a proof."""
    runner.reserve = _POLISH_SHARE * context.budget.seconds
    found: list[list[tuple[Proof, Theory]]] = []
    for hole in context.target.holes:
        found.append([])
        # A tactic that backtracks can run into the same hole with the same goal twice.
        for goal in {g.text: g for g in context.lean.goals(context.target, hole)}.values():
            theory = Theory(context, runner, goal)
            if (proof := _search(context, runner, theory, goal)) is None:
                return []
            found[-1].append((proof, theory))
    runner.reserve = -_POLISH_OVERRUN_SECONDS
    holes = zip(context.target.holes, found, strict=True)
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
        return layouts(context.source, hole, scripts[0])
    for script in _common_scripts(proofs, scripts):
        try:
            if all(runner.run(p.goal, "\n".join(script), PATIENT).closes for p in proofs):
                return layouts(context.source, hole, script)
        except OutOfTime:
            break
    return [case_by_case(context.source, hole, scripts)]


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

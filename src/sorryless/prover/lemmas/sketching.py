"""The strategy: run the inventor, and offer its proof as a split with only the lemmas it uses."""

import graphlib
from collections.abc import Iterator

from sorryless.lean.wire import Goal
from sorryless.prover.context import Context, Offer, Sketch
from sorryless.prover.lemmas.agenda import Problem
from sorryless.prover.lemmas.inventor import Inventor
from sorryless.prover.script.filling import Solved, fill_holes, restarting, search_with
from sorryless.prover.script.polish import Polisher
from sorryless.prover.script.proof import Proof, words
from sorryless.prover.search.runner import OutOfTime, Runner
from sorryless.source.layout import below_by, theorem_head
from sorryless.source.proposal import Proposal
from sorryless.source.site import with_holes

# Polishing, the door and the verdicts are paid for after the search.
_FINISHING_SHARE = 0.05
_FINISHING_SECONDS = 3.0


def invention(context: Context) -> Iterator[Offer]:
    yield from restarting(context, lambda runner: _offers(context, runner))


def _offers(context: Context, runner: Runner) -> list[Offer]:
    lean, site = context.lean, context.site
    scope = site.statement(lean) or site.goals(lean, site.target.holes[0])[0]
    inventor = Inventor(context, runner, scope)
    runner.reserve = min(_FINISHING_SHARE * context.budget.seconds, _FINISHING_SECONDS)

    def finish() -> Proof | None:
        try:
            return inventor.finish() or inventor.with_open_lemmas()
        except OutOfTime:
            return inventor.with_open_lemmas()

    def solve(goal: Goal) -> Solved | None:
        return search_with(context, inventor.begin(goal), finish)

    proposals = fill_holes(context, runner, solve)
    proofs: dict[str, str | None] = {}
    uses: dict[str, list[str]] = {}
    pending = _lemmas_in("\n".join(proposals[0].fills), inventor) if proposals else []
    for name in pending:
        if name not in proofs:
            proofs[name] = _script(runner, inventor.lemmas[name])
            uses[name] = _lemmas_in(proofs[name] or "", inventor)
            pending += uses[name]
    if not proofs:
        return [*proposals]
    order = list(graphlib.TopologicalSorter(uses).static_order())
    statements = _statements(context, [inventor.lemmas[name] for name in order])
    fills = tuple(Proposal(fills=(text,)) if (text := proofs[name]) else None for name in order)
    return [Sketch(statements, proposals[0], fills, tuple(proposals[1:]))]


def _lemmas_in(script: str, inventor: Inventor) -> list[str]:
    named = words(script)
    return [name for name in inventor.lemmas if name in named]


def _script(runner: Runner, lemma: Problem) -> str | None:
    if lemma.proof is None or lemma.search is None:
        return None
    polisher = Polisher(runner, lemma.search.theory)
    return below_by(polisher.script(polisher.polish(lemma.proof)))


def _statements(context: Context, lemmas: list[Problem]) -> tuple[str, ...]:
    return tuple(_statement(context, lemma.name, lemma.goal) for lemma in lemmas if lemma.goal)


def _statement(context: Context, name: str, goal: Goal) -> str:
    """The plainest text that Lean reads back as the lemma, or else that it reads at all."""
    signature, readable = context.lean.signature(goal), []
    for text in dict.fromkeys(signature.texts):
        statement = theorem_head(name, text)
        drafts = context.site.drafted(context.lean, with_holes([statement]))
        stated = [list(d.target.fingerprints.values()) for d in drafts if not d.target.errors]
        if stated == [list(signature.fingerprints.values())]:
            return statement
        readable += [statement] * len(stated)
    return readable[0] if readable else statement

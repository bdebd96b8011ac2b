"""The strategies that search for a proof. Each is a set of rules and of lemma sources."""

import graphlib
from collections.abc import Iterator
from contextlib import suppress

from sorryless.lean.wire import Goal
from sorryless.prover.context import Breadth, Context, Offer, Sketch
from sorryless.prover.data_holes import with_witness
from sorryless.prover.hints import following_hint
from sorryless.prover.lemmas import SOURCES
from sorryless.prover.lemmas.inventor import Inventor
from sorryless.prover.rules import AT_A_GLANCE, BY_ALGEBRA, BY_LIBRARY, BY_STRUCTURE
from sorryless.prover.rules.loops import LIBRARY_LOOPS
from sorryless.prover.rules.rule import AMPLE
from sorryless.prover.script.filling import credit, fill_holes, restarting
from sorryless.prover.script.polish import Polisher
from sorryless.prover.script.proof import Proof, words
from sorryless.prover.search.helpers import Helpers
from sorryless.prover.search.outline import furthest
from sorryless.prover.search.runner import OutOfTime, TacticRunner
from sorryless.prover.search.search import Search
from sorryless.prover.search.theory import Theory
from sorryless.prover.search.turns import Contender, first_to_prove
from sorryless.prover.trace import use_of
from sorryless.source.layout import below_by, theorem_head
from sorryless.source.proposal import Proposal
from sorryless.source.site import with_holes

# The share of the time that `library` has in its turns. For a goal about the project's own
# recursion, it is as much as the project's proofs are like it, within these bounds.
_LIBRARY_SHARE = 0.8
_AMONG_RECURSIONS = 0.2, 0.6
_AMONG_LOOPS = 0.1  # Those of the library's kinds, such as `for`.
_AMONG_KNOWN = 0.5  # The project has a theorem about each loop, or each function that is named.

# Among finished proofs the lemmas mostly exist, and the first step is what is hard to choose.
# Elsewhere search keeps to its first choice, whose stuck goals are what lemmas are made from.
_IMPATIENCE = 0.1

# With Mathlib, a goal about numbers gives this part of the share of `library` to algebra. It is
# less where the project has finished proofs of like statements, or the goal is about its programs.
_ALGEBRA_SHARE, _AMONG_PRECEDENTS, _AMONG_DEFINITIONS = 0.75, 0.25, 0.15
_NUMBERS = {"Nat", "Int", "Rat", "Real", "NNReal", "Complex", "ZMod", "HMul.hMul", "HPow.hPow"}

# `invention` leaves this much for polishing, and for the checks and verdicts on its lemmas.
_FINISHING_SHARE = 0.05
_FINISHING_SECONDS = 3.0


def automation(context: Context) -> Iterator[Proposal]:
    """Search by the goal's structure, with the lemmas that exist already."""
    if context.hint:
        yield from following_hint(context, context.hint)
    if witness := next((hole for hole in context.site.target.holes if hole.is_witness), None):
        yield from restarting(context, lambda runner: with_witness(context, runner, witness))

    def solve(runner: TacticRunner, goal: Goal) -> Search:
        rules = AT_A_GLANCE if context.breadth is Breadth.GLANCE else BY_STRUCTURE
        return _solved(Contender(Search(Theory(context, runner, goal, []), rules)))

    yield from restarting(context, lambda runner: fill_holes(context, runner, solve))


def library(context: Context) -> Iterator[Proposal]:
    """Search with more moves, from the theorems in scope and from the project's proofs."""

    def solve(runner: TacticRunner, goal: Goal) -> Search:
        return _solved(Contender(Search(Theory(context, runner, goal, []), BY_LIBRARY)))

    yield from restarting(context, lambda runner: fill_holes(context, runner, solve))


def invention(context: Context) -> Iterator[Offer]:
    """Search that conjectures lemmas. It offers a split with only those that its proof uses."""

    def attempt(runner: TacticRunner) -> list[Offer]:
        with context.tester.timed_by(runner.remaining):
            return _invent(context, runner)

    yield from restarting(context, attempt)


def _solved(own: Contender) -> Search:
    """Runs a search, in turns with `library` if the job has that too."""
    theory, contenders = own.search.theory, [own]
    context = theory.context
    if context.breadth is Breadth.WITH_LIBRARY:
        plain = theory.without_lemmas()
        if share := _library_share(plain):
            own.share = 1 - share
            if plain.precedents:
                own.search.impatience = _IMPATIENCE
            contenders.insert(0, Contender(Search(plain, BY_LIBRARY), share))
            contenders[0].search.proved = own.search.proved
    for general in [other for other in contenders if other.search.rules is BY_LIBRARY]:
        if share := general.share * _algebra_share(general.search.theory):
            general.share -= share
            contenders.insert(0, Contender(Search(general.search.theory, BY_ALGEBRA), share))
    winner = None
    with suppress(OutOfTime):
        winner = first_to_prove(contenders)
    theory.runner.rest()
    if winner is None:
        unstated = {lemma.constant.name for lemma in theory.invented}
        unstated.update(
            *(theory.helpers.written, theory.helpers.searched) if theory.helpers else ()
        )
        own.search.outline = furthest(own.search.root, unstated)
        return own.search
    if winner.rules is BY_LIBRARY:
        context.tries += winner.root.tries()
    return winner


def _library_share(theory: Theory) -> float:
    view = theory.view(theory.goal)
    own = theory.definitions(view) + theory.predicates(view)
    holders = {constant.name for constant in own if LIBRARY_LOOPS.intersection(constant.calls)}
    if not (holders or any(constant.is_recursive for constant in own)):
        return _LIBRARY_SHARE
    spoken_of = {name for premise in theory.project for name in premise.calls}
    stated = {constant.name for constant in theory.definitions(view, depth=1)}
    if (holders and holders <= spoken_of) or (theory.precedents and stated <= spoken_of):
        return _AMONG_KNOWN
    learned = theory.learned(theory.goal)
    likeness = max([0, *learned.steps.values(), *learned.endings.values()])
    least, most = _AMONG_RECURSIONS
    if likeness < least and not theory.precedents:
        return 0
    return _AMONG_LOOPS if holders else min(max(least, likeness), most)


def _algebra_share(theory: Theory) -> float:
    view = theory.view(theory.goal)
    if _NUMBERS.isdisjoint(view.symbols) or not {"norm_num", "linarith"} <= {*theory.tactics}:
        return 0
    if theory.definitions(view, depth=1) and "Real" not in view.symbols:
        return _AMONG_DEFINITIONS
    return _AMONG_PRECEDENTS if theory.precedents else _ALGEBRA_SHARE


def _invent(context: Context, runner: TacticRunner) -> list[Offer]:
    lean, site = context.lean, context.site
    scope = site.statement(lean) or site.goals(lean, site.target.holes[0])[0]
    theory = Theory(context, runner, scope, [], helpers := Helpers(context, scope))
    inventor = Inventor(theory, BY_STRUCTURE, SOURCES)
    runner.reserve = min(_FINISHING_SHARE * context.budget.seconds, _FINISHING_SECONDS)

    def solve(_: TacticRunner, goal: Goal) -> Search:
        own = Contender(inventor.begin(goal))
        own.work = lambda: inventor.work(own.share * context.budget.seconds)
        if (search := _solved(own)).root.proof is None:
            inventor.grant_open_lemmas()
        return search

    proposals = fill_holes(context, runner, solve)

    def lemmas_in(script: str) -> list[str]:
        named = words(script)
        return [n for n in (*helpers.written, *helpers.searched, *inventor.lemmas) if n in named]

    def text_of(name: str) -> tuple[str, str | None]:
        """A lemma's statement, and its proof if it has one."""
        if name in helpers.written:
            statement, script = helpers.written[name]
            return statement, below_by(script.split("\n"))
        if helper := helpers.searched.get(name):
            own, proof = theory.about(helper.goal), helper.proof
        else:
            lemma = inventor.lemmas[name]
            assert lemma.search is not None
            own, proof = lemma.search.theory, lemma.proof
            use_of(context.trace, lemma.source).is_in_proof |= proof is not None
        return _statement(context, name, own.goal), _script(own, proof) if proof else None

    if not proposals or not (pending := lemmas_in("\n".join(proposals[0].fills))):
        return [*proposals]
    texts: dict[str, tuple[str, str | None]] = {}
    uses: dict[str, list[str]] = {}
    for name in pending:
        if name not in texts:
            texts[name] = text_of(name)
            uses[name] = lemmas_in(texts[name][1] or "")
            pending += uses[name]
    ordered = [texts[name] for name in graphlib.TopologicalSorter(uses).static_order()]
    fills = tuple(Proposal(fills=(script,)) if script else None for _, script in ordered)
    if None in fills:
        for use in context.trace.values():
            use.is_in_proof = False
    return [Sketch(tuple(head for head, _ in ordered), proposals[0], fills, tuple(proposals[1:]))]


def _script(theory: Theory, proof: Proof) -> str:
    credit(theory.context, proof)
    polisher = Polisher(theory.runner, theory)
    return below_by(polisher.script(polisher.polish(proof)))


def _statement(context: Context, name: str, goal: Goal) -> str:
    """The plainest text that Lean reads back as the lemma, or else that it reads at all."""
    lean, readable = context.lean, []
    for text in dict.fromkeys(lean.signature(goal)):
        statement = theorem_head(name, text)
        drafts = context.site.drafted(lean, with_holes([statement]))
        if len(drafts) == 1 and not drafts[0].target.errors and (read := drafts[0].statement(lean)):
            if lean.tactic(read, f"with_reducible_and_instances exact @{name}", AMPLE, 10).closes:
                return statement
            readable.append(statement)
    return readable[0] if readable else statement

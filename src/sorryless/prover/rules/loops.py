"""Rules for a goal about a loop: bring it into view, find its invariant, and take one turn."""

from collections.abc import Iterator
from itertools import islice

from sorryless.lean.loops import loops_in
from sorryless.lean.wire import Constant, Term
from sorryless.prover.loops.steps import LoopSteps
from sorryless.prover.rules.rule import AMPLE, PATIENT, Move, OpenGoal, Phase, Rule, RuleList, Trait
from sorryless.prover.rules.views import views_for_invariants
from sorryless.prover.script.proof import Tactic, written
from sorryless.prover.search.helpers import HelpedStep

LIBRARY_LOOPS = {"List.foldl", "Array.foldl", "ForIn.forIn", "ForIn'.forIn'"}
_IN_ID = ("Id.run_bind", "Id.run_pure", "Id.run_map")

# By a symbol of the goal, the equations that make its loop one over a list.
_OVER_LISTS = {
    "Array.foldl": ("← Array.foldl_toList",),
    "Array": ("↓← Array.forIn_toList",),
    "String": ("↓String.forIn_eq_forIn_toList",),
    "Std.HashMap": ("↓Std.HashMap.forIn_eq_forIn_toList",),
    "Std.HashSet": ("↓Std.HashSet.forIn_eq_forIn_toList",),
    "Std.Legacy.Range": ("Std.Legacy.Range.forIn'_eq_forIn'_range'", "Std.Legacy.Range.size"),
    **{f"Std.{r}": (f"Std.{r}.forIn'_eq_forIn'_toList",) for r in ("Rco", "Rcc", "Rio", "Ric")},
}
_MOST_LOOPS = 3
_MOST_ATTEMPTS = 6

RULES = RuleList()


@RULES.add(Phase.SAFE, Trait.COMMITS)
def expose_loop(goal: OpenGoal) -> Iterator[Move]:
    """Unfolds the functions that hold a loop, and leaves the specification folded."""
    if goal.theory.helpers is None or goal.is_turn:
        return
    direct = goal.theory.definitions(goal.view, depth=1)
    holders = _holders(goal, [c for c in direct if not c.is_predicate])
    symbols = goal.symbols.union(*(holder.calls for holder in holders))
    lemmas = written(holders)
    if symbols & LIBRARY_LOOPS - {"List.foldl"} and (holders or not goal.place.is_obligation):
        lemmas += tuple(e for symbol, own in _OVER_LISTS.items() if symbol in symbols for e in own)
    if "Id.run" in symbols:
        lemmas += ("forIn", *_IN_ID)
    if lemmas:
        at = goal.location_of(LIBRARY_LOOPS | {holder.name for holder in holders})
        yield Move(Tactic("simp only", lemmas, at=at), AMPLE)


@RULES.add(Phase.SAFE, Trait.COMMITS)
def branch_to_loop(goal: OpenGoal) -> Iterator[Move]:
    """A loop that only one branch runs has that branch's condition to go on."""
    if _has_loop(goal) and not goal.is_turn and _is_branched(goal, goal.view.target):
        yield Move("split")


@RULES.add(Phase.UNSAFE, Trait.IS_SLOW, Trait.INDUCTS, Trait.OBLIGES, when=lambda g: _wants(g))
def loop_invariant(goal: OpenGoal) -> Iterator[Move]:
    return _next_invariants(goal)


@RULES.add(Phase.UNSAFE, Trait.IS_SLOW, Trait.INDUCTS, Trait.OBLIGES, when=lambda g: _wants(g))
def other_invariant(goal: OpenGoal) -> Iterator[Move]:
    """Tests may have passed an invariant that is too weak, or that is hard to prove."""
    return _next_invariants(goal)


OPENING = Rule(
    "open_lemma", Phase.SAFE, (Trait.INDUCTS, Trait.COMMITS, Trait.STARTS_TURN), lambda _: ()
)
"""The first step of an invariant's lemma, which comes with the lemma."""
RULES.append(OPENING)


@RULES.add(Phase.SAFE, Trait.COMMITS, Trait.ENDS_TURN)
def next_turn(goal: OpenGoal) -> Iterator[Move]:
    """What is left after the induction hypothesis is that the turn keeps the invariant."""
    if not goal.is_turn:
        return
    for fact in (fact for fact in goal.facts if fact.name.startswith("ih")):
        ghost = next((t.name for t in _binders(fact.type) if t.name.startswith("done")), None)
        passed = (f" ({ghost} := {done} ++ [{', '.join(items)}])" for done, items in _passed(goal))
        for argument in passed if ghost else [""]:
            yield Move(f"apply {fact.name}{argument} <;> clear {fact.name}", AMPLE)


@RULES.add(Phase.CLOSING)
def unroll(goal: OpenGoal) -> Iterator[Move]:
    """The kernel cannot run a `while` loop, but its equation can."""
    if not goal.view.hypotheses and "Lean.Loop.mk" in goal.symbols:
        lead = "simp only [forIn]\n" if "ForIn.forIn" in goal.symbols else ""
        yield Move(f"{lead}repeat (rw [Lean.Loop.forIn_eq_of_monadTail]; simp)", PATIENT)


def _holders(goal: OpenGoal, constants: list[Constant]) -> list[Constant]:
    """Those of the definitions that are no recursion and have a loop in them, and so on down."""
    found: list[Constant] = []
    for outer in (c for c in constants if c.kind == "definition" and not c.is_recursive):
        called = [c for c in goal.theory.constants(outer.calls) if c.in_project and c != outer]
        inner = _holders(goal, called)
        if inner or LIBRARY_LOOPS.intersection(outer.calls) or any(c.is_loop for c in called):
            found += [outer, *inner]
    return found


def _has_loop(goal: OpenGoal) -> bool:
    return goal.theory.helpers is not None and goal.has_loop


def _is_branched(goal: OpenGoal, term: Term) -> bool:
    if term.kind == "match" or term.name in ("ite", "dite"):
        test, *branches = ([goal.is_loop(t) for t in arg.walk()] for arg in term.args)
        return not any(test) and any(map(any, branches))
    return not goal.is_loop(term) and any(_is_branched(goal, arg) for arg in term.args)


def _wants(goal: OpenGoal) -> bool:
    """Cases of an ordinary induction have the same loop again, and would fare no better."""
    is_new = goal.place.has_invariant or not (goal.place.inductions or goal.place.cases)
    return (
        is_new and _has_loop(goal) and not goal.is_turn and not _is_branched(goal, goal.view.target)
    )


def _next_invariants(goal: OpenGoal) -> Iterator[Move]:
    helpers = goal.theory.helpers
    assert helpers is not None
    if goal.saved.key not in helpers.pending:
        helpers.pending[goal.saved.key] = _steps(goal)
    for step in islice(helpers.pending[goal.saved.key], 1):
        yield Move(step, PATIENT)


def _steps(goal: OpenGoal) -> Iterator[HelpedStep]:
    helpers, views = goal.theory.helpers, views_for_invariants(goal)
    assert helpers is not None
    for index, call in enumerate(loops_in(goal.theory.context.lean, goal.saved)[:_MOST_LOOPS]):
        if helpers.attempts[call.subject] < _MOST_ATTEMPTS:
            helpers.attempts[call.subject] += 1
            yield from LoopSteps(goal.saved, goal, helpers, index, call).steps(views)


def _binders(term: Term) -> Iterator[Term]:
    while term.is_binder:
        yield term
        term = term.args[1]


def _passed(goal: OpenGoal) -> Iterator[tuple[str, list[str]]]:
    """From the fact `xs = done ++ x :: y :: rest`: `done`, with the items that a turn may pass."""
    for fact in (fact.type for fact in goal.facts if fact.type.name == "Eq"):
        if (whole := fact.args[1]).name == "HAppend.hAppend" and goal.is_variable(whole.args[0]):
            rest, items = whole.args[1], []
            while rest.name == "List.cons" and goal.is_variable(rest.args[0]):
                items.append(rest.args[0].name)
                yield whole.args[0].name, [*items]
                rest = rest.args[1]
            yield whole.args[0].name, []

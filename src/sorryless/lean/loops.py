"""The worker's requests about loops, and their replies."""

from collections.abc import Sequence
from typing import Literal

from sorryless.lean.programs import App, Formula, Var
from sorryless.lean.session import Session
from sorryless.lean.wire import Goal, Wire

_Term = Var | App


class LoopCall(Wire):
    """A loop in a goal. Its `subject` is a recursion's function, or the list that it runs over."""

    kind: Literal["recursion", "fold", "for", "while"]
    subject: str
    is_in_target: bool


class Loop(Wire):
    """A loop as terms over its goal's variables and its `state`.

    The `body` gives the result, or calls `again` on the next state. `claim` is the goal, said of
    `result`. Every state meets what is `given`. A recursion down a list has `walked`: a variable
    for the part that is behind, its value, and the equation that says so. Each of the
    `candidates` has a weight and says whether it comes from the goal. It may hold only under one
    of the `guards`.
    """

    state: tuple[Var, ...]
    start: tuple[_Term, ...]
    again: Var
    body: _Term
    result: Var
    claim: _Term
    given: tuple[_Term, ...]
    walked: tuple[Var, _Term, _Term] | None
    candidates: tuple[tuple[_Term, int, bool], ...]
    guards: tuple[_Term, ...]
    numbers: tuple[_Term, ...]
    measures: tuple[_Term, ...]


class LoopFormula(Formula):
    """The clause has the loop's inputs. Its `needed` hypotheses stay, whatever the invariant."""

    loop: Loop
    needed: frozenset[str]


class LoopLemma(Wire):
    """`call` is the recursion in it. To apply it takes the `arguments`, which are by name."""

    goal: Goal
    call: str
    arguments: tuple[tuple[str, str], ...]


def loops_in(lean: Session, goal: Goal) -> list[LoopCall]:
    """Outermost first. The other requests name a loop by its place in this list."""
    return lean.ask(list[LoopCall], "loops", goal=goal.id)


def export_loop(
    lean: Session, goal: Goal, loop: int, names: Sequence[str], views: Sequence[str], timeout: float
) -> LoopFormula:
    """It may have been written in the definitions `names`. `views` are tactics that restate."""
    return lean.ask(LoopFormula, "loop", timeout, goal=goal.id, loop=loop, names=names, views=views)


def texts_of(
    lean: Session, goal: Goal, variables: Sequence[Var], terms: Sequence[object]
) -> list[str]:
    return lean.ask(list[str], "texts", goal=goal.id, variables=variables, terms=terms)


def loop_lemma(
    lean: Session, goal: Goal, loop: int, invariants: Sequence[str], scope: Goal
) -> LoopLemma:
    """The goal for every state that has the invariants, as a goal that sees what `scope` does."""
    return lean.ask(
        LoopLemma, "loop_lemma", goal=goal.id, loop=loop, invariants=invariants, scope=scope.id
    )

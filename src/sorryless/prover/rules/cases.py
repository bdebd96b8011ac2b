"""Rules that take a fact, a choice, a variable or a call apart.

Cases that a goal is waiting for are safe. But each may lead to the next without end, so only the
first few on a path count as awaited.
"""

from collections.abc import Iterator

from sorryless.lean.wire import Term
from sorryless.prover.rules.rule import NORMAL, Move, OpenGoal, Phase, RuleList, Trait
from sorryless.prover.script.proof import Form, Tactic
from sorryless.prover.search.shape import CONDITIONALS

_MOST_AWAITED = 2

RULES = RuleList()


@RULES.add(Phase.SAFE, Trait.MAKES_CASES)
def awaited_fact(goal: OpenGoal) -> Iterator[Move]:
    return (move for move, is_awaited in _of_facts(goal) if is_awaited)


@RULES.add(Phase.UNSAFE, Trait.MAKES_CASES)
def cases_on_fact(goal: OpenGoal) -> Iterator[Move]:
    return (move for move, is_awaited in _of_facts(goal) if not is_awaited)


@RULES.add(Phase.SAFE)
def awaited_split(goal: OpenGoal) -> Iterator[Move]:
    if _has_choice(goal.view.target) and goal.is_held_by_choice:
        yield Move("split")


@RULES.add(Phase.UNSAFE)
def split(goal: OpenGoal) -> Iterator[Move]:
    if _has_choice(goal.view.target) and not goal.is_held_by_choice:
        yield Move("split", is_in_fact=False)
    for fact in goal.facts:
        if _has_choice(fact.type) and not fact.type.is_binder:
            yield Move(f"split at {fact.name}", is_in_fact=True)


@RULES.add(Phase.SAFE, Trait.MAKES_CASES)
def awaited_variable(goal: OpenGoal) -> Iterator[Move]:
    return (move for move, is_awaited in _of_variables(goal) if is_awaited)


@RULES.add(Phase.UNSAFE, Trait.MAKES_CASES)
def cases_on_variable(goal: OpenGoal) -> Iterator[Move]:
    return (move for move, is_awaited in _of_variables(goal) if not is_awaited)


@RULES.add(Phase.SAFE, Trait.MAKES_CASES)
def awaited_result(goal: OpenGoal) -> Iterator[Move]:
    return (move for move, is_awaited in _of_results(goal) if is_awaited)


@RULES.add(Phase.UNSAFE, Trait.MAKES_CASES)
def cases_on_result(goal: OpenGoal) -> Iterator[Move]:
    return (move for move, is_awaited in _of_results(goal) if not is_awaited)


@RULES.add(Phase.UNSAFE)
def fun_cases(goal: OpenGoal) -> Iterator[Move]:
    for rank, (call, function) in enumerate(goal.calls):
        if function.in_project and not (function.is_recursive or function.is_predicate):
            tactic = Tactic(f"fun_cases {call.as_call}", form=Form.BINDING_CASES)
            yield Move(tactic, rank=rank, has_patterns=bool(function.matched))


def _has_choice(part: Term) -> bool:
    return any(term.kind == "match" or term.name in CONDITIONALS for term in part.walk())


def _of_facts(goal: OpenGoal) -> Iterator[tuple[Move, bool]]:
    # To open each of several witnesses first would only lead to one goal by many ways.
    first = next((fact for fact in goal.facts if fact.type.name == "Exists"), None)
    for fact, head in goal.inductive_facts():
        is_record = len(head.constructors) == 1 and not head.has_indices
        if is_record:
            is_awaited = fact is first if first else any(map(goal.is_naming, fact.type.walk()))
            is_inversion = False
        else:
            # The last of several indices is mostly a result, which many rules may give.
            is_relation = head.is_recursive and len(head.varying) > 1
            is_inversion = any(
                map(goal.is_constructor, fact.type.args[: -1 if is_relation else None])
            )
            is_awaited = is_inversion and goal.place.cases < _MOST_AWAITED
        form = Form.CASES if head.has_indices else Form.BINDING_CASES
        tactic = Tactic(f"cases {fact.name}", form=Form.OBTAIN if is_record else form)
        move = Move(
            tactic,
            is_record=is_record,
            is_inversion=is_inversion,
            has_witness=bool(first),
        )
        yield move, is_awaited


def _of_variables(goal: OpenGoal) -> Iterator[tuple[Move, bool]]:
    for name, kind, features in goal.inductive_variables:
        is_record = len(kind.constructors) == 1 and not kind.is_recursive
        if is_record and not (kind.in_project or kind.name == "Prod"):
            continue
        form = Form.CASES if kind.has_indices else Form.BINDING_CASES
        move = Move(
            Tactic(f"cases {name}", form=Form.OBTAIN if is_record else form),
            NORMAL,
            is_record=is_record,
            is_recursive=kind.is_recursive,
            is_pressing=name in goal.pressing,
            pressing_rank=goal.pressing.index(name) if name in goal.pressing else 0,
            is_compared=goal.view.target.name == "Eq"
            and any(a.name == name for a in goal.view.target.args),
            is_held=goal.is_held_by_choice,
            **features,
        )
        is_first = goal.pressing[:1] == [name] and not (is_record or goal.is_held_by_choice)
        # At the top, a recursion is better met by an induction.
        is_due = goal.place.cases < _MOST_AWAITED and goal.place.inductions + goal.place.cases > 0
        yield move, is_first and (is_due or not kind.is_recursive)


def _of_results(goal: OpenGoal) -> Iterator[tuple[Move, bool]]:
    """Cases on a call's value are awaited by a `match` or a `bind` that a fact gives a value to."""

    def awaits(term: Term, call: Term) -> bool:
        if term.kind == "match":
            return awaits(term.args[0], call)
        is_waiter = term.kind == "scrutinees" or term.name.startswith(f"{call.type}.")
        return is_waiter and term.args[:1] == (call,)

    sides = [side for fact in goal.facts if fact.type.name == "Eq" for side in fact.type.args]
    for rank, (call, _) in enumerate(goal.calls):
        has_cases = call.type in ("Option", "Bool", "Except", "Ordering")
        if has_cases and call not in goal.view.target.args:
            tactic = Tactic(f"cases {goal.fresh('h')} : {call.text}", form=Form.BINDING_CASES)
            is_matched = any(awaits(term, call) for term in goal.terms())
            move = Move(tactic, rank=rank, is_bool=call.type == "Bool", is_matched=is_matched)
            yield move, any(awaits(side, call) for side in sides)

"""Rules for induction: on a derivation, on a variable, and along the recursion of a function."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sorryless.lean.connection import WorkerRefused
from sorryless.lean.wire import Term
from sorryless.prover.rules.rule import AMPLE, NORMAL, Move, OpenGoal, Phase, RuleList, Trait
from sorryless.prover.script.proof import Form, Tactic

RULES = RuleList()


@RULES.add(Phase.UNSAFE, Trait.INDUCTS)
def induction_on_derivation(goal: OpenGoal) -> Iterator[Move]:
    for fact in (fact for fact, head in goal.inductive_facts() if head.is_recursive):
        others = goal.generalizable(fact.type)
        tactic = Tactic(f"induction {fact.name}", generalizing=others, form=Form.CASES)
        yield Move(tactic)
        # Induction needs the indices to be variables.
        fixed = [i for i in goal.varying(fact.type) if i.text and not goal.is_variable(i)]
        namings, turns = [], []
        for at, index in enumerate(fixed):
            name = goal.fresh("tuvw"[at % 4])
            namings.append(f"{goal.fresh('h' + name)} : {index.text} = {name}")
            # `simp` would rewrite a bare constant to whatever the case has made of its variable.
            if not index.args:
                turns.append(f"symm at {goal.fresh('h' + name)}")
        if namings:
            steps = [f"generalize {', '.join(namings)} at {fact.name}", *turns, tactic.head]
            yield Move(replace(tactic, head="\n".join(steps)))


@RULES.add(Phase.UNSAFE, Trait.INDUCTS)
def induction(goal: OpenGoal) -> Iterator[Move]:
    for name, kind, features in goal.inductive_variables:
        if kind.is_recursive:
            others = tuple(n for n in goal.generalizable(goal.variables[name].type) if n != name)
            form = Form.CASES if kind.has_indices else Form.BINDING_CASES
            yield Move(
                Tactic(f"induction {name}", generalizing=others, form=form), NORMAL, **features
            )


@RULES.add(Phase.UNSAFE, Trait.INDUCTS)
def fun_induction(goal: OpenGoal) -> Iterator[Move]:
    for rank, (call, function) in enumerate(goal.calls):
        matched = call.args_at(function.matched)
        if not function.is_recursive or len(_variables(goal, matched)) < len(matched):
            continue
        varying = goal.varying(call)
        names = _variables(goal, varying)
        features = {
            "rank": rank,
            "is_loop": function.in_project
            and (function.is_well_founded or not function.is_rewrite),
            "is_free": len(names) == len(varying),
            "is_fixed": not names,
            "is_structural": len(matched) == 1
            and not (function.is_well_founded or function.matched_fields),
        }
        tactic = Tactic(f"fun_induction {call.as_call}", form=Form.BINDING_CASES)
        yield Move(tactic, NORMAL, generalizes=False, **features)
        if len(names) == len(varying) > 1 and (others := goal.generalizable(call)):
            head = f"induction {', '.join(names)} using {function.written}.induct"
            tactic = Tactic(head, generalizing=others, form=Form.BINDING_CASES)
            yield Move(tactic, NORMAL, generalizes=True, **features)


@RULES.add(Phase.UNSAFE, Trait.INDUCTS, when=lambda goal: not goal.place.inductions)
def mutual_induction(goal: OpenGoal) -> Iterator[Move]:
    """Each function of the block gets the goal's claim, said of it."""
    lean, whole = goal.theory.context.lean, goal.fresh("all")
    for name in dict.fromkeys(function.name for _, function in goal.calls if function.is_mutual):
        with suppress(WorkerRefused):
            if found := lean.mutual(goal.saved, name):
                principle, claims, own = found
                claim = " ∧ ".join(f"({claim})" for claim in claims)
                part = whole + ".2" * own + (".1" if claims[own + 1 :] else "")
                rest = " <;> assumption" if goal.facts else ""
                step = f"suffices {whole} : {claim} by\n  apply {part}{rest}\napply {principle}"
                yield Move(step, AMPLE)


def _variables(goal: OpenGoal, args: list[Term]) -> list[str]:
    return list(dict.fromkeys(arg.name for arg in args if goal.is_variable(arg)))

"""From a goal about a loop to the step that proves it by an invariant."""

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from sorryless.evaluate.formulas import Var, term_to_wire
from sorryless.lean import loops
from sorryless.lean.connection import WorkerRefused
from sorryless.lean.wire import Goal
from sorryless.prover.loops.candidates import Candidate, stated
from sorryless.prover.loops.inference import Inference, Invariant
from sorryless.prover.loops.principles import PRINCIPLES
from sorryless.prover.loops.turns import Turns
from sorryless.prover.script.proof import Form, Tactic, words
from sorryless.prover.search.helpers import HelpedStep, Helpers
from sorryless.prover.search.shape import Shape

_LEAST_RUNS = 4
_HYPOTHESIS_WEIGHT = -2


class LoopSteps:
    """The steps for one of a goal's loops, which is the `index`th of `loops_in`."""

    def __init__(
        self, goal: Goal, shape: Shape, helpers: Helpers, index: int, call: loops.LoopCall
    ):
        self._goal = goal
        self._shape = shape
        self._helpers = helpers
        self._index = index
        self._call = call
        self._context = shape.theory.context

    def steps(self, views: Sequence[str]) -> Iterator[HelpedStep]:
        """The likeliest first. `views` are tactics that put the goal in a useful form."""
        theory, tester = self._shape.theory, self._context.tester
        names = [c.name for c in theory.definitions(theory.view(self._helpers.scope))]
        request = partial(loops.export_loop, tester.lean, self._goal, self._index, names, views)
        if (formula := tester.export(request, theory.runner.remaining(), self._goal)) is None:
            return
        if not formula.loop.state:
            return
        turns = Turns(tester, self._goal, formula)
        if len(turns.runs) < _LEAST_RUNS:
            return
        given = [stated(turns, term, 0) for term in formula.loop.given]
        optional: list[Candidate] = []
        for binder in formula.clause.binders:
            if binder.hypothesis:
                fact = stated(turns, binder.hypothesis.conclusion, _HYPOTHESIS_WEIGHT)
                (given if binder.name in formula.needed else optional).append(fact)
        for invariant in Inference(turns, given, optional).invariants():
            with suppress(WorkerRefused):
                is_own = self._call.kind == "recursion"
                yield (self._by_lemma if is_own else self._by_principle)(turns, invariant)

    def _by_lemma(self, turns: Turns, invariant: Invariant) -> HelpedStep:
        texts = [self._text(turns, part) for part in invariant.parts]
        lean, helpers = self._context.lean, self._helpers
        lemma = loops.loop_lemma(lean, self._goal, self._index, texts, helpers.scope)
        done = turns.loop.walked[0].name if turns.loop.walked else None
        lead = f"revert {done}; " if done in words(" ".join(texts)) else ""
        opening = Tactic(f"{lead}fun_induction {lemma.call}", form=Form.BINDING_CASES)
        stem = "_".join(re.findall(r"[^\W\d]\w*", self._call.subject)[-2:]) or "loop"
        helper = helpers.to_prove(f"{stem}_invariant", lemma.goal, opening)
        arguments = "".join(f" ({name} := {value})" for name, value in lemma.arguments)
        return HelpedStep(Tactic(f"apply {helper.name}{arguments}"), helper)

    def _by_principle(self, turns: Turns, invariant: Invariant) -> HelpedStep:
        principle, state = PRINCIPLES[self._call.kind], turns.loop.state
        name = self._helpers.proved(principle.name, principle.signature, principle.proof)
        texts = [self._text(turns, part) for part in invariant.parts]
        claim = " ∧ ".join(map(_enclosed, texts)) if texts[1:] else "".join(texts) or "True"
        index = () if invariant.measure else state[:1]
        functions = [_function(index, state[len(index) :], claim)]
        if invariant.measure:
            functions.append(_function((), state, self._text(turns, invariant.measure)))
        subject = self._call.subject
        call = principle.call.format(f"({subject})" if " " in subject else subject)
        result, fact = self._shape.fresh("r"), self._shape.fresh("hr")
        lines = (
            f"generalize {fact} : {call} = {result}{' at *' if self._shape.facts else ''}",
            f"revert {result}",
            " ".join(["refine", name, *functions, *itertools.repeat("?_", principle.goals)]),
        )
        return HelpedStep(Tactic("\n".join(lines)))

    def _text(self, turns: Turns, candidate: Candidate) -> str:
        terms = list(map(term_to_wire, candidate.terms))
        texts = loops.texts_of(self._context.lean, self._goal, turns.variables, terms)
        return candidate.form.format(*texts)


def _enclosed(text: str) -> str:
    return f"({text})" if re.search(r"[∀∃→↔∨]|\b(if|match|fun)\b", text) else text


def _function(index: Sequence[Var], state: Sequence[Var], body: str) -> str:
    def names(variables: Sequence[Var]) -> list[str]:
        return [variable.name if variable.name in words(body) else "_" for variable in variables]

    pattern = ", ".join(names(state))
    return f"(fun {' '.join([*names(index), f'({pattern})' if state[1:] else pattern])} => {body})"

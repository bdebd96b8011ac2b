"""The rule for a claim that there is a value of some kind: tests look for one."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from sorryless.evaluate.hunt import Hunt
from sorryless.evaluate.machine import Unknown
from sorryless.evaluate.printing import text_of
from sorryless.prover.rules.rule import QUICK, Move, OpenGoal, Phase, RuleList, Trait

_TESTS, _MOST = 600, 3

# Its first goal says that there is no such value, and a counterexample to that is one.
_DENIED = "refine (fun {α} {p : α → Prop} (_ : ∀ x, ¬p x) (h : ∃ x, p x) => h) ?_ ?_"

RULES = RuleList()


@RULES.add(
    Phase.UNSAFE, Trait.IS_SLOW, when=lambda g: g.view.head == "Exists" and not g.view.hypotheses
)
def tested_example(goal: OpenGoal) -> Iterator[Move]:
    runner, tester = goal.theory.runner, goal.theory.context.tester
    for denial in runner.run(goal.saved, _DENIED, QUICK).goals[:1]:
        if formula := tester.formula(denial, runner.remaining(), "counterexamples"):
            hunt = Hunt(tester, denial, formula)
            found = hunt.counterexamples(_TESTS, lambda: runner.remaining() > 0)
            for rank, (inputs, _) in enumerate(
                islice(found, _MOST if hunt.clause.variables else 0)
            ):
                with suppress(Unknown):
                    value = text_of(tester.values, hunt.clause.variables[0].sort, inputs[0])
                    yield Move(f"refine ⟨{value}, ?_⟩", QUICK, rank=rank)

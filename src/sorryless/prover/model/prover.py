"""The model prover: one attempt on one node."""

from collections.abc import Iterable
from dataclasses import replace

from sorryless.llm.assignment import Assignment, Assistant, Caller, tool
from sorryless.llm.prompting import fenced, last_block, render
from sorryless.prover.model.action import Action, LeanAction, perform
from sorryless.prover.model.actions import CheckProof, Submit
from sorryless.prover.model.task import Task
from sorryless.prover.model.toolbox import DRAFTING_ACTIONS, PROVER_ACTIONS
from sorryless.prover.model.workbench import ToolContext, Workbench

_SPLIT_AFTER = 2
_SPLIT_NOW = "Two proofs have failed. The normal move now is to split it into helper lemmas."
_GO_ON = "Nothing is proved yet. Call a tool, or reply with a proof in a fenced `lean` block."
_LONGEST_LOGGED = 4000

_EXAMPLES = (
    ("theorem length_single (x : Nat) : [x].length = 1", "simp"),
    ("theorem lt_add_two (n : Nat) : n < n + 2", "omega"),
    ("theorem and_true_eq (b : Bool) : (b && true) = b", "simp"),
)


class ListHoles(LeanAction):
    """Shows the theorem to prove, and the goal at each of its holes."""

    def run(self, context: ToolContext) -> str:
        goals = [fenced(goal, "text") for hole in context.site.target.holes for goal in hole.goals]
        return "\n".join([fenced(context.site.own_text()), *goals])


# An agent may know these from `sorryless mcp`.
_FOR_AGENTS: tuple[type[Action], ...] = (ListHoles, Submit)


class Prover:
    """A model's conversation about one statement, with the tools that it may call."""

    def __init__(self, bench: Workbench) -> None:
        self.steps: list[str] = []
        """What the model did and was told, for whoever advises it."""
        self.failures: list[str] = []
        self.reverts = 0
        """How often it has offered a proof again that was rejected before."""
        self._rejected: list[CheckProof] = []
        self._bench = bench

    def attempt(
        self,
        assistant: Assistant,
        prompt: str,
        turns: int,
        asides: Iterable[str | None],
        caller: Caller,
    ) -> None:
        actions = PROVER_ACTIONS + DRAFTING_ACTIONS + (_FOR_AGENTS if assistant.is_agent else ())
        tools = [tool(action, self._perform) for action in actions]
        examples = [_example(*pair) for pair in _EXAMPLES]
        assignment = Assignment(
            render("prover"), prompt, tools, self._read, lambda: self._bench.is_over, turns, asides
        )
        assistant.work(replace(assignment, examples=examples), caller)

    def _read(self, reply: str) -> str:
        """Models that are tuned for proving call no tools."""
        self._bench.log("reply", reply[-_LONGEST_LOGGED:])
        block = last_block(reply, ("lean", "lean4")) or last_block(reply, ("",))
        return self._perform(CheckProof(proof=block)) if block else _GO_ON

    def _perform(self, action: Action) -> str:
        result = perform(self._bench, action)
        self.steps.append(f"{action!r}\n{result}")
        if isinstance(action, CheckProof) and not self._bench.is_over:
            self.failures.append(result)
            self.reverts += action in self._rejected
            self._rejected.append(action)
            if len(self.failures) == _SPLIT_AFTER:
                return f"{result}\n\n{_SPLIT_NOW}"
        return result


def _example(statement: str, tactic: str) -> tuple[str, str]:
    task = Task(f"{statement} := by sorry", "", (), (), ())
    return render("task", task=task, briefing=None), fenced(f"{statement} := by {tactic}")

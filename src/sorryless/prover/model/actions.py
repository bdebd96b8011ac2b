"""The tools of the prover, of the planner's lanes and of the MCP server.

A class is a tool: its docstring and its fields are what a model reads.
"""

import textwrap
from abc import abstractmethod

from pydantic import BaseModel, Field

from sorryless.errors import InputError, first_line
from sorryless.judge.disproof import vet
from sorryless.judge.verdict import Verdict
from sorryless.keys import scrubbed
from sorryless.lean.connection import WorkerFault, WorkerTimeout
from sorryless.lean.wire import Goal
from sorryless.llm.prompting import fenced
from sorryless.premises.query import is_words
from sorryless.prover.mending import mended
from sorryless.prover.model.reading import (
    SCRATCH_NAME,
    read_proof,
    read_sketch,
    read_statement,
    require_plain,
)
from sorryless.prover.model.task import LOOKUP_SECONDS, scope_of
from sorryless.prover.model.workbench import ToolContext, Unusable, Workbench
from sorryless.source.body import Drafted
from sorryless.source.site import with_holes

_TACTIC_HEARTBEATS = 50_000
_TACTIC_SECONDS = 5
_EVALUATION_SECONDS = 5
_SUBGOAL_SHARE = 1 / 3
_LONGEST_NOTE = 400

_FILLS = "In place of `proof`, for a theorem with several holes: one proof for each, in order."


class Action(BaseModel):
    @abstractmethod
    def perform(self, bench: Workbench) -> str: ...


class LeanAction(Action):
    def perform(self, bench: Workbench) -> str:
        return bench.run(self.run)

    @abstractmethod
    def run(self, context: ToolContext) -> str: ...


def perform(bench: Workbench, action: Action) -> str:
    """What goes wrong with the model's own text is its answer, and no fault of the job."""
    try:
        result = action.perform(bench)
    except (Unusable, InputError) as refusal:
        result = str(refusal)
    except WorkerFault as fault:
        result = f"Lean says: {fault}"
    given = scrubbed(action.model_dump_json(exclude_defaults=True))
    bench.log("tool", f"{type(action).__name__}: {first_line(result)}", arguments=given)
    return result


class CheckProof(LeanAction):
    """Has the kernel check a proof. Search is tried on each `sorry` and each step that fails."""

    proof: str = Field(default="", description="All that follows `:=`, or the whole theorem.")
    helpers: str = Field(default="", description="Theorems with their proofs, to go above it.")
    fills: list[str] = Field(default=[], description=_FILLS)

    def run(self, context: ToolContext) -> str:
        if not self.proof.strip() and not self.fills:
            raise Unusable("Give `proof` or `fills`.")
        proposal = read_proof(context, self.proof, self.helpers, self.fills)
        verdict = context.decide(proposal)
        if verdict.kind != "rejected":
            return _accepted(verdict)
        if verdict.is_fault:
            return f"Rejected, with {verdict.reason}"
        draft = Drafted(context.lean, context.site, proposal)
        errors = [fenced(error, "text") for error in draft.errors()]
        lines = ["Rejected.", *errors] if errors else [f"Rejected: {verdict.reason}"]
        if (errors or draft.holes) and (better := mended(context, draft, context.close)):
            shown = fenced(Drafted(context.lean, context.site, better.proposal).text)
            if better.left:
                goals = [fenced(goal, "text") for goal in better.left]
                lines += ["This much holds:", shown, "Search cannot close its holes:", *goals]
            elif (verdict := context.decide(better.proposal)).kind != "rejected":
                return f"{_accepted(verdict)} Search has mended it, like this:\n{shown}"
        return "\n".join(lines)


def _accepted(verdict: Verdict) -> str:
    return "Accepted." if verdict.kind == "accepted" else f"Accepted, though {verdict.reason}."


class TryTactics(LeanAction):
    """Runs each of several tactics on one goal, and shows what each leaves or why it fails."""

    tactics: list[str] = Field(min_length=1, max_length=24)
    proof: str = Field(
        default="", description="A proof whose first `sorry` is the goal; else the task's."
    )

    def run(self, context: ToolContext) -> str:
        holes = [(context.site, hole) for hole in context.site.target.holes]
        if self.proof.strip():
            draft = Drafted(context.lean, context.site, read_proof(context, self.proof))
            if errors := draft.errors():
                return "\n".join(["That proof fails.", *(fenced(e, "text") for e in errors)])
            holes = draft.holes
        if not holes:
            raise Unusable("There is no `sorry` to try them at.")
        site, hole = holes[0]
        goal = site.goals(context.lean, hole)[0]
        lines = [f"The goal:\n{_shown(goal)}"]
        for tactic in self.tactics:
            lines.append(f"`{tactic}` {_outcome(context, goal, textwrap.dedent(tactic).strip())}")
            if not context.lean.is_warm:
                break
        return "\n\n".join(lines)


def _outcome(context: ToolContext, goal: Goal, tactic: str) -> str:
    try:
        require_plain(context, f"by\n{textwrap.indent(tactic, '  ')}")
        outcome = context.lean.tactic(goal, tactic, _TACTIC_HEARTBEATS, _TACTIC_SECONDS)
        if outcome.failure == "failed":
            complaint = context.lean.complaint(goal, tactic, _TACTIC_SECONDS)
            return f"fails.\n{fenced(complaint, 'text')}"
    except Unusable as refusal:
        return f"was not run. {refusal}"
    except WorkerTimeout:
        return "takes too long."
    if outcome.failure:
        return "takes too long." if outcome.failure == "exhausted" else "is no tactic."
    if outcome.goals:
        return "leaves:\n" + "\n".join(map(_shown, outcome.goals))
    return "only leaves a hole." if "sorryAx" in outcome.used else "closes the goal."


def _shown(goal: Goal) -> str:
    naming = f"-- after `rename_i {' '.join(goal.names)}`\n" if goal.names else ""
    return fenced(naming + goal.text, "text")


class SearchLemmas(LeanAction):
    """Finds theorems that the proof can use."""

    query: str = Field(
        min_length=1,
        description="Words of a name, as `reverse append`, or a pattern, as `_ ++ [] = _`.",
    )

    def run(self, context: ToolContext) -> str:
        if not is_words(self.query):
            require_plain(context, self.query)
        found = context.lookup(self.query)
        return fenced("\n".join(found)) if found else "No theorem matches."


class ShowDeclaration(LeanAction):
    """Shows a theorem's statement, a definition's equation or a type's constructors."""

    name: str

    def run(self, context: ToolContext) -> str:
        shown = context.lean.show(scope_of(context), self.name.strip(), LOOKUP_SECONDS)
        return fenced("\n\n".join(shown)) if shown else "Nothing in scope has that name."


class Evaluate(LeanAction):
    """Computes the value of a closed term, or decides a closed proposition."""

    term: str

    def run(self, context: ToolContext) -> str:
        require_plain(context, self.term)
        return fenced(context.lean.evaluate(scope_of(context), self.term, _EVALUATION_SECONDS))


class ProveSubgoal(LeanAction):
    """Tests a statement for counterexamples, and then runs the built-in prover on it."""

    statement: str = Field(description="A closed proposition, or a theorem up to its `:=`.")

    def run(self, context: ToolContext) -> str:
        statement = read_statement(context, self.statement).text
        if objection := vet(context.lean, context.site, [statement], LOOKUP_SECONDS):
            raise Unusable(f"Refused: {objection}")
        site = context.site.drafted(context.lean, with_holes([statement]))[0]
        if errors := site.target.errors:
            return f"It does not elaborate.\n{fenced(errors[0].text, 'text')}"
        if isinstance(tested := context.falsify(site), str):
            return f"It is not true: {tested}."
        if found := context.close(site, _SUBGOAL_SHARE * context.budget.remaining):
            return f"Proved. To use it, give it as a helper.\n{fenced(site.filled(found))}"
        return f"Search finds no proof, and {tested}."


class StateLemmas(LeanAction):
    """Splits the goal into helper lemmas, which are then proved one by one. Each is tested, and
    the proof of the theorem from them is checked."""

    lemmas: list[str] = Field(description="Theorems up to `:=`. Each may use those before it.")
    proof: str = Field(default="", description="A proof of the theorem that uses them.")
    fills: list[str] = Field(default=[], description=_FILLS)

    def run(self, context: ToolContext) -> str:
        sketch = read_sketch(context, self.lemmas, self.proof, self.fills)
        if any(SCRATCH_NAME in statement for statement in sketch.statements):
            raise Unusable("Write each lemma as `theorem NAME ... : ...`.")
        context.split(sketch)
        return "The split holds: the theorem follows from these lemmas."


class KeepNote(Action):
    """Keeps a short fact for later attempts and later runs on this project."""

    text: str = Field(min_length=1)

    def perform(self, bench: Workbench) -> str:
        bench.keep_note(first_line(" ".join(scrubbed(self.text).split()), _LONGEST_NOTE))
        return "Kept."


class Submit(CheckProof):
    """Judges a proof as `check_proof` does, and has it written to the file if it is accepted."""


PROVER_ACTIONS: tuple[type[Action], ...] = (
    CheckProof,
    TryTactics,
    SearchLemmas,
    ShowDeclaration,
    Evaluate,
    ProveSubgoal,
    StateLemmas,
    KeepNote,
)

"""The tools that look things up, check proofs and state lemmas."""

from dataclasses import replace
from functools import partial

from pydantic import Field

from sorryless.errors import first_line
from sorryless.judge.disproof import vet
from sorryless.judge.verdict import Verdict
from sorryless.keys import scrubbed
from sorryless.llm.prompting import fenced, render
from sorryless.premises.query import is_words
from sorryless.prover.context import Sketch
from sorryless.prover.mending import mended
from sorryless.prover.model.action import Action, LeanAction
from sorryless.prover.model.reading import (
    SCRATCH_NAME,
    name_in,
    read_proof,
    read_sketch,
    read_statement,
    require_plain,
)
from sorryless.prover.model.spare_helpers import holding_helpers, named_helpers
from sorryless.prover.model.suggestions import without_searches
from sorryless.prover.model.task import LOOKUP_SECONDS, scope_of, task_of
from sorryless.prover.model.workbench import ToolContext, Unusable, Workbench
from sorryless.prover.script.proof import words
from sorryless.source.body import Drafted
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site, with_holes

_EVALUATION_SECONDS = 5
_SUBGOAL_SHARE = 1 / 3
_LONGEST_NOTE = 400
_FEW = 5

_FILLS = "In place of `proof`, for a theorem with several holes: one proof for each, in order."


class CheckProof(Action):
    """Has the kernel check a proof. Search is tried on each `sorry` and each step that fails."""

    proof: str = Field(default="", description="All that follows `:=`, or the whole theorem.")
    helpers: str = Field(default="", description="Theorems with their proofs, to go above it.")
    fills: list[str] = Field(default=[], description=_FILLS)

    def perform(self, bench: Workbench) -> str:
        if not self.proof.strip() and not self.fills:
            raise Unusable("Give `proof` or `fills`.")
        spare = named_helpers(
            bench.spare_helpers, "\n".join([self.helpers, self.proof, *self.fills])
        )
        answer, holding = bench.run(partial(self._checked, "\n\n".join([*spare, self.helpers])))
        bench.spare_helpers.update(holding)
        kept = (
            f"\nThese helpers hold, and your next proof need only name them: {', '.join(holding)}."
        )
        return answer + (kept if holding else "")

    def _checked(self, helpers: str, context: ToolContext) -> tuple[str, dict[str, str]]:
        """The answer, and after a rejection the helpers that hold."""
        given = read_proof(context, self.proof, helpers, self.fills)
        for proposal in without_searches(context, given):
            if (verdict := context.decide(proposal)).kind != "rejected":
                if proposal is given:
                    return accepted(verdict), {}
                shown = _changed(context, given, proposal)
                return f"{accepted(verdict)} What it suggests stands for each search:\n{shown}", {}
        if verdict.is_fault:
            return f"Rejected, with {verdict.reason}", {}
        draft = Drafted(context.lean, context.site, proposal)
        errors = [fenced(error, "text") for error in draft.errors()]
        lines = ["Rejected.", *errors] if errors else [f"Rejected: {verdict.reason}"]
        if not (errors or draft.holes):
            return lines[0], {}
        if better := mended(context, draft, context.close):
            shown = _changed(context, proposal, better.proposal)
            if better.left:
                context.stuck_on = max(better.left, key=len)
                goals = [fenced(g, "text") for g in better.left if g not in "".join(errors)]
                lines += ["This much holds, with what is unchanged left out:", shown]
                lines += [f"Search cannot close its holes{':' if goals else '.'}", *goals]
                draft = Drafted(context.lean, context.site, better.proposal)
            elif (verdict := context.decide(better.proposal)).kind != "rejected":
                return f"{accepted(verdict)} Search has mended it, like this:\n{shown}", {}
        return "\n".join(lines), dict(holding_helpers(draft))


def _changed(context: ToolContext, old: Proposal, new: Proposal) -> str:
    """The helpers that differ, and the theorem if its own proof does or nothing else does."""
    texts = [helper.text for helper in new.helpers if helper not in old.helpers]
    if not texts or (new.body, new.fills) != (old.body, old.fills):
        texts.append(context.site.filled(new))
    return fenced("\n\n".join(texts))


def accepted(verdict: Verdict) -> str:
    return "Accepted." if verdict.kind == "accepted" else f"Accepted, though {verdict.reason}."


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


class ShowTheorem(LeanAction):
    """Shows a theorem with its goals, and all of the project's definitions that it reaches."""

    def run(self, context: ToolContext) -> str:
        task = task_of(context)
        return render(
            "task", task=replace(task, above="", premises=task.premises[:_FEW]), briefing=None
        )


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
        site = drafted_statement(context, self.statement)
        if isinstance(tested := context.falsify(site), str):
            return f"It is not true: {tested}."
        if found := context.close(site, _SUBGOAL_SHARE * context.budget.remaining):
            return f"Proved. To use it, give it as a helper.\n{fenced(site.filled(found))}"
        return f"Search finds no proof, and {tested}."


class TestStatement(LeanAction):
    """Looks for a counterexample to a statement. Test a lemma before you try to prove it."""

    statement: str = Field(description="A closed proposition, or a theorem up to its `:=`.")

    def run(self, context: ToolContext) -> str:
        tested = context.falsify(drafted_statement(context, self.statement))
        return (
            f"It is not true: {tested}." if isinstance(tested, str) else f"It was tried: {tested}."
        )


def drafted_statement(context: ToolContext, text: str) -> Site:
    statement = read_statement(context, text).text
    if objection := vet(context.lean, context.site, [statement], LOOKUP_SECONDS):
        raise Unusable(f"Refused: {objection}")
    site = context.site.drafted(context.lean, with_holes([statement]))[0]
    if errors := site.target.errors:
        raise Unusable(f"It does not elaborate.\n{fenced(errors[0].text, 'text')}")
    return site


class StateLemmas(LeanAction):
    """Splits the goal into helper lemmas, which are then proved one by one. Each is tested, and
    the proof of the theorem from them is checked."""

    lemmas: list[str] = Field(description="Theorems up to `:=`. Each may use those before it.")
    proof: str = Field(default="", description="A proof of the theorem that uses them.")
    fills: list[str] = Field(default=[], description=_FILLS)

    def sketch(self, context: ToolContext) -> Sketch:
        return read_sketch(context, self.lemmas, self.proof, self.fills)

    def run(self, context: ToolContext) -> str:
        sketch = self.sketch(context)
        used = words(" ".join([sketch.proof.body or "", *sketch.proof.fills]))
        if used.isdisjoint(name_in(statement) for statement in sketch.statements):
            verdict = context.decide(next(without_searches(context, sketch.proof)))
            if verdict.kind != "rejected":
                return f"{accepted(verdict)} The proof needs none of the lemmas."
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

"""From mathematical text to declarations that elaborate, each under the words that it is for."""

import textwrap
from functools import partial

from pydantic import BaseModel, Field

from sorryless.errors import first_line
from sorryless.judge.demands import plain_text
from sorryless.lean.connection import WorkerFault
from sorryless.lean.wire import Declaration, Edit
from sorryless.llm.assignment import Assignment, Assistant, Caller, tool
from sorryless.llm.prompting import fenced, instructions_for, read_as, render
from sorryless.prover.model.actions import Action, SearchLemmas, ShowDeclaration, perform
from sorryless.prover.model.reading import commands_in, normalised, part_of
from sorryless.prover.model.task import LOOKUP_SECONDS
from sorryless.prover.model.workbench import ToolContext, Unusable, Workbench

_KEYWORDS = ("theorem", "def", "abbrev", "inductive", "structure", "class", "instance")
_WIDTH = 100


class Item(BaseModel):
    quote: str = Field(min_length=1, description="The words of the text, exactly.")
    code: str = Field(description="One declaration, with no doc comment.")


class WriteFile(BaseModel):
    """Has Lean elaborate all the declarations, in order. If none fails, that ends the work."""

    declarations: list[Item] = Field(min_length=1)


class Formalizer:
    """A model's conversation about one text, which ends when its declarations elaborate."""

    def __init__(self, bench: Workbench, source: str) -> None:
        """`bench` is at a place holder, below the imports of the new file."""
        self.text: str | None = None
        self.last_fault = "the model gave no declarations"
        self._bench = bench
        self._source = source

    def write(self, assistant: Assistant, header: str, turns: int, caller: Caller) -> None:
        answer = tool(WriteFile, self._take)
        lookups: list[type[Action]] = [SearchLemmas, ShowDeclaration]
        assignment = Assignment(
            instructions_for("formalizer", answer),
            render("formalize", header=header, text=self._source),
            [*(tool(action, lambda a: perform(self._bench, a)) for action in lookups), answer],
            read_as(answer),
            lambda: self.text is not None,
            turns,
        )
        assistant.work(assignment, caller)

    def _take(self, file: WriteFile) -> str:
        source = " ".join(self._source.split())
        try:
            for item in file.declarations:
                if not item.quote.strip() or " ".join(item.quote.split()) not in source:
                    raise Unusable(f"The text does not have these words: {first_line(item.quote)}")
            self.text = self._bench.run(partial(_elaborated, file=file))
        except (Unusable, WorkerFault) as fault:
            self.last_fault = str(fault)
            return self.last_fault
        return "All of it elaborates."


def _elaborated(context: ToolContext, file: WriteFile) -> str:
    lean, site = context.lean, context.site
    text = "\n\n".join(_declaration(context, item) for item in file.declarations)
    start = site.target.span.start
    edit = Edit(start=start, stop=start, text=f"{text}\n\n", role="helpers")
    reading = lean.read(site.target.command, [edit], LOOKUP_SECONDS)
    if objection := plain_text(reading.model_copy(update={"helpers": ()})):
        raise Unusable(f"Refused: {objection}")
    if faults := [f for draft in site.drafted(lean, text) if (f := _fault(draft.target))]:
        raise Unusable("\n".join(["Give them all again, with these mended:", *faults]))
    return text


def _declaration(context: ToolContext, item: Item) -> str:
    """A proof that the model adds unasked is left out, as nothing has judged it."""
    code = normalised(item.code).strip()
    match commands_in(context, code):
        case [command] if command.keyword == "theorem" and command.body:
            code = part_of(code, command.keyword_start, command.body.start).rstrip()
            return f"{_doc_comment(item.quote)}\n{code} := by\n  sorry"
        case [command] if command.keyword in _KEYWORDS:
            is_noncomputable = "noncomputable" in part_of(code, 0, command.keyword_start).split()
            code = part_of(code, command.keyword_start, command.span.stop)
            return f"{_doc_comment(item.quote)}\n{'noncomputable ' * is_noncomputable}{code}"
    raise Unusable(f"This is not one {', '.join(_KEYWORDS)}: {first_line(code)}")


def _doc_comment(quote: str) -> str:
    """Comments nest, so neither mark may stand in one."""
    text = " ".join(quote.split()).replace("-/", "- /").replace("/-", "/ -")
    return textwrap.fill(f"/-- {text} -/", _WIDTH, break_long_words=False, break_on_hyphens=False)


def _fault(declaration: Declaration) -> str | None:
    if declaration.errors:
        return f"{declaration.label}:\n{fenced(declaration.errors[0].text, 'text')}"
    if len(declaration.holes) > declaration.is_theorem or (
        declaration.has_holes and not declaration.is_theorem
    ):
        return f"{declaration.label} has a `sorry` in a definition or a statement."
    return None

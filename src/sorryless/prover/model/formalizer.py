"""From mathematical text to declarations that elaborate, each under the words that it is for."""

import textwrap
from functools import partial

from pydantic import BaseModel, Field

from sorryless.errors import first_line
from sorryless.judge.demands import plain_text
from sorryless.lean.connection import WorkerFault
from sorryless.lean.wire import Declaration, Edit
from sorryless.llm.assignment import Assistant, Caller, CutShort, tool
from sorryless.llm.prompting import asking_for, fenced, render
from sorryless.prover.model.action import perform
from sorryless.prover.model.actions import SearchLemmas, ShowDeclaration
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


def formalized(
    bench: Workbench, assistant: Assistant, header: str, text: str, turns: int, caller: Caller
) -> str:
    """A model's declarations for the text, once they elaborate. Else it raises `CutShort`.

    `bench` is at a place holder, below the `header` of the new file.
    """
    accepted: list[str] = []
    faults = ["the model gave no declarations"]

    def take(file: WriteFile) -> str:
        try:
            _require_quoted(file, " ".join(text.split()))
            accepted.append(bench.run(partial(_elaborated, file=file)))
        except (Unusable, WorkerFault) as fault:
            faults.append(str(fault))
            return faults[-1]
        return "All of it elaborates."

    answer, prompt = tool(WriteFile, take), render("formalize", header=header, text=text)
    lookups = (tool(action, partial(perform, bench)) for action in (SearchLemmas, ShowDeclaration))
    assignment = asking_for(answer, "formalizer", prompt, lambda: bool(accepted), turns, *lookups)
    assistant.work(assignment, caller)
    if not accepted:
        raise CutShort(f"no version elaborated; the last fault was: {faults[-1]}")
    return accepted[-1]


def _require_quoted(file: WriteFile, source: str) -> None:
    for item in file.declarations:
        if not item.quote.strip() or " ".join(item.quote.split()) not in source:
            raise Unusable(f"The text does not have these words: {first_line(item.quote)}")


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

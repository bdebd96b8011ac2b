"""The packaged prompts, and asking for a reply of a given shape."""

import json
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from sorryless.llm.assignment import Assignment, Tool

if TYPE_CHECKING:
    import jinja2

_BLOCK = re.compile(r"^[ \t]*(`{3,})[ \t]*(\w*)[^\n`]*\n(.*?)(?:^[ \t]*\1|\1\s*$|\Z)", re.M | re.S)


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.md.j2").render(values).strip()


def fenced(text: str, language: str = "lean") -> str:
    """A block that the text cannot end, so that all of it stays data."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.strip(chr(10)).rstrip()}\n{fence}"


def last_block(reply: str, languages: Sequence[str]) -> str | None:
    """Models think aloud first, so the last block is the answer. One that was cut off counts."""
    blocks = [found[3] for found in _BLOCK.finditer(reply) if found[2].lower() in languages]
    return blocks[-1].rstrip() if blocks else None


def asking_for(
    answer: Tool, template: str, prompt: str, is_over: Callable[[], bool], turns: int, *tools: Tool
) -> Assignment:
    """Work that is to end in a call to `answer`. A model without tools replies with its JSON."""

    def read(reply: str) -> str:
        _, brace, rest = (last_block(reply, ("json",)) or reply).partition("{")
        try:
            arguments, _ = json.JSONDecoder().raw_decode(brace + rest)
        except (ValueError, RecursionError):
            return f"Call {answer.name}, or reply with its arguments as one JSON object."
        return answer.run(arguments)

    form = render("reply", tool=answer, schema=json.dumps(answer.schema))
    instructions = f"{render(template)}\n\n{form}"
    return Assignment(instructions, prompt, [*tools, answer], read, is_over, turns)


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sorryless.llm", "prompts"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["fenced"] = fenced
    return environment

"""How a model reads the sources that the user has named."""

from collections.abc import Mapping
from functools import partial

from pydantic import BaseModel, Field

from sorryless.errors import first_line
from sorryless.llm.assignment import Tool, tool
from sorryless.llm.prompting import fenced

_PAGE = 12_000
_MOST_HITS = 40


class ReadSource(BaseModel):
    """Shows a page of one of the user's sources."""

    name: str
    page: int = Field(1, ge=1)


class SearchSources(BaseModel):
    """Finds the lines of the user's sources that have all of these words."""

    words: str = Field(min_length=1)


def source_tools(texts: Mapping[str, str]) -> list[Tool]:
    return [tool(ReadSource, partial(_page, texts)), tool(SearchSources, partial(_hits, texts))]


def with_sources(prompt: str, texts: Mapping[str, str]) -> str:
    """Sources that fit on a page are shown whole, and others by name."""
    whole = "\n\n".join(f"{name}:\n{text}" for name, text in texts.items())
    shown = whole if len(whole) <= _PAGE else "\n".join(texts)[:_PAGE]
    return f"{prompt}\n\nThe sources:\n\n{fenced(shown, 'text')}"


def _page(texts: Mapping[str, str], wanted: ReadSource) -> str:
    if (text := texts.get(wanted.name)) is None:
        return "No source has that name."
    page = text[(wanted.page - 1) * _PAGE : wanted.page * _PAGE]
    return f"Page {wanted.page} of {len(text) // _PAGE + 1}:\n{fenced(page, 'text')}"


def _hits(texts: Mapping[str, str], wanted: SearchSources) -> str:
    words = wanted.words.lower().split()
    hits: list[str] = []
    for name, text in texts.items():
        offset = 0
        for line in text.split("\n"):
            if len(hits) < _MOST_HITS and all(word in line.lower() for word in words):
                hits.append(f"{name}, page {offset // _PAGE + 1}: {first_line(line)}")
            offset += len(line) + 1
    return fenced("\n".join(hits), "text") if hits else "No line has those words."

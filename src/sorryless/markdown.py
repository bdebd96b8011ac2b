"""Putting any text into Markdown so that it stays text."""

import re


def code(text: str) -> str:
    """Inline code that no text can break out of, in a table either."""
    fence = "`" * (_longest_fence(text) + 1)
    padding = " " if "`" in text else ""
    return fence + padding + " ".join(text.split()).replace("|", "\\|") + padding + fence


def prose(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|#&!~])", r"\\\1", " ".join(text.split()))


def block(text: str) -> list[str]:
    fence = "`" * max(3, _longest_fence(text) + 1)
    # Indented, so that no line of it can be taken for the heading of the user's notes.
    return ["", f" {fence}lean", *(f" {line}" for line in text.splitlines()), f" {fence}", ""]


def _longest_fence(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)

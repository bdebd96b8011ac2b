"""A provider's own web search, and the most that it can add to the bill for a reply."""

from pydantic_ai.native_tools import WebSearchTool
from pydantic_ai.settings import ModelSettings

_MOST_SEARCHES = 3
# No provider bounds the text that a search brings in. Their own examples have well under this.
_RESULT_TOKENS = 25_000
MOST_FEES_USD = _MOST_SEARCHES * 0.03

BOUNDED: dict[str, tuple[WebSearchTool, ModelSettings]] = {
    "anthropic": (WebSearchTool(max_uses=_MOST_SEARCHES), {}),
    "openai": (WebSearchTool(), {"extra_body": {"max_tool_calls": _MOST_SEARCHES}}),
}
"""For each provider that can be told how often it may search, how it is told."""
UNBOUNDED: tuple[WebSearchTool, ModelSettings] = WebSearchTool(), {}


def most_read(prompt_tokens: int) -> int:
    """After each search the model reads the prompt again, with all the results so far."""
    return sum(prompt_tokens + searches * _RESULT_TOKENS for searches in range(_MOST_SEARCHES + 1))

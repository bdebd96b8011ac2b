"""What a model or an agent is asked to do, in terms that serve both."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from sorryless.deadline import Deadline
from sorryless.errors import EnvironmentFault
from sorryless.results import Listener

A = TypeVar("A", bound=BaseModel)

CALL: ContextVar[tuple[Deadline, Listener] | None] = ContextVar("call", default=None)
"""Set by a transport for one call: the deadline that cancels it, and where its progress goes."""

_LONGEST_RESULT = 16_000


class ModelRefused(EnvironmentFault):
    """A bad key, an unknown model or an empty account. No other call would fare better."""


class ModelUnavailable(EnvironmentFault):
    """No reply came, though it was asked for several times."""


class CutShort(Exception):
    """This assignment cannot go on, as when it outgrows the context. Others can."""


class Failure(str):
    """A tool's answer that says why it could not do what was asked."""


@dataclass(frozen=True)
class Tool:
    """A function that a model or an agent may call, with the JSON schema of its arguments."""

    name: str
    description: str
    schema: dict[str, Any]
    run: Callable[[Mapping[str, Any]], str]
    writes: bool = False
    """Whether it may change the user's files."""


def tool(arguments: type[A], run: Callable[[A], str], *, writes: bool = False) -> Tool:
    """The class of its arguments gives a tool its name, its description and its schema."""
    schema = arguments.model_json_schema()
    name = re.sub(r"(?<=.)([A-Z])", r"_\1", schema.pop("title")).lower()

    def checked(given: Mapping[str, Any]) -> str:
        try:
            # Half of a surrogate pair is valid JSON, but no text that Lean or the store can take.
            parsed = arguments.model_validate_json(json.dumps(given))
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            return Failure(f"The arguments of {name} are wrong. {'; '.join(faults)}")
        result = run(parsed)
        return result if len(result) <= _LONGEST_RESULT else result[:_LONGEST_RESULT] + "\n[cut]"

    return Tool(name, " ".join(schema.pop("description").split()), schema, checked, writes)


def run_tool(tools: Sequence[Tool], name: str, arguments: Mapping[str, Any]) -> str:
    if chosen := next((tool for tool in tools if tool.name == name), None):
        return chosen.run(arguments)
    return Failure(f"There is no tool {name!r}. There are {', '.join(t.name for t in tools)}.")


@dataclass(frozen=True)
class Assignment:
    """One piece of work. It ends when `is_over` or out of turns, never on the model's word."""

    instructions: str
    """The same bytes for every assignment of its kind, so that a provider's cache hits."""
    prompt: str
    tools: Sequence[Tool]
    on_text: Callable[[str], str]
    """Answers a reply that calls no tool."""
    is_over: Callable[[], bool]
    turns: int
    asides: Iterable[str | None] = ()
    """A remark to add, or None, for each turn after the first. Each is drawn only then."""
    reply_tokens: int | None = None
    examples: Sequence[tuple[str, str]] = ()
    """Prompts with their replies, which show a model without tools how to answer."""
    is_optional: bool = False
    """The run can go on without it, so an overload is not waited out."""
    searches_web: bool = False
    """The provider may search the web for the reply."""


@dataclass(frozen=True)
class Caller:
    """The node and deadline that calls are made for. One that `is_last` may spend the reserve."""

    node: str
    deadline: Deadline
    is_last: bool = False
    target: str = ""
    """The user's theorem, to whose own budget they are charged."""


class Assistant(Protocol):
    """A model or an agent. Safe to share between threads."""

    @property
    def is_agent(self) -> bool: ...

    def work(self, assignment: Assignment, caller: Caller) -> None:
        """Raises `CapReached`, `CutShort`, `Stopped`, `ModelRefused` or `ModelUnavailable`."""

"""Which model or agent has each role."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from enum import StrEnum

from sorryless.errors import InputError
from sorryless.llm.agent import Agent
from sorryless.llm.assignment import Assistant
from sorryless.llm.caps import Caps, SpendLimiter
from sorryless.settings import AgentEntry, Settings
from sorryless.store.account import Account
from sorryless.store.store import Store

_AGENT = "agent:"


class Role(StrEnum):
    PROVER = "prover"
    LIGHT = "light"
    STRONG = "strong"
    PLANNER = "planner"
    REVIEWER = "reviewer"


def roles(settings: Settings, *, agent_does_all: bool = False) -> dict[Role, str]:
    """The name for each role. An agent plans and reviews as it proves, so it gets neither role."""
    named = {
        Role.LIGHT: settings.light_model,
        Role.STRONG: settings.strong_model,
        Role.PLANNER: settings.planner_model,
        Role.REVIEWER: settings.reviewer_model,
    }
    if not settings.model:
        if any(named.values()) or settings.base_url:
            raise InputError("give --model too: it is the main model, for the roles left unnamed")
        return {}
    is_agent = settings.model.startswith(_AGENT) and not agent_does_all
    defaults = [Role.PROVER, Role.LIGHT, *([] if is_agent else [Role.PLANNER, Role.REVIEWER])]
    return dict.fromkeys(defaults, settings.model) | {r: name for r, name in named.items() if name}


class Assistants:
    """The models and agents of a run, by role. They share its caps and one event loop.

    Making it raises if a key is missing or a cap could not be kept, and calls no provider.
    """

    def __init__(
        self,
        names: dict[Role, str],
        settings: Settings,
        store: Store,
        confined: Callable[[list[str]], list[str]],
        others: Sequence[Account] = (),
    ) -> None:
        from anyio.from_thread import start_blocking_portal

        self.caps = Caps.of(settings)
        limiter = SpendLimiter(store, self.caps, others)

        def assistant(name: str) -> Assistant:
            if name.startswith(_AGENT):
                short = name.removeprefix(_AGENT)
                entry = settings.agents.get(short, AgentEntry())
                return Agent(short, entry, limiter, settings.agent_time, confined)
            # pydantic-ai takes seconds to load, and would ask the network for its latest version.
            os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")
            from sorryless.llm.chat import Chat

            return Chat(name, settings, limiter, portal)

        with ExitStack() as stack:
            portal = stack.enter_context(start_blocking_portal())
            by_name = {name: assistant(name) for name in dict.fromkeys(names.values())}
            self._event_loop = stack.pop_all()
        self.by_role = {role: by_name[name] for role, name in names.items()}
        self.has_agent = any(assistant.is_agent for assistant in by_name.values())

    def __enter__(self) -> "Assistants":
        return self

    def __exit__(self, *_: object) -> None:
        self._event_loop.close()

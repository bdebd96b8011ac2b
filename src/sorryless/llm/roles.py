"""Which model or agent has each role."""

import asyncio
import os
import threading
from collections.abc import Callable, Sequence
from enum import StrEnum

from sorryless.errors import InputError
from sorryless.llm.agent import Agent
from sorryless.llm.assignment import Assistant
from sorryless.llm.caps import Caps, SpendLimiter
from sorryless.settings import AgentEntry, ModelEntry, Settings
from sorryless.store.account import Account
from sorryless.store.store import Store

_AGENT = "agent:"


class Role(StrEnum):
    PROVER = "prover"
    LIGHT = "light"
    PLANNER = "planner"
    REVIEWER = "reviewer"


def roles(settings: Settings, *, agent_does_all: bool = False) -> dict[Role, str]:
    """An agent plans and reviews as it proves, so it is started for those only if it is named."""
    named = {
        Role.LIGHT: settings.light_model,
        Role.PLANNER: settings.planner_model,
        Role.REVIEWER: settings.reviewer_model,
    }
    if not settings.model:
        if any(named.values()) or settings.base_url:
            raise InputError("give --model too: it is the main model, for the roles left unnamed")
        return {}
    is_agent = settings.model.startswith(_AGENT) and not agent_does_all
    defaults = (Role.PROVER, Role.LIGHT) if is_agent else tuple(Role)
    return dict.fromkeys(defaults, settings.model) | {r: name for r, name in named.items() if name}


class Assistants:
    """Raises at once if a key is missing or a cap could not be kept. It calls nothing to check."""

    def __init__(
        self,
        names: dict[Role, str],
        settings: Settings,
        store: Store,
        confined: Callable[[list[str]], list[str]],
        others: Sequence[Account] = (),
    ) -> None:
        caps = Caps(settings.max_cost, settings.max_calls, settings.max_tokens)
        self._limiter = SpendLimiter(store, caps, others)
        self._settings = settings
        self._confined = confined
        self._loop = asyncio.new_event_loop()
        try:
            by_name = {name: self._assistant(name) for name in dict.fromkeys(names.values())}
        except BaseException:
            self._loop.close()
            raise
        self.by_role = {role: by_name[name] for role, name in names.items()}
        self.has_agent = any(assistant.is_agent for assistant in by_name.values())
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def __enter__(self) -> "Assistants":
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        if cancelled := asyncio.all_tasks(self._loop):
            self._loop.run_until_complete(asyncio.wait(cancelled, timeout=1))
        self._loop.close()

    def _assistant(self, name: str) -> Assistant:
        settings = self._settings
        if name.startswith(_AGENT):
            short = name.removeprefix(_AGENT)
            entry = settings.agents.get(short, AgentEntry())
            return Agent(short, entry, self._limiter, settings.agent_time, self._confined)
        # It takes seconds to load, and would otherwise ask the network for its latest version.
        os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")
        from sorryless.llm.chat import Chat
        from sorryless.llm.provider import Provider

        model = settings.models.get(name, ModelEntry())
        model = model.model_copy(update={"base_url": model.base_url or settings.base_url})
        return Chat(Provider(name, model, self._limiter, self._loop), settings.reply_tokens)

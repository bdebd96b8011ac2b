"""A model behind its provider's API: the conversation, each request, its retries and its bill."""

import concurrent.futures
import os
import random
import time
from collections.abc import Sequence
from functools import partial

from anyio.from_thread import BlockingPortal
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    TextPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_core import PydanticSerializationError, to_json

from sorryless.deadline import Deadline
from sorryless.errors import InputError, first_line
from sorryless.keys import SERVER_KEY, scrubbed
from sorryless.llm.assignment import (
    Assignment,
    Caller,
    CutShort,
    ModelRefused,
    ModelUnavailable,
    Tool,
    run_tool,
)
from sorryless.llm.caps import SpendLimiter
from sorryless.llm.prices import find_price, highest
from sorryless.settings import ModelEntry, Settings
from sorryless.store.account import Spend
from sorryless.system.process import POLL_SECONDS

_MOST_TRIES = 7
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 120
_REQUEST_SECONDS = 1200
_SHORTEST_REPLY_TOKENS = 256

# No token is shorter than a byte. This is for what a provider puts around our prompt and tools.
_FRAMING_TOKENS = 600

_UNREADABLE = (AttributeError, LookupError, TypeError, ValueError)
_REFUSALS = (
    exceptions.ModelAuthenticationError,
    exceptions.ModelNotFoundError,
    exceptions.ModelQuotaExceededError,
)


class Chat:
    """A model as an assistant. Its requests run on the event loop behind `portal`."""

    is_agent = False

    def __init__(
        self, name: str, settings: Settings, limiter: SpendLimiter, portal: BlockingPortal
    ) -> None:
        entry = settings.models.get(name, ModelEntry())
        url = entry.base_url or settings.base_url
        self._reply_tokens = settings.reply_tokens
        self._name = name
        self._model = _on_server(name, url) if url else _named(name)
        self._limiter = limiter
        self._portal = portal
        self._is_own_server = url is not None
        self._takes_tools = entry.tools
        self._has_replied = False
        provider = None if url else self._model.system
        self._price = find_price(self._model.model_name, entry, provider, url or "")
        if self._price is None and limiter.caps.usd is not None:
            raise InputError(
                f"--max-cost cannot be kept, as the price of {name} is unknown; give input_price "
                f'and output_price under [models."{name}"] in sorryless.toml, or use --max-tokens'
            )

    def work(self, assignment: Assignment, caller: Caller) -> None:
        """History is only ever added to, so each request starts with the bytes of the last."""
        limit = min(assignment.reply_tokens or self._reply_tokens, self._reply_tokens)
        history: list[ModelMessage] = []
        if not self._takes_tools:
            for shown, said in assignment.examples:
                history += [ModelRequest([UserPromptPart(shown)]), ModelResponse([TextPart(said)])]
        parts: list[ModelRequestPart] = [UserPromptPart(assignment.prompt)]
        asides = iter(assignment.asides)
        for turn in range(assignment.turns):
            if turn and (remark := next(asides, None)):
                parts.append(UserPromptPart(remark))
            history.append(ModelRequest(parts, instructions=assignment.instructions))
            reply = self._ask(history, assignment.tools, limit, caller)
            history.append(reply)
            parts = _answers(assignment, reply)
            if assignment.is_over():
                return

    def _ask(
        self, history: list[ModelMessage], tools: Sequence[Tool], reply_tokens: int, caller: Caller
    ) -> ModelResponse:
        for tries in range(_MOST_TRIES):
            offered = tools if self._takes_tools else ()
            try:
                return self._paid_for(history, offered, reply_tokens, caller)
            except _REFUSALS as error:
                raise ModelRefused(self._explained("is refused", error)) from None
            except (exceptions.ModelContextWindowExceededError, exceptions.ContentFilterError) as e:
                raise CutShort(self._explained("cannot take the conversation", e)) from None
            except exceptions.OutputTokenLimitExceeded as error:
                raise CutShort(self._explained("needs more reply_tokens", error)) from None
            except exceptions.ModelRequestRejectedError as error:
                failure = self._explained("rejects the request", error)
                if self._has_replied and bool(offered) == self._takes_tools:
                    raise CutShort(failure) from None
                if not offered or not self._is_own_server:
                    break
                self._takes_tools = False  # Many local servers have no tools.
            except exceptions.AgentRunError as error:
                failure = self._explained(f"gave no reply in {_MOST_TRIES} tries", error)
                if tries + 1 < _MOST_TRIES:
                    _pause(getattr(error, "retry_after", None), tries, caller.deadline)
        raise ModelUnavailable(failure)

    def _paid_for(
        self, history: list[ModelMessage], tools: Sequence[Tool], reply_tokens: int, caller: Caller
    ) -> ModelResponse:
        definitions = [
            ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.schema)
            for t in tools
        ]
        prompt = _most_tokens(history, tools)
        limits = [reply_tokens]
        while limits[-1] // 2 >= _SHORTEST_REPLY_TOKENS:
            limits.append(limits[-1] // 2)
        sizes = [
            Spend.of_call(prompt + limit, self._price and highest(self._price, prompt, limit))
            for limit in limits
        ]
        with self._limiter.reserved(self._name, sizes, caller) as reservation:
            try:
                reply = self._request(history, definitions, limits[reservation.choice], caller)
            except exceptions.ModelAPIError as error:
                if not _may_be_billed(error):
                    reservation.spent = Spend()
                raise
            usage = reply.usage
            # Counts that cannot be right leave the most charged.
            if usage.input_tokens > 0 and usage.output_tokens >= 0:
                cost = self._price and self._price(usage)
                if cost is not None or self._price is None:
                    reservation.spent = Spend.of_call(usage.total_tokens, cost)
        self._has_replied = True
        return reply

    def _request(
        self, history: list[ModelMessage], tools: list[ToolDefinition], limit: int, caller: Caller
    ) -> ModelResponse:
        # The SDKs' own retries would be calls that nothing was reserved for.
        settings = ModelSettings(
            max_tokens=limit,
            max_retries=0,
            cache=True,
            timeout=_REQUEST_SECONDS,
            request_timeout=_REQUEST_SECONDS,
        )
        parameters = ModelRequestParameters(function_tools=tools)
        ask = partial(model_request, model_settings=settings, model_request_parameters=parameters)
        future = self._portal.start_task_soon(ask, self._model, history)
        try:
            while not concurrent.futures.wait([future], POLL_SECONDS).done:
                caller.deadline.check()
        finally:
            future.cancel()
        # None of our code runs in the task. This is how the SDKs take JSON of the wrong shape.
        if isinstance(error := future.exception(), _UNREADABLE):
            raise exceptions.UnexpectedModelBehavior(f"an unreadable reply: {error}")
        try:
            # Half of a surrogate pair is valid JSON, but could not be sent back in the history.
            ModelMessagesTypeAdapter.dump_json([future.result()])
        except PydanticSerializationError:
            raise exceptions.UnexpectedModelBehavior("a reply that is no valid text") from None
        return future.result()

    def _explained(self, what: str, error: Exception) -> str:
        return f"{self._name} {what}: {first_line(scrubbed(str(error)), 300)}"


def _answers(assignment: Assignment, reply: ModelResponse) -> list[ModelRequestPart]:
    if not reply.tool_calls:
        return [UserPromptPart(assignment.on_text(scrubbed(reply.text or "")))]
    parts: list[ModelRequestPart] = []
    for call in reply.tool_calls:
        if not assignment.is_over():
            result = run_tool(assignment.tools, call.tool_name, call.args_as_dict())
            parts.append(ToolReturnPart(call.tool_name, result, call.tool_call_id))
    return parts


def _named(name: str) -> Model:
    if ":" not in name:
        raise InputError(
            f"--model {name}: write provider:name or agent:NAME, or give the server's --base-url"
        )
    try:
        return infer_model(name)
    except (exceptions.UserError, ImportError, ValueError) as error:
        raise ModelRefused(f"{name} cannot be used: {first_line(scrubbed(str(error)))}") from None


def _on_server(name: str, url: str) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    # OpenAI's own key is not for whatever server a project's settings happen to name.
    provider = OpenAIProvider(base_url=url, api_key=os.environ.get(SERVER_KEY) or "none")
    # Some servers would ignore the newer name of the limit, and no cap would hold.
    is_openai = url.startswith("https://api.openai.com/")
    profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=is_openai)
    return OpenAIChatModel(name, provider=provider, profile=profile)


def _most_tokens(history: list[ModelMessage], tools: Sequence[Tool]) -> int:
    """What the provider counted for the last reply, and a token for each byte since."""
    reply = history[-2] if len(history) > 1 else None
    if isinstance(reply, ModelResponse) and reply.usage.input_tokens > 0:
        since = ModelMessagesTypeAdapter.dump_json(history[-2:])
        return reply.usage.total_tokens + len(since) + _FRAMING_TOKENS
    offered = to_json([(tool.name, tool.description, tool.schema) for tool in tools])
    return len(ModelMessagesTypeAdapter.dump_json(history)) + len(offered) + _FRAMING_TOKENS


def _may_be_billed(error: exceptions.ModelAPIError) -> bool:
    """An error status costs nothing. A connection that was cut may have cost a whole reply."""
    if isinstance(error, exceptions.ModelHTTPError):
        return error.in_stream
    return getattr(error, "phase", None) not in ("pool", "connect")


def _pause(asked: float | None, tries: int, deadline: Deadline) -> None:
    backoff = _FIRST_PAUSE_SECONDS * 2**tries * random.uniform(0.5, 1)
    end = time.monotonic() + min(backoff if asked is None else asked, _LONGEST_PAUSE_SECONDS)
    while time.monotonic() < end:
        deadline.check()
        time.sleep(POLL_SECONDS)

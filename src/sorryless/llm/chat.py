"""A model behind its provider's API: the conversation, each request, its retries and its bill."""

import concurrent.futures
import os
import random
import re
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from anyio.from_thread import BlockingPortal
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request, model_request_stream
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
from sorryless.llm import web_search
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
from sorryless.llm.reply_limit import SHORTEST, ReplyLimit
from sorryless.settings import ModelEntry, Settings
from sorryless.store.account import Spend
from sorryless.system.process import POLL_SECONDS

_USUAL_TRIES = 7
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 120
_LEAST_PATIENCE_SECONDS = 60
_REQUEST_SECONDS = 1200
_LONGEST_UNSTREAMED = 16_384

# No token is shorter than a byte. This is for what a provider puts around our prompt and tools.
_FRAMING_TOKENS = 600

_UNREADABLE = (AttributeError, LookupError, TypeError, ValueError)
_OVERLOADS = (exceptions.ModelRateLimitError, exceptions.ModelUnavailableError)
# How vLLM and llama.cpp say that a prompt and its reply do not fit.
_TOO_LONG = re.compile(r"context (length|size|window)|max_(completion_)?tokens.* too large", re.I)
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
        self._limit = ReplyLimit(settings)
        self._effort, self._patience = settings.effort, settings.patience
        self._started = time.monotonic()
        self._streams = entry.stream
        self._refused: dict[str, str] = {}
        """By node, what a model that refused has said. It is not asked about that node again."""
        self._name = name
        self._model = _on_server(name, url) if url else _named(name)
        self._limiter = limiter
        self._portal = portal
        self._is_own_server = url is not None
        self._takes_tools = entry.tools
        self._has_replied = False
        provider = None if url else self._model.system
        self._price = find_price(self._model.model_name, entry, provider, url or "")
        if self._price is None and limiter.caps.dollars is not None:
            raise InputError(
                f"--max-cost cannot be kept, as the price of {name} is unknown; give input_price "
                f'and output_price under [models."{name}"] in sorryless.toml, or use --max-tokens'
            )

    def work(self, assignment: Assignment, caller: Caller) -> None:
        """History is only ever added to, so each request starts with the bytes of the last."""
        if refusal := self._refused.get(caller.node):
            raise CutShort(refusal)
        if assignment.searches_web:
            self._require_search()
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
            reply = self._whole_reply(history, assignment, caller)
            history.append(reply)
            parts = _answers(assignment, reply)
            if assignment.is_over():
                return

    def _require_search(self) -> None:
        caps, is_bounded = self._limiter.caps, self._model.system in web_search.BOUNDED
        if self._is_own_server:
            raise CutShort(f"{self._name} is on a Chat Completions server, which has no web search")
        if not is_bounded and (caps.dollars is not None or caps.tokens is not None):
            raise CutShort(f"{self._name} takes no limit on its searches, so no cap would hold")

    def _whole_reply(
        self, history: list[ModelMessage], task: Assignment, caller: Caller
    ) -> ModelResponse:
        """One that is cut off is asked for again with more room, while there can be more."""
        while True:
            reply, limit = self._ask(history, task, caller)
            if reply.finish_reason == "content_filter":
                said = first_line(scrubbed(reply.text or "no reason given"))
                self._refused[caller.node] = f"{self._name} refuses to answer: {said}"
                raise CutShort(self._refused[caller.node])
            if reply.finish_reason != "length":
                return reply
            is_capped = limit < self._limit.for_reply(task.reply_tokens)
            if is_capped or not self._limit.grows_past(limit):
                break
        if not (reply.text or "").strip():
            remedy = "the cap on spending" if is_capped else "max_reply_tokens, or lower --effort"
            raise CutShort(f"{self._name} is cut off at {limit} tokens; raise {remedy}")
        # A provider refuses a history that has half a call, or thinking with nothing after it.
        return ModelResponse([TextPart(reply.text or "")], usage=reply.usage)

    def _ask(
        self, history: list[ModelMessage], task: Assignment, caller: Caller
    ) -> tuple[ModelResponse, int]:
        """The reply, and the limit that it had."""
        started, tries = time.monotonic(), 0
        while True:
            offered = task.tools if self._takes_tools else ()
            limit = self._limit.for_reply(task.reply_tokens)
            try:
                return self._paid_for(history, offered, limit, caller, task.searches_web)
            except exceptions.UserError as error:
                raise CutShort(self._explained("cannot be asked that", error)) from None
            except _REFUSALS as error:
                raise ModelRefused(self._explained("is refused", error)) from None
            except exceptions.ContentFilterError as error:
                raise CutShort(self._explained("refuses the conversation", error)) from None
            except exceptions.ModelRequestRejectedError as error:
                if task.searches_web:
                    raise CutShort(self._explained("does not search the web", error)) from None
                self._adapt(error, limit, had_tools=bool(offered))
            except exceptions.AgentRunError as error:
                tries += 1
                if isinstance(error, exceptions.ModelTimeoutError) and self._streams is None:
                    self._streams = True
                is_patient = self._is_patient(started) and not task.is_optional
                if tries >= _USUAL_TRIES and not (is_patient and isinstance(error, _OVERLOADS)):
                    raise ModelUnavailable(
                        self._explained(f"gave no reply in {tries} tries", error)
                    ) from None
                _pause(getattr(error, "retry_after", None), tries, caller.deadline)

    def _is_patient(self, since: float) -> bool:
        """The longer a run has lasted, the longer an overload is worth waiting out."""
        worth = min(max(since - self._started, _LEAST_PATIENCE_SECONDS), self._patience)
        return self._has_replied and time.monotonic() - since < worth

    def _adapt(self, error: Exception, limit: int, *, had_tools: bool) -> None:
        """After a request is rejected. Raises unless another is worth a try."""
        is_overflow = isinstance(error, exceptions.ModelContextWindowExceededError)
        if is_overflow or _TOO_LONG.search(str(error)):
            if not self._limit.shrinks_below(limit):
                raise CutShort(self._explained("cannot take the conversation", error))
        elif self._has_replied and had_tools == self._takes_tools:
            raise CutShort(self._explained("rejects the request", error))
        elif had_tools and self._is_own_server:
            self._takes_tools = False  # Many local servers have no tools.
        else:
            raise ModelUnavailable(self._explained("rejects the request", error))

    def _paid_for(
        self,
        history: list[ModelMessage],
        tools: Sequence[Tool],
        reply_tokens: int,
        caller: Caller,
        searches: bool,
    ) -> tuple[ModelResponse, int]:
        definitions = [
            ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.schema)
            for t in tools
        ]
        parameters, extra = ModelRequestParameters(function_tools=definitions), ModelSettings()
        prompt, fees = _most_tokens(history, tools), 0.0
        if searches:
            search, extra = web_search.BOUNDED.get(self._model.system, web_search.UNBOUNDED)
            parameters.native_tools.append(search)
            prompt, fees = web_search.most_read(prompt), web_search.MOST_FEES_USD
        limits = [reply_tokens]
        while limits[-1] // 2 >= SHORTEST:
            limits.append(limits[-1] // 2)
        sizes = [
            Spend.of_call(
                prompt + limit, self._price and fees + highest(self._price, prompt, limit)
            )
            for limit in limits
        ]
        with self._limiter.reserved(self._name, sizes, caller) as reservation:
            try:
                reply = self._request(
                    history, parameters, {**extra, "max_tokens": limits[reservation.choice]}, caller
                )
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
        return reply, limits[reservation.choice]

    def _request(
        self,
        history: list[ModelMessage],
        parameters: ModelRequestParameters,
        own: ModelSettings,
        caller: Caller,
    ) -> ModelResponse:
        # The SDKs' own retries would be calls that nothing was reserved for.
        settings: ModelSettings = {
            "max_retries": 0,
            "cache": True,
            "timeout": _REQUEST_SECONDS,
            **own,
        }
        if self._effort:
            settings["thinking"] = self._effort
        streams = (
            own["max_tokens"] > _LONGEST_UNSTREAMED if self._streams is None else self._streams
        )
        if not streams:  # A stream may go on for as long as it keeps coming.
            settings["request_timeout"] = _REQUEST_SECONDS
        send = _streamed if streams else model_request
        ask = partial(send, model_settings=settings, model_request_parameters=parameters)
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


async def _streamed(model: Model, history: list[ModelMessage], **options: Any) -> ModelResponse:
    async with model_request_stream(model, history, **options) as stream:
        async for _ in stream:
            pass
        return stream.get()


def _answers(assignment: Assignment, reply: ModelResponse) -> list[ModelRequestPart]:
    """Every call is run, since the last of them may be the one with the proof."""
    if not reply.tool_calls:
        return [UserPromptPart(assignment.on_text(scrubbed(reply.text or "")))]
    return [
        ToolReturnPart(
            call.tool_name,
            str(run_tool(assignment.tools, call.tool_name, call.args_as_dict())),
            call.tool_call_id,
        )
        for call in reply.tool_calls
    ]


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
    """The provider's word on the pause is taken until it has proved wrong several times."""
    doublings = tries - 1 if asked is None else tries - _USUAL_TRIES
    backoff = _FIRST_PAUSE_SECONDS * 2.0 ** min(doublings, 10) * random.uniform(0.5, 1)
    end = time.monotonic() + min(max(asked or 0, backoff), _LONGEST_PAUSE_SECONDS)
    while time.monotonic() < end:
        deadline.check()
        time.sleep(POLL_SECONDS)

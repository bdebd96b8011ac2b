"""A scripted model behind a real HTTP server on loopback, in four providers' protocols."""

import json
import threading
from collections import Counter
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

KEY = "sk-test-0123456789abcdef"

# What a request is for, by the words that its instructions start with or alone have.
_KINDS = {
    "prover": "You prove theorems",
    "library": "Search the library",
    "experiments": "Evaluate its functions",
    "literature": "Read the sources",
    "web": "Search the web",
    "correction": "is false as it is stated",
    "plan": "You plan the proof",
    "route": "about to go to a prover",
    "nudge": "A prover is struggling",
    "audit": "says what its doc comment says. Do not",
    "handoff": "Write a short hand-off",
    "formalize": "You turn mathematical text",
}


@dataclass(frozen=True)
class Call:
    name: str
    arguments: object


@dataclass(frozen=True)
class Status:
    code: int
    message: str = "no"


@dataclass(frozen=True)
class Raw:
    body: bytes


@dataclass(frozen=True)
class Ended:
    """A reply that the provider has ended early, for its `length` or as a `refusal`."""

    reason: str
    text: str = ""


CUT = object()


def call(name, /, **arguments):
    return Call(name, arguments)


def lean(text):
    return f"Here it is.\n\n```lean4\n{text}\n```"


@dataclass
class Request:
    body: dict
    headers: dict
    kind: str = ""
    number: int = 0
    """How many of its kind came before."""

    @property
    def messages(self):
        return next(self.body[key] for key in ("messages", "input", "contents") if key in self.body)

    @property
    def text(self):
        return _words(self.body)

    @property
    def last(self):
        """All that has been said since the model last spoke."""
        roles = [message.get("role", message.get("type")) for message in self.messages]
        own = [i for i, role in enumerate(roles) if role in ("assistant", "model", "function_call")]
        return _words(self.messages[max(own, default=-1) + 1 :])

    @property
    def theorem(self):
        return self.text.partition("The theorem to prove:")[2].partition("sorry")[0]

    @property
    def reply_limit(self):
        return self.body.get("max_tokens")


def _words(value):
    if isinstance(value, dict | list):
        return "\n".join(map(_words, value.values() if isinstance(value, dict) else value))
    return str(value)


@dataclass
class Model:
    """A script is a function of the request, or a list of replies whose last one repeats."""

    protocol: str = "openai"
    scripts: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)
    billed: list = field(default_factory=list)
    is_wordy: bool = False
    """It uses every token that it is allowed."""

    def __enter__(self):
        self._counts, self._lock = Counter(), threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def options(self):
        """The arguments of `prove` that reach it, given `environment`."""
        if self.protocol == "openai":
            return {"model": "gpt-4o", "base_url": f"{self.url}/v1"}
        names = {
            "anthropic": "anthropic:claude-sonnet-5-5",
            "responses": "openai:gpt-4o",
            "google": "google:gemini-3.1-pro-preview",
        }
        return {"model": names[self.protocol]}

    @property
    def flags(self):
        return [f"--{key.replace('_', '-')}={value}" for key, value in self.options.items()]

    @property
    def environment(self):
        keys = ("SORRYLESS", "ANTHROPIC", "OPENAI", "GOOGLE")
        return {
            **{f"{name}_API_KEY": KEY for name in keys},
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "GOOGLE_GEMINI_BASE_URL": self.url,
        }

    def script(self, **scripts):
        self.scripts |= scripts

    def asked(self, kind):
        return [request for request in self.requests if request.kind == kind]

    def reply_to(self, request):
        with self._lock:
            request.kind = next(kind for kind, words in _KINDS.items() if words in request.text)
            request.number = self._counts[request.kind]
            self._counts[request.kind] += 1
            self.requests.append(request)
        script = self.scripts.get(request.kind, ["I have nothing to say."])
        return script(request) if callable(script) else script[min(request.number, len(script) - 1)]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        model, raw = self.server.model, self.rfile.read(int(self.headers["Content-Length"]))
        request = Request(json.loads(raw), {k.lower(): v for k, v in self.headers.items()})
        reply = model.reply_to(request)
        if isinstance(reply, Status):
            error = {"type": "error", "error": {"message": reply.message, "code": reply.code}}
            return self._send(reply.code, json.dumps(error).encode())
        usage = len(raw) // 3, request.reply_limit if model.is_wordy else 50
        model.billed.append(usage)
        if reply is CUT:
            return self._send(200, b'{"id": ', promised=1000)
        if isinstance(reply, Raw):
            return self._send(200, reply.body)
        text = reply if isinstance(reply, str) else reply.text if isinstance(reply, Ended) else None
        calls = [] if text is not None else reply if isinstance(reply, tuple) else [reply]
        numbered = {f"call_{len(model.requests)}_{n}": c for n, c in enumerate(calls)}
        body = _ENCODERS[model.protocol](request.body.get("model"), text, numbered, *usage)
        if isinstance(reply, Ended):
            _end_early(body, reply.reason)
        if request.body.get("stream"):
            return self._send(200, "".join(_events(body)).encode(), kind="text/event-stream")
        return self._send(200, json.dumps(body).encode())

    def _send(self, code, body, promised=None, kind="application/json"):
        try:
            self.send_response(code)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(promised or len(body)))
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(body)
        except OSError:
            pass  # The run was stopped or killed while it waited.


def _end_early(body, reason):
    if "choices" in body:
        body["choices"][0]["finish_reason"] = {"refusal": "content_filter"}.get(reason, reason)
    else:
        body["stop_reason"] = {"length": "max_tokens"}.get(reason, reason)


def _events(body):
    """A reply of text as a stream, in the Chat Completions protocol or in Anthropic's."""
    if "choices" in body:
        (choice,) = body["choices"]
        chunk = {"index": 0, "delta": choice["message"], "finish_reason": choice["finish_reason"]}
        whole = {**body, "object": "chat.completion.chunk", "choices": [chunk]}
        yield f"data: {json.dumps(whole)}\n\n"
        yield "data: [DONE]\n\n"
        return
    events = {
        "message_start": {"message": {**body, "content": [], "stop_reason": None}},
        "content_block_start": {"index": 0, "content_block": body["content"][0]},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": body["stop_reason"]}, "usage": body["usage"]},
        "message_stop": {},
    }
    for kind, data in events.items():
        yield f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n"


def _as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _chat(name, text, calls, prompt, reply):
    tool_calls = [
        {
            "id": i,
            "type": "function",
            "function": {"name": c.name, "arguments": _as_text(c.arguments)},
        }
        for i, c in calls.items()
    ]
    message = {"role": "assistant", "content": text, "tool_calls": tool_calls or None}
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": name,
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {
            "prompt_tokens": prompt,
            "completion_tokens": reply,
            "total_tokens": prompt + reply,
        },
    }


def _anthropic(name, text, calls, prompt, reply):
    used = [
        {"type": "tool_use", "id": i, "name": c.name, "input": c.arguments}
        for i, c in calls.items()
    ]
    return {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": name,
        "content": used or [{"type": "text", "text": text}],
        "stop_reason": "tool_use" if used else "end_turn",
        "usage": {"input_tokens": prompt, "output_tokens": reply},
    }


def _responses(name, text, calls, prompt, reply):
    used = [
        {"type": "function_call", "call_id": i, "name": c.name, "arguments": _as_text(c.arguments)}
        for i, c in calls.items()
    ]
    content = [{"type": "output_text", "text": text, "annotations": []}]
    said = {"type": "message", "id": "m", "role": "assistant", "content": content}
    return {
        "id": "1",
        "object": "response",
        "created_at": 1,
        "model": name,
        "status": "completed",
        "output": used or [said],
        "usage": {"input_tokens": prompt, "output_tokens": reply, "total_tokens": prompt + reply},
    }


def _google(_, text, calls, prompt, reply):
    used = [{"functionCall": {"name": c.name, "args": c.arguments}} for c in calls.values()]
    content = {"role": "model", "parts": used or [{"text": text}]}
    return {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": prompt, "candidatesTokenCount": reply},
    }


_ENCODERS = {"openai": _chat, "anthropic": _anthropic, "responses": _responses, "google": _google}

in_both_protocols = pytest.mark.parametrize("model", ["openai", "anthropic"], indirect=True)

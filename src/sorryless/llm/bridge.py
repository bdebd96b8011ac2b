"""Offers a job's tools to the MCP server that its agent starts, through a Unix socket.

So an agent's calls run in the run's own process, on its warm workers and within its budget.
A connection carries one line of JSON each way.
"""

import json
import select
import socket
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from sorryless.errors import EnvironmentFault
from sorryless.llm.assignment import Tool, run_tool

_LONGEST_REQUEST = 2**22
_PATIENCE_SECONDS = 10
_BROKEN = (OSError, UnicodeDecodeError, json.JSONDecodeError)


class ToolSocket:
    """The job's end of the socket. It counts the `calls` that the agent has made."""

    def __init__(self, path: Path, tools: Sequence[Tool]) -> None:
        self.calls = 0
        self._tools = tools
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.bind(str(path))
        self._socket.listen()

    def close(self) -> None:
        self._socket.close()

    def serve(self, seconds: float, refusal: str | None = None) -> None:
        """Answers one request, if one comes in time. With a `refusal`, no tool is run."""
        if not select.select([self._socket], [], [], seconds)[0]:
            return
        connection, _ = self._socket.accept()
        connection.settimeout(_PATIENCE_SECONDS)
        with connection, connection.makefile("rb") as lines:
            try:
                request = json.loads(lines.readline(_LONGEST_REQUEST))
            except _BROKEN:
                return
            match request:
                case {"name": str(name), "arguments": dict(arguments)}:
                    self.calls += 1
                    reply: object = refusal or run_tool(self._tools, name, arguments)
                case _:
                    reply = [[tool.name, tool.description, tool.schema] for tool in self._tools]
            with suppress(OSError):  # The agent has gone.
                connection.sendall(json.dumps(reply).encode() + b"\n")


def tools_at(path: Path) -> list[Tool]:
    return [
        Tool(name, description, schema, partial(_call, path, name))
        for name, description, schema in _exchange(path, {})
    ]


def _call(path: Path, name: str, arguments: Mapping[str, Any]) -> str:
    return str(_exchange(path, {"name": name, "arguments": arguments}))


def _exchange(path: Path, request: object) -> Any:
    try:
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as lines:
            connection.connect(str(path))
            connection.sendall(json.dumps(request).encode() + b"\n")
            return json.loads(lines.readline())
    except _BROKEN:
        raise EnvironmentFault("the job that this server was started for has ended") from None

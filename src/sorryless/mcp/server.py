"""Serves tools over standard input and output, until the input ends."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from sorryless.errors import SorrylessError
from sorryless.llm.assignment import Tool, run_tool

_INSTRUCTIONS = (
    "Fills the sorries of a Lean 4 project. Start with list_holes. Put proofs in with submit, "
    "which has Lean's kernel judge them first, and not by editing files."
)


def serve(tools: Sequence[Tool]) -> None:
    async def list_tools(*_: Any) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema)
                for tool in tools
            ]
        )

    async def call_tool(_: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        is_error = all(tool.name != call.name for tool in tools)
        try:
            text = await anyio.to_thread.run_sync(
                run_tool, tools, call.name, call.arguments or {}, abandon_on_cancel=True
            )
        except (SorrylessError, OSError) as error:
            text, is_error = str(error), True
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

    async def run() -> None:
        server = Server(
            "sorryless",
            version=version("sorryless"),
            instructions=_INSTRUCTIONS,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )
        async with stdio_server() as (requests, replies):
            await server.run(requests, replies, server.create_initialization_options())

    anyio.run(run)

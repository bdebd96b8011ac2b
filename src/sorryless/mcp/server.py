"""Serves tools over standard input and output, until the input ends."""

import sys
from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files
from itertools import count
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from sorryless.deadline import Deadline
from sorryless.errors import SorrylessError
from sorryless.llm.assignment import CALL, Failure, Tool, run_tool
from sorryless.results import Progress

_INSTRUCTIONS = (
    "Fills the sorries of a Lean 4 project. Start with list_holes, and try run_search first. Draft "
    "with run_lean and try_tactics, and test a lemma with test_statement. Put proofs in with "
    "submit, which has Lean's kernel judge them first, and not by editing files."
)
# Some hosts give up on a call that is silent for a minute.
_PROGRESS_SECONDS = 2.0


def skill() -> str:
    return (files(__package__) / "SKILL.md").read_text("utf-8")


def serve(tools: Sequence[Tool]) -> None:
    async def list_tools(*_: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[*map(_described, tools)])

    async def call_tool(context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        deadline, steps = Deadline(), [Progress("Working")]

        def listen(progress: Progress) -> None:
            steps.append(progress)
            if progress.is_news:
                print(progress.text, file=sys.stderr, flush=True)

        async def report() -> None:
            for number in count(1):
                await anyio.sleep(_PROGRESS_SECONDS)
                await context.session.report_progress(number, message=steps[-1].text)

        def answer() -> str:
            CALL.set((deadline, listen))
            try:
                return run_tool(tools, call.name, call.arguments or {})
            except (SorrylessError, OSError) as error:
                return Failure(error)

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(report)
            try:
                text = await anyio.to_thread.run_sync(answer, abandon_on_cancel=True)
            finally:
                deadline.interrupt()
                tasks.cancel_scope.cancel()
        content = types.TextContent(text=str(text))
        return types.CallToolResult(content=[content], is_error=isinstance(text, Failure))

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


def _described(tool: Tool) -> types.Tool:
    """Even a tool that writes only fills holes, and destroys nothing."""
    hints = types.ToolAnnotations(
        read_only_hint=not tool.writes, destructive_hint=False, open_world_hint=False
    )
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints
    )

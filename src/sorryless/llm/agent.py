"""A coding agent as a job: a command in a scratch folder, with our tools as its MCP server.

Only what it puts through those tools counts. What it prints is read for its cost alone.
"""

import json
import math
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import IO

import psutil

from sorryless.errors import InputError, first_line
from sorryless.keys import scrubbed
from sorryless.llm.assignment import Assignment, Caller, CutShort, ModelRefused
from sorryless.llm.bridge import ToolSocket
from sorryless.llm.caps import SpendLimiter
from sorryless.settings import AgentEntry
from sorryless.store.account import Spend
from sorryless.system.process import POLL_SECONDS, Child, tail

_CODEX_SERVER = (
    "mcp_servers.sorryless={command={server_command},args={server_args},required=true,"
    'startup_timeout_sec=60,tool_timeout_sec=600,default_tools_approval_mode="approve"}'
)

# Each reads its prompt from standard input, and is given no tool of its own that can write.
# Nor does it load the user's settings, with their servers, hooks and plugins.
COMMANDS: Mapping[str, tuple[str, ...]] = {
    "claude": (
        *("claude", "--print", "--output-format=json", "--no-session-persistence"),
        *("--setting-sources", "", "--disable-slash-commands"),
        *("--strict-mcp-config", "--mcp-config", "{mcp_config}"),
        *("--tools", "", "--allowedTools", "mcp__sorryless", "--permission-mode", "dontAsk"),
        "--max-budget-usd={max_cost}",
    ),
    "codex": (
        *("codex", "exec", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only"),
        *("--ignore-user-config", "--ignore-rules"),
        *("--disable=hooks", "--disable=plugins", "--disable=apps"),
        *("--config", _CODEX_SERVER, "-"),
    ),
}

# One run may spend a quarter of the cap, or less when little is left.
_ALLOWANCES = (1 / 4, 1 / 8, 1 / 16)

# An agent is not told in advance that it is done, and needs a moment to print what it cost.
_PARTING_SECONDS = 20
_OVER = "This job is over. Stop now."
_LONGEST_OUTPUT = 2**26
_TAIL_BYTES = 2**20

_Logs = tuple[IO[bytes], IO[bytes]]


class Agent:
    """A coding agent as an assistant. Each assignment is one run of its command."""

    is_agent = True

    def __init__(
        self,
        name: str,
        entry: AgentEntry,
        limiter: SpendLimiter,
        seconds: float,
        confined: Callable[[list[str]], list[str]],
    ) -> None:
        self._name = f"agent:{name}"
        self._command = entry.command or COMMANDS.get(name, ())
        self._passed = {key: os.environ[key] for key in entry.pass_env if key in os.environ}
        self._limiter = limiter
        self._seconds = seconds
        self._confined = confined
        if not self._command:
            raise InputError(
                f"no agent is named {name}; there are {' and '.join(COMMANDS)}, and any that "
                f"sorryless.toml gives a command under [agents.{name}]"
            )
        if (program := shutil.which(self._command[0])) is None:
            raise ModelRefused(f"{self._name} cannot be used: {self._command[0]} is not installed")
        self._program = str(Path(program).absolute())
        if limiter.caps.dollars is not None and "{max_cost}" not in "".join(self._command):
            raise InputError(f"{self._name} takes no limit in dollars; use --max-calls for it")
        if limiter.caps.tokens is not None:
            raise InputError(f"{self._name} takes no limit in tokens; use --max-calls for it")

    def work(self, assignment: Assignment, caller: Caller) -> None:
        if assignment.searches_web:
            raise CutShort(f"{self._name} is given no tool to search the web")
        cap = self._limiter.caps.dollars
        sizes = [Spend.of_call(0, None if cap is None else cap * share) for share in _ALLOWANCES]
        with (
            self._limiter.reserved(self._name, sizes, caller) as reservation,
            tempfile.TemporaryDirectory(prefix="sorryless-", ignore_cleanup_errors=True) as name,
            closing(ToolSocket(Path(name, "tools.socket"), assignment.tools)) as tools,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as errors,
        ):
            child = self._start(Path(name), assignment, reservation.spent.cost, (out, errors))
            try:
                self._serve(child, tools, assignment, caller, (out, errors))
            finally:
                _end(child)
                cost = _last_record(tail(out, _TAIL_BYTES)).get("total_cost_usd")
                if isinstance(cost, int | float) and 0 <= cost < math.inf:
                    reservation.spent = Spend.of_call(0, float(cost))
            if (status := child.process.returncode) and not tools.calls:
                said = tail(errors, _TAIL_BYTES) or tail(out, _TAIL_BYTES)
                said = str(_last_record(said).get("result") or said.rpartition("\n")[2])
                cause = first_line(scrubbed(said), 300) or "no message"
                raise ModelRefused(f"{self._name} failed with status {status}: {cause}")

    def _start(self, folder: Path, assignment: Assignment, usd: float | None, logs: _Logs) -> Child:
        prompt, config = folder / "prompt.md", folder / "mcp.json"
        prompt.write_text(f"{assignment.instructions}\n\n{assignment.prompt}\n", encoding="utf-8")
        arguments = ["-m", "sorryless", "mcp", "--connect", str(folder / "tools.socket")]
        server = {"command": sys.executable, "args": arguments}
        config.write_text(json.dumps({"mcpServers": {"sorryless": server}}))
        values = {
            "{prompt_file}": str(prompt),
            "{mcp_config}": str(config),
            "{server_command}": json.dumps(sys.executable, ensure_ascii=False),
            "{server_args}": json.dumps(arguments, ensure_ascii=False),
            "{max_cost}": f"{usd or 0:.6f}",
        }
        words = [w for w in self._command[1:] if usd is not None or "{max_cost}" not in w]
        argv = [re.sub(r"\{\w+\}", lambda m: values.get(m[0], m[0]), word) for word in words]
        argv, env = self._confined([self._program, *argv]), {**self._passed, "PWD": str(folder)}
        with prompt.open("rb") as stdin:
            return Child(argv, cwd=folder, env=env, stdin=stdin, stdout=logs[0], stderr=logs[1])

    def _serve(
        self, child: Child, tools: ToolSocket, assignment: Assignment, caller: Caller, logs: _Logs
    ) -> None:
        end = time.monotonic() + self._seconds
        while child.process.poll() is None and not assignment.is_over():
            caller.deadline.check()
            if time.monotonic() > end:
                raise CutShort(f"{self._name} was stopped after {self._seconds:g} s")
            if sum(os.fstat(log.fileno()).st_size for log in logs) > _LONGEST_OUTPUT:
                raise CutShort(f"{self._name} was stopped, as it printed without end")
            tools.serve(POLL_SECONDS)
        end = min(end, time.monotonic() + _PARTING_SECONDS)
        while child.process.poll() is None and time.monotonic() < end:
            if caller.deadline.reason:
                return  # What it has achieved is kept.
            tools.serve(POLL_SECONDS, refusal=_OVER)


def _end(child: Child) -> None:
    """Agents start their tools in sessions of their own, which a signal to the group misses."""
    strays = []
    with suppress(psutil.Error):
        if child.process.poll() is None:
            strays = psutil.Process(child.process.pid).children(recursive=True)
    child.stop()
    for stray in strays:
        with suppress(psutil.Error):
            stray.kill()


def _last_record(output: str) -> dict[str, object]:
    with suppress(ValueError):
        if isinstance(record := json.loads(output.rpartition("\n")[2]), dict):
            return record
    return {}

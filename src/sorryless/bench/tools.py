"""What an agent waits for: our MCP tools, beside lean-lsp-mcp's and plain Lean."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from sorryless.bench.stopwatch import interleaved, medians
from sorryless.bench.verdicts import RIGHT, LongFile, earlier, long_file, theorem
from sorryless.errors import EnvironmentFault, InputError, first_line
from sorryless.keys import is_key
from sorryless.lean.elan import PIN_FILE
from sorryless.results import Listener

_FILE = "Targets.lean"
_TACTICS = "omega", "simp [total]", "induction xs <;> grind [total]"

Use = Callable[[str, dict[str, Any]], str]
"""Calls a tool by its name."""


@dataclass(frozen=True)
class Wait:
    """Seconds on the clock for a warm call, as medians, and the ratio within a run."""

    name: str
    beside: str
    seconds: float
    their_seconds: float
    ratio: float

    def __str__(self) -> str:
        theirs = f"{self.their_seconds:5.2f} s for {self.beside}"
        return f"{self.name:12} {self.seconds:5.2f} s, {self.ratio:.2f} of {theirs}"


def measure_tools(peer: Path, runs: int, lean: Path | None, progress: Listener) -> list[Wait]:
    """`peer` is the program of lean-lsp-mcp. No text is asked about twice."""
    if not peer.is_file():
        raise InputError(f"{peer}: no such program")
    # A client that saw an error pass would wrap it in exception groups, so each is only closed.
    with long_file(lean, progress) as file, closing(ExitStack()) as stack:
        # lean-lsp-mcp knows a project by its pin.
        version = file.workspace.project.toolchain.version
        file.path.with_name(PIN_FILE).write_text(f"leanprover/lean4:v{version}\n", "utf-8")
        ours = stack.enter_context(_client(file, file.clock.command("mcp")))
        theirs = stack.enter_context(_client(file, [peer.absolute()]))
        numbers = count(1)

        def one_run() -> list[float]:
            return _seconds(file, ours, theirs, next(numbers))

        one_run()
        readings = interleaved(runs, progress, one_run)
    pairs = (
        ("try_tactics", "lean_multi_attempt"),
        ("run_lean", "lean_run_code"),
        ("submit", "`lake env lean`"),
    )
    return [
        Wait(*names, *medians(own, other))
        for names, own, other in zip(pairs, readings[::2], readings[1::2], strict=True)
    ]


def _seconds(file: LongFile, ours: Use, theirs: Use, number: int) -> list[float]:
    """Ours and theirs in pairs. Both servers have seen the edit before either is timed."""
    built = file.path.read_bytes()
    text = earlier() + theorem("target", number, "by\n  sorry")
    file.path.write_text(text, "utf-8")
    place = {"file_path": str(file.path), "line": text.rstrip().count("\n") + 1}
    ours("list_holes", {})
    theirs("lean_goal", place)
    tried = _timed(ours, "try_tactics", "closes the goal", theorem="target", tactics=_TACTICS)
    attempted = _timed(theirs, "lean_multi_attempt", "grind", **place, snippets=_TACTICS)
    draft = theorem("draft", number, RIGHT[0]) + "#eval total [1200, 34]"
    drafted = _timed(ours, "run_lean", "1234", file=_FILE, code=draft)
    submitted = _timed(ours, "submit", "audited", theorem="target", proof=RIGHT[0], audit="file")
    checked = file.clock.lean(file.path)
    # Their draft imports the module, and Lean refuses that while the source differs from the build.
    file.path.write_bytes(built)
    ran = _timed(theirs, "lean_run_code", "1234", code=f"import Targets\n{draft}")
    return [tried, attempted, drafted, ran, submitted, checked]


def _timed(use: Use, name: str, expected: str, **arguments: Any) -> float:
    start = time.monotonic()
    if expected not in (answer := use(name, arguments)):
        raise EnvironmentFault(f"{name} gave the wrong answer: {first_line(answer)}")
    return time.monotonic() - start


@contextmanager
def _client(file: LongFile, argv: Sequence[str | Path]) -> Iterator[Use]:
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters

    root, toolchain = file.path.parent, file.workspace.project.toolchain
    env = {name: value for name, value in os.environ.items() if not is_key(name)} | toolchain.env
    program, *arguments = map(str, argv)
    server = StdioServerParameters(command=program, args=arguments, cwd=root, env=env)
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
    ):
        yield lambda name, given: str(portal.call(client.call_tool, name, given).content)

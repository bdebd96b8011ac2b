"""How long a user waits for one hole, in the editor and on the command line."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import count
from os import environ
from pathlib import Path
from typing import Any

from pygls.client import JsonRPCClient
from pygls.protocol import JsonRPCProtocol

from sorryless.bench.stopwatch import interleaved, medians
from sorryless.bench.verdicts import HEAD, THEOREMS, LongFile, earlier, long_file
from sorryless.results import Listener

_PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class Wait:
    """Seconds on the clock, each the median over the runs."""

    what: str
    seconds: float
    beside: str
    other_seconds: float
    ratio: float

    def __str__(self) -> str:
        other = f"{self.ratio:.2f} of {self.beside}, {self.other_seconds:.2f} s"
        return f"{self.what:<44}{self.seconds:6.2f} s   {other}"


def _text(number: int, proof: str, *, is_true: bool = True, is_first: bool = False) -> str:
    claim = f"total xs + {number} {'≤' if is_true else '<'} {number} + total xs + total ys"
    own = f"theorem target (xs ys : List Nat) : {claim} := by\n  {proof}\n\n"
    return HEAD + own + earlier().removeprefix(HEAD) if is_first else earlier() + own


class _Protocol(JsonRPCProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        """Lean sends requests with no parameters, which the library's plain client refuses."""
        return super().structure_message({"params": None, **data} if "method" in data else data)


class _Editor(JsonRPCClient):
    """Has one file open in a language server."""

    def __init__(self, path: Path) -> None:
        super().__init__(_Protocol)
        self._uri, self._version = path.as_uri(), 0
        self._published: asyncio.Queue[Any] = asyncio.Queue()
        self.feature("textDocument/publishDiagnostics")(lambda p: self._published.put_nowait(p))
        self.feature("client/registerCapability")(lambda _: None)
        for refreshed in ("semanticTokens", "inlayHint"):
            self.feature(f"workspace/{refreshed}/refresh")(lambda *_: None)
        self.feature("$/lean/fileProgress")(lambda _: None)

    async def seconds_until(self, text: str, words: str | None) -> float:
        """From an edit to a diagnostic with these words, or else until Lean has checked all."""
        start, self._version = time.monotonic(), self._version + 1
        item = {"uri": self._uri, "version": self._version}
        if self._version == 1:
            opened = {"textDocument": {**item, "languageId": "lean4", "text": text}}
            self.protocol.notify("textDocument/didOpen", opened)
        else:
            changed = {"textDocument": item, "contentChanges": [{"text": text}]}
            self.protocol.notify("textDocument/didChange", changed)
        async with asyncio.timeout(_PATIENCE_SECONDS):
            if words is None:
                await self.protocol.send_request_async("textDocument/waitForDiagnostics", item)
            while words and not self._has(await self._published.get(), words):
                pass
        return time.monotonic() - start

    def _has(self, published: Any, words: str) -> bool:
        is_current = published.version == self._version
        return is_current and any(words in found.message for found in published.diagnostics)


@asynccontextmanager
async def _editor(file: LongFile, *argv: str | Path) -> AsyncIterator[_Editor]:
    editor, env = _Editor(file.path), environ | file.workspace.project.toolchain.env
    await editor.start_io(*map(str, argv), cwd=file.workspace.root, env=env)
    await editor.protocol.send_request_async("initialize", {"capabilities": {}, "processId": None})
    editor.protocol.notify("initialized", {})
    try:
        yield editor
    finally:
        await editor.protocol.send_request_async("shutdown", None)
        editor.protocol.notify("exit", None)
        await editor.stop()  # type: ignore[no-untyped-call]


async def _edits(file: LongFile, runs: int) -> list[Sequence[float]]:
    """For each kind of edit, its times. Both servers are warm, and they take turns."""
    lake, numbers, readings = file.workspace.project.toolchain.lake, count(1), []
    async with (
        _editor(file, *file.clock.command("lsp")) as ours,
        _editor(file, lake, "serve") as lean,
    ):
        for _ in range(runs + 1):
            await ours.seconds_until(_text(next(numbers), "sorry"), "Proof found")
            readings.append(
                (
                    await ours.seconds_until(_text(n := next(numbers), "sorry"), "Proof found"),
                    await lean.seconds_until(_text(n, "omega"), None),
                    await ours.seconds_until(_text(n, "sorry", is_true=False), "false for"),
                    await ours.seconds_until(_text(n, "sorry", is_first=True), "Proof found"),
                )
            )
    return list(zip(*readings[1:], strict=True))


def _from_cold(file: LongFile, *, is_first: bool) -> float:
    text = _text(0, "sorry", is_first=is_first)
    file.path.write_text(text, "utf-8")
    line = text.partition("sorry")[0].count("\n") + 1
    return file.clock.sorryless("prove", f"{file.path}:{line}")


def measure_editor(runs: int, lean: Path | None, progress: Listener) -> list[Wait]:
    with long_file(lean, progress) as file:

        def one_run() -> tuple[float, ...]:
            cold = _from_cold(file, is_first=True), _from_cold(file, is_first=False)
            return *cold, file.clock.lean(file.path)

        cold_first, cold_last, whole = interleaved(runs, progress, one_run)
        proof, servers, false, first = asyncio.run(_edits(file, runs))

    def wait(what: str, ours: Sequence[float], theirs: Sequence[float]) -> Wait:
        seconds, other, ratio = medians(ours, theirs)
        return Wait(
            what, seconds, "`lake env lean`" if theirs is whole else "Lean's server", other, ratio
        )

    return [
        wait(f"An edit to theorem {THEOREMS}, until its fix", proof, whole),
        wait("", proof, servers),
        wait("The same, until a counterexample", false, whole),
        wait("", false, servers),
        wait("An edit to theorem 1, until its fix", first, whole),
        wait(f"`prove FILE:LINE` from cold, on theorem {THEOREMS}", cold_last, whole),
        wait("The same on theorem 1", cold_first, whole),
    ]

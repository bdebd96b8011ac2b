"""A file that the editor has open: its text, the remarks on it, and the looks taken unasked."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from lsprotocol import types

from sorryless.commands.editing.actions import Cursor, look_unasked
from sorryless.commands.editing.buffer import Buffer, Remark
from sorryless.commands.editing.holes import Depth, HoleMemory
from sorryless.deadline import Deadline, Stopped
from sorryless.errors import SorrylessError, catching_bugs
from sorryless.lean.lake import StaleImport
from sorryless.lean.wire import Span
from sorryless.lsp.client import Client
from sorryless.lsp.work import Urgency, Work
from sorryless.project.host import Host
from sorryless.results import Listener
from sorryless.source.text import SourceText

T = TypeVar("T")

_TYPING_PAUSE_SECONDS = 0.15
_IMPORTS_POLL_SECONDS = 1.0
_UNSEEN_SECONDS = 1.0
_SEVERITIES = {
    "proof": types.DiagnosticSeverity.Information,
    "false": types.DiagnosticSeverity.Warning,
    "suspect": types.DiagnosticSeverity.Warning,
    "stuck": types.DiagnosticSeverity.Hint,
}


class OpenFile:
    """Used from the event loop's thread. Only the tasks that it runs touch its memory of holes."""

    def __init__(self, uri: str, path: Path, client: Client, work: Work, *, auto: bool) -> None:
        self.uri = uri
        self.version = 0
        self.buffer = Buffer(path, SourceText(b""))
        self.remarks: dict[int, Remark] = {}
        """By their starts. Each that has splices is about the text as it is now."""
        self._client = client
        self._work = work
        self._auto = auto
        self._memory = HoleMemory()
        self._obstacle: str | None = None
        self._edited_at: int | None = None
        self._is_warm = False
        self._looking: asyncio.Task[None] | None = None

    def take(self, source: SourceText, version: int) -> None:
        """A new text. What was said about the declarations above the change stays in view."""
        old, self.version = self.buffer.source, version
        same = source.shared_with(old)
        self._edited_at = same if old.lean else None
        untouched = source.lean.rfind(b"\n\n", 0, same)
        self.remarks = {
            at: replace(r, splices=()) for at, r in self.remarks.items() if r.span.stop <= untouched
        }
        self.buffer = Buffer(self.buffer.path, source)
        self._publish()
        self.look_again()

    def look_again(self) -> None:
        if self._looking:
            self._looking.cancel()
        self._looking = asyncio.create_task(self._look_and_watch())

    def close(self) -> None:
        if self._looking:
            self._looking.cancel()
        self.buffer = Buffer(self.buffer.path, self.buffer.source)  # Work under way is now stale.
        self._client.publish(self.uri, None, [])

    def catch_up(self) -> None:
        """Drops all that was found with imports that have changed since."""
        if self.buffer.has_new_imports:
            self.remarks, self.buffer = {}, Buffer(self.buffer.path, self.buffer.source)
            self._memory = HoleMemory()
            self._publish()
            self.look_again()

    async def run(
        self,
        action: Callable[[Cursor], T],
        offset: int,
        urgency: Urgency,
        listener: Listener,
        *,
        with_model: bool = False,
    ) -> T:
        """On the text as it is at the call."""
        buffer, memory = self.buffer, self._memory

        def task(host: Host, deadline: Deadline) -> T:
            with (
                catching_bugs(Stopped),
                buffer.request(host, deadline, listener, with_model=with_model) as space,
            ):
                return action(Cursor(space, buffer, memory, offset))

        return await self._work.run(task, urgency)

    def show(self, remark: Remark) -> None:
        self.remarks[remark.span.start] = remark
        self._publish()

    def diagnostic(self, remark: Remark) -> types.Diagnostic:
        place = self._client.positions(self.buffer.source).range(remark.span)
        severity = _SEVERITIES.get(remark.kind, types.DiagnosticSeverity.Information)
        return types.Diagnostic(place, remark.text, severity, remark.kind, source="sorryless")

    def _publish(self) -> None:
        shown = [remark for remark in self.remarks.values() if remark.kind != "note"]
        if self._obstacle:
            first_line = Span(start=0, stop=len(self.buffer.source.line_after(0).encode()))
            shown.append(Remark("note", first_line, self._obstacle))
        self._client.publish(self.uri, self.version, [*map(self.diagnostic, shown)])

    async def _look_and_watch(self) -> None:
        if self._auto:
            await asyncio.sleep(_TYPING_PAUSE_SECONDS)
            before, self._obstacle = self._obstacle, None
            try:
                async with self._client.progress("Sorryless", after=_UNSEEN_SECONDS) as listener:
                    await self._look(listener)
            except StaleImport as stale:
                self._obstacle = (
                    f"Sorryless waits, as {stale}. Restart the file, or run `lake build`."
                )
            except (SorrylessError, OSError) as error:
                self._obstacle = f"Sorryless cannot look at this file: {error}"
            if before or self._obstacle:
                self._publish()
        while True:
            await asyncio.sleep(_IMPORTS_POLL_SECONDS)
            self.catch_up()

    async def _look(self, listener: Listener) -> None:
        """Each hole has a quick look before any has a longer one. Those near the edit go first."""
        near = self._edited_at or 0
        holes = sorted(
            (hole.start for hole in self.buffer.words.holes), key=lambda at: abs(at - near)
        )
        if not holes and self._edited_at is not None and not self._is_warm:
            await self.run(_warm_up, near, Urgency.BACKGROUND, listener)
            self._is_warm = True
        first = Urgency.BACKGROUND if self._edited_at is None else Urgency.JUST_TYPED
        for depth in (Depth.QUICK, Depth.SHORT):
            unsettled = []
            for offset in holes:
                action = partial(look_unasked, depth=depth)
                remark = await self.run(action, offset, first, listener)
                first = Urgency.BACKGROUND
                if remark:
                    self.show(remark)
                if remark and remark.kind in ("stuck", "note"):
                    unsettled.append(offset)
            holes = unsettled


def _warm_up(cursor: Cursor) -> None:
    """Someone who edits a file is likely to write a hole soon."""
    cursor.buffer.warm_up_to(cursor.workspace, cursor.offset)

"""What the server tells the editor unasked, each in the form that the editor can take."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from lsprotocol import types
from pygls.capabilities import get_capability
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from sorryless.lsp.positions import Positions
from sorryless.results import Listener, Progress
from sorryless.source.text import SourceText


class Client:
    """Used from the event loop's thread, except for the listeners that it gives out."""

    def __init__(self, server: LanguageServer) -> None:
        self._server = server

    def positions(self, source: SourceText) -> Positions:
        return Positions(source, self._server.workspace.position_codec.client_num_units)

    def say(self, text: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self._server.window_show_message(types.ShowMessageParams(kind, f"Sorryless: {text}"))

    def publish(self, uri: str, version: int | None, diagnostics: list[types.Diagnostic]) -> None:
        params = types.PublishDiagnosticsParams(uri, diagnostics, version)
        self._server.text_document_publish_diagnostics(params)

    def edit(self, uri: str, version: int, edits: list[types.TextEdit]) -> types.WorkspaceEdit:
        """Where the editor can, it refuses the edit for any other version of the text."""
        if not self._can("workspace.workspace_edit.document_changes"):
            return types.WorkspaceEdit(changes={uri: edits})
        document = types.OptionalVersionedTextDocumentIdentifier(uri, version)
        return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(document, edits)])

    def apply(self, edit: types.WorkspaceEdit, label: str) -> None:
        self._server.workspace_apply_edit(types.ApplyWorkspaceEditParams(edit, label))

    @asynccontextmanager
    async def progress(
        self, title: str, token: types.ProgressToken | None = None, *, after: float | None = None
    ) -> AsyncIterator[Listener]:
        """Shows work under way. The user can cancel it, unless it is only shown `after` a while."""
        loop, owner = asyncio.get_running_loop(), asyncio.current_task()
        news: asyncio.Queue[Progress] = asyncio.Queue()

        def listen(progress: Progress) -> None:
            with suppress(RuntimeError):  # The loop has ended.
                loop.call_soon_threadsafe(news.put_nowait, progress)

        showing = asyncio.create_task(
            self._show(title, token, after or 0, news, None if after else owner)
        )
        try:
            yield listen
        finally:
            showing.cancel()

    async def _show(
        self,
        title: str,
        token: types.ProgressToken | None,
        delay: float,
        news: asyncio.Queue[Progress],
        owner: asyncio.Task[object] | None,
    ) -> None:
        await asyncio.sleep(delay)
        bars = self._server.work_done_progress
        if token is None:
            if not self._can("window.work_done_progress"):
                return
            try:
                await asyncio.shield(bars.create_async(token := uuid.uuid4().hex))
            except JsonRpcException:
                return
        bars.begin(token, types.WorkDoneProgressBegin(title, cancellable=owner is not None))
        if owner:
            bars.tokens[token].add_done_callback(lambda _: owner.cancel())
        try:
            while step := await news.get():
                count = f" ({step.done}/{step.total})" if step.total > 1 else ""
                bars.report(token, types.WorkDoneProgressReport(message=step.text + count))
        finally:
            bars.end(token, types.WorkDoneProgressEnd())
            del bars.tokens[token]

    def _can(self, feature: str) -> bool:
        return bool(get_capability(self._server.client_capabilities, feature, False))

"""`sorryless lsp`: the editor's messages, each taken to its open file."""

import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from lsprotocol import types
from pydantic import BaseModel, Field, ValidationError
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.uris import to_fs_path

from sorryless.errors import InputError, SorrylessError
from sorryless.lsp.client import Client
from sorryless.lsp.code_actions import ASK, COMMANDS, FILL, Command, code_actions
from sorryless.lsp.open_file import OpenFile
from sorryless.lsp.work import Urgency, Work
from sorryless.project.selection import real_place
from sorryless.settings import first_fault
from sorryless.source.text import SourceText

# With less of a busy core than this leaves, requests to Lean would time out.
_NICENESS = 5


class _InitializationOptions(BaseModel):
    auto: bool = True
    idle_seconds: float = Field(300, alias="idleSeconds", gt=0)


class _Position(BaseModel):
    line: int = Field(ge=0)
    character: int = Field(ge=0)


class _Request(BaseModel):
    """The one argument of each command."""

    uri: str
    position: _Position = _Position(line=0, character=0)
    version: int | None = None


class _Protocol(LanguageServerProtocol):
    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: types.ExecuteCommandParams) -> None:  # type: ignore[override]
        """Unlike the library's own, this is stopped by `$/cancelRequest`."""
        assert isinstance(self._server, _Server)
        await self._server.execute(params)


class _Server(LanguageServer):
    """Works on the editor's text, and changes it only through the editor."""

    def __init__(self) -> None:
        # The library's incremental changes also end lines at characters that editors do not.
        whole_texts = types.TextDocumentSyncKind.Full
        super().__init__("sorryless", version("sorryless"), whole_texts, protocol_cls=_Protocol)
        self.work = Work()
        self.was_shut_down = False
        self._client = Client(self)
        self._files: dict[str, OpenFile] = {}
        self._auto = True
        kinds = types.CodeActionOptions([*{command.kind for command in COMMANDS.values()}])
        self.feature(types.INITIALIZE)(lambda params: self._initialize(params))
        self.feature(types.SHUTDOWN)(lambda *_: self._shut_down())
        self.feature(types.TEXT_DOCUMENT_DID_OPEN)(lambda params: self._take(params.text_document))
        self.feature(types.TEXT_DOCUMENT_DID_CHANGE)(
            lambda params: self._take(params.text_document)
        )
        self.feature(types.TEXT_DOCUMENT_DID_CLOSE)(
            lambda params: self._close(params.text_document.uri)
        )
        self.feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)(lambda params: self._offer(params))
        for name in COMMANDS:
            self.command(name)(lambda: None)  # This lists it among the server's capabilities.

    async def execute(self, params: types.ExecuteCommandParams) -> None:
        if params.command not in COMMANDS:
            raise JsonRpcInvalidParams(f"there is no command {params.command}")
        try:
            request = _Request.model_validate(next(iter(params.arguments or ()), None))
        except ValidationError as error:
            raise JsonRpcInvalidParams(f"its argument is wrong: {first_fault(error)}") from None
        try:
            await self._carry_out(COMMANDS[params.command], request, params.work_done_token)
        except (SorrylessError, OSError) as error:
            self._client.say(str(error), types.MessageType.Warning)

    async def _carry_out(
        self, command: Command, request: _Request, token: types.ProgressToken | None
    ) -> None:
        if (file := self._files.get(request.uri)) is None:
            raise InputError("this is no open .lean file of a project's own")
        if request.version not in (None, file.version):
            raise InputError("the text has changed since that action was offered")
        file.catch_up()
        buffer, positions = file.buffer, self._client.positions(file.buffer.source)
        offset = positions.offset(types.Position(request.position.line, request.position.character))
        async with self._client.progress(command.title, token) as listener:
            remark = await file.run(
                command.action, offset, Urgency.ASKED, listener, with_model=command is ASK
            )
        file.catch_up()
        if file.buffer is not buffer:
            file.look_again()
            raise InputError("the text or an import changed meanwhile, so nothing is applied")
        if remark.kind != "note":
            file.show(remark)
        # A sketch is inserted only where that was asked for.
        is_applied = remark.splices and not (remark.kind == "stuck" and command in (FILL, ASK))
        if is_applied:
            edit = self._client.edit(file.uri, file.version, positions.edits(remark.splices))
            self._client.apply(edit, command.title)
        if remark.kind == "note" or not is_applied:
            self._client.say(remark.text)

    def _initialize(self, params: types.InitializeParams) -> None:
        try:
            options = _InitializationOptions.model_validate(params.initialization_options or {})
        except ValidationError as error:
            raise JsonRpcInvalidParams(f"initializationOptions: {first_fault(error)}") from None
        self._auto, self.work.idle_seconds = options.auto, options.idle_seconds

    def _shut_down(self) -> None:
        self.was_shut_down = True
        for uri in list(self._files):
            self._close(uri)

    def _take(self, item: types.TextDocumentItem | types.VersionedTextDocumentIdentifier) -> None:
        uri = item.uri
        if uri not in self._files and (path := _own_lean_file(uri)):
            self._files[uri] = OpenFile(uri, path, self._client, self.work, auto=self._auto)
        if file := self._files.get(uri):
            text = self.workspace.get_text_document(uri).source
            try:
                file.take(SourceText(text.encode(errors="replace")), item.version)
            except InputError:  # Lean's own server says what is wrong with such a text.
                self._close(uri)

    def _close(self, uri: str) -> None:
        if file := self._files.pop(uri, None):
            file.close()

    def _offer(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        if (file := self._files.get(params.text_document.uri)) is None:
            return []
        file.catch_up()
        return code_actions(self._client, file, params)


def _own_lean_file(uri: str) -> Path | None:
    """Lake would take a dependency's folder for a project, and fetch all that it needs again."""
    path = Path(to_fs_path(uri) or "")
    if path.suffix != ".lean" or path.name == "lakefile.lean" or ".lake" in path.parts:
        return None
    return real_place(path)


def serve() -> NoReturn:
    """Until the editor says so, or closes its end."""
    os.nice(_NICENESS)
    server = _Server()
    server.start_io()
    server.work.close()
    sys.stderr.flush()
    os._exit(0 if server.was_shut_down else 1)

"""The actions that are offered at the cursor. Offering them never waits for Lean."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from lsprotocol import types
from lsprotocol.types import CodeActionKind as Kind

from sorryless.commands.editing import actions
from sorryless.commands.editing.buffer import Remark
from sorryless.errors import InputError, first_line
from sorryless.lean.wire import Span
from sorryless.lsp.client import Client
from sorryless.lsp.open_file import OpenFile
from sorryless.settings import load_settings

_TITLE_LENGTH = 60


@dataclass(frozen=True)
class Command:
    name: str
    title: str
    kind: Kind
    action: actions.Action


FILL = Command("sorryless.fill", "Fill this sorry", Kind.QuickFix, actions.fill)
SKETCH = Command("sorryless.sketch", "Insert a sketch of the proof", Kind.QuickFix, actions.sketch)
ASK = Command("sorryless.askModel", "Ask the model for a proof", Kind.QuickFix, actions.ask_model)
FILL_ALL = Command(
    "sorryless.fillAll", "Fill every sorry in the file", Kind.QuickFix, actions.fill_all
)
TEST = Command("sorryless.test", "Test this statement", Kind.QuickFix, actions.test)
REPAIR = Command("sorryless.repair", "Repair this proof", Kind.QuickFix, actions.repair)
SHORTEN = Command("sorryless.shorten", "Shorten this proof", Kind.RefactorRewrite, actions.shorten)

COMMANDS = {c.name: c for c in (FILL, SKETCH, ASK, FILL_ALL, TEST, REPAIR, SHORTEN)}


def code_actions(
    client: Client, file: OpenFile, params: types.CodeActionParams
) -> list[types.CodeAction]:
    source, context = file.buffer.source, params.context
    positions = client.positions(source)
    start, stop = positions.offset(params.range.start), positions.offset(params.range.end)
    hole = _hole_near(file, start, stop)
    remark = file.remarks.get(hole.start) if hole else None
    where = positions.at(hole.start if hole else start)

    def offer(command: Command) -> types.CodeAction:
        if remark and remark.splices and command is (FILL if remark.kind == "proof" else SKETCH):
            return _with_edit(client, file, command, remark)
        request = {"uri": file.uri, "position": where, "version": file.version}
        call = types.Command(command.title, command.name, arguments=[request])
        return types.CodeAction(command.title, command.kind, command=call)

    commands = _at_hole(file, remark) if hole else _elsewhere(file, start, context)
    wanted = tuple(context.only or [""])
    return [offer(command) for command in commands if command.kind.startswith(wanted)]


def _hole_near(file: OpenFile, start: int, stop: int) -> Span | None:
    """The nearest on the lines of the range."""
    source = file.buffer.source
    first = start - len(source.line_before(start).encode())
    last = stop + len(source.line_after(stop).encode())
    holes = (hole for hole in file.buffer.words.holes if first <= hole.start <= last)
    return min(holes, key=lambda hole: max(hole.start - start, start - hole.stop), default=None)


def _at_hole(file: OpenFile, remark: Remark | None) -> Iterator[Command]:
    yield FILL
    if not (remark and remark.kind == "proof"):
        if remark is None or remark.splices or remark.kind == "note":
            yield SKETCH
        with suppress(InputError):  # Running any command says what is wrong with the settings.
            if load_settings(file.buffer.root, {}).model:
                yield ASK
    yield from (TEST, FILL_ALL)


def _elsewhere(file: OpenFile, offset: int, context: types.CodeActionContext) -> Iterator[Command]:
    """An editor that asks at each move of the cursor would else show its light bulb everywhere."""
    words = file.buffer.words
    is_asked = context.trigger_kind != types.CodeActionTriggerKind.Automatic
    has_error = any(d.severity == types.DiagnosticSeverity.Error for d in context.diagnostics)
    if words.is_in_theorem(offset) and (is_asked or has_error):
        yield from (REPAIR, TEST)
        if not has_error:
            yield SHORTEN
    if is_asked and words.holes:
        yield FILL_ALL


def _with_edit(
    client: Client, file: OpenFile, command: Command, remark: Remark
) -> types.CodeAction:
    edits = client.positions(file.buffer.source).edits(remark.splices)
    return types.CodeAction(
        f"{command.title}: {first_line(edits[-1].new_text, _TITLE_LENGTH)}",
        command.kind,
        diagnostics=[file.diagnostic(remark)],
        is_preferred=command is FILL,
        edit=client.edit(file.uri, file.version, edits),
    )

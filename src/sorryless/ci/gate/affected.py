"""What a change can have touched. It chooses claims and mutants; Lake decides what is rebuilt."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sorryless.ci.findings import Affected
from sorryless.ci.gate.baseline import LOCK_FILE, Baseline
from sorryless.ci.gate.declarations import Declared, closure, users_in
from sorryless.ci.gate.inspection import AuditedProject
from sorryless.errors import InputError
from sorryless.lean.connection import WorkerFault
from sorryless.lean.document import NOWHERE
from sorryless.lean.lake import PINS
from sorryless.lean.wire import Command
from sorryless.project.workspace import Workspace
from sorryless.source.text import SourceText, read_bytes
from sorryless.system.git import Revision

_DECLARING = {"theorem", "lemma", "def", "abbrev", "example", "structure", "inductive", "axiom"}
_DECLARING |= {"opaque", "mutual", "class"}
_LOCAL = {"namespace", "section", "end", "open", "variable", "universe", "set_option", "include"}
_INERT = {"/-!", "#check", "#eval", "#print", "#guard"}
_NOT_FOR_LEAN = {".md", ".tex", ".bib", ".yml", ".yaml", ".png", ".svg", ".jpg", ".pdf", ".patch"}


class _AffectsEverything(Exception):
    """The effect of a change cannot be narrowed down. The message says why."""


def affected_by(
    workspace: Workspace,
    since: Revision,
    seen: AuditedProject,
    older: Baseline,
    pins: Sequence[str],
) -> Affected:
    modules, declarations, listed = (
        workspace.project.modules,
        seen.declarations,
        since.changed_files(),
    )
    files = [name for name in listed if not _cannot_affect_lean(name, pins)]
    elsewhere = {(workspace.root / name).resolve() for name in seen.files_elsewhere}
    try:
        for name in listed:
            if (workspace.root / name).resolve() in elsewhere:
                raise _AffectsEverything(f"{name} has changed")
        changed = {d for name in files for d in _changed_in(workspace, since, name, declarations)}
    except _AffectsEverything as unknown:
        names = tuple(declared.name for declared in declarations)
        return Affected(True, str(unknown), (), names, tuple(m.name for m in modules.values()))
    # An attribute or a move can change what unchanged text elaborates to.
    stated = {(name, entry.statement) for name, entry in older.entries}
    known = {name for name, _ in stated}
    changed |= {d for d in declarations if d.name in known and (d.name, d.statement) not in stated}
    reached = closure(changed, users_in(declarations).__getitem__)
    rebuilt = workspace.graph.downstream(workspace.root / name for name in files)
    return Affected(
        everything=False,
        reason="",
        changed=tuple(declared.name for declared in declarations if declared in changed),
        declarations=tuple(declared.name for declared in declarations if declared in reached),
        modules=tuple(module.name for path, module in modules.items() if path in rebuilt),
    )


def _cannot_affect_lean(name: str, pins: Sequence[str]) -> bool:
    path = Path(name)
    is_derived = name == LOCK_FILE or path.parts[0].startswith(".")
    return name not in pins and (is_derived or path.suffix in _NOT_FOR_LEAN)


def _changed_in(
    workspace: Workspace, since: Revision, name: str, declarations: Sequence[Declared]
) -> list[Declared]:
    path = workspace.root / name
    if name in PINS or path.suffix != ".lean":
        raise _AffectsEverything(f"{name} has changed")
    own = [declared for declared in declarations if declared.file == name]
    if not path.exists() or (old_text := since.text(name)) is None:
        return own  # Whatever imports it, or did, has changed too.
    try:
        source = SourceText(read_bytes(path))
        old_text = SourceText(old_text.encode()).text
        document = replace(workspace.document(path, source.text), focus=NOWHERE)
        if workspace.header(old_text).key != document.header.key:
            below = set(map(workspace.name, workspace.graph.downstream([path])))
            return [declared for declared in declarations if declared.file in below]
        new, old = (
            workspace.ask(lambda lean: lean.commands().commands, replace(document, text=text))
            for text in (source.text, old_text)
        )
    except (InputError, WorkerFault) as error:
        raise _AffectsEverything(f"{name} cannot be read: {error}") from None
    added, removed = _without(new, old), _without(old, new)
    keywords = {command.keyword for command in (*added, *removed)} - _INERT
    if unknown := keywords - _DECLARING - _LOCAL:
        raise _AffectsEverything(f"a `{min(unknown)}` command in {name} has changed")
    spans = [_lines(source, command) for command in added]
    return [d for d in own if keywords & _LOCAL or any(d.built.line in span for span in spans)]


def _without(commands: Sequence[Command], others: Sequence[Command]) -> list[Command]:
    """By their tokens, so that a comment or a move is no change."""
    extra = Counter(c.tokens for c in commands) - Counter(c.tokens for c in others)
    return [command for command in commands if extra[command.tokens]]


def _lines(source: SourceText, command: Command) -> range:
    return range(source.line_at(command.span.start), source.line_at(command.span.stop) + 1)

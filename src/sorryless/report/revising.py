"""The lines that `audit` and `undo` print."""

import textwrap
from collections import Counter
from collections.abc import Iterator

from sorryless.results import AuditedStatement, AuditResult, UndoResult, spending


def audit_lines(result: AuditResult) -> Iterator[str]:
    for found in result.statements:
        if found.notes:
            yield from (*statement_lines(found), "")
    counts = Counter("corrected" if s.changed else s.status for s in result.statements)
    words = {"stated": "with nothing against them"}
    summary = ", ".join(f"{count} {words.get(word, word)}" for word, count in counts.items())
    yield f"Statements: {summary or 'none'}.{'' if result.stop == 'done' else ' It was cut short.'}"
    if any(found.corrections and not found.changed for found in result.statements):
        yield "`sorryless audit --theorem NAME --apply` writes the first correction."
    if result.calls:
        yield spending(result.calls, result.cost_usd)


def statement_lines(found: AuditedStatement) -> Iterator[str]:
    yield f"{found.status:<10}{found.name}  {found.file}:{found.line}"
    yield from (textwrap.indent(note, "  ") for note in found.notes)
    if found.changed:
        yield "  It is corrected. `sorryless undo` takes that back."
    elif found.corrections:
        yield "  No test refutes these, though none is proved:"
        for number, text in enumerate(found.corrections, start=1):
            yield f"  {number}. {textwrap.indent(text, '     ').lstrip()}"


def undo_lines(result: UndoResult) -> Iterator[str]:
    if result.diff:
        yield result.diff
    for edit in result.edits:
        reason = f": {edit.reason}" if edit.reason else ""
        yield f"{'undone' if edit.is_undone else 'kept':<8}{edit.name}  {edit.file}{reason}"
    if not (result.edits or result.problems):
        yield "There is nothing to undo."

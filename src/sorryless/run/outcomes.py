"""The answer for each target, from what the desk holds and what the audit found."""

import difflib
from collections.abc import Mapping
from dataclasses import replace

from sorryless.errors import first_line
from sorryless.lean.wire import Declaration
from sorryless.run.desk import Desk, Target, unsettled
from sorryless.run.results import HoleResult, Status, TargetResult


def target_results(
    desk: Desk, audited: Mapping[Target, Declaration] | None
) -> tuple[TargetResult, ...]:
    """With no audit, as in a dry run, `proved` means judged only."""
    settled = desk.settled()
    files = list(desk.files.values())
    targets = [target for target in desk.targets if not target.is_gone]
    targets.sort(key=lambda target: (files.index(target.file), target.declaration.line))
    return tuple(_result(desk, target, settled, audited) for target in targets)


def _result(
    desk: Desk,
    target: Target,
    settled: frozenset[str],
    audited: Mapping[Target, Declaration] | None,
) -> TargetResult:
    declaration = target.declaration
    status, notes = _before_search(declaration)
    result = TargetResult(
        name=declaration.label,
        file=desk.workspace.name(target.file.writer.path),
        line=declaration.line,
        status=status,
        seconds=round(target.seconds, 2),
        notes=(*notes, *target.notes),
        holes=tuple(
            HoleResult(hole.line, hole.column + 1, "\n\n".join(dict.fromkeys(hole.goals)))
            for hole in declaration.holes
        ),
    )
    warnings = target.proof.verdict.new_warnings if target.proof else ()
    warned = tuple(f"Lean now warns: {first_line(warning)}" for warning in warnings)
    if audited and target in audited:
        support = audited[target].support
        return _complete(result, support.axioms, [o.name for o in support.waits_on], warned)
    if target.proof is None:
        return replace(result, stuck_on=target.stuck_on)
    waits_on = unsettled(target, settled)
    if waits_on and not target.is_written:
        return _complete(result, target.proof.verdict.axioms, waits_on, ("not written",))
    if audited is None and target.is_written:
        return _complete(result, target.proof.verdict.axioms, waits_on, warned)
    fate = "written, but the run could not audit it" if target.is_written else "not written"
    return replace(result, notes=(*result.notes, f"a proof was found and {fate}"))


def _complete(
    result: TargetResult, axioms: tuple[str, ...], waits_on: list[str], notes: tuple[str, ...]
) -> TargetResult:
    return replace(
        result,
        status="conditional" if waits_on else "proved",
        axioms=tuple(sorted(axioms)),
        waits_on=tuple(sorted(waits_on)),
        notes=notes,
    )


def _before_search(declaration: Declaration) -> tuple[Status, list[str]]:
    if declaration.errors:
        error = declaration.errors[0]
        kind = "error" if declaration.parses else "syntax error"
        return "error", [f"{kind} on line {error.line}: {first_line(error.text)}"]
    if data := [hole for hole in declaration.holes if not hole.is_proof]:
        return "skipped", [f"the hole on line {data[0].line} is data, not a proof"]
    if not declaration.holes or not all(hole.is_one_token for hole in declaration.holes):
        return "open", ["its hole is left by a tactic such as `stop`; write `sorry` there"]
    return "open", []


def diff(desk: Desk) -> str:
    """What the run changed, or would change, as `git apply` and `patch -p1` take it."""
    lines = []
    for path, file in desk.files.items():
        name = desk.workspace.name(path)
        mark = "\t" if " " in name else ""
        old, new = _lines(file.writer.base.raw), _lines(file.writer.content)
        for line in difflib.unified_diff(old, new, f"a/{name}{mark}", f"b/{name}{mark}"):
            lines.append(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n")
    return "".join(lines)


def _lines(raw: bytes) -> list[str]:
    *whole, last = raw.decode().split("\n")
    return [line + "\n" for line in whole] + ([last] if last else [])

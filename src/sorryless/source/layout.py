"""Fitting a script into a hole. These are matters of taste: the judge checks the result."""

import re
import textwrap

from sorryless.lean.wire import Hole
from sorryless.source.text import SourceText

WIDTH = 100
_LEAST_ROOM = 40  # With less, a line is left long.

_OPENERS = (":=", "=>", "↦", ",", "⟨", "(", "from")
_CLOSERS = (",", "⟩", ")", "}", "]", "--", "/-")
_BY = re.compile(r"by(?![\w'])[ ]*")

# After these, the next line continues the tactic and is not one of its own.
_OPEN_ENDINGS = (" by", "=>", ":=", "calc", ",", "<;>", "(", "⟨", "[")


def layouts(
    source: SourceText, hole: Hole, script: list[str], *, has_unnamed: bool = False
) -> list[str]:
    """Fills for the hole, from the neatest to the one most sure to parse."""
    fills = _with_breaks(source, hole, script, has_unnamed)
    if fills[-1].count("\n") >= len(script) and max(map(len, script)) > _LEAST_ROOM:
        fills += written_layouts(source, hole, "by\n" + "\n".join(script))[:1]
    return list(dict.fromkeys(fills))


def _with_breaks(source: SourceText, hole: Hole, script: list[str], has_unnamed: bool) -> list[str]:
    """Variables with no name may be Lean's own: it puts `fun {α} =>` before any term but a `by`."""
    before, after = source.line_before(hole.span.start), source.line_after(hole.span.stop).strip()
    if not hole.is_tactic:
        wrapped = f"(id (by\n{' ' * (_indent(before) + 2)}{_aligned(script, _indent(before) + 2)}))"
        return _as_term(before, after, script) + ([wrapped] if has_unnamed else [])
    if before.rstrip().endswith("<;>") or (after and not after.startswith(_CLOSERS)):
        # Only one tactic can stand here.
        single = script if len(script) == 1 and " <;> " not in script[0] else _enclosed(script)
        return [_aligned(single, len(before)), _aligned(_enclosed(script), len(before))]
    aligned = _aligned(script, len(before))
    if not before.strip(" ·"):
        return [aligned]
    indent = _indent(before) + 2
    beside = _beside(script, len(before), indent)
    below = "\n" + " " * indent + _aligned(script, indent)
    if WIDTH - len(before) < _LEAST_ROOM and f"\n{' ' * len(before)}" in beside[0]:
        beside.insert(0, f"({below})")
    # Breaking the line touches the blank before the hole, so it is the last resort.
    return [*beside, below]


def written_layouts(source: SourceText, hole: Hole, proof: str) -> list[str]:
    """Fills for the hole from a text that may be tactics or a term. No line of it is broken."""
    proof, before = textwrap.dedent(proof).strip(), source.line_before(hole.span.start)
    indent, has_by = _indent(before) + 2, _BY.match(proof)
    script = _lines(proof[has_by.end() :] if has_by else proof)
    term = _joined(_lines(proof), (len(before) if hole.is_tactic else indent) + 2)
    if not hole.is_tactic:
        by = f"by {script[0]}" if len(script) == 1 else _joined(["by", *script], indent)
        return [by, f"({by})"] if has_by else [by, term, f"({term})"]
    tactics = [_joined(_enclosed(script), len(before))]
    if not before.rstrip().endswith("<;>"):
        is_below = len(script) > 1 and before.endswith((" by ", "=> "))
        plain = _joined(["", *script], indent) if is_below else _joined(script, len(before))
        tactics.insert(0, plain)
    return tactics if has_by else [*tactics, f"exact {term}"]


def after_steps(steps: list[str], hole: Hole, fill: str) -> str:
    """A fill with tactics before it. It keeps its column, so its later lines still line up."""
    if not steps:
        return fill
    if hole.is_tactic and not fill.startswith("\n"):
        return _joined([*steps, fill], hole.column)
    last = fill.strip().replace("\n", "\n    ")
    lines = ["(", *steps, last] if hole.is_tactic else ["(by", *steps, f"exact {last}"]
    return _joined(lines, hole.column + 4) + ")"


def with_first_steps(source: SourceText, hole: Hole, steps: list[str], fill: str) -> str:
    """A fill of any form with tactics before it, laid out afresh."""
    text = fill.strip()
    if by := _BY.match(text):
        script = _lines(text[by.end() :])
    elif hole.is_tactic:
        script = _lines(fill)
    else:
        first, *rest = _lines(text)
        script = [f"exact {first}", *(f"  {line}" for line in rest)]
    fills = layouts(source, hole, [*steps, *script])
    return next((new for new in fills if "\n" in new), fills[0])


def theorem_head(name: str, signature: str) -> str:
    """A helper up to its `:=`, on one line if it fits, and else broken between binders."""
    first, *rest = f"private theorem {name} {signature.strip()}".split("\n")
    if len(rest) == 1 and len(f"{first} {rest[0]} := by") <= WIDTH:
        return f"{first} {rest[0]}"
    if len(first) > WIDTH and (cut := first.rfind(") (", 0, WIDTH)) > 0:
        first, rest = first[: cut + 1], [first[cut + 2 :], *rest]
    return "\n    ".join([first, *rest])


def below_by(script: list[str]) -> str:
    """A fill for the hole of a theorem that `with_holes` wrote."""
    return _aligned(script, 2)


def case_by_case(source: SourceText, hole: Hole, scripts: list[list[str]]) -> str:
    """A fill for `t <;> sorry` whose goals need different scripts: bullets after the line."""
    indent = _indent(source.line_before(hole.span.start))
    return _aligned(["skip", *(line for script in scripts for line in bullet(script))], indent)


def bullet(lines: list[str]) -> list[str]:
    return ["· " + lines[0], *("  " + line for line in lines[1:])]


def _as_term(before: str, after: str, script: list[str]) -> list[str]:
    stands_free = not before.strip() or before.rstrip().endswith(_OPENERS)
    stands_free = stands_free and (not after or after.startswith(_CLOSERS))
    enclosed = f"(by {_aligned(script, len(before) + 4)})"
    if not stands_free:
        return [enclosed]
    indent = _indent(before) + 2
    below = "by\n" + " " * indent + _aligned(script, indent)
    beside = "by " + _aligned(script, len(before) + 3)
    if len(script) == 1 and (script[0] == "rfl" or script[0].startswith("exact ")):
        # `:= rfl` would also mark a theorem for `dsimp`, which is more than filling a hole.
        term = [] if script[0] == "rfl" else [script[0].removeprefix("exact ")]
        return [*term, beside, enclosed]
    is_short = len(script) == 1 and len(before) + len(beside) + len(after) <= WIDTH
    return [beside, below, enclosed] if is_short else [below, enclosed]


def _beside(script: list[str], column: int, indent: int) -> list[str]:
    """Ways to start on the hole's own line, after `by` or `=>`."""
    aligned = _aligned(script, column)
    has_branches = [line.startswith(("|", "·", " ")) for line in script]
    straight = has_branches.index(True) if any(has_branches) else len(script)
    first, rest = "; ".join(script[:straight]), script[straight:]
    is_hangable = all(line.startswith(("|", " ")) for line in rest)
    hanging = _aligned([first, *rest], indent, first_column=column)
    if is_hangable and (column + len(first) <= WIDTH or straight == 1):
        return [hanging, aligned]
    return [aligned]


def _enclosed(script: list[str]) -> list[str]:
    lines = ["(" + script[0], *(" " + line for line in script[1:])]
    return [*lines[:-1], lines[-1] + ")"]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" ·"))


def _aligned(script: list[str], column: int, first_column: int | None = None) -> str:
    lines = _wrapped(script[0], WIDTH - (first_column or column))
    lines += [part for line in script[1:] for part in _wrapped(line, WIDTH - column)]
    return _joined(lines, column)


def _joined(lines: list[str], column: int) -> str:
    return "\n".join([lines[0], *((" " * column + line).rstrip() for line in lines[1:])])


def _lines(text: str) -> list[str]:
    """The lines, indented relative to the first, whose own column may have been lost."""
    first, _, rest = text.partition("\n")
    lines = textwrap.dedent(rest).splitlines()
    if not first.strip():
        return lines or [""]
    lead = "  " if first.rstrip().endswith(_OPEN_ENDINGS) else ""
    return [first, *(lead + line for line in lines)]


def _wrapped(line: str, room: int, lead: str = "") -> list[str]:
    """Breaks a long line after a `<;>` or a comma. In parentheses, Lean may mind the column."""
    if len(line) <= room or room < _LEAST_ROOM:
        return [line]
    lead = lead or " " * (_indent(line) + 2)
    for mark in (" <;> ", ", "):
        cuts = (found.start() for found in re.compile(mark).finditer(line, len(lead), room))
        if cut := max(
            (c for c in cuts if line.count("(", 0, c) <= line.count(")", 0, c)), default=0
        ):
            head, rest = line[: cut + len(mark)].rstrip(), line[cut + len(mark) :]
            return [head, *_wrapped(lead + rest, room, lead)]
    return [line]

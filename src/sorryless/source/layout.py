"""Fitting a script into a hole. These are matters of taste: the judge checks the result."""

from sorryless.lean.wire import Hole
from sorryless.source.text import SourceText

WIDTH = 100

_OPENERS = (":=", "=>", "↦", ",", "⟨", "(", "from")
_CLOSERS = (",", "⟩", ")", "}", "]", "--", "/-")


def layouts(source: SourceText, hole: Hole, script: list[str]) -> list[str]:
    """Fills for the hole, from the neatest to the one most sure to parse."""
    before, after = source.line_before(hole.span.start), source.line_after(hole.span.stop).strip()
    if not hole.is_tactic:
        return _as_term(before, after, script)
    if before.rstrip().endswith("<;>") or (after and not after.startswith(_CLOSERS)):
        # Only one tactic can stand here.
        single = script if len(script) == 1 and " <;> " not in script[0] else _enclosed(script)
        return [_aligned(single, len(before)), _aligned(_enclosed(script), len(before))]
    aligned = _aligned(script, len(before))
    if not before.strip(" ·"):
        return [aligned]
    indent = _indent(before) + 2
    # Breaking the line touches the blank before the hole, so it is the last resort.
    return [*_beside(script, len(before), indent), "\n" + " " * indent + _aligned(script, indent)]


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
    return ("\n" + " " * column).join(lines)


def _wrapped(line: str, room: int) -> list[str]:
    """Breaks a long line after a `<;>` or a comma, where Lean does not mind."""
    if len(line) <= room or room < 40:
        return [line]
    lead = " " * (_indent(line) + 2)
    for mark in (" <;> ", ", "):
        if (cut := line.rfind(mark, len(lead), room)) > 0:
            head, rest = line[: cut + len(mark)].rstrip(), line[cut + len(mark) :]
            return [head, *_wrapped(lead + rest, room)]
    return [line]

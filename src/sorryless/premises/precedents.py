"""The finished proofs above a hole, as hints for its own.

Neighbours in a file are often proved alike, by the same lemmas or by their twins: where
`min_le_left` cites `inf_le_left`, `min_le_right` is likely to want `inf_le_right`.
"""

import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from sorryless.lean.connection import WorkerRefused
from sorryless.lean.wire import Goal, GoalView, Syntax
from sorryless.premises.names import NAME, likeness, overlap, renamed, renamings
from sorryless.premises.scope import Entry
from sorryless.premises.select import PremiseSelector
from sorryless.source.syntax import has_kind

_MOST = 10
_NEAREST = 200
_FADING = 0.8
_LONGEST_SCRIPT = 1200

# A proof with one of these has a hole or an axiom, and the judge would refuse a copy of it.
UNFINISHED = {"sorry", "admit", "stop", "native_decide", "bv_decide"}

_COMMENT = re.compile(r"\s*(--.*|/-(?s:.*?)-/)")  # It would not be true of the new proof.


@dataclass(frozen=True)
class Precedent:
    """What can be borrowed from one proof.

    Each part comes in the target's words first, and then in the author's.
    """

    scripts: tuple[str, ...]
    cited: tuple[str, ...]
    """The constants that it names."""


def precedents(premises: PremiseSelector, goal: Goal, view: GoalView) -> list[Precedent]:
    """Of the theorems most like the target, the likest first."""
    name = premises.site.target.name or ""
    alike = _by_likeness(premises.above[-_NEAREST:], name, set(view.symbols))
    found = (_precedent(premises, goal, entry, name) for entry in alike[:_MOST])
    return [precedent for precedent in found if precedent]


def _by_likeness(entries: list[Entry], name: str, symbols: set[str]) -> list[Entry]:
    scores = {
        entry.command: overlap(symbols, entry.symbols)
        + likeness(name, entry.name)
        + _FADING**distance * 0.7
        for distance, entry in enumerate(reversed(entries))
    }
    first = {entry.command: entry for entry in reversed(entries)}
    return sorted(first.values(), key=lambda entry: -scores[entry.command])


def _precedent(
    premises: PremiseSelector, goal: Goal, entry: Entry, target: str
) -> Precedent | None:
    lean, source = premises.lean, premises.site.source

    def text(node: Syntax) -> str:
        lead = " " * len(source.line_before(node.span.start))
        return textwrap.dedent(lead + source.between(node.span.start, node.span.stop))

    try:
        nodes = lean.syntax(entry.command, premises.site.draft).walk()
    except WorkerRefused:
        return None
    body = next((n for n in nodes if has_kind(n, "declValSimple", "declValEqns")), None)
    if body is None or not UNFINISHED.isdisjoint(NAME.findall(text(body))):
        return None
    scripts = [s for s in [_COMMENT.sub("", _script(body, text))] if 0 < len(s) < _LONGEST_SCRIPT]
    names = list(dict.fromkeys(NAME.findall(text(body))))
    twins = [{name: renamed(name, r) for name in names} for r in renamings(entry.name, target)]
    spellings = {name for twin in twins for name in twin.values()}.union(names)
    meanings = lean.meanings(goal, sorted({s for name in spellings for s in _stems(name)}))

    def constant(name: str) -> str | None:
        return next((meanings[s].constant for s in _stems(name) if s in meanings), None)

    # What follows a dot cannot be looked up, so there the twin is taken on trust.
    twins = [
        {
            old: new
            for old, new in twin.items()
            if constant(new) or ("." in old and not constant(old))
        }
        for twin in twins
    ]

    def variants(texts: list[str]) -> tuple[str, ...]:
        changed = (_respelt(text, twin) for twin in [*twins, {}] for text in texts)
        return tuple(dict.fromkeys(changed))

    cited = tuple(dict.fromkeys(filter(None, map(constant, variants(names)))))
    return Precedent(variants(scripts), cited)


def _respelt(text: str, spellings: Mapping[str, str]) -> str:
    return NAME.sub(lambda match: spellings.get(match[0], match[0]), text)


def _stems(name: str) -> list[str]:
    """`a.b.symm` may be the constant `a.b` and one of its fields."""
    parts = name.split(".")
    return [".".join(parts[:count]) for count in range(len(parts), 0, -1)][:3]


def _script(body: Syntax, text: Callable[[Syntax], str]) -> str:
    if not has_kind(body, "declValSimple"):
        return "exact @fun\n" + textwrap.indent(text(body), "  ")
    term = body.parts[1]
    if has_kind(term, "byTactic"):
        return text(term.parts[-1])
    return "exact " + textwrap.indent(text(term), "  ").lstrip()

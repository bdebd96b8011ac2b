"""The part of a prompt that depends on the sources alone, and so is the same for each attempt."""

import re
from dataclasses import dataclass

from sorryless.lean.wire import Goal
from sorryless.prover.context import Context

LOOKUP_SECONDS = 20

_ABOVE_CHARACTERS = 4000
_MOST_DEFINITIONS = 40
_MOST_PREMISES = 20
# Lean makes these for each type, and a recursion is compiled to them.
_GENERATED = re.compile(
    r"\.(rec|recOn|casesOn|below|brecOn|noConfusion\w*|ctor[A-Z]\w*)(_\d+)?(\.|$)"
)
_LIBRARIES = "Mathlib", "Batteries", "Aesop", "Std"


@dataclass(frozen=True)
class Task:
    statement: str
    above: str
    goals: tuple[str, ...]
    definitions: tuple[str, ...]
    premises: tuple[str, ...]
    libraries: tuple[str, ...] = ()
    """Those of the well-known ones that the file imports."""
    version: str = ""

    @property
    def is_documented(self) -> bool:
        return "/--" in self.statement


def task_of(context: Context) -> Task:
    lean, site = context.lean, context.site
    goal = scope_of(context)
    reached = sorted(n for n in lean.basis(site.target, site.draft) if not _GENERATED.search(n))
    # A constructor is shown with its type.
    parts = {c.name for c in lean.describe(goal, reached) if c.kind == "constructor"}
    names = [name for name in reached if name not in parts][:_MOST_DEFINITIONS]
    shown = [text for name in names for text in lean.show(goal, name, LOOKUP_SECONDS)]
    premises = context.premises.best(goal, dict.fromkeys(lean.inspect(goal).symbols, 1.0))
    statements = lean.signatures(
        [p.name for p in premises if not p.name.startswith("Lean.")][:_MOST_PREMISES], site.draft
    )
    roots = {module.partition(".")[0] for module in lean.modules()}
    return Task(
        statement=site.own_text(),
        above=_above(context),
        goals=tuple("\n\n".join(dict.fromkeys(hole.goals)) for hole in site.target.holes),
        definitions=tuple(shown),
        premises=tuple(statements),
        libraries=tuple(name for name in _LIBRARIES if name in roots),
    )


def scope_of(context: Context) -> Goal:
    """A goal at which names mean what they do just above the declaration."""
    lean, site = context.lean, context.site
    if goal := site.statement(lean):
        return goal
    (stand_in,) = site.drafted(lean, "example : True := trivial")
    goal = stand_in.statement(lean)
    assert goal is not None
    return goal


def _above(context: Context) -> str:
    """The imports, and the whole lines nearest to the declaration."""
    text = context.site.source.between(0, context.site.target.span.start).strip()
    if len(text) <= _ABOVE_CHARACTERS:
        return text
    document = context.lean.document
    imports = dict.fromkeys(document.header.imports if document else ())
    nearest = text[-_ABOVE_CHARACTERS:].partition("\n")[2]
    return "".join(f"import {name}\n" for name in imports if name != "Init") + f"-- …\n{nearest}"

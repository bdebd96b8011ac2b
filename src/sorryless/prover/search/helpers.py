"""The lemmas that moves state for themselves, and that go above the target if they are used."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sorryless.lean.connection import WorkerRefused
from sorryless.lean.wire import Goal
from sorryless.prover.context import Context
from sorryless.prover.script.proof import Proof, Tactic, words
from sorryless.source.layout import theorem_head
from sorryless.source.site import with_holes


@dataclass(eq=False)
class Helper:
    """A lemma whose proof is to begin with `opening`. Search fills in `proof`."""

    name: str
    goal: Goal
    opening: Tactic
    proof: Proof | None = None


class HelpedStep(NamedTuple):
    """A tactic, and the lemma that it needs proved, if any."""

    tactic: Tactic
    helper: Helper | None = None


class Helpers:
    """Those of one job. `scope` is a goal that sees just what a lemma above the target would."""

    def __init__(self, context: Context, scope: Goal) -> None:
        self.scope = scope
        self.searched: dict[str, Helper] = {}
        self.written: dict[str, tuple[str, str]] = {}
        """By name, the statement and the script of those whose text is fixed."""
        self.pending: dict[str, Iterator[HelpedStep]] = {}
        """By the key of a goal, the steps that have not been offered yet."""
        self.attempts: Counter[str] = Counter()
        """By a loop's subject, the goals for which its invariant has been looked for."""
        self._context = context
        self._names: dict[str, str] = {}
        self._words = words(context.site.source.text)

    def to_prove(self, stem: str, goal: Goal, opening: Tactic) -> Helper:
        """Lets tactics name the goal's statement."""
        name = self._names.get(goal.key) or self._name(goal.key, stem, goal)
        return self.searched.setdefault(name, Helper(name, goal, opening))

    def proved(self, stem: str, signature: str, script: str) -> str:
        """The name of this theorem. It is stated anew unless the file has it above the target."""
        lean, site = self._context.lean, self._context.site
        if signature not in self._names:
            above = site.source.between(0, site.target.span.start)
            is_there = theorem_head(stem, signature) in above and lean.meanings(self.scope, [stem])
            self._names[signature] = stem if is_there else self._stated(stem, signature, script)
        return self._names[signature]

    def _stated(self, stem: str, signature: str, script: str) -> str:
        lean, unused = self._context.lean, next(self._unused(stem))
        drafts = self._context.site.drafted(lean, with_holes([theorem_head(unused, signature)]))
        if not drafts or drafts[0].target.errors or not (goal := drafts[0].statement(lean)):
            raise WorkerRefused(f"{stem} cannot be stated here")
        name = self._name(signature, stem, self.scope, goal)
        self.written[name] = theorem_head(name, signature), script
        return name

    def _name(self, key: str, stem: str, scope: Goal, goal: Goal | None = None) -> str:
        def claim(name: str) -> bool:
            is_free = name not in self._names.values() and not lean.meanings(scope, [name])
            return is_free and lean.name(goal or scope, name)

        lean = self._context.lean
        self._names[key] = self._context.notebook.name(key, self._unused(stem), claim)
        return self._names[key]

    def _unused(self, stem: str) -> Iterator[str]:
        names = (stem + "'" * primes for primes in itertools.count())
        return (name for name in names if name not in self._words)

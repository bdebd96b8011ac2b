"""The declarations as one graph: what each rests on, by which chain, and what it states."""

import hashlib
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache

from sorryless.ci.findings import Check, GateFinding, Status
from sorryless.judge.demands import STANDARD_AXIOMS
from sorryless.lean.built import Built

HOLE = "sorryAx"

# `native_decide` numbers its axioms, and the numbers change with any edit of the proof.
_NUMBERED = re.compile(r"(\._native\..*\.ax)(_\d+)+$")


@dataclass(eq=False)
class Declared:
    """A built declaration, linked to the others of the project that it uses."""

    built: Built
    file: str
    uses: list["Declared"] = field(default_factory=list, repr=False)
    reaches: list["Declared"] = field(default_factory=list, repr=False)
    """The definitions that its statement names."""
    rests_on: dict[str, "Declared | None"] = field(default_factory=dict, repr=False)
    """Holes and unusual axioms, each with the next step of its shortest chain, if any."""
    statement: str = ""

    @property
    def name(self) -> str:
        return self.built.name

    @property
    def status(self) -> Status:
        if self.built.has_own_hole:
            return "open"
        return "conditional" if HOLE in self.rests_on else "proved"

    @property
    def axioms(self) -> tuple[str, ...]:
        return tuple(sorted({unnumbered(name) for name in self.rests_on if name != HOLE}))

    def chain(self, axiom: str) -> list[str]:
        """From this declaration to the axiom, or to `sorry`."""
        steps = [self]
        while (following := steps[-1].rests_on[axiom]) is not None:
            steps.append(following)
        last = "sorry" if axiom == HOLE else axiom
        via = steps[-1].built.axioms.get(axiom, last)
        return list(dict.fromkeys([*(step.name for step in steps), via, last]))

    def finding(self, check: Check, message: str, blocking: bool = True) -> GateFinding:
        line, column = self.built.line, self.built.column + 1
        return GateFinding(check, self.name, self.file, line, message, blocking, column)


def unnumbered(axiom: str) -> str:
    return _NUMBERED.sub(r"\1_1", axiom)


def linked(modules: Mapping[str, Iterable[Built]]) -> list[Declared]:
    """`modules` gives the declarations of each file."""
    found = [
        Declared(built, file) for file, declarations in modules.items() for built in declarations
    ]
    by_constant = defaultdict(list)
    for declared in found:
        by_constant[declared.built.constant].append(declared)

    def meant(user: Declared, constants: Iterable[str]) -> Iterator[Declared]:
        """Two modules may have one name. Short of knowing which is meant, both count."""
        for constant in constants:
            named = by_constant.get(constant, [])
            yield from [other for other in named if other.file == user.file] or named

    for declared in found:
        declared.uses = [*meant(declared, declared.built.uses)]
        declared.reaches = [*meant(declared, declared.built.reaches)]
    _find_chains(found)
    _digest_statements(found)
    return found


def closure(roots: Iterable[Declared], step: Callable[[Declared], list[Declared]]) -> set[Declared]:
    pending = list(roots)
    found = set(pending)
    while pending:
        new = set(step(pending.pop())) - found
        found |= new
        pending += new
    return found


def reached_by(roots: Iterable[Declared]) -> set[Declared]:
    """The roots, and every definition that their statements are made of."""
    return closure(roots, lambda declared: declared.reaches)


def users_in(declarations: Iterable[Declared]) -> defaultdict[Declared, list[Declared]]:
    users = defaultdict(list)
    for declared in declarations:
        for used in declared.uses:
            users[used].append(declared)
    return users


def _find_chains(declarations: list[Declared]) -> None:
    users = users_in(declarations)
    pending: deque[tuple[Declared, str]] = deque()
    for declared in declarations:
        holes = [HOLE] if declared.built.has_own_hole else []
        for axiom in [*declared.built.axioms, *holes]:
            if axiom not in STANDARD_AXIOMS:
                declared.rests_on[axiom] = None
                pending.append((declared, axiom))
    while pending:
        used, axiom = pending.popleft()
        for user in users[used]:
            if axiom not in user.rests_on:
                user.rests_on[axiom] = used
                pending.append((user, axiom))


def _digest_statements(declarations: list[Declared]) -> None:
    """Definitions may reach each other, so each is digested with all beneath it, as a set."""

    @cache
    def meaning(definition: Declared) -> str:
        beneath = reached_by([definition])
        return _digest(f"{other.name} {other.built.fingerprints['own']}" for other in beneath)

    for declared in declarations:
        own = declared.built.fingerprints["own"]
        declared.statement = _digest([own, *map(meaning, declared.reaches)])


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(set(parts))).encode()).hexdigest()[:32]

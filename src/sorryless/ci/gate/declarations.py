"""The declarations as one graph: what each rests on, by which chain, and what it states."""

import hashlib
import re
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from sorryless.ci.findings import Check, GateFinding, Status
from sorryless.judge.demands import STANDARD_AXIOMS
from sorryless.lean.built import Built, Meaning, Uses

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
    has_own_hole: bool = False
    brought_by: dict[str, str] = field(default_factory=dict, repr=False)
    """For each axiom that it uses directly, the constant of a library that brings it."""
    statement: str = ""

    @property
    def name(self) -> str:
        return self.built.name

    @property
    def status(self) -> Status:
        if self.has_own_hole:
            return "open"
        return "conditional" if HOLE in self.rests_on else "proved"

    @property
    def is_placeholder(self) -> bool:
        """Whether it is a definition whose whole body is a hole."""
        meanings = self.built.meanings
        return self.built.kind == "definition" and meanings.whole == meanings.signature

    @property
    def axioms(self) -> tuple[str, ...]:
        return tuple(sorted({unnumbered(name) for name in self.rests_on if name != HOLE}))

    def chain(self, axiom: str) -> list[str]:
        """From this declaration to the axiom, or to `sorry`."""
        steps = [self]
        while (following := steps[-1].rests_on[axiom]) is not None:
            steps.append(following)
        last = "sorry" if axiom == HOLE else axiom
        via = steps[-1].brought_by.get(axiom, last)
        return list(dict.fromkeys([*(step.name for step in steps), via, last]))

    def finding(self, check: Check, message: str, blocking: bool = True) -> GateFinding:
        line, column = self.built.line, self.built.column + 1
        return GateFinding(check, self.name, self.file, line, message, blocking, column)


def unnumbered(axiom: str) -> str:
    return _NUMBERED.sub(r"\1_1", axiom)


def linked(modules: Mapping[str, Iterable[Built]]) -> list[Declared]:
    """`modules` gives the declarations of each file. A clause of a proof is a part of its holder,
    and an `example` is listed only if it rests on something."""
    everything = [Declared(built, file) for file, own in modules.items() for built in own]
    holders = {(declared.file, declared.built.constant): declared for declared in everything}
    by_constant = defaultdict(list)
    terms: dict[Declared, Uses] = defaultdict(Uses)
    for declared in everything:
        holder = holders.get((declared.file, declared.built.holder or ""), declared)
        by_constant[declared.built.constant].append(holder)
        terms[holder] |= declared.built.uses
    found = [declared for declared in everything if declared in terms]

    def meant(user: Declared, constants: Iterable[str]) -> Iterator[Declared]:
        """Two modules may have one name. Short of knowing which is meant, both count."""
        for constant in constants:
            named = by_constant.get(constant, [])
            yield from [other for other in named if other.file == user.file] or named

    for declared in found:
        declared.uses = [*meant(declared, terms[declared].declarations)]
        declared.reaches = [*meant(declared, declared.built.meanings.whole.reaches)]
        _note_direct(declared, terms[declared])
    _find_chains(found)
    # Last, since what uses a declaration does not rest on its parts.
    for declared in found:
        _note_direct(declared, declared.built.parts)
    for declared in found:
        for used in meant(declared, declared.built.parts.declarations):
            declared.uses.append(used)
            declared.rests_on = dict.fromkeys(used.rests_on, used) | declared.rests_on
    for declared, statement in statements_of(found).items():
        declared.statement = statement
    return [d for d in found if d.built.kind != "example" or d.rests_on]


def statements_of(
    declarations: Sequence[Declared], unfilled: Collection[Declared] = ()
) -> dict[Declared, str]:
    """A digest of what each says. The `unfilled` count as if their bodies were holes.

    Definitions may reach each other, so each is digested with all beneath it, as a set.
    """

    def said(declared: Declared) -> Meaning:
        meanings = declared.built.meanings
        return meanings.signature if declared in unfilled else meanings.whole

    @cache
    def named(declared: Declared) -> list[Declared]:
        if declared not in unfilled:
            return declared.reaches
        return [d for d in declared.reaches if d.built.constant in said(declared).reaches]

    @cache
    def meaning(definition: Declared) -> str:
        return _digest(f"{d.name} {said(d).fingerprint}" for d in closure([definition], named))

    return {d: _digest([said(d).fingerprint, *map(meaning, named(d))]) for d in declarations}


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


def _note_direct(declared: Declared, uses: Uses) -> None:
    declared.has_own_hole |= uses.has_own_hole
    declared.brought_by |= uses.axioms
    holes = [HOLE] if uses.has_own_hole else []
    declared.rests_on |= {a: None for a in (*uses.axioms, *holes) if a not in STANDARD_AXIOMS}


def _find_chains(declarations: list[Declared]) -> None:
    users = users_in(declarations)
    pending = deque((declared, axiom) for declared in declarations for axiom in declared.rests_on)
    while pending:
        used, axiom = pending.popleft()
        for user in users[used]:
            if axiom not in user.rests_on:
                user.rests_on[axiom] = used
                pending.append((user, axiom))


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(set(parts))).encode()).hexdigest()[:32]

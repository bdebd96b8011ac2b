"""The project's declarations against the baseline: what is worse, and what is no longer needed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from sorryless.ci.findings import GateFinding
from sorryless.ci.gate.baseline import Baseline, BaselineEntry
from sorryless.ci.gate.declarations import HOLE, Declared, reached_by, statements_of, unnumbered
from sorryless.ci.gate.inspection import AuditedProject
from sorryless.judge.demands import forbidden_axioms

ACCEPT = "run `sorryless ci accept`"

DEBT = {"proved": 0, "conditional": 1, "open": 2}


class Pair(NamedTuple):
    name: str
    old: BaselineEntry | None
    new: Declared | None


class BaselineComparison:
    """The declarations that are there now, each paired with its entry in a baseline."""

    def __init__(
        self, baseline: Baseline, seen: AuditedProject, allowed_axioms: Sequence[str]
    ) -> None:
        self._baseline = baseline
        self._allowed = allowed_axioms
        self._declarations = seen.declarations
        # While a module is unread, a declaration that is not seen may still be there.
        self._pairs = [p for p in paired(baseline, seen.declarations) if p.new or seen.is_whole]

    def worse(self) -> list[GateFinding]:
        # What has a hole of its own is the cause of much else, so it goes first.
        pairs = sorted(self._pairs, key=lambda p: not (p.new and p.new.has_own_hole))
        return [finding for pair in pairs for finding in self._worse(pair)]

    def stale(self, *, is_strict: bool) -> Iterator[GateFinding]:
        """Progress that the baseline lacks, which could be lost again without a word."""
        no_worse = [pair for pair in self._pairs if not self._is_worse(pair)]
        for name, old, new in no_worse:
            if old and new and (gain := _gain(old, new)):
                yield new.finding("baseline", f"{name} {gain}; {ACCEPT} to keep it so", is_strict)
            elif old and not new:
                has_debt = old.status != "proved" or bool(old.axioms)
                text = f"{name} is gone, and its entry is not needed; {ACCEPT}"
                yield self._baseline.finding("baseline", name, text, has_debt and is_strict)
        added = (pair.new for pair in no_worse if pair.new and not pair.old)
        if theorems := [d for d in added if BaselineEntry.of(d).kind == "theorem"]:
            more = f" and {len(theorems) - 1} more are" if len(theorems) > 1 else " is"
            text = f"{theorems[0].name}{more} not in the baseline, and so not protected; {ACCEPT}"
            yield theorems[0].finding("baseline", text, blocking=False)

    def tightened(self) -> Iterator[tuple[str, BaselineEntry]]:
        """The entries as they now are, except that none gets worse."""
        for pair in self._pairs:
            name, old, new = pair
            if not self._is_worse(pair):
                yield from [(name, BaselineEntry.of(new))] if new else ()
            elif old and new and new not in self._changed:
                yield name, old.model_copy(update={"statement": new.statement})
            elif old:
                yield name, old

    def _is_worse(self, pair: Pair) -> bool:
        return any(finding.blocking for finding in self._worse(pair))

    def _worse(self, pair: Pair) -> Iterator[GateFinding]:
        name, old, new = pair
        if old and old.claim and not (new and new.built.is_claim):
            yield self._baseline.finding("baseline", name, f"the change drops the claim {name}")
        if new is None:
            # Without an axiom, the project assumes less.
            if old and old.kind == "theorem" and name not in old.axioms:
                yield self._baseline.finding("statement", name, f"{name} is gone")
            return
        if DEBT[new.status] > (DEBT[old.status] if old else 0):
            chain = " -> ".join(new.chain(HOLE))
            if old and old.status == "proved":
                yield new.finding("regression", f"{name} was proved, and is not: {chain}")
            else:
                what = "has a new hole" if new.status == "open" else "is new, and rests on a hole"
                yield new.finding("hole", f"{name} {what}: {chain}")
        for axiom in forbidden_axioms(new.rests_on.keys() - {HOLE}, self._allowed):
            if not old or unnumbered(axiom) not in old.axioms:
                chain = " -> ".join(new.chain(axiom))
                yield new.finding("axiom", f"{name} rests on a new axiom: {chain}")
        if old and new in self._changed:
            yield from self._restated(old, new)

    def _restated(self, old: BaselineEntry, new: Declared) -> Iterator[GateFinding]:
        """A definition matters only as far as a theorem speaks of it, and a helper not at all."""
        is_binding = old.kind == "theorem" or new.built.kind == "axiom"
        is_binding |= new.built.kind != "theorem" and new in self._spoken_of
        if is_binding or old.kind == "definition":
            beneath = reached_by(new.reaches) & self._changed - {new}
            causes = sorted(d.name for d in beneath if not self._changed & {*d.reaches} - {d})
            cause = f", through {', '.join(causes)}" if causes else ""
            yield new.finding("statement", f"what {new.name} says has changed{cause}", is_binding)

    @cached_property
    def _changed(self) -> set[Declared]:
        both = {new: old for _, old, new in self._pairs if old and new}
        filled = {new for new, old in both.items() if old.placeholder and not new.is_placeholder}
        before_filling = statements_of(self._declarations, filled) if filled else {}
        return {d for d, old in both.items() if old.statement != before_filling.get(d, d.statement)}

    @cached_property
    def _spoken_of(self) -> set[Declared]:
        theorems = (p.new for p in self._pairs if p.new and p.old and p.old.kind == "theorem")
        return reached_by(theorems)


def _gain(old: BaselineEntry, new: Declared) -> str | None:
    if DEBT[new.status] < DEBT[old.status]:
        return f"is now {new.status}"
    dropped = sorted(set(old.axioms) - set(new.axioms))
    return f"no longer rests on {dropped[0]}" if dropped else None


def paired(baseline: Baseline, declarations: Sequence[Declared]) -> Iterator[Pair]:
    """Pairs by name. Among those of one name, the unchanged ones are paired first."""
    entries = defaultdict(list)
    for name, entry in baseline.entries:
        entries[name].append(entry)
    unmatched = []
    for declared in declarations:
        if (entry := BaselineEntry.of(declared)) in entries[declared.name]:
            entries[declared.name].remove(entry)
            yield Pair(declared.name, entry, declared)
        else:
            unmatched.append(declared)
    for declared in unmatched:
        left = entries[declared.name]
        yield Pair(declared.name, left.pop(0) if left else None, declared)
    yield from (Pair(name, entry, None) for name, left in entries.items() for entry in left)

"""Reading a baseline of format 1 as one of today's format.

Format 1 has other fingerprints, and never saw some of what a project assumes. So the project is
looked at in both ways. Where the old way finds an entry as it was, the entry is rewritten. What the
old way finds changed stays changed, and what it could not see is taken in as it is now.
"""

from collections.abc import Iterator
from dataclasses import replace

from sorryless.ci.gate.baseline import FORMAT, Baseline, BaselineEntry
from sorryless.ci.gate.comparing import DEBT, paired
from sorryless.ci.gate.declarations import Declared, linked
from sorryless.ci.gate.inspection import AuditedProject
from sorryless.lean.built import Built, Uses


def migrated(baseline: Baseline, seen: AuditedProject) -> Baseline:
    if baseline.format == FORMAT:
        return baseline
    return replace(baseline, entries=[*_entries(baseline, seen)], format=FORMAT)


def _entries(baseline: Baseline, seen: AuditedProject) -> Iterator[tuple[str, BaselineEntry]]:
    orphans = {name for check, name in baseline.known if check == "orphan"}
    unread = orphans | seen.files_elsewhere
    hidden = {built.constant for file in unread for built in seen.built.get(file, ())}
    then = linked(
        {
            file: [_as_then(built, hidden) for built in own if _was_listed(built)]
            for file, own in seen.built.items()
        }
    )
    now = {_place(declared): declared for declared in seen.declarations}
    for name, old, was in paired(baseline, [d for d in then if d.file not in unread]):
        new = was and now.pop(_place(was), None)
        if old and was and new:
            yield name, _rewritten(old, was, new)
        elif old and not was:
            yield name, old
    yield from ((declared.name, BaselineEntry.of(declared)) for declared in now.values())


def _place(declared: Declared) -> tuple[str, str, int]:
    return declared.file, declared.built.constant, declared.built.line


def _was_listed(built: Built) -> bool:
    return built.uses.has_own_hole if built.kind == "example" else built.is_declared


def _as_then(built: Built, hidden: set[str]) -> Built:
    meaning = built.meanings.format_1
    reaches = tuple(constant for constant in meaning.reaches if constant not in hidden)
    whole = meaning.model_copy(update={"reaches": reaches})
    meanings = built.meanings.model_copy(update={"whole": whole})
    uses = Uses(has_own_hole=True) if built.kind == "example" else built.uses
    changes = {"meanings": meanings, "uses": uses, "parts": Uses(), "holder": None}
    return built.model_copy(update=changes)


def _rewritten(old: BaselineEntry, was: Declared, new: Declared) -> BaselineEntry:
    is_unchanged = old.statement == was.statement
    is_newly_seen = DEBT[new.status] > DEBT[was.status] and DEBT[was.status] <= DEBT[old.status]
    debts = {
        "status": max(old.status, new.status, key=DEBT.__getitem__)
        if is_newly_seen
        else old.status,
        "axioms": tuple(sorted({*old.axioms, *set(new.axioms) - set(was.axioms)})),
    }
    return (BaselineEntry.of(new) if is_unchanged else old).model_copy(update=debts)

"""The end of a run: Lake builds what changed, and the result is audited from scratch.

The judge saw each proof alone, in the file as it was. This sees them all together, with the
rest of the project, and takes back any proof that breaks or changes something else.
"""

import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sorryless.edits.pending import Desk, OpenFile, Target
from sorryless.errors import InputError, first_line
from sorryless.judge.demands import forbidden_axioms
from sorryless.lean.wire import Declaration
from sorryless.project.snapshot import Snapshot
from sorryless.results import Progress
from sorryless.source.text import SourceText


@dataclass(frozen=True)
class Harm:
    """`key` is the written target that is itself at fault, if that is plain."""

    path: Path
    text: str
    key: str | None = None


class Closing:
    def __init__(self, desk: Desk) -> None:
        """Notes how things stand, so it must be made before the first proof is written."""
        self._desk = desk
        self._workspace = desk.workspace
        edited = {target.file.writer.path for target in desk.targets}
        importers = {path for path, imports in self._workspace.imports.items() if imports & edited}
        self._stated = self._built_before(self._workspace.downstream(importers))
        # Only its own proofs can harm any other edited module, and the audit compares that one.
        for path in edited & self._workspace.project.modules.keys():
            self._stated.setdefault(path, {})
        self._audits: dict[Path, Snapshot] = {}

    def close(self) -> dict[Target, Declaration]:
        """For each proof that stays written, its declaration as the audit found it."""
        not_ours: set[Harm] = set()
        while harms := [harm for harm in self._inspect() if harm not in not_ours]:
            culprits = {t: h for t in self._written() for h in harms if _is_own_harm(t, h)}
            if not culprits:
                if culprit := self._blame(harms[0]):
                    culprits = {culprit: harms[0]}
                else:
                    not_ours.add(harms[0])
            self._desk.withdraw(*culprits)
            for target, harm in culprits.items():
                target.proof = None
                target.lost_proof = f"a proof was found and taken back: {harm.text}"
        if memory := self._workspace.memory:
            memory.mark_audited(map(self._workspace.name, self._desk.files))
        return {
            target: declaration
            for target in self._written()
            if (audit := self._audits.get(target.file.writer.path))
            and (declaration := audit.declarations.get(target.key))
        }

    def _built_before(self, paths: set[Path]) -> dict[Path, dict[str, str]]:
        """The modules that build without our proofs, each with what it states."""
        workspace, memory = self._workspace, self._workspace.memory
        is_resumed = any(file.writer.patches for file in self._desk.files.values())
        earlier = memory.built_before() if memory and is_resumed else {}
        stated = {p: earlier[workspace.name(p)] for p in paths if workspace.name(p) in earlier}
        for path in workspace.build(paths - stated.keys()):
            stated[path] = scan.digests if (scan := workspace.scan(path)) else {}
        if memory:
            memory.keep_built_before({workspace.name(path): stated[path] for path in stated})
        return stated

    def _written(self) -> list[Target]:
        return [t for t in self._desk.targets if t.is_written and not t.file.is_lost]

    def _blame(self, harm: Harm) -> Target | None:
        """The first proof with which the harm appears. None if it is there without any."""
        workspace = self._workspace
        above = workspace.upstream([harm.path]) if harm.path in workspace.imports else {harm.path}
        suspects = [target for target in self._written() if target.file.writer.path in above]

        def keep(count: int) -> None:
            self._desk.withdraw(*suspects[count:])
            self._desk.write(*suspects[:count])

        def is_harmed_by(count: int) -> bool:
            keep(count)
            return harm in self._inspect()

        try:
            count = bisect.bisect_left(range(len(suspects)), True, key=is_harmed_by)
        finally:
            keep(len(suspects))
        return suspects[count - 1] if count else None

    def _inspect(self) -> list[Harm]:
        workspace = self._workspace
        workspace.listener(Progress("Building and auditing what changed"))
        workspace.refresh()
        self._desk.catch_up(self._desk.files.values())
        workspace.refresh()
        changed = {t.file.writer.path: t.file for t in self._written()}
        affected = workspace.downstream(changed)
        built = workspace.build(affected)
        self._audits = {}
        harms = [h for found in workspace.in_parallel(self._audit, changed.values()) for h in found]
        for path in sorted(affected & self._stated.keys()):
            name, file = workspace.name(path), self._desk.files.get(path)
            if path not in built:
                is_cause = not workspace.imports[path] & (affected - built)
                if is_cause and not (file and file.snapshot.has_errors):
                    harms.append(Harm(path, f"{name} no longer builds"))
            elif path not in changed and (new := workspace.scan(path)):
                harms += [
                    Harm(path, f"{constant} in {name} changed its meaning")
                    for constant, digest in self._stated[path].items()
                    if new.digests.get(constant, digest) != digest
                ]
        return harms

    def _audit(self, file: OpenFile) -> list[Harm]:
        workspace, path = self._workspace, file.writer.path
        try:
            after = workspace.snapshot(path, SourceText(file.writer.content), is_audit=True)
        except InputError:
            return []  # An import broke. That is reported there, and nothing here counts as proved.
        self._audits[path] = after
        harms = list(self._compare(file, after))
        is_unchecked = path not in workspace.project.modules and not file.snapshot.has_errors
        if is_unchecked and not harms:
            error = workspace.project.run_lean(path, after.document.setup, workspace.deadline)
            harms += [Harm(path, f"Lean rejects {workspace.name(path)}")] if error else []
        return harms

    def _compare(self, file: OpenFile, after: Snapshot) -> Iterator[Harm]:
        path, before = file.writer.path, file.snapshot.declarations
        for key, old in before.items():
            new = after.declarations.get(key)
            own = key if key in file.writer.patches else None
            if old.errors and not own:
                continue
            if new is None or not old.fingerprints.items() <= new.fingerprints.items():
                broke = new is not None and new.errors
                yield Harm(path, f"{old.label} {'broke' if broke else 'changed its meaning'}", own)
            elif new.errors:
                yield Harm(path, f"{old.label} broke: {first_line(new.errors[0].text)}", own)
            elif own and (objection := self._objection(new)):
                yield Harm(path, objection, own)
        for key, new in after.declarations.items():
            if key not in before and new.errors:
                yield Harm(path, f"a new error: {first_line(new.errors[0].text)}")

    def _objection(self, written: Declaration) -> str | None:
        settings = self._workspace.settings
        if written.has_holes:
            return "it still has a hole"
        if axioms := forbidden_axioms(written.support.axioms, settings.allow_axiom):
            return f"it rests on the axiom {axioms[0]}"
        if settings.unconditional and written.support.waits_on:
            return f"it rests on the holes in {written.support.waits_on[0].name}"
        return None


def _is_own_harm(target: Target, harm: Harm) -> bool:
    return harm.key == target.key and harm.path == target.file.writer.path

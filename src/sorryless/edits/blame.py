"""Finding which written proof harms the project. One is blamed only if the harm goes with it."""

import bisect
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from sorryless.edits.inspection import Inspection
from sorryless.edits.pending import PendingEdits
from sorryless.edits.targets import OpenFile, Target
from sorryless.judge.audit import Audit, Harm, Statements, adds_public_names, harms_to_modules

Inspect = Callable[[Collection[Target], list[OpenFile], set[Path]], Inspection]
"""Reads these files and builds this scope, with those proofs left out."""


class Blame:
    """One audit of the proofs that are written when it is made.

    The modules are taken to have been as they were last built. Only where that shows a harm, or
    could hide one, are they built without the proofs to see how they really were.
    """

    def __init__(self, pending: PendingEdits, built_before: Statements, inspect: Inspect) -> None:
        self.last = Inspection()
        """The files as they are, once `culprits` has found none."""
        workspace, settings = pending.workspace, pending.workspace.settings
        self._pending = pending
        self._inspect = inspect
        self._audit = Audit(settings.allow_axiom, settings.unconditional)
        self._files = [*dict.fromkeys(target.file for target in pending.written())]
        self._scope: set[Path] = set()
        self._before: dict[str, Mapping[str, str]] = {}
        if self._files and pending.builds:
            graph, written = workspace.graph, {file.path for file in self._files}
            used = graph.in_use(workspace.project) | {
                workspace.root / name for name in built_before
            }
            self._scope = written | (graph.importers(written) & used)
            broken = graph.downstream(f.path for f in self._files if f.snapshot.has_errors)
            ordered = dict.fromkeys(
                p for p in (*graph.order, *written) if p in self._scope - broken
            )
            self._before = {
                name: built_before.get(name, {}) for name in map(workspace.name, ordered)
            }
        unwritten = self._before.keys() - {file.name for file in self._files}
        self._has_unknowns = not unwritten <= built_before.keys()
        self._is_measured = False
        self._not_ours: set[Harm] = set()

    def culprits(self) -> dict[Target, Harm]:
        """Proofs to take back, after which it is asked again. Empty once no harm is ours."""
        while written := self._pending.written():
            self.last = found = self._inspect((), self._files, self._scope)
            harms = [harm for harm in self._harms(found) if harm not in self._not_ours]
            if own := {
                t: h for t in written for h in harms if (h.file, h.key) == (t.file.name, t.key)
            }:
                return own
            if not self._is_measured and self._is_in_doubt(found):
                self._measure(written)
            elif not harms:
                return {}
            elif culprit := self._first_with(harms[0]):
                return {culprit: harms[0]}
            else:
                self._not_ours.add(harms[0])
        # Nothing of ours is left, but what has been built with it must not stay.
        self.last = self._inspect((), self._files, self._scope) if self._files else Inspection()
        return {}

    def _harms(self, found: Inspection) -> list[Harm]:
        harms: list[Harm] = []
        for file in self._files:
            if (after := found.snapshots.get(file.path)) and not file.is_lost:
                declarations = file.snapshot.declarations, after.declarations
                harms += self._audit.of_file(file.name, *declarations, found.written[file.path])
        return [*harms, *harms_to_modules(self._before, found.built)]

    def _is_in_doubt(self, found: Inspection) -> bool:
        has_new_names = any(
            adds_public_names(file.snapshot.declarations, found.snapshots[file.path].declarations)
            for file in self._files
            if file.path in found.snapshots
        )
        is_harmed = any(harms_to_modules(self._before, found.built))
        return is_harmed or (has_new_names and self._has_unknowns)

    def _measure(self, written: list[Target]) -> None:
        built = self._inspect(written, self._files, self._scope).built
        self._before = {name: built[name] for name in self._before if name in built}
        self._is_measured = True

    def _first_with(self, harm: Harm) -> Target | None:
        """The first proof with which the harm appears. None if it is there without any, or gone."""
        workspace = self._pending.workspace
        above = workspace.graph.upstream([workspace.root / harm.file])
        suspects = [target for target in self._pending.written() if target.file.path in above]

        def is_harmed_by(count: int) -> bool:
            return harm in self._harms(self._inspect(suspects[count:], self._files, self._scope))

        count = bisect.bisect_left(range(len(suspects) + 1), True, key=is_harmed_by)
        return suspects[count - 1] if 0 < count <= len(suspects) else None

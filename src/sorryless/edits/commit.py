"""The one way to the user's files: record the write, splice, audit, and take back what harms."""

import uuid
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from sorryless.edits.blame import Blame
from sorryless.edits.inspection import Inspection, inspect, statements_of
from sorryless.edits.pending import PendingEdits
from sorryless.edits.targets import OpenFile, Target
from sorryless.edits.write_lock import WriteLock
from sorryless.errors import InputError
from sorryless.judge.audit import Statements
from sorryless.judge.verdict import Verdict, unless_it_rests_on
from sorryless.lean.wire import Declaration
from sorryless.project.workspace import Workspace
from sorryless.results import Problem, Progress
from sorryless.source.writer import FileChanged, Patches
from sorryless.store.store import Store
from sorryless.store.writes import Write

# A file that changes under us this often in a row is being rewritten by some other program.
_MOST_RELOADS = 20
_MOST_AUDITS = 5

Audited = dict[Target, Declaration]
"""For each proof that stays written, its declaration as the audit found it."""


class Commit:
    """Writes judged proofs, and audits them all together with the rest of the project.

    Its caller has the turn to write: see `turn.py`. In a dry run the files and the store stay as
    they are, and nothing is built.
    """

    def __init__(
        self, pending: PendingEdits, store: Store, built_before: Statements | None = None
    ) -> None:
        """Notes what the importers state now, unless a killed run has noted that already."""
        self.shadow: Workspace | None = None
        """Where a file is read if its imports do not build, until anything else changes."""
        self._pending = pending
        self._store = store
        if built_before is None:
            edited = {target.file.path for target in pending.targets} if pending.builds else set()
            built_before = statements_of(
                pending.workspace, pending.workspace.graph.importers(edited)
            )
        self._built_before = built_before
        self._has_recorded = False
        self._lock = WriteLock(None if pending.dry_run else pending.workspace.root)
        self._batch = store.ledger.run or uuid.uuid4().hex

    def wait_for_others(self) -> None:
        """Another run's audit may be building what a new worker of ours would import."""
        with self._lock.held(self._pending.workspace):
            pass

    def write(self, *targets: Target) -> None:
        """Writes the proofs, each file's at once. If it has changed, they are judged again."""
        for file in dict.fromkeys(target.file for target in targets):
            self._write(file, [target for target in targets if target.file is file])

    def withdraw(self, *targets: Target) -> None:
        """Takes the proofs out of their files, and keeps them for `write`."""
        for file in dict.fromkeys(target.file for target in targets):
            self._withdraw(file, [target for target in targets if target.file is file])

    def audit(self) -> Audited:
        """What it returns is true of the files as they are when it ends.

        A write that it cannot audit stays on record, for the next command.
        """
        pending = self._pending
        pending.lift_deadline()
        with self._lock.held(pending.workspace):
            for _ in range(_MOST_AUDITS):
                if pending.catch_up_with_project():
                    self.shadow = None
                with suppress(FileChanged):
                    return self._audit()
                self.shadow = None
        pending.problems.append(Problem(".", "the sources keep changing under the audit", None, 1))
        return {}

    def _write(self, file: OpenFile, targets: list[Target]) -> None:
        for _ in range(_MOST_RELOADS):
            for target in targets:
                if target.proof and (refusal := self._refusal(target.proof.verdict)):
                    target.give_up(refusal)
            new = [t for t in targets if t.proof and not (t.is_written or t.is_gone)]
            if not new or file.is_lost:
                return
            # Others' helpers may have to move up to a new target, so they need their places too.
            sharers = [t for t in file.written() if t.proof and t.proof.proposal.helpers]
            stale = [t for t in new + sharers if t.proof and t.proof.snapshot is not file.snapshot]
            for other in stale:
                self._pending.judge_again(other)
            if not stale:
                self._splice(file, file.patches_with(new + sharers))
        self._pending.lose(file, "it keeps changing, so no proof can be written to it")

    def _withdraw(self, file: OpenFile, targets: list[Target]) -> None:
        for _ in range(_MOST_RELOADS):
            if not (keys := {t.key for t in targets if t.is_written}) or file.is_lost:
                return
            patches = file.patches_with(t for t in file.written() if t.key not in keys)
            self._splice(file, {key: patches[key] for key in patches if key not in keys})
        self._pending.lose(file, "it keeps changing, so a proof cannot be taken back")

    def _splice(self, file: OpenFile, patches: Patches) -> None:
        """Records the write and makes it. If the user has edited the file, takes that in."""
        pending, writer, log = self._pending, file.writer, self._store.writes
        if not pending.dry_run:
            axioms = pending.workspace.settings.allow_axiom
            with self._store.database.transaction():
                log.keep_built_before({} if self._has_recorded else self._built_before)
                log.record(Write(file.name, writer.base.raw, patches, writer.patches, axioms))
            self._has_recorded = True
        try:
            with self._lock.held(pending.workspace):
                writer.write(patches)
            if pending.watch and not pending.dry_run:
                pending.watch.expect(file.path, writer.content)
        except FileChanged:
            pending.catch_up(file)
        except InputError as error:
            pending.lose(file, str(error))

    def _refusal(self, verdict: Verdict) -> str | None:
        """A proof must not rest on what a run has disproved, if that still says the same."""
        workspace, names = self._pending.workspace, {other.name for other in verdict.waits_on}
        if not names:
            return None
        false: set[str] = set()
        for node in self._store.graph.nodes.values():
            if node.disproof and node.owner is None and node.name in names:
                file = self._pending.files.get(path := workspace.root / node.file)
                with suppress(InputError):  # Its file is gone, or cannot be read.
                    snapshot = file.snapshot if file else workspace.snapshot(path)
                    found = snapshot.declarations.get(node.name)
                    if found and workspace.fingerprint(snapshot, found) == node.fingerprint:
                        false.update(found.constants)
        verdict = unless_it_rests_on(verdict, false, "is disproved")
        return verdict.reason if verdict.kind == "rejected" else None

    def _audit(self) -> Audited:
        """Raises `FileChanged` if the user edits anything meanwhile."""
        pending = self._pending
        blame = Blame(pending, self._built_before, self._inspect_without)
        while culprits := blame.culprits():
            self.shadow = None
            self.withdraw(*culprits)
            for target, harm in culprits.items():
                target.give_up(f"a proof was found and taken back: {harm.text}")
        found, name = blame.last, pending.workspace.name
        for path, error in found.rejected.items():
            text = f"it does not build, with the new proofs or without: {error}"
            pending.problems.append(Problem(name(path), text, exit_code=0))
        for path, error in found.unreadable.items():
            text = f"its new proofs could not be audited: {error}"
            pending.problems.append(Problem(name(path), text, exit_code=3))
        if not pending.dry_run:
            for path, snapshot in found.snapshots.items():
                if snapshot.document.search_path:
                    text = "it was checked with holes for the proofs that still fail in its imports"
                    pending.problems.append(Problem(name(path), text, exit_code=0))
            files = [f for f in pending.files.values() if not f.is_lost]
            if not pending.builds:
                self._store.writes.keep_unbuilt(f.name for f in files if f.writer.patches)
            names = [file.name for file in files if file.path not in found.unreadable]
            self._store.writes.mark_audited(names, undoable_as=self._batch)
        return {
            target: found.snapshots[target.file.path].declarations[target.key]
            for target in pending.written()
            if target.file.path in found.snapshots
        }

    def _inspect_without(
        self, withheld: Collection[Target], files: list[OpenFile], scope: set[Path]
    ) -> Inspection:
        """The proofs that are `withheld` are out of their files for that long."""
        pending = self._pending
        whole = {t.file: (t.file.writer.base, t.file.writer.patches) for t in withheld}
        try:
            for file, (_, patches) in whole.items():
                keys = {target.key for target in withheld if target.file is file}
                self._splice(file, {key: patches[key] for key in patches if key not in keys})
            doing = "Building and auditing" if pending.builds else "Auditing"
            pending.workspace.listener(Progress(f"{doing} what changed"))
            found = inspect(pending.workspace, files, scope, self.shadow)
            if pending.catch_up_with_project():
                raise FileChanged
            return found
        finally:
            for file, (base, patches) in whole.items():
                if file.writer.base is base:
                    self._splice(file, patches)
            self.write(*withheld)  # After an edit they are judged again.

"""The targets, their judged proofs, and which of those are in the user's files.

Workers keep each file as it was before our first proof, so that it is elaborated once however
many proofs are written. A proof that uses an earlier target is therefore judged conditional
even when that target is done, and the plan graph settles the condition.
"""

from collections.abc import Callable
from pathlib import Path

from sorryless.deadline import Deadline
from sorryless.edits.targets import Judged, OpenFile, Target
from sorryless.edits.watch import SourceWatch
from sorryless.errors import InputError
from sorryless.lean.wire import Declaration
from sorryless.project.places import Picks
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.results import Problem
from sorryless.source.text import read_bytes
from sorryless.source.writer import Patches, Writer, require_writable


class PendingEdits:
    """The judged proofs of a run, kept in step with the user's edits. Not thread-safe.

    It must be made before the files are read, since it counts the user's edits from then on.
    """

    def __init__(
        self,
        workspace: Workspace,
        is_target: Callable[[Path, str, Declaration], bool],
        *,
        dry_run: bool = False,
        in_part: bool = False,
    ) -> None:
        """With `in_part`, fills may be written that leave other holes, or errors, as they are."""
        self.in_part = in_part
        self.workspace = workspace
        self.dry_run = dry_run
        self.files: dict[Path, OpenFile] = {}
        self.targets: list[Target] = []
        self.problems: list[Problem] = []
        self.watch: SourceWatch | None = None
        """Set while an agent runs that could write to the sources."""
        self._is_target = is_target
        self._stamps = workspace.files.stamps()
        self._edited: set[Path] = set()

    def add(
        self,
        path: Path,
        snapshot: Snapshot,
        patches: Patches | None = None,
        picks: Picks | None = None,
    ) -> None:
        """`patches` are proofs that an earlier run wrote. A file that is read-only is refused."""
        name, writer = (
            self.workspace.name(path),
            Writer(path, snapshot.source, dry_run=self.dry_run),
        )
        writer.patches = patches or {}
        try:
            has_target = any(self._is_target(path, *item) for item in snapshot.declarations.items())
            if has_target and not self.dry_run:
                require_writable(path)
        except InputError as error:
            self.problems.append(Problem(name, str(error)))
        else:
            self.files[path] = OpenFile(name, writer, snapshot)
            self._find_targets(self.files[path])
            for target in self.files[path].targets:
                target.selected = picks.get(target.key) if picks else None

    @property
    def builds(self) -> bool:
        """Whether the audit builds the project, or only elaborates the changed files again."""
        return not self.dry_run and self.workspace.settings.audit_scope != "file"

    def written(self) -> list[Target]:
        return [target for target in self.targets if target.is_written and not target.file.is_lost]

    def lift_deadline(self) -> None:
        """What has been written is audited whatever has stopped the run."""
        self.workspace = self.workspace.until(Deadline())

    def catch_up(self, file: OpenFile) -> None:
        """Takes in any edit that the user has made to this file."""
        self.report_edits()
        try:
            if not file.is_lost and self._take_edit(file):
                if (
                    self.workspace.header(file.writer.base.text).key
                    != file.snapshot.document.header.key
                ):
                    self.workspace.catch_up()  # Lake is about to build the new imports.
                self._read_again(file)
        except InputError as error:
            self.lose(file, str(error))

    def catch_up_with_project(self) -> bool:
        """Also reads again each file with an import that has changed. Says whether any file has."""
        files = self.workspace.files
        old, self._stamps = self._stamps, files.stamps()
        for file in self.files.values():
            self.catch_up(file)
        edited = self._edited | (files.changes(old, self._stamps) - self.files.keys())
        self._edited = set()
        if edited:
            self.workspace.catch_up()
        for file in self.files.values():
            if not (
                file.is_lost or edited.isdisjoint([*file.snapshot.document.beneath, *files.pins])
            ):
                try:
                    self._read_again(file)
                except InputError as error:
                    self.lose(file, str(error))
        return bool(edited)

    def judge_again(self, target: Target) -> None:
        """For a proof that was judged before the user's edit. A fault leaves it as it is."""
        assert target.proof is not None
        snapshot, proposal, site = target.file.snapshot, target.proof.proposal, target.site
        if proposal.body is not None and site.body() != target.proof.replaces:
            target.give_up("a proof was found, but the one that it replaces was edited meanwhile")
            return
        judge = self.workspace.judge
        verdict = self.workspace.ask(
            lambda lean: judge.decide(lean, site, proposal), snapshot.document
        )
        if verdict.kind != "rejected":
            target.proof = Judged(proposal, verdict, snapshot, site.body())
        elif not verdict.is_fault:
            target.give_up("a proof was found, but the file was edited and it no longer holds")

    def report_edits(self) -> None:
        if self.watch:
            self.problems += self.watch.changes()

    def lose(self, file: OpenFile, cause: str) -> None:
        file.is_lost = True
        self._edited.add(file.path)
        self.problems.append(Problem(file.name, f"changed during the run: {cause}"))

    def _take_edit(self, file: OpenFile) -> bool:
        """In a dry run our patches are not in the file, and are made again after an edit."""
        writer, files = file.writer, self.workspace.files
        if self.dry_run and files.raw(file.path) != writer.base.raw:
            file.writer = Writer(file.path, files.read(file.path), dry_run=True)
        elif not self.dry_run and read_bytes(file.path) != writer.content:
            writer.rebase()
        else:
            return False
        self._edited.add(file.path)
        return True

    def _read_again(self, file: OpenFile) -> None:
        file.snapshot = self.workspace.snapshot(file.path, file.writer.base)
        self._find_targets(file)

    def _find_targets(self, file: OpenFile) -> None:
        """Brings the file's targets in line with its snapshot, keeping what is known of them."""
        known = {target.key: target for target in file.targets}
        for target in known.values():
            target.is_gone = True
        # The user may have renamed a declaration that holds one of our proofs.
        file.writer.rekey(lambda offset: _key_at(file.snapshot, offset))
        for key, declaration in file.snapshot.declarations.items():
            is_target = self._is_target(file.path, key, declaration) or key in file.writer.patches
            if key in known:
                known[key].declaration, known[key].is_gone = declaration, not is_target
            elif is_target:
                file.targets.append(Target(file, key, declaration, may_be_broken=self.in_part))
                self.targets.append(file.targets[-1])


def _key_at(snapshot: Snapshot, raw_offset: int) -> str | None:
    """The declaration with a hole or a body that ends there."""
    offset = snapshot.source.lean_offset(raw_offset)
    for key, declaration in snapshot.declarations.items():
        spans = (declaration.body, *(hole.span for hole in declaration.holes))
        if any(span and span.stop == offset for span in spans):
            return key
    return None

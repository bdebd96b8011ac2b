"""The targets, their judged proofs, and which of those are in the user's files.

Workers keep each file as it was before our first proof, so that it is elaborated once however
many proofs are written. A proof that uses an earlier target is therefore judged conditional
even when that target is done, and the plan graph settles the condition.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from sorryless.edits.guard import Guard
from sorryless.errors import InputError
from sorryless.judge.verdict import Judge, Verdict
from sorryless.lean.wire import Declaration
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.results import Problem
from sorryless.source.proposal import Proposal, edits_for, with_new_helpers
from sorryless.source.site import Site
from sorryless.source.writer import FileChanged, Patches, Writer

# A file that changes under us this often in a row is being rewritten by some other program.
_MOST_RELOADS = 20


@dataclass(frozen=True)
class Judged:
    """A proposal that was accepted or is conditional, for this version of its file."""

    proposal: Proposal
    verdict: Verdict
    snapshot: Snapshot


@dataclass(eq=False)
class OpenFile:
    name: str
    writer: Writer
    snapshot: Snapshot
    targets: list["Target"] = field(default_factory=list, repr=False)
    is_lost: bool = False
    """The user's edit left it unreadable, so nothing more is written to it."""

    def node_id(self, key: str) -> str:
        return f"{self.name}:{key}"


@dataclass(eq=False)
class Target:
    file: OpenFile
    key: str
    declaration: Declaration
    proof: Judged | None = None
    seconds: float = 0.0
    lost_proof: str | None = None
    """Why its proof was just given up, until the plan graph has been told."""
    is_gone: bool = False
    """The user removed it, or filled its holes, during the run."""

    @property
    def node_id(self) -> str:
        return self.file.node_id(self.key)

    @property
    def is_written(self) -> bool:
        return self.key in self.file.writer.patches

    @property
    def can_be_searched(self) -> bool:
        holes = self.declaration.holes
        is_there = not (self.is_gone or self.file.is_lost or self.declaration.errors)
        return is_there and bool(holes) and all(h.is_proof and h.is_one_token for h in holes)


class Desk:
    """Used from one thread. It is the only caller of the writer."""

    def __init__(
        self,
        workspace: Workspace,
        judge: Judge,
        is_target: Callable[[Declaration], bool],
        *,
        dry_run: bool = False,
    ) -> None:
        self.workspace = workspace
        self.judge = judge
        self.files: dict[Path, OpenFile] = {}
        self.targets: list[Target] = []
        self.problems: list[Problem] = []
        self.guard: Guard | None = None
        """Set while an agent runs that could write to the sources."""
        self._is_target = is_target
        self._dry_run = dry_run

    def add(self, path: Path, snapshot: Snapshot, patches: Patches | None = None) -> None:
        """`patches` are proofs that an earlier run wrote, and did not get to audit."""
        writer = Writer(path, snapshot.source, dry_run=self._dry_run)
        file = OpenFile(self.workspace.name(path), writer, snapshot)
        file.writer.patches = patches or {}
        self.files[path] = file
        self._find_targets(file)

    def write(self, *targets: Target) -> None:
        """Writes the proofs, each file's at once. If it has changed, they are judged again."""
        for file, own in _by_file(targets).items():
            self._write(file, own)

    def withdraw(self, *targets: Target) -> None:
        """Takes the proofs out of their files, and keeps them for `write`."""
        for file, own in _by_file(targets).items():
            self._withdraw(file, own)

    def catch_up(self, files: Iterable[OpenFile]) -> None:
        """Takes in any edits that the user has made to these files."""
        self.undo_tampering()
        for file in files:
            try:
                if not file.is_lost and not file.writer.is_current():
                    self._reload(file)
            except InputError as error:
                self._lose(file, str(error))

    def undo_tampering(self) -> None:
        if self.guard:
            self.problems += self.guard.restore()

    def _write(self, file: OpenFile, targets: list[Target]) -> None:
        for _ in range(_MOST_RELOADS):
            new = [t for t in targets if t.proof and not (t.is_written or t.is_gone)]
            if not new or file.is_lost:
                return
            # Others' helpers may have to move up to a new target, so they need their places too.
            sharers = [t for t in self._written(file) if t.proof and t.proof.proposal.helpers]
            stale = [t for t in new + sharers if t.proof and t.proof.snapshot is not file.snapshot]
            for other in stale:
                self._judge_again(other)
            if not stale:
                self._put(file, self._patches(file, new + sharers))
        self._lose(file, "it keeps changing, so no proof can be written to it")

    def _withdraw(self, file: OpenFile, targets: list[Target]) -> None:
        for _ in range(_MOST_RELOADS):
            if not (keys := {t.key for t in targets if t.is_written}) or file.is_lost:
                return
            patches = self._patches(file, [t for t in self._written(file) if t.key not in keys])
            self._put(file, {key: patches[key] for key in patches if key not in keys})
        self._lose(file, "it keeps changing, so a proof cannot be taken back")

    def _written(self, file: OpenFile) -> list[Target]:
        return [target for target in file.targets if target.is_written]

    def _patches(self, file: OpenFile, targets: list[Target]) -> Patches:
        """The file's patches with these targets' proofs. A lemma goes above its first user."""
        patches, source = dict(file.writer.patches), file.snapshot.source
        stated: set[tuple[str, str]] = set()
        for target in sorted(targets, key=lambda target: target.declaration.span.start):
            if target.proof:
                proposal = with_new_helpers(target.proof.proposal, stated)
                if target.proof.snapshot is file.snapshot:
                    edits = edits_for(source, target.declaration, proposal)
                    patches[target.key] = list(map(source.splice_for, edits))
        return patches

    def _put(self, file: OpenFile, patches: Patches) -> None:
        try:
            # Noted first, so that a run that is killed leaves no proof that escapes its audit.
            self._remember(file, {**file.writer.patches, **patches})
            file.writer.write(patches)
            if self.guard and not self._dry_run:
                self.guard.expect(file.writer.path, file.writer.content)
        except FileChanged:
            self.catch_up([file])
        except InputError as error:
            self._lose(file, str(error))

    def _remember(self, file: OpenFile, patches: Patches) -> None:
        if self.workspace.memory:
            self.workspace.memory.keep_unaudited(file.name, file.writer.base.raw, patches)

    def _reload(self, file: OpenFile) -> None:
        writer = file.writer
        writer.rebase()
        if self.workspace.header(writer.base.text).key != file.snapshot.document.header.key:
            self.workspace.refresh()  # Lake is about to build the new imports.
        file.snapshot = self.workspace.snapshot(writer.path, writer.base)
        self._find_targets(file)

    def _find_targets(self, file: OpenFile) -> None:
        """Brings the file's targets in line with its snapshot, keeping what is known of them."""
        known = {target.key: target for target in file.targets}
        for target in known.values():
            target.is_gone = True
        # The user may have renamed a declaration that holds one of our proofs.
        file.writer.rekey(lambda offset: _key_at(file.snapshot, offset))
        for key, declaration in file.snapshot.declarations.items():
            is_target = self._is_target(declaration) or key in file.writer.patches
            if key in known:
                known[key].declaration, known[key].is_gone = declaration, not is_target
            elif is_target:
                file.targets.append(Target(file, key, declaration))
                self.targets.append(file.targets[-1])

    def _judge_again(self, target: Target) -> None:
        assert target.proof is not None
        snapshot, proposal = target.file.snapshot, target.proof.proposal
        site = Site(snapshot.source, target.declaration)
        verdict = self.workspace.ask(
            lambda session: self.judge.decide(session, site, proposal), snapshot.document
        )
        if verdict.is_fault:
            return
        if verdict.kind == "rejected":
            target.proof = None
            target.lost_proof = "a proof was found, but the file was edited and it no longer holds"
        else:
            target.proof = Judged(proposal, verdict, snapshot)

    def _lose(self, file: OpenFile, cause: str) -> None:
        file.is_lost = True
        self.problems.append(Problem(file.name, f"changed during the run: {cause}"))


def _by_file(targets: Iterable[Target]) -> dict[OpenFile, list[Target]]:
    found: dict[OpenFile, list[Target]] = {}
    for target in targets:
        found.setdefault(target.file, []).append(target)
    return found


def _key_at(snapshot: Snapshot, raw_offset: int) -> str | None:
    offset = snapshot.source.lean_offset(raw_offset)
    for key, declaration in snapshot.declarations.items():
        if any(hole.span.stop == offset for hole in declaration.holes):
            return key
    return None

"""A file that may be written to, the declarations to work on in it, and their judged proofs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from pathlib import Path

from sorryless.judge.verdict import Verdict
from sorryless.lean.wire import Declaration, Hole
from sorryless.project.snapshot import Snapshot
from sorryless.source.places import Moves
from sorryless.source.proposal import Proposal, edits_for, with_new_helpers
from sorryless.source.site import Site
from sorryless.source.text import Splice
from sorryless.source.writer import Writer


@dataclass(frozen=True)
class Judged:
    """A proposal that was accepted or is conditional, for this version of its file."""

    proposal: Proposal
    verdict: Verdict
    snapshot: Snapshot
    replaces: str
    """The declaration's text from its `:=` on, when it was judged."""


@dataclass(eq=False)
class OpenFile:
    """A file that may be written to. Its snapshot is of the user's text, without our patches."""

    name: str
    writer: Writer
    snapshot: Snapshot
    targets: list["Target"] = field(default_factory=list, repr=False)
    is_lost: bool = False
    """The user's edit left it unreadable, so nothing more is written to it."""

    @property
    def path(self) -> Path:
        return self.writer.path

    def node_id(self, key: str) -> str:
        return f"{self.name}:{key}"

    def written(self) -> list["Target"]:
        return [target for target in self.targets if target.is_written]

    def moves(self) -> Moves:
        """From places in the snapshot to those in the file on disk."""
        patches = {} if self.writer.dry_run else self.writer.patches
        return Moves(self.snapshot.source, chain(*patches.values()))

    def patches_with(self, targets: Iterable["Target"]) -> dict[str, Sequence[Splice]]:
        """Its patches with these targets' proofs. A lemma goes above its first user."""
        patches, source = dict(self.writer.patches), self.snapshot.source
        stated: set[tuple[str, str]] = set()
        for target in sorted(targets, key=lambda target: target.declaration.span.start):
            if target.proof:
                proposal = with_new_helpers(target.proof.proposal, stated)
                if target.proof.snapshot is self.snapshot:
                    edits = edits_for(source, target.declaration, proposal)
                    patches[target.key] = list(map(source.splice_for, edits))
        return patches


@dataclass(eq=False)
class Target:
    """A declaration to work on, which is followed through the user's edits by its key."""

    file: OpenFile
    key: str
    declaration: Declaration
    proof: Judged | None = None
    seconds: float = 0.0
    lost_proof: str | None = None
    """Why its proof was just given up, until the plan graph has been told."""
    is_gone: bool = False
    """The user removed it, or filled its holes, during the run."""
    selected: tuple[bool, ...] | None = None
    """For each of its holes, whether the user has picked it. None if they picked none by place."""
    may_be_broken: bool = False
    """Whether its holes are to be filled though the proof around them has errors."""

    @property
    def node_id(self) -> str:
        return self.file.node_id(self.key)

    @property
    def site(self) -> Site:
        return Site(self.file.snapshot.source, self.declaration)

    @property
    def is_written(self) -> bool:
        return self.key in self.file.writer.patches

    @property
    def holes(self) -> tuple[Hole, ...]:
        """Those to search at. There are none unless each that is asked for can be filled."""
        found = self.declaration
        picks = self.selected or [True] * len(found.holes)
        if self.is_gone or self.file.is_lost or len(picks) != len(found.holes):
            return ()
        if found.errors and not (self.may_be_broken and self.site.is_half_written):
            return ()
        holes = tuple(compress(found.holes, picks))
        if any(hole.is_witness for hole in holes):  # Only the other holes can say what it is to be.
            holes = found.holes
        is_fillable = all(hole.is_proof and hole.is_one_token for hole in holes)
        return tuple(hole for hole in holes if is_fillable and not hole.is_lost)

    @property
    def can_be_searched(self) -> bool:
        return bool(self.holes)

    def holes_without(self, partial: Proposal | None) -> tuple[Hole, ...]:
        """Those of `holes` that have no fill in it."""
        filled = set(compress(self.declaration.holes, partial.fills if partial else ()))
        return tuple(hole for hole in self.holes if hole not in filled)

    def fills(self) -> dict[Hole, str]:
        """What is written in the place of each hole. A whole new body counts for all."""
        source, found = self.file.snapshot.source, dict[Hole, str]()
        for splice in self.file.writer.patches.get(self.key, ()):
            start, stop = source.lean_offset(splice.start), source.lean_offset(splice.stop)
            text = splice.new.decode().replace("\r\n", "\n").removeprefix(":=").strip()
            found |= {h: text for h in self.declaration.holes if start <= h.span.start < stop}
        return found

    @property
    def is_whole(self) -> bool:
        """Whether what is written is to leave it with no hole and no error."""
        if self.proof:
            return not self.proof.proposal.is_partial
        # A killed run has left only its patches. One that replaces the body has the `:=` too.
        found, fills = self.declaration, self.fills()
        patches = self.file.writer.patches.get(self.key, ())
        body = found.body and self.file.snapshot.source.raw_offset(found.body.start)
        is_new_body = any(splice.start == body for splice in patches)
        return is_new_body or (len(fills) == len(found.holes) and not found.errors)

    def give_up(self, reason: str) -> None:
        self.proof, self.lost_proof = None, reason

"""The proofs that fail, and the shadow in which each is fixed or has holes."""

from dataclasses import dataclass, field
from pathlib import Path

from sorryless.judge.verdict import Verdict
from sorryless.lean.wire import Declaration, Diagnostic
from sorryless.project.shadow import Shadow
from sorryless.project.snapshot import Snapshot, with_proofs
from sorryless.results import Problem, TargetResult
from sorryless.source.body import whole
from sorryless.source.proposal import Proposal

Fix = tuple[Proposal, Verdict]
"""A whole new body that the judge has not rejected."""


@dataclass
class Holings:
    """A broken proof's text with ever wider holes, and the fix if a small edit is one."""

    comments: list[str] = field(default_factory=list)
    narrow: list[str] = field(default_factory=list)
    with_facts: str | None = None
    widest: str | None = None
    fix: Fix | None = None


@dataclass(eq=False)
class BrokenProof:
    """A declaration that fails."""

    path: Path
    key: str
    declaration: Declaration
    """As it is in the user's text."""
    first_error: Diagnostic
    is_wanted: bool
    holings: Holings
    seconds: float
    holed: str | None = None
    """What stands in its place until it is fixed. None if no hole can."""
    fix: Fix | None = None
    searched: TargetResult | None = None

    @property
    def for_now(self) -> Proposal | None:
        if self.fix:
            return self.fix[0]
        return whole(self.holed) if self.holed else None


@dataclass
class Repairs:
    """All that a repair has found so far. The shadow's texts follow from it."""

    shadow: Shadow
    originals: dict[Path, Snapshot] = field(default_factory=dict)
    """The user's text of each file that has been read."""
    broken: list[BrokenProof] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def update_shadow(self, path: Path) -> None:
        own = sorted((b for b in self.broken if b.path == path), key=lambda b: b.declaration.line)
        proofs = [(broken.declaration, new) for broken in own if (new := broken.for_now)]
        self.shadow.set_text(path, with_proofs(self.originals[path], proofs))

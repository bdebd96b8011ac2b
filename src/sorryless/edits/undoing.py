"""Taking an audited write out of its file again, as far as its text is still ours."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from sorryless.errors import InputError
from sorryless.judge.demands import new_errors
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.source.text import SourceText
from sorryless.source.writer import Patches, Writer
from sorryless.store.writes import Write

_EDITED = "it has been edited since"
_NEEDED = "other text in the file would no longer elaborate without it"


@dataclass(frozen=True)
class Undoing:
    """The file as it is, and those of its patches that have to stay."""

    writer: Writer
    kept: Patches
    reasons: dict[str, str]
    """For each key of the write that is not undone, why."""


def undoing(workspace: Workspace, write: Write) -> Undoing:
    """Raises `InputError` if the file cannot be read."""
    writer = Writer(workspace.root / write.name, SourceText(write.base))
    writer.patches = write.patches
    writer.rebase()
    kept = next(_harmless(workspace, writer), writer.patches)
    edited = dict.fromkeys(write.patches.keys() - writer.patches.keys(), _EDITED)
    return Undoing(writer, kept, edited | dict.fromkeys(kept, _NEEDED))


def _harmless(workspace: Workspace, writer: Writer) -> Iterator[Patches]:
    """What may be left of the patches, the least first. The user may have built on a helper."""
    patches = writer.patches
    if not patches:
        return
    with_helpers = {key: own for key, own in patches.items() if any(s.start == s.stop for s in own)}
    now = None
    with suppress(InputError):  # An import is broken, so nothing can be said, or made worse.
        now = workspace.snapshot(writer.path, SourceText(writer.content))
    for kept in ({}, with_helpers):
        then = SourceText(writer.content_with(kept))
        if now is None or not _harms(now, workspace.snapshot(writer.path, then), patches):
            yield kept


def _harms(now: Snapshot, then: Snapshot, ours: Patches) -> bool:
    """A proof that was repaired is meant to fail again."""
    return any(
        new_errors(now.declarations[key].errors, found.errors)
        for key, found in then.declarations.items()
        if key in now.declarations and key not in ours
    )

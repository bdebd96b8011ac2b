"""The only code that changes a user's file."""

import contextlib
import difflib
import itertools
import os
import stat
import tempfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from sorryless.errors import EnvironmentFault, InputError
from sorryless.source.text import SourceText, Splice, apply_splices, read_bytes

Patches = Mapping[str, Sequence[Splice]]
"""Our changes to one file, by the key of the declaration that each is for."""


class FileChanged(Exception):
    """The file is no longer what was judged. Nothing was written."""


class Writer:
    """Keeps a file equal to the user's own text, `base`, with our patches applied.

    Holding the two apart is what lets any patch be taken back, even after the user's next edit.
    """

    def __init__(self, path: Path, base: SourceText, *, dry_run: bool = False) -> None:
        self.path = path
        self.base = base
        self.patches: Patches = {}
        self.dry_run = dry_run

    @property
    def content(self) -> bytes:
        return self.content_with(self.patches)

    def content_with(self, patches: Patches) -> bytes:
        return _patched(self.base.raw, patches)

    def write(self, patches: Patches) -> None:
        """Makes these the patches in the file, in one step or not at all."""
        if not self.dry_run:
            _replace(self.path, self.content, self.content_with(patches))
        self.patches = dict(patches)

    def rebase(self) -> None:
        """Takes the user's edits into `base`. A patch that they touched becomes their text."""
        actual = read_bytes(self.path)
        unchanged = _unchanged_ranges(self.content, actual)
        undo: dict[str, list[Splice]] = {}
        for key, splices in _inverse(self.base.raw, self.patches).items():
            moved = [found for splice in splices if (found := _move(splice, unchanged))]
            if len(moved) == len(splices):
                undo[key] = moved
        self.base = SourceText(_patched(actual, undo))
        self.patches = _inverse(actual, undo)

    def rekey(self, key_at: Callable[[int], str | None]) -> None:
        """Renames each patch for the declaration in which it now ends, if there is one."""
        self.patches = {
            key_at(max(splice.stop for splice in splices)) or key: splices
            for key, splices in self.patches.items()
        }


def create(path: Path, content: bytes) -> None:
    """Writes a new file. Raises `FileExistsError`, and never overwrites."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(content)


def save(path: Path, content: bytes) -> None:
    """For a file of our own, such as a report. On a full disk the old one stays whole."""
    real = path.resolve()
    staged = real.with_name(f"{real.name}.{os.getpid()}.new")
    try:
        staged.write_bytes(content)
        staged.replace(real)
    finally:
        staged.unlink(missing_ok=True)


def remove_leftovers(path: Path) -> None:
    """Removes what a run that was killed in the middle of writing this file had staged."""
    real = path.resolve()
    for staged in real.parent.glob(f"{_prefix(real)}*.tmp"):
        staged.unlink(missing_ok=True)


def require_writable(path: Path) -> None:
    """Root may write anything, but a file without write bits is still meant to be left alone."""
    real = path.resolve()
    if not real.stat().st_mode & 0o222 or not os.access(real, os.W_OK):
        raise InputError("is read-only; make it writable, or use --dry-run")
    if not os.access(real.parent, os.W_OK):
        raise InputError("is in a read-only folder; make that writable, or use --dry-run")


def _patched(raw: bytes, patches: Patches) -> bytes:
    return apply_splices(raw, itertools.chain(*patches.values()))


def _inverse(raw: bytes, patches: Patches) -> dict[str, list[Splice]]:
    """The patches that turn the patched bytes back into `raw`."""
    inverse: dict[str, list[Splice]] = {key: [] for key in patches}
    keyed = [(key, splice) for key, splices in patches.items() for splice in splices]
    shift = 0
    for key, splice in sorted(keyed, key=lambda pair: (pair[1].start, pair[1].stop)):
        start = splice.start + shift
        inverse[key].append(Splice(start, start + len(splice.new), raw[splice.start : splice.stop]))
        shift += len(splice.new) - (splice.stop - splice.start)
    return inverse


def _unchanged_ranges(old: bytes, new: bytes) -> list[tuple[range, int]]:
    """The runs of whole lines that both have: their offsets in `old`, and how far they moved."""
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    old_at = [0, *itertools.accumulate(map(len, old_lines))]
    new_at = [0, *itertools.accumulate(map(len, new_lines))]
    blocks = difflib.SequenceMatcher(None, old_lines, new_lines).get_matching_blocks()
    return [(range(old_at[i], old_at[i + n]), new_at[j] - old_at[i]) for i, j, n in blocks if n]


def _move(splice: Splice, unchanged: list[tuple[range, int]]) -> Splice | None:
    for run, shift in unchanged:
        if run.start <= splice.start and splice.stop <= run.stop:
            return Splice(splice.start + shift, splice.stop + shift, splice.new)
    return None


def _replace(path: Path, expected: bytes, content: bytes) -> None:
    real = path.resolve()  # Renaming onto a symlink would put a plain file in its place.
    try:
        require_writable(real)
        with real.open("rb", buffering=0) as old:
            before = os.fstat(old.fileno())
            staged = _stage(real, content, before)
            try:
                if old.read() != expected or not os.path.samestat(before, real.stat()):
                    raise FileChanged
                staged.replace(real)
            finally:
                staged.unlink(missing_ok=True)
            # An editor that saved in place just before the rename wrote to the old file.
            old.seek(0)
            if (theirs := old.read()) != expected:
                _stage(real, theirs, before).replace(real)
                raise FileChanged
    except FileNotFoundError:
        raise FileChanged from None
    except OSError as error:
        raise EnvironmentFault(f"cannot write {path}: {error.strerror}") from None


def _prefix(real: Path) -> str:
    return f".sorryless-{zlib.crc32(os.fsencode(real.name)):08x}-"


def _stage(real: Path, content: bytes, like: os.stat_result) -> Path:
    descriptor, name = tempfile.mkstemp(dir=real.parent, prefix=_prefix(real), suffix=".tmp")
    try:
        with os.fdopen(descriptor, "wb") as file:
            with contextlib.suppress(PermissionError):
                os.fchown(descriptor, like.st_uid, like.st_gid)
            os.fchmod(descriptor, stat.S_IMODE(like.st_mode))
            file.write(content)
            file.flush()
            os.fsync(descriptor)
    except BaseException:
        Path(name).unlink()
        raise
    return Path(name)

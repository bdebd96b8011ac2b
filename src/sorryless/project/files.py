"""A project's sources as the user has them: on disk, or in an editor and not yet saved."""

from pathlib import Path

from sorryless.lean.document import Stamp, stamp_of
from sorryless.lean.lake import PINS, is_lake_root, lean_files
from sorryless.source.text import SourceText, read_bytes


class Files:
    """The disk, with an overlay of buffers. It never writes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.buffers: dict[Path, bytes] = {}
        """The texts that are read in place of what is on disk. A file need not exist there."""

    def raw(self, path: Path) -> bytes:
        return self.buffers[path] if path in self.buffers else read_bytes(path)

    def read(self, path: Path) -> SourceText:
        return SourceText(self.raw(path))

    def stamps(self) -> dict[Path, Stamp]:
        """Of all on disk that a build can depend on. Loose files import none of each other."""
        if not is_lake_root(self.root):
            return {}
        sources = lean_files(self.root, through_links=True)
        return {path: stamp_of(path) for path in (*sources, *self.pins)}

    @property
    def pins(self) -> list[Path]:
        return [self.root / name for name in PINS]

    def changes(self, old: dict[Path, Stamp], new: dict[Path, Stamp]) -> set[Path]:
        """The files that differ. Lake makes a manifest where there is none, which is no change."""
        manifest = self.root / "lake-manifest.json"
        changed = {path for path, _ in old.items() ^ new.items()}
        return changed if old.get(manifest) else changed - {manifest}

"""The files, pages and repositories that the user has named for the planner to read."""

import hashlib
import logging
import os
import shutil
import tempfile
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

from sorryless.deadline import Deadline, Stopped
from sorryless.errors import EnvironmentFault, InputError, first_line
from sorryless.keys import scrubbed
from sorryless.system import process

MOST_FILE_BYTES = 2 * 2**20
MOST_PDF_BYTES = 30 * 2**20
MOST_REPOSITORY_BYTES = 50 * 2**20

_FETCH_SECONDS = 120
_MOST_REDIRECTS = 5
_SUFFIXES = (".lean", ".md", ".tex", ".txt", ".rst", ".v", ".thy", ".agda", ".pdf")

# Nothing but https, also after a redirect; no prompt for a login; and no link out of the clone.
_GIT = (
    *("git", "-c", "protocol.allow=never", "-c", "protocol.https.allow=always"),
    *("-c", "core.symlinks=false", "-c", "core.hooksPath=/dev/null"),
)
_GIT_ENV = {"GIT_ALLOW_PROTOCOL": "https", "GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1"}


class Unreadable(Exception):
    pass


@dataclass
class Reading:
    texts: dict[str, str] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)


class Shelf:
    """Fetches each source once, when the first plan needs it."""

    def __init__(self, sources: Sequence[str], root: Path, clones: Path) -> None:
        for source in sources:
            if "://" in source and not source.removeprefix("git+").startswith("https://"):
                raise InputError(f"--source {scrubbed(source)}: only https is fetched")
            if "://" not in source and not (root / source).exists():
                raise InputError(f"--source {source}: no such file or folder, and no https URL")
        self.is_empty = not sources
        self._sources = sources
        self._root = root
        self._clones = clones
        self._reading: Reading | None = None
        self._lock = threading.Lock()

    def read(self, deadline: Deadline) -> Reading:
        with self._lock:
            if self._reading is None:
                reading = Reading()
                for source in self._sources:
                    try:
                        reading.texts |= self._texts(source, Deadline(_FETCH_SECONDS, deadline))
                    except Stopped:
                        deadline.check()
                        reading.failures.append(scrubbed(f"{source}: it takes too long"))
                    except (Unreadable, EnvironmentFault, OSError) as error:
                        reading.failures.append(scrubbed(f"{source}: {error}"))
                self._reading = reading
            return self._reading

    def _texts(self, source: str, deadline: Deadline) -> dict[str, str]:
        if "://" not in source:
            path = self._root / source
            return _folder(path, path.name) if path.is_dir() else {path.name: _file(path)}
        if source.startswith("git+") or source.endswith(".git"):
            clone = self._clones / hashlib.sha256(source.encode()).hexdigest()[:16]
            if not clone.exists():
                _clone(source.removeprefix("git+"), clone, deadline)
            return _folder(clone, source.rstrip("/").rpartition("/")[2])
        return {scrubbed(source): _download(source, deadline)}


def _is_too_long(content: bytes) -> bool:
    return len(content) > (MOST_PDF_BYTES if content.startswith(b"%PDF") else MOST_FILE_BYTES)


def _text(content: bytes) -> str:
    if _is_too_long(content):
        raise Unreadable(
            f"it is longer than {MOST_FILE_BYTES} bytes, or {MOST_PDF_BYTES} for a PDF"
        )
    if content.startswith(b"%PDF"):
        return _text_of_pdf(content)
    if b"\0" in content:
        raise Unreadable("it is not text")
    return content.decode("utf-8-sig", "replace")


def _text_of_pdf(content: bytes) -> str:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        text = "\n\n".join(page.extract_text() for page in pypdf.PdfReader(BytesIO(content)).pages)
    except Exception as error:  # A damaged file can make it raise anything.
        raise Unreadable(f"it is a PDF that cannot be read: {first_line(str(error))}") from None
    if not text.strip():
        raise Unreadable("it is a PDF with no text, such as a scan")
    return text.encode(errors="replace").decode()


def _file(path: Path) -> str:
    with path.open("rb") as file:
        return _text(file.read(MOST_PDF_BYTES + 1))


def _folder(folder: Path, label: str) -> dict[str, str]:
    texts = {}
    for path in _files(folder):
        name = path.relative_to(folder)
        if path.suffix in _SUFFIXES and not any(part.startswith(".") for part in name.parts):
            with suppress(Unreadable):
                texts[f"{label}/{name}"] = _file(path)
    if not texts:
        raise Unreadable(f"it has no file that ends in {', '.join(_SUFFIXES)}")
    return texts


def _files(folder: Path) -> Iterable[Path]:
    return sorted(Path(parent, name) for parent, _, names in os.walk(folder) for name in names)


def _download(url: str, deadline: Deadline) -> str:
    import httpx2

    def require_https(request: httpx2.Request) -> None:
        if request.url.scheme != "https":
            raise Unreadable("it redirects away from https")

    hooks = {"request": [require_https]}
    try:
        with (
            httpx2.Client(event_hooks=hooks, max_redirects=_MOST_REDIRECTS, timeout=20) as client,
            client.stream("GET", url, follow_redirects=True) as response,
        ):
            response.raise_for_status()
            content = b""
            for chunk in response.iter_bytes():
                deadline.check()
                if _is_too_long(content := content + chunk):
                    break
            return _text(content)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise Unreadable(first_line(str(error))) from None


def _clone(url: str, clone: Path, deadline: Deadline) -> None:
    """A small pack can hold huge files, so their sizes are read before they are checked out."""
    clone.parent.mkdir(exist_ok=True)
    staged = Path(tempfile.mkdtemp(dir=clone.parent))
    try:
        flags = "--quiet", "--depth=1", "--single-branch", "--no-tags", "--no-checkout"
        _git(["clone", *flags, "--", url, "."], staged, deadline)
        listing = _git(["ls-tree", "-r", "-l", "HEAD"], staged, deadline)
        sizes = (line.split()[3] for line in listing.splitlines())
        _require_small(sum(int(size) for size in sizes if size.isdigit()))
        _git(["checkout", "--quiet", "HEAD", "--", "."], staged, deadline)
        shutil.rmtree(staged / ".git")  # It would keep any password in the URL.
        staged.rename(clone)
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def _git(args: list[str], folder: Path, deadline: Deadline) -> str:
    def watch() -> None:
        with suppress(FileNotFoundError):
            _require_small(sum(path.stat().st_size for path in _files(folder / ".git")))

    done = process.run([*_GIT, *args], cwd=folder, env=_GIT_ENV, deadline=deadline, watch=watch)
    if done.returncode:
        raise Unreadable(first_line(done.stderr))
    return done.stdout


def _require_small(size: int) -> None:
    if size > MOST_REPOSITORY_BYTES:
        raise Unreadable(f"it is larger than {MOST_REPOSITORY_BYTES // 2**20} MB")

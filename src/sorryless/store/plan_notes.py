"""The part of `plan.md` that is the user's."""

import re
from pathlib import Path

PLAN = "plan.md"


def notes_section(folder: Path) -> bytes:
    """With its heading, byte for byte."""
    old = plan.read_bytes() if (plan := folder / PLAN).exists() else b""
    found = re.search(rb"(?im)^(\xef\xbb\xbf)?(##[ \t]*Notes\b.*)", old)
    return old[found.start(2) :] if found else b"## Notes\n"


def user_notes(folder: Path | None) -> str:
    section = notes_section(folder) if folder else b""
    return section.partition(b"\n")[2].decode(errors="replace").strip()

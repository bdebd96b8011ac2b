"""What a run changed, or would change, as a patch."""

import difflib

from sorryless.edits.pending import PendingEdits


def diff(pending: PendingEdits) -> str:
    """As `git apply` and `patch -p1` take it."""
    return "".join(
        unified_diff(file.name, file.writer.base.raw, file.writer.content)
        for file in pending.files.values()
    )


def unified_diff(name: str, old: bytes, new: bytes) -> str:
    if old == new:
        return ""
    mark = "\t" if " " in name else ""
    lines = difflib.unified_diff(_lines(old), _lines(new), f"a/{name}{mark}", f"b/{name}{mark}")
    return "".join(x if x.endswith("\n") else x + "\n\\ No newline at end of file\n" for x in lines)


def _lines(raw: bytes) -> list[str]:
    *whole, last = raw.decode().split("\n")
    return [line + "\n" for line in whole] + ([last] if last else [])

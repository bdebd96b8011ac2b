"""`ci init`: the model's first lines in `sorryless.toml`."""

import codecs
import json
import os
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from sorryless.ci import git
from sorryless.ci.policy import DEFAULT_PINS, DEFAULT_WORKFLOW, Options
from sorryless.settings import SETTINGS_FILE, parsed, read_text


def settings_with_model(root: Path) -> bytes:
    """What the file has stays, byte for byte. Dotted keys can stand above any of it."""
    path = root / SETTINGS_FILE
    old = path.read_bytes() if path.exists() else b""
    if "ci" in parsed(read_text(path), str(path)):
        return old
    keys: dict[str, object] = {"build": [], "pins": DEFAULT_PINS, "fetch": _fetching(root)}
    keys |= {"timeout": int(Options().timeout), "workflow": _workflow(root)}
    keys |= {"install": source} if (source := _installed_from()) else {}
    lines = ["# The pipeline of `sorryless ci`. An empty ci.build means Lake's default targets."]
    lines += [f"ci.{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items()]
    line_end = "\r\n" if b"\r\n" in old else "\n"
    bom = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    return bom + line_end.join([*lines, "", ""]).encode() + old.removeprefix(bom)


def _fetching(root: Path) -> list[list[str]]:
    """Mathlib takes hours to build, and has a cache of its own."""
    try:
        names = [
            p["name"] for p in json.loads((root / "lake-manifest.json").read_bytes())["packages"]
        ]
    except (OSError, ValueError, LookupError, TypeError):
        return []
    return [["lake", "exe", "cache", "get"]] if "mathlib" in names else []


def _workflow(root: Path) -> str:
    """GitHub reads workflows at the top of the repository alone."""
    top = git.repository_of(root) or root
    path = top / DEFAULT_WORKFLOW
    return os.path.relpath(path if top == root else path.with_stem(f"sorryless-{root.name}"), root)


def _installed_from() -> str | None:
    """The very commit that is running, if a CI service could install it too."""
    try:
        origin = json.loads(distribution("sorryless").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        return None
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    return (
        f"git+{url}@{commit}" if commit and url.startswith("https://") and "@" not in url else None
    )

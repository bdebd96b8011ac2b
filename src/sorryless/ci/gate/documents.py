"""Links between the project's Markdown files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sorryless.ci.findings import GateFinding
from sorryless.system import git

# People and services find these by their names.
_ROOTS = re.compile(
    r"readme|index|summary|changelog|changes|contributing|licen[cs]e|notice|security|support"
    r"|code_of_conduct|authors|agents|claude",
    re.IGNORECASE,
)
_HTML_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_HTML_LINK = re.compile(r"""<(?:a|img)\b[^>]*?\b(?:href|src)\s*=\s*["']([^"']*)["']""", re.I)


def document_findings(root: Path) -> Iterator[GateFinding]:
    names, linked = _documents(root), set()
    for name in names:
        for line, link in _links((root / name).read_text("utf-8-sig", "replace")):
            if (target := _target(link)) is None:
                continue
            path = os.path.normpath((root / name).parent / target)
            if path != os.path.normpath(root / name):
                linked.add(path)
            if not os.path.lexists(path):
                text = f"the link to {target} leads nowhere"
                yield GateFinding("docs", f"{name} -> {target}", name, line, text)
    for name in names:
        is_root = _ROOTS.fullmatch(Path(name).name.partition(".")[0])
        if not is_root and os.path.normpath(root / name) not in linked:
            yield GateFinding("docs", name, name, 1, f"nothing links to {name}", blocking=False)


def _documents(root: Path) -> list[str]:
    names = git.visible_files(root, "*.md")
    if not names:
        names = []
        for parent, folders, files in os.walk(root):
            folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
            names += [os.path.relpath(Path(parent, f), root) for f in files if f.endswith(".md")]
    return sorted(n for n in names if "/." not in f"/{n}" and (root / n).is_file())


def _target(link: str) -> str | None:
    """The file that a relative link is to."""
    try:
        parts = urlsplit(link)
    except ValueError:
        return None
    is_relative = not (parts.scheme or parts.netloc or parts.path.startswith("/"))
    return unquote(parts.path).replace("\0", "") if is_relative and parts.path else None


def _links(text: str) -> Iterator[tuple[int, str]]:
    from markdown_it import MarkdownIt

    line = 1
    for block in MarkdownIt("commonmark").enable("table").parse(text):
        line = block.map[0] + 1 if block.map else line
        for token in block.children or [block]:
            link = token.attrs.get("href") or token.attrs.get("src")
            if token.type in ("link_open", "image") and link:
                yield line, str(link)
            elif token.type in ("html_block", "html_inline"):
                content = _HTML_COMMENT.sub(lambda m: "\n" * m[0].count("\n"), token.content)
                for found in _HTML_LINK.finditer(content):
                    yield line + content.count("\n", 0, found.start(1)), found[1]
            line += token.type in ("softbreak", "hardbreak")

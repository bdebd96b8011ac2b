"""Several modules as one file, so that a definition can change under its claims with no build."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sorryless.project.workspace import Workspace
from sorryless.source.text import SourceText, read_bytes


@dataclass(frozen=True)
class Amalgam:
    """An offset in `first`, the first of the modules, is `shift` less than in `source`."""

    source: SourceText
    first: SourceText
    shift: int


def amalgam_of(workspace: Workspace, paths: Sequence[Path]) -> Amalgam:
    """`paths` are in import order, with every module that stands between two of them."""
    own = {workspace.project.modules[path].name for path in paths}
    imports = dict.fromkeys(name for path in paths for name in workspace.graph.import_names(path))
    text = "".join(f"import {name}\n" for name in imports if name not in own)
    sources, shifts = [SourceText(read_bytes(path)) for path in paths], []
    for path, source in zip(paths, sources, strict=True):
        document = replace(workspace.document(path, source.text), defers_proofs=True)
        outline = workspace.ask(lambda lean: lean.commands(), document)
        start = outline.commands[0].span.start if outline.commands else len(source.lean)
        # A section ends the `open`s and variables of a module, as the end of its file would.
        text += "\nsection\n" + " " * len(source.line_before(start))
        shifts.append(len(text.encode()) - start)
        ends = "".join(f"\nend {scope}".rstrip() for scope in outline.open_scopes)
        text += f"{source.between(start, len(source.lean))}{ends}\nend\n"
    return Amalgam(SourceText(text.encode()), sources[0], shifts[0])

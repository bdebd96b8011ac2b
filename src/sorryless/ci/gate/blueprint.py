"""A leanblueprint: the Lean names that it cites, and which of them it says are proved."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sorryless.ci.findings import GateFinding

USUAL_PLACE = "blueprint/src/web.tex"

_INNER = (
    *("itemize", "enumerate", "description", "center", "figure", "table", "tabular", "tikzcd"),
    *("equation", "align", "aligned", "gather", "multline", "split", "cases", "array"),
)

_COMMENT = re.compile(r"(\\.)|%[^\n]*", re.DOTALL)
_HIDDEN = re.compile(r"\\begin\{(comment|verbatim|lstlisting)\}.*?\\end\{\1\}", re.DOTALL)
_COMMAND = re.compile(
    r"\\(?:(leanok)(?![A-Za-z])|(begin|end|lean|label|proves|input|include)\s*\{([^{}]*)\}|\\)"
)


@dataclass(frozen=True)
class Citation:
    name: str
    file: str
    line: int

    def finding(self, text: str) -> GateFinding:
        return GateFinding("blueprint", self.name, self.file, self.line, f"{self.name} {text}")


@dataclass
class _Block:
    """An environment. A proof is of the statement before it, unless it `proves` another."""

    kind: str
    labels: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    proves: str | None = None
    marked_at: tuple[str, int] | None = None
    follows: "_Block | None" = None


@dataclass
class Blueprint:
    """The names that a blueprint cites, and what was found wrong in reading it."""

    cited: list[Citation] = field(default_factory=list)
    proved: list[Citation] = field(default_factory=list)
    r"""The names that are marked as proved, each at the `\leanok` of its proof."""
    findings: list[GateFinding] = field(default_factory=list)
    is_generated: bool = False
    """Some of it is built from the declarations, as by LeanArchitect. That part is not read."""


def read_blueprint(root: Path, start: str) -> Blueprint:
    blueprint = Blueprint()
    blocks: list[_Block] = []
    stack, last = [_Block("")], None
    for file, line, command, argument in _commands(root, root / start, blueprint, ()):
        # A mark may stand in a list or a formula inside its theorem.
        block = next((b for b in reversed(stack) if b.kind not in _INNER), stack[0])
        if command == "begin":
            stack.append(_Block(argument.rstrip("*"), follows=last))
            blocks.append(stack[-1])
        elif command == "end" and len(stack) > 1:
            ended = stack.pop()
            last = ended if ended.kind not in (*_INNER, "proof") else ended.follows
        elif command == "lean":
            names = [name for part in argument.split(",") if (name := part.strip())]
            block.names += names
            blueprint.cited += [Citation(name, file, line) for name in names]
        elif command == "label":
            block.labels.append(argument.strip())
        elif command == "proves":
            block.proves = argument.strip()
        elif command == "leanok":
            block.marked_at = file, line
    labelled = {label: block for block in blocks for label in block.labels}
    for proof in blocks:
        if proof.kind == "proof" and proof.marked_at:
            stated = labelled.get(proof.proves) if proof.proves else proof.follows
            names = [*(stated.names if stated else ()), *proof.names]
            blueprint.proved += [Citation(name, *proof.marked_at) for name in names]
    return blueprint


def _commands(
    root: Path, path: Path, blueprint: Blueprint, within: tuple[Path, ...]
) -> Iterator[tuple[str, int, str, str]]:
    r"""In reading order, through `\input`, whose names are relative to the first file."""
    file = os.path.relpath(path, root)
    text = _COMMENT.sub(lambda m: m[1] or "", path.read_text("utf-8-sig", "replace"))
    text = _HIDDEN.sub(lambda hidden: "\n" * hidden[0].count("\n"), text)
    line, position = 1, 0
    for found in _COMMAND.finditer(text):
        line, position = line + text.count("\n", position, found.start()), found.start()
        command, argument = found[1] or found[2], found[3] or ""
        if command not in ("input", "include"):
            yield file, line, command or "", argument
            continue
        name = argument.strip()
        places = (f.parent / n for f in (*within[:1], path) for n in (f"{name}.tex", name))
        inner = next((place.resolve() for place in places if place.is_file()), None)
        if ".lake" in Path(name).parts:
            blueprint.is_generated = True
        elif inner is None:
            message = "is not there, so what it says cannot be checked"
            blueprint.findings.append(Citation(name, file, line).finding(message))
        elif inner not in (*within, path):
            yield from _commands(root, inner, blueprint, (*within, path))

"""A proposed proof, and the edits that would put it in a file."""

from dataclasses import dataclass, replace

from sorryless.lean.wire import Declaration, Edit, Hole
from sorryless.source.text import SourceText


class DoesNotFit(Exception):
    """The proposal was made for a declaration of another shape."""


@dataclass(frozen=True)
class Lemma:
    """Source text to go above a declaration. Those that we make have a name and a fingerprint."""

    text: str
    name: str = ""
    fingerprint: str = ""


@dataclass(frozen=True)
class Proposal:
    """Either one fill for each hole, or a `body` for all that follows `:=`.

    It holds no positions, so it can be judged again after the file has changed.
    """

    fills: tuple[str, ...] = ()
    body: str | None = None
    helpers: tuple[Lemma, ...] = ()
    is_whole: bool = False
    """The body starts with its own `:=`, or with the `|` or `where` that stands for one."""


def with_new_helpers(proposal: Proposal, stated: set[tuple[str, str]]) -> Proposal:
    """Leaves out the lemmas that are `stated` above already, and adds the rest to those."""
    helpers = []
    for lemma in proposal.helpers:
        if not lemma.fingerprint or (lemma.name, lemma.fingerprint) not in stated:
            helpers.append(lemma)
            stated.add((lemma.name, lemma.fingerprint))
    return replace(proposal, helpers=tuple(helpers))


def edits_for(source: SourceText, target: Declaration, proposal: Proposal) -> list[Edit]:
    """The edits in file order. These are what is judged, and then what is written."""
    edits = []
    if helpers := _with_lf("\n\n".join(lemma.text for lemma in proposal.helpers)).strip():
        at = _helper_position(source, target)
        lead = "\n" if source.line_before(at) else ""
        edits.append(Edit(start=at, stop=at, text=f"{lead}{helpers}\n\n", role="helpers"))
    if proposal.body is None:
        if len(proposal.fills) != len(target.holes):
            raise DoesNotFit(f"{len(proposal.fills)} fills for {len(target.holes)} holes")
        pairs = zip(target.holes, proposal.fills, strict=True)
        return edits + [_fill(source, hole, fill) for hole, fill in pairs]
    if target.body is None:
        raise DoesNotFit(f"{target.label} has no proof or value to replace")
    body = _with_lf(proposal.body).rstrip().lstrip(" ")
    text = body if proposal.is_whole else ":=" + ("" if body.startswith("\n") else " ") + body
    return [*edits, Edit(start=target.body.start, stop=target.body.stop, text=text, role="body")]


def _fill(source: SourceText, hole: Hole, fill: str) -> Edit:
    if not hole.is_one_token:
        raise DoesNotFit(f"filling the hole on line {hole.line} would overwrite the author's text")
    start = hole.span.start
    if fill.startswith("\n") and source.line_before(start).endswith(" "):
        start -= 1  # It would be left at the end of its line.
    stop, text = hole.span.stop, _with_lf(fill)
    return Edit(start=start, stop=stop, text=text, role="tactic" if hole.is_tactic else "term")


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _helper_position(source: SourceText, target: Declaration) -> int:
    """Above the declaration's prefixes, and above any comments that touch them.

    Between two commands there are only blanks and comments, so no parser is needed here.
    """
    gap = source.lean[target.previous_stop : target.span.start]
    offset, depth = target.previous_stop, 0
    position = None
    for number, line in enumerate(gap.split(b"\n")):
        is_line_start = number > 0 or offset == 0
        if is_line_start and depth == 0 and position is None:
            position = offset
        offset += len(line) + 1
        if depth == 0 and not line.strip() and offset <= target.span.start:
            position = None
        depth = _comment_depth(line, depth)
    return target.span.start if position is None else position


def _comment_depth(line: bytes, depth: int) -> int:
    index = 0
    while index < len(line):
        pair = line[index : index + 2]
        if pair == b"--" and depth == 0:
            break
        step = {b"/-": 1, b"-/": -1}.get(pair, 0)
        depth += step
        index += 2 if step else 1
    return depth

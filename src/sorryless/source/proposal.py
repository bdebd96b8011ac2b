"""A proposed proof, and the edits that would put it in a file."""

from collections.abc import Sequence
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
    is_partial: bool = False
    """It answers for its fills alone. A hole whose fill is empty stays, and so does any error."""
    is_sketch: bool = False
    """It is partial, and its fills have holes of their own."""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.fills))


def widened(
    new: Proposal, holes: Sequence[Hole], target: Declaration, earlier: Proposal | None = None
) -> Proposal:
    """A proposal for some of the holes, as one for the whole target with the `earlier` fills."""
    if new.body is not None:
        if len(holes) < len(target.holes):
            raise DoesNotFit("it replaces more than the holes that are to be filled")
        return new
    if len(new.fills) != len(holes):
        raise DoesNotFit(f"{len(new.fills)} fills for {len(holes)} holes")
    earlier = earlier or Proposal(fills=("",) * len(target.holes))
    given = {hole.index: fill for hole, fill in zip(holes, new.fills, strict=True)}
    pairs = zip(target.holes, earlier.fills, strict=True)
    fills = tuple(given.get(hole.index, old) for hole, old in pairs)
    is_partial = new.is_sketch or bool(target.errors) or not all(fills)
    return replace(
        new, fills=fills, helpers=(*earlier.helpers, *new.helpers), is_partial=is_partial
    )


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
        at = target.span.start if target.lemma_position is None else target.lemma_position
        lead = "\n" if source.line_before(at) else ""
        edits.append(Edit(start=at, stop=at, text=f"{lead}{helpers}\n\n", role="helpers"))
    if proposal.body is None:
        if len(proposal.fills) != len(target.holes):
            raise DoesNotFit(f"{len(proposal.fills)} fills for {len(target.holes)} holes")
        pairs = zip(target.holes, proposal.fills, strict=True)
        return edits + [
            _fill(source, hole, fill) for hole, fill in pairs if fill or not proposal.is_partial
        ]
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

"""Turning a proof, as a model writes it, into fills that leave the author's text alone.

These are guesses about layout, made on text. The judge checks whichever is chosen.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sorryless.lean.wire import Hole
from sorryless.prover.model.workbench import Unusable
from sorryless.source.layout import written_layouts
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site

_COMMENT = re.compile(r"--[^\n]*|/-.*?-/", re.DOTALL)
_BLANK = r"(?:\s|--[^\n]*\n)*"


def readings(site: Site, proof: str) -> Iterator[Proposal]:
    """What the text may mean, likeliest first: all that follows `:=`, or the fill for one hole."""
    holes, around = site.target.holes, _around_holes(site)
    proof = textwrap.dedent(proof).strip("\n").rstrip().removeprefix(":=").lstrip(" ")
    is_bare = [_COMMENT.sub("", text).split() for text in around] in ([[], []], [["by"], []])
    if not is_bare and (found := _between(around, proof)):
        fills = (_moved(proof, *span, hole) for span, hole in zip(found, holes, strict=True))
        yield Proposal(fills=tuple(fills))
    if len(holes) != 1:
        return
    yield from (Proposal(fills=(fill,)) for fill in written_layouts(site.source, holes[0], proof))
    if is_bare and not _COMMENT.search("".join(around)):
        yield Proposal(body=proof)  # With `termination_by`, say, which cannot stand in a hole.


def fill_readings(site: Site, proofs: Sequence[str]) -> Iterator[Proposal]:
    """One proof for each hole."""
    holes = site.target.holes
    if len(proofs) != len(holes):
        raise Unusable(f"There are {len(holes)} holes, and {len(proofs)} fills.")
    choices = [
        written_layouts(site.source, hole, text) for hole, text in zip(holes, proofs, strict=True)
    ]
    for rank in range(max(map(len, choices), default=0)):
        yield Proposal(fills=tuple(fills[min(rank, len(fills) - 1)] for fills in choices))


def _around_holes(site: Site) -> list[str]:
    """The author's text after `:=`, in the pieces that its holes cut it into."""
    target = site.target
    if target.body is None:
        return []
    marks = [at for hole in target.holes for at in (hole.span.start, hole.span.stop)]
    spans = list(pairwise([target.body.start, *marks, target.body.stop]))[::2]
    first, *rest = (site.source.between(start, stop) for start, stop in spans)
    return [first.removeprefix(":="), *rest]


def _between(around: list[str], proof: str) -> list[tuple[int, int]] | None:
    """Where the proof has something else in each hole's place, if it keeps the author's text."""
    if len(around) < 2:
        return None
    first, *inner, last = around
    if (match := re.match(_loosely(first), proof)) is None:
        return None
    found, start = [], match.end()
    for text in inner:
        # A fill may have bullets of its own, so the author's is known by its indentation.
        exact = re.compile(re.escape(text.rstrip() or text)).search(proof, start + 1)
        if (match := exact or re.compile(_loosely(text)).search(proof, start + 1)) is None:
            return None
        found.append((start, match.start()))
        start = match.end()
    ending = re.compile(_loosely(last) + r"\Z").search(proof, start)
    return [*found, (start, ending.start())] if ending else None


def _loosely(text: str) -> str:
    return _BLANK.join(["", *map(re.escape, re.findall(r"\w+|\S", _COMMENT.sub("", text)))])


def _moved(proof: str, start: int, stop: int, hole: Hole) -> str:
    """That part of the proof, with its lines shifted as far as its first is."""
    text = proof[start:stop].strip()
    start = proof.index(text, start)
    shift = hole.column - (start - proof.rfind("\n", 0, start) - 1)
    if not hole.is_tactic or "\n" not in proof[:start]:
        return text
    return re.sub(r"\n( *)", lambda line: "\n" + " " * max(len(line[1]) + shift, 1), text)

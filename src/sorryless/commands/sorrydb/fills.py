"""From a proof that search found to one text for one hole, which is all that SorryDB takes."""

import re
from dataclasses import replace

from sorryless.judge.verdict import Judge
from sorryless.lean.session import Session
from sorryless.lean.wire import Hole
from sorryless.source.proposal import Lemma, Proposal
from sorryless.source.site import Site

# A `have` cannot be general in universes, so there a lemma must take the goal's own types.
_TYPE_BINDER = re.compile(r"\s+\{[^{}:]+ : (?:Type|Sort) _\}")


def fills_alone(lean: Session, judge: Judge, site: Site, proof: Proposal) -> list[str] | None:
    """A text for each hole, with the helpers inside it. None unless the judge accepts them.

    An answer is checked with no other filled in, so it may not rest on another target.
    """
    if proof.body is not None:
        return _for_one_hole(lean, judge, site, proof)
    steps = [step for lemma in proof.helpers for step in _as_steps(lean, site, lemma)]
    lines = [line for step in steps for line in _TYPE_BINDER.sub("", step).split("\n")]
    pairs = zip(site.target.holes, proof.fills, strict=True)
    fills = [_after(lines, hole, fill) for hole, fill in pairs]
    # SorryDB takes out the hole's own bytes, and never the blank before them.
    exact = Proposal(fills=tuple(f" {fill}" if fill[0] == "\n" else fill for fill in fills))
    return fills if judge.decide(lean, site, exact).kind == "accepted" else None


def _for_one_hole(lean: Session, judge: Judge, site: Site, proof: Proposal) -> list[str] | None:
    """A model's proof replaces the whole body, and so fits only where that is one hole."""
    if len(holes := site.target.holes) != 1:
        return None
    term = "(" + (proof.body or "").strip().replace("\n", "\n" + " " * holes[0].column) + ")"
    fill = f"exact {term}" if holes[0].is_tactic else term
    return fills_alone(lean, judge, site, replace(proof, body=None, fills=(fill,)))


def _as_steps(lean: Session, site: Site, lemma: Lemma) -> list[str]:
    steps = []
    for command in lean.outline(site.target.command, lemma.text, 60).commands:
        start = command.keyword_start + len(command.keyword)
        steps.append("have" + lemma.text.encode()[start : command.span.stop].decode())
    return steps


def _after(steps: list[str], hole: Hole, fill: str) -> str:
    """The fill keeps its column, on a line of its own, so its later lines still line up."""
    if not steps:
        return fill
    line_end = "\n" + " " * hole.column
    if hole.is_tactic and not fill.startswith("\n"):
        return line_end.join([*steps, fill])
    inner = line_end + "    "
    last = fill.strip().replace("\n", "\n    ")
    block = inner.join([*steps, last if hole.is_tactic else f"exact {last}"])
    return f"({inner}{block})" if hole.is_tactic else f"(by{inner}{block})"

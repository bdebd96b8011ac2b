"""From a proof that search found to one text for one hole, which is all that SorryDB takes."""

import re
from dataclasses import replace

from sorryless.judge.verdict import Judge
from sorryless.lean.session import Session
from sorryless.source.layout import after_steps
from sorryless.source.proposal import Lemma, Proposal
from sorryless.source.site import Site

# A `have` cannot be general in universes, so there a lemma must take the goal's own types.
_TYPE_BINDER = re.compile(r"\s+\{[^{}:]+ : (?:Type|Sort) _\}")
_GRIND = re.compile(r"\bgrind \[([^\[\]]*)\]")


def fills_alone(lean: Session, judge: Judge, site: Site, proof: Proposal) -> list[str] | None:
    """A text for each hole, with the helpers inside it. None unless the judge accepts them.

    An answer is checked with no other filled in, so it may not rest on another target.
    """
    if proof.body is not None:
        return _for_one_hole(lean, judge, site, proof)
    steps = [step for lemma in proof.helpers for step in _as_steps(lean, site, lemma)]
    names = {lemma.name.rpartition(".")[2] for lemma in proof.helpers}
    steps = [_for_facts(_TYPE_BINDER.sub("", step), names) for step in steps]
    lines = [line for step in steps for line in step.split("\n")]
    pairs = zip(site.target.holes, proof.fills, strict=True)
    fills = [after_steps(lines, hole, _for_facts(fill, names)) for hole, fill in pairs]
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


def _for_facts(script: str, names: set[str]) -> str:
    """`grind` uses every fact unasked, and refuses one that is named among its lemmas."""

    def without_names(call: re.Match[str]) -> str:
        kept = [lemma for lemma in map(str.strip, call[1].split(",")) if lemma not in names]
        return f"grind [{', '.join(kept)}]" if kept else "grind"

    return _GRIND.sub(without_names, script)


def _as_steps(lean: Session, site: Site, lemma: Lemma) -> list[str]:
    steps = []
    for command in lean.outline(site.target.command, lemma.text, 60).commands:
        start = command.keyword_start + len(command.keyword)
        steps.append("have" + lemma.text.encode()[start : command.span.stop].decode())
    return steps

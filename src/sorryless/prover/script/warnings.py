"""Small changes to a proof that leave a linter nothing to warn of.

A message only suggests what to change. The judge says whether that has helped.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from sorryless.judge.verdict import Verdict
from sorryless.source.layout import with_first_steps
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site

_MOST_TRIES = 12
_UNUSED_VARIABLE = re.compile(r"(?:Variable name|unused variable) `([^`\s]+)`")
_UNUSED_INSTANCES = re.compile(r"section variable\(s\) unused in .*\n((?:  .*\n)+)")
_UNUSED_ARGUMENT = re.compile(r"This simp argument is unused:\n\s*(.+)|redundant, [^`]*`([^`]+)`")
_MODIFIER = r"(?:[=_←→!.]+ ?)?"
_DEPRECATED = re.compile(r"`([^`]+)` has been deprecated: [Uu]se `([^`]+)` instead")


def without_warnings(
    site: Site, proposal: Proposal, verdict: Verdict, decide: Callable[[Proposal], Verdict]
) -> tuple[Proposal, Verdict]:
    """Where a project makes errors of warnings, this may turn a rejection into an acceptance."""
    tried = {proposal}
    while len(tried) <= _MOST_TRIES:
        changes = (new for text in _complaints(verdict) for new in _changes(site, proposal, text))
        if (changed := next((new for new in changes if new not in tried), None)) is None:
            break
        tried.add(changed)
        if _is_better(found := decide(changed), verdict):
            proposal, verdict = changed, found
    return proposal, verdict


def needless_assumptions(verdict: Verdict, site: Site) -> list[str]:
    """Those of the statement that the proof which had this verdict does not use."""
    return [name for text in _complaints(verdict) for name in _assumptions(site, text)]


def _complaints(verdict: Verdict) -> tuple[str, ...]:
    return (verdict.reason,) if verdict.kind == "rejected" else verdict.new_warnings


def _is_better(new: Verdict, old: Verdict) -> bool:
    if new.kind != "rejected":
        return old.kind == "rejected" or len(new.new_warnings) < len(old.new_warnings)
    # A rejection has only the first of its errors.
    is_linted = "This linter can be disabled" in new.reason or any(
        complaint.search(new.reason) for complaint in (_UNUSED_ARGUMENT, _DEPRECATED)
    )
    return old.kind == "rejected" and is_linted and new.reason != old.reason


def _changes(site: Site, proposal: Proposal, text: str) -> Iterator[Proposal]:
    if assumptions := _assumptions(site, text):
        yield from _mentioning(site, proposal, assumptions)
    if found := _UNUSED_VARIABLE.search(text):
        yield from _replaced(proposal, _word(found[1]), "_")
    if found := _UNUSED_ARGUMENT.search(text):
        own = re.escape(found[1]) if found[1] else _MODIFIER + _name(found[2])
        yield from _replaced(proposal, rf",\s*{own}(?=\s*[,\]])|(?<=\[){own},\s*| \[{own}\]", "")
    if found := _DEPRECATED.search(text):
        yield from _replaced(proposal, _name(found[1]), found[2])
    if "instead of 'simpa'" in text or "instead of `simpa`" in text:
        yield from _replaced(proposal, _word("simpa"), "simp")


def _assumptions(site: Site, text: str) -> list[str]:
    if found := _UNUSED_INSTANCES.search(text):
        return found[1].strip().split("\n  ")
    body, found = site.target.body, _UNUSED_VARIABLE.search(text)
    statement = site.source.between(site.target.span.start, body.start) if body else ""
    return [found[1]] if found and re.search(_word(found[1]), statement) else []


def _mentioning(site: Site, proposal: Proposal, assumptions: list[str]) -> Iterator[Proposal]:
    """The statement is not ours to change, so the proof names what it does not need."""
    steps = [
        f"have _ : {name[1:-1].rpartition(' : ')[2]} := inferInstance"
        if name.startswith("[")
        else f"have _ := {name}"
        for name in assumptions
    ]
    for at, (hole, fill) in enumerate(zip(site.target.holes, proposal.fills, strict=False)):
        if fill:
            new = with_first_steps(site.source, hole, steps, fill)
            yield replace(proposal, fills=(*proposal.fills[:at], new, *proposal.fills[at + 1 :]))


def _replaced(proposal: Proposal, pattern: str, new: str) -> Iterator[Proposal]:
    """For each match in the text that we would write, the proposal with that one replaced."""
    helpers, count = proposal.helpers, len(proposal.fills)
    pieces = [*proposal.fills, *(helper.text for helper in helpers), proposal.body or ""]
    for at, piece in enumerate(pieces):
        for found in re.finditer(pattern, piece):
            changed = piece[: found.start()] + new + piece[found.end() :]
            texts = [*pieces[:at], changed, *pieces[at + 1 :]]
            body = texts.pop()
            own = (replace(h, text=text) for h, text in zip(helpers, texts[count:], strict=True))
            yield replace(
                proposal, fills=tuple(texts[:count]), helpers=tuple(own), body=body or None
            )


def _word(name: str) -> str:
    return rf"(?<![\w']){re.escape(name)}(?![\w'])"


def _name(constant: str) -> str:
    """With any of its namespaces, or none."""
    return r"(?:\w+\.)*" + _word(constant.rpartition(".")[2])

"""The helpers of a rejected proof that hold, so that a model need not write them out again."""

from collections.abc import Iterator, Mapping

from sorryless.prover.model.reading import name_in
from sorryless.prover.script.proof import words
from sorryless.source.body import Drafted


def holding_helpers(draft: Drafted) -> Iterator[tuple[str, str]]:
    """Each by the last part of its name. They are judged again with the proof that uses them."""
    found = {site.target.label: site.target for site in draft.sites}
    for helper in draft.proposal.helpers:
        own = next((d for name, d in found.items() if f".{name}".endswith(f".{helper.name}")), None)
        is_whole = own is not None and not (own.errors or own.has_holes)
        if own and is_whole and found.keys().isdisjoint(d.name for d in own.support.waits_on):
            yield helper.name.rpartition(".")[2], helper.text


def named_helpers(spare: Mapping[str, str], text: str) -> list[str]:
    """Those that the text needs and does not state, in the order in which they were kept."""
    named, stated, found = words(text), set(map(name_in, text.split("\n"))), list[str]()
    for name, helper in reversed([*spare.items()]):
        if name in named - stated:
            found.insert(0, helper)
            named |= words(helper)
    return found

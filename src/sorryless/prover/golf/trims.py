"""Deletions from a proof. Lean says which of them it can bear."""

import re
from collections.abc import Hashable, Iterator
from itertools import takewhile

from sorryless.lean.wire import Span, Syntax
from sorryless.prover.golf.reshaping import reshapings
from sorryless.source.body import Body, dropping, has_kind, replacing
from sorryless.source.text import Splice

_OPTIONAL_STARTS = ("only", "[", "generalizing", "at", "using", ":")
_INFERABLE = ("paren", "fun", "anonymousCtor")


def trims(body: Body, tried: set[Hashable]) -> Iterator[str]:
    edits = [(node, [splice]) for node in body.nodes for splice in _within(body, node)]
    return _untried(body, edits, tried)


def rewordings(body: Body, tried: set[Hashable]) -> Iterator[str]:
    edits = [(node, splices) for node in body.nodes for splices in reshapings(body, node)]
    return _untried(body, edits, tried)


def _untried(
    body: Body, edits: list[tuple[Syntax, list[Splice]]], tried: set[Hashable]
) -> Iterator[str]:
    """The largest first. One that has failed is not tried again until its surroundings change."""

    def saving(splices: list[Splice]) -> int:
        gone = sum(body.size(Span(start=s.start, stop=s.stop)) for s in splices)
        return gone - sum(size_of(splice.new.decode()) for splice in splices)

    for node, splices in sorted(edits, key=lambda edit: -saving(edit[1])):
        key = (
            body.of(node),
            *((s.start - node.span.start, s.stop - s.start, s.new) for s in splices),
        )
        if key not in tried:
            tried.add(key)
            yield body.edited(splices)


def size_of(text: str) -> int:
    """Its tokens, near enough to choose by. What is kept is counted by Lean."""
    return len(re.findall(r"[\w.'!?]+|<;>|=>|:=|\S", text))


def _within(body: Body, node: Syntax) -> Iterator[Splice]:
    parts, texts = node.parts, [body.of(part) for part in node.parts]
    if has_kind(node, "tacticSeq1Indented"):
        yield from _each(body.items(parts[0]))
    elif has_kind(node, "app"):
        yield from _arguments(body, node)
    elif has_kind(node, "paren") and len(parts) == len("(x)"):
        yield replacing(node, texts[1])
    elif texts[1:2] == ["<;>"]:
        yield from (replacing(node, texts[0]), replacing(node, texts[2]))
    elif texts[:1] == ["["] and len(parts) == len("[x]"):
        yield from _each(body.items(parts[1]))
    elif has_kind(node, "inductionAltLHS") and len(parts) > 2:
        yield from _from_the_end(parts[1], body.items(parts[2]))
    if ".Tactic." in node.kind or has_kind(node, "letIdDecl", "explicitBinder", "forall"):
        for before, part, text in zip(parts, parts[1:], texts[1:], strict=False):
            if part.kind == "null" and (text.startswith(_OPTIONAL_STARTS) or text.endswith(" :")):
                yield Splice(before.span.stop, part.span.stop, b"")
    if has_kind(node, "letIdDecl") and has_kind(parts[0], "letId"):
        yield Splice(parts[0].span.start, parts[1].span.start, b"")
    if has_kind(node, "intro") and len(parts) > 1:
        yield replacing(node, "intros")
    if has_kind(node, "explicitBinder") and len(parts) == len("(x:)"):
        yield replacing(node, texts[1])


def _each(items: list[Syntax]) -> Iterator[Splice]:
    return (dropping(items, index) for index in range(len(items)) if len(items) > 1)


def _from_the_end(head: Syntax, items: list[Syntax]) -> Iterator[Splice]:
    for last in (head, *items[:-1]):
        yield Splice(last.span.stop, items[-1].span.stop, b"")


def _arguments(body: Body, node: Syntax) -> Iterator[Splice]:
    head, arguments = node.parts[0], body.items(node.parts[1])
    yield from _from_the_end(head, arguments)
    blanks = [*takewhile(lambda term: body.of(term) == "_", reversed(arguments))]
    if len(blanks) > 1:
        yield Splice(blanks[-1].span.start, blanks[0].span.stop, b"..")
    yield from (replacing(term, "_") for term in arguments if has_kind(term, *_INFERABLE))

"""Deletions from a proof, and edits that say the same in fewer words. Lean says which it bears."""

import re
from collections.abc import Hashable, Iterator
from itertools import permutations, takewhile

from sorryless.lean.wire import Span
from sorryless.source.body import Body
from sorryless.source.syntax import SyntaxNode, dropping, has_kind, span_of
from sorryless.source.text import Splice

_INFERABLE = ("paren", "fun", "anonymousCtor")


def trims(body: Body, tried: set[Hashable]) -> Iterator[str]:
    edits = [(node, [splice]) for node in body.nodes for splice in _deletions(node)]
    return _untried(body, edits, tried)


def rewordings(body: Body, tried: set[Hashable]) -> Iterator[str]:
    ways = _without_by, _binders_moved, _cases_merged
    edits = [(node, splices) for node in body.nodes for way in ways for splices in way(body, node)]
    return _untried(body, edits, tried)


def size_of(text: str) -> int:
    """An estimate of its tokens, near enough to choose by. What is kept is counted by Lean."""
    return len(re.findall(r"[\w.'!?]+|<;>|=>|:=|\S", text))


def _untried(
    body: Body, edits: list[tuple[SyntaxNode, list[Splice]]], tried: set[Hashable]
) -> Iterator[str]:
    """The largest first. One that has failed is not tried again until its surroundings change."""

    def saving(splices: list[Splice]) -> int:
        gone = sum(body.size(Span(start=s.start, stop=s.stop)) for s in splices)
        return gone - sum(size_of(splice.new.decode()) for splice in splices)

    for node, splices in sorted(edits, key=lambda edit: -saving(edit[1])):
        key = node.text, *((s.start - node.span.start, s.stop - s.start, s.new) for s in splices)
        if key not in tried:
            tried.add(key)
            yield body.edited(splices)


def _deletions(node: SyntaxNode) -> Iterator[Splice]:
    if len(items := node.steps if node.is_block else node.listed) > 1:
        yield from (dropping(items, index) for index in range(len(items)))
    elif node.head and (arguments := node.arguments):
        for last in (node.head, *arguments[:-1]):
            yield Splice(last.span.stop, node.span.stop, b"")
        if has_kind(node, "app"):
            yield from _left_to_lean(arguments)
    elif node.enclosed:
        yield node.replaced_by(node.enclosed.text)
    elif chained := node.infix("<;>"):
        first, _, rest = chained
        yield from (node.replaced_by(first.text), node.replaced_by(rest.text))
    yield from node.omissions()
    if node.variables and has_kind(node, "intro"):
        yield node.replaced_by("intros")
    elif node.variables and has_kind(node, "explicitBinder"):
        yield node.replaced_by(node.variables.text)


def _left_to_lean(arguments: list[SyntaxNode]) -> Iterator[Splice]:
    blanks = [*takewhile(lambda term: term.text == "_", reversed(arguments))]
    if len(blanks) > 1:
        yield Splice(blanks[-1].span.start, blanks[0].span.stop, b"..")
    yield from (term.replaced_by("_") for term in arguments if has_kind(term, *_INFERABLE))


def _without_by(body: Body, node: SyntaxNode) -> Iterator[list[Splice]]:
    """`by exact t` is `t`. Not so `rfl`, which would also mark the theorem for `dsimp`."""
    match node.steps if has_kind(node, "byTactic") else []:
        case [step] if has_kind(step, "exact") and step.last.text != "rfl":
            gap = body.site.source.between(node.first.span.stop, step.span.start)
            if "\n" in gap:  # The blank before `by` would be left at the end of its line.
                yield [Splice(node.span.start - 1, node.span.stop, (gap + step.last.text).encode())]
            else:
                yield [node.replaced_by(step.last.text)]


def _binders_moved(_: Body, node: SyntaxNode) -> Iterator[list[Splice]]:
    """`have h : ∀ x, p := by intro x; t` is `have h x : p := by t`."""
    if not (has_kind(node, "letIdDecl") and (stated := node.type_clause)):
        return
    forall, steps = stated.last, node.last.steps
    if len(steps) < 2 or not (has_kind(forall, "forall") and has_kind(steps[0], "intro")):
        return
    if not ((variables := forall.variables) and (introduced := steps[0].variables)):
        return
    typed = forall.type_clause
    binders = f"({variables.text} {typed.text})" if typed else variables.text
    moved = Splice(stated.span.start, forall.last.span.start, f"{binders} : ".encode())
    bound = {token.text for token in variables.walk() if not token.kind}
    names = [name.text for name in introduced.items]
    for count in range(len(names), 0, -1):
        if bound.issuperset(names[:count]):
            rest = " ".join(names[count:])
            yield [moved, steps[0].replaced_by(f"intro {rest}") if rest else dropping(steps, 0)]


def _cases_merged(body: Body, node: SyntaxNode) -> Iterator[list[Splice]]:
    """One case's proof may do for another too, under `| _ =>`."""
    cases, source = node.cases, body.site.source
    if cases and cases[-1].first.text == "| _":
        yield from ([dropping(cases, index)] for index in range(len(cases) - 1))
        return
    for kept, other in permutations(cases, 2):
        wildcard = "| _" + source.between(kept.first.span.stop, kept.span.stop)
        rest = [case.text for case in cases if case not in (kept, other)]
        lead, span = "\n" + " " * source.column_at(cases[-1].span.start), span_of(cases)
        yield [Splice(span.start, span.stop, lead.join([*rest, wildcard]).encode())]

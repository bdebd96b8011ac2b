"""An author's proof as syntax, and variants of it that are never written."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

from sorryless.lean.session import Session
from sorryless.lean.wire import Diagnostic, Span, Syntax
from sorryless.source.drafted import Drafted
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site
from sorryless.source.text import Splice, apply_splices

_SEPARATORS = (",", ";")


def whole(text: str) -> Proposal:
    return Proposal(body=text, is_whole=True)


def has_kind(node: Syntax, *names: str) -> bool:
    return node.kind.rpartition(".")[2] in names


class Body:
    """`text` starts at the declaration's `:=`, first `|` or `where`. Offsets are the draft's."""

    def __init__(self, lean: Session, origin: Site, text: str) -> None:
        self.text = text
        self._lean, self._origin = lean, origin
        self.draft = Drafted(lean, origin, whole(text))
        self.site = self.draft.sites[min(origin.target.member, len(self.draft.sites) - 1)]
        self.start = self.draft.starts[0]

    def variant(self, text: str) -> "Body":
        return Body(self._lean, self._origin, text)

    def edited(self, splices: Iterable[Splice]) -> str:
        shifted = (Splice(s.start - self.start, s.stop - self.start, s.new) for s in splices)
        return apply_splices(self.text.encode(), shifted).decode()

    def of(self, node: Syntax) -> str:
        return self.site.source.between(node.span.start, node.span.stop)

    def column(self, offset: int) -> int:
        return len(self.site.source.line_before(offset))

    @cached_property
    def errors(self) -> dict[int, Diagnostic]:
        """By offset. Under `<;>` Lean says the same of one place once for each goal."""
        found = (error for site in self.draft.sites for error in site.target.errors)
        return {self.site.source.offset_at(error.line, error.column): error for error in found}

    @cached_property
    def nodes(self) -> list[Syntax]:
        """Outermost first."""
        tree = self._lean.syntax(self.site.target.command, self.site.draft)
        stop = self.start + len(self.text.encode())
        return [n for n in tree.walk() if self.start <= n.span.start < n.span.stop <= stop]

    @cached_property
    def tokens(self) -> list[Syntax]:
        return [node for node in self.nodes if not node.kind]

    def size(self, span: Span) -> int:
        return sum(span.has(token.span.start) for token in self.tokens)

    @cached_property
    def comments(self) -> dict[int, str]:
        """By offset. Nothing else but blanks can stand between two tokens."""
        between = self.site.source.between
        gaps = ((a.span.stop, between(a.span.stop, b.span.start)) for a, b in pairwise(self.tokens))
        return {start: gap.strip() for start, gap in gaps if gap.strip()}

    def sequences(self) -> Iterator[list[Syntax]]:
        """The steps of each tactic block, outermost first."""
        for node in self.nodes:
            if has_kind(node, "tacticSeq1Indented", "tacticSeqBracketed"):
                yield from (self.items(part) for part in node.parts if part.kind)

    def items(self, node: Syntax) -> list[Syntax]:
        return [part for part in node.parts if part.kind or self.of(part) not in _SEPARATORS]


def replacing(node: Syntax, text: str) -> Splice:
    return Splice(node.span.start, node.span.stop, text.encode())


def span_of(nodes: list[Syntax]) -> Span:
    return Span(start=nodes[0].span.start, stop=nodes[-1].span.stop)


def dropping(items: list[Syntax], index: int) -> Splice:
    """Of two or more. The separator goes too, and a first item leaves its column to the next."""
    if index:
        return Splice(items[index - 1].span.stop, items[index].span.stop, b"")
    return Splice(items[0].span.start, items[1].span.start, b"")

"""An author's proof as syntax, and variants of it that are never written."""

from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from sorryless.lean.session import Session
from sorryless.lean.wire import Diagnostic, Span
from sorryless.source.drafted import Drafted
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site
from sorryless.source.syntax import SyntaxNode
from sorryless.source.text import Splice, apply_splices


def whole(text: str) -> Proposal:
    return Proposal(body=text, is_whole=True)


class Body:
    """One version of a declaration's proof, elaborated in a draft, whose offsets it uses.

    `text` starts at the declaration's `:=`, first `|` or `where`.
    """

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

    @cached_property
    def errors(self) -> dict[int, Diagnostic]:
        """The errors by offset, once each. Under `<;>` Lean repeats one for each goal."""
        found = (error for site in self.draft.sites for error in site.target.errors)
        return {self.site.source.offset_at(error.line, error.column): error for error in found}

    @cached_property
    def nodes(self) -> list[SyntaxNode]:
        """The syntax of the proof, outermost first."""
        tree = self.site.syntax(self._lean)
        stop = self.start + len(self.text.encode())
        return [n for n in tree.walk() if self.start <= n.span.start < n.span.stop <= stop]

    @cached_property
    def tokens(self) -> list[SyntaxNode]:
        return [node for node in self.nodes if not node.kind]

    def size(self, span: Span) -> int:
        return sum(span.has(token.span.start) for token in self.tokens)

    @cached_property
    def comments(self) -> dict[int, str]:
        """The comments by offset. Nothing else but blanks can stand between two tokens."""
        between = self.site.source.between
        gaps = ((a.span.stop, between(a.span.stop, b.span.start)) for a, b in pairwise(self.tokens))
        return {start: gap.strip() for start, gap in gaps if gap.strip()}

    @cached_property
    def blocks(self) -> list[list[SyntaxNode]]:
        """The steps of each tactic block, outermost first."""
        return [node.steps for node in self.nodes if node.is_block]

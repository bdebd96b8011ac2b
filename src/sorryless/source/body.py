"""Proofs as Lean elaborates them in drafts, which are never written: their errors and syntax."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from sorryless.lean.session import Session
from sorryless.lean.wire import Diagnostic, Failure, Hole, Span
from sorryless.source.proposal import Proposal, edits_for
from sorryless.source.site import Site
from sorryless.source.syntax import SyntaxNode
from sorryless.source.text import Splice, apply_splices

_MOST_ROUNDS = 8
_MOST_ERRORS = 3


class Drafted:
    """A proposal, elaborated in the target's place. Its helpers and fills are its pieces."""

    def __init__(self, lean: Session, site: Site, proposal: Proposal) -> None:
        self._lean, self._site = lean, site
        self.proposal = proposal
        text, starts = b"", []
        for lemma in proposal.helpers:
            starts.append(len(text))
            text += lemma.text.encode() + b"\n\n"
        self._pieces = [lemma.text.encode() for lemma in proposal.helpers]
        position = site.target.span.start
        text += b" " * site.source.column_at(position)
        for edit in edits_for(site.source, site.target, replace(proposal, helpers=())):
            text += site.source.lean[position : edit.start]
            starts.append(len(text))
            self._pieces.append(edit.text.encode())
            text, position = text + self._pieces[-1], edit.stop
        self.text = (text + site.source.lean[position : site.target.span.stop]).decode()
        self.sites = site.drafted(lean, self.text)
        self.source = self.sites[0].source
        self.base = self.source.lean.rindex(self.text.encode())
        """Where `text` starts in `source`."""
        self.starts = [self.base + start for start in starts]

    @property
    def holes(self) -> list[tuple[Site, Hole]]:
        return [(site, hole) for site in self.sites for hole in site.target.holes]

    def errors(self) -> list[str]:
        lines = self.source.text.split("\n")
        found = dict.fromkeys(error for site in self.sites for error in site.target.errors)
        return [f"At `{lines[e.line - 1].strip()}`:\n{e.text}" for e in found][:_MOST_ERRORS]

    def piece_at(self, offset: int) -> int | None:
        spans = enumerate(zip(self.starts, self._pieces, strict=True))
        return next((i for i, (at, piece) in spans if at <= offset <= at + len(piece)), None)

    def spliced(self, splices: Iterable[Splice]) -> Proposal | None:
        """None if a splice starts in the author's text. One that runs on into it is cut short."""
        own: list[list[Splice]] = [[] for _ in self._pieces]
        for splice in splices:
            if (index := self.piece_at(splice.start)) is None:
                return None
            start, size = self.starts[index], len(self._pieces[index])
            own[index].append(
                Splice(splice.start - start, min(splice.stop - start, size), splice.new)
            )
        texts = [apply_splices(*pair).decode() for pair in zip(self._pieces, own, strict=True)]
        proposal, count = self.proposal, len(self.proposal.helpers)
        helpers = tuple(replace(h, text=t) for h, t in zip(proposal.helpers, texts, strict=False))
        if proposal.body is not None:
            body = texts[count] if proposal.is_whole else texts[count].removeprefix(":=")
            return replace(proposal, body=body, helpers=helpers)
        return Proposal(fills=tuple(texts[count:]), helpers=helpers)

    def with_holes_for_failures(self) -> "Drafted | None":
        """A version with no error. None if it fails where no hole can stand."""
        draft = self
        # A hole closes one goal, so it takes some rounds to find how many are wanted.
        for _ in range(_MOST_ROUNDS):
            failures = self._lean.failures(draft.sites[0].draft)
            if not failures:
                return draft
            splices: list[Splice] = []
            wanted = (_hole_for(failure, draft) for failure in failures if failure)
            for splice in sorted(wanted, key=lambda splice: (splice.start, -splice.stop)):
                if not splices or splice.start > splices[-1].stop:
                    splices.append(splice)
            if not splices or (proposal := draft.spliced(splices)) is None:
                return None
            draft = Drafted(self._lean, self._site, proposal)
        return None


def _hole_for(failure: Failure, draft: Drafted) -> Splice:
    start, stop = failure.span.start, failure.span.stop
    if failure.kind == "unfinished":
        return Splice(start, stop, b"\n" + b" " * failure.column + b"sorry")
    if draft.source.between(start, stop) == "sorry" and failure.previous_stop:
        return Splice(failure.previous_stop, stop, b"")  # There was no goal left for it.
    return Splice(start, stop, b"sorry")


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

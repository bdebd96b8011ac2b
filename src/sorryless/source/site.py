"""A declaration in some version of a file: the real one, or a draft that is never written."""

from collections.abc import Iterable
from dataclasses import dataclass

from sorryless.lean.document import Draft
from sorryless.lean.session import Session
from sorryless.lean.wire import Declaration, Goal, Hole
from sorryless.source.proposal import Proposal, edits_for
from sorryless.source.syntax import SyntaxNode
from sorryless.source.text import SourceText, Splice, apply_splices


@dataclass(frozen=True)
class Site:
    """A declaration, with the text that it stands in. With a `draft`, that is not the file's."""

    source: SourceText
    target: Declaration
    draft: Draft | None = None

    @property
    def is_half_written(self) -> bool:
        """Whether it parses and states something, and has errors only in its proof or value."""
        target, body = self.target, self.target.body
        places = (self.source.offset_at(error.line, error.column) for error in target.errors)
        is_stated = target.parses and bool(target.fingerprints)
        return is_stated and body is not None and all(place >= body.start for place in places)

    def drafted(self, session: Session, text: str) -> list["Site"]:
        """Elaborates `text` in the target's place, and gives a site for each declaration in it."""
        start = self.target.span.start
        lead = "\n" if self.source.line_before(start) else ""
        source = SourceText((self.source.between(0, start) + lead + text + "\n").encode())
        draft = Draft(self.draft.command if self.draft else self.target.command, source.text)
        return [Site(source, d, draft) for d in session.survey(draft) if d.span.start >= start]

    def statement(self, session: Session) -> Goal | None:
        """The whole statement as a goal. None if it is not a proposition."""
        return session.statement(self.target, self.draft)

    def goals(self, session: Session, hole: Hole) -> list[Goal]:
        return session.goals(self.target, hole, self.draft)

    def syntax(self, session: Session) -> SyntaxNode:
        return SyntaxNode(session.syntax(self.target.command, self.draft), self.source)

    def own_text(self, splices: Iterable[Splice] = ()) -> str:
        """The target's command, so edited. It keeps its column, so that its lines still line up."""
        span = self.target.span
        text = apply_splices(self.source.lean[: span.stop], splices)[span.start :].decode()
        return " " * self.source.column_at(span.start) + text

    def filled(self, proposal: Proposal) -> str:
        """The target's command with the proposal's fills, and without its helpers."""
        edits = [e for e in edits_for(self.source, self.target, proposal) if e.role != "helpers"]
        plain = SourceText(self.source.lean[: self.target.span.stop])
        whole = apply_splices(plain.raw, map(plain.splice_for, edits))
        return whole[self.target.span.start :].decode()

    def body(self, proposal: Proposal | None = None) -> str:
        """The target's text from its `:=` on, with the proposal in it if there is one."""
        span, body = self.target.span, self.target.body
        if body is None:
            return ""
        if proposal is None:
            return self.source.between(body.start, body.stop)
        text = self.filled(proposal).encode()
        return text[body.start - span.start : len(text) - (span.stop - body.stop)].decode()

    def proof(self, proposal: Proposal) -> str:
        """All that would follow `:=`."""
        return self.body(proposal).removeprefix(":=").strip()


def with_holes(statements: Iterable[str]) -> str:
    """Source for theorems whose proofs are still to be found."""
    return "".join(f"{statement} := by\n  sorry\n\n" for statement in statements)

"""Versions of a broken proof with holes where it fails, which keep less and less of it."""

from collections.abc import Iterator

from sorryless.lean.wire import Declaration, Span
from sorryless.source.body import Body
from sorryless.source.syntax import has_kind, span_of
from sorryless.source.text import Splice

ONE_HOLE = ":= by\n  sorry"


def narrow_holings(body: Body, original: Declaration) -> list[str]:
    """Holes for the failing terms, for the failing steps, and for the blocks around those."""
    steps = _at_steps(body)
    found = (_at_terms(body), steps, steps and _at_blocks(steps))
    texts = (holed.text for holed in found if holed and stands_in(holed, original))
    return [text for text in dict.fromkeys(texts) if text.split() != ONE_HOLE.split()]


def fact_holing(body: Body, original: Declaration) -> str | None:
    """A term that no longer fits its goal may still say what the goal needs, so it is kept."""
    holed = body
    for offset in sorted(body.errors, reverse=True):  # Those before it keep their offsets.
        variants = (holed.variant(holed.edited([splice])) for splice in _as_facts(holed, offset))
        holed = next((new for new in variants if len(new.errors) < len(holed.errors)), holed)
    if holed is body:
        return None
    rest = _at_steps(holed) if holed.errors else holed
    return rest.text if rest and stands_in(rest, original) else None


def _as_facts(body: Body, offset: int) -> Iterator[Splice]:
    """The term of the step there, with fewer and fewer of its arguments."""
    steps = [step for block in body.blocks for step in block if step.span.has(offset)]
    if steps and (term := steps[-1].given_term):
        for last in reversed([term.head, *term.arguments] if term.head else [term]):
            fact = body.site.source.between(term.span.start, last.span.stop)
            yield steps[-1].replaced_by(f"have := {fact}; sorry")


def whole_holing(body: Body, original: Declaration) -> str | None:
    """One hole for the whole proof. None if the statement fails, or if the body is data."""
    holed = body.variant(ONE_HOLE)
    if len(holed.draft.sites) > 1:  # The errors of a `mutual` block are those of all its members.
        return ONE_HOLE if original.is_theorem else None
    return ONE_HOLE if stands_in(holed, original) else None


def stands_in(holed: Body, original: Declaration) -> bool:
    """Whether it states what the original does, with no error, and with holes for proofs only.

    A definition whose termination proof fails has no fingerprint to keep.
    """
    target = holed.site.target
    is_same = not original.is_theorem or original.fingerprints == target.fingerprints
    are_proofs = bool(target.holes) and all(hole.is_proof for hole in target.holes)
    return is_same and are_proofs and not holed.errors


def _at_terms(body: Body) -> Body | None:
    terms = (node for node in body.nodes if has_kind(node, "app", "anonymousCtor"))
    parts = [argument.span for term in terms for argument in term.arguments]
    spans = []
    for offset in body.errors:
        if not (around := [span for span in parts if span.has(offset)]):
            return None
        spans.append(around[-1])
    return _with_holes(body, spans)


def _at_steps(body: Body) -> Body | None:
    draft = body.draft.with_holes_for_failures()
    return body.variant(draft.proposal.body or "") if draft else None


def _at_blocks(body: Body) -> Body | None:
    blocks = [span_of(steps) for steps in body.blocks]
    spans = []
    for hole in body.site.target.holes:
        around = [block for block in blocks if block.has(hole.span.start) and block != hole.span]
        spans += around[-1:]
    return _with_holes(body, spans) if spans else None


def _with_holes(body: Body, spans: list[Span]) -> Body:
    splices: list[Splice] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.stop)):
        if not splices or span.start >= splices[-1].stop:
            splices.append(Splice(span.start, span.stop, b"sorry"))
    return body.variant(body.edited(splices))


def with_comments(text: str, comments: list[str]) -> str:
    """The author's comments stay, even where the steps that they stood by have gone."""
    lost = "".join(f"\n  {comment}" for comment in comments if comment not in text)
    first, line_end, rest = text.partition("\n")
    return first + lost + line_end + rest if line_end and first.endswith(" by") else text + lost

"""What a proof has come to lack: cases for a new constructor, or a termination proof.

Each is added with a hole, and every word of the author's stays.
"""

import re

from sorryless.source.body import Body
from sorryless.source.syntax import SyntaxNode, has_kind
from sorryless.source.text import Splice

_NO_ALTERNATIVE = re.compile(r"Alternative `(.+?)` has not been provided")
_NO_PATTERN = "Missing cases:"
_NO_TERMINATION = re.compile(r"fail(ed)? to (prove|show) termination")
_MOST_ROUNDS = 4


def with_additions(body: Body, *, is_theorem: bool) -> Body:
    """The body itself if nothing is missing. A definition's `match` is data, and gets no case."""
    for _ in range(_MOST_ROUNDS):  # A new case may be where Lean stopped before the next.
        if not (splices := _missing_cases(body, is_theorem)):
            break
        body = body.variant(body.edited(splices))
    is_default = not any(token.text == "decreasing_by" for token in body.tokens)
    if is_default and any(_NO_TERMINATION.match(error.text) for error in body.errors.values()):
        indent = " " * body.site.source.column_at(body.site.target.span.start)
        endings = (f"\n{indent}decreasing_by {hole}" for hole in ("sorry", "all_goals sorry"))
        variants = (body.variant(body.text + ending) for ending in endings)
        return next((variant for variant in variants if not variant.errors), body)
    return body


def _missing_cases(body: Body, is_theorem: bool) -> list[Splice]:
    source, wanted = body.site.source, dict[SyntaxNode, list[str]]()
    for error in dict.fromkeys(body.site.target.errors):
        offset = source.offset_at(error.line, error.column)
        if found := _NO_ALTERNATIVE.match(error.text):
            kind, patterns = "inductionAlts", [found[1]]
        elif is_theorem and error.text.startswith(_NO_PATTERN):
            kind, patterns = "matchAlts", error.text.removeprefix(_NO_PATTERN).strip().split("\n")
        else:
            continue
        # The error stands at the list of cases, or at the keyword before it.
        later = (n for n in body.nodes if has_kind(n, kind) and n.span.start >= offset)
        if cases := next(later, None):
            wanted.setdefault(cases, []).extend(patterns)
    splices = []
    for cases, patterns in wanted.items():
        last = cases.last.last.span
        before = source.line_before(last.start)
        lead = " " if before.strip() else "\n" + before
        text = "".join(f"{lead}| {pattern} => sorry" for pattern in patterns)
        splices.append(Splice(last.stop, last.stop, text.encode()))
    return sorted(splices, key=lambda splice: splice.start)

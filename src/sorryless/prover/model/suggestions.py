"""Tactics such as `exact?`, which search and must not stay in a file."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sorryless.lean.wire import Span
from sorryless.prover.context import Context
from sorryless.prover.model.task import LOOKUP_SECONDS, scope_of
from sorryless.prover.model.workbench import Unusable
from sorryless.prover.script.proof import lasting_forms
from sorryless.source.body import Drafted
from sorryless.source.proposal import Proposal
from sorryless.source.text import Splice

_NAMED = r"(?<![\w.'])({})\?(?![\w?])"
_WITH_PLAIN_FORM = re.compile(_NAMED.format("simp|simp_all|simpa|dsimp|grind|aesop"))
_IN_LIBRARY = re.compile(_NAMED.format("exact|apply|rw|try"))


def is_search(tactic: str) -> bool:
    return bool(_WITH_PLAIN_FORM.search(tactic) or _IN_LIBRARY.search(tactic))


def prepare_for(context: Context, text: str) -> None:
    """Lean's own index is built outside the budget."""
    if _IN_LIBRARY.search(text):
        context.lean.index_library(scope_of(context))


def without_searches(context: Context, proposal: Proposal) -> Iterator[Proposal]:
    """The proposal with each search replaced by what it suggests, and then by its plain tactic."""
    if not any(map(is_search, _texts(proposal))):
        yield proposal
        return
    prepare_for(context, "\n".join(_texts(proposal)))
    site, draft = context.site, Drafted(context.lean, context.site, proposal)
    text, first = draft.text, dict[Span, str]()
    for found in context.lean.scratch(
        site.target.command, text, LOOKUP_SECONDS, site.draft
    ).suggestions:
        if is_search(text.encode()[found.span.start : found.span.stop].decode()):
            for tactic in lasting_forms([found.text]):
                first.setdefault(found.span, str(tactic))
    splices = [
        Splice(draft.base + s.start, draft.base + s.stop, new.encode()) for s, new in first.items()
    ]
    suggested = draft.spliced(splices) or proposal
    versions = [_plain(version) for version in (suggested, proposal)]
    lasting = [v for v in dict.fromkeys(versions) if not any(map(is_search, _texts(v)))]
    if not lasting:
        raise Unusable("Rejected: a search such as `exact?` finds nothing there to write instead.")
    yield from lasting


def _texts(proposal: Proposal) -> list[str]:
    return [proposal.body or "", *proposal.fills, *(helper.text for helper in proposal.helpers)]


def _plain(proposal: Proposal) -> Proposal:
    def plain(text: str) -> str:
        return _WITH_PLAIN_FORM.sub(r"\1", text)

    return replace(
        proposal,
        body=proposal.body and plain(proposal.body),
        fills=tuple(map(plain, proposal.fills)),
        helpers=tuple(replace(helper, text=plain(helper.text)) for helper in proposal.helpers),
    )

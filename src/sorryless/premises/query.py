"""Answering a person's query: words of a name or doc comment, or the shape of a statement."""

import re

from sorryless.errors import InputError
from sorryless.lean.connection import WorkerRefused
from sorryless.lean.document import Draft
from sorryless.lean.session import Session
from sorryless.premises.scope import Entry, Scope

_MATCH_SECONDS = 120


def find(
    session: Session, scope: Scope, own: list[Entry], query: str, draft: Draft | None = None
) -> list[Entry]:
    """The project's theorems first, then the simplest. `own` are those of the open file."""
    if is_words(query):
        return _by_words(scope, own, query.lower().split())
    return _by_shape(session, scope, own, query, draft)


def is_words(query: str) -> bool:
    """Any other query is a pattern, which Lean elaborates."""
    return all(word != "_" and re.fullmatch(r"\w[\w.'?!-]*", word) for word in query.split())


def _by_words(scope: Scope, own: list[Entry], words: list[str]) -> list[Entry]:
    found = [e for e in own if all(word in f"{e.name} {e.doc}".lower() for word in words)]

    def order(entry: Entry) -> tuple[bool, bool, int, int]:
        name = entry.name.lower()
        is_exact = f".{name}".endswith("." + "_".join(words))
        return not is_exact, not entry.in_project, sum(w not in name for w in words), len(name)

    return sorted(found + scope.containing(words), key=order)


def _by_shape(
    session: Session, scope: Scope, own: list[Entry], pattern: str, draft: Draft | None
) -> list[Entry]:
    try:
        symbols = set(session.match(pattern, [], _MATCH_SECONDS, draft).symbols)
    except WorkerRefused as error:
        raise InputError(f"the query is neither words nor a Lean term: {error}") from None
    if not symbols:
        raise InputError("the pattern matches everything; give it a function or a relation")
    counts = scope.frequencies(symbols)
    rarest = min(symbols, key=lambda symbol: (counts[symbol], symbol))
    entries = [e for e in own + scope.mentioning([rarest]) if symbols <= e.symbols]
    names = set(
        session.match(pattern, [entry.name for entry in entries], _MATCH_SECONDS, draft).names
    )
    return sorted(
        (entry for entry in entries if entry.name in names),
        key=lambda entry: (not entry.in_project, len(entry.symbols), len(entry.name)),
    )

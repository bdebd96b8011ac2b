"""What a name that is deprecated, or gone, may now be called."""

from difflib import SequenceMatcher

from sorryless.lean.wire import Syntax
from sorryless.prover.context import Context
from sorryless.source.body import Body, replacing
from sorryless.source.text import Splice

_MOST_NAMES = 14
_LIKELY = 0.7


class Renaming:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._lean = context.lean
        self._goal = context.site.statement(context.lean)

    def deprecated(self, body: Body) -> list[Splice]:
        """Each deprecated name, replaced by the one that its deprecation gives."""
        names = sorted({text for text in map(body.of, body.tokens) if text[0].isidentifier()})
        meanings = self._lean.meanings(self._goal, names) if self._goal else {}
        found = ((token, meanings.get(body.of(token))) for token in body.tokens)
        return [replacing(token, new.successor) for token, new in found if new and new.successor]

    def successors(self, body: Body, offset: int) -> tuple[list[list[Splice]], list[list[Splice]]]:
        """Changes to every use of the unknown name there: the likely ones, and then the rest."""
        token = next((t for t in body.tokens if t.span.stop > offset and body.of(t) != "."), None)
        if token is None or self._goal is None:
            return [], []
        # In `h.name` and `.name` the type supplies the namespace.
        is_field = token.span.start != offset or body.site.source.line_before(offset).endswith(".")
        old = body.site.source.between(max(offset, token.span.start), token.span.stop)
        old = old.partition(".")[0] if is_field else old
        scores = self._scores(old.rpartition(".")[2])
        likely: list[list[Splice]] = []
        unlikely: list[list[Splice]] = []
        for constant in self._lean.describe(self._goal, [*scores]):
            new = constant.name.rpartition(".")[2] if is_field else constant.written
            uses = ((t, _renamed(body, t, old, new)) for t in body.tokens)
            change = [replacing(use, text) for use, text in uses if text != body.of(use)]
            if change:
                (likely if scores[constant.name] >= _LIKELY else unlikely).append(change)
        return likely, unlikely

    def _scores(self, old: str) -> dict[str, float]:
        """By the likeness of names, and then by the project's being about the same things."""
        assert self._goal is not None
        symbols = frozenset(self._lean.inspect(self._goal).symbols)
        entries = self._context.premises.namesakes(old)
        own = (c for c in self._lean.describe(self._goal, sorted(symbols)) if c.in_project)
        definitions = [constant for constant in own if constant.kind != "theorem"]
        nearness = {name: 0.6 for d in definitions for name in d.constructors or [d.name]}
        for entry in entries:
            shared = len(entry.symbols & symbols) / len(entry.symbols | symbols or {""})
            nearness[entry.name] = 0.3 * entry.in_project + 0.6 * shared
        likeness = {name: _likeness(old, name.rpartition(".")[2]) for name in nearness}
        ranked = sorted(nearness, key=lambda name: -likeness[name] - nearness[name])
        return {name: likeness[name] for name in ranked[:_MOST_NAMES]}


def _likeness(old: str, new: str) -> float:
    """Words count in any order, as a change of style moves them."""
    first, second = (set(name.lower().split("_")) for name in (old, new))
    by_words = 2 * len(first & second) / (len(first) + len(second))
    return max(by_words, SequenceMatcher(None, old, new).ratio())


def _renamed(body: Body, token: Syntax, old: str, new: str) -> str:
    return f".{body.of(token)}.".replace(f".{old}.", f".{new}.")[1:-1]

"""Ranking theorems for a goal: by the rare symbols that they share with it, by their names, and by
how often the proofs of like statements cite them."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from heapq import nlargest
from itertools import chain

from sorryless.premises.names import likeness
from sorryless.premises.scope import Entry, Scope

# Candidates have one of the goal's rarest symbols, or resemble it. There are so many of each kind.
_WITH_RARE, _RESEMBLING = 1500, 400

# In a long file, so many theorems are candidates for being near, and as many for a rare symbol.
_NEAREST = 300

# A theorem about something that the goal does not have is seldom of use.
_FOREIGN_PENALTY = 0.6
_PROJECT_BONUS = 1.5

# An author states a lemma shortly before it is needed, often in other words than the goal's.
_NEAR_BONUS, _FADING = 6, 0.85

# The theorems whose citations count, and how much of their likeness to the goal is in the name.
_VOTERS, _NAME_WEIGHT = 32, 0.5


def rank(
    scope: Scope, earlier: Sequence[Entry], symbols: Mapping[str, float], name: str = ""
) -> list[Entry]:
    """The most promising theorems first.

    `earlier` are those above the goal in its own file. `symbols` gives each of the goal's
    constants a weight up to 1, less for those that only appear when definitions are unfolded.
    `name` is that of the theorem that the goal is in.
    """
    measure = _Measure(scope, earlier, symbols, name)
    entries = _candidates(scope, earlier, symbols, measure.own)
    measure.take(list(entries.values()))
    votes = defaultdict[str, float](float)
    for voter in nlargest(_VOTERS, (e for e in entries.values() if e.cites), key=measure.likeness):
        for cited in voter.cites:
            votes[cited] += measure.likeness(voter) ** 2
    unseen = votes.keys() - entries.keys()
    more = [*(entry for entry in earlier if entry.name in unseen), *scope.named(unseen)]
    measure.take(more)
    scores = [
        (max(fit, 0) + math.sqrt(vote) + measure.by_name[entry.name], entry)
        for entry in (*entries.values(), *more)
        if (vote := votes.get(entry.name, 0)) + max(fit := measure.fit(entry), 0) > 0
    ]
    return [entry for _, entry in sorted(scores, key=lambda pair: -pair[0])]


def _candidates(
    scope: Scope, earlier: Sequence[Entry], symbols: Mapping[str, float], own: Counter[str]
) -> dict[str, Entry]:
    rare = _rarest({symbol: own[symbol] for symbol in symbols}, _NEAREST)
    distant = [entry for entry in earlier[:-_NEAREST] if not rare.isdisjoint(entry.symbols)]
    found = chain(
        reversed([*distant, *earlier[-_NEAREST:]]),
        scope.mentioning(_rarest(scope.frequencies(symbols), _WITH_RARE)),
        scope.resembling([symbol for symbol in symbols if symbols[symbol] == 1], _RESEMBLING),
    )
    return {entry.name: entry for entry in found}


def _rarest(counts: Mapping[str, int], budget: int) -> set[str]:
    ordered = sorted(counts, key=lambda symbol: (counts[symbol], symbol))
    return {symbol for symbol in ordered if (budget := budget - counts[symbol]) >= 0}


class _Measure:
    """How theorems compare with one goal. A symbol weighs more the fewer theorems have it."""

    def __init__(
        self, scope: Scope, earlier: Sequence[Entry], symbols: Mapping[str, float], name: str
    ) -> None:
        self.own = Counter(chain.from_iterable(entry.symbols for entry in earlier))
        self.by_name: dict[str, float] = {}
        self._scope = scope
        self._total = scope.size + len(earlier) + 1
        self._name = name
        self._weights = {s: symbols[s] * own for s, own in self._rarities(set(symbols)).items()}
        self._whole = math.fsum(self._weights.values()) or 1
        nearest = enumerate(reversed(earlier[-_NEAREST:]))
        self._nearness = {entry.name: 2 * _FADING**distance for distance, entry in nearest}
        self._parts: dict[str, tuple[float, float]] = {}

    def take(self, entries: Sequence[Entry]) -> None:
        """Weighs what each shares with the goal and what is foreign to it, in one query."""
        weights = self._weights
        rarity = self._rarities(set[str]().union(*(entry.symbols for entry in entries)))
        for entry in entries:
            shared = math.fsum(weights[s] for s in entry.symbols if s in weights)
            foreign = math.fsum(rarity[s] for s in entry.symbols if s not in weights)
            self._parts[entry.name] = shared, foreign
            self.by_name[entry.name] = likeness(self._name, entry.name)

    def likeness(self, entry: Entry) -> float:
        shared, foreign = self._parts[entry.name]
        return shared / (self._whole + foreign) + _NAME_WEIGHT * self.by_name[entry.name]

    def fit(self, entry: Entry) -> float:
        """It is 1 for a library's theorem with just the goal's symbols."""
        shared, foreign = self._parts[entry.name]
        fit = shared * (_PROJECT_BONUS if entry.in_project else 1) - _FOREIGN_PENALTY * foreign
        return (fit + min(shared, _NEAR_BONUS) * self._nearness.get(entry.name, 0)) / self._whole

    def _rarities(self, symbols: set[str]) -> dict[str, float]:
        counts = self._scope.frequencies(symbols)
        return {s: math.log(self._total / (count + self.own[s] + 1)) for s, count in counts.items()}

"""Ranking theorems for a goal by the rare symbols that they share with it."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

from sorryless.premises.index import Entry, Scope

# Candidates come from the goal's rarest symbols, up to about this many.
_CANDIDATES = 1500

# In a long file, so many theorems are candidates for being near, and as many for a rare symbol.
_NEAREST = 300

# A theorem about something that the goal does not have is seldom of use.
_FOREIGN_PENALTY = 0.6
_PROJECT_BONUS = 1.5

# An author states a lemma shortly before it is needed, often in other words than the goal's.
_NEAR_BONUS, _FADING = 6, 0.85


def rank(scope: Scope, earlier: Sequence[Entry], symbols: Mapping[str, float]) -> list[Entry]:
    """The most promising theorems first.

    `earlier` are those above the goal in its own file. `symbols` gives each of the goal's
    constants a weight up to 1, less for those that only appear when definitions are unfolded.
    """
    own = Counter(chain.from_iterable(entry.symbols for entry in earlier))
    rare = _rarest({symbol: own[symbol] for symbol in symbols}, _NEAREST)
    distant = [entry for entry in earlier[:-_NEAREST] if not rare.isdisjoint(entry.symbols)]
    imported = scope.mentioning(_rarest(scope.frequencies(symbols), _CANDIDATES))
    entries = [*reversed([*distant, *earlier[-_NEAREST:]]), *imported]

    total = scope.size + len(earlier) + 1
    counts = scope.frequencies(symbol for entry in entries for symbol in entry.symbols)
    rarity = {symbol: math.log(total / (n + own[symbol] + 1)) for symbol, n in counts.items()}

    nearness = {e.name: 2 * _FADING**n for n, e in enumerate(reversed(earlier[-_NEAREST:]))}

    def score(entry: Entry) -> float:
        shared = math.fsum(symbols.get(s, 0) * rarity[s] for s in entry.symbols)
        foreign = math.fsum(rarity[s] for s in entry.symbols if s not in symbols)
        fit = shared * (_PROJECT_BONUS if entry.in_project else 1) - _FOREIGN_PENALTY * foreign
        return fit + min(shared, _NEAR_BONUS) * nearness.get(entry.name, 0)

    scored = sorted(((score(entry), entry) for entry in entries), key=lambda pair: -pair[0])
    return [entry for value, entry in scored if value > 0]


def _rarest(counts: Mapping[str, int], budget: int) -> set[str]:
    ordered = sorted(counts, key=lambda symbol: (counts[symbol], symbol))
    return {symbol for symbol in ordered if (budget := budget - counts[symbol]) >= 0}

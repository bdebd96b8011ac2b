"""Ranking theorems for a goal by the rare symbols that they share with it."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from sorryless.premises.index import Entry, Scope

# Candidates come from the goal's rarest symbols, up to about this many.
_CANDIDATES = 1500

# A theorem about something that the goal does not have is seldom of use.
_FOREIGN_PENALTY = 0.6
_PROJECT_BONUS = 1.5


def rank(scope: Scope, earlier: Sequence[Entry], symbols: Mapping[str, float]) -> list[Entry]:
    """The most promising theorems first.

    `earlier` are those above the goal in its own file. `symbols` gives each of the goal's
    constants a weight up to 1, less for those that only appear when definitions are unfolded.
    """
    own = Counter(symbol for entry in earlier for symbol in entry.symbols)
    triggers, budget = [], _CANDIDATES
    for symbol, count in sorted(scope.frequencies(symbols).items(), key=lambda pair: pair[::-1]):
        if (budget := budget - count) >= 0:
            triggers.append(symbol)
    entries = [*reversed(earlier), *scope.mentioning(triggers)]

    total = scope.size + len(earlier) + 1
    counts = scope.frequencies(symbol for entry in entries for symbol in entry.symbols)
    rarity = {symbol: math.log(total / (n + own[symbol] + 1)) for symbol, n in counts.items()}

    def score(entry: Entry) -> float:
        shared = math.fsum(symbols.get(s, 0) * rarity[s] for s in entry.symbols)
        foreign = math.fsum(rarity[s] for s in entry.symbols if s not in symbols)
        return shared * (_PROJECT_BONUS if entry.in_project else 1) - _FOREIGN_PENALTY * foreign

    scored = sorted(((score(entry), entry) for entry in entries), key=lambda pair: -pair[0])
    return [entry for value, entry in scored if value > 0]

"""The theorems that a proof might cite, each with the signs for and against it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from itertools import chain
from typing import NamedTuple

from sorryless.premises.names import name_words, overlap, renamed, renamings
from sorryless.premises.scope import Entry, Scope

# Candidates have one of the goal's rarest symbols, or resemble it. There are so many of each kind.
_WITH_RARE, _RESEMBLING = 1000, 400

# In a long file, so many theorems are candidates for being near, and as many for a rare symbol.
_NEAREST = 300

# An author states a lemma shortly before it is needed, and cites the same ones for a while.
_FADING = 0.85

# What the proofs of so many like theorems cite is a candidate. For the first few, so is its twin.
_VOTERS, _WITH_TWINS = 200, 16
_NAME_WEIGHT = 0.5


class Signs(NamedTuple):
    """What is known of one theorem for one goal. A rare symbol weighs more."""

    always: float
    covers: float
    """The share of the goal's symbols that it has."""
    is_covered: float
    """The share of its symbols that the goal has."""
    foreign: float
    unexpected: float
    """Those of its foreign symbols that the statements which like proofs cite lack too."""
    size: float
    votes: float
    """How often the proofs of like theorems cite it, by their likeness."""
    best_vote: float
    twin_votes: float
    """The same for a name that differs from its own as theirs do from the target's."""
    popularity: float
    cited_nearby: float
    is_cited: float
    name_likeness: float
    has_same_name: float
    name_is_covered: float
    """The share of its name's words that the target's name or the goal's symbols have."""
    in_goal_namespace: float
    in_project: float
    in_file: float
    nearness: float
    distance: float
    nearness_when_alike: float
    module_distance: float


def candidates(
    scope: Scope, earlier: Sequence[Entry], symbols: Mapping[str, float], name: str
) -> Iterator[tuple[Entry, Signs]]:
    """`earlier` are the theorems above the goal in its own file. `symbols` gives each of the goal's
    constants a weight up to 1. `name` is that of the theorem that the goal is in."""
    measure = _Measure(scope, earlier, symbols, name)
    entries = _by_symbols(scope, earlier, symbols, measure.own)
    measure.take(list(entries.values()))
    voters = nlargest(_VOTERS, (e for e in entries.values() if e.cites), key=measure.likeness)
    votes, best, twins, nearby = (defaultdict[str, float](float) for _ in range(4))
    for rank, voter in enumerate(voters):
        likeness = measure.likeness(voter)
        changes = renamings(voter.name, name) if rank < _WITH_TWINS else []
        for cited in voter.cites:
            votes[cited] += likeness**2
            best[cited] = max(best[cited], likeness)
            for twin in {renamed(cited, change) for change in changes} - {cited}:
                twins[twin] += likeness**2
    distances = {entry.name: distance for distance, entry in enumerate(reversed(earlier))}
    for entry in earlier[-_NEAREST:]:
        for cited in entry.cites:
            nearby[cited] += _FADING ** distances[entry.name]
    popularity = Counter(chain.from_iterable(entry.cites for entry in entries.values()))
    unseen = {*votes, *twins, *nearby} - entries.keys()
    more = [*(entry for entry in earlier if entry.name in unseen), *scope.named(unseen)]
    measure.take(more)
    entries.update((entry.name, entry) for entry in more)
    cited_most = (entries[n] for n in nlargest(32, votes, key=votes.__getitem__) if n in entries)
    expected = set(symbols).union(*(entry.symbols for entry in cited_most))
    words = set(name_words(name))
    goal_words = words.union(*map(name_words, symbols))
    last = name.rpartition(".")[2]
    goal_spaces = {*symbols, *(symbol.rpartition(".")[0] for symbol in symbols)} - {""}
    for own, entry in entries.items():
        shared, foreign, by_name = measure.parts[own]
        own_space, _, own_last = own.rpartition(".")
        own_words, distance = name_words(own), distances.get(own)
        nearness = 0 if distance is None else _FADING**distance
        yield (
            entry,
            Signs(
                always=1,
                covers=shared / measure.whole,
                is_covered=shared / (shared + foreign or 1),
                foreign=math.sqrt(max(foreign, 0)),
                unexpected=math.sqrt(measure.weight_of(entry.symbols - expected)),
                size=math.log1p(len(entry.symbols)),
                votes=math.log1p(20 * votes.get(own, 0)),
                best_vote=best.get(own, 0),
                twin_votes=math.log1p(20 * twins.get(own, 0)),
                popularity=math.log1p(popularity.get(own, 0)),
                cited_nearby=math.sqrt(nearby.get(own, 0)),
                is_cited=own in popularity,
                name_likeness=by_name,
                has_same_name=own_last.rstrip("'") == last.rstrip("'"),
                name_is_covered=len(goal_words.intersection(own_words)) / (len(own_words) or 1),
                in_goal_namespace=own_space in goal_spaces,
                in_project=entry.in_project,
                in_file=distance is not None,
                nearness=nearness,
                distance=0 if distance is None else math.log1p(distance),
                nearness_when_alike=nearness * shared / measure.whole,
                module_distance=0 if distance is not None else math.log1p(scope.distance_to(entry)),
            ),
        )


def _by_symbols(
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
    """How theorems compare with one goal, by their symbols and their names."""

    def __init__(
        self, scope: Scope, earlier: Sequence[Entry], symbols: Mapping[str, float], name: str
    ) -> None:
        self.own = Counter(chain.from_iterable(entry.symbols for entry in earlier))
        self.parts: dict[str, tuple[float, float, float]] = {}
        """For each, the weights of its shared and its other symbols, and its name's likeness."""
        self._scope = scope
        self._total = scope.size + len(earlier) + 1
        self._words = set(name_words(name))
        self._rarity: dict[str, float] = {}
        self._learn(set(symbols))
        self._weights = {
            symbol: weight * self._rarity[symbol] for symbol, weight in symbols.items()
        }
        self.whole = math.fsum(self._weights.values()) or 1

    def take(self, entries: Sequence[Entry]) -> None:
        weights = self._weights
        self._learn(set[str]().union(*(entry.symbols for entry in entries)))
        for entry in entries:
            shared = math.fsum(weights[s] for s in entry.symbols if s in weights)
            foreign = self.weight_of(entry.symbols.difference(weights))
            by_name = overlap(self._words, set(name_words(entry.name)))
            self.parts[entry.name] = shared, foreign, by_name

    def weight_of(self, symbols: frozenset[str]) -> float:
        return math.fsum(map(self._rarity.__getitem__, symbols))

    def likeness(self, entry: Entry) -> float:
        shared, foreign, by_name = self.parts[entry.name]
        return shared / (self.whole + foreign) + _NAME_WEIGHT * by_name

    def _learn(self, symbols: set[str]) -> None:
        for symbol, count in self._scope.frequencies(symbols - self._rarity.keys()).items():
            self._rarity[symbol] = math.log(self._total / (count + self.own[symbol] + 1))

"""Among the steps of finished proofs, those whose goals are nearest to a new one."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from heapq import nlargest

from sorryless.lean.wire import GoalFeatures, ProofStep, ProofSteps
from sorryless.premises.names import likeness

# A feature that more steps have than this is too common to find candidates by.
_COMMON = 400
_CANDIDATES = 120
_FACT_WEIGHT = 0.6

# Theorems that are named alike, or stand close together, are often proved alike.
_NAME_BONUS, _NEAR_BONUS, _FADING = 0.1, 0.08, 0.9


@dataclass(frozen=True)
class Neighbour:
    """`similarity` is about 1 for a step that was taken at the same goal."""

    step: ProofStep
    proof: ProofSteps
    similarity: float


def _bag(goal: GoalFeatures) -> frozenset[int]:
    """Those of the facts are negative."""
    return frozenset((*goal.target, *(-feature for feature in goal.facts)))


class StepTable:
    """Steps in the order of their proofs, with an inverted index by feature."""

    def __init__(self, proofs: Iterable[ProofSteps]) -> None:
        self.rows = [(step, proof) for proof in proofs for step in proof.steps]
        self.postings: defaultdict[int, list[int]] = defaultdict(list)
        for number, (step, _) in enumerate(self.rows):
            for feature in _bag(step.goal):
                self.postings[feature].append(number)

    def count_before(self, command: int) -> int:
        return bisect_left(self.rows, command, key=lambda row: row[1].command)


class KnownSteps:
    """The steps that one target may learn from. Nothing at or after it counts, even as a weight."""

    def __init__(
        self, own: StepTable, others: Sequence[StepTable], name: str, command: int
    ) -> None:
        self._tables = [(own, own.count_before(command)), *((t, len(t.rows)) for t in others)]
        self._likeness = cache(partial(likeness, name))
        self._command = command
        self._weights: dict[int, float] = {}
        self._bags: dict[tuple[int, int], tuple[frozenset[int], float]] = {}
        self.count = sum(size for _, size in self._tables)

    def nearest(self, goal: GoalFeatures, most: int) -> list[Neighbour]:
        """By the cosine of their features, each weighted by its rarity."""
        bag = _bag(goal)
        length = self._length(bag)
        found = []
        for table, row in self._candidates(bag):
            step, proof = self._tables[table][0].rows[row]
            if (table, row) not in self._bags:
                self._bags[table, row] = (other := _bag(step.goal)), self._length(other)
            other, own_length = self._bags[table, row]
            cosine = self._length(bag & other) ** 2 / (length * own_length or 1)
            nearness = _FADING ** (self._command - proof.command) if table == 0 else 0
            bonus = _NAME_BONUS * self._likeness(proof.name) + _NEAR_BONUS * nearness
            found.append(Neighbour(step, proof, cosine + bonus))
        return nlargest(most, found, key=lambda neighbour: neighbour.similarity)

    def _candidates(self, bag: frozenset[int]) -> list[tuple[int, int]]:
        shared: defaultdict[tuple[int, int], float] = defaultdict(float)
        for feature in sorted(bag):
            weight = self._weight(feature)
            for number, (table, size) in enumerate(self._tables):
                rows = table.postings.get(feature, [])
                if (count := bisect_left(rows, size)) <= _COMMON:
                    for row in rows[:count]:
                        shared[number, row] += weight
        return nlargest(_CANDIDATES, shared, key=shared.__getitem__)

    def _length(self, bag: Iterable[int]) -> float:
        known = self._weights
        return math.sqrt(math.fsum(known.get(feature) or self._weight(feature) for feature in bag))

    def _weight(self, feature: int) -> float:
        if feature not in self._weights:
            count = sum(bisect_left(t.postings.get(feature, ()), size) for t, size in self._tables)
            rarity = math.log((self.count + 2) / (count + 1))
            self._weights[feature] = rarity * (_FACT_WEIGHT if feature < 0 else 1)
        return self._weights[feature]

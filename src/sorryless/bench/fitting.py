"""Fitting the order of moves to the searches that have found a proof.

The model is a Poisson regression. For each second that goes into it, a move turns out to be the
proof's at a rate that falls exponentially with its cost. Each mark of a move scales that rate, and
its weight is the change of cost that would do the same.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sorryless.bench.records import journal_path, read_events, read_records
from sorryless.errors import InputError
from sorryless.prover.rules import BY_LIBRARY, costs
from sorryless.prover.rules.fitted import marks_of
from sorryless.prover.trace import Try

Weights = dict[str, dict[str, float]]
"""For `cost` and for `toll`, by mark."""

_SCALE = 0.1  # A move that costs this much more is taken to pay e times less often.
_PRIOR = 4.0  # Each mark starts as if it had this many successes, all of them expected.
_LEAST_SECONDS = 0.003  # The clock has coarse ticks, and no try is free.
_ROUNDS = 30
_NEGLIGIBLE = 0.004


@dataclass(frozen=True)
class _Tries:
    tries: list[Try]


@dataclass(frozen=True)
class _Row:
    marks: list[str]
    exposure: float
    is_success: bool


def fitted_weights(results: Sequence[Path]) -> Weights:
    """From all the runs in these files of results."""
    return weights_for([attempt for path in results for attempt in _tries_in(path)])


def weights_for(tries: Sequence[Try]) -> Weights:
    rules = {r.name: r for r in (*BY_LIBRARY.anywhere, *BY_LIBRARY.structural, *BY_LIBRARY.coupled)}
    rows: dict[str, list[_Row]] = {"cost": [], "toll": []}
    for attempt in (attempt for attempt in tries if attempt.rule in rules):
        marks = marks_of(attempt.rule, attempt.features)
        cost, toll = costs.by_library(rules[attempt.rule], attempt.features)
        parts = ("cost", cost, attempt.seconds), ("toll", toll, attempt.seconds_below)
        for kind, price, seconds in parts:
            if seconds is not None:
                exposure = (seconds + _LEAST_SECONDS) * math.exp(-price / _SCALE)
                rows[kind].append(_Row(marks, exposure, attempt.is_in_proof))
    if not any(row.is_success for row in rows["cost"]):
        raise InputError("these results hold no proof that `library` has found")
    return {kind: _fitted(own) for kind, own in rows.items()}


def _fitted(rows: Sequence[_Row]) -> dict[str, float]:
    """Coordinate ascent: each mark's factor in turn is made the likeliest, given the others."""
    having = defaultdict(list)
    for number, row in enumerate(rows):
        for mark in row.marks:
            having[mark].append(number)
    factors, expected = dict.fromkeys(sorted(having), 1.0), [row.exposure for row in rows]
    successes = {mark: sum(rows[n].is_success for n in own) for mark, own in having.items()}
    total = sum(row.is_success for row in rows)
    for _ in range(_ROUNDS if total else 0):
        base = total / math.fsum(expected)
        expected = [base * value for value in expected]
        for mark, old in factors.items():
            without = math.fsum(expected[n] for n in having[mark]) / old
            factors[mark] = (successes[mark] + _PRIOR) / (without + _PRIOR)
            for number in having[mark]:
                expected[number] *= factors[mark] / old
    weights = {mark: round(-_SCALE * math.log(factor), 3) for mark, factor in factors.items()}
    return {mark: weight for mark, weight in weights.items() if abs(weight) > _NEGLIGIBLE}


def _tries_in(results: Path) -> Iterator[Try]:
    for run in sorted({record.run for record in read_records(results)}):
        for _, job in read_events(journal_path(results, run), "tries", _Tries):
            yield from job.tries

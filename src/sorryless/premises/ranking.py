"""Ranking theorems by the odds that a goal's proof cites them, from fitted weights."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from operator import itemgetter, mul
from pathlib import Path

from sorryless.premises.scope import Entry, Scope
from sorryless.premises.signs import Signs, candidates

WEIGHTS = Path(__file__).with_name("weights.json")


def rank(
    scope: Scope, earlier: Sequence[Entry], symbols: Mapping[str, float], name: str = ""
) -> list[Entry]:
    """The most promising theorems first."""
    return [entry for entry, _ in scored(scope, earlier, symbols, name)]


def scored(
    scope: Scope, earlier: Sequence[Entry], symbols: Mapping[str, float], name: str = ""
) -> list[tuple[Entry, float]]:
    """The same, each with the logarithm of its odds. The arguments are those of `candidates`."""
    weights, found = _weights(), candidates(scope, earlier, symbols, name)
    scores = [(entry, sum(map(mul, weights, signs))) for entry, signs in found]
    return sorted(scores, key=itemgetter(1), reverse=True)


@cache
def _weights() -> Signs:
    return Signs(**json.loads(WEIGHTS.read_bytes()))

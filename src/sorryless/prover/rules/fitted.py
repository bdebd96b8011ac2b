"""Corrections to the hand-set costs, from weights that `sorryless bench fit` has made."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from sorryless.prover.rules import costs
from sorryless.prover.rules.rule import Features, Rule

WEIGHTS = Path(__file__).with_name("weights.json")

_FLAGS = ("has_facts", "has_predicates", "has_definitions", "has_argument", "is_coupled")
_MOST_CORRECTION = 0.3
_LEAST_KEPT = 0.4  # Of a hand-set cost, so that the cheapest moves keep an order.


def marks_of(rule: str, features: Features) -> list[str]:
    """What is true of a move, as the keys of its weights. No name of a project's is among them."""
    values = {name: int(features[name]) for name in ("way", *_FLAGS) if name in features}
    values["depth"] = min(int(features["depth"]), 2)
    values["inductions"] = min(int(features["inductions"]), 1)
    if "rank" in features:
        values["rank"] = (int(features["rank"]) + 1).bit_length()
    if "similarity" in features:
        values["similarity"] = int(4 * features["similarity"])
    return [rule, *(f"{rule} {name}={value}" for name, value in values.items())]


def by_library(rule: Rule, features: Features) -> tuple[float, float]:
    """The cost and the toll of a move."""
    cost, toll = costs.by_library(rule, features)
    if features.get("is_unasked"):
        return cost, toll
    marks, weights = marks_of(rule.name, features), _weights()
    return _corrected(cost, marks, weights["cost"]), _corrected(toll, marks, weights["toll"])


def _corrected(value: float, marks: list[str], weights: Mapping[str, float]) -> float:
    correction = sum(weights.get(mark, 0) for mark in marks)
    bounded = max(-_MOST_CORRECTION, min(correction, _MOST_CORRECTION))
    return max(value + bounded, min(value, _LEAST_KEPT * value))


@cache
def _weights() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads(WEIGHTS.read_bytes())
    return weights

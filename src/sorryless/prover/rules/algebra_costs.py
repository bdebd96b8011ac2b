"""What a move costs in the search by algebra. `costs` says what a cost and a toll are."""

from sorryless.prover.rules.costs import Formula, by_way, value_of
from sorryless.prover.rules.rule import Features, Rule

COSTS: dict[str, tuple[Formula, float]] = {
    "intros": (0.0, 0.0),
    "each_conjunct": (0.0, 0.0),
    "use_definitions": (0.005, 0.0),
    "substitute": (0.01, 0.0),
    "unfold_own": (0.04, 0.0),
    "assumption": (0.0, 0.0),
    "omega": (0.02, 0.0),
    "compute": (lambda f: by_way(f, 0.025, 0.07), 0.0),
    "decision_procedure": (lambda f: by_way(f, 0.03, 0.05, 0.08, 0.2), 0.0),
    "linarith_with_products": (0.06, 0.0),
    "both_parts": (0.085, 0.0),
    "each_disjunct": (0.087, 0.0),
    "evaluate": (lambda f: 0.09 if f["has_equations"] else 0.15, 0.06),
    "positive_divisor": (0.11, 0.0),
    "ring_step": (lambda f: 0.12 + 0.15 * f["may_lose"], 0.03),
    "ring_normal_form": (0.3, 0.12),
    "through_casts": (0.14, 0.05),
    "among_integers": (0.28, 0.08),
    "contrary": (0.22, 0.05),
    "which_is_larger": (lambda f: 0.1 if f["cases"] else 0.3, 0.02),
    "at_points": (0.1, 0.03),
    "function_facts": (lambda f: 0.11 + 0.05 * f["rank"], 0.0),
    "compare_calls": (0.1, 0.0),
    "share_tolerance": (lambda f: 0.02 + 0.1 * f["rank"], 0.0),
    "common_bound": (0.02, 0.0),
    "within_tolerance": (0.025, 0.0),
    "part_of_tolerance": (lambda f: 0.04 + 0.04 * f["rank"], 0.0),
    "logarithms_apart": (0.02, 0.0),
    "logarithms_of_numerals": (0.025, 0.0),
    "take_logarithms": (0.1, 0.02),
    "each_value": (lambda f: by_way(f, 0.1, 0.14, 0.19, 0.3) + 0.03 * f["rank"], 0.0),
    "within_bound": (lambda f: 0.25 + 0.05 * f["rank"], 0.03),
    "each_residue": (lambda f: 0.09 + 0.1 * f["rank"], 0.0),
    "members_in_range": (0.02, 0.0),
    "counting_up": (0.1, 0.0),
    "last_part": (0.02, 0.0),
    "disjunct": (0.35, 0.1),
    "ext": (0.1, 0.08),
    "witness": (lambda f: 0.25 + 0.02 * f["rank"], 0.1),
}


def by_algebra(rule: Rule, features: Features) -> tuple[float, float]:
    """The cost and the toll. A slow rule is asked when its first move would be due."""
    cost, toll = COSTS[rule.name]
    return value_of(cost, {"rank": 0, **features}), toll

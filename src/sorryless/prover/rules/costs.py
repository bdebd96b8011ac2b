"""What a move costs. Search tries the cheapest first, and a cost decides nothing else.

A cost says how little is expected of a move, for the time that it takes. A toll stays on a step
once it has worked, and says how much time is likely to be wasted below it. Both are functions of
the rule and of the features of the move and its goal.
"""

import math
from collections.abc import Callable

from sorryless.prover.rules.rule import Features, Phase, Rule, Trait

Formula = float | Callable[[Features], float]

# What search adds to a cost as it learns more about a goal.
RETRIED = 0.7  # The move ran out of heartbeats, and is to have more.
RETRIED_AT_ROOT = 0.25  # It is `grind`, which unlike `simp` is seldom slow for going in circles.
RIVAL = 0.15  # Another induction has worked, and deserves to be followed some way.
SUPERSEDED = 0.3  # A later simplification has made more of the goal's parent.
DOUBTED = 2.5  # The goal failed a test. Tests cannot be sure about quantifiers, so it stays.
COMMITTED = 2.0  # Another move has taken the goal over.
COUPLED = 0.02  # The goal has an unknown, which the next steps may well settle wrongly.
REPEATED = 0.06  # For each step on the way to the goal that began with the same two words.
MAIN_CASE = 0.05  # It is `grind` on a case of the likeliest induction, and is hardly postponed.

FIRST_LOOK = 0.3
"""Each goal of a step has its moves up to this cost before search stays with one of them."""

# For each doubling of the heartbeats, from these on, that have led to nothing.
_FOR_WASTE, _LEAST_WASTE = 0.1, 1500  # By one rule, for each of its successes.
_LEAST_WORK = 750  # Below one step. A set of rules has its own factor.

_BEFORE_INTROS = 0.35
_FOR_BINDERS = ("intros", "precedent_proof", "learned_ending", "decide", "assumption")
_ON_ANY_FORM = ("simp_all", "simp_all_with_project", "simp_all_with_library", "bare_induction")
_UNLISTED = {Phase.NORMALISE: 0.2, Phase.SAFE: 0.2, Phase.UNSAFE: 1.0, Phase.CLOSING: 0.7}


def of_step(rule: Rule, cost: float, toll: float, goals: list[float]) -> float:
    """What is left to do below a move that has worked.

    The hardest of its goals counts in full, since that is the likeliest to sink the step. The
    others do not count at all where the step is hardly in doubt.
    """
    *others, hardest = sorted(goals)
    if Trait.COMMITS in rule.traits or Trait.OBLIGES in rule.traits:
        return toll + hardest
    taken = cost * (0.3 if cost < 0.45 else 0.6)
    return taken + toll + hardest + 0.7 * sum(others) / math.sqrt(len(goals))


def for_waste(heartbeats: float) -> float:
    return _FOR_WASTE * math.floor(math.log2(1 + heartbeats / _LEAST_WASTE))


def for_work(rule: Rule, heartbeats: int) -> float:
    """How long a step waits for its rivals, after so much work below it.

    One that is hardly in doubt does not wait. Nor is the work much evidence against one that only
    puts the goal in other words, and a row of those would otherwise wait several times over.
    """
    if not {Trait.COMMITS, Trait.OBLIGES, Trait.INTRODUCES}.isdisjoint(rule.traits):
        return 0.0
    weight = 1 if rule.phase is Phase.UNSAFE else 0.3
    return weight * math.log2(1 + heartbeats / _LEAST_WORK)


def before_intros(rule: Rule) -> float:
    """Most tactics do the same once the binders are introduced, and would be run twice."""
    return 0.0 if rule.name in _FOR_BINDERS else _BEFORE_INTROS


def postponement(rule: Rule) -> float:
    """Once a goal is normalised, whatever could be done to it is better done to the result."""
    if rule.phase is Phase.NORMALISE or rule.name in _ON_ANY_FORM:
        return 0.1
    return 0.33 if rule.phase is Phase.CLOSING else 0.6


def by_structure(rule: Rule, features: Features) -> tuple[float, float]:
    """The cost and the toll of a move. A rule that is not listed gets the cost of its phase."""
    cost = value_of(STRUCTURE.get(rule.name, _UNLISTED[rule.phase]), features)
    return cost, value_of(TOLLS.get(rule.name, 0.0), features)


def by_library(rule: Rule, features: Features) -> tuple[float, float]:
    """Here a step takes little time beside a closing tactic: it is tried early and followed late.

    The rules that look at the goal's structure keep their order among themselves.
    """
    lookup = 0.0
    if Trait.IS_SLOW in rule.traits:
        lookup = 0.35 if features["depth"] else 0.1
        if features.get("is_unasked"):
            return lookup, 0.0
    if rule.name in LIBRARY:
        own, toll = LIBRARY[rule.name]
        return lookup + value_of(own, features), value_of(toll, features)
    cost, _ = by_structure(rule, {**features, "depth": not features["is_top"]})
    if rule.phase is Phase.CLOSING:
        return cost + (0.1 if cost < 0.3 and not features["has_lemmas"] else 0.35), 0.0
    if rule.phase is Phase.NORMALISE:
        return cost + 0.3, 0.1
    if Trait.INDUCTS in rule.traits or Trait.MAKES_CASES in rule.traits:
        return 0.15 + cost / 12, cost / 12
    return min(cost, 0.2 + cost / 5), cost / 5


def value_of(formula: Formula, features: Features) -> float:
    return formula(features) if callable(formula) else formula


def by_way(f: Features, *costs: float) -> float:
    return costs[int(f["way"])]


def _deep(f: Features) -> float:
    """At the root a success saves most, so the slow tactics come sooner there."""
    return min(f["depth"], 1)


def _lower(f: Features) -> float:
    return 0.0 if f["is_top"] else 0.15


def _unlikeness(f: Features) -> float:
    return 0.15 * max(0, 1 - f["similarity"]) + 0.004 * f["rank"]


def _foreign(f: Features) -> float:
    """A library knows nothing of the project's definitions, so it helps most without them."""
    if not f["has_definitions"]:
        return 0.6
    return 1.0 if f["is_about_library"] else 1.6


def _is_imperative(f: Features) -> bool:
    """Among other recursions, a loop is more likely to fall to a law about them."""
    return bool(f["is_indexed"] or (f["has_fixed_start"] and f["recursions"] <= 1))


def _invariant(f: Features) -> float:
    cost = 0.03 if _is_imperative(f) else 0.65 if f["has_fixed_start"] else 1.3
    return cost + 0.3 * f["has_invariant"]


def _for_obligation(f: Features) -> float:
    """`grind` is slow to fail among general facts, so a witness or a conjunct is chosen first."""
    if f["is_general"] and f["has_choice"]:
        return 0.16
    return 0.13 if f["has_prefix"] else 0.044


def _by_index(f: Features) -> float:
    if not (f["is_obligation"] and (f["is_due"] or f["has_members"])):
        return 0.25
    return 0.042 if f["is_due"] else 0.0445


def _looping(f: Features) -> float:
    """`simp_all` rewrites by every part of an invariant, and is slow to give up."""
    return 0.3 if f["is_obligation"] and f["is_general"] and not f["has_prefix"] else 0.0


def _induction(f: Features) -> float:
    """A case that has shed its hypotheses is a lemma in its own right."""
    return 0.6 + f["inductions"] * (0.7 if f["has_facts"] else 0.1)


def _variable(f: Features) -> float:
    return 0.15 * f["rank"] + (0 if f["is_blocking"] else 1.2)


def _cases_on_variable(f: Features) -> float:
    if f["is_record"]:
        return 0.35 if f["is_compared"] else 0.5 + _variable(f)
    if not f["is_pressing"]:
        return _variable(f) + (1.1 if f["is_recursive"] and not f["inductions"] else 0.55)
    cost = 0.2 + 0.4 * f["is_held"] + 0.2 * f["pressing_rank"]
    if f["is_recursive"]:
        cost += 0.2 * max(0, f["cases"] - 1) + (0 if f["inductions"] or f["cases"] else 0.5)
    return cost


def _cases_on_fact(f: Features) -> float:
    if f["is_record"]:
        return 0.8 if f["has_witness"] else 0.4
    return 0.24 + 0.25 * (f["cases"] - 1) if f["is_inversion"] else 0.9


def _bare_induction(f: Features) -> float:
    cases = 0.06 * max(0, f["constructors"] - 2)
    return by_way(f, 0.05, 0.12, 0.07, 0.14) + 0.1 * f["rank"] + 0.2 * f["depth"] + cases


def _chain(f: Features) -> float:
    """The long ones seldom help where an induction is likely to be needed."""
    cost = by_way(f, 0.01, 0.1, 0.25) if f["is_top"] else by_way(f, 0.06, 0.25, 0.45)
    return cost + by_way(f, 0, 0.05, 0.2) * bool(f["has_predicates"] or f["recursions"])


def _fun_induction(f: Features) -> float:
    cost = _induction(f) + 0.1 * f["rank"]
    if f["is_loop"]:  # Nothing else can unfold it. But from a fixed start it forgets the start.
        cost += -0.3 if f["is_free"] else 0.5 * f["is_fixed"]
    # On one argument it is much the same as structural induction, which can generalise.
    return cost - 0.05 if f["generalizes"] else cost + 0.4 * f["is_structural"]


STRUCTURE: dict[str, Formula] = {
    "rfl": lambda f: 0.2 * f["is_obligation"],
    "assumption": lambda f: 0.2 * f["is_obligation"],
    "contradiction": lambda f: 0.5 * f["is_obligation"],
    "omega": 0.0,
    "decide": 0.0,
    "decide_kernel": 1.0,
    "decide_cbv": 0.25,
    "unroll": 0.01,
    "bv_omega": 0.15,
    "nonlinear": lambda f: 0.35 + 0.3 * f["rank"],
    "bounded_factors": 0.5,
    "halved_exponent": 0.15,
    "grind_obligation": lambda f: _for_obligation(f) + 0.001,
    "grind_by_like_fact": _for_obligation,
    "grind_by_facts": 0.22,
    "grind_at_entries": 0.12,
    "last_digit": 0.1,
    "by_index": _by_index,
    "expose_program": lambda f: 0.021 if f["is_indexed"] or f["recursions"] else 0.31,
    "branch": 0.02,
    "open_specification": 0.035,
    "conjuncts": lambda f: 0.15 if f["recursions"] else 0.046,
    "directions": lambda f: 0.7 if f["recursions"] else 0.2,
    "by_count": 0.15,
    "text_as_list": 0.5,
    "iterator_as_list": 0.08,
    "successor_name": 0.015,
    "same_witness": 0.2,
    "first_exponent": 0.4,
    "prefix": lambda f: 0.04 + 0.4 * f["rank"],
    "expose_loop": 0.02,
    "branch_to_loop": 0.02,
    "loop_invariant": _invariant,
    "other_invariant": lambda f: _invariant(f) + 0.87,
    "open_lemma": 0.0,
    "next_turn": -0.01,
    "simp_all": lambda f: (0.15 + 0.2 * f["rank"] if f["rank"] else 0.1) + _looping(f),
    # With nothing to go on but a function that is stuck on a variable, induction comes first.
    "grind": lambda f: 0.75 if f["is_blocked"] else 0.3,
    "imported_tactic": lambda f: 0.1 + 0.05 * f["rank"] + 0.3 * _deep(f),
    "grind_unfolding_core": lambda f: 0.55 + _deep(f) / 4,
    "grind_unfolding_more": lambda f: 0.6 + 0.3 * f["rank"] + _deep(f) / 4,
    "simp_all_with_project": 0.9,
    "grind_with_project": lambda f: 1.1 + _deep(f),
    "grind_with_predicates": 0.6,
    "solve_by_facts": 0.23,
    "solve_by_project": 0.7,
    "grind_with_library": lambda f: (
        0.5 if f["is_about_library"] else _foreign(f) + 0.4 + _deep(f) / 2
    ),
    "simp_all_with_library": lambda f: _foreign(f) - 0.2,
    # An inequality about a product or a power is the library's business, whatever is inside it.
    "exact_search": lambda f: 0.8 if f["is_nonlinear"] else _foreign(f) + 0.3 + _deep(f) / 2,
    "simplify": lambda f: (0.32 + 0.25 * f["rank"] if f["rank"] else 0.11) + _looping(f),
    "unfold": lambda f: 1.4 if f["is_in_fact"] else 1.2,
    "subst": 0.2,
    "rewrite_by_fact": 1.3,
    "rewrite_by_project": 0.9,
    "generalize": 0.9,
    "intros": 0.05,
    "intro": 0.4,
    "funext": 0.05,
    "ext": lambda f: 1.8 if f["is_data"] else 0.9,
    "witness": lambda f: 0.1 * f["rank"] + (1.4 if f["is_hidden"] else 0.7),
    "tested_example": lambda f: 0.1 + 0.1 * f.get("rank", 0),
    "index_witness": lambda f: 0.02 * f["rank"] + (0.1 if f["is_obligation"] else 0.4),
    "disjunct": 1.0,
    "constructor": 0.5,
    "apply_fitting_rule": 0.2,
    "apply_rule": lambda f: (0.4 if f["is_built"] else 0.9) + 0.3 * f["has_argument"],
    "apply_project": lambda f: 1.0 + 0.3 * f["has_argument"],
    "apply_project_and_solve": 0.8,
    "apply_fact": lambda f: 1.0 + 0.3 * f["has_argument"],
    "apply_library": _foreign,
    "awaited_fact": lambda f: 0.24 if f["is_inversion"] else 0.105 if f["has_witness"] else 0.22,
    "cases_on_fact": _cases_on_fact,
    "awaited_split": 0.18,
    "split": lambda f: 0.7 if f["is_in_fact"] else 0.35,
    "awaited_variable": 0.2,
    "cases_on_variable": _cases_on_variable,
    "awaited_result": 0.24,
    "cases_on_result": lambda f: (
        0.1 * f["rank"] + (1.6 if f["is_bool"] else 0.7 if f["is_matched"] else 1.0)
    ),
    "fun_cases": lambda f: 0.1 * f["rank"] + (0.7 if f["has_patterns"] else 1.4),
    "forward": lambda f: 0.32 if f["has_predicates"] and f.get("is_choice", True) else 0.7,
    "instantiate": lambda f: 0.25 + 0.2 * f["rank"],
    "successor_outward": 0.09,
    "settle": 0.01,
    "take_apart": 0.2,
    "solve_with_unknowns": 0.08,
    "unfold_methods": 0.45,
    "same_class": 0.2,
    "representative": 0.3,
    "as_numbers": 0.5,
    "bit_by_bit": 0.6,
    "grind_unfolding_characters": 0.55,
    "every_byte": 0.6,
    "bv_decide": 0.95,
    "entry_of_equation": 0.6,
    "mutual_induction": 0.5,
    "induction_on_derivation": _induction,
    "induction": lambda f: _induction(f) + _variable(f),
    "fun_induction": _fun_induction,
}

# A step that tests have passed is seldom wrong, so what it leaves is followed further than usual.
TOLLS: dict[str, Formula] = {
    "loop_invariant": lambda f: -0.9 if _is_imperative(f) else 0.0,
    "other_invariant": lambda f: -0.5 if _is_imperative(f) else 0.5,
    "expose_program": -0.3,
}

LIBRARY: dict[str, tuple[Formula, Formula]] = {
    "precedent_proof": (lambda f: 0.01 + 0.02 * f["rank"], 0.0),
    "learned_ending": (lambda f: 0.01 + _unlikeness(f), 0.0),
    "learned_induction": (
        lambda f: 0.06 + _unlikeness(f) + 0.1 * f["inductions"],
        lambda f: 0.15 * f["inductions"],
    ),
    "learned_choice": (lambda f: 0.03 + _unlikeness(f), lambda f: 0.03 + _unlikeness(f) / 3),
    "learned_cases": (lambda f: 0.06 + _unlikeness(f), 0.02),
    "learned_step": (lambda f: 0.03 + _unlikeness(f), lambda f: 0.03 + _unlikeness(f) / 3),
    "close_with_cited": (lambda f: by_way(f, 0.15, 0.25) + _lower(f) / 2, 0.0),
    "settle_by_rfl": (0.0, 0.0),
    "settle_by_fact": (lambda f: 0.005 * f["rank"], 0.0),
    "settle_by_rule": (lambda f: by_way(f, 0.01, 0.03, 0.06), lambda f: by_way(f, 0, 0.01, 0.03)),
    "patient_rfl": (0.0, 0.0),
    "infer_instance": (0.0, 0.0),
    "bare_simp_all": (0.03, 0.15),
    "blind_ext": (0.1, 0.1),
    "blind_constructor": (0.1, 0.1),
    "blind_intro": (0.1, 0.03),
    "bare_tactic": (
        lambda f: by_way(f, 0.005 if f["is_top"] else 0.4, 0.06, 0.25 + _lower(f)),
        0.0,
    ),
    "patient_grind": (0.05, 0.0),
    "bare_induction": (_bare_induction, 0.0),
    "bare_rule_induction": (lambda f: by_way(f, 0.12, 0.1) + 0.1 * f["rank"] + 0.2 * f["depth"], 0),
    "bare_function_cases": (
        lambda f: by_way(f, 0.08, 0.13) + 0.08 * f["rank"] + 0.2 * f["depth"],
        0.0,
    ),
    "chain": (_chain, 0.0),
    "special_case": (lambda f: 0.005 * f["rank"], 0.0),
    "close_with_inferred": (0.05, 0.0),
    "suggestion": (lambda f: by_way(f, 0.27 + _lower(f), 0.75, 0.8), 0.0),
    "simplify_stated": (lambda f: 0.15 + _lower(f), 0.2),
    "unfold_stated": (lambda f: 0.2 + 0.03 * f["rank"], 0.15),
    "close_with_stated": (
        lambda f: (0.3 if f["way"] else 0.15) + _lower(f) + 0.03 * f["rank"],
        0.0,
    ),
    "close_with_own": (lambda f: by_way(f, 0.1, 0.4) + _lower(f), 0.0),
    "close_with_rarest": (lambda f: by_way(f, 0.1, 0.2), 0.0),
    "simplify_with_fits": (0.15, 0.25),
    "close_with_fits": (lambda f: by_way(f, 0.15, 0.25, 0.3, 0.35), 0.0),
    "step_by_consequence": (
        lambda f: by_way(f, 0, 0, 0.05, 0.1, 0.25) + 0.02 * f["rank"],
        lambda f: by_way(f, 0.05, 0.1, 0.2, 0.15, 0.15),
    ),
    "grind_with_consequence": (lambda f: 0.3 + 0.02 * f["rank"], 0.0),
    "apply_fit": (
        lambda f: 0.1 + 0.015 * f["rank"] if f["has_argument"] else 0.0,
        lambda f: 0.1 if f["has_argument"] else 0.0075 * f["rank"] + 0.15 * f["is_generic"],
    ),
    "rewrite_by_fit": (
        lambda f: 0.015 * f["rank"] + 0.2 * f["has_argument"],
        lambda f: (
            by_way(f, 0.1, 0.2)
            + 0.15 * f["is_generic"]
            + (0 if f["has_argument"] else 0.015 * f["rank"])
        ),
    ),
    "close_with_one_fit": (lambda f: by_way(f, 0, 0.15, 0.3) + 0.015 * f["rank"], 0.0),
    "ring_step": (lambda f: 0.15 + 0.1 * f["may_lose"], lambda f: 0.05 + 0.1 * f["may_lose"]),
    "linarith_with_products": (0.0, 0.0),
}

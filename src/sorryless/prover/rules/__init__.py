"""The rules of search, and the sets of them that strategies use. `docs/search.md` has the plan."""

from sorryless.prover.rules import (
    algebra,
    algebra_costs,
    arithmetic,
    bits,
    cases,
    closing,
    costs,
    derivations,
    examples,
    fitted,
    glance,
    induction,
    inequalities,
    instances,
    integers,
    learned,
    library,
    limits,
    loops,
    mathlib,
    rewriting,
    special_functions,
    specification,
    target,
    unknowns,
    views,
)
from sorryless.prover.rules.rule import RuleSet

_STRUCTURAL = (
    *loops.RULES,
    *specification.RULES,
    *rewriting.RULES,
    *views.RULES,
    *target.RULES,
    *examples.RULES,
    *cases.RULES,
    *derivations.RULES,
    *instances.RULES,
    *bits.RULES,
    *induction.RULES,
)
_ANYWHERE = (*closing.RULES, *arithmetic.RULES, *target.INTRODUCTION)

_PLAIN = [rule for rule in closing.RULES if rule.name in ("rfl", "omega", "decide", "assumption")]

AT_A_GLANCE = RuleSet((*_PLAIN, *glance.RULES, *target.INTRODUCTION), (), deepest=0, price=None)
"""For the first few tenths of a second."""

BY_STRUCTURE = RuleSet(_ANYWHERE, _STRUCTURAL, deepest=14, price=costs.by_structure)
"""For a goal about the project's own definitions."""

BY_LIBRARY = RuleSet(
    (
        *learned.RULES,
        *library.RULES,
        *mathlib.RULES,
        inequalities.linarith_with_products,
        *_ANYWHERE,
    ),
    _STRUCTURAL,
    deepest=8,
    price=fitted.by_library,
    coupled=(*unknowns.RULES, learned.learned_ending, learned.learned_choice, learned.learned_step),
    # To unfold a definition hides it from the theorems about it.
    trust=0.3,
    impatience=0.04,
)
"""For a goal that the theorems and the proofs in scope are likely to have the parts for."""

_OF_SHAPE = (target.witness, target.disjunct, target.ext)

BY_ALGEBRA = RuleSet(
    (*target.INTRODUCTION, *(rule for rule in closing.RULES if rule.name in algebra_costs.COSTS)),
    (
        *algebra.RULES,
        *mathlib.RULES,
        *inequalities.RULES,
        *special_functions.RULES,
        *integers.RULES,
        *limits.RULES,
        *_OF_SHAPE,
    ),
    deepest=16,
    price=algebra_costs.by_algebra,
    trust=0.5,
)
"""For a goal about numbers, where the file has Mathlib's tactics."""

"""Rules for roots, logarithms and the like, with Mathlib: what is known of them, as arithmetic."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import permutations, product

from sorryless.lean.wire import Term
from sorryless.prover.rules.rule import AMPLE, PATIENT, Move, OpenGoal, Phase, RuleList, Trait
from sorryless.prover.script.proof import Tactic, written

# By a function, theorems about its arguments. Search proves each `?_`, if `positivity` does not.
_CIRCLE = ("Real.sin_sq_add_cos_sq {0}",)
_FACTS = {
    "Real.sqrt": ("Real.sqrt_nonneg {0}", "Real.sq_sqrt (x := {0}) ?_"),
    "NNReal.sqrt": ("NNReal.sq_sqrt {0}",),
    "Real.exp": ("Real.exp_pos {0}", "Real.add_one_le_exp {0}"),
    "Real.log": ("Real.log_le_sub_one_of_pos (x := {0}) ?_",),
    "Real.sin": _CIRCLE,
    "Real.cos": _CIRCLE,
    "Real.tan": ("Real.tan_eq_sin_div_cos {0}", *_CIRCLE),
    "Real.pi": ("Real.two_le_pi", "Real.pi_le_four", "Real.pi_gt_three", "Real.pi_lt_four"),
    "Complex.I": ("Complex.I_mul_I",),
    "abs": ("abs_cases {0}",),
    "Int.floor": ("Int.floor_le {0}", "Int.lt_floor_add_one {0}"),
    "Int.ceil": ("Int.le_ceil {0}", "Int.ceil_lt_add_one {0}"),
    "Nat.floor": ("Nat.floor_le (a := {0}) ?_", "Nat.lt_floor_add_one {0}"),
    "Nat.sqrt": ("Nat.sqrt_le {0}", "Nat.lt_succ_sqrt {0}"),
    "Nat.gcd": ("Nat.gcd_dvd_left {0} {1}", "Nat.gcd_dvd_right {0} {1}"),
    "Nat.lcm": ("Nat.gcd_mul_lcm {0} {1}", "Nat.dvd_lcm_left {0} {1}", "Nat.dvd_lcm_right {0} {1}"),
    "Nat.Prime": ("Nat.Prime.two_le (p := {0})", "Nat.Prime.eq_two_or_odd (p := {0})"),
    "Equiv.invFun": ("Equiv.right_inv {0} {1}",),
}
_MOST_FACTS = 16
_MONOTONE = {"Real.exp", "Real.log", "Real.sqrt"}
_MOST_COMPARED = 3
_LOGARITHMS = {"Real.log", "Real.logb"}
_OF_PRODUCTS = (
    *("Real.logb", "Real.log_mul", "Real.log_div", "Real.log_inv", "Real.log_pow"),
    *("Real.log_rpow", "Real.log_sqrt", "Real.log_exp", "Real.log_one"),
)
_LARGEST_FACTORED = 10**9

RULES = RuleList()


@RULES.add(Phase.NORMALISE, Trait.DERIVES, Trait.IS_SLOW, when=lambda g: g.symbols & {*_FACTS})
def function_facts(goal: OpenGoal) -> Iterator[Move]:
    calls = (term for term in goal.printed.terms() if all(arg.text for arg in term.args))
    facts = dict.fromkeys(
        fact.format(*map(_typed, call.args))
        for call in calls
        for fact in _FACTS.get(call.name, ())
        if f"{{{len(call.args)}}}" not in fact and goal.theory.constant(fact.split()[0])
    )
    new = tuple(fact for fact in facts if not goal.has_derived(fact.removesuffix("?_")))
    by_signs = tuple(fact.replace("?_", "(by positivity)") for fact in new)
    plain = tuple(fact for fact in new if "?_" not in fact)
    for rank, own in enumerate(dict.fromkeys((by_signs, new, plain))):
        if own:
            yield Move(_stated(goal, own[:_MOST_FACTS]), AMPLE, rank=rank)


@RULES.add(Phase.UNSAFE, Trait.DERIVES, Trait.IS_SLOW, when=lambda g: g.symbols & _MONOTONE)
def compare_calls(goal: OpenGoal) -> Iterator[Move]:
    """Two values of a monotone function are in the order of its arguments."""
    calls = {t.text: t for t in goal.printed.terms() if t.name in _MONOTONE and t.text}
    for low, high in permutations([*calls.values()][:_MOST_COMPARED], 2):
        claims = [f"have : {low.text} {order} {high.text}" for order in "<≤"]
        if low.name == high.name and not any(goal.has_derived(claim) for claim in claims):
            for claim, ending in product(claims, ("", " <;> linarith")):
                yield Move(f"{claim} := by gcongr{ending}", AMPLE)


@RULES.add(Phase.NORMALISE, when=lambda goal: goal.symbols & _LOGARITHMS)
def logarithms_apart(goal: OpenGoal) -> Iterator[Move]:
    laws = written(goal.theory.constants(_OF_PRODUCTS))
    at = goal.location_of(_LOGARITHMS)
    yield Move(Tactic("simp (disch := positivity) only", laws, at=at), PATIENT)


@RULES.add(Phase.NORMALISE, Trait.DERIVES, when=lambda goal: "Real.log" in goal.symbols)
def logarithms_of_numerals(goal: OpenGoal) -> Iterator[Move]:
    """Each is a sum of those of its prime factors, which are positive."""
    arguments = (arg for term in goal.terms() if term.name == "Real.log" for arg in term.args)
    numbers = {int(a.name) for a in arguments if a.kind == "literal" and len(a.name) < 20}
    factored = {n: _prime_factors(n) for n in sorted(numbers) if 1 < n < _LARGEST_FACTORED}
    products = [
        f"show Real.log {n} = Real.log ({_as_product(own)}) by norm_num"
        for n, own in factored.items()
        if n not in own
    ]
    if products:
        at = goal.location_of({"Real.log"})
        laws = "Real.log_mul", "Real.log_pow"
        yield Move(Tactic("simp (disch := positivity) only", (*products, *laws), at=at), PATIENT)
    elif factored and not goal.has_derived("Real.log_pos"):
        yield Move(_stated(goal, tuple(f"Real.log_pos (x := {p}) (by norm_num)" for p in factored)))


@RULES.add(Phase.UNSAFE, Trait.IS_SLOW, when=lambda goal: "Real" in goal.symbols)
def take_logarithms(goal: OpenGoal) -> Iterator[Move]:
    """Of an equation with an unknown exponent, or of one that is to follow from logarithms."""
    if not (goal.symbols & {"HPow.hPow", "Real.log"} and goal.theory.constant("Real.log")):
        return
    for fact in goal.printed.facts:
        if fact.type.name == "Eq" and any(map(_has_unknown_exponent, fact.type.args)):
            yield Move(f"replace {fact.name} := congrArg Real.log {fact.name}")
    target = goal.printed.view.target
    has_none = all(term.name not in _LOGARITHMS for term in target.walk())
    if target.name == "Eq" and has_none and "Real.log" in goal.symbols:
        yield Move("refine Real.log_injOn_pos (Set.mem_Ioi.2 ?_) (Set.mem_Ioi.2 ?_) ?_")


def _has_unknown_exponent(side: Term) -> bool:
    if side.name in ("HMul.hMul", "HDiv.hDiv"):
        return any(map(_has_unknown_exponent, side.args))
    exponents = side.args_at([1]) if side.name == "HPow.hPow" and side.type == "Real" else []
    return any(part.kind == "local" for exponent in exponents for part in exponent.walk())


def _typed(term: Term) -> str:
    """Numerals and casts do not say their own type."""
    is_clear = "↑" not in (term.text or "") and any(part.kind == "local" for part in term.walk())
    return term.as_argument if is_clear or not term.type else f"({term.text} : {term.type})"


def _stated(goal: OpenGoal, facts: tuple[str, ...]) -> str:
    names: list[str] = []
    for fact in facts:
        names.append(goal.fresh(f"h_{fact.split()[0].rpartition('.')[2]}", names))
    return "\n".join(f"have {name} := {fact}" for name, fact in zip(names, facts, strict=True))


def _as_product(factors: Counter[int]) -> str:
    return " * ".join(f"{prime} ^ {power}".removesuffix(" ^ 1") for prime, power in factors.items())


def _prime_factors(number: int) -> Counter[int]:
    found = Counter[int]()
    for prime in range(2, math.isqrt(number) + 1):
        while number % prime == 0:
            found[prime], number = found[prime] + 1, number // prime
    return found + Counter([number] if number > 1 else [])

"""Products, quotients and powers of unknowns, which `omega` and `grind` take for mere names.

What they need is the right instances of a few theorems, at the goal's own terms.
"""

import itertools
from collections.abc import Iterator

from sorryless.prover.rules.rule import AMPLE, PATIENT, Move, OpenGoal, Phase, RuleList
from sorryless.prover.script.proof import Form, Tactic

_MOST_FACTS = 24

_Table = dict[tuple[str, str], tuple[str, ...]]

# By the operator and the type, theorems about `a` and `b` that are its two arguments.
_OF_ONE: _Table = {
    ("HMul.hMul", "Int"): (
        "@Int.mul_nonneg {a} {b}",
        "@Int.mul_pos {a} {b}",
        "@Int.mul_nonneg_of_nonpos_of_nonpos {a} {b}",
        "@Int.mul_pos_of_neg_of_neg {a} {b}",
        "@Int.mul_nonpos_of_nonneg_of_nonpos {a} {b}",
        "@Int.mul_neg_of_pos_of_neg {a} {b}",
        "@Int.mul_nonpos_of_nonpos_of_nonneg {a} {b}",
        "@Int.mul_neg_of_neg_of_pos {a} {b}",
        "@Int.mul_eq_zero {a} {b}",
    ),
    ("HMul.hMul", "Nat"): (
        "@Nat.mul_eq_zero {a} {b}",
        "@Nat.le_mul_of_pos_left {a} {b}",
        "@Nat.le_mul_of_pos_right {b} {a}",
        "@Nat.mul_le_mul_left 2 {b} {a}",
        "@Nat.mul_le_mul_right 2 {a} {b}",
    ),
    ("HDiv.hDiv", "Nat"): (
        "Nat.div_add_mod {a} {b}",
        "@Nat.mod_lt {a} {b}",
        "Nat.div_le_self {a} {b}",
        "@Nat.div_lt_self {a} {b}",
        "@Nat.div_eq_zero_iff {b} {a}",
    ),
    ("HMod.hMod", "Nat"): (
        "@Nat.mod_lt {a} {b}",
        "Nat.mod_le {a} {b}",
        "@Nat.mod_eq_of_lt {a} {b}",
        "Nat.div_add_mod {a} {b}",
    ),
    **dict.fromkeys(
        (("HDiv.hDiv", "Int"), ("HMod.hMod", "Int")),
        (
            "Int.mul_ediv_add_emod {a} {b}",
            "@Int.emod_nonneg {a} {b}",
            "@Int.emod_lt_of_pos {a} {b}",
            "@Int.ediv_nonneg {a} {b}",
        ),
    ),
    ("HPow.hPow", "Nat"): ("@Nat.pow_pos {a} {b}", "@Nat.lt_pow_self {b} {a}"),
    ("HPow.hPow", "Int"): ("@Int.pow_pos {a} {b}", "@Int.pow_nonneg {a} {b}"),
}

# The same for two terms, of which the second has the arguments `c` and `d`.
_OF_TWO: _Table = {
    ("HMul.hMul", "Nat"): ("@Nat.mul_le_mul {a} {b} {c} {d}",),
    ("HMul.hMul", "Int"): ("@Int.mul_le_mul {a} {b} {c} {d}",),
    ("HDiv.hDiv", "Nat"): ("@Nat.div_le_div {a} {c} {b} {d}",),
}
_OF_SAME_LEFT: _Table = {
    ("HMul.hMul", "Nat"): ("@Nat.mul_lt_mul_of_pos_left {b} {d} {a}",),
    ("HMul.hMul", "Int"): (
        "@Int.mul_le_mul_of_nonneg_left {b} {d} {a}",
        "@Int.mul_le_mul_of_nonpos_left {a} {d} {b}",
    ),
    ("HPow.hPow", "Nat"): ("fun h => @Nat.pow_le_pow_right {a} h {b} {d}",),
}
_OF_SAME_RIGHT: _Table = {
    ("HMul.hMul", "Nat"): ("@Nat.mul_lt_mul_of_pos_right {a} {c} {b}",),
    ("HMul.hMul", "Int"): (
        "@Int.mul_le_mul_of_nonneg_right {a} {c} {b}",
        "@Int.mul_le_mul_of_nonpos_right {c} {a} {b}",
    ),
    ("HPow.hPow", "Nat"): ("fun h => @Nat.pow_le_pow_left {a} {c} h {b}",),
}

RULES = RuleList()


@RULES.add(Phase.CLOSING)
def nonlinear(goal: OpenGoal) -> Iterator[Move]:
    if facts := tuple(dict.fromkeys(_facts(goal)))[:_MOST_FACTS]:
        for rank, head in enumerate(("grind", "omega")):
            yield Move(Tactic(head, facts, form=Form.HAVE), AMPLE, rank=rank)


@RULES.add(Phase.CLOSING)
def bounded_factors(goal: OpenGoal) -> Iterator[Move]:
    """A product lies between those of its factors' bounds, whichever signs they have."""
    comparisons = (
        t.args for f in goal.facts for t in f.type.walk() if t.name in ("LE.le", "LT.lt")
    )
    bounds = [
        (low, high) for a, b in comparisons if (low := a.as_argument) and (high := b.as_argument)
    ]
    facts: list[str] = []
    for (operator, kind), a, b in _operations(goal):
        lefts = [pair for pair in bounds if a in pair]
        rights = [pair for pair in bounds if b in pair]
        if operator == "HMul.hMul" and lefts[1:] and rights[1:]:
            ends = [high if low == a else low for low, high in lefts]
            facts += (
                t.format(a=low, c=high, b=b)
                for low, high in lefts
                for t in _OF_SAME_RIGHT[operator, kind]
            )
            facts += (
                t.format(a=end, b=low, d=high)
                for end in ends
                for low, high in rights
                for t in _OF_SAME_LEFT[operator, kind]
            )
    if facts:
        yield Move(
            Tactic("grind (splits := 40)", tuple(facts[:_MOST_FACTS]), form=Form.HAVE), PATIENT
        )


@RULES.add(Phase.CLOSING)
def halved_exponent(goal: OpenGoal) -> Iterator[Move]:
    """A power is that of the square to half the exponent, times the base if that is odd."""
    divisions = (term.args for term in goal.terms() if term.name == "HDiv.hDiv")
    halved = {args[0].as_argument for args in divisions if args[1:] and args[1].name == "2"}
    for (operator, kind), base, exponent in _operations(goal):
        if operator == "HPow.hPow" and exponent in halved:
            parity = goal.fresh("parity")
            laws = f"{parity}, {kind}.pow_add, {kind}.pow_mul, {kind}.pow_succ _ 1, {kind}.pow_one"
            lines = (
                f"have := congrArg ({base} ^ ·) (Nat.div_add_mod {exponent} 2)",
                f"rcases Nat.mod_two_eq_zero_or_one {exponent} with {parity} | {parity} <;>",
                f"  simp only [{laws}] at this <;> grind",
            )
            yield Move("\n".join(lines), AMPLE)


def _operations(goal: OpenGoal) -> list[tuple[tuple[str, str], str, str]]:
    """Each with its operator and type, and the texts of its arguments."""
    binary = (term for term in goal.terms() if len(term.args) == 2)
    found = (
        ((term.name, term.args[0].type or ""), term.args[0].as_argument, term.args[1].as_argument)
        for term in binary
        if all(arg.text for arg in term.args)
    )
    return [operation for operation in dict.fromkeys(found) if operation[0] in _OF_ONE]


def _facts(goal: OpenGoal) -> Iterator[str]:
    found = _operations(goal)
    for kind, a, b in found:
        yield from (fact.format(a=a, b=b) for fact in _OF_ONE[kind])
    for (kind, a, b), (other, c, d) in itertools.permutations(found, 2):
        table = _OF_SAME_LEFT if a == c else _OF_SAME_RIGHT if b == d else _OF_TWO
        if kind == other:
            yield from (fact.format(a=a, b=b, c=c, d=d) for fact in table.get(kind, ()))

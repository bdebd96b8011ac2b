"""Rules for whole numbers, with Mathlib: finitely many cases, residues, and induction on sums."""

from collections.abc import Iterator

from sorryless.lean.wire import Term
from sorryless.prover.rules.mathlib import ORDER, PRODUCTS
from sorryless.prover.rules.rule import AMPLE, PATIENT, Move, OpenGoal, Phase, RuleList, Trait
from sorryless.prover.script.proof import Form, Tactic

_MOST_CASES = 500
_LARGEST_MODULUS = 16
_ENDINGS = ("omega", "norm_num at *", "simp_all +decide")

# By a symbol of the goal, the equations that take its last term or factor off.
_LAST_PART = {
    "Finset.sum": ("Finset.sum_range_succ", "Finset.sum_Icc_succ_top"),
    "Finset.prod": ("Finset.prod_range_succ", "Finset.prod_Icc_succ_top"),
    "Nat.factorial": ("Nat.factorial_succ",),
}

RULES = RuleList()


@RULES.add(Phase.CLOSING)
def each_value(goal: OpenGoal) -> Iterator[Move]:
    """A variable with no stated bound is seldom larger than the numbers that constrain it."""
    limits = sorted(n for n in _literals(*(fact.type for fact in goal.facts)) if n <= _MOST_CASES)
    for rank, name in enumerate(_whole_numbers(goal)[:2]):
        is_bounded = any(_bounds(fact.type, name) for fact in goal.facts)
        if is_bounded or (limits and goal.symbols & PRODUCTS):
            start = "" if is_bounded else f"have : {name} ≤ {limits[-1]} := by nlinarith\n"
            for way, ending in enumerate(_ENDINGS[: None if is_bounded else 2]):
                text = f"{start}interval_cases {name} <;> {ending}"
                yield Move(text, PATIENT, rank=rank, way=way, is_bounded=is_bounded)


@RULES.add(Phase.CLOSING, when=lambda goal: goal.symbols & PRODUCTS)
def each_residue(goal: OpenGoal) -> Iterator[Move]:
    """A polynomial's remainder depends only on that of its variable."""
    places = {"HMod.hMod": 1, "Dvd.dvd": 0}
    terms = (term for term in goal.view.target.walk() if term.name in places)
    moduli = _literals(*(a for t in terms for a in t.args_at([places[t.name]]) if not a.args))
    q, r = goal.fresh("q"), goal.fresh("r")
    for modulus in sorted(m for m in moduli if 1 < m <= _LARGEST_MODULUS)[-1:]:
        for n in _whole_numbers(goal)[:1]:
            claim = f"∃ {q} {r}, 0 ≤ {r} ∧ {r} < {modulus} ∧ {n} = {modulus} * {q} + {r}"
            lines = (
                f"obtain ⟨{q}, {r}, _, _, rfl⟩ : {claim} :=",
                f"  ⟨{n} / {modulus}, {n} % {modulus}, by omega⟩",
                f"interval_cases {r} <;> ring_nf at * <;> omega",
            )
            yield Move("\n".join(lines), PATIENT)


@RULES.add(Phase.UNSAFE, Trait.INDUCTS, when=lambda goal: not goal.place.inductions)
def counting_up(goal: OpenGoal) -> Iterator[Move]:
    """On a number that is an exponent or the length of a sum, from the least that it may be."""
    growing = [t for t in goal.view.target.walk() if t.name in (*_LAST_PART, "HPow.hPow")]
    counts = [arg for t in growing for arg in t.args_at([int(t.name == "HPow.hPow")])]
    for name in dict.fromkeys(t.name for count in counts for t in count.walk()):
        if name in goal.variables and goal.variables[name].head == "Nat":
            lower = next((f.name for f in goal.facts if _bounds(f.type, name, below=True)), None)
            head = f"induction {name}" + (f", {lower} using Nat.le_induction" if lower else "")
            yield Move(Tactic(head, form=Form.BINDING_CASES))


@RULES.add(Phase.UNSAFE, when=lambda goal: goal.place.inductions)
def last_part(goal: OpenGoal) -> Iterator[Move]:
    for symbol, own in _LAST_PART.items():
        for lemma in goal.theory.constants(own) if symbol in goal.symbols else ():
            condition = " (by omega)" if "Icc" in lemma.name else ""
            yield Move(f"rw [{lemma.written}{condition}]", AMPLE)


def _whole_numbers(goal: OpenGoal) -> list[str]:
    present = {term.name for term in goal.terms() if term.kind == "local"}
    return [n for n, own in goal.variables.items() if own.head in ("Nat", "Int") and n in present]


def _bounds(fact: Term, name: str, *, below: bool = False) -> bool:
    """Whether it compares the variable with a numeral, from above or from below."""
    if fact.name not in ORDER or len(fact.args) != 2:
        return False
    is_reversed = fact.name.startswith("G") != below
    variable, limit = fact.args[::-1] if is_reversed else fact.args
    return (variable.name, variable.args) == (name, ()) and limit.kind == "literal"


def _literals(*terms: Term) -> set[int]:
    found = (part for term in terms for part in term.walk() if part.kind == "literal")
    return {int(literal.name) for literal in found if len(literal.name) < 9}

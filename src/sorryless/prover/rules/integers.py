"""Rules for whole numbers, with Mathlib: finitely many cases, residues, and induction."""

import math
from collections.abc import Iterable, Iterator

from sorryless.lean.wire import Hypothesis, Term
from sorryless.prover.rules.mathlib import PRODUCTS, lower_first
from sorryless.prover.rules.rule import AMPLE, PATIENT, Move, OpenGoal, Phase, RuleList, Trait
from sorryless.prover.script.proof import Form, Tactic, written
from sorryless.prover.search.theory import ORDER

_MOST_CASES = 200
_MOST_RESIDUES = 100
_LARGEST_SET = 3000
_LARGEST_MULTIPLE = 20000
_ENDINGS = ("omega", "norm_num at * <;> omega", "grind", "simp_all +decide")

# By a symbol of the goal, the equations that take its last term or factor off.
_LAST_PART = {
    "Finset.sum": ("Finset.sum_range_succ", "Finset.sum_Icc_succ_top"),
    "Finset.prod": ("Finset.prod_range_succ", "Finset.prod_Icc_succ_top"),
    "Nat.factorial": ("Nat.factorial_succ",),
    "HPow.hPow": ("pow_add", "pow_one"),
}

RULES = RuleList()


@RULES.add(Phase.CLOSING, when=lambda goal: goal.symbols & {"Nat", "Int"})
def each_value(goal: OpenGoal) -> Iterator[Move]:
    """Variables go through the values that their bounds leave, or the divisors of a number."""
    names = _whole_numbers(goal)
    stated = [n for n in names if any(_limit(fact.type, n) is not None for fact in goal.facts)]
    starts = [_by_cases(stated[:count]) for count in (1, 3) if stated]
    for name in [name for name in names if name not in stated][:3]:
        starts += _first_steps(goal, name)
    exponents = [name for name in names if _bases(goal, name) and _likely_limit(goal, name)][:2]
    if exponents:
        bounds = (_exponent_bound(goal, name) for name in exponents)
        starts.append("\n".join([*bounds, _by_cases(exponents)]))
    for rank, start in enumerate(dict.fromkeys(starts)):
        for way, ending in enumerate(_ENDINGS):
            yield Move(f"{start} <;> {ending}", 2 * PATIENT, rank=rank, way=way)


@RULES.add(Phase.UNSAFE, Trait.MAKES_CASES, when=lambda goal: not goal.place.cases)
def within_bound(goal: OpenGoal) -> Iterator[Move]:
    """What a fact says of a power of a variable is likely to bound it, by a proof of some steps."""
    for rank, name in enumerate(_whole_numbers(goal)[:2]):
        is_bounded = any(_limit(fact.type, name) for fact in goal.facts)
        if not is_bounded and (most := _likely_limit(goal, name)):
            low = f"-{most} ≤ {name} ∧ " if goal.variables[name].head == "Int" else ""
            yield Move(f"have {goal.fresh('h' + name)} : {low}{name} ≤ {most} := ?_", rank=rank)


@RULES.add(Phase.CLOSING, when=lambda goal: goal.symbols & PRODUCTS)
def each_residue(goal: OpenGoal) -> Iterator[Move]:
    """The remainder of a polynomial or of a power depends only on one of its variable."""
    places = {"HMod.hMod": 1, "Dvd.dvd": 0}
    terms = (term for term in goal.terms() if term.name in places)
    moduli = _literals(*(a for t in terms for a in t.args_at([places[t.name]]) if not a.args))
    for rank, modulus in enumerate(sorted(moduli - {0, 1}, reverse=True)[:2]):
        lines, cases, count = [], [], 1
        for name in _whole_numbers(goal):
            bases = _bases(goal, name)
            if not bases and (known := _stated_residue(goal, name, modulus)):
                q = goal.fresh(f"{name}₁")
                claim = f"∃ {q}, {name} = {modulus} * {q} + {known}"
                lines.append(f"obtain ⟨{q}, rfl⟩ : {claim} := ⟨{name} / {modulus}, by omega⟩")
                continue
            period = math.lcm(*(_order(base, modulus) for base in bases)) if bases else modulus
            q, r = goal.fresh(f"{name}₁"), goal.fresh(f"{name}₀")
            claim = f"∃ {q} {r}, 0 ≤ {r} ∧ {r} < {period} ∧ {name} = {period} * {q} + {r}"
            lines += [
                f"obtain ⟨{q}, {r}, _, _, rfl⟩ : {claim} :=",
                f"  ⟨{name} / {period}, {name} % {period}, by omega⟩",
            ]
            powers = (f"{base} ^ ({period} * {q}) % {modulus} = 1" for base in bases)
            lines += (f"have : {power} := by simp [pow_mul, Nat.pow_mod]" for power in powers)
            cases.append(f"interval_cases {r} <;> ")
            count *= period
        if lines and 0 < count <= _MOST_RESIDUES:
            lines.append(f"{''.join(cases)}ring_nf at * <;> omega")
            yield Move("\n".join(lines), 2 * PATIENT, rank=rank)


@RULES.add(Phase.UNSAFE, when=lambda goal: "Finset" in goal.symbols)
def members_in_range(goal: OpenGoal) -> Iterator[Move]:
    """A finite set that is given by what its members satisfy is computed, once they are bounded."""
    for fact in goal.facts:
        match fact.type:
            case Term(
                kind="forall",
                args=(
                    Term(name="Nat" | "Int" as kind),
                    Term(name="Iff", args=(Term(name="Membership.mem", args=(whole, _)), rest)),
                ),
            ) if goal.is_variable(whole) and (most := sum(_literals(rest))) <= _LARGEST_SET:
                within, x, hx = goal.fresh("within"), goal.fresh("x"), goal.fresh("hx")
                low = f"(-{most})" if kind == "Int" else "0"
                lines = (
                    f"suffices {within} : {whole.name} ⊆ Finset.Icc {low} {most} by",
                    f"  rw [← Finset.inter_eq_right.2 {within}, ← Finset.filter_mem_eq_inter]",
                    f"  simp only [{fact.name}]",
                    "  decide +kernel",
                    f"intro {x} {hx}",
                    f"rw [{fact.name}] at {hx}",
                    f"clear {fact.name}",
                    "rw [Finset.mem_Icc]",
                )
                yield Move("\n".join(lines), 2 * PATIENT)


@RULES.add(Phase.UNSAFE, Trait.INDUCTS, when=lambda goal: not goal.place.inductions)
def counting_up(goal: OpenGoal) -> Iterator[Move]:
    """On an exponent, an index or the length of a sum, from the least that it may be."""
    growing = [t for t in goal.view.target.walk() if t.name in _LAST_PART or t.kind == "local"]
    counts = [arg for t in growing for arg in t.args_at([int(t.name == "HPow.hPow")])]
    for name in dict.fromkeys(t.name for count in counts for t in count.walk()):
        if name in goal.variables and goal.variables[name].head == "Nat":
            below = (f.name for f in goal.facts if _limit(f.type, name, is_lower=True) is not None)
            start = next((f", {fact} using Nat.le_induction" for fact in below), "")
            yield Move(Tactic(f"induction {name}{start}", form=Form.BINDING_CASES))


@RULES.add(Phase.UNSAFE, when=lambda goal: goal.place.inductions)
def last_part(goal: OpenGoal) -> Iterator[Move]:
    present = {term.name for term in goal.view.target.walk()}
    names = (name for symbol, own in _LAST_PART.items() if symbol in present for name in own)
    if laws := written(goal.theory.constants(names)):
        yield Move(Tactic("simp (disch := omega) only", laws), AMPLE)


@RULES.add(Phase.UNSAFE, when=lambda goal: "Nat" in goal.symbols and goal.symbols & PRODUCTS)
def among_integers(goal: OpenGoal) -> Iterator[Move]:
    """There a difference is not cut off at zero, and may be squared."""
    if any(goal.variables[name].head == "Nat" for name in _whole_numbers(goal)):
        yield Move("zify at *" if goal.facts else "zify", AMPLE)


def _whole_numbers(goal: OpenGoal) -> list[str]:
    present = {term.name for term in goal.terms() if term.kind == "local"}
    return [n for n, own in goal.variables.items() if own.head in ("Nat", "Int") and n in present]


def _by_cases(names: list[str]) -> str:
    return " <;> ".join(f"interval_cases {name}" for name in names)


def _first_steps(goal: OpenGoal, name: str) -> Iterator[str]:
    """Each may leave a goal for every value of a variable that has no stated upper bound."""
    if _limit(goal.view.target, name, is_lower=True) is not None:
        yield f"by_contra! {goal.fresh('h' + name)}\n{_by_cases([name])}"
    for fact in goal.facts if goal.variables[name].head == "Nat" else ():
        if (found := _multiple(fact, name)) and 0 < found[0] <= _LARGEST_MULTIPLE:
            whole, proof = found
            count = sum(whole % divisor == 0 for divisor in range(1, whole + 1))
            member = f"Nat.mem_divisors.2 ⟨{proof}, by norm_num⟩"
            lines = (
                f"have : {name} ∈ Nat.divisors {whole} := {member}",
                "simp only [Nat.divisors_ofNat, Finset.mem_insert, Finset.mem_singleton] at this",
                f"rcases this with {' | '.join(['rfl'] * count)}",
            )
            yield "\n".join(lines)
        elif fact.type.name == "Dvd.dvd" and fact.type.args[0].name == name:
            yield f"have := Nat.le_of_dvd (by norm_num) {fact.name}\n{_by_cases([name])}"
    if not _bases(goal, name) and (most := _likely_limit(goal, name)):
        yield f"have : {name} ≤ {most} := by nlinarith\n{_by_cases([name])}"


def _multiple(fact: Hypothesis, name: str) -> tuple[int, str] | None:
    """A numeral that the fact says the variable divides, with a proof of that."""
    if len(fact.type.args) != 2 or fact.type.args[1].kind != "literal":
        return None
    left, wholes = fact.type.args[0], _literals(fact.type.args[1])
    proofs = [fact.name] if (fact.type.name, left.name, left.args) == ("Dvd.dvd", name, ()) else []
    if (fact.type.name, left.name) == ("Eq", "HMul.hMul"):
        laws = zip(left.args, ("Dvd.intro", "Dvd.intro_left"), strict=False)
        proofs = [f"{law} _ {fact.name}" for factor, law in laws if factor.name == name]
    return (min(wholes), proofs[0]) if proofs and wholes else None


def _exponent_bound(goal: OpenGoal, name: str) -> str:
    growth = [f"Nat.pow_le_pow_right (n := {base}) (by omega) h" for base in _bases(goal, name)]
    others = (other for other in _whole_numbers(goal) if other != name)
    signs = [f"Nat.one_le_pow {n} {base} (by omega)" for n in others for base in _bases(goal, n)]
    claim = f"{name} ≤ {_likely_limit(goal, name)}"
    return f"have : {claim} := by\n  by_contra! h\n  nlinarith [{', '.join(growth + signs)}]"


def _likely_limit(goal: OpenGoal, name: str) -> int | None:
    """A variable is seldom larger than the numbers in a fact about it allow its highest power."""
    limits = []
    for fact in goal.facts:
        terms = [*fact.type.walk()]
        if fact.type.name in (*ORDER, "Eq") and any(term.name == name for term in terms):
            powers = [exponent for base, exponent in _powers(terms) if base.name == name]
            largest, bases = max(_literals(fact.type), default=0), _bases(goal, name)
            if largest > 2 and not PRODUCTS.isdisjoint(term.name for term in terms):
                root = largest ** (1 / max(_literals(*powers) | {1}))
                limits.append(math.ceil(math.log(largest, min(bases)) if bases else root) + 1)
    return min((limit for limit in limits if limit <= _MOST_CASES), default=None)


def _bases(goal: OpenGoal, name: str) -> list[int]:
    """The numerals that are raised to a power with the variable in it."""
    powers = _powers(goal.terms())
    bases = (a for a, b in powers if not a.args and any(t.name == name for t in b.walk()))
    return sorted(_literals(*bases) - {0, 1})


def _powers(terms: Iterable[Term]) -> Iterator[tuple[Term, ...]]:
    return (term.args for term in terms if term.name == "HPow.hPow" and len(term.args) == 2)


def _stated_residue(goal: OpenGoal, name: str, modulus: int) -> str | None:
    wanted = ["Eq", "HMod.hMod", name, str(modulus)]
    parts = ([term.name for term in fact.type.walk()] for fact in goal.facts)
    return next((own[4] for own in parts if own[:-1] == wanted and own[4].isdecimal()), None)


def _order(base: int, modulus: int) -> int:
    """The least power that leaves one. Zero if no small one does."""
    return next((k for k in range(1, _MOST_RESIDUES + 1) if pow(base, k, modulus) == 1), 0)


def _limit(fact: Term, name: str, *, is_lower: bool = False) -> int | None:
    """The numeral with which the claim bounds the variable, from above or from below."""
    if fact.name not in ORDER or len(fact.args) != 2:
        return None
    variable, limit = lower_first(fact, is_turned=is_lower)
    is_bound = (variable.name, variable.args, limit.kind) == (name, (), "literal")
    return next(iter(_literals(limit)), None) if is_bound else None


def _literals(*terms: Term) -> set[int]:
    found = (part for term in terms for part in term.walk() if part.kind == "literal")
    return {int(literal.name) for literal in found if len(literal.name) < 12}

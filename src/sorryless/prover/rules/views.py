"""Rules that put a library's notion in the form that the goal needs."""

from collections.abc import Iterator

from sorryless.lean.wire import Term
from sorryless.prover.rules.rule import AMPLE, Move, OpenGoal, Phase, RuleList, Trait
from sorryless.prover.script.proof import Tactic, written
from sorryless.prover.search.shape import INDEXING

_OF_MEMBERS = {"List.Pairwise", "List.all", "List.any", "Array.all", "Array.any"}
_MAKERS = (
    "List.toArray",
    "List.cons",
    "Array.extract",
    "List.take",
    "List.drop",
    "HAppend.hAppend",
)
_KEEPING_INDICES = "-List.getElem!_eq_getElem?_getD"

# With `↓` a theorem applies before `simp` has rewritten the parts that it needs as they are.
_BY_INDEX = (
    *(f"↓{kind}.{test}_eq_true" for kind in ("List", "Array") for test in ("all", "any")),
    *(
        f"↓{kind}.{quantifier}_mem_iff_{quantifier}_getElem"
        for kind in ("List", "Array")
        for quantifier in ("forall", "exists")
    ),
    "↓decide_eq_true_eq",
    "List.mem_iff_getElem",
    "Array.mem_iff_getElem",
    "List.pairwise_iff_getElem",
    "List.nodup_iff_pairwise_ne",
    _KEEPING_INDICES,
)
_AS_LISTS = tuple(f"← Array.{name}_toList" for name in ("foldl", "countP", "count", "sum"))

# By a way to consume an iterator, the theorem that says it of the iterator's list.
_CONSUMERS = {
    f"Std.Iter.{name}": f"← Std.Iter.{theorem}"
    for name, theorem in (
        ("fold", "foldl_toList"),
        ("length", "length_toList_eq_length"),
        *((name, f"{name}_toList") for name in ("all", "any", "find?", "findSome?", "toArray")),
    )
}
_DISTRIBUTION = ("imp_and", "forall_and")

RULES = RuleList()


@RULES.add(Phase.NORMALISE, when=lambda goal: goal.is_indexed and not goal.is_turn)
def by_index(goal: OpenGoal) -> Iterator[Move]:
    """Where some of a goal speaks of indices, the rest is best said by indices too."""
    is_folded = goal.definition(goal.view.target) in goal.plain_definitions
    yield Move(
        Tactic("simp", (*written(goal.plain_definitions), *goal.aids, *_BY_INDEX), at="*"),
        AMPLE,
        is_due=is_folded or bool(goal.symbols & _OF_MEMBERS),
        has_members=bool(goal.reach & _OF_MEMBERS),
    )


@RULES.add(Phase.NORMALISE, when=lambda goal: goal.view.target.name == "List.Perm")
def by_count(goal: OpenGoal) -> Iterator[Move]:
    """A count is an equation, and so can be rewritten by and explored."""
    yield Move(Tactic("simp only", ("List.perm_iff_count",), at=goal.location_of(["List.Perm"])))


@RULES.add(Phase.NORMALISE, when=lambda goal: "String.length" in goal.symbols)
def text_as_list(_: OpenGoal) -> Iterator[Move]:
    yield Move("simp only [← String.length_toList] at *", AMPLE)


@RULES.add(Phase.NORMALISE, when=lambda goal: goal.reach & _CONSUMERS.keys())
def iterator_as_list(goal: OpenGoal) -> Iterator[Move]:
    """Lean's theorems say what each combinator does to an iterator's list, and little else."""
    turned = (theorem for symbol, theorem in _CONSUMERS.items() if symbol in goal.reach)
    yield Move(Tactic("simp_all", (*written(goal.plain_definitions), *turned)), AMPLE)


@RULES.add(Phase.SAFE, Trait.COMMITS, when=lambda goal: "String.mk" in goal.symbols)
def successor_name(goal: OpenGoal) -> Iterator[Move]:
    """`String.mk` is deprecated: it has no theorems, and a tactic that names it draws a warning."""
    yield Move(f"change {goal.saved.target.replace('String.mk', 'String.ofList')}", AMPLE)


@RULES.add(Phase.NORMALISE)
def prefix(goal: OpenGoal) -> Iterator[Move]:
    """A prefix that has grown by one item, or to the whole list."""
    before = {f.name: t for f in goal.facts for t in f.type.walk() if _is_prefix(t) and t.text}
    grown = (t for t in goal.view.target.walk() if _is_prefix(t) and goal.is_successor(t.args[0]))
    if term := next(grown, None):
        step = f"rw [List.take_succ_eq_append_getElem ({_bound(goal, term)})]"
        # `simp` would put the item back, and `grind` would reason about `take` without end.
        for old in sorted({t.text or "" for t in before.values() if t.args[1] == term.args[1]}):
            yield Move(f"{step}\ngeneralize {old} = {goal.fresh('done')} at *", rank=0)
        yield Move(step, rank=1)
    elif before and goal.place.is_obligation:
        lemma = f"List.take_of_length_le ({_bound(goal, next(iter(before.values())))})"
        yield Move(f"rw [{lemma}] at {' '.join(before)}", rank=0)


@RULES.add(Phase.UNSAFE, when=lambda goal: goal.place.inductions and "HPow.hPow" in goal.symbols)
def first_exponent(goal: OpenGoal) -> Iterator[Move]:
    """A recursion that divides takes a quantifier over exponents apart: zero, or a successor."""
    kinds = {
        term.name if term.kind == "constant" else term.kind for term in goal.view.target.walk()
    }
    for kind, lemma in (("Exists", "Nat.or_exists_add_one"), ("forall", "Nat.and_forall_add_one")):
        for place in ("", "(occs := [2]) ") if kind in kinds else ():
            peel = f"rw {place}[← {lemma}]"
            yield Move(f"{peel}\nsimp only [Nat.pow_succ', ← Nat.div_div_eq_div_mul]")


@RULES.add(Phase.UNSAFE, Trait.MAY_FALSIFY, when=lambda goal: goal.view.target.name == "Iff")
def same_witness(goal: OpenGoal) -> Iterator[Move]:
    if all(side.name == "Exists" for side in goal.view.target.args):
        yield Move("apply exists_congr")


@RULES.add(Phase.UNSAFE, Trait.DERIVES, when=lambda goal: goal.is_indexed)
def entry_of_equation(goal: OpenGoal) -> Iterator[Move]:
    """What is known of a whole list or array is wanted at the index that the target reads."""
    reads = (t.args[1].text for t in goal.view.target.walk() if t.name in INDEXING and t.args[1:])
    wholes = [
        f for f in goal.facts if f.type.name == "Eq" and any(s.name in _MAKERS for s in f.type.args)
    ]
    for index in filter(None, dict.fromkeys(reads)):
        steps = (f"have := congrArg (·[{index}]?) {fact.name}" for fact in wholes)
        yield from (Move(step) for step in steps if step not in goal.place.derived)


@RULES.add(Phase.CLOSING, when=lambda goal: "Nat.toDigits" in goal.symbols)
def last_digit(goal: OpenGoal) -> Iterator[Move]:
    """The digits of a number are those of its tenth, and then one more."""
    laws = "Nat.toNat_digitChar_of_lt_ten, Nat.mod_lt, Nat.div_eq_of_lt"
    for fact in goal.facts:
        term = next((t for t in fact.type.walk() if t.name == "Nat.toDigits" and t.args[1:]), None)
        if term and goal.is_variable(term.args[1]):
            step = f"rw [Nat.toDigits_eq_if (n := {term.args[1].name}) (by decide)] at {fact.name}"
            yield Move(f"{step}\nsplit at {fact.name} <;> simp_all [{laws}] <;> omega", AMPLE)


def views_for_invariants(goal: OpenGoal) -> list[str]:
    """Tactics that unfold the specification: by members, and by indices."""
    unfolded = (*written(goal.plain_definitions), *goal.aids, *_DISTRIBUTION, *_AS_LISTS)
    views = [Tactic("simp", (*unfolded, _KEEPING_INDICES))]
    if goal.is_indexed or "Array" in goal.reach:
        views.append(Tactic("simp", (*unfolded, *_BY_INDEX)))
    return list(map(str, views))


def _is_prefix(term: Term) -> bool:
    return term.name == "List.take" and len(term.args) == 2


def _bound(goal: OpenGoal, prefix: Term) -> str:
    return "by omega" if goal.is_variable(prefix.args[1]) else "by simp <;> omega"

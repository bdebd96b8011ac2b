"""Rules that put a specification, or a library's notion, in the form that the goal needs."""

from collections import Counter
from collections.abc import Iterator

from sorryless.lean.wire import Constant, Term
from sorryless.prover.rules.rule import AMPLE, PATIENT, Move, OpenGoal, Phase, RuleList, Trait
from sorryless.prover.script.proof import Tactic, written

_OF_MEMBERS = {"List.Pairwise", "List.all", "List.any", "Array.all", "Array.any"}
_KEEPING_INDICES = "-List.getElem!_eq_getElem?_getD"
_BY_INDEX = (
    "↓List.forall_mem_iff_forall_getElem",
    "↓List.exists_mem_iff_exists_getElem",
    "↓Array.forall_mem_iff_forall_getElem",
    "↓Array.exists_mem_iff_exists_getElem",
    "List.mem_iff_getElem",
    "Array.mem_iff_getElem",
    "List.pairwise_iff_getElem",
    "List.nodup_iff_pairwise_ne",
    _KEEPING_INDICES,
)
_AS_LISTS = tuple(f"← Array.{name}_toList" for name in ("foldl", "countP", "count", "sum"))
_DISTRIBUTION = ("imp_and", "forall_and")

RULES = RuleList()


@RULES.add(Phase.NORMALISE)
def by_index(goal: OpenGoal) -> Iterator[Move]:
    """Where some of a goal speaks of indices, the rest is best said by indices too."""
    if goal.is_indexed:
        plain = _plain(goal)
        tactic = Tactic("simp", (*written(plain), *goal.aids, *_BY_INDEX), at="*")
        is_folded = any(c.name == goal.view.target.name for c in plain)
        yield Move(tactic, AMPLE, is_due=is_folded or bool(goal.symbols & _OF_MEMBERS), has_members=bool(goal.reach & _OF_MEMBERS))


@RULES.add(Phase.SAFE, Trait.COMMITS, when=lambda goal: goal.place.is_obligation or goal.is_indexed)
def conjuncts(goal: OpenGoal) -> Iterator[Move]:
    if goal.view.target.name in ("And", "Iff"):
        yield Move("and_intros" if goal.view.target.name == "And" else "constructor")


@RULES.add(Phase.CLOSING)
def grind_obligation(goal: OpenGoal) -> Iterator[Move]:
    """What an invariant leaves to prove has passed tests, and is worth a longer try."""
    if goal.place.is_obligation and not goal.is_turn:
        yield Move(Tactic("grind", (*written(_plain(goal)), *goal.aids)), PATIENT // 3)


@RULES.add(Phase.CLOSING)
def grind_by_like_fact(goal: OpenGoal) -> Iterator[Move]:
    """A part of an invariant mostly follows from what it was, and the other parts only distract."""
    general = [fact for fact in goal.facts if goal.is_general(fact.type)]
    if goal.place.is_obligation and general[1:]:
        general.remove(max(general, key=lambda fact: _likeness(fact.type, goal.view.target)))
        head = f"clear {' '.join(fact.name for fact in general)}; grind"
        yield Move(Tactic(head, goal.theory.for_grind(_plain(goal)) + goal.aids), AMPLE)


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


def views_for_invariants(goal: OpenGoal) -> list[str]:
    """Tactics that unfold the specification: by members, and by indices."""
    unfolded = (*written(_plain(goal)), *goal.aids, *_DISTRIBUTION, *_AS_LISTS)
    views = [Tactic("simp", (*unfolded, _KEEPING_INDICES))]
    if goal.is_indexed or "Array" in goal.reach:
        views.append(Tactic("simp", (*unfolded, *_BY_INDEX)))
    return list(map(str, views))


def _plain(goal: OpenGoal) -> list[Constant]:
    return [c for c in goal.theory.definitions(goal.view) if not c.is_recursive]


def _is_prefix(term: Term) -> bool:
    return term.name == "List.take" and len(term.args) == 2


def _bound(goal: OpenGoal, prefix: Term) -> str:
    return "by omega" if goal.is_variable(prefix.args[1]) else "by simp <;> omega"


def _likeness(a: Term, b: Term) -> float:
    own, other = (Counter(t.name if t.kind == "constant" else t.kind for t in e.walk()) for e in (a, b))
    return (own & other).total() / (own | other).total()

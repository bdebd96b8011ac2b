"""Rules that put a specification, or a library's notion, in the form that the goal needs."""

from collections.abc import Iterator

from sorryless.lean.wire import Constant
from sorryless.prover.rules.rule import AMPLE, PATIENT, Move, OpenGoal, Phase, RuleList
from sorryless.prover.script.proof import Tactic, written

_INDEXING = {"GetElem.getElem", "GetElem?.getElem!", "GetElem?.getElem?", "Array.getD", "List.getD"}
_BY_INDEX = (
    "↓List.forall_mem_iff_forall_getElem",
    "↓List.exists_mem_iff_exists_getElem",
    "↓Array.forall_mem_iff_forall_getElem",
    "↓Array.exists_mem_iff_exists_getElem",
    "List.mem_iff_getElem",
    "Array.mem_iff_getElem",
    "List.pairwise_iff_getElem",
    "List.nodup_iff_pairwise_ne",
    "-List.getElem!_eq_getElem?_getD",
)
_AS_LISTS = tuple(f"← Array.{name}_toList" for name in ("foldl", "countP", "count", "sum"))
_DISTRIBUTION = ("imp_and", "forall_and")

RULES = RuleList()


@RULES.add(Phase.NORMALISE)
def by_index(goal: OpenGoal) -> Iterator[Move]:
    """Where some of a goal speaks of indices, the rest is best said by indices too."""
    if goal.reach & _INDEXING:
        yield Move(Tactic("simp", (*written(_plain(goal)), *goal.aids, *_BY_INDEX), at="*"), AMPLE)


@RULES.add(Phase.SAFE)
def conjuncts(goal: OpenGoal) -> Iterator[Move]:
    if goal.view.target.name == "And":
        yield Move("and_intros")


@RULES.add(Phase.CLOSING)
def grind_obligation(goal: OpenGoal) -> Iterator[Move]:
    """What an invariant leaves to prove has passed tests, and is worth a longer try."""
    if goal.place.is_obligation:
        yield Move(Tactic("grind", (*written(_plain(goal)), *goal.aids)), PATIENT // 3)


@RULES.add(Phase.SAFE)
def prefix(goal: OpenGoal) -> Iterator[Move]:
    """A prefix that has grown by one item, or to the whole list."""
    for term in goal.view.target.walk():
        if term.name == "List.take" and term.args[:1] and goal.is_successor(term.args[0]):
            yield Move("rw [List.take_succ_eq_append_getElem (by grind)]", AMPLE)
            return
    for fact in goal.facts:
        if any(term.name == "List.take" for term in fact.type.walk()):
            yield Move(f"rw [List.take_of_length_le (by grind)] at {fact.name}", AMPLE)


def views_for_invariants(goal: OpenGoal) -> list[str]:
    """Tactics that unfold the specification: into the author's words, and into indices."""
    unfolded = (*written(_plain(goal)), *_DISTRIBUTION)
    views = [Tactic("simp only", unfolded + _AS_LISTS)]
    if goal.reach & {*_INDEXING, "Array"}:
        views.append(Tactic("simp", (*unfolded, *goal.aids, *_BY_INDEX)))
    return list(map(str, views))


def _plain(goal: OpenGoal) -> list[Constant]:
    return [c for c in goal.theory.definitions(goal.view) if not c.is_recursive]

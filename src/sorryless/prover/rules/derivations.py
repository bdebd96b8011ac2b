"""Rules for inductive predicates: what follows from the facts, and witnesses that rules fix."""

from collections.abc import Iterator

from sorryless.prover.rules.rule import NORMAL, Move, OpenGoal, Phase, RuleList, Trait
from sorryless.prover.script.proof import Form, Tactic, written

_CHOICES = ("Exists", "Or")

RULES = RuleList()


@RULES.add(Phase.SAFE, Trait.COMMITS, when=lambda goal: goal.predicates and goal.place.inductions)
def settle(goal: OpenGoal) -> Iterator[Move]:
    """What needs no choice is done first and in one order, or each order would be searched."""
    for fact in goal.facts:
        if fact.type.name in ("Exists", "And"):
            yield Move(Tactic(f"cases {fact.name}", form=Form.OBTAIN))
            return
        if goal.is_naming(fact.type):
            yield Move(f"subst {fact.name}")
            return


@RULES.add(Phase.SAFE, Trait.COMMITS, when=lambda goal: goal.predicates and goal.place.inductions)
def take_apart(goal: OpenGoal) -> Iterator[Move]:
    """A choice in the target is settled by the cases of the facts, which are finitely many."""
    flat = (
        fact for fact, head in goal.inductive_facts() if head.in_project and not head.is_recursive
    )
    choices = (fact for fact in goal.facts if fact.type.name == "Or")
    if goal.view.head in _CHOICES and (fact := next(flat, None) or next(choices, None)):
        form = Form.BINDING_CASES if fact.type.name == "Or" else Form.CASES
        yield Move(Tactic(f"cases {fact.name}", form=form))


@RULES.add(
    Phase.UNSAFE,
    Trait.DERIVES,
    Trait.IS_SLOW,
    when=lambda g: g.facts and (g.predicates or g.theory.project),
)
def forward(goal: OpenGoal) -> Iterator[Move]:
    theorems = [premise.name for premise in goal.theory.project]
    for term, head in goal.theory.context.lean.derived(goal.saved, theorems):
        if (tactic := f"have := {term}") not in goal.place.derived:
            yield Move(tactic, is_choice=head in _CHOICES)


@RULES.add(Phase.UNSAFE, Trait.DERIVES, when=lambda goal: goal.view.head in _CHOICES)
def instantiate(goal: OpenGoal) -> Iterator[Move]:
    """A witness may be one that a fact promises for each value. The newest values go first."""
    for fact in goal.facts:
        if fact.type.kind == "forall" and fact.type.args[1].name == "Exists":
            sort = fact.type.args[0].name
            values = [name for name, own in goal.variables.items() if own.type.name == sort]
            start = f"have := {fact.name} "
            if not goal.has_derived(start):
                yield from (Move(start + name, rank=n) for n, name in enumerate(values[::-1]))


@RULES.add(Phase.CLOSING, when=lambda goal: goal.predicates and goal.view.head in _CHOICES)
def solve_with_unknowns(goal: OpenGoal) -> Iterator[Move]:
    """A witness is left open until a rule or a fact settles it."""
    rules = goal.theory.constants(name for p in goal.predicates for name in p.constructors)
    given = (
        "Or.inl",
        "Or.inr",
        "Exists.intro",
        *written(rules + goal.lemmas + goal.theory.project),
    )
    yield Move(Tactic("solve_by_elim", given), NORMAL)

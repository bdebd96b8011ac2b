"""Rules that work backwards from a goal's target."""

from collections.abc import Iterable, Iterator

from sorryless.lean.wire import Constant
from sorryless.prover.rules.rule import QUICK, Move, OpenGoal, Phase, RuleList, Trait
from sorryless.prover.script.proof import Form, Tactic, written
from sorryless.prover.search.shape import INDEXING, Shape

_MOST_WITNESSES = 40
_LONGEST_LITERAL = 40

INTRODUCTION, RULES = RuleList(), RuleList()
RULES.add_tactic(
    "intro", Phase.UNSAFE, Move(Tactic("intro", form=Form.INTRO)), lambda g: not g.view.head
)


@INTRODUCTION.add(Phase.SAFE, Trait.INTRODUCES, when=lambda goal: goal.view.target.is_binder)
def intros(_: OpenGoal) -> Iterator[Move]:
    yield Move(Tactic("intros", form=Form.INTRO))


@RULES.add(Phase.SAFE, Trait.COMMITS, when=lambda goal: goal.view.target.name == "Eq")
def funext(goal: OpenGoal) -> Iterator[Move]:
    """Of two functions by their bare names, as in a theorem for `csimp`, nothing else is known."""
    sides = goal.view.target.args
    if all(goal.definition(side) and not side.args and side.type is None for side in sides):
        yield Move(Tactic("funext", form=Form.INTRO), QUICK)


@RULES.add(Phase.UNSAFE)
def ext(goal: OpenGoal) -> Iterator[Move]:
    if goal.view.head == "Eq":
        sides = goal.view.target.args
        is_data = any(goal.is_constructor(s) or s.type in ("Option", "List") for s in sides)
        yield Move(Tactic("ext", form=Form.INTRO), QUICK, is_data=is_data)


@RULES.add(Phase.UNSAFE, Trait.MAY_FALSIFY)
def witness(goal: OpenGoal) -> Iterator[Move]:
    if goal.view.head == "Exists":
        is_hidden = goal.view.target.name != "Exists"
        for rank, term in enumerate(likely_witnesses(goal)):
            yield Move(f"refine ⟨{term}, ?_⟩", QUICK, rank=rank, is_hidden=is_hidden)


def likely_witnesses(goal: Shape) -> list[str]:
    terms = [term.text for term in goal.terms() if term.text and term.args]
    numbers = [name for name, h in goal.variables.items() if h.head in ("Nat", "Int")]
    literals = [t.name for t in goal.view.target.walk() if t.kind == "literal"]
    sums = [f"{a} + {b}" for i, a in enumerate(numbers) for b in ["1", *numbers[i + 1 :]]]
    differences = [f"{a} - {b}" for a in numbers for b in ["1", *numbers] if a != b]
    products = [f"{a} * {b}" for i, a in enumerate(numbers) for b in numbers[i:]]
    quotients = [f"{a} / {b}" for a in numbers for b in literals if b not in ("0", "1")]
    found = [*reversed(goal.variables), *terms, *sums, *quotients, *differences, "0", "1", "[]"]
    found += [*products, *literals, *map(str, range(2, 10))]
    values = [int(text) for text in literals if len(text) < _LONGEST_LITERAL]
    found += [str(n) for a in values for b in values if 0 < b < a for n in (a - b, a // b, a + b)]
    return list(dict.fromkeys(found))[:_MOST_WITNESSES]


@RULES.add(Phase.UNSAFE, Trait.MAY_FALSIFY)
def index_witness(goal: OpenGoal) -> Iterator[Move]:
    """An index that is asked for is likely to be one at which the goal reads the same array."""
    if goal.view.target.name != "Exists":
        return
    reads = [term.args for term in goal.terms() if term.name in INDEXING and term.args[1:]]
    wanted = next((args[0] for args in reads if args[1].kind == "bound"), None)
    indices = (args[1].text for args in reads if args[0] == wanted and args[1].text)
    for rank, index in enumerate(dict.fromkeys(indices)):
        yield Move(f"refine ⟨{index}, ?_⟩", QUICK, rank=rank)


@RULES.add(Phase.UNSAFE, Trait.MAY_FALSIFY)
def disjunct(goal: OpenGoal) -> Iterator[Move]:
    if goal.view.head == "Or":
        yield from (Move("left"), Move("right"))


@RULES.add(Phase.UNSAFE, Trait.DIVIDES)
def constructor(goal: OpenGoal) -> Iterator[Move]:
    if len(_constructors(goal)) == 1:
        yield Move("constructor")


@RULES.add(Phase.SAFE, Trait.MAY_FALSIFY)
def apply_fitting_rule(goal: OpenGoal) -> Iterator[Move]:
    """As with an inversion, few of a predicate's rules fit where it is said of a constructor."""
    if len(rules := _constructors(goal)) > 1 and _is_built(goal, rules):
        yield from (Move(f"apply {name}", QUICK) for name in written(rules))


@RULES.add(Phase.UNSAFE, Trait.MAY_FALSIFY)
def apply_rule(goal: OpenGoal) -> Iterator[Move]:
    if len(rules := _constructors(goal)) > 1:
        yield from _applied(goal, written(rules), is_built=_is_built(goal, rules))


@RULES.add(Phase.UNSAFE, Trait.MAY_FALSIFY)
def apply_project(goal: OpenGoal) -> Iterator[Move]:
    return _applied(goal, written(goal.lemmas[::-1] + goal.theory.project))


@RULES.add(Phase.CLOSING)
def apply_project_and_solve(goal: OpenGoal) -> Iterator[Move]:
    """A theorem's hypotheses may share an unknown, and must then be solved together."""
    if goal.facts:
        for name in (given := written(goal.lemmas[::-1] + goal.theory.project)):
            yield Move(Tactic(f"apply {name}; solve_by_elim*", given), QUICK // 2)


@RULES.add(Phase.UNSAFE, Trait.MAY_FALSIFY)
def apply_fact(goal: OpenGoal) -> Iterator[Move]:
    return _applied(goal, [fact.name for fact in goal.facts if fact.type.is_binder])


@RULES.add(Phase.UNSAFE, Trait.MAY_FALSIFY)
def apply_library(goal: OpenGoal) -> Iterator[Move]:
    return (Move(f"apply {name}", QUICK) for name in written(goal.theory.library))


def _constructors(goal: OpenGoal) -> list[Constant]:
    head = goal.theory.constant(goal.view.head)
    if head is None or head.name in ("Eq", "Exists", "Or"):
        return []
    return goal.theory.constants(head.constructors)


def _is_built(goal: OpenGoal, rules: list[Constant]) -> bool:
    return rules[0].in_project and any(map(goal.is_constructor, goal.view.target.args))


def _applied(goal: OpenGoal, names: Iterable[str], **features: float) -> Iterator[Move]:
    """A rule such as transitivity has a middle term that only a hypothesis can supply."""
    for name in names:
        yield Move(f"apply {name}", QUICK, has_argument=False, **features)
        for fact in goal.facts[-4:]:
            if fact.name != name:
                yield Move(f"apply {name} {fact.name}", QUICK, has_argument=True, **features)

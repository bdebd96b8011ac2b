"""For a false theorem, statements near it that no test refutes. They are guesses, and unproved."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, permutations

from sorryless.evaluate.hunt import Hunt
from sorryless.lean.wire import Goal, Hypothesis
from sorryless.prover.context import Context
from sorryless.prover.rules.rule import QUICK
from sorryless.prover.script.proof import words
from sorryless.source.site import with_holes
from sorryless.source.syntax import SyntaxNode, has_kind
from sorryless.source.text import Splice, apply_splices

_FIRST_TESTS, _TESTS = 150, 3000
# A hypothesis that only a few inputs meet makes a theorem true by leaving it little to say.
_LEAST_CASES = 12
_NUMBERS = ("Nat", "Int", "Rat")
_NOT_EMPTY = {"List": "{} ≠ []", "Array": "0 < {}.size", "String": '{} ≠ ""', "Nat": "0 < {}"}
_SIZES = {"List": "{}.length", "Array": "{}.size", "String": "{}.length"}
_ENDS = ("0", "false", "true")
_WEAKER = {"<": ("≤",), ">": ("≥",), "↔": ("→",), "=": ("≤", "≥"), "≤": ("≥",), "≥": ("≤",)}


def corrections(context: Context, predicates: Sequence[str]) -> Iterator[str]:
    """Each is the declaration up to its `:=`. `predicates` may name a forgotten invariant."""
    site = context.site
    if site.target.body is None or (claim := site.syntax(context.lean).claim) is None:
        return
    start, head = site.target.span.start, site.source.lean[: site.target.body.start]
    term = claim.last
    while has_kind(term, "forall"):
        term = term.last
    if (goal := site.statement(context.lean)) is None:
        return
    binders = context.lean.binders(goal)
    variables = _variables(context, goal, binders)
    assumed = ([_assuming(claim, term, guard, context)] for guard in _guards(variables, predicates))
    lawful = (
        [Splice(claim.span.start, claim.span.start, f"[LawfulBEq {name}] ".encode())]
        for name, role in binders.items()
        if role == "type"
    )
    for splices in chain(_slips(term), lawful, assumed, _weakenings(term)):
        if context.budget.remaining <= 0:
            return
        if passes(context, text := apply_splices(head, splices)[start:].decode().rstrip()):
            yield text


def passes(context: Context, statement: str) -> bool:
    """Whether it elaborates, many inputs meet its hypotheses, and it holds of them all."""
    lean, tester = context.lean, context.tester
    drafts = context.site.drafted(lean, with_holes([statement]))
    if len(drafts) != 1 or drafts[0].target.errors or len(drafts[0].target.holes) != 1:
        return False
    if (goal := drafts[0].statement(lean)) is None:
        return False
    formula = tester.formula(goal, context.budget.remaining, "counterexamples")
    if formula is None or not _holds(context, Hunt(tester, goal, formula), _FIRST_TESTS):
        return False
    lawless = tester.formula(goal, context.budget.remaining, "instances")
    if lawless and not _holds(context, Hunt(tester, goal, lawless), _TESTS):
        return False
    hunt = Hunt(tester, goal, formula, 1)
    least = _LEAST_CASES if hunt.clause.premises else 1
    return _holds(context, hunt, _TESTS) and hunt.tested.cases >= least


def _holds(context: Context, hunt: Hunt, tests: int) -> bool:
    found = hunt.counterexamples(tests, lambda: context.budget.remaining > 0)
    return next(found, None) is None and context.budget.remaining > 0


def _variables(context: Context, goal: Goal, binders: Mapping[str, str]) -> list[Hypothesis]:
    lean = context.lean
    opened = lean.tactic(goal, "intro " + " ".join(f"«{name}»" for name in binders), QUICK, 1).goals
    found = lean.inspect(opened[0]).hypotheses if opened else ()
    return [hypothesis for hypothesis in found if binders.get(hypothesis.name) == "data"]


def _guards(variables: Sequence[Hypothesis], predicates: Sequence[str]) -> Iterator[str]:
    """Those that rule out least come first."""
    typed = [(variable.name, variable.type.name) for variable in variables]
    yield from (f"{predicate} {name}" for predicate in predicates for name, _ in typed)
    for name, kind in typed:
        if kind in _NOT_EMPTY:
            yield _NOT_EMPTY[kind].format(name)
        elif kind in _NUMBERS:
            yield from (f"{name} ≠ 0", f"0 ≤ {name}", f"0 < {name}")
    for (one, kind), (other, other_kind) in permutations(typed, 2):
        if kind == other_kind and one < other:
            yield f"{one} ≠ {other}"
        if kind == other_kind and kind in _NUMBERS:
            yield from (f"{one} ≤ {other}", f"{one} < {other}", f"{one} ∣ {other}")
        if size := _SIZES.get(other_kind, "").format(other):
            if kind == "Nat":
                yield from (f"{one} ≤ {size}", f"{one} < {size}")
            elif kind in _SIZES and one < other:
                yield f"{_SIZES[kind].format(one)} = {size}"
            if kind not in _SIZES:
                yield from (f"{one} ∉ {other}", f"{one} ∈ {other}")
    yield from (f"{name}.Nodup" for name, kind in typed if kind == "List")


def _assuming(claim: SyntaxNode, conclusion: SyntaxNode, guard: str, context: Context) -> Splice:
    """As a binder, unless the claim has quantifiers of its own."""
    if conclusion is not claim.last:
        return Splice(conclusion.span.start, conclusion.span.start, f"{guard} → ".encode())
    name, taken = "h", words(context.site.own_text())
    while name in taken:
        name += "'"
    return Splice(claim.span.start, claim.span.start, f"({name} : {guard}) ".encode())


def _slips(term: SyntaxNode) -> Iterator[list[Splice]]:
    """Two sides that have changed places, and a number that is off by one."""
    for node in term.walk():
        if sides := node.infix("++", "-"):
            left, _, right = sides
            yield [left.replaced_by(right.text), right.replaced_by(left.text)]
        elif node.kind == "num" and node.text.isdecimal():
            near = (number for number in (int(node.text) + 1, int(node.text) - 1) if number >= 0)
            yield from ([node.replaced_by(str(number))] for number in near)


def _weakenings(term: SyntaxNode) -> Iterator[list[Splice]]:
    while implication := term.infix("→"):
        term = implication[2]
    # Everything is at least `0`, or `false`.
    if (relation := term.infix(*_WEAKER)) and {side.text for side in relation}.isdisjoint(_ENDS):
        yield from ([relation[1].replaced_by(new)] for new in _WEAKER[relation[1].text])

"""What a goal is made of, and what keeps its definitions from unfolding."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cached_property

from sorryless.lean.wire import Constant, GoalView, Hypothesis, Term
from sorryless.prover.search.theory import Theory

CONDITIONALS = ("ite", "dite", "cond")
INDEXING = ("GetElem.getElem", "GetElem?.getElem!", "GetElem?.getElem?", "Array.getD", "List.getD")
_GENERAL = ("Exists", "List.Pairwise", "List.Sublist", "List.Perm", "List.all", "Array.all")
_LOOPS = ("List.foldl", "ForIn'.forIn'", "Lean.Loop.forIn")


class Shape:
    """A goal's facts, variables and calls, and the questions that rules ask about them."""

    def __init__(self, view: GoalView, theory: Theory) -> None:
        self.facts = [h for h in view.hypotheses if h.is_proof]
        self.variables = {h.name: h for h in view.hypotheses if not h.is_proof}
        self.view = view
        self.theory = theory
        theory.constants(view.symbols)  # One request, where the questions below would make many.

    @cached_property
    def calls(self) -> list[tuple[Term, Constant]]:
        """The calls of definitions that a tactic can name, each with its definition."""
        found = {term.text: term for term in self.terms() if term.text and term.args}
        return [(call, function) for call in found.values() if (function := self.definition(call))]

    @cached_property
    def pressing(self) -> list[str]:
        """Variables in a `match`, or in a call that has some of the constructors that it needs."""
        return list(dict.fromkeys(name for term in self.terms() for name in self._half_open(term)))

    @cached_property
    def inductive_variables(self) -> list[tuple[str, Constant, dict[str, float]]]:
        """Each with its type and features. Those that keep a definition from unfolding lead."""
        target = self.view.target
        blocking = Counter(self._blockers(target) * 4)
        for left in target.args[:1]:
            blocking.update(self._blockers(left))
        for fact in self.facts:
            blocking.update(self._blockers(fact.type) * 2)
        present = [term.name for term in self.terms() if self.is_variable(term)]
        ranked = [*(name for name, _ in blocking.most_common()), *self.pressing, *present]
        return [
            (name, kind, {"rank": rank, "is_blocking": name in blocking})
            for rank, name in enumerate(dict.fromkeys(ranked))
            if (kind := self.theory.constant(self.variables[name].head))
            and kind.kind == "inductive"
        ]

    def inductive_facts(self) -> Iterator[tuple[Hypothesis, Constant]]:
        for fact in self.facts:
            head = self.theory.constant(fact.head)
            if head and head.kind == "inductive" and head.name not in ("Eq", "HEq", "Nat.le"):
                yield fact, head

    def is_blocked(self) -> bool:
        """Whether the goal is about a recursion that cannot start, with no fact to help."""
        direct = self.theory.definitions(self.view, depth=1)
        recursive = {c.name: c for c in direct if c.is_recursive}
        return not self.facts and any(
            arg.kind == "local"
            for term in self.view.target.walk()
            if term.name in recursive
            for arg in term.args_at(recursive[term.name].matched or recursive[term.name].varying)
        )

    def is_about_library(self) -> bool:
        """Whether the target has a library's recursion in it, and nothing of the project's."""
        found = self.theory.constants(
            t.name for t in self.view.target.walk() if t.kind == "constant"
        )
        is_own = any(constant.in_project for constant in found)
        return not is_own and any(c.is_recursive and c.kind == "definition" for c in found)

    def _blockers(self, part: Term) -> list[str]:
        """The variables on which a `match`, or the equations of a definition, are stuck.

        One comes three times if its call is not also waiting for another call to unfold.
        """
        names: list[str] = []
        for term in part.walk():
            stuck = list(term.args) if term.kind == "scrutinees" else []
            if function := self.definition(term):
                stuck = term.args_at(function.matched)
                if function.name.startswith("Bool."):
                    stuck = list(term.args)
            is_free = all(self.is_variable(arg) or self.is_begun(arg) for arg in stuck)
            names += [arg.name for arg in stuck if self.is_variable(arg)] * (3 if is_free else 1)
        return names

    def _half_open(self, term: Term) -> Iterator[str]:
        if term.kind == "scrutinees":
            yield from [arg.name for arg in term.args if self.is_variable(arg)][:1]
        if (function := self.definition(term)) is None:
            return
        # A library function with no equations may hand its arguments to one that has them.
        places = function.matched if function.in_project or function.matched else range(3)
        args = term.args_at(places)
        begun = [arg for arg in args if self.is_begun(arg)]
        beside = [arg.name for arg in args if self.is_variable(arg)]
        if begun and len(begun) + len(beside) == len(args):
            yield from beside
        if len(begun) == len(args):
            for rest in (part for arg in begun for part in _looked_into(function, arg)):
                if not self.is_begun(rest):
                    variables = [t.name for t in rest.walk() if self.is_variable(t)]
                    yield from (self._blockers(rest) or variables)[:1]

    @cached_property
    def is_held_by_choice(self) -> bool:
        """Whether a call in the target cannot unfold until an `if` in its argument is decided."""
        head = self.theory.constant(self.view.head)
        if head and head.in_project and head.kind == "inductive":
            return any(arg.name in CONDITIONALS for arg in self.view.target.args)
        return any(
            part.name in CONDITIONALS
            for term in self.view.target.walk()
            if (function := self.definition(term)) and function.is_recursive
            for arg in term.args_at(function.matched)
            for part in arg.walk()
        )

    def is_loop(self, term: Term) -> bool:
        if term.name == "List.foldl" and term.args[2:] and term.args[2].name == "List.take":
            return False  # It is what an invariant says of the items so far.
        function = self.definition(term)
        return term.name in _LOOPS or bool(function and function.is_loop)

    @cached_property
    def has_loop(self) -> bool:
        return any(map(self.is_loop, self.terms()))

    def is_general(self, fact: Term) -> bool:
        """Whether it speaks of many values, or is a specification that may."""
        while fact.kind == "forall" and fact.args[1].kind == "implies":
            if fact.args[1].args[0].name != "Eq":
                return True
            fact = fact.args[1].args[1]
        folded = self.definition(fact)
        if folded and folded.in_project and not {*_GENERAL, *INDEXING}.isdisjoint(folded.calls):
            return True
        return any(t.kind == "forall" or t.name in _GENERAL for t in fact.walk())

    def has_fixed_start(self) -> bool:
        """Whether a loop starts from a constant, or a copy, which induction would forget."""
        return any(
            term.name in _LOOPS
            or term.args.count(start) > 1
            or all(part.kind != "local" for part in start.walk())
            for term in filter(self.is_loop, self.terms())
            for start in (term.args if term.name in _LOOPS else self.varying(term))
        )

    def is_naming(self, fact: Term) -> bool:
        return fact.name == "Eq" and any(map(self.is_variable, fact.args))

    def is_begun(self, term: Term) -> bool:
        return self.is_successor(term) or term.kind == "literal" or self.is_constructor(term)

    def is_successor(self, term: Term) -> bool:
        return term.name == "HAdd.hAdd" and any(arg.kind == "literal" for arg in term.args[1:])

    def location_of(self, symbols: Container[str]) -> str:
        """What follows `at` to reach these symbols. Nothing if the target alone has them."""
        return self.location(lambda _, part: any(t.name in symbols for t in part.walk())) or ""

    def location(self, is_wanted: Callable[[str, Term], bool]) -> str | None:
        """The same for the parts that pass a test of their names and types. None if none does."""
        parts = {fact.name: fact.type for fact in self.facts} | {"⊢": self.view.target}
        if not (found := [name for name, part in parts.items() if is_wanted(name, part)]):
            return None
        return "" if found == ["⊢"] else " ".join(found)

    def definition(self, term: Term) -> Constant | None:
        found = self.theory.constant(term.name) if term.kind == "constant" else None
        return found if found and found.kind == "definition" else None

    def written(self, call: Term) -> str:
        found = self.definition(call)
        return found.written if found else call.name

    def is_constructor(self, term: Term) -> bool:
        found = self.theory.constant(term.name) if term.kind == "constant" else None
        return found is not None and found.kind == "constructor"

    def generalizable(self, subject: Term) -> tuple[str, ...]:
        """The variables, other than the subject's, that an induction on it may vary.

        A function is left fixed, unless some recursion or rule changes it as it goes.
        """
        terms = list(self.terms())
        used = {t.name for t in terms if t.kind == "local"} - {
            t.name for t in subject.walk() if t.kind == "local"
        }
        changing = {a.name for t in terms if t.name != "Eq" for a in self.varying(t) if not a.args}
        return tuple(
            n for n, h in self.variables.items() if n in used and (h.head or n in changing)
        )

    def varying(self, term: Term) -> list[Term]:
        """The arguments that change in a call's recursion, or the indices of a predicate."""
        head = self.theory.constant(term.name) if term.kind == "constant" else None
        return term.args_at(head.varying) if head else []

    def terms(self) -> Iterator[Term]:
        """Every subterm of the target and of the facts."""
        for part in (self.view.target, *(fact.type for fact in self.facts)):
            yield from part.walk()

    def is_variable(self, term: Term) -> bool:
        return term.kind == "local" and not term.args and term.name in self.variables

    def fresh(self, stem: str, chosen: Iterable[str] = ()) -> str:
        taken = {*chosen, *(hypothesis.name for hypothesis in self.view.hypotheses)}
        while stem in taken:
            stem += "'"
        return stem


def _looked_into(function: Constant, begun: Term) -> list[Term]:
    """The parts of an argument on which the function may want to tell more cases apart."""
    if begun.name == "HAdd.hAdd":
        return [begun.args[0]]
    if not function.matched:  # Nothing is known of its equations.
        return list(begun.args[-1:])
    return begun.args_at(at for name, at in function.matched_fields if name == begun.name)

"""What a goal is made of, and what keeps its definitions from unfolding."""

from collections.abc import Iterator

from sorryless.lean.wire import Constant, GoalView, Term
from sorryless.prover.search.theory import Theory

CONDITIONALS = ("ite", "dite", "cond")


class Shape:
    def __init__(self, view: GoalView, theory: Theory) -> None:
        self.facts = [h for h in view.hypotheses if h.is_proof]
        self.variables = {h.name: h for h in view.hypotheses if not h.is_proof}
        self._view = view
        self._theory = theory
        theory.constants(view.symbols)  # One request, where the questions below would make many.

    def blockers(self, part: Term) -> list[str]:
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

    def half_open(self, part: Term) -> Iterator[str]:
        """Variables in a `match`, or in a call that has some of the constructors that it needs."""
        for term in part.walk():
            if term.kind == "scrutinees":
                yield from [arg.name for arg in term.args if self.is_variable(arg)][:1]
            if (function := self.definition(term)) is None:
                continue
            # A library function with no equations may hand its arguments to one that has them.
            places = function.matched if function.in_project or function.matched else range(3)
            args = term.args_at(places)
            if begun := [arg for arg in args if self.is_begun(arg)]:
                beside = [arg for arg in args if self.is_variable(arg)]
                inside = [part for arg in begun for part in _looked_into(function, arg)]
                if len(begun) + len(beside) == len(args):
                    yield from (arg.name for arg in beside)
                for rest in inside if len(begun) == len(args) else ():
                    variables = [t.name for t in rest.walk() if self.is_variable(t)]
                    if not self.is_begun(rest):
                        yield from (self.blockers(rest) or variables)[:1]

    def is_held_by_choice(self) -> bool:
        """Whether a call in the target cannot unfold until an `if` in its argument is decided."""
        head = self._theory.constant(self._view.head)
        if head and head.in_project and head.kind == "inductive":
            return any(arg.name in CONDITIONALS for arg in self._view.target.args)
        return any(
            part.name in CONDITIONALS
            for term in self._view.target.walk()
            if (function := self.definition(term)) and function.is_recursive
            for arg in term.args_at(function.matched)
            for part in arg.walk()
        )

    def is_naming(self, fact: Term) -> bool:
        return fact.name == "Eq" and any(map(self.is_variable, fact.args))

    def is_begun(self, term: Term) -> bool:
        is_successor = term.name == "HAdd.hAdd" and term.args[-1].kind == "literal"
        return is_successor or term.kind == "literal" or self.is_constructor(term)

    def definition(self, term: Term) -> Constant | None:
        found = self._theory.constant(term.name) if term.kind == "constant" else None
        return found if found and found.kind == "definition" else None

    def is_constructor(self, term: Term) -> bool:
        found = self._theory.constant(term.name) if term.kind == "constant" else None
        return found is not None and found.kind == "constructor"

    def generalizable(self) -> list[str]:
        """A function is left fixed, unless some recursion or rule changes it as it goes."""
        terms = [term for part in self.parts() for term in part.walk()]
        used = {term.name for term in terms if term.kind == "local"}
        changing = {a.name for t in terms if t.name != "Eq" for a in self.varying(t) if not a.args}
        return [n for n, h in self.variables.items() if n in used and (h.head or n in changing)]

    def varying(self, term: Term) -> list[Term]:
        """The arguments that change in a call's recursion, or the indices of a predicate."""
        head = self._theory.constant(term.name) if term.kind == "constant" else None
        return term.args_at(head.varying) if head else []

    def parts(self) -> list[Term]:
        return [self._view.target, *(fact.type for fact in self.facts)]

    def is_variable(self, term: Term) -> bool:
        return term.kind == "local" and not term.args and term.name in self.variables

    def fresh(self, stem: str) -> str:
        taken = {hypothesis.name for hypothesis in self._view.hypotheses}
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

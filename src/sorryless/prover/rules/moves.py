"""Steps that turn a goal into easier ones, chosen from its structure alone."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from sorryless.lean.wire import Constant, GoalView, Hypothesis, Term
from sorryless.prover.rules.closers import AMPLE, QUICK, Move
from sorryless.prover.script.proof import Form, Tactic
from sorryless.prover.search.shape import CONDITIONALS, Shape
from sorryless.prover.search.theory import Theory


class Moves:
    """The steps for one goal. `inductions` and `cases` count those made on the way to it."""

    def __init__(self, view: GoalView, theory: Theory, inductions: int, cases: int) -> None:
        self._view = view
        self._theory = theory
        self._shape = Shape(view, theory)
        self._own = theory.lemmas(view)[::-1] + theory.project
        # A case that has shed its hypotheses is a lemma in its own right.
        self._induction_cost = 0.6 + inductions * (0.7 if self._shape.facts else 0.1)
        self._cases_cost = 0.55 if inductions else 1.1
        # Cases that a call is waiting for come early, but each may lead to the next without end.
        self._pressing_cost = 0.2 + 0.2 * max(0, cases - 1) + (0 if inductions or cases else 0.5)
        self._inversion_cost = 0.24 + 0.25 * max(0, cases - 1)

    def __iter__(self) -> Iterator[Move]:
        if self._view.target.kind in ("forall", "implies"):
            yield Move(0.05, Tactic("intros", form=Form.INTRO))
            return
        yield from self._simplify()
        yield from self._by_target()
        yield from self._by_facts()
        yield from self._split()
        yield from self._by_variables()
        yield from self._by_calls()
        yield from self._rewrite()

    def _simplify(self) -> Iterator[Move]:
        for rank, kit in enumerate(self._theory.kits(self._view)):
            cost = 0.32 + 0.25 * rank if rank else 0.11
            yield Move(cost, Tactic("simp_all", self._theory.for_simp(kit)), AMPLE)
        direct = self._theory.definitions(self._view, depth=1)
        if lemmas := self._theory.for_simp(direct):
            yield Move(0.7, Tactic("simp only", lemmas, tail=" at *" if self._shape.facts else ""))
        for definition in direct:
            if not definition.is_rewrite or definition.is_predicate or not definition.is_recursive:
                yield Move(1.2, Tactic(f"unfold {definition.written}"))
                for fact in self._shape.facts:
                    if any(term.name == definition.name for term in fact.type.walk()):
                        yield Move(1.4, Tactic(f"unfold {definition.written} at {fact.name}"))

    def _by_target(self) -> Iterator[Move]:
        head = self._theory.constant(self._view.head)
        if self._view.head is None:
            yield Move(0.4, Tactic("intro", form=Form.INTRO))
        elif self._view.head == "Eq":
            sides = self._view.target.args
            is_data = any(
                self._shape.is_constructor(s) or s.type in ("Option", "List") for s in sides
            )
            yield Move(1.8 if is_data else 0.9, Tactic("ext", form=Form.INTRO), QUICK)
            yield Move(1.8, Tactic("congr 1"), QUICK)
        elif self._view.head == "Exists":
            cost = 0.7 if self._view.target.name == "Exists" else 1.4
            for rank, witness in enumerate(self._witnesses()):
                yield Move(cost + 0.1 * rank, Tactic(f"refine ⟨{witness}, ?_⟩"), QUICK)
        elif self._view.head == "Or":
            yield Move(1.0, Tactic("left"))
            yield Move(1.0, Tactic("right"))
        elif head and head.kind == "inductive" and len(head.constructors) == 1:
            yield Move(0.5, Tactic("constructor"))
        elif head and head.kind == "inductive":
            is_built = any(map(self._shape.is_constructor, self._view.target.args))
            for rule in self._theory.constants(head.constructors):
                if is_built and head.in_project:  # As with an inversion, few rules will fit.
                    yield Move(0.2, Tactic(f"apply {rule.written}"), QUICK)
                yield from self._apply(0.4 if is_built and head.in_project else 0.9, rule.written)
        given = self._theory.names(self._own)
        for premise in self._own:
            yield from self._apply(1.0, premise.written)
            # Its hypotheses may share an unknown, and must then be solved together.
            if self._shape.facts:
                chained = Tactic(f"apply {premise.written}; solve_by_elim*", given)
                yield Move(0.8, chained, QUICK // 2, must_close=True)
        for fact in self._shape.facts:
            if fact.type.kind in ("forall", "implies"):
                yield from self._apply(1.0, fact.name)
        for premise in self._theory.library:
            yield Move(
                self._theory.library_cost(self._view), Tactic(f"apply {premise.written}"), QUICK
            )

    def _apply(self, cost: float, rule: str) -> Iterator[Move]:
        yield Move(cost, Tactic(f"apply {rule}"), QUICK)
        # A rule such as transitivity has a middle term that only a hypothesis can supply.
        for fact in self._shape.facts[-4:]:
            if fact.name != rule:
                yield Move(cost + 0.3, Tactic(f"apply {rule} {fact.name}"), QUICK)

    def _witnesses(self) -> list[str]:
        terms = [t.text for part in self._shape.parts() for t in part.walk() if t.text and t.args]
        numbers = [name for name, h in self._shape.variables.items() if h.head in ("Nat", "Int")]
        literals = [t.name for t in self._view.target.walk() if t.kind == "literal"]
        sums = [f"{a} + {b}" for i, a in enumerate(numbers) for b in ["1", *numbers[i + 1 :]]]
        differences = [f"{a} - {b}" for a in numbers for b in ["1", *numbers] if a != b]
        products = [f"{a} * {b}" for i, a in enumerate(numbers) for b in numbers[i:]]
        quotients = [f"{a} / {b}" for a in numbers for b in literals if b not in ("0", "1")]
        small = ["0", "1", "[]", *literals, *map(str, range(2, 10))]
        found = [*reversed(self._shape.variables), *terms, *sums, *quotients, *differences]
        return list(dict.fromkeys([*found, *small[:3], *products, *small]))[:40]

    def _by_facts(self) -> Iterator[Move]:
        # To open each of several facts first would only lead to one goal by many ways.
        first = next((fact for fact in self._shape.facts if fact.type.name == "Exists"), None)
        for fact in self._shape.facts:
            head = self._theory.constant(fact.head)
            if self._shape.is_naming(fact.type):
                yield Move(0.2, Tactic(f"subst {fact.name}"))
            if not head or head.kind != "inductive" or fact.head in ("Eq", "HEq", "Nat.le"):
                continue
            if len(head.constructors) == 1 and not head.has_indices:
                is_useful = any(map(self._shape.is_naming, fact.type.walk()))
                cost = 0.105 if fact is first else 0.8 if first else 0.22 if is_useful else 0.4
                yield Move(cost, Tactic(f"cases {fact.name}", form=Form.OBTAIN))
            else:
                is_inversion = any(map(self._shape.is_constructor, fact.type.args))
                cost = self._inversion_cost if is_inversion else 0.9
                yield Move(cost, Tactic(f"cases {fact.name}", form=Form.CASES))
            if head.is_recursive:
                yield from self._derivation(fact)

    def _derivation(self, fact: Hypothesis) -> Iterator[Move]:
        own = {term.name for term in fact.type.walk() if term.kind == "local"}
        others = tuple(name for name in self._shape.generalizable() if name not in own)
        tactic = Tactic(f"induction {fact.name}", generalizing=others, form=Form.CASES)
        yield Move(self._induction_cost, tactic, is_induction=True)
        # Induction needs the indices to be variables.
        fixed = [i for i in self._shape.varying(fact.type) if not self._shape.is_variable(i)]
        if namings := [self._naming(at, index) for at, index in enumerate(fixed) if index.text]:
            # `simp` would rewrite a bare constant to whatever the case has made of its variable.
            turned = [n for n, index in zip(namings, fixed, strict=False) if not index.args]
            steps = [f"generalize {', '.join(namings)} at {fact.name}"]
            steps += [f"symm at {naming.partition(' ')[0]}" for naming in turned]
            head = "; ".join([*steps, tactic.head])
            yield Move(self._induction_cost, replace(tactic, head=head), is_induction=True)

    def _naming(self, position: int, term: Term) -> str:
        name = self._shape.fresh("tuvw"[position % 4])
        return f"{self._shape.fresh('h' + name)} : {term.text} = {name}"

    def _split(self) -> Iterator[Move]:
        def can_split(part: Term) -> bool:
            return any(t.kind == "match" or t.name in CONDITIONALS for t in part.walk())

        if can_split(self._view.target):
            yield Move(0.18 if self._shape.is_held_by_choice() else 0.35, Tactic("split"))
        for fact in self._shape.facts:
            if can_split(fact.type) and fact.type.kind not in ("forall", "implies"):
                yield Move(0.7, Tactic(f"split at {fact.name}"))

    def _by_variables(self) -> Iterator[Move]:
        """Variables that keep a definition from unfolding come first."""
        blocking = Counter(self._shape.blockers(self._view.target) * 4)
        for left in self._view.target.args[:1]:
            blocking.update(self._shape.blockers(left))
        for fact in self._shape.facts:
            blocking.update(self._shape.blockers(fact.type) * 2)
        present = [t.name for t in self._view.target.walk() if self._shape.is_variable(t)]
        pressing = [name for part in self._shape.parts() for name in self._shape.half_open(part)]
        ranked = dict.fromkeys([*(name for name, _ in blocking.most_common()), *pressing, *present])
        for rank, name in enumerate(ranked):
            kind = self._theory.constant(self._shape.variables[name].head)
            if not kind or kind.kind != "inductive":
                continue
            cost = 0.15 * rank + (0 if name in blocking else 1.2)
            form = Form.CASES if kind.has_indices else Form.BINDING_CASES
            if len(kind.constructors) == 1 and not kind.is_recursive:
                if kind.in_project or kind.name == "Prod":
                    yield Move(0.5 + cost, Tactic(f"cases {name}", form=Form.OBTAIN))
                continue
            cases_cost = cost + (self._cases_cost if kind.is_recursive else 0.55)
            if name in pressing:
                cases_cost = self._pressing_cost if kind.is_recursive else 0.2
                cases_cost += 0.4 * self._shape.is_held_by_choice()
                cases_cost += 0.2 * list(dict.fromkeys(pressing)).index(name)
            yield Move(cases_cost, Tactic(f"cases {name}", form=form))
            if kind.is_recursive:
                own = {name, *(term.name for term in self._shape.variables[name].type.walk())}
                others = tuple(other for other in self._shape.generalizable() if other not in own)
                tactic = Tactic(f"induction {name}", generalizing=others, form=form)
                yield Move(self._induction_cost + cost, tactic, is_induction=True)

    def _by_calls(self) -> Iterator[Move]:
        terms = (term for part in self._shape.parts() for term in part.walk())
        calls = {t.text: t for t in terms if t.text and t.args and self._shape.definition(t)}
        for rank, (text, call) in enumerate(calls.items()):
            function = self._shape.definition(call)
            if function and function.is_recursive:
                yield from self._functional(0.1 * rank, call, function)
            elif function and function.in_project and not function.is_predicate:
                cost = 0.7 if function.matched else 1.4
                yield Move(cost + 0.1 * rank, Tactic(f"fun_cases {text}", form=Form.BINDING_CASES))
            if call.type in ("Option", "Bool", "Except", "Ordering") and function:
                tactic = Tactic(f"cases {self._shape.fresh('h')} : {text}", form=Form.BINDING_CASES)
                if call not in self._view.target.args:
                    yield Move(self._outcome_cost(call, rank), tactic)

    def _functional(self, cost: float, call: Term, function: Constant) -> Iterator[Move]:
        """Induction that follows the recursion of a function."""
        cost += self._induction_cost
        matched = call.args_at(function.matched)
        if len({arg.name for arg in matched if self._shape.is_variable(arg)}) < len(matched):
            return
        tactic = Tactic(f"fun_induction {call.text}", form=Form.BINDING_CASES)
        varying = self._shape.varying(call)
        names = [arg.name for arg in varying if self._shape.is_variable(arg)]
        if function.in_project and not function.is_rewrite:
            # Nothing else can unfold such a loop. But from a fixed start it forgets the start.
            cost += -0.3 if len(set(names)) == len(varying) else 0.5 * (not names)
        # On one argument it is much the same as structural induction, which can generalise.
        yield Move(cost + (0.4 if len(matched) == 1 else 0), tactic, is_induction=True)
        own = {term.name for term in call.walk()}
        others = tuple(name for name in self._shape.generalizable() if name not in own)
        if others and len(set(names)) == len(varying) > 1:
            head = f"induction {', '.join(names)} using {function.written}.induct"
            tactic = Tactic(head, generalizing=others, form=Form.BINDING_CASES)
            yield Move(cost - 0.05, tactic, is_induction=True)

    def _rewrite(self) -> Iterator[Move]:
        for fact in self._shape.facts:
            conclusion = fact.type
            while conclusion.kind in ("forall", "implies"):
                conclusion = conclusion.args[1]
            if conclusion.name == "Eq":
                yield Move(1.3, Tactic(f"rw [{fact.name}]"), QUICK)
                yield Move(1.3, Tactic(f"rw [← {fact.name}]"), QUICK)
        for premise in self._own:
            yield Move(0.9, Tactic(f"rw [{premise.written}]"), QUICK)
        for premise in self._theory.library:
            # Those that `simp` cannot use, such as commutativity, are the ones to use once.
            if not premise.is_rewrite:
                yield Move(1.2, Tactic(f"rw [{premise.written}]"), QUICK)
        # A call that occurs twice may be easier to reason about as any value at all.
        repeated = Counter(
            term.text
            for part in self._shape.parts()
            for term in part.walk()
            if term.text
            and (f := self._shape.definition(term))
            and f.is_recursive
            and f.in_project
            and term.type != "Bool"
        )
        for text, count in repeated.items():
            if count > 1:
                place = " at *" if self._shape.facts else ""
                yield Move(0.9, Tactic(f"generalize {text} = {self._shape.fresh('t')}{place}"))

    def _outcome_cost(self, call: Term, rank: int) -> float:
        """Cases on a call's value come soonest if a `match` or a `bind` in a fact waits for it."""

        def awaits(term: Term) -> bool:
            if term.kind == "match":
                return awaits(term.args[0])
            is_waiter = term.kind == "scrutinees" or term.name.startswith(f"{call.type}.")
            return is_waiter and term.args[:1] == (call,)

        sides = (
            side for fact in self._shape.facts if fact.type.name == "Eq" for side in fact.type.args
        )
        if any(map(awaits, sides)):
            return 0.24
        is_awaited = any(awaits(term) for part in self._shape.parts() for term in part.walk())
        return 0.1 * rank + (1.6 if call.type == "Bool" else 0.7 if is_awaited else 1.0)

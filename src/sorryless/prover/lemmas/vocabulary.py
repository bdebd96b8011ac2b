"""The symbols that conjectures are made of, and what their definitions say."""

from collections.abc import Iterable, Sequence
from functools import partial

from sorryless.evaluate.formulas import (
    BOOL,
    PROP,
    App,
    Clause,
    Term,
    Var,
    clause_of,
    closed,
    renamed,
    size,
    subterms,
    symbols_in,
    terms_of,
    variables_in,
)
from sorryless.lean import programs, wire
from sorryless.prover.context import Context

LOGIC = ("Eq", "Ne", "Iff", "And", "Or", "Not", "→", "ite", "dite", "cond", "Decidable.decide")

_MOST_DEFINITIONS = 24


class Vocabulary:
    """Makes and reads terms in the scope of one goal. It asks the worker for symbols as needed."""

    def __init__(self, context: Context, scope: wire.Goal) -> None:
        self.tester = context.tester
        self.symbols = self.tester.symbols
        self.popular = context.premises.scope.popular
        self.equations: dict[int, list[Clause]] = {}
        """For each of the project's functions that has come up."""
        self.replaced: dict[str, tuple[int, ...]] = {}
        """Functions that are proved to be a library's, with the symbols to use in their place."""
        self.settled: set[str] = set()
        """Functions that are not to be compared with the library's, or not again."""
        self._lean = context.lean
        self._scope = scope
        self._wishes: dict[programs.Wish, int | None] = {}

    def clause(self, goal: wire.Goal) -> Clause | None:
        return self.tester.clause(goal, self.tester.keep_time())

    def reach(self, symbols: Iterable[int]) -> list[int]:
        """The symbols, and those that the project's definitions lead to from them."""
        found = list(dict.fromkeys(symbols))
        for symbol in found:
            if self.is_replaced(symbol):
                more = self.replaced[self.symbols[symbol].name]
            else:
                more = symbols_in(*(e.conclusion for e in self._equations(symbol)))
            found += [other for other in more if other not in found]
        return found

    def building_blocks(self, symbols: Iterable[int]) -> tuple[int, ...]:
        """What the other side of a law about these symbols may be made of."""
        reached = [s for s in self.reach(symbols) if not self.is_replaced(s) and self._is_plain(s)]
        sorts = {sort for s in reached for sort in (self.symbols[s].result, *self.symbols[s].args)}
        wishes = [wish for sort in sorted(sorts) for wish in self._background(sort)]
        wishes += self._array_background(sorts)
        return tuple(sorted({*reached, *(s for s in self.wish_for(wishes) if s is not None)}))

    def wish_for(self, wishes: Sequence[programs.Wish]) -> list[int | None]:
        if new := [wish for wish in dict.fromkeys(wishes) if wish not in self._wishes]:
            request = partial(self._lean.symbols, self._scope, new)
            granted = self.tester.export(request, self.tester.keep_time())
            self._wishes |= zip(new, granted.found, strict=True) if granted else dict.fromkeys(new)
        return [self._wishes[wish] for wish in wishes]

    def apply(self, name: str, result: int, *args: Term) -> App | None:
        sorts = tuple(map(self.tester.sort_of, args))
        (symbol,) = self.wish_for([programs.Wish(name=name, args=sorts, result=result)])
        return None if symbol is None else App(symbol, args)

    def equation(self, left: Term, right: Term) -> Term | None:
        if self.tester.sort_of(left) != PROP:
            return self.apply("Eq", PROP, left, right)
        if self.name(right) in ("True", "False"):
            return left if self.name(right) == "True" else self.apply("Not", PROP, left)
        return self.apply("Iff", PROP, left, right)

    def sides(self, term: Term) -> tuple[Term, Term] | None:
        if isinstance(term, App) and self.name(term) in ("Eq", "Iff") and len(term.args) == 2:
            return term.args[0], term.args[1]
        return None

    def name(self, term: Term) -> str:
        return self.symbols[term.symbol].name if isinstance(term, App) else ""

    def is_own(self, symbol: int) -> bool:
        """One of the project's functions or predicates, of which no library knows anything."""
        return self.symbols[symbol].in_project and not self.symbols[symbol].is_constructor

    def own_calls(self, term: Term) -> list[App]:
        return [t for t in subterms(term) if isinstance(t, App) and self.is_own(t.symbol)]

    def is_replaced(self, symbol: int) -> bool:
        return self.symbols[symbol].name in self.replaced

    def needs_lemmas(self, term: Term) -> bool:
        """Whether the term has a recursion of the project's, or a library's loop around a body."""
        return any(map(self._is_loop, subterms(term))) or any(
            self.is_own(s) and (self.symbols[s].is_recursive or not self.equations.get(s))
            for s in self.reach(symbols_in(term))
        )

    def _is_loop(self, term: Term) -> bool:
        if not (isinstance(term, App) and self.symbols[term.symbol].is_recursive):
            return False
        bodies = (
            a for a in term.args if self.tester.sorts[self.tester.sort_of(a)].domain is not None
        )
        has_state = self.symbols[term.symbol].result in self.symbols[term.symbol].args
        return has_state and any(isinstance(body, App) for body in bodies)

    def oriented(self, clause: Clause) -> Clause:
        """An equation with the side that is better rewritten on the left."""
        if not (sides := self.sides(clause.conclusion)):
            return clause

        def complexity(term: Term) -> tuple[bool, int, int, int]:
            is_call = isinstance(term, App) and not self.symbols[term.symbol].is_constructor
            covers = set(variables_in(term)) >= set(variables_in(*sides))
            is_stuck = isinstance(term, App) and self.is_own(term.symbol)
            return is_call and covers, is_stuck, _depth(term, self), size(term)

        return _flipped(clause) if complexity(sides[1]) > complexity(sides[0]) else clause

    def key(self, clause: Clause) -> str:
        """The same for clauses that differ only in names, or in the sides of the conclusion."""

        def text(term: Term) -> str:
            if isinstance(term, Var):
                return term.name
            return f"({self.symbols[term.symbol].key} {' '.join(map(text, term.args))})"

        def keyed(version: Clause) -> str:
            order = variables_in(*terms_of(version))
            plain = renamed(version, {v: Var(str(n), v.sort) for n, v in enumerate(order)})
            shape = [len(premise.variables) for premise in plain.premises]
            return f"{shape} {' '.join(map(text, terms_of(plain)))}"

        versions = [clause, _flipped(clause)] if self.sides(clause.conclusion) else [clause]
        return min(map(keyed, versions))

    def law(self, left: Term, right: Term, *facts: Term) -> Clause | None:
        equation = self.equation(left, right)
        return None if equation is None else closed(equation, *facts)

    def _equations(self, symbol: int) -> list[Clause]:
        is_new = symbol not in self.equations and len(self.equations) < _MOST_DEFINITIONS
        if is_new and self.is_own(symbol):
            request = partial(self._lean.equations, self._scope, symbol)
            reply = self.tester.export(request, self.tester.keep_time())
            self.equations[symbol] = list(map(clause_of, reply.clauses)) if reply else []
        return self.equations.get(symbol, [])

    def _is_plain(self, symbol: int) -> bool:
        info = self.symbols[symbol]
        is_function = self.tester.sorts[info.result].domain is not None
        return bool(info.name) and info.name not in LOGIC and not is_function

    def _array_background(self, sorts: set[int]) -> list[programs.Wish]:
        """A loop over an array's indices is best described by the part that it has yet to see."""
        names = {sort: self.tester.sorts[sort].name for sort in sorted(sorts)}
        if "Array" not in names.values():
            return []
        return [
            programs.Wish(name=name, args=(number, sequence), result=sequence)
            for sequence in names
            for number in names
            if (names[number], names[sequence]) == ("Nat", "List")
            for name in ("List.drop", "List.take")
        ]

    def _background(self, sort: int) -> list[programs.Wish]:
        """Lean's own logic and arithmetic, which a law may need though the goal has none."""
        info = self.tester.sorts[sort]
        wishes: list[tuple[str, tuple[int, ...], int]] = []
        if sort == PROP:
            wishes += [("True", (), PROP), ("False", (), PROP), ("Not", (PROP,), PROP)]
            wishes += [("And", (PROP, PROP), PROP), ("Or", (PROP, PROP), PROP)]
        elif sort == BOOL:
            wishes += [("Bool.not", (BOOL,), BOOL), ("Decidable.decide", (PROP,), BOOL)]
            wishes += [("Bool.and", (BOOL, BOOL), BOOL), ("Bool.or", (BOOL, BOOL), BOOL)]
        elif info.name in ("Nat", "Int") and not info.is_opaque:
            wishes += [("0", (), sort), ("1", (), sort), ("HAdd.hAdd", (sort, sort), sort)]
            wishes += [("HMul.hMul", (sort, sort), sort), ("LE.le", (sort, sort), PROP)]
            if info.name == "Int":
                wishes.append(("HSub.hSub", (sort, sort), sort))
        elif info.name == "List":
            wishes += [("HAppend.hAppend", (sort, sort), sort)]
        if sort not in (PROP, BOOL) and info.domain is None:
            wishes.append(("Eq", (sort, sort), PROP))
        if not info.is_opaque:
            wishes += [(c.name, (), sort) for c in info.constructors if not c.fields]
        return [programs.Wish(name=name, args=args, result=result) for name, args, result in wishes]


def _flipped(clause: Clause) -> Clause:
    assert isinstance(clause.conclusion, App)
    return clause._replace(conclusion=App(clause.conclusion.symbol, clause.conclusion.args[::-1]))


def _depth(term: Term, vocabulary: Vocabulary) -> int:
    """How deeply calls are nested, constructors aside."""
    if isinstance(term, Var):
        return 0
    deepest = max((_depth(arg, vocabulary) for arg in term.args), default=0)
    return deepest + (not vocabulary.symbols[term.symbol].is_constructor)

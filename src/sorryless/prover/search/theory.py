"""What is known about the constants around a goal: its definitions and its premises."""

import copy
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sorryless.judge.demands import forbidden_axioms
from sorryless.lean.wire import Constant, Goal, GoalView, Use
from sorryless.premises.precedents import Precedent, precedents
from sorryless.premises.select import CONNECTIVES
from sorryless.prover.context import Context
from sorryless.prover.script.proof import Form, Tactic, written
from sorryless.prover.search.adaptation import Adapted, adapted
from sorryless.prover.search.helpers import Helpers
from sorryless.prover.search.runner import TacticRunner

_UNFOLDING_DEPTH = 4
_MOST_DEFINITIONS = 14
_PROJECT_PREMISES = 12
_LIBRARY_PREMISES = 12
_LIKELIEST = 48
_NEIGHBOURS = 30

# An imported definition with so many theorems about it is better left to them, as a library's is.
_WELL_KNOWN = 60

_CONNECTIVES = {*CONNECTIVES, "HEq", "Ne"}
_LOGIC = ("Not", "Ne", "ite", "dite", "cond")

ORDER = ("LE.le", "LT.lt", "GE.ge", "GT.gt")

# Tactics that only some imports provide, each with the symbols that make it worth a try.
_ARITHMETIC = ("HAdd.hAdd", "HSub.hSub", "HMul.hMul", "HDiv.hDiv", "HPow.hPow", "Neg.neg")
_PROPERTIES = (
    *("Continuous", "ContinuousOn", "ContinuousAt", "Measurable", "AEMeasurable"),
    *("Differentiable", "DifferentiableOn", "DifferentiableAt", "ContDiff"),
)
OPTIONAL_TACTICS: dict[str, tuple[str, ...]] = {
    "fun_prop": _PROPERTIES,
    "fun_prop (disch := intros; positivity)": _PROPERTIES,
    "ring": _ARITHMETIC,
    "linarith": ORDER + _ARITHMETIC,
    "positivity": (*ORDER, "Ne"),
    "norm_num": (*_ARITHMETIC, "OfNat.ofNat"),
    "abel": ("HAdd.hAdd", "HSub.hSub"),
    "group": ("Inv.inv",),
    "field_simp": ("HDiv.hDiv", "Inv.inv"),
    "field_simp <;> ring": ("HDiv.hDiv", "Inv.inv"),
    "gcongr": ORDER,
    "tauto": ("Or", "And", "Iff", "Not"),
    "nlinarith": ("HMul.hMul", "HPow.hPow"),
    "aesop": (),
}


@dataclass(frozen=True)
class Invented:
    """A proved lemma of ours. It is of use where all its `triggers` are, or may come to be."""

    constant: Constant
    triggers: frozenset[str]
    replaces: str | None = None
    """A definition that need not be unfolded any more."""


@dataclass(frozen=True)
class Fit:
    """A theorem, and the ways in which Lean has found it to fit a goal."""

    premise: Constant
    ways: frozenset[Use]

    @property
    def application(self) -> str:
        """The tactic that applies it, if it concludes the goal."""
        if "apply" in self.ways:
            return f"apply {self.premise.written}"
        return f"symm; apply {self.premise.written}" if "symm" in self.ways else ""


class Theory:
    """The definitions, premises and invented lemmas that the search for one goal can use.

    Premises are retrieved once, for that goal, and serve every goal under it.
    """

    def __init__(
        self,
        context: Context,
        runner: TacticRunner,
        goal: Goal,
        invented: list[Invented],
        helpers: Helpers | None = None,
    ) -> None:
        """`invented` may grow while the search goes on. Without `helpers` no move states one."""
        self.helpers = helpers
        self.context = context
        self.runner = runner
        self.view = runner.view
        self.goal = goal
        self.invented = invented
        self.barred: set[str] = set()
        """Theorems that a chain has named, and that the proof may not rest on."""
        self._constants: dict[str, Constant | None] = {}
        self._fits_grind = context.notebook.fits_grind
        self._retrieved: dict[frozenset[tuple[str, float]], Sequence[Constant]] = {}
        self._seen: dict[str, Constant] = {}
        self._fits: dict[str, list[Fit]] = {}
        self._learned: dict[str, Adapted] = {}
        self._asked: set[str] = set()
        self._resolved: dict[str, str] = {}
        self._consequences: dict[str, list[str]] = {}
        self._current: tuple[int, Sequence[Constant]] | None = None

    def about(self, goal: Goal) -> "Theory":
        """The theory of another goal in the same scope, with what is known of its constants."""
        other = copy.copy(self)
        other.goal, other._current = goal, None
        return other

    def without_lemmas(self) -> "Theory":
        """The theory of the same goal for a search that neither states lemmas nor is given any."""
        other = self.about(self.goal)
        other.invented, other.helpers = [], None
        return other

    @property
    def project(self) -> list[Constant]:
        return [p for p in self._premises() if p.in_project][:_PROJECT_PREMISES]

    @property
    def library(self) -> list[Constant]:
        return [p for p in self._premises() if not p.in_project][:_LIBRARY_PREMISES]

    @property
    def replaced(self) -> set[str]:
        """As written, the definitions that lemmas stand in for."""
        names = (lemma.replaces for lemma in self.invented if lemma.replaces)
        return set(written(self.constants(names)))

    @property
    def premises(self) -> list[Constant]:
        """Every theorem that has been offered to a tactic."""
        return [*self._seen.values(), *(lemma.constant for lemma in self.invented)]

    @cached_property
    def tactics(self) -> list[str]:
        return self.context.lean.known(self.goal, list(OPTIONAL_TACTICS))

    @cached_property
    def may_use_sat(self) -> bool:
        """Whether `bv_decide` is imported, and its axiom is allowed."""
        axiom = f"{self.context.site.target.name}._native.bv_decide.ax_1"
        is_allowed = not forbidden_axioms([axiom], self.context.premises.allowed.allowed_axioms)
        return is_allowed and "Std.Tactic.BVDecide" in self.context.lean.modules()

    @cached_property
    def precedents(self) -> list[Precedent]:
        return precedents(self.context.premises, self.goal, self.view(self.goal))

    def learned(self, goal: Goal) -> Adapted:
        """What the project's proofs did at the goals that are most like this one."""
        if goal.key not in self._learned:
            known, features = self.context.steps, self.context.lean.features(goal)
            neighbours = known.nearest(features, _NEIGHBOURS) if known else []
            target = self.context.site.target.label
            self._learned[goal.key] = adapted(neighbours, features, target, self)
        return self._learned[goal.key]

    def resolved(self, names: Iterable[str]) -> Mapping[str, str]:
        if new := sorted(set(names) - self._asked):
            self._asked.update(new)
            found = self.context.lean.meanings(self.goal, new)
            self._resolved.update((name, meaning.constant) for name, meaning in found.items())
        return self._resolved

    def nameable(self, constants: Iterable[str]) -> list[Constant]:
        found = self.constants(constants)
        theorems = self.context.premises.permitted(c for c in found if c.kind == "theorem")
        self._seen.update((theorem.name, theorem) for theorem in theorems)
        return theorems + [constant for constant in found if constant.kind != "theorem"]

    def refused(self, constants: Iterable[str]) -> set[str]:
        """The theorems among them that the proof may not rest on."""
        theorems = [c for c in self.constants(constants) if c.kind == "theorem"]
        permitted = self.context.premises.permitted(theorems)
        return {c.name for c in theorems} - {c.name for c in permitted}

    def fits(self, goal: Goal) -> list[Fit]:
        """The theorems that can be applied to this very goal, or rewrite it."""
        if goal.key not in self._fits:
            near = (c.name for c in self.learned(goal).cited if c.kind == "theorem")
            cited = [*near, *self._cited()]
            ways = self.context.premises.fitting(
                goal, self.to_rank_by(self.view(goal).symbols), cited
            )
            self._fits[goal.key] = [Fit(found, ways[found.name]) for found in self._usable(ways)]
        return self._fits[goal.key]

    def to_rank_by(self, symbols: Collection[str]) -> Collection[str]:
        """Ranking is slow, so a goal with no symbol of its own shares that of the whole."""
        whole = self.view(self.goal).symbols
        return whole if set(symbols).issubset(whole) else symbols

    def likeliest(self, symbols: Collection[str]) -> list[Constant]:
        """The theorems that are ranked first for these symbols, wherever they are from."""
        ranked = self.context.premises.beyond_logic(dict.fromkeys(self.to_rank_by(symbols), 1.0))
        return self._usable([entry.name for entry in ranked[:_LIKELIEST]])

    def about_rarest(self, symbols: Collection[str]) -> list[Constant]:
        return self._usable(self.context.premises.about_rarest(symbols))

    def consequences(self, goal: Goal) -> list[str]:
        """Terms such as `h.trans`. They fix unknowns that no rewriting would find."""
        view = self.view(goal)
        facts = [h for h in view.hypotheses if h.is_proof and h.type.kind == "constant"]
        heads = {fact.type.name for fact in facts} - CONNECTIVES
        if heads and goal.key not in self._consequences:
            names = self.context.premises.members(heads, self.to_rank_by(view.symbols))
            parts = (premise.name.rpartition(".") for premise in self._usable(names))
            self._consequences[goal.key] = [
                f"{h.name}.{last}" for head, _, last in parts for h in facts if h.type.name == head
            ]
        return self._consequences.get(goal.key, [])

    def cited(self, most: int) -> list[Constant]:
        """Of the first constants that the precedents name, those that a tactic may be given."""
        names = self._cited()[:most]
        return self._usable(names) + [c for c in self.constants(names) if c.kind == "definition"]

    def _cited(self) -> list[str]:
        return list(dict.fromkeys(name for found in self.precedents for name in found.cited))

    def _usable(self, names: Collection[str]) -> list[Constant]:
        if new := [name for name in names if name not in self._seen]:
            self._seen.update((p.name, p) for p in self.context.premises.usable(self.goal, new))
        return [self._seen[name] for name in names if name in self._seen]

    def lemmas(self, view: GoalView) -> list[Constant]:
        """The invented lemmas that bear on the goal, in the order in which they were proved."""
        if not self.invented:
            return []
        present = {*view.symbols, *(name for c in self.definitions(view) for name in c.calls)}
        for _ in range(2):
            found = [lemma for lemma in self.invented if lemma.triggers <= present]
            present.update(name for lemma in found for name in lemma.constant.calls)
        replaced = {lemma.replaces for lemma in found}
        found = [lemma for lemma in found if lemma.replaces or not lemma.triggers & replaced]
        return [lemma.constant for lemma in found]

    def _premises(self) -> Sequence[Constant]:
        """They are retrieved again only when a definition turns out to be a library's."""
        replaced = {lemma.replaces: lemma.constant for lemma in self.invented if lemma.replaces}
        if self._current is None or self._current[0] != len(replaced):
            view = self.view(self.goal)
            weights = dict.fromkeys(view.symbols, 1.0)
            for definition in self.definitions(view):
                hidden = self.constants(definition.calls)
                weights = {c.name: 0.5 if c.in_project else 0.2 for c in hidden} | weights
            for name in replaced.keys() & weights.keys():
                weights |= dict.fromkeys(replaced[name].calls, weights[name])
            if (key := frozenset(weights.items())) not in self._retrieved:
                self._retrieved[key] = self.context.premises.best(self.goal, weights)
                self._seen.update((premise.name, premise) for premise in self._retrieved[key])
            self._current = len(replaced), self._retrieved[key]
        return self._current[1]

    def constants(self, names: Iterable[str]) -> list[Constant]:
        wanted = list(dict.fromkeys(names))
        if new := [name for name in wanted if name not in self._constants]:
            found = {c.name: c for c in self.runner.lean.describe(self.goal, new)}
            self._constants |= {name: found.get(name) for name in new}
        return [constant for name in wanted if (constant := self._constants[name])]

    def constant(self, name: str | None) -> Constant | None:
        return next(iter(self.constants([name] if name else [])), None)

    def definitions(
        self, view: GoalView, depth: int = _UNFOLDING_DEPTH, opaque: Container[str] = ()
    ) -> list[Constant]:
        """The project's definitions that the goal reaches, nearest first."""
        found: dict[str, Constant] = {}
        rules = self.predicates(view) if depth > 1 else []
        names: Iterable[str] = [*view.symbols, *(name for rule in rules for name in rule.calls)]
        replaced = {lemma.replaces for lemma in self.invented}
        for _ in range(depth):
            layer = [c for c in self.constants(names) if _is_own(c) and c.name not in opaque]
            layer = [c for c in layer if c.name not in replaced and not self._is_well_known(c)]
            names = [name for c in layer if c.name not in found for name in c.calls]
            found |= {constant.name: constant for constant in layer}
        return list(found.values())[:_MOST_DEFINITIONS]

    def stated(self, view: GoalView) -> list[Constant]:
        """Its definitions that the project or the statement has. A library's hide only more."""
        stated = set(self.view(self.goal).symbols).difference(_LOGIC)
        found = (c for c in self.constants(view.symbols) if c.kind == "definition")
        return [c for c in found if c.in_project or c.name in stated]

    def kits(self, view: GoalView) -> list[list[Constant]]:
        """Sets of definitions and premises to hand to a tactic, the likeliest first.

        Unfolding a definition hides the very terms that a lemma about it speaks of, so the first
        kits stop at the definitions that have lemmas, and only the last unfolds everything.
        """
        everything = self.definitions(view)
        direct = self.definitions(view, depth=1)
        known = {name for premise in self.about_terms(view, everything) for name in premise.calls}
        # One that does not simplify is as likely to send `grind` round in circles.
        lemmas = [lemma for lemma in self.lemmas(view) if lemma.is_rewrite]
        shallow = {c.name for c in everything if not c.is_recursive}
        known |= {name for lemma in lemmas for name in lemma.calls} & shallow
        known -= {c.name for c in direct if not c.is_recursive and self._is_ready(c, view)}
        beneath = known - {c.name for c in direct}
        unless_recursive = known - {c.name for c in direct if c.is_recursive}
        kits = []
        # Where there is a recursion to unfold, the rest is better left to its lemmas.
        order = -1 if any(definition.is_recursive for definition in direct) else 1
        for opaque in (*(beneath, unless_recursive)[::order], ()):
            definitions = self.definitions(view, opaque=opaque)
            kit = definitions + self.about_terms(view, definitions) + lemmas
            if kit not in kits:
                kits.append(kit)
        return kits

    def _is_well_known(self, definition: Constant) -> bool:
        name, scope = definition.name, self.context.premises.scope
        return not definition.is_recursive and scope.frequencies([name])[name] >= _WELL_KNOWN

    def _is_ready(self, definition: Constant, view: GoalView) -> bool:
        """Whether the goal calls it on constructors, so that it would unfold to one case."""
        parts = (view.target, *(hypothesis.type for hypothesis in view.hypotheses))
        calls = (term for part in parts for term in part.walk() if term.name == definition.name)
        heads = (arg for call in calls for arg in call.args_at(definition.matched[:1]))
        return any(
            constant.kind == "constructor"
            for constant in self.constants(head.name for head in heads if head.kind == "constant")
        )

    def about_terms(self, view: GoalView, unfolded: list[Constant]) -> list[Constant]:
        """The project's premises that mention little that will not be in the goal."""
        present = {*view.symbols, *(name for c in unfolded for name in c.calls)}

        def fits(premise: Constant) -> bool:
            notions = {c.name for c in self.constants(premise.calls) if _is_notion(c)}
            own = notions or self.subjects(premise)
            return 2 * len(own - present) < len(own)

        return list(filter(fits, self.project))

    def functions(self, premise: Constant) -> set[str]:
        """What a theorem speaks of, types and relations aside."""
        constants = self.constants(premise.calls)
        return {c.name for c in constants if c.kind != "inductive" and not c.is_predicate}

    def subjects(self, premise: Constant) -> set[str]:
        """What a theorem speaks of, types and logic aside."""
        constants = self.constants(name for name in premise.calls if name not in _CONNECTIVES)
        return {c.name for c in constants if c.kind != "inductive" or c.is_predicate}

    def predicates(self, view: GoalView) -> list[Constant]:
        """The project's inductive predicates in the goal."""
        constants = self.constants(view.symbols)
        return [c for c in constants if c.in_project and c.kind == "inductive" and c.is_predicate]

    def for_grind(self, definitions: Iterable[Constant]) -> tuple[str, ...]:
        return self.vetted(Tactic("grind", written(definitions))).lemmas

    def vetted(self, tactic: Tactic) -> Tactic:
        """One lemma in which `grind` finds no pattern fails the whole call, so it is left out.

        So does a reducible definition, which it unfolds unasked.
        """
        if tactic.head.rpartition(" <;> ")[2] != "grind" or tactic.form is Form.HAVE:
            return tactic
        definitions = (c for c in self._constants.values() if c and c.kind == "definition")
        self._fits_grind |= {c.written: not c.is_reducible for c in definitions if c.calls}
        if new := [name for name in tactic.lemmas if name not in self._fits_grind]:
            all_fit = self._grind_takes(new)
            self._fits_grind |= {name: all_fit or self._grind_takes([name]) for name in new}
        return replace(tactic, lemmas=tuple(filter(self._fits_grind.get, tactic.lemmas)))

    def _grind_takes(self, names: list[str]) -> bool:
        probe = f"have : True := by grind only [{', '.join(names)}]"
        return self.runner.run(self.goal, probe, 5000).failure != "failed"


def _is_own(constant: Constant) -> bool:
    return constant.in_project and constant.kind == "definition"


def _is_notion(constant: Constant) -> bool:
    """A function or predicate of the project's, as opposed to a type or a constructor."""
    return _is_own(constant) or (constant.in_project and constant.is_predicate)

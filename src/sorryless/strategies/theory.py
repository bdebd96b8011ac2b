"""What is known about the constants around a goal: its definitions and its premises."""

from collections.abc import Iterable

from sorryless.lean.wire import Constant, Goal, GoalView
from sorryless.strategies.context import Context
from sorryless.strategies.runner import Runner

_UNFOLDING_DEPTH = 4
_MOST_DEFINITIONS = 14
_PROJECT_PREMISES = 10
_LIBRARY_PREMISES = 8

# Tactics that only some imports provide, each with the symbols that make it worth a try.
_ORDER = ("LE.le", "LT.lt", "GE.ge", "GT.gt")
_ARITHMETIC = ("HAdd.hAdd", "HSub.hSub", "HMul.hMul", "HDiv.hDiv", "HPow.hPow", "Neg.neg")
OPTIONAL_TACTICS: dict[str, tuple[str, ...]] = {
    "ring": _ARITHMETIC,
    "linarith": _ORDER + _ARITHMETIC,
    "positivity": (*_ORDER, "Ne"),
    "norm_num": (*_ARITHMETIC, "OfNat.ofNat"),
    "abel": ("HAdd.hAdd", "HSub.hSub"),
    "group": ("Inv.inv",),
    "field_simp": ("HDiv.hDiv", "Inv.inv"),
    "field_simp <;> ring": ("HDiv.hDiv", "Inv.inv"),
    "gcongr": _ORDER,
    "tauto": ("Or", "And", "Iff", "Not"),
    "fun_prop": ("Continuous", "Measurable", "Differentiable"),
    "nlinarith": ("HMul.hMul", "HPow.hPow"),
    "aesop": (),
}


class Theory:
    """Premises are retrieved once, for the hole's own goal, and serve every goal under it."""

    def __init__(self, context: Context, runner: Runner, goal: Goal) -> None:
        self._runner = runner
        self._goal = goal
        self._constants: dict[str, Constant | None] = {}
        self._fits_grind: dict[str, bool] = {}
        self.tactics = context.lean.known(goal, list(OPTIONAL_TACTICS))
        view = runner.view(goal)
        weights = dict.fromkeys(view.symbols, 1.0)
        for definition in self.definitions(view):
            weights = dict.fromkeys(definition.calls, 0.5) | weights
        premises = context.premises(goal, weights)
        self.project = [p for p in premises if p.in_project][:_PROJECT_PREMISES]
        self.library = [p for p in premises if not p.in_project][:_LIBRARY_PREMISES]

    def constants(self, names: Iterable[str]) -> list[Constant]:
        wanted = list(dict.fromkeys(names))
        if new := [name for name in wanted if name not in self._constants]:
            found = {c.name: c for c in self._runner.lean.describe(self._goal, new)}
            self._constants |= {name: found.get(name) for name in new}
        return [constant for name in wanted if (constant := self._constants[name])]

    def constant(self, name: str | None) -> Constant | None:
        return next(iter(self.constants([name] if name else [])), None)

    def definitions(self, view: GoalView, depth: int = _UNFOLDING_DEPTH) -> list[Constant]:
        """The project's definitions that the goal reaches, nearest first."""
        found: dict[str, Constant] = {}
        names: Iterable[str] = view.symbols
        for _ in range(depth):
            layer = [c for c in self.constants(names) if c.in_project and c.kind == "definition"]
            names = [name for c in layer if c.name not in found for name in c.calls]
            found |= {constant.name: constant for constant in layer}
        return list(found.values())[:_MOST_DEFINITIONS]

    def predicates(self, view: GoalView) -> list[Constant]:
        """The project's inductive predicates in the goal."""
        constants = self.constants(view.symbols)
        return [c for c in constants if c.in_project and c.kind == "inductive" and c.is_predicate]

    def for_simp(self, constants: Iterable[Constant]) -> tuple[str, ...]:
        return tuple(constant.written for constant in constants if constant.is_rewrite)

    def for_grind(self, constants: Iterable[Constant]) -> tuple[str, ...]:
        """One lemma in which `grind` finds no pattern fails the whole call, so each is tried."""
        names = [constant.written for constant in constants]
        if new := [name for name in names if name not in self._fits_grind]:
            all_fit = self._grind_takes(new)
            self._fits_grind |= {name: all_fit or self._grind_takes([name]) for name in new}
        return tuple(name for name in names if self._fits_grind[name])

    def _grind_takes(self, names: list[str]) -> bool:
        probe = f"have : True := by grind only [{', '.join(names)}]"
        return self._runner.run(self._goal, probe, 5000).failure != "failed"

"""Rules for a goal that the proofs above it and the theorems in scope have the parts for.

Where a rule has several kinds of move, the feature `way` numbers them in the order of its costs.
"""

from collections.abc import Iterator
from itertools import product

from sorryless.lean.wire import Constant
from sorryless.prover.rules.rule import (
    AMPLE,
    PATIENT,
    QUICK,
    Move,
    OpenGoal,
    Phase,
    RuleList,
    Trait,
)
from sorryless.prover.script.proof import Form, Tactic, for_simp, written

_FEW, _MANY = 8, 14

RULES = RuleList()


@RULES.add(Phase.CLOSING)
def precedent_proof(goal: OpenGoal) -> Iterator[Move]:
    if goal.place.depth == 0:
        for rank, precedent in enumerate(goal.theory.precedents):
            yield from (Move(script, AMPLE, rank=rank) for script in precedent.scripts)


RULES.add_tactic("patient_rfl", Phase.CLOSING, Move("rfl", QUICK))
RULES.add_tactic("patient_grind", Phase.CLOSING, Move("grind", AMPLE), lambda g: not g.place.depth)
RULES.add_tactic("infer_instance", Phase.CLOSING, Move("infer_instance", QUICK))
RULES.add_tactic("bare_simp_all", Phase.NORMALISE, Move("simp_all", AMPLE))
RULES.add_tactic("blind_ext", Phase.UNSAFE, Move(Tactic("ext", form=Form.INTRO), QUICK))
RULES.add_tactic("blind_constructor", Phase.UNSAFE, Move("constructor"))
RULES.add_tactic("blind_intro", Phase.UNSAFE, Move(Tactic("intro", form=Form.INTRO), QUICK))


@RULES.add(Phase.CLOSING)
def bare_tactic(goal: OpenGoal) -> Iterator[Move]:
    """A library has set up its own tactics, so they often need no arguments."""
    for way, name in enumerate(("simp", "grind", "aesop")):
        if name != "aesop" or name in goal.theory.tactics:
            yield Move(name, _limit(goal), way=way)


@RULES.add(Phase.CLOSING, when=lambda goal: goal.is_top and not goal.view.target.is_binder)
def bare_induction(goal: OpenGoal) -> Iterator[Move]:
    """A library's lemmas about constructors serve each case, unless something is unfolded first."""

    def tied(*names: str) -> bool:
        return any({*names} <= {t.name for t in fact.type.walk()} for fact in goal.facts)

    recursive = {name: kind for name, kind, _ in goal.inductive_variables if kind.is_recursive}
    rules = written(goal.theory.predicates(goal.view))
    theorems = written(goal.theory.about_terms(goal.view, [])[:_FEW])
    for rank, (name, kind) in enumerate([*recursive.items()][:3]):
        features = {"rank": rank, "constructors": len(kind.constructors)}
        others = tuple(n for n in goal.generalizable(goal.variables[name].type) if n != name)
        start = " ".join(("induction", name, "generalizing", *others)[: None if others else 2])
        rivals = sorted((n for n in recursive if n in others), key=lambda n: not tied(name, n))
        splits = ["", *(f" <;> cases {other}" for other in rivals[:1])]
        for way, (split, ending) in enumerate(product(splits, ("simp_all", "grind"))):
            yield Move(f"{start}{split} <;> {ending}", AMPLE, way=way, **features)
        for lemmas in filter(None, (rules, theorems)):
            yield Move(Tactic(f"{start} <;> grind", lemmas), AMPLE, way=1, **features)


@RULES.add(Phase.CLOSING, when=lambda goal: goal.is_top and not goal.view.target.is_binder)
def bare_rule_induction(goal: OpenGoal) -> Iterator[Move]:
    """Where two derivations are of one thing, each case of the first leaves few of the second."""
    derivations = [fact for fact, head in goal.inductive_facts() if head.is_recursive]
    rules = written(goal.predicates + goal.stated)
    for rank, fact in enumerate(derivations[:2]):
        start = Tactic(f"induction {fact.name}", generalizing=goal.generalizable(fact.type))
        splits = ["", *(f" <;> cases {other.name}" for other in derivations if other is not fact)]
        for way, split in enumerate(splits[:2]):
            yield Move(Tactic(f"{start}{split} <;> grind", rules), AMPLE, way=way, rank=rank)


@RULES.add(Phase.CLOSING, when=lambda goal: goal.is_top and not goal.view.target.is_binder)
def bare_function_cases(goal: OpenGoal) -> Iterator[Move]:
    """One tactic often does each branch of a function, where search would go through them all."""
    calls = [(call, f) for call, f in goal.calls if f.in_project and not f.is_predicate]
    for rank, (call, function) in enumerate(calls[:2]):
        start = f"{'fun_induction' if function.is_recursive else 'fun_cases'} {call.as_call}"
        others = written(c for c in goal.stated if c.name != function.name) + goal.aids
        for way, ending in enumerate(("grind", "simp_all")):
            yield Move(Tactic(f"{start} <;> {ending}", others), AMPLE, way=way, rank=rank)


@RULES.add(Phase.CLOSING, Trait.CHAINS)
def chain(goal: OpenGoal) -> Iterator[Move]:
    """The longer searches have finishers, of which the quick ones are for side conditions."""
    quick = ("positivity", "omega") if "positivity" in goal.theory.tactics else ("omega",)
    yield Move("chain", QUICK, way=0)
    yield Move(Tactic("chain", quick), AMPLE, way=1)
    yield Move(Tactic("chain", (*quick, "simp [*]", "grind")), _limit(goal), way=2)


@RULES.add(Phase.CLOSING, Trait.IS_SLOW, when=lambda goal: goal.facts)
def special_case(goal: OpenGoal) -> Iterator[Move]:
    """What a theorem makes of the hypotheses may simplify to the goal, as `x ^ 1` does to `x`."""
    alike = (term for term, head in goal.inferred if head == goal.view.target.name)
    yield from (Move(f"simpa using {term}", QUICK, rank=rank) for rank, term in enumerate(alike))


@RULES.add(Phase.CLOSING, Trait.IS_SLOW, when=lambda goal: goal.facts and goal.is_top)
def close_with_inferred(goal: OpenGoal) -> Iterator[Move]:
    """A theorem whose conclusion has no pattern, such as `s = t`, is found by its hypotheses."""
    if terms := tuple(term for term, _ in goal.inferred[:_MANY]):
        yield Move(Tactic("grind", terms, form=Form.HAVE), AMPLE)


@RULES.add(Phase.CLOSING, Trait.SUGGESTS, when=lambda goal: not goal.has_large_library)
def suggestion(goal: OpenGoal) -> Iterator[Move]:
    yield Move("exact?", _limit(goal), way=0)
    if goal.is_top:
        yield Move("grind? +locals +suggestions", PATIENT, way=1)
    if goal.place.depth == 0:
        yield Move("try?", PATIENT // 3, way=2)


@RULES.add(Phase.NORMALISE)
def simplify_stated(goal: OpenGoal) -> Iterator[Move]:
    if stated := goal.stated:
        yield Move(Tactic("simp_all", for_simp(stated)))


@RULES.add(Phase.UNSAFE)
def unfold_stated(goal: OpenGoal) -> Iterator[Move]:
    for rank, stated in enumerate(goal.stated):
        at = goal.location_of({stated.name})
        yield Move(Tactic("simp only", (stated.written,), at=at), rank=rank)


@RULES.add(Phase.CLOSING)
def close_with_stated(goal: OpenGoal) -> Iterator[Move]:
    if stated := written(goal.stated):
        yield Move(Tactic("grind", stated), _limit(goal), way=0, rank=0)
    for rank, name in enumerate(stated):
        yield Move(Tactic("simp_all", (name,)), way=2, rank=rank)
    if classes := written(goal.theory.constants(goal.view.classes)):
        yield Move(Tactic("grind", classes + stated), _limit(goal), way=2, rank=0)


@RULES.add(Phase.CLOSING)
def close_with_own(goal: OpenGoal) -> Iterator[Move]:
    """The project's theorems with nothing unfolded: those about the goal's terms, then any."""
    for way, own in enumerate((goal.theory.about_terms(goal.view, []), goal.theory.project)):
        if own:
            yield Move(Tactic("grind", written(own[:_FEW])), AMPLE, way=way)


@RULES.add(Phase.CLOSING, Trait.IS_SLOW, when=lambda goal: goal.is_top)
def close_with_rarest(goal: OpenGoal) -> Iterator[Move]:
    own = goal.theory.definitions(goal.view)
    if found := goal.theory.about_rarest(goal.reach):
        yield Move(Tactic("grind", written(own + found)), way=0)
        yield Move(Tactic("simp_all", for_simp(own + found)), way=1)


@RULES.add(Phase.NORMALISE, Trait.IS_SLOW)
def simplify_with_fits(goal: OpenGoal) -> Iterator[Move]:
    forward = [fit.premise for fit in goal.theory.fits(goal.saved) if fit.ways - {"backward"}]
    yield Move(Tactic("simp_all", for_simp(forward[:_FEW])))


@RULES.add(Phase.CLOSING, Trait.IS_SLOW)
def close_with_fits(goal: OpenGoal) -> Iterator[Move]:
    theory, limit = goal.theory, AMPLE if goal.place.depth else PATIENT // 2
    fitting = [fit.premise for fit in theory.fits(goal.saved)]
    cited, own = theory.cited(_MANY), theory.project[:_FEW]
    yield Move(Tactic("grind", written(fitting[:_FEW])), limit, way=0)
    yield Move(Tactic("simp_all", for_simp(cited)), AMPLE, way=1)
    yield Move(Tactic("grind", written(cited)), limit, way=1)
    yield Move(Tactic("solve_by_elim", written(own)), QUICK, way=2)
    yield Move(Tactic("grind", written(goal.stated + fitting[:_MANY] + own)), limit, way=3)


@RULES.add(Phase.UNSAFE, Trait.IS_SLOW)
def step_by_consequence(goal: OpenGoal) -> Iterator[Move]:
    own = written(constant for constant in goal.stated if constant.in_project)
    for rank, term in enumerate(goal.theory.consequences(goal.saved)[:_MANY]):
        simplified = str(Tactic("simp", (*own, term)))
        steps = f"apply {term}", f"rw [{term}]", f"rw [← {term}]", simplified, f"cases {term}"
        yield from (Move(step, way=way, rank=rank) for way, step in enumerate(steps))


@RULES.add(Phase.CLOSING, Trait.IS_SLOW)
def grind_with_consequence(goal: OpenGoal) -> Iterator[Move]:
    for rank, term in enumerate(goal.theory.consequences(goal.saved)[:_MANY]):
        yield Move(f"grind [{term}]", rank=rank)


@RULES.add(Phase.UNSAFE, Trait.IS_SLOW, Trait.MAY_FALSIFY)
def apply_fit(goal: OpenGoal) -> Iterator[Move]:
    for rank, fit in enumerate(goal.theory.fits(goal.saved)):
        if fit.application and goal.theory.subjects(fit.premise):
            features = {"rank": rank, "is_generic": _is_generic(goal, fit.premise)}
            for argument in _arguments(goal):
                yield Move(fit.application + argument, has_argument=bool(argument), **features)


@RULES.add(Phase.UNSAFE, Trait.IS_SLOW)
def rewrite_by_fit(goal: OpenGoal) -> Iterator[Move]:
    for rank, fit in enumerate(goal.theory.fits(goal.saved)):
        features = {"rank": rank, "is_generic": _is_generic(goal, fit.premise)}
        for way, (arrow, direction) in enumerate((("", "forward"), ("← ", "backward"))):
            if direction in fit.ways:
                for argument in _arguments(goal):
                    text = f"rw [{arrow}{fit.premise.written}{argument}]"
                    yield Move(text, way=way, has_argument=bool(argument), **features)


@RULES.add(Phase.CLOSING, Trait.IS_SLOW)
def close_with_one_fit(goal: OpenGoal) -> Iterator[Move]:
    for rank, fit in enumerate(goal.theory.fits(goal.saved)):
        name = fit.premise.written
        if fit.application:
            yield Move(f"{fit.application} <;> assumption", QUICK, way=0, rank=rank)
        if fit.ways & {"forward", "fact"}:
            yield Move(Tactic("simp_all", (name,)), way=1, rank=rank)
        if "backward" in fit.ways:
            yield Move(Tactic("simp_all", (f"← {name}",)), QUICK, way=2, rank=rank)
        yield Move(Tactic("grind", (name,)), way=2, rank=rank)


def _is_generic(goal: OpenGoal, premise: Constant) -> bool:
    """A theorem that shares no uncommon symbol with the target fits many, and so says little."""
    present = {term.name for term in goal.view.target.walk() if not goal.is_constructor(term)}
    shared = goal.theory.subjects(premise) & present
    return not goal.theory.context.premises.uncommon(shared)


def _limit(goal: OpenGoal) -> int:
    return PATIENT // 2 if goal.is_top else AMPLE


def _arguments(goal: OpenGoal) -> list[str]:
    """A hypothesis may settle an unknown that the goal leaves open."""
    return ["", *(f" {fact.name}" for fact in goal.facts[-3:])]

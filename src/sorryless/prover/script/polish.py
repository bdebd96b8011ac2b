"""Turning the proof that search found into one that a maintainer would merge.

Every change is tried on the saved goal and kept only if the proof still goes through, so
stopping half-way loses nothing but polish.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from sorryless.lean.wire import Constant, Goal, Outcome
from sorryless.prover.rules.rule import NORMAL, PATIENT
from sorryless.prover.script.proof import (
    STYLES,
    Form,
    Proof,
    Tactic,
    is_open_simp,
    is_robust,
    render,
    without,
    words,
)
from sorryless.prover.search.runner import OutOfTime, TacticRunner
from sorryless.prover.search.theory import Theory

_LEMMA_TAKERS = ("simp_all", "grind", "solve_by_elim")

_SHORT_LIST = 4
_APPLIED = re.compile(r"apply ([\w.']+)")
_STATED = re.compile(r"have ([\w']*) ?:= ")
_REWRITE = re.compile(r"(rw|simp only|simp_all only) \[([^\n]*)\]")

# So many steps beyond one for each case make a proof long enough to look for a shorter one.
_WORTH_COLLAPSING = 2


class Polisher:
    """Shortens the proofs that were found with one theory, and chooses their text."""

    def __init__(self, runner: TacticRunner, theory: Theory) -> None:
        self._runner = runner
        self._theory = theory
        self._premises: dict[str, Constant] = {p.written: p for p in theory.premises}

    def polish(self, proof: Proof) -> Proof:
        proof = self._collapsed(self._everywhere(proof, self._without_step))
        # Unused lemmas go first: they draw warnings, and may rest on open theorems.
        changes = [self._drop_lemmas, self._by_assumption, self._merge, self._simplest]
        changes += self._drop_facts, self._drop_generalizing, self._squeezed, self._two_in_one
        for change in changes:
            proof = self._everywhere(proof, change)
        return proof

    def trimmed(self, proof: Proof) -> Proof:
        """Without its unused lemmas. That is most of the gain, for little of the time."""
        return self._everywhere(proof, self._drop_lemmas)

    def script(self, proof: Proof) -> list[str]:
        """The neatest text of the proof that Lean accepts."""
        if not proof.children:
            return render(proof, STYLES[0])
        for style in STYLES[:-1]:
            # The saved goal's own hypotheses have their names already.
            unnamed = replace(proof, goal=proof.goal.model_copy(update={"names": ()}))
            try:
                if self._closes(proof.goal, "\n".join(render(unnamed, style)), PATIENT * 10):
                    return render(proof, style)
            except OutOfTime:
                break
        return render(proof, STYLES[-1])

    def _collapsed(self, proof: Proof) -> Proof:
        """One tactic can often do all that follows the first step that makes cases."""
        if len(proof.children) == 1:
            return replace(proof, children=(self._collapsed(proof.children[0]),))
        below = list(proof.walk())[1:]
        if len(below) < len(proof.children) + _WORTH_COLLAPSING or any(
            step.is_induction for step in below
        ):
            return proof
        lemmas = tuple(dict.fromkeys(lemma for step in below for lemma in step.tactic.lemmas))
        rules = (found[1] for step in below if (found := _APPLIED.fullmatch(step.line)))
        applied = tuple(dict.fromkeys(rules))
        endings = [Tactic("grind", lemmas)]
        if applied and not lemmas:
            endings[:0] = Tactic("solve_by_elim"), Tactic("solve_by_elim", applied)
        with suppress(OutOfTime):
            for ending in endings:
                if shorter := self._check(
                    replace(proof, then=(self._theory.vetted(ending),), children=())
                ):
                    return shorter
        return proof

    def _everywhere(self, proof: Proof, change: Callable[[Proof], Proof]) -> Proof:
        children = tuple(self._everywhere(child, change) for child in proof.children)
        proof = replace(proof, children=children)
        try:
            return change(proof)
        except OutOfTime:
            return proof

    def _without_step(self, proof: Proof) -> Proof:
        """What proves the one goal that a step leaves may prove the goal before it."""
        if len(proof.children) != 1 or (
            proof.tactic.form is Form.INTRO and proof.children[0].children
        ):
            return proof
        return replayed(self._runner, proof.children[0], proof.goal) or proof

    def _by_assumption(self, proof: Proof) -> Proof:
        """A hypothesis needs no name, and no simplifier, just to be the proof."""
        if proof.line == "simp_all" or proof.line in (f"exact {name}" for name in proof.goal.names):
            return self._check(replace(proof, tactic=Tactic("assumption"))) or proof
        return proof

    def _two_in_one(self, proof: Proof) -> Proof:
        if len(proof.children) == 1:
            (child,) = proof.children
            if proof.line.startswith("have := ") and child.line == "cases this":
                direct = replace(child.tactic, head=f"cases {proof.line.removeprefix('have := ')}")
                return self._check(replace(proof, tactic=direct, children=child.children)) or proof
            first, second = (_REWRITE.fullmatch(step.line) for step in (proof, child))
            if first and second and first[1] == second[1]:
                both = Tactic(first[1], (first[2], second[2]))
                return self._check(replace(proof, tactic=both, children=child.children)) or proof
        return proof

    def _drop_lemmas(self, proof: Proof) -> Proof:
        """Those that played no part go at once. The doubtful ones are then tried one by one."""
        last = _last(proof)
        kept, is_exact = self._played_a_part(last, proof.outcome)
        lean = self._with_last(proof, replace(last, lemmas=kept)) if kept != last.lemmas else proof
        proof = lean or proof
        doubtful = sorted(_last(proof).lemmas, key=self._is_open)
        if lean and is_exact:
            doubtful = list(filter(self._is_open, doubtful))
        for lemma in reversed(doubtful):
            try:
                proof = self._with_last(proof, without(_last(proof), lemma)) or proof
            except OutOfTime:
                break
        return proof

    def _drop_facts(self, proof: Proof) -> Proof:
        """Of several facts that one step states, those that no later step needs or names."""
        lines = proof.line.split("\n")
        stated = [found for line in lines if (found := _STATED.match(line))]
        if not proof.children or len(stated) < 2:
            return proof
        named = words("\n".join(step.line for child in proof.children for step in child.walk()))
        with suppress(OutOfTime):
            for fact in (fact for fact in stated if fact[1] not in named):
                fewer = [line for line in lines if line != fact.string]
                changed = replace(proof, tactic=Tactic("\n".join(fewer)))
                if fewer and (shorter := replayed(self._runner, changed, proof.goal)):
                    proof, lines = shorter, fewer
        return proof

    def _played_a_part(self, tactic: Tactic, outcome: Outcome) -> tuple[tuple[str, ...], bool]:
        """The lemmas that may have, and whether all of those did."""
        if used := tactic.as_used(outcome):
            return used.lemmas, True
        is_grind = tactic.head == "grind"

        def may_be_used(lemma: str) -> bool:
            if lemma in self._premises:
                return self._premises[lemma].name in outcome.used
            # `grind` leaves a definition's equations in its proof, where others leave no trace.
            return not is_grind or any(f".{lemma}." in f".{name}" for name in outcome.used)

        return tuple(filter(may_be_used, tactic.lemmas)), is_grind

    def _is_open(self, lemma: str) -> bool:
        return lemma in self._premises and bool(self._premises[lemma].waits_on)

    def _merge(self, proof: Proof) -> Proof:
        """One line for a step whose goals all fall to the same tactic, or no step at all."""
        if not proof.children or any(child.children for child in proof.children):
            return proof
        names = {name for child in proof.children for name in child.goal.names}
        for then in _shared_endings(proof):
            if names & words(" ".join(map(str, then))):
                continue
            if len(proof.children) == 1:
                lemmas = tuple(dict.fromkeys(proof.tactic.lemmas + then[-1].lemmas))
                if then[-1].head in _LEMMA_TAKERS and not proof.tactic.generalizing:
                    then = (*then[:-1], replace(then[-1], lemmas=lemmas))
                merged = self._check(replace(proof, tactic=then[0], then=then[1:], children=()))
            else:
                merged = self._check(replace(proof, then=then, children=()))
            if merged:
                return self._drop_lemmas(merged)
        return proof

    def _simplest(self, proof: Proof) -> Proof:
        """`simp` in place of `simp_all` says that the hypotheses play no part."""
        last = _last(proof)
        # An induction is not made for its hypothesis to go unused.
        ends_induction = not proof.children and (
            proof.is_induction or any(name.startswith("ih") for name in proof.goal.names)
        )
        if last.head == "simp_all" and not ends_induction:
            simpler = self._with_last(proof, replace(last, head="simp"))
            return self._drop_lemmas(simpler) if simpler else proof
        return proof

    def _squeezed(self, proof: Proof) -> Proof:
        """`simp only` in mid-proof, unless its list is long and no later step relies on it."""
        if not (proof.children and is_open_simp(proof.line) and "\n" not in proof.line):
            return proof
        may_stay = all(is_robust(step.line) for step in list(proof.walk())[1:])
        asking = re.sub(r"^\w+", r"\g<0>?", proof.line)
        for text in self._runner.suggestions(proof.goal, asking, _allowance(proof)):
            if may_stay and text.count(",") >= len(proof.tactic.lemmas) + _SHORT_LIST:
                continue
            if squeezed := self._check(replace(proof, tactic=Tactic(" ".join(text.split())))):
                return squeezed
        return proof

    def _drop_generalizing(self, proof: Proof) -> Proof:
        if len(proof.tactic.generalizing) > 1:  # Most often none is needed, and one run shows it.
            plain = replace(proof, tactic=replace(proof.tactic, generalizing=()))
            if replay := replayed(self._runner, plain, proof.goal):
                return replay
        for name in proof.tactic.generalizing:
            smaller = replace(proof, tactic=without(proof.tactic, name))
            try:
                proof = replayed(self._runner, smaller, proof.goal) or proof
            except OutOfTime:
                break
        return proof

    def _with_last(self, proof: Proof, tactic: Tactic) -> Proof | None:
        if proof.then:
            return self._check(replace(proof, then=(*proof.then[:-1], tactic)))
        return self._check(replace(proof, tactic=tactic))

    def _check(self, proof: Proof) -> Proof | None:
        """The proof, if its changed line leaves just the goals that its children prove."""
        outcome = self._runner.run(proof.goal, proof.line, _allowance(proof))
        left = [(goal.key, goal.names) for goal in outcome.goals]
        if outcome.failure or left != [(c.goal.key, c.goal.names) for c in proof.children]:
            return None
        return replace(proof, outcome=outcome)

    def _closes(self, goal: Goal, script: str, heartbeats: int) -> bool:
        return self._runner.run(goal, script, heartbeats).closes


def replayed(runner: TacticRunner, proof: Proof, goal: Goal) -> Proof | None:
    """The same tactics on another goal."""
    outcome = runner.run(goal, proof.line, _allowance(proof))
    if outcome.failure or len(outcome.goals) != len(proof.children):
        return None
    children = []
    for child, subgoal in zip(proof.children, outcome.goals, strict=True):
        if (again := replayed(runner, child, subgoal)) is None:
            return None
        children.append(again)
    return replace(proof, goal=goal, outcome=outcome, children=tuple(children))


def _last(proof: Proof) -> Tactic:
    return proof.then[-1] if proof.then else proof.tactic


def _allowance(proof: Proof) -> int:
    """A shorter proof is no gain if it is much slower."""
    return 2 * proof.outcome.heartbeats + NORMAL * max(1, len(proof.outcome.goals))


def _shared_endings(proof: Proof) -> Iterator[tuple[Tactic, ...]]:
    """Ways to finish every goal of a step alike, made from how each was finished."""
    endings = [(child.tactic, *child.then) for child in proof.children]
    lemmas = tuple(dict.fromkeys(lemma for ending in endings for lemma in ending[-1].lemmas))
    # The longest ending is that of the hardest case, and so the likeliest to do for all.
    by_strength = sorted(endings, key=lambda ending: (len(ending), ending[-1].head == "grind"))
    for ending in list(dict.fromkeys(by_strength[::-1]))[:2]:
        takes_lemmas = ending[-1].head in _LEMMA_TAKERS
        yield (*ending[:-1], replace(ending[-1], lemmas=lemmas)) if takes_lemmas else ending

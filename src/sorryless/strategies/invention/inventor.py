"""Proving a goal together with the lemmas that its stuck cases suggest."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sorryless.lean.connection import WorkerRefused
from sorryless.lean.wire import Constant, Goal
from sorryless.strategies.closers import NORMAL, QUICK
from sorryless.strategies.context import Context
from sorryless.strategies.invention.agenda import Need, Problem, Study, Task, next_task
from sorryless.strategies.invention.conjecturing import Conjecturer
from sorryless.strategies.invention.exploration import FAR, NEAR, Reach
from sorryless.strategies.invention.naming import lemma_names, with_readable_variables
from sorryless.strategies.invention.vocabulary import Vocabulary
from sorryless.strategies.polish import replayed
from sorryless.strategies.runner import Runner
from sorryless.strategies.script import Proof, Tactic, words
from sorryless.strategies.search import Node, Search
from sorryless.strategies.theory import Invented, Theory
from sorryless.testing.formulas import Clause, symbols_in, terms_of, to_wire

# A lemma that has not fallen in this many seconds must show that it would be of use.
_ASSESSED_AFTER = 0.6
_FAR_OUTLAY = 2.0


class Inventor:
    def __init__(self, context: Context, runner: Runner, scope: Goal) -> None:
        """`scope` is a goal that sees what a lemma above the target would."""
        self.lemmas: dict[str, Problem] = {}
        """By name, every conjecture that Lean has seen."""
        self._context = context
        self._runner = runner
        self._scope = scope
        self._vocabulary = Vocabulary(context.lean, context.tester, scope)
        self._conjecturer = Conjecturer(self._vocabulary, context.notebook.refuted)
        self._invented: list[Invented] = []
        self._by_key: dict[str, Problem] = {}
        self._tasks: list[Task] = []
        self._root = Problem()
        self._words = words(context.site.source.text)
        if clause := self._vocabulary.clause(scope):
            self._by_key[self._vocabulary.key(clause)] = Problem(is_over=True)

    def begin(self, goal: Goal) -> Search:
        """Makes the goal the one that `finish` works on. Lemmas for earlier ones stay known."""
        self._root.weight = 0.0
        self._root = root = Problem(goal=goal)
        root.search = Search(
            self._runner, Theory(self._context, self._runner, goal, self._invented), goal
        )
        if clause := self._vocabulary.clause(goal):
            self._by_key.setdefault(self._vocabulary.key(clause), Problem(is_over=True))
            self._tasks.append(Study([Need(root, None, 1.0)], 0.0, steps=self._compare(clause)))
        return root.search

    def finish(self) -> Proof | None:
        """Raises `OutOfTime`."""
        while self._root.proof is None and (task := next_task(self._root, self._tasks)):
            before = self._runner.remaining()
            if isinstance(task, Study):
                task.is_over = next(task.steps, True) is True
            elif isinstance(task, Problem):
                self._work_on(task)
            task.spent += before - self._context.budget.remaining + self._runner.reserve
        return self._root.proof

    def with_open_lemmas(self) -> Proof | None:
        """The goal's proof, if conjectures that are still open are taken for granted."""
        needs = [
            (sum(map(len, map(str, terms_of(lemma.clause)))), need)
            for lemma in self.lemmas.values()
            for need in lemma.needs
            if lemma.clause and need.problem is self._root and need.closing
        ]
        for _, need in sorted(needs, key=lambda pair: pair[0]):
            if need.node and need.closing and need.node.is_wanted:
                need.node.close(need.closing)
        return self._root.search.root.proof if self._root.search else None

    def _work_on(self, problem: Problem) -> None:
        if problem.search is None:
            self._state(problem)
        elif problem.spent > _ASSESSED_AFTER and not problem.is_assessed and problem.name:
            self._assess(problem)
        else:
            problem.search.step()
            for node in problem.search.newly_stuck():
                share = 0.9 / (1 + problem.stuck_count / 2)
                problem.stuck_count += 1
                for reach, outlay in ((NEAR, 0.2), (FAR, _FAR_OUTLAY)):
                    need = Need(problem, node, share)
                    self._tasks.append(Study([need], outlay, steps=self._study(need, reach)))
        self._review(problem)

    def _review(self, problem: Problem) -> None:
        search = problem.search
        problem.is_over = search is None or search.is_over
        if search and search.root.proof and not problem.proof:
            problem.proof = search.root.proof
            if problem.name:
                self._adopt(problem)

    def _compare(self, goal: Clause) -> Iterator[None]:
        for symbol, lemma in self._conjecturer.lookalikes(goal, self._context.popular):
            if lemma:
                self._conjecture(lemma, Need(self._root, None, 1.0)).replaces = symbol
            yield None

    def _study(self, need: Need, reach: Reach) -> Iterator[None]:
        goal = self._vocabulary.clause(need.node.goal) if need.node else None
        if goal is None or self._vocabulary.tester.holds(goal) is False:
            return
        for found in self._conjecturer.for_stuck(goal, reach):
            if found:
                self._conjecture(found[0], replace(need, share=need.share * found[1]))
            yield None

    def _conjecture(self, clause: Clause, need: Need) -> Problem:
        key = self._vocabulary.key(clause)
        if key not in self._by_key:
            readable = with_readable_variables(self._vocabulary, clause)
            self._by_key[key] = Problem(clause=readable, key=key)
            self._tasks.append(self._by_key[key])
        problem = self._by_key[key]
        if problem is not need.problem and all(n.node is not need.node for n in problem.needs):
            problem.needs.append(need)
        return problem

    def _state(self, problem: Problem) -> None:
        """Puts a conjecture to Lean, and tries the proof that it had for another target."""
        lean, notebook = self._context.lean, self._context.notebook
        assert problem.clause is not None and self._root.search is not None
        with suppress(WorkerRefused):
            problem.goal = goal = lean.conjecture(self._scope, to_wire(problem.clause))
            problem.name = notebook.name(
                problem.key,
                lemma_names(self._vocabulary, problem.clause),
                lambda name: name not in self._words | self.lemmas.keys() and lean.name(goal, name),
            )
            self.lemmas[problem.name] = problem
            problem.search = Search(self._runner, self._root.search.theory.about(goal), goal)
            if (old := notebook.proofs.get(problem.key)) and self._is_grounded(old):
                problem.search.root.proof = replayed(self._runner, old, goal)

    def _is_grounded(self, proof: Proof) -> bool:
        """The worker lets a tactic use any conjecture, so only proved ones may be named."""
        named = {word for step in proof.walk() for word in words(step.line)}
        return all(self.lemmas[name].proof for name in named & self.lemmas.keys())

    def _assess(self, problem: Problem) -> None:
        problem.is_assessed = True
        for need in sorted(problem.needs, key=lambda need: -need.weight)[:1]:
            if need.node and need.problem.search:
                need.closing = self._closing(need.node, need.problem.search.theory, problem.name)
                need.share = min(0.95, need.share * 2) if need.closing else need.share / 2

    def _closing(self, node: Node, theory: Theory, lemma: str) -> Proof | None:
        kit = theory.kits(self._runner.view(node.goal))[0]
        for tactic in (
            Tactic("simp_all", (*theory.for_simp(kit), lemma)),
            Tactic("grind", (*theory.names(kit), lemma)),
        ):
            tactic = theory.vetted(tactic)
            if (outcome := self._runner.run(node.goal, str(tactic), NORMAL)).closes:
                return Proof(node.goal, tactic, outcome)
        return None

    def _adopt(self, problem: Problem) -> None:
        """A proved lemma closes what it was known to, and is offered to every open search."""
        assert problem.proof is not None and problem.clause is not None
        self._context.notebook.proofs[problem.key] = problem.proof
        is_trivial = not problem.proof.children and problem.proof.tactic.head != "grind"
        if not is_trivial:
            self._invented.append(invented := self._as_premise(problem, problem.clause))
            if invented.constant.is_rewrite:
                self._conjecturer.laws.append(problem.clause)
        for need in problem.needs:
            if need.node and need.closing and need.node.is_wanted:
                need.node.close(need.closing)
        for other in (self._root, *self.lemmas.values()):
            if other.search and not other.proof:
                if not is_trivial:
                    other.search.reconsider(self._invented[-1])
                self._review(other)

    def _as_premise(self, problem: Problem, clause: Clause) -> Invented:
        vocabulary, symbols = self._vocabulary, self._vocabulary.symbols
        left, right = vocabulary.sides(clause.conclusion) or (clause.conclusion, clause.conclusion)
        constant = Constant(
            name=problem.name,
            written=problem.name,
            kind="theorem",
            in_project=True,
            is_predicate=False,
            is_rewrite=self._is_rewrite(problem),
            calls=tuple(symbols[s].name for s in symbols_in(*terms_of(clause))),
        )
        triggers = frozenset(symbols[s].name for s in symbols_in(left) if vocabulary.is_own(s))
        if problem.replaces is None or not constant.is_rewrite:
            return Invented(constant, triggers)
        vocabulary.replaced[problem.replaces] = symbols_in(right)
        return Invented(constant, triggers, symbols[problem.replaces].name)

    def _is_rewrite(self, problem: Problem) -> bool:
        """If a lemma makes `simp` loop with the others, it does so on its own statement."""
        assert problem.goal is not None and problem.search is not None
        theory = problem.search.theory
        others = theory.for_simp(theory.kits(self._runner.view(problem.goal))[-1])
        probe = Tactic("simp", ("*", *others, problem.name))
        return self._runner.run(problem.goal, str(probe), QUICK).failure is None

"""Proving a goal together with the lemmas that its stuck cases suggest."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from sorryless.evaluate.formulas import Clause, is_instance, size, symbols_in, terms_of, to_wire
from sorryless.lean.connection import WorkerRefused
from sorryless.lean.wire import Constant, Goal
from sorryless.prover.lemmas.agenda import AgendaItem, LemmaNeed, ProofTask, StudyTask, next_task
from sorryless.prover.lemmas.conjecturing import Conjecture, Conjecturer, LemmaSource
from sorryless.prover.lemmas.exploration import FAR, NEAR, Reach
from sorryless.prover.lemmas.naming import lemma_names, with_readable_variables
from sorryless.prover.lemmas.vocabulary import Vocabulary
from sorryless.prover.rules.rule import AMPLE, NORMAL, QUICK, RuleSet
from sorryless.prover.script.polish import replayed
from sorryless.prover.script.proof import Proof, Tactic, for_simp, words, written
from sorryless.prover.search.search import Search
from sorryless.prover.search.theory import Invented, Theory
from sorryless.prover.search.tree import GoalNode
from sorryless.prover.trace import use_of

# A lemma that has not fallen in this many seconds must show that it would be of use.
_ASSESSED_AFTER = 0.8

# Likeness to the library changes the terms of every other conjecture, so it is settled first.
_HEAD_START = 0.5
_OWED = 0.4
_NEAR_OUTLAY = 0.15
_FAR_OUTLAY = 2.5


class Inventor:
    """Runs the searches for a goal and for its conjectures in turns, all by the same rules."""

    def __init__(self, theory: Theory, rules: RuleSet, sources: Sequence[LemmaSource]) -> None:
        """The theory's goal must see just what a lemma above the target would.

        Within `theorem A.b` the names of `A` are in scope, and above it they are not.
        """
        self.lemmas: dict[str, ProofTask] = {}
        """By name, every conjecture that Lean has seen."""
        self._theory = theory
        self._rules = rules
        self._context = context = theory.context
        self._runner = theory.runner
        self._vocabulary = Vocabulary(context, theory.goal)
        self._conjecturer = Conjecturer(context, self._vocabulary, sources)
        self._by_key: dict[str, ProofTask] = {}
        self._tasks: list[AgendaItem] = []
        self._root = ProofTask()
        self._words = words(context.site.source.text)
        if clause := self._vocabulary.clause(theory.goal):
            self._by_key[self._vocabulary.key(clause)] = ProofTask(is_over=True)

    def begin(self, goal: Goal) -> Search:
        """Makes the goal the one that `work` is for. Lemmas for earlier ones stay known."""
        invented, helpers = self._theory.invented, self._theory.helpers
        search = Search(Theory(self._context, self._runner, goal, invented, helpers), self._rules)
        self._root.weight = 0.0
        self._root = root = ProofTask(search=search, clause=self._vocabulary.clause(goal))
        if root.clause:
            self._by_key.setdefault(self._vocabulary.key(root.clause), ProofTask(is_over=True))
            # The project's theorems about a function would be lost if it became a library's.
            self._vocabulary.settled |= {name for p in search.theory.project for name in p.calls}
            need = LemmaNeed(root, None, 1.0)
            self._tasks.append(StudyTask([need], -_HEAD_START, steps=self._study(need, None)))
        return search

    def work(self, seconds: float) -> bool:
        """Does one task of a search that has `seconds` in all. False if none is left."""
        budget, root = self._context.budget, self._root
        if (task := next_task(root, self._tasks, seconds)) is None:
            return False
        self._runner.remaining()
        before = budget.spent
        if isinstance(task, StudyTask):
            task.is_over = next(task.steps, True) is True
        elif isinstance(task, ProofTask):
            self._work_on(task)
        spent = budget.spent - before
        task.spent += spent
        root.owed -= spent * (task is root)
        if isinstance(task, ProofTask) and task.source:
            use_of(self._context.trace, task.source).seconds += spent
        return True

    def grant_open_lemmas(self) -> None:
        """Closes the cases of the goal that conjectures would, though those are still open."""
        needs = [
            (sum(map(size, terms_of(lemma.clause))), need)
            for lemma in self.lemmas.values()
            for need in lemma.needs
            if lemma.clause and need.problem is self._root and need.closing
        ]
        for _, need in sorted(needs, key=lambda pair: pair[0]):
            if need.node and need.closing and need.node.is_wanted:
                need.node.close(need.closing)

    def _work_on(self, problem: ProofTask) -> None:
        is_law = problem is not self._root and problem.replaces is None
        if is_law and problem.clause and self._is_outdated(problem.clause):
            problem.is_over = True
            return
        if problem.search is None:
            self._state(problem)
        elif problem.spent > _ASSESSED_AFTER and not problem.is_assessed and problem.name:
            self._assess(problem)
        else:
            problem.search.step()
            for node in problem.search.newly_stuck():
                self._plan_studies(problem, node)
        self._review(problem)

    def _plan_studies(self, problem: ProofTask, node: GoalNode) -> None:
        """Search comes on the likeliest goals first, so each gets less than the one before."""
        is_outdated = self._vocabulary.replaced.keys() & self._runner.view(node.goal).symbols
        if node.is_taken_over:
            return
        if is_outdated or node.goal.key in problem.studied or any(n.doubt for n in node.path):
            return
        share = 0.95 / (1 + sum(other.is_wanted for other in problem.studied.values()) / 3)
        problem.studied[node.goal.key] = node
        for reach, outlay in ((NEAR, _NEAR_OUTLAY), (FAR, _FAR_OUTLAY)):
            need = LemmaNeed(problem, node, share)
            self._tasks.append(StudyTask([need], outlay, steps=self._study(need, reach)))

    def _review(self, problem: ProofTask) -> None:
        search = problem.search
        problem.is_over = search is None or search.is_over
        if search and search.root.proof and not problem.proof:
            problem.proof = search.root.proof
            if problem.name:
                self._adopt(problem)

    def _study(self, need: LemmaNeed, reach: Reach | None) -> Iterator[None]:
        goal = self._vocabulary.clause(need.node.goal) if need.node else need.problem.clause
        if goal is None or (need.node and self._is_outdated(goal)):
            return
        own = self._vocabulary.key(goal) if need.node and need.node.place.is_restatement else None
        for found in self._conjecturer.conjectures(goal, reach):
            if found:
                source, conjecture = found
                clause, parent = conjecture.clause, need.problem.clause
                # Search is at work on the goal itself already.
                is_instance_of_parent = need.node and parent and is_instance(clause, parent)
                if self._vocabulary.key(clause) != own and not is_instance_of_parent:
                    self._add(
                        conjecture, source, replace(need, share=need.share * conjecture.share)
                    )
            yield None

    def _is_outdated(self, clause: Clause) -> bool:
        """What is said of a function that is a library's will come up again in its terms."""
        return any(map(self._vocabulary.is_replaced, symbols_in(*terms_of(clause))))

    def _add(self, conjecture: Conjecture, source: str, need: LemmaNeed) -> None:
        key = self._vocabulary.key(conjecture.clause)
        if key not in self._by_key:
            readable = with_readable_variables(self._vocabulary, conjecture.clause)
            self._by_key[key] = ProofTask(clause=readable, key=key, source=source)
            self._tasks.append(self._by_key[key])
            use_of(self._context.trace, source).tries += 1
            if key in self._context.notebook.proofs:
                self._by_key[key].outlay = 0.0
        problem = self._by_key[key]
        if conjecture.along is not None:
            problem.replaces = problem.replaces or conjecture.replaces
            problem.along, problem.outlay = conjecture.along, -_HEAD_START
        if problem is not need.problem and all(n.node is not need.node for n in problem.needs):
            problem.needs.append(need)

    def _state(self, problem: ProofTask) -> None:
        """Puts a conjecture to Lean, and tries the proof that it had for another target."""
        lean, notebook = self._context.lean, self._context.notebook
        assert problem.clause is not None
        with suppress(WorkerRefused):
            goal = lean.conjecture(self._theory.goal, to_wire(problem.clause))
            problem.name = notebook.name(
                problem.key,
                lemma_names(self._vocabulary, problem.clause),
                lambda name: name not in self._words | self.lemmas.keys() and lean.name(goal, name),
            )
            self.lemmas[problem.name] = problem
            problem.search = Search(self._theory.about(goal), self._rules)
            if (old := notebook.proofs.get(problem.key)) and self._is_grounded(old):
                problem.search.root.proof = replayed(self._runner, old, goal)
            if problem.along is not None and problem.search.root.proof is None:
                problem.search.root.proof = self._at_once(problem.search.theory, problem.along)
            if problem.replaces is None:
                self._try_out(problem, "simp_all")

    def _at_once(self, theory: Theory, function: int) -> Proof | None:
        constant = theory.constant(self._vocabulary.symbols[function].name)
        tactic = Tactic(f"fun_induction {constant.written if constant else ''}")
        kit = written(theory.kits(self._runner.view(theory.goal))[0])
        for ending in (Tactic("simp_all", kit), theory.vetted(Tactic("grind", kit))):
            outcome = self._runner.run(theory.goal, f"{tactic} <;> {ending}", AMPLE)
            if outcome.closes:
                return Proof(theory.goal, tactic, outcome, then=(ending,), is_induction=True)
        return None

    def _is_grounded(self, proof: Proof) -> bool:
        """The worker lets a tactic use any conjecture, so only proved ones may be named."""
        named = {word for step in proof.walk() for word in words(step.line)}
        return all(self.lemmas[name].proof for name in named & self.lemmas.keys())

    def _assess(self, problem: ProofTask) -> None:
        problem.is_assessed = True
        if problem.replaces is None and not self._try_out(problem, "grind"):
            for need in problem.needs:
                need.share *= 0.7

    def _try_out(self, problem: ProofTask, head: str) -> bool:
        """Whether the lemma closes the goal that needs it most. If so, it is worth more time."""
        need = max(problem.needs, key=lambda need: need.weight)
        if need.closing is None and need.node and need.node.is_wanted and need.problem.search:
            theory, goal = need.problem.search.theory, need.node.goal
            kit = theory.kits(self._runner.view(goal))[0]
            others = written(kit) if head == "grind" else for_simp(kit)
            tactic = theory.vetted(Tactic(head, (*others, problem.name)))
            outcome = self._runner.run(goal, str(tactic), NORMAL if head == "grind" else QUICK // 2)
            if outcome.closes:
                need.closing = Proof(goal, tactic, outcome)
                need.share = min(0.98, need.share * (2 if need.is_progress else 1.1))
        return need.closing is not None

    def _adopt(self, problem: ProofTask) -> None:
        """A proved lemma closes what it was known to, and is offered to every open search."""
        assert problem.proof is not None and problem.clause is not None
        self._context.notebook.proofs[problem.key] = problem.proof
        use_of(self._context.trace, problem.source).successes += 1
        is_one_step = (
            not (problem.proof.children or problem.proof.then)
            and problem.proof.tactic.head != "grind"
        )
        is_trivial = is_one_step and problem.replaces is None
        if not is_trivial:
            self._root.owed = _OWED if problem.along is None else _OWED / 3
            self._theory.invented.append(invented := self._as_premise(problem, problem.clause))
            if invented.constant.is_rewrite:
                self._conjecturer.laws.append(problem.clause)
            elif problem.replaces is None:
                self._try_out(problem, "grind")
        for need in problem.needs:
            if need.node and need.closing and need.node.is_wanted:
                need.node.close(need.closing)
        for other in (self._root, *self.lemmas.values()):
            if other.search and not other.proof:
                if not is_trivial:
                    other.search.reconsider(self._theory.invented[-1])
                self._review(other)

    def _as_premise(self, problem: ProofTask, clause: Clause) -> Invented:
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
        vocabulary.replaced[symbols[problem.replaces].name] = symbols_in(right)
        return Invented(constant, triggers, symbols[problem.replaces].name)

    def _is_rewrite(self, problem: ProofTask) -> bool:
        """If a lemma makes `simp` loop with the others, it does so on its own statement."""
        assert problem.search is not None
        theory = problem.search.theory
        others = for_simp(theory.kits(self._runner.view(theory.goal))[-1])
        probe = Tactic("simp", ("*", *others, problem.name))
        return self._runner.run(theory.goal, str(probe), QUICK).failure is None

"""Best-first search over an AND/OR tree of goals.

Each step follows the cheapest way down from the root and tries one move there. A goal's moves
come in order of cost, so a goal that keeps failing grows dearer and the search turns elsewhere.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import itemgetter

from sorryless.lean.wire import Outcome
from sorryless.prover.rules import costs
from sorryless.prover.rules.closing import grind
from sorryless.prover.rules.loops import OPENING
from sorryless.prover.rules.rule import (
    AMPLE,
    NORMAL,
    PATIENT,
    Features,
    OpenGoal,
    Phase,
    Place,
    Rule,
    RuleSet,
    Trait,
)
from sorryless.prover.script.proof import Proof, Tactic, lasting_forms
from sorryless.prover.search import chains
from sorryless.prover.search.helpers import Helper
from sorryless.prover.search.outline import Outline
from sorryless.prover.search.runner import FAILED, Expected
from sorryless.prover.search.theory import Invented, Theory
from sorryless.prover.search.tree import GoalNode, PricedMove, SearchStep
from sorryless.prover.search.waste import Waste
from sorryless.prover.trace import timed, use_of

_MOST_SUBGOALS = 40
_WORK_BETWEEN_LOOKS = 100


class Search:
    """The search for a proof of a theory's goal, by the moves of a set of rules."""

    def __init__(self, theory: Theory, rules: RuleSet) -> None:
        self.root = GoalNode(theory.goal)
        self.theory = theory
        self.rules = rules
        self.impatience = rules.impatience
        self._runner = theory.runner
        self.proved: dict[str, Proof] = {}
        """By their goals' keys. Searches for the same goal may share it."""
        self.outline: Outline | None = None
        """How far it got, if it has ended with no proof that stands by itself."""
        self._stuck: list[GoalNode] = []
        self._waste = Waste()
        self._next_look = 0
        self._arrangements: set[tuple[str, ...]] = set()

    @property
    def is_over(self) -> bool:
        return self.root.proof is not None or self.root.cost == math.inf

    def step(self) -> None:
        before, work = self._runner.budget.spent, self._runner.work
        if work >= self._next_look and self._runner.cores > 1:
            self._runner.expect(id(self.rules), self._upcoming())
            self._next_look = work + _WORK_BETWEEN_LOOKS
        path = self._advance(self.root, work)
        seconds = self._runner.budget.spent - before
        for step in path:
            step.seconds_below += seconds

    def newly_stuck(self) -> list[GoalNode]:
        """The goals since the last call that no normalising or safe move can change."""
        stuck, self._stuck = self._stuck, []
        return stuck

    def reconsider(self, lemma: Invented) -> None:
        """Gives new moves to the goals that the lemma bears on. What has been found stays."""

        def visit(node: GoalNode) -> None:
            if node.untried is not None:
                if lemma.constant not in self.theory.lemmas(self._runner.view(node.goal)):
                    return
                node.untried = None
            for child in (child for step in node.steps for child in step.unproved):
                visit(child)
            node.settle()

        visit(self.root)

    def _advance(self, node: GoalNode, start: int) -> list[SearchStep]:
        """Returns the steps down to where it has worked. `start` is the runner's work before."""
        path, is_shared = [], not (node.theory or node.goal.is_coupled)
        if is_shared and (known := self.proved.get(node.goal.key)):
            node.proof = replace(known, goal=node.goal)
        elif node.is_untested:
            self._runner.remaining()
            node.is_untested = False
            node.doubt = costs.DOUBTED if self.theory.context.looks_false(node.goal) else 0.0
        elif node.untried is None:
            moves = [
                m for m in self._offered(node) if (str(m.tactic), m.heartbeats) not in node.tried
            ]
            node.queue(
                (self._postponed(move, node) for move in moves) if node.normal_forms else moves
            )
        elif best := node.due_step:
            closed = len(self.proved)
            path = [best, *self._advance(best.due_child, start)]
            best.work += self._runner.work - start
            if len(self.proved) > closed:
                best.work //= 2
            best.delay = self.impatience * costs.for_work(best.move.rule, best.work)
        elif node.untried:
            move = node.untried.pop()
            if (dearer := self._repriced(move)) is move:
                self._try(node, move)
            else:
                _add_moves(node, [dearer])
            if not node.is_stuck and self._is_stuck(node):
                node.is_stuck = True
                self._stuck.append(node)
        node.settle()
        if is_shared and node.proof:
            self.proved[node.goal.key] = node.proof
        return path

    def _offered(self, node: GoalNode) -> Iterator[PricedMove]:
        goal = OpenGoal(node.goal, node.theory or self.theory, node.place)
        for rule in self.rules.rules_for(goal):
            if Trait.IS_SLOW in rule.traits:
                cost, toll, _ = self._price(rule, goal, {"is_unasked": True})
                yield PricedMove(rule, Tactic(""), 0, cost, toll, unasked=goal)
            else:
                yield from self._priced(rule, goal)

    def _priced(self, rule: Rule, goal: OpenGoal) -> Iterator[PricedMove]:
        for move in rule.moves(goal):
            own = {"has_lemmas": bool(move.tactic.lemmas), **move.features}
            cost, toll, features = self._price(rule, goal, own)
            yield PricedMove(
                rule, move.tactic, move.heartbeats, cost, toll, None, move.helper, features
            )

    def _price(self, rule: Rule, goal: OpenGoal, own: Features) -> tuple[float, float, Features]:
        if self.rules.price is None:
            return 0.0, 0.0, own
        features = {**goal.features, **own}
        cost, toll = self.rules.price(rule, features)
        if goal.view.target.is_binder and not goal.saved.is_coupled:
            cost += costs.before_intros(rule)
        return cost, toll, features

    def _repriced(self, move: PricedMove) -> PricedMove:
        return self._waste.repriced(move) if self.impatience else move

    def _is_stuck(self, node: GoalNode) -> bool:
        """The root is worth a study even if it can be simplified, since that hides its form."""
        if node.doubt:
            return False
        if any(step.move.rule.phase in (Phase.NORMALISE, Phase.SAFE) for step in node.steps):
            return node is self.root
        waiting = {move.rule.phase for move in node.untried or ()}
        return Phase.SAFE not in waiting and Phase.NORMALISE not in waiting - node.tried_phases

    def _try(self, node: GoalNode, move: PricedMove) -> None:
        use = use_of(self.theory.context.trace, move.rule.name)
        before, work = use.seconds, self._runner.work
        with timed(use, lambda: self._runner.budget.spent):
            self._runner.remaining()
            if move.unasked:
                _add_moves(node, self._priced(move.rule, move.unasked))
                return
            node.tried.add((str(move.tactic), move.heartbeats))
            node.tried_phases.add(move.rule.phase)
            use.tries += 1
            move, outcome = self._run(node, move)
        node.runs.append((move, use.seconds - before))
        if outcome.failure == "exhausted" and move.heartbeats < PATIENT and self.rules.price:
            is_hopeful = move.heartbeats >= AMPLE and not node.place.depth and _grinds(move)
            more = costs.RETRIED_AT_ROOT if is_hopeful else costs.RETRIED
            again = replace(move, cost=move.cost + more, heartbeats=4 * move.heartbeats)
            _add_moves(node, [again])
        is_within_reach = self.rules.coupled or not any(g.is_coupled for g in outcome.goals)
        is_step = is_within_reach and _is_new_step(node, move, outcome)
        self._waste.note(move, self._runner.work - work, has_worked=bool(is_step))
        if not is_step:
            return
        if Trait.REARRANGES in move.rule.traits and outcome.goals:
            if (keys := tuple(goal.key for goal in outcome.goals)) in self._arrangements:
                return
            self._arrangements.add(keys)
        use.successes += 1
        self._add_step(node, move, outcome)

    def _run(self, node: GoalNode, move: PricedMove) -> tuple[PricedMove, Outcome]:
        """What came of the move, which is returned as it was really run."""
        goal, theory = node.goal, node.theory or self.theory
        if Trait.CHAINS in move.rule.traits:
            if script := chains.script_for(theory, goal, move.tactic.lemmas, move.heartbeats):
                return replace(move, tactic=Tactic(script)), self._runner.run(goal, script, AMPLE)
            return move, FAILED
        if not _suggests(move):
            tactic = theory.vetted(move.tactic)
            outcome = self._runner.run(goal, str(tactic), move.heartbeats)
            while outcome.failure and (more := tactic.without_using(outcome.used)):
                tactic, outcome = more, self._runner.run(goal, str(more), move.heartbeats)
            return replace(move, tactic=tactic), outcome
        offered = self._runner.suggestions(goal, str(move.tactic), move.heartbeats)
        for tactic in lasting_forms(offered):
            outcome = self._runner.run(goal, str(tactic), move.heartbeats)
            if outcome.closes and not theory.refused(outcome.used):
                return replace(move, tactic=tactic), outcome
        return move, FAILED

    def _upcoming(self) -> Iterator[Expected]:
        """The slow moves that are likely to come next. A quick one gains nothing by a thread."""
        slow = [
            (behind + self._repriced(move).cost - move.cost, node, move)
            for behind, node, move in self.root.waiting()
            if self._waste.is_slow(move)
        ]
        for _, node, move in sorted(slow, key=itemgetter(0)):
            goal, theory, tactic = node.goal, node.theory or self.theory, move.tactic
            if Trait.CHAINS in move.rule.traits:
                yield Expected(goal, chains.request(theory, goal, tactic.lemmas), move.heartbeats)
            else:
                yield Expected(goal, str(theory.vetted(tactic)), move.heartbeats, _suggests(move))

    def _add_step(self, node: GoalNode, move: PricedMove, outcome: Outcome) -> None:
        traits, untried = move.rule.traits, node.untried or []
        if move.rule.phase is Phase.NORMALISE:
            if not node.steps:
                node.queue(self._postponed(other, node) for other in untried)
            for old in node.normal_forms:
                if set(old.move.tactic.lemmas) - self.theory.replaced < set(move.tactic.lemmas):
                    for child in old.unproved:
                        child.doubt += costs.SUPERSEDED
                        child.settle()
        if Trait.COMMITS in traits:
            rivals = [other for other in reversed(untried) if other.rule is move.rule]
            others = (
                replace(o, cost=o.cost + costs.COMMITTED)
                for o in reversed(untried)
                if o.rule is not move.rule
            )
            node.queue([*rivals, *others])
        elif _inducts(move):
            node.queue(
                replace(other, cost=other.cost + costs.RIVAL) if _inducts(other) else other
                for other in reversed(untried)
            )
        place = Place(
            depth=node.place.depth + (Trait.INTRODUCES not in traits),
            inductions=node.place.inductions + _inducts(move),
            cases=node.place.cases + (Trait.MAKES_CASES in traits),
            is_restatement=node.place.is_restatement and outcome.opened == 1,
            is_obligation=node.place.is_obligation or Trait.OBLIGES in traits,
            has_invariant=node.place.has_invariant or (Trait.OBLIGES in traits and _inducts(move)),
            derived=node.place.derived + ((str(move.tactic),) if Trait.DERIVES in traits else ()),
            is_turn=Trait.STARTS_TURN in traits
            or (node.place.is_turn and Trait.ENDS_TURN not in traits),
        )
        is_first = _inducts(move) and not any(_inducts(step.move) for step in node.steps)
        is_untested = Trait.MAY_FALSIFY in traits or node.goal.is_coupled
        is_main_case = is_first and place.inductions == 1
        children = [
            GoalNode(
                goal,
                node,
                place,
                is_untested and not goal.is_coupled,
                is_main_case,
                theory=node.theory,
            )
            for goal in outcome.goals
        ]
        for child in children:
            child.wariness = costs.COUPLED * child.goal.is_coupled + self._for_repeating(node, move)
            child.settle()
        if move.helper:
            children.append(self._lemma_node(node, move.helper))
        node.steps.append(SearchStep(move, outcome, children, stays=self.impatience > 0))

    def _postponed(self, move: PricedMove, node: GoalNode) -> PricedMove:
        """The move as it stands once the goal has been normalised."""
        if node.is_main_case and move.rule is grind:
            heartbeats = max(move.heartbeats, 2 * NORMAL)
            return replace(move, cost=move.cost + costs.MAIN_CASE, heartbeats=heartbeats)
        return replace(move, cost=move.cost + self.rules.trust * costs.postponement(move.rule))

    def _for_repeating(self, node: GoalNode, move: PricedMove) -> float:
        """A step that was borrowed from another goal may fit its own result without end."""
        if Trait.IS_BORROWED not in move.rule.traits:
            return 0.0
        above = (
            step for n in node.path[1:] for step in n.steps if set(step.children) & {*node.path}
        )
        start = str(move.tactic).split()[:2]
        return costs.REPEATED * sum(str(step.move.tactic).split()[:2] == start for step in above)

    def _lemma_node(self, parent: GoalNode, helper: Helper) -> GoalNode:
        context, invented, helpers = self.theory.context, self.theory.invented, self.theory.helpers
        theory = Theory(context, self._runner, helper.goal, invented, helpers)
        place = Place(is_restatement=False, is_obligation=True, has_invariant=True)
        node = GoalNode(
            helper.goal, parent, place, helper=helper, theory=theory, proof=helper.proof
        )
        node.queue([PricedMove(OPENING, helper.opening, PATIENT, 0.0, 0.0)])
        return node


def _add_moves(node: GoalNode, moves: Iterable[PricedMove]) -> None:
    node.queue([*reversed(node.untried or []), *moves])


def _is_new_step(node: GoalNode, move: PricedMove, outcome: Outcome) -> bool:
    """Whether the move worked, and led neither back to a goal above nor where another did."""
    most = 0 if move.rule.phase is Phase.CLOSING else _MOST_SUBGOALS
    if outcome.failure or outcome.opened > most:
        return False
    if move.helper:
        return all(above.helper is not move.helper for above in node.path)
    keys = [goal.key for goal in outcome.goals]
    is_loop = any(above.goal.key in keys for above in node.path)
    return not is_loop and all(keys != [c.goal.key for c in step.children] for step in node.steps)


def _grinds(move: PricedMove) -> bool:
    return move.tactic.head.endswith("grind")


def _inducts(move: PricedMove) -> bool:
    return Trait.INDUCTS in move.rule.traits


def _suggests(move: PricedMove) -> bool:
    return Trait.SUGGESTS in move.rule.traits

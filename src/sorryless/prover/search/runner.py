"""Running tactics within a budget, without paying twice for the same answer."""

from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import islice, zip_longest
from typing import NamedTuple

from sorryless.lean.connection import WorkerFault, WorkerTimeout
from sorryless.lean.session import Session
from sorryless.lean.wire import Attempt, Chain, ChainRequest, Goal, GoalView, Outcome
from sorryless.prover.context import Budget
from sorryless.prover.search.notebook import Outcomes

FAILED = Outcome(failure="failed")
_EXHAUSTED = Outcome(failure="exhausted")

# Heartbeats end nearly every tactic; the clock is for the kernel, which ignores them.
_HEARTBEATS_PER_SECOND = 4000
_LEAST_TIMEOUT = 1.0
_FOR_A_REQUEST = 15  # It takes as long as so many heartbeats to choose a tactic and to send it.

# A worker that dies once may have been killed from outside, through no fault of the tactic.
_MOST_CRASHES = 2

# The further ahead tactics are run, the more of them are never asked for, and all are charged.
_MOST_CORES = 4
# Early in a search many moves work, and each that does changes what comes next.
_SINGLE_SECONDS = 2.0


class OutOfTime(Exception):
    """The job's budget is spent."""


class GoalsLost(Exception):
    """The worker had to be restarted, and search must start over."""


class Expected(NamedTuple):
    """A move that a search is likely to ask for."""

    goal: Goal
    tactic: str | ChainRequest
    heartbeats: int
    suggests: bool = False


class TacticRunner:
    """Runs tactics on the goals of one job, and remembers each outcome by the goal's key."""

    def __init__(
        self,
        lean: Session,
        budget: Budget,
        effort: int,
        failures: Outcomes,
        banned: frozenset[str] = frozenset(),
    ) -> None:
        """`failures` are those of earlier jobs on the same declaration, and it is added to.

        A tactic fails if it uses one of the `banned` theorems, as `simp` or `exact?` may unasked.
        Its outcome then has those, as they are written, for what it `used`.
        """
        self._banned = banned
        self._looked_at: dict[str, str | None] = {}
        self._effort = effort
        self._failures = failures
        self.lean = lean
        self.budget = budget
        self.reserve = 0.0
        """Seconds of the budget that the current phase must leave."""
        self.seconds_in_successes = 0.0
        """About how long the tactics took that closed a goal."""
        self.work = 0
        """The heartbeats of all that has been asked for, whether it was known already or not."""
        self.expected: set[Attempt] = set()
        """The last that free cores were told of."""
        self.is_single = False
        """Once a worker is lost, tactics run one at a time, so that the cause can be told."""
        self._expected_by: dict[Hashable, list[Expected]] = {}
        self._outcomes = dict(failures)
        self._crashes: Counter[str] = Counter()
        self._views: dict[str, GoalView] = {}

    def run(self, goal: Goal, tactic: str, heartbeats: int) -> Outcome:
        allowed = heartbeats * self._effort
        outcome = self._known(goal, tactic, allowed) or self._run(goal, tactic, allowed)
        self.work += outcome.heartbeats + _FOR_A_REQUEST
        return outcome

    def _run(self, goal: Goal, tactic: str, heartbeats: int) -> Outcome:
        key = goal.key, tactic
        timeout = self._timeout(heartbeats)
        try:
            outcome = self.lean.tactic(
                goal, tactic, heartbeats, timeout, lists_used=bool(self._banned), may_couple=True
            )
            if outcome.failure:
                self._failures[key] = heartbeats, outcome
            elif culprits := self._banned_among(goal, outcome.used):
                outcome = Outcome(failure="failed", used=culprits)
        except WorkerFault as fault:
            if not self.lean.is_warm:
                blame = _MOST_CRASHES if isinstance(fault, WorkerTimeout) else not self.expected
                self._crashes[tactic] += blame
                self._require_goals()
            outcome = Outcome(failure="failed", heartbeats=heartbeats)
        self._outcomes[key] = heartbeats, outcome
        if outcome.closes:
            self.seconds_in_successes += outcome.heartbeats / _HEARTBEATS_PER_SECOND
        return outcome

    def suggestions(self, goal: Goal, tactic: str, heartbeats: int) -> list[str]:
        """What a tactic such as `exact?` offers to write in its place."""
        self.work += heartbeats // 2  # Lean does not say how many it took.
        if (goal.key, tactic) in self._outcomes:
            return []
        self._outcomes[goal.key, tactic] = heartbeats, FAILED
        try:
            return self.lean.suggest(goal, tactic, heartbeats, self._timeout(heartbeats))
        except WorkerFault:
            self._require_goals()
            return []

    def chain(self, goal: Goal, request: ChainRequest, heartbeats: int) -> Chain | None:
        """A failure is remembered for later jobs, unless they may use a theorem that is barred."""
        attempt = self._for_chain(goal, request, heartbeats)
        self.work += attempt.heartbeats
        if self._known(goal, attempt.tactic, attempt.heartbeats):
            return None
        try:
            found = self.lean.chain(attempt, self._timeout(attempt.heartbeats))
        except WorkerFault:
            self._require_goals()
            return None
        if not (found or request.barred):
            key = goal.key, attempt.tactic
            self._outcomes[key] = self._failures[key] = attempt.heartbeats, _EXHAUSTED
        return found

    @property
    def cores(self) -> int:
        """How many tactics may run at once."""
        if self.is_single or self.budget.spent < _SINGLE_SECONDS:
            return 1
        return min(self.lean.cores(), _MOST_CORES)

    def expect(self, search: Hashable, moves: Iterable[Expected]) -> None:
        """Has free cores start on the first few, and on those of the job's other searches."""
        cores = self.cores
        self._expected_by.pop(search, None)
        first = [*islice(filter(self._attempt, moves), cores)]
        self._expected_by = {search: first, **self._expected_by}
        rows = zip_longest(*self._expected_by.values())
        waiting = [found for row in rows for move in row if move and (found := self._attempt(move))]
        if not self.expected.issuperset(waiting):
            self.expected = set(waiting)
            self.lean.expect(waiting, cores)

    def rest(self) -> None:
        """Stops the tactics that were started ahead."""
        if self.expected:
            self.expected, self._expected_by = set(), {}
            self.lean.rest()

    def view(self, goal: Goal) -> GoalView:
        if goal.key not in self._views:
            self._views[goal.key] = self.lean.inspect(goal)
        return self._views[goal.key]

    def remaining(self) -> float:
        """Seconds for the current phase. Raises `OutOfTime` if there are none."""
        remaining = self.budget.remaining - self.reserve
        if remaining <= 0:
            raise OutOfTime
        return remaining

    def forget_goals(self) -> None:
        """After the worker is lost."""
        self._outcomes = {key: known for key, known in self._outcomes.items() if known[1].failure}
        self.is_single, self.expected, self._expected_by = True, set(), {}

    def _attempt(self, move: Expected) -> Attempt | None:
        """None if what would come of it is known."""
        goal, tactic, heartbeats, suggests = move
        if isinstance(tactic, ChainRequest):
            attempt = self._for_chain(goal, tactic, heartbeats)
        elif suggests:
            attempt = Attempt(goal.id, tactic, heartbeats, suggests=True)
        else:
            allowed = heartbeats * self._effort
            attempt = Attempt(goal.id, tactic, allowed, bool(self._banned), may_couple=True)
        return None if self._known(goal, attempt.tactic, attempt.heartbeats) else attempt

    def _for_chain(self, goal: Goal, request: ChainRequest, heartbeats: int) -> Attempt:
        name = f"chain {request.finishers}"
        return Attempt(goal.id, name, heartbeats * self._effort, chain=request)

    def _known(self, goal: Goal, tactic: str, heartbeats: int) -> Outcome | None:
        if self._crashes[tactic] >= _MOST_CRASHES:
            return FAILED
        allowed, outcome = self._outcomes.get((goal.key, tactic), (0, None))
        is_cut_short = outcome and outcome.failure == "exhausted" and heartbeats > allowed
        return None if is_cut_short else outcome

    def _banned_among(self, goal: Goal, used: frozenset[str]) -> frozenset[str]:
        if not self._banned:
            return frozenset()
        if new := sorted(used - self._looked_at.keys()):
            self._looked_at |= dict.fromkeys(new)
            for found in self.lean.describe(goal, new):
                if found.kind == "theorem" and not self._banned.isdisjoint(found.waits_on):
                    self._looked_at[found.name] = found.written
        return frozenset(filter(None, map(self._looked_at.get, used)))

    def _timeout(self, heartbeats: int) -> float:
        remaining = self.remaining()
        return min(
            remaining + _LEAST_TIMEOUT / 4, _LEAST_TIMEOUT + heartbeats / _HEARTBEATS_PER_SECOND
        )

    def _require_goals(self) -> None:
        if not self.lean.is_warm:
            raise GoalsLost

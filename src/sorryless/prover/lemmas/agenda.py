"""Sharing one job's time among a goal, the lemmas conjectured for it, and theirs in turn.

Each task has a weight, the product of the shares on the way down from the goal, and gets time in
proportion to its square. So an easy lemma is proved soon, a hard one cannot starve the rest, and
one that is no longer needed costs nothing.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from sorryless.evaluate.formulas import Clause
from sorryless.prover.script.proof import Proof
from sorryless.prover.search.search import Search
from sorryless.prover.search.tree import GoalNode

# The goal itself gets at least this much of the time that all else does, unless it has a lead.
_GOAL_SHARE = 0.5

# A short job has little hope of a chain of lemmas, and must not do worse than plain search.
_HASTE_SECONDS = 12
_GOAL_SHARE_IN_HASTE, _HASTY_PART = 2.5, 0.2

# A lemma of this weight that is known to close a case is a better bet than searching on.
_LEAD = 0.55
_LEAD_SECONDS = 3.0

# Of the weight that further reasons for a lemma would give it, this much counts.
_SECONDING = 0.15


@dataclass(eq=False)
class LemmaNeed:
    """Why a task is wanted: `problem` is stuck at `node`."""

    problem: "ProofTask"
    node: GoalNode | None
    share: float
    closing: Proof | None = None
    """A proof of the node from the lemma, once that has been looked for and found."""

    @property
    def is_progress(self) -> bool:
        """Any stronger statement closes the goal as a whole, so only closing a case counts."""
        return bool(self.closing and self.node and not self.node.place.is_restatement)

    @property
    def weight(self) -> float:
        return 0.0 if self.node and not self.node.is_wanted else self.share * self.problem.weight


@dataclass(eq=False)
class AgendaItem:
    """Work that competes for the job's time."""

    needs: list[LemmaNeed] = field(default_factory=list)
    outlay: float = 0.1
    """The seconds that it is expected to take before it gives anything."""
    spent: float = 0.0
    weight: float = 0.0
    is_over: bool = False


@dataclass(eq=False)
class ProofTask(AgendaItem):
    """A goal, or a conjecture. Lean sees a conjecture only when it first gets time."""

    clause: Clause | None = None
    key: str = ""
    source: str = ""
    """The name of the source that first conjectured it."""
    replaces: int | None = None
    """The function that the lemma identifies with a library's."""
    along: int | None = None
    name: str = ""
    search: Search | None = None
    proof: Proof | None = None
    studied: dict[str, GoalNode] = field(default_factory=dict)
    """Its stuck goals, by their keys."""
    is_assessed: bool = False
    owed: float = 0.0
    """Seconds for which it goes first, to try a lemma that has just been proved."""


@dataclass(eq=False)
class StudyTask(AgendaItem):
    """Making conjectures for a stuck goal, a few at each turn."""

    steps: Iterator[None] = field(default_factory=lambda: iter(()))


def next_task(root: ProofTask, tasks: list[AgendaItem], seconds: float) -> AgendaItem | None:
    """`tasks` are in order of creation, so that a weight is worked out after those above it."""
    root.weight = 1.0
    fresh = (task for task in tasks if not task.is_over and task.spent < _LEAD_SECONDS)
    solutions = (need for task in fresh for need in task.needs if need.is_progress)
    has_lead = any(need.problem is root and need.weight > _LEAD for need in solutions)
    for task in tasks:
        weights = [0.0, *(need.weight for need in task.needs if not need.problem.proof)]
        best = max(weights)
        task.weight = min(0.98, best + _SECONDING * min(best * 3, math.fsum(weights) - best))
    waiting = [task for task in (root, *tasks) if not task.is_over and task.weight > 0]
    others = math.fsum(task.spent for task in tasks)
    is_hasty = seconds < _HASTE_SECONDS and root.spent < _HASTY_PART * seconds
    share = _GOAL_SHARE_IN_HASTE if is_hasty else _GOAL_SHARE
    if not root.is_over and (root.owed > 0 or root.spent < share * others / (1 + 2 * has_lead)):
        return root

    def due(task: AgendaItem) -> float:
        weight = _LEAD if task is root and has_lead else task.weight
        return (task.spent + task.outlay) / weight**2

    return min(waiting, key=due, default=None)

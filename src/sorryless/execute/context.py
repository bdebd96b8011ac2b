"""The `Context` that strategies get: a leased worker, a meter, and the premises they may use."""

import copy
from dataclasses import replace
from functools import cached_property

from sorryless.evaluate.tester import Tester
from sorryless.execute.budget import Meter
from sorryless.lean.session import Session
from sorryless.lean.wire import Goal
from sorryless.premises.index import Index
from sorryless.premises.select import AllowedPremises, PremiseSelector
from sorryless.premises.steps import KnownSteps
from sorryless.prover.context import Breadth
from sorryless.prover.search.notebook import Notebook
from sorryless.prover.strategies import automation
from sorryless.prover.trace import Trace, Try
from sorryless.source.headway import Headway
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site

_QUICK_TESTS = 120


class JobContext:
    """The `Context` of one job. Its caller sets `budget`, and may set `effort` and `hint`."""

    def __init__(
        self,
        session: Session,
        index: Index,
        site: Site,
        allowed: AllowedPremises,
        notebook: Notebook,
    ) -> None:
        index.scope(session)  # The index is built here, before the meter starts.
        self.lean = session
        self.site = site
        self.notebook = notebook
        self.trace: Trace = {}
        self.tries: list[Try] = []
        self.steps: KnownSteps | None = None
        self.breadth = Breadth.OWN
        self.effort = 1
        self.hint: str | None = None
        self.stuck_on: str | None = None
        self.keeps_parts = self.wants_headway = False
        self.headway: Headway | None = None
        self.budget: Meter
        self._allowed = allowed
        self._index = index
        self._testers: dict[int, Tester] = {}

    @cached_property
    def premises(self) -> PremiseSelector:
        return PremiseSelector(
            self.lean, self._index, self.site, self._allowed, self.effort, self.hint
        )

    @property
    def tester(self) -> Tester:
        if (worker := self.lean.pid) not in self._testers:
            self._testers[worker] = Tester(self.lean)
        return self._testers[worker]

    def looks_false(self, goal: Goal) -> bool:
        if (clause := self.tester.clause(goal, self.budget.remaining)) is None:
            return False
        return self.tester.test(clause, _QUICK_TESTS).counterexample is not None

    def solve(self, site: Site, seconds: float) -> Proposal | None:
        inner = self._inner(site, seconds)
        closed = AllowedPremises(False, frozenset(), frozenset(), self._allowed.allowed_axioms)
        inner.premises = replace(inner.premises, allowed=closed)
        return next(automation(inner), None)

    def _inner(self, site: Site, seconds: float) -> "JobContext":
        inner = copy.copy(self)
        inner.site, inner.hint, inner.effort = site, None, 1
        inner.keeps_parts = inner.wants_headway = False
        inner.premises = PremiseSelector(self.lean, self._index, site, self._allowed)
        inner.budget = self.budget.part(seconds)
        return inner

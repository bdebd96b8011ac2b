"""The `Context` that strategies get: a leased worker, a meter, and the premises they may use."""

import copy
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from heapq import nlargest
from itertools import chain, zip_longest

from sorryless.evaluate.tester import Tester
from sorryless.execute.budget import Meter
from sorryless.judge.demands import forbidden_axioms
from sorryless.lean.connection import WorkerRefused
from sorryless.lean.session import Draft, Session
from sorryless.lean.wire import Constant, Goal, Use
from sorryless.premises.index import Entry, Index
from sorryless.premises.names import likeness, name_words, overlap
from sorryless.premises.ranking import rank
from sorryless.project.snapshot import is_called
from sorryless.project.workspace import Workspace
from sorryless.prover.automation import automation
from sorryless.prover.script.proof import words
from sorryless.prover.search.notebook import Notebook
from sorryless.prover.trace import Trace
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site

# Of the ranked theorems, how many of the project's and of the libraries' are looked at closely.
_SHORTLIST = 16

# How many of them Lean tries against a goal, how many of those with unfolding, and how many
# theorems just above the target join them whatever their rank.
_LONGLIST, _PATIENCE, _NEIGHBOURS = 400, 40, 12

_QUICK_TESTS = 120
_FORMULA_SECONDS = 20


@dataclass(frozen=True)
class Footing:
    """What a job's proofs may rest on."""

    may_rest_on_open: bool
    settled: frozenset[str]
    """Constants that look open to the worker, but have been proved since it read them."""
    banned: frozenset[str]
    """Constants that are false, or suspected to be, or have errors."""
    allowed_axioms: tuple[str, ...]


class JobContext:
    def __init__(
        self, session: Session, index: Index, site: Site, footing: Footing, notebook: Notebook
    ) -> None:
        """The index is built here, before the meter starts."""
        self.lean = session
        self.site = site
        self.notebook = notebook
        self.trace: Trace = {}
        self.effort = 1
        self.hint: str | None = None
        self.stuck_on: str | None = None
        self.budget: Meter
        self._footing = footing
        self._index = index
        self._scope = index.scope(session)
        self._testers: defaultdict[int, Tester] = defaultdict(Tester)
        self._earlier: dict[Draft | None, list[Entry]] = {}
        self._named: dict[str, list[Entry]] = {}

    @property
    def tester(self) -> Tester:
        return self._testers[self.lean.pid]

    def looks_false(self, goal: Goal) -> bool:
        try:
            clause = self.tester.absorb(self.lean.formula(goal, _FORMULA_SECONDS))
        except WorkerRefused:
            return False
        return self.tester.test(clause, _QUICK_TESTS).counterexample is not None

    def popular(self, namespace: str) -> Sequence[str]:
        return self._scope.popular(namespace)

    def premises(self, goal: Goal, symbols: Mapping[str, float]) -> Sequence[Constant]:
        earlier = self.above()
        ranked = rank(self._scope, earlier, symbols)
        hinted = self._hinted(earlier)
        names = [entry.name for entry in ranked if entry.in_project][: _SHORTLIST * self.effort]
        names += [entry.name for entry in ranked if not entry.in_project][
            : _SHORTLIST * self.effort
        ]
        return [
            premise.model_copy(update={"in_project": True}) if premise.name in hinted else premise
            for premise in self.usable(goal, list(dict.fromkeys(hinted + names)))
        ]

    def fits(
        self, goal: Goal, symbols: Mapping[str, float], cited: Sequence[str]
    ) -> Mapping[str, frozenset[Use]]:
        earlier = self.above()
        ranked = [entry.name for entry in rank(self._scope, earlier, symbols)]
        alike = nlargest(_NEIGHBOURS * 2, ranked, key=partial(likeness, self.site.target.label))
        nearest = [entry.name for entry in reversed(earlier[-_NEIGHBOURS:])]
        rows = zip_longest(ranked[:_LONGLIST], alike, cited, nearest, self._kin(symbols))
        ways = self.lean.fits(goal, [*dict.fromkeys(filter(None, chain(*rows)))], _PATIENCE)
        # Few theorems conclude a goal, and those few are the likeliest.
        best = sorted(ways, key=lambda name: not ways[name] & {"apply", "symm"})
        return {name: ways[name] for name in best[: 2 * _SHORTLIST]}

    def _kin(self, symbols: Collection[str]) -> list[str]:
        """Theorems whose names hold the target's: it on a plainer type, or in more generality.

        They often share no symbol with the goal until something is unfolded.
        """
        stem = (self.site.target.name or "").rpartition(".")[2].rstrip("'")
        if stem not in self._named:
            is_telling = len(name_words(stem)) > 1
            self._named[stem] = self._scope.containing([stem]) if is_telling else []

        def promise(entry: Entry) -> float:
            return likeness(stem, entry.name) + overlap(set(symbols), entry.symbols)

        return [entry.name for entry in nlargest(_NEIGHBOURS, self._named[stem], key=promise)]

    def members(self, namespaces: Collection[str], symbols: Mapping[str, float]) -> Sequence[str]:
        ranked = rank(self._scope, self.above(), symbols)
        return [e.name for e in ranked if e.name.rpartition(".")[0] in namespaces][:_SHORTLIST]

    def usable(self, goal: Goal, names: Sequence[str]) -> Sequence[Constant]:
        found = []
        for premise in self.lean.describe(goal, names):
            waits_on = tuple(name for name in premise.waits_on if name not in self._footing.settled)
            is_allowed = not forbidden_axioms(premise.axioms, self._footing.allowed_axioms)
            if premise.kind == "theorem" and is_allowed and self._may_rest_on(waits_on):
                found.append(premise.model_copy(update={"waits_on": waits_on}))
        return found

    def namesakes(self, name: str) -> Sequence[Entry]:
        parts = name.split("_")
        # A new name most often keeps all of the old one's words but one.
        searches = [parts[:n] + parts[n + 1 :] for n in range(len(parts))] if parts[1:] else [parts]
        alike = [entry for kept in searches for entry in self._scope.containing(kept)]
        return [*self.above(), *self._scope.of_project(), *alike]

    def solve(self, site: Site, seconds: float) -> Proposal | None:
        inner = self._inner(site, seconds)
        inner._footing = Footing(False, frozenset(), frozenset(), self._footing.allowed_axioms)
        return next(automation(inner), None)

    def stuck(self, goal: str) -> None:
        self.stuck_on = goal

    def _inner(self, site: Site, seconds: float) -> "JobContext":
        inner = copy.copy(self)
        inner.site, inner.hint, inner.effort = site, None, 1
        inner.budget = self.budget.part(seconds)
        return inner

    def above(self) -> list[Entry]:
        draft, command = self.site.draft, self.site.target.command
        if draft not in self._earlier:
            self._earlier[draft] = self._index.above(self.lean, draft, command)
        return self._earlier[draft]

    def _hinted(self, earlier: list[Entry]) -> list[str]:
        """The theorems that the user's answer names."""
        mentioned = {word.strip("`.,;:()[]") for word in (self.hint or "").split()}
        mentioned = {word for word in mentioned if words(word) and ("_" in word or "." in word)}
        entries = earlier + [
            e for word in sorted(mentioned) for e in self._scope.containing([word])
        ]
        plain = words(self.hint or "")
        return [
            entry.name
            for entry in entries
            if any(is_called(entry.name, word) for word in mentioned)
            or (not entry.module and entry.name.rpartition(".")[2] in plain)
        ]

    def _may_rest_on(self, waits_on: tuple[str, ...]) -> bool:
        if not self._footing.banned.isdisjoint(waits_on):
            return False
        # What the statement itself rests on cannot be avoided.
        unavoidable = {other.constant for other in self.site.target.support.waits_on}
        return self._footing.may_rest_on_open or unavoidable.issuperset(waits_on)


def metered_context(workspace: Workspace, session: Session, site: Site, share: float) -> JobContext:
    """For work outside the plan graph, with this share of the time for a theorem."""
    footing = Footing(True, frozenset(), frozenset(), workspace.settings.allow_axiom)
    context = JobContext(session, workspace.index, site, footing, Notebook())
    seconds = share * workspace.settings.theorem_time
    context.budget = Meter(session, seconds, seconds, workspace.deadline)
    return context

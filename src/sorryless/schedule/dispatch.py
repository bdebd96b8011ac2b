"""Choosing the next job: the router is asked about each open node, and the queue picks one."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from sorryless.edits.pending import PendingEdits
from sorryless.edits.targets import Target
from sorryless.execute.approaches import (
    HINTED,
    HUNT,
    PAID,
    PLAN,
    STRATEGIES,
    WITH_OWN_SECONDS,
    Approach,
    Stage,
    Way,
)
from sorryless.execute.job import Job
from sorryless.execute.run import Executor
from sorryless.execute.split import DEEPEST_SPLIT
from sorryless.premises.select import AllowedPremises
from sorryless.premises.step_files import StepSources
from sorryless.project.snapshot import Snapshot
from sorryless.prover.context import Breadth
from sorryless.prover.search.notebook import Notebook, stated_for
from sorryless.schedule.queue import Waiting, priority
from sorryless.schedule.reconcile import Reconciler
from sorryless.schedule.router import route, struggle
from sorryless.schedule.situation import Research, Route, Situation
from sorryless.schedule.sketches import assembled, statements_above
from sorryless.source.proposal import Proposal
from sorryless.store import views
from sorryless.store.graph import Graph
from sorryless.store.nodes import Node, Split, State
from sorryless.store.store import Store

# Ranking every node for every job would take time in the square of their number. So the best
# few targets are kept in view, and all are ranked again only when those have had their turn.
_SHORTLIST = 64
_MOST_PROVED = 40  # They are sent with every job.

_Rank = tuple[float, ...]
_CLASS = 7  # The places in a rank that do not depend on where the workers are.


@dataclass(frozen=True)
class Choice:
    """A node with what is to be done about it. `split` is one whose lemmas are all proved."""

    node: Node
    target: Target
    situation: Situation
    route: Route
    given: Proposal | None = None
    split: Split | None = None

    @property
    def label(self) -> str:
        if self.given:
            return "assemble" if self.split else "recheck"
        return self.route.approach.name if self.route.approach else self.route.way

    @property
    def needs_worker(self) -> bool:
        return bool(self.given or self.route.approach)

    @property
    def uses_model(self) -> bool:
        return self.route.approach is not None and self.route.approach.uses_model


class Dispatcher:
    """Knows which nodes still have a route, and makes a job of the best. It starts none."""

    def __init__(
        self,
        pending: PendingEdits,
        store: Store,
        reconciler: Reconciler,
        approaches: tuple[Approach, ...],
    ) -> None:
        self._pending = pending
        self._store = store
        self._reconciler = reconciler
        self._approaches = approaches
        self._parked_before = {n.id for n in store.graph.nodes.values() if n.reason and n.attempts}
        self._notebooks: dict[str, tuple[Snapshot, Notebook]] = {}
        self._shortlist: list[str] = []
        self._next_class: _Rank | None = None
        """That of the best choice outside the shortlist, if there is one."""
        workspace = pending.workspace
        has_model = any(approach.uses_model for approach in approaches)
        self.model_jobs = (
            (workspace.settings.model_jobs or workspace.host.pool.jobs) if has_model else 0
        )
        self._is_research = has_model and workspace.settings.research
        self.most_seconds: float | None = None
        """Set when the router has been asked about the whole run."""
        self.ended: set[str] = set()
        """Nodes that the router has finished with, though they are not parked."""
        self.faults: Counter[str] = Counter()
        self.barred: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """For each node, the strategies that keep ending in a fault on it, with that fault."""

    def next_choice(self, running: Collection[Choice], executor: Executor) -> Choice | None:
        """Jobs that wait on a model have places of their own, so they keep no worker idle."""
        with_model = sum(choice.uses_model for choice in running)
        has_room = {
            True: with_model < self.model_jobs,
            False: len(running) - with_model < executor.slots,
        }
        if not any(has_room.values()):
            return None
        if self._next_class is not None:
            ranked = self._ranked(self._shortlist, running, executor)
            best = next(((rank, t) for rank, t in ranked if has_room[t.uses_model]), None)
            if best and best[0][:_CLASS] <= self._next_class:
                return best[1]
        ranked = self._ranked(self._reconciler.targets, running, executor)
        ranked = [(rank, choice) for rank, choice in ranked if has_room[choice.uses_model]]
        owners = (
            choice.target.node_id for choice in (*running, *(t for _, t in ranked[:_SHORTLIST]))
        )
        self._shortlist = list(dict.fromkeys(owners))
        self._next_class = next((rank[:_CLASS] for rank, _ in ranked[_SHORTLIST:]), None)
        return ranked[0][1] if ranked else None

    def reconsider(self, node_id: str) -> None:
        self.ended.discard(node_id)
        self._next_class = None

    def _ranked(
        self, owners: Iterable[str], running: Collection[Choice], executor: Executor
    ) -> list[tuple[_Rank, Choice]]:
        graph, busy_files = self._store.graph, {choice.target.file for choice in running}
        is_warm, workspace = cache(executor.is_warm_for), self._pending.workspace
        are_many = (
            len(self._pending.files) > workspace.host.pool.most_open and not workspace.settings.time
        )

        awaited = {other for node in graph.nodes.values() for other in node.waits_on}

        def rank(choice: Choice) -> _Rank:
            approach, holes = choice.route.approach, choice.target.declaration.holes
            waiting = Waiting(
                stage=approach.stage if approach else Stage.CHEAP,
                is_broken=choice.node.is_regressed,
                is_on_frontier=views.is_on_frontier(graph, choice.node) or choice.split is not None,
                was_parked=choice.node.id in self._parked_before,
                faults=self.faults[choice.node.id],
                failures=struggle(choice.situation).failures,
                size=sum(len(goal) for hole in holes for goal in hole.goals),
                is_crowded=choice.target.file in busy_files,
                is_warm=is_warm(choice.target.file.snapshot.document),
                is_one_of_many=are_many,
                is_filler=_is_last_hunt(choice) and choice.node.id not in awaited,
            )
            # A false lemma is restated before its parent can be parked.
            first = choice.needs_worker, choice.node.state is not State.FALSE
            return *first, *priority(waiting), choice.node.owner is None

        choices = (choice for owner in owners for choice in self._choices(graph, owner, running))
        return sorted(((rank(choice), choice) for choice in choices), key=lambda pair: pair[0])

    def job_for(self, choice: Choice) -> Job:
        graph, approach, target = self._store.graph, choice.route.approach, choice.target
        judge, notebook = self._pending.workspace.judge, self.notebook(target)
        settled, banned = self._reconciler.settled_and_banned()
        may_rest_on_open = approach is not None and approach.may_rest_on_open
        ancestors = (node.fingerprint for _, node in views.ancestors(graph, choice.node.id))
        earlier = None if choice.uses_model else choice.node.partial
        return Job(
            site=target.site,
            judge=judge,
            allowed=AllowedPremises(may_rest_on_open, settled, banned, judge.allowed_axioms),
            # A model's job lasts long, so each of its tool calls takes a copy of its own.
            notebook=notebook
            if choice.uses_model
            else notebook.copy_for(target.declaration.command),
            strategy=STRATEGIES.get(approach.strategy) if approach else None,
            given=(choice.given,) if choice.given else (),
            seconds=choice.route.seconds if approach else max(0, choice.situation.remaining),
            most_seconds=choice.route.seconds if choice.uses_model else choice.situation.remaining,
            effort=approach.effort if approach else 1,
            breadth=approach.breadth if approach else Breadth.OWN,
            steps=self._proved_steps(target) if approach and approach.has_library else None,
            hint=choice.node.answer,
            lemmas=statements_above(graph, choice.node),
            ancestors=frozenset(ancestors),
            holes=None if choice.node.owner else target.holes_without(earlier),
            earlier=earlier,
            wants_headway=not choice.node.owner
            and approach is not None
            and approach.stage in (Stage.DEEP, Stage.RESEARCH),
        )

    def _proved_steps(self, target: Target) -> StepSources | None:
        """Those of the run's own proofs that precede the target."""
        if not self._pending.workspace.settings.learn:
            return None
        document, command = target.file.snapshot.document, target.declaration.command
        found = [
            steps
            for snapshot, notebook in self._notebooks.values()
            for steps in notebook.steps.values()
            if snapshot.document.path in document.beneath
            or (snapshot.document is document and steps.command < command)
        ]
        return StepSources(proved=tuple(found[-_MOST_PROVED:]))

    def spent(self, owner: str) -> float:
        """Lemmas draw on their target's seconds, so splitting never resets a budget.

        A model's jobs have seconds of their own, and each of its splits brings its lemmas as many.
        """
        attempts = [a for node in self._store.graph.family(owner) for a in node.attempts]
        granted = sum(a.approach in PAID and a.ending == "split" for a in attempts)
        searched = sum(a.seconds for a in attempts if a.approach not in WITH_OWN_SECONDS)
        return searched - granted * self._reconciler.budget

    def notebook(self, target: Target) -> Notebook:
        """After the user's edit a lemma may be another, so the notebook starts afresh."""
        name, snapshot = target.file.name, target.file.snapshot
        if name not in self._notebooks or self._notebooks[name][0] is not snapshot:
            self._notebooks[name] = snapshot, _notebook_for(self._store.graph, name)
        return self._notebooks[name][1]

    def is_searchable(self, owner: str) -> bool:
        target = self._reconciler.targets.get(owner)
        return target is not None and target.can_be_searched and owner in self._store.graph.nodes

    def _choices(self, graph: Graph, owner: str, running: Collection[Choice]) -> Iterator[Choice]:
        """For one target and the lemmas under it."""
        if not self.is_searchable(owner) or graph.nodes[owner].state is State.PROVED:
            return
        target, family = self._reconciler.targets[owner], graph.family(owner)
        started = [choice for choice in running if choice.target is target]
        own = {choice.node.id for choice in started}
        left = (
            self._reconciler.budget
            - self.spent(owner)
            - sum(c.route.seconds for c in started if c.label not in WITH_OWN_SECONDS)
        )
        idle = [node for node in family if node.id not in own and node.id not in self.ended]
        blocked = {node.id for node in family if views.is_blocked(graph, node)}
        sharers = sum(n.state is State.STATED and n.id not in blocked for n in idle if n.owner)
        # Proofs in hand are judged before a lemma beside them can be parked, and end their split.
        is_checked = any(n.state is State.STATED and n.proof for n in family[1:])
        for node in idle:
            # A lemma gets an even share, and one is kept back in case the split fails.
            shares = 1 + sharers if node.owner else 1
            situation = self._situation(graph, node, left / shares)
            judge_only = Route(Way.PROVE, "there is a proof to judge")
            if node.state is State.STATED and node.proof:
                yield Choice(node, target, situation, judge_only, node.proof)
            elif node.id in blocked and not _has_new_answer(node):
                for split in graph.splits_of(node.id):
                    if views.is_complete(graph, split):
                        yield Choice(
                            node, target, situation, judge_only, assembled(graph, split), split
                        )
            elif is_checked if node.owner else not target.holes_without(node.partial):
                continue
            elif self._is_routable(graph, node):
                yield Choice(node, target, situation, route(situation))

    def _is_routable(self, graph: Graph, node: Node) -> bool:
        if node.state is not State.CONDITIONAL:
            return node.state in (State.STATED, State.FALSE)
        # A conditional proof waits until all that it rests on has had its chance.
        avoidable = [other for other in graph.open_among(node.waits_on) if other not in node.needs]
        is_pending = any(
            self.is_searchable(other)
            and other not in self.ended
            and graph.nodes[other].state in (State.STATED, State.CONDITIONAL)
            for other in avoidable
        )
        return bool(avoidable) and not is_pending and node.owner is None

    def _situation(self, graph: Graph, node: Node, remaining: float) -> Situation:
        parent = next(views.ancestors(graph, node.id), None)
        barred = self.barred.get(node.id, {})
        allowed = (a for a in self._approaches if a.strategy not in barred)
        if node.owner:  # In research, the router itself says when a lemma is worth a long search.
            allowed = (
                a
                for a in allowed
                if a is not PLAN and not (self._is_research and a.stage is Stage.RESEARCH)
            )
        return Situation(
            approaches=tuple(allowed),
            budget=self._reconciler.budget,
            remaining=remaining,
            state=node.state,
            attempts=node.attempts,
            is_helper=node.owner is not None,
            can_restate=parent is not None
            and parent[1].state is State.STATED
            and _is_first_go(parent[1]),
            suspicion=node.suspicion,
            has_answer=node.answer is not None and HINTED.strategy not in barred,
            most_seconds=self.most_seconds,
            research=self._research(graph, node) if self._is_research else None,
        )

    def _research(self, graph: Graph, node: Node) -> Research:
        path = [node, *(parent for _, parent in views.ancestors(graph, node.id))]
        proved = len(views.proved_lemmas(graph, path[-1].id))
        # A lemma answers for all that is spent below the plan's own lemma that it serves.
        attempts = (a for member in graph.family(path[-2:][0].id) for a in member.attempts)
        has_planner = PLAN in self._approaches and PLAN.strategy not in self.barred.get(node.id, {})
        return Research(
            proved_lemmas=proved,
            idle_share=sum(a.cap_share for a in attempts if a.proved_lemmas >= proved),
            can_split=has_planner and len(path) <= DEEPEST_SPLIT,
            has_asked=bool(node.question or node.answer),
        )


def _notebook_for(graph: Graph, file: str) -> Notebook:
    """It has the names that earlier runs gave to lemmas."""
    nodes = [node for node in graph.nodes.values() if node.file == file]
    helpers = (helper.name for node in nodes if node.proof for helper in node.proof.helpers)
    notebook = Notebook({name.rpartition(".")[2] for name in helpers})
    for node in nodes:
        for lemma in (lemma for split in graph.splits_of(node.id) for lemma in split.lemmas):
            if (name := graph.nodes[lemma].name.rpartition(".")[2]) not in notebook.names.values():
                notebook.names[stated_for(node.name, name)] = name
            notebook.taken.add(name)
    return notebook


def _is_last_hunt(choice: Choice) -> bool:
    """Whether it is the last deep job on a target that no test has put in doubt."""
    node, tried = choice.node, {attempt.approach for attempt in choice.node.attempts}
    left = [a for a in choice.situation.approaches if a.stage is Stage.DEEP and a.name not in tried]
    return choice.route.approach is HUNT and left == [HUNT] and not (node.owner or node.suspicion)


def _has_new_answer(node: Node) -> bool:
    return node.answer is not None and all(a.approach != HINTED.name for a in node.attempts)


def _is_first_go(parent: Node) -> bool:
    """Whether the approach that split it last has yet to be restated."""
    splits = [attempt for attempt in parent.attempts if attempt.ending == "split"]
    return bool(splits) and not any(
        a.is_restated for a in splits if a.approach == splits[-1].approach
    )

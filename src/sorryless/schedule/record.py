"""Putting the result of a job, or a decision of the router, into the graph and the journal."""

from dataclasses import dataclass, replace
from itertools import zip_longest

from sorryless.deadline import Deadline
from sorryless.edits.targets import Judged
from sorryless.errors import first_line
from sorryless.execute.approaches import Way
from sorryless.execute.job import Job, JobResult
from sorryless.judge.verdict import Verdict
from sorryless.project.snapshot import Snapshot
from sorryless.schedule.dispatch import Choice
from sorryless.schedule.reconcile import Reconciler
from sorryless.schedule.research import signs
from sorryless.schedule.router import struggle
from sorryless.source.places import renumbered
from sorryless.store import views
from sorryless.store.graph import Graph
from sorryless.store.nodes import Attempt, Node, State
from sorryless.store.store import Store

FILLED = "the holes that were asked for are filled"


@dataclass(frozen=True)
class Started:
    """A job that is running, with the version of the file that it is about."""

    id: str
    choice: Choice
    snapshot: Snapshot
    job: Job
    deadline: Deadline


class Recorder:
    """Writes decisions and results to the graph. Each method runs inside one `Store.change`."""

    def __init__(self, store: Store, reconciler: Reconciler, *, logs_tries: bool) -> None:
        self._logs_tries = logs_tries
        self._store = store
        self._reconciler = reconciler

    def routed(self, choice: Choice) -> None:
        route = choice.route
        text = f"{choice.label}: {route.reason}"
        if choice.given:  # Judging a proof that is in hand is no decision of the router's.
            self._store.log("recheck", choice.node.id, text)
            return
        self._store.log("route", choice.node.id, text, situation=choice.situation, route=route)
        if route.options and (research := choice.situation.research):
            found = signs(choice.situation, research)
            evidence = {"stuck_on": choice.node.stuck_on, "signs": found, **vars(research)}
            tried, options = _tried(choice.node), route.options
            self.packet(
                choice.node.id, tried=tried, evidence=evidence, options=options, choice=route.reason
            )

    def decided(self, graph: Graph, choice: Choice, fault: str | None) -> None:
        """A route that needs no worker. After a `fault`, the next run takes the node up again."""
        node, route = choice.node, choice.route
        if route.options and route.way is Way.ASK:
            graph.note(node.id, question=_question(graph, node))
            return
        if route.is_out_of_budget and node.state is State.STATED:
            self.packet(
                node.id,
                tried=_tried(node),
                evidence={"stuck_on": node.stuck_on, **vars(struggle(choice.situation))},
                options=["park", "a larger --theorem-time", "--research", "sorryless answer"],
                choice=f"park: {route.reason}",
            )
        if route.way is Way.RESTATE:
            _, parent = next(views.ancestors(graph, node.id))
            # The strategy that stated it gets a second go; its first is still paid for.
            last = [attempt for attempt in parent.attempts if attempt.ending == "split"][-1]
            marked = (replace(a, is_restated=True) if a is last else a for a in parent.attempts)
            graph.note(parent.id, attempts=tuple(marked))
        reason = f"its jobs keep ending in a fault: {fault}" if fault else route.reason
        graph.park(node.id, reason, is_held=fault is not None, spares_siblings=bool(route.options))
        if route.way is Way.ASK:
            question = f"{route.reason}. Is that as you meant it? A proof or a lemma's name helps."
            graph.note(node.id, question=question[0].upper() + question[1:])

    def packet(self, node_id: str, *, choice: str, **contents: object) -> None:
        """A decision packet: what was tried, the evidence, the options and the choice."""
        self._store.log("decision", node_id, choice, choice=choice, **contents)

    def finished(
        self, graph: Graph, started: Started, result: JobResult, certificate: str | None
    ) -> None:
        choice, job_id = started.choice, started.id
        node = graph.nodes[choice.node.id]
        for verdict in result.verdicts:
            self._store.log("verdict", node.id, f"{verdict.kind}: {verdict.reason}", job=job_id)
        for refusal in result.refusals:
            self._store.log("refusal", node.id, refusal, job=job_id)
        self._store.log("spend", node.id, f"{result.seconds:.2f} s", seconds=result.seconds)
        if result.trace:
            text = f"{len(result.trace)} rules were tried"
            self._store.log("rules", node.id, text, rules=result.trace, ending=result.ending)
        if result.tries and self._logs_tries:
            self._store.log("tries", node.id, f"{len(result.tries)} moves", tries=result.tries)
        graph.note(node.id, notes=tuple(dict.fromkeys((*node.notes, *result.notes))))
        if result.tested:
            graph.note(node.id, tested=result.tested.or_else(node.tested))
        if result.refused and not result.proof:
            graph.note(node.id, lost_proof=result.refused)
        if not node.owner and started.snapshot is choice.target.file.snapshot:
            _keep_furthest(graph, node, result)
        if result.doubt is not None:
            graph.note(node.id, doubt=result.doubt or None)
        if result.cap:
            graph.park(node.id, result.cap, is_held=True)
            return
        if approach := result.approach or choice.route.approach:
            self._attempted(graph, started, approach.name, result)
        if result.proof and result.proof[0].is_partial:
            graph.park(node.id, FILLED, is_held=True)
        elif result.proof:
            self._proved(graph, started, result)
        elif result.disproof:
            graph.refute(node.id, result.disproof, certificate)
        elif choice.split and result.part:
            graph.drop_split(choice.split.id, "the holes that it is for are filled")
        elif choice.split:
            graph.drop_split(choice.split.id, f"its assembled proof is rejected: {result.error}")
        elif choice.given:
            graph.downgrade(node.id, "its stored proof no longer holds", keep_proof=False)
        elif node.state is State.STATED:
            self._split(graph, node, job_id, result)

    def _attempted(self, graph: Graph, started: Started, approach: str, result: JobResult) -> None:
        node, job = graph.nodes[started.choice.node.id], started.id
        attempt = Attempt(
            approach,
            result.seconds,
            result.ending,
            len(result.verdicts),
            result.error,
            result.stuck_on,
            cap_share=result.cap_share,
            reverts=result.reverts,
            proved_lemmas=len(views.proved_lemmas(graph, node.owner or node.id)),
        )
        self._store.log(
            "attempt", node.id, f"{approach}: {attempt.ending}", job=job, attempt=attempt
        )
        self._store.memory.learn(approach, attempt.ending in ("proved", "disproved"))
        judged = [hole.line for hole in started.job.site.target.holes]
        suspicion = renumbered(result.suspicion, judged, node.hole_lines) or node.suspicion
        graph.note(node.id, attempts=(*node.attempts, attempt), suspicion=suspicion)

    def _proved(self, graph: Graph, started: Started, result: JobResult) -> None:
        assert result.proof is not None
        (proposal, verdict), choice, node = result.proof, started.choice, started.choice.node
        waits_on = self._waits_on(graph, node, verdict)
        graph.note(node.id, text=result.text, suspicion=None, lost_proof=None, partial=None)
        if choice.split:
            graph.win(choice.split.id, proposal, waits_on)
        else:
            graph.accept(node.id, proposal, waits_on)
        if node.owner is None:
            choice.target.proof = Judged(
                proposal, verdict, started.snapshot, started.job.site.body()
            )
        if node.state is State.CONDITIONAL and graph.nodes[node.id].state is State.CONDITIONAL:
            # The search for an unconditional proof found no better, and is not to be repeated.
            attempts = graph.nodes[node.id].attempts
            graph.note(node.id, attempts=(*attempts[:-1], replace(attempts[-1], ending="failed")))

    def _waits_on(self, graph: Graph, node: Node, verdict: Verdict) -> list[str]:
        lemmas = {
            graph.nodes[lemma].name: lemma
            for split, _ in views.ancestors(graph, node.id)
            for lemma in split.lemmas
        }
        others = [other for other in verdict.waits_on if other.name not in lemmas]
        own = [lemmas[other.name] for other in verdict.waits_on if other.name in lemmas]
        return own + self._reconciler.ids_of(others)

    def _split(self, graph: Graph, node: Node, job_id: str, result: JobResult) -> None:
        # A lemma that an earlier split has proved need not be paid for again.
        kin = graph.family(node.owner or node.id)[1:]
        proved = {lemma.fingerprint: lemma.proof for lemma in kin if lemma.has_proof}
        for admitted in result.splits:
            sketch = admitted.sketch
            lemmas = [
                Node(
                    id="",
                    name=lemma.label,
                    file=node.file,
                    line=node.line,
                    fingerprint="".join(lemma.fingerprints.values()),
                    statement=statement,
                    proof=proof or proved.get("".join(lemma.fingerprints.values())),
                )
                for lemma, statement, proof in zip_longest(
                    admitted.lemmas, sketch.statements, sketch.proofs
                )
            ]
            split = graph.split(node.id, lemmas, sketch.proof, job_id, sketch.idea)
            self._store.log(
                "split", node.id, "into " + ", ".join(n.name for n in lemmas), split=split
            )


def _tried(node: Node) -> list[str]:
    return [f"{a.approach}: {a.ending} in {a.seconds:.1f} s" for a in node.attempts]


def _question(graph: Graph, node: Node) -> str:
    missing = " ".join("; ".join(views.missing_lemmas(graph, node)).split())
    lack = f" The best plan lacks {first_line(missing)}." if missing else ""
    return f"The models make no progress.{lack} How would you prove it? The run goes on meanwhile."


def _keep_furthest(graph: Graph, node: Node, result: JobResult) -> None:
    """Each job starts from the node's fills, so those with the most include the ones before."""
    new = result.proof[0] if result.proof else result.part
    if new and new.is_partial and new.filled > (node.partial.filled if node.partial else 0):
        graph.note(node.id, partial=new, headway=None)
    known = graph.nodes[node.id].headway
    if result.headway and not (known and known.progress > result.headway.progress):
        graph.note(node.id, headway=result.headway)

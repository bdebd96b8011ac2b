"""From a split in the graph to source text."""

from dataclasses import replace

from sorryless.edits.pending import Judged, Target
from sorryless.execute.split import judge_sketch
from sorryless.project.workspace import Workspace
from sorryless.source.proposal import Lemma, Proposal, with_new_helpers
from sorryless.source.site import with_holes
from sorryless.store import views
from sorryless.store.graph import Graph
from sorryless.store.nodes import Node, Split, State


def statements_above(graph: Graph, node: Node) -> tuple[str, ...]:
    """For a lemma: those that it may use, and last itself. Empty for a target."""
    statements, below = [node.statement] if node.owner else [], node.id
    for split, parent in views.ancestors(graph, node.id):
        earlier = split.lemmas[: split.lemmas.index(below)]
        statements[:0] = [graph.nodes[lemma].statement for lemma in earlier]
        below = parent.id
    return tuple(statements)


def assembled(graph: Graph, split: Split) -> Proposal:
    """The sketch with its lemmas as helpers. One that has no proof yet keeps its hole."""
    helpers: list[Lemma] = []
    for lemma in (graph.nodes[node_id] for node_id in split.lemmas):
        if lemma.has_proof and lemma.proof:
            helpers += [*lemma.proof.helpers, Lemma(lemma.text, lemma.name, lemma.fingerprint)]
        else:
            helpers.append(
                Lemma(with_holes([lemma.statement]).strip(), lemma.name, lemma.fingerprint)
            )
    return with_new_helpers(replace(split.sketch, helpers=(*helpers, *split.sketch.helpers)), set())


def best_sketch(graph: Graph, node: Node) -> Split | None:
    """Of the node's splits with no false lemma, the one with the fewest open."""

    def open_lemmas(split: Split) -> int:
        return sum(not graph.nodes[lemma].has_proof for lemma in split.lemmas)

    def is_sound(split: Split) -> bool:
        lemmas = (graph.nodes[lemma] for lemma in split.lemmas)
        return not any(lemma.state is State.FALSE or lemma.suspicion for lemma in lemmas)

    return min(filter(is_sound, graph.splits_of(node.id)), key=open_lemmas, default=None)


def adopt_best_sketch(workspace: Workspace, graph: Graph, target: Target) -> bool:
    """Gives the target its best split as a proof, with a hole for each lemma that is still open."""
    if (split := best_sketch(graph, graph.nodes[target.node_id])) is None:
        return False
    snapshot, site, sketch = target.file.snapshot, target.site, assembled(graph, split)
    verdict = workspace.ask(
        lambda session: judge_sketch(workspace.judge, session, site, sketch), snapshot.document
    )
    if verdict.kind != "rejected":
        target.proof = Judged(sketch, verdict, snapshot, site.body())
    return verdict.kind != "rejected"

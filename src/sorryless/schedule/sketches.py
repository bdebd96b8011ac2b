"""From splits and unfinished proofs in the graph to source text."""

from dataclasses import replace
from functools import partial

from sorryless.edits.targets import Judged, Target
from sorryless.execute.split import judge_sketch
from sorryless.project.workspace import Workspace
from sorryless.source.proposal import Lemma, Proposal, with_new_helpers
from sorryless.source.site import with_holes
from sorryless.store import views
from sorryless.store.graph import Graph
from sorryless.store.nodes import Node, Split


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


def unfinished(
    workspace: Workspace, graph: Graph, target: Target, *, in_part: bool
) -> Judged | None:
    """The most that is to be written for a target with no proof.

    With `keep_sketches` that is its best split, with a hole for each lemma that is still open, or
    else a sketch that closes a case. Without, it is the fills that some of its holes have.
    """
    node, snapshot, site = graph.nodes[target.node_id], target.file.snapshot, target.site
    proposals = []
    if workspace.settings.keep_sketches and not node.suspicion:
        if split := views.best_sketch(graph, node):
            proposals.append(assembled(graph, split))
        if node.headway and node.headway.progress and node.headway.sketch:
            proposals.append(node.headway.sketch)
    if in_part and node.partial:
        proposals.append(node.partial)
    for proposal in proposals:
        judging = partial(judge_sketch, workspace.judge, site=site, sketch=proposal)
        if (verdict := workspace.ask(judging, snapshot.document)).kind != "rejected":
            return Judged(proposal, verdict, snapshot, site.body())
    return None

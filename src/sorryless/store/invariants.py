"""What holds of the graph after every transition. Tests check it; so does opening a store."""

import graphlib
from collections import Counter
from collections.abc import Iterator

from sorryless.store.graph import Graph
from sorryless.store.nodes import Node, Split, State


def violations(graph: Graph) -> list[str]:
    if strays := list(_strays(graph)):
        return strays
    found = [f"{n.id} {fault}" for n in graph.nodes.values() for fault in _of_node(graph, n)]
    found += [f"{s.id} {fault}" for s in graph.splits.values() for fault in _of_split(graph, s)]
    proved = {n.id: n.waits_on for n in graph.nodes.values() if n.state is State.PROVED}
    try:
        graphlib.TopologicalSorter(proved).prepare()
    except graphlib.CycleError:
        found.append("proved nodes rest on each other")
    return found


def _strays(graph: Graph) -> Iterator[str]:
    memberships = Counter(lemma for split in graph.splits.values() for lemma in split.lemmas)
    for node in graph.nodes.values():
        if memberships[node.id] != (node.owner is not None):
            yield f"{node.id} is in {memberships[node.id]} splits"
    for split in graph.splits.values():
        if not {split.parent, *split.lemmas} <= graph.nodes.keys():
            yield f"{split.id} has lost a node"


def _of_node(graph: Graph, node: Node) -> Iterator[str]:
    if node.has_proof and node.proof is None:
        yield "has no proof"
    if node.has_proof and (node.state is State.PROVED) == bool(graph.open_among(node.waits_on)):
        yield f"is {node.state}, which is not what it rests on says"
    if node.waits_on and not node.has_proof:
        yield "waits without a proof"
    if any(graph.nodes[n].state is State.FALSE for n in node.waits_on if n in graph.nodes):
        yield "rests on something false"
    if (node.state is State.FALSE) != (node.disproof is not None):
        yield "is false without a disproof, or the reverse"


def _of_split(graph: Graph, split: Split) -> Iterator[str]:
    parent = graph.nodes[split.parent]
    states = {graph.nodes[lemma].state for lemma in split.lemmas}
    is_stuck = State.PARKED in states and State.STATED not in states
    if split.state == "live" and (parent.state is not State.STATED or is_stuck):
        yield "is live, though nothing can come of it"
    if split.state != "live" and State.STATED in states:
        yield "has ended, but a lemma is still being worked on"
    if split.state != "dropped" and State.FALSE in states:
        yield "has a false lemma"

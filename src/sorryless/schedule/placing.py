"""Keeping the places and texts in the plan graph as they are in the files that we write to."""

from collections.abc import Iterable

from sorryless.edits.targets import OpenFile
from sorryless.source.places import renumbered
from sorryless.store.store import Store


def place_nodes(store: Store, files: Iterable[OpenFile]) -> None:
    with store.change() as graph:
        for file in (file for file in files if not file.is_lost):
            moves = file.moves()
            for key, found in file.snapshot.declarations.items():
                if (node := graph.nodes.get(file.node_id(key))) is None:
                    continue
                line = moves.line(found.line)
                old, new = (
                    node.hole_lines,
                    tuple(moves.place(h.line, h.column)[0] for h in found.holes),
                )
                for member in graph.family(node.id):
                    graph.note(member.id, line=line)
                graph.note(
                    node.id,
                    name=found.label_at(line),
                    hole_lines=new,
                    suspicion=renumbered(node.suspicion, old, new),
                    question=renumbered(node.question, old, new),
                    reason=renumbered(node.reason, old, new),
                )
            for target in file.written():
                if target.proof and target.proof.proposal.is_partial and not target.is_gone:
                    graph.note(target.node_id, text=target.site.filled(target.proof.proposal))

"""The transitions of the plan graph. `invariants.py` says what holds after each of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count, takewhile
from typing import Any

from sorryless.judge.disproof import Disproof
from sorryless.source.proposal import Proposal
from sorryless.store.nodes import Node, Split, State

_SET_BY_TRANSITIONS = {"id", "state", "owner", "proof", "waits_on", "disproof"}


class Graph:
    """The statements of a project and our lemmas for them. Only its methods change a state."""

    def __init__(self, nodes: Iterable[Node] = (), splits: Iterable[Split] = ()) -> None:
        self.nodes = {node.id: node for node in nodes}
        self.splits = {split.id: split for split in splits}
        self.touched_nodes: set[str] = set()
        self.touched_splits: set[str] = set()
        """What the store has yet to save."""

    def splits_of(self, node_id: str) -> list[Split]:
        """A node's splits are numbered from 1, and only ever go all at once."""
        numbered = (self.splits.get(f"{node_id}/{number}") for number in count(1))
        return [split for split in takewhile(bool, numbered) if split]

    def family(self, node_id: str) -> list[Node]:
        """The node, and then the lemmas under it."""
        found = [self.nodes[node_id]]
        for node in found:
            found += (self.nodes[n] for split in self.splits_of(node.id) for n in split.lemmas)
        return found

    def split_with(self, lemma_id: str) -> Split | None:
        if (owner := self.nodes[lemma_id].owner) is None:
            return None
        splits = (split for node in self.family(owner) for split in self.splits_of(node.id))
        return next(split for split in splits if lemma_id in split.lemmas)

    def open_among(self, node_ids: Iterable[str]) -> list[str]:
        """A declaration that the graph does not hold counts as open."""
        return [n for n in node_ids if n not in self.nodes or self.nodes[n].state != State.PROVED]

    def add(self, node: Node) -> None:
        if node.id in self.nodes or node.state not in (State.CONJECTURED, State.STATED):
            raise ValueError(f"{node.id} is in the graph already, or is not open")
        self.nodes[node.id] = node
        self.touched_nodes.add(node.id)

    def note(self, node_id: str, **fields: Any) -> None:
        """Changes what is known about a node, but never its state."""
        if guarded := _SET_BY_TRANSITIONS & fields.keys():
            raise ValueError(f"only a transition may set {min(guarded)}")
        self._set(node_id, **fields)

    def accept(self, node_id: str, proof: Proposal, waits_on: Sequence[str]) -> None:
        """Takes in the judge's verdict. A proof that rests on something false is dropped."""
        if self.nodes[node_id].state is State.FALSE:
            return
        if any(self.nodes[n].state is State.FALSE for n in waits_on if n in self.nodes):
            if not self.nodes[node_id].has_proof:
                self._set(node_id, proof=None)
            return
        self._set(node_id, state=State.CONDITIONAL, proof=proof, waits_on=tuple(waits_on))
        self._set(node_id, reason="", question=None, is_held=False, is_regressed=False)
        self._end_splits_of(node_id, "its goal was proved another way")
        if (split := self.split_with(node_id)) and split.state == "live":
            self._end_if_idle(split)
        self._settle()

    def refute(self, node_id: str, disproof: Disproof, certificate: str | None = None) -> None:
        name = self.nodes[node_id].name
        self._set(node_id, state=State.FALSE, disproof=disproof, certificate=certificate)
        self._set(node_id, proof=None, waits_on=(), question=None, suspicion=None)
        self._end_splits_of(node_id, "its goal is false")
        for user in [node for node in self.nodes.values() if node_id in node.waits_on]:
            self.downgrade(user.id, f"its proof used {name}, which is false", keep_proof=False)
        if split := self.split_with(node_id):
            self.drop_split(split.id, f"{name} is false")
        self._settle()

    def downgrade(self, node_id: str, reason: str, *, keep_proof: bool = True) -> None:
        """Back to stated. What rests on the node is conditional again."""
        node = self.nodes[node_id]
        if node.state is State.FALSE:
            return
        proof = node.proof if keep_proof else None
        self._set(node_id, state=State.STATED, reason=reason, proof=proof, waits_on=())
        for split in self.splits_of(node_id):
            if split.state == "won":
                self._set_split(split.id, state="dropped", reason=reason)
        if (own := self.split_with(node_id)) and own.state != "live":
            self._set(node_id, state=State.PARKED)
        self._settle()

    def park(
        self, node_id: str, reason: str, *, is_held: bool = False, spares_siblings: bool = False
    ) -> None:
        """Sets a stated node aside, and its split with it.

        With `spares_siblings`, the split goes on until no lemma of it is being worked on.
        """
        node = self.nodes[node_id]
        if node.state is not State.STATED:
            return
        self._set(node_id, state=State.PARKED, reason=reason, is_held=is_held)
        self._end_splits_of(node_id, reason)
        if (split := self.split_with(node_id)) and split.state == "live":
            if spares_siblings:
                self._end_if_idle(split)
            else:
                self._end_split(split, "parked", f"{node.name} is parked: {reason}")

    def reopen(self, node_id: str) -> None:
        """Takes a target up again, with the splits that were only set aside."""
        node = self.nodes[node_id]
        if node.owner is None and node.state in (State.PARKED, State.STATED):
            self._revive(node_id)

    def split(
        self, node_id: str, lemmas: Sequence[Node], sketch: Proposal, job: str, idea: str = ""
    ) -> Split:
        parent = self.nodes[node_id]
        if parent.state is not State.STATED:
            raise ValueError(f"{node_id} is {parent.state}, and cannot be split")
        split_id = f"{node_id}/{len(self.splits_of(node_id)) + 1}"
        ids = tuple(f"{split_id}/{lemma.name}" for lemma in lemmas)
        for lemma_id, lemma in zip(ids, lemmas, strict=True):
            self.add(replace(lemma, id=lemma_id, owner=parent.owner or node_id))
        self.splits[split_id] = Split(split_id, node_id, ids, sketch, job, idea=idea)
        self.touched_splits.add(split_id)
        return self.splits[split_id]

    def win(self, split_id: str, proof: Proposal, waits_on: Sequence[str]) -> None:
        """Takes in the verdict on the assembled proof. The split's rivals are parked."""
        split = self.splits[split_id]
        if split.state != "live":
            return
        names = ", ".join(self.nodes[lemma].name for lemma in split.lemmas)
        self._end_split(split, "won", "its goal is proved")
        self._end_splits_of(split.parent, f"the split into {names} was complete first")
        self.accept(split.parent, proof, waits_on)
        if not self.nodes[split.parent].has_proof:
            self._set_split(split_id, state="dropped", reason="it rests on something false")

    def drop_split(self, split_id: str, reason: str) -> None:
        """For good. Lemmas that are proved stay so."""
        self._end_split(self.splits[split_id], "dropped", reason)

    def remove(self, node_id: str) -> None:
        """Forgets a target with its lemmas."""
        gone = {node.id for node in self.family(node_id)}
        for split in [split for other in gone for split in self.splits_of(other)]:
            del self.splits[split.id]
            self.touched_splits.add(split.id)
        for other in gone:
            del self.nodes[other]
        self.touched_nodes |= gone
        self._settle()

    def _revive(self, node_id: str) -> None:
        self._set(node_id, state=State.STATED, is_held=False, question=None)
        for split in self.splits_of(node_id):
            if split.state == "parked":
                self._set_split(split.id, state="live", reason="")
                for lemma in split.lemmas:
                    if self.nodes[lemma].state is State.PARKED:
                        self._revive(lemma)

    def _end_splits_of(self, node_id: str, reason: str) -> None:
        for split in self.splits_of(node_id):
            if split.state == "live":
                self._end_split(split, "parked", reason)

    def _end_if_idle(self, split: Split) -> None:
        lemmas = [self.nodes[lemma] for lemma in split.lemmas]
        parked = next((lemma for lemma in lemmas if lemma.state is State.PARKED), None)
        if parked and all(lemma.state is not State.STATED for lemma in lemmas):
            self._end_split(split, "parked", f"{parked.name} is parked: {parked.reason}")

    def _end_split(self, split: Split, state: str, reason: str) -> None:
        self._set_split(split.id, state=state, reason=reason)
        for lemma in split.lemmas:
            self.park(lemma, reason)

    def _settle(self) -> None:
        """Proved is worked out from the ground up, so a cycle never proves itself."""
        missing = {node.id: set(node.waits_on) for node in self.nodes.values() if node.has_proof}
        users = defaultdict(list)
        for node_id, others in missing.items():
            for other in others:
                users[other].append(node_id)
        ready = [node_id for node_id, others in missing.items() if not others]
        for node_id in ready:
            for user in users[node_id]:
                missing[user].remove(node_id)
                if not missing[user]:
                    ready.append(user)
        for node_id, others in missing.items():
            state = State.CONDITIONAL if others else State.PROVED
            if self.nodes[node_id].state is not state:
                self._set(node_id, state=state)

    def _set(self, node_id: str, **fields: Any) -> None:
        if (node := replace(self.nodes[node_id], **fields)) != self.nodes[node_id]:
            self.nodes[node_id] = node
            self.touched_nodes.add(node_id)

    def _set_split(self, split_id: str, **fields: Any) -> None:
        self.splits[split_id] = replace(self.splits[split_id], **fields)
        self.touched_splits.add(split_id)

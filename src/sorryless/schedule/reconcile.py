"""Keeping the plan graph true to the sources, which outrank it."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from sorryless.edits.pending import PendingEdits
from sorryless.edits.targets import OpenFile, Target
from sorryless.errors import InputError
from sorryless.execute.approaches import RESEARCH_CEILING
from sorryless.judge.demands import OWN_HOLE
from sorryless.lean.document import WHOLE
from sorryless.lean.lake import PINS
from sorryless.lean.wire import Declaration, Dependency
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.source.site import Site
from sorryless.store.graph import Graph
from sorryless.store.nodes import Node, State
from sorryless.store.store import Store


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:32]


class Closures:
    """For each file, a digest of its text and of everything in the project beneath it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._texts: dict[Path, str] = {}

    def of(self, paths: Iterable[Path]) -> dict[Path, str]:
        workspace, graph, paths = self._workspace, self._workspace.graph, list(paths)
        are_modules = graph.modules.keys() >= set(paths)
        pins = [self._text(workspace.root / name) for name in PINS]
        found: dict[Path, str] = {}
        for path in graph.in_order(graph.upstream(paths)) if are_modules else graph.order:
            beneath = sorted(found.get(other, "") for other in graph.imported_by([path]))
            found[path] = _digest(self._text(path), beneath, pins)
        # What a file outside the libraries imports is not known here, so everything counts.
        everything = _digest(sorted(found.values()), pins)
        return {path: found.get(path) or _digest(self._text(path), everything) for path in paths}

    def set_text(self, path: Path, raw: bytes) -> None:
        self._texts[path] = hashlib.sha256(raw).hexdigest()

    def _text(self, path: Path) -> str:
        if path not in self._texts:
            try:
                self.set_text(path, self._workspace.files.raw(path))
            except InputError:
                return ""
        return self._texts[path]


class Reconciler:
    """Takes the targets of a run into the graph, and follows them through the user's edits."""

    def __init__(self, workspace: Workspace, store: Store, files: Iterable[Path]) -> None:
        self._workspace = workspace
        self._store = store
        self._files = list(files)
        self._closures = Closures(workspace)
        self._stored = store.memory.digests()
        self._reconciled: dict[OpenFile, Snapshot] = {}
        self._digested: dict[OpenFile, object] = {}
        self.targets: dict[str, Target] = {}
        """By node, as of the last `sync`."""
        self.changed: set[str] = set()
        """The nodes that were disproved, and that the user's edit has since made others."""
        self.known_false: set[str] = set()
        """Constants that were disproved outside this run's store."""
        self._holed: dict[str, str] = {}
        """For each constant with a hole, its node."""
        self._broken: set[str] = set()
        settings = workspace.settings
        self.budget = settings.theorem_time * (RESEARCH_CEILING if settings.research else 1)
        terms: list[object] = [settings.strategy, settings.allow_axiom, settings.research]
        if settings.model:
            models = settings.model, settings.light_model, settings.planner_model
            terms += [models, settings.base_url, settings.turns, settings.source]
            terms += [settings.strong_model, settings.web_search]
        self._terms = _digest(workspace.host.binary.parent.name, *terms)
        self._changed = {
            path
            for path, digest in self._closures.of(self._files).items()
            if self._stored.get(workspace.name(path)) != digest
        }

    def to_look_at(self) -> set[Path]:
        """Files that may have no hole, but whose nodes must be checked against them."""
        with_nodes = {node.file for node in self._store.graph.nodes.values()}
        return {path for path in self._changed if self._workspace.name(path) in with_nodes}

    def node(self, target: Target) -> Node:
        return self._store.graph.nodes[target.node_id]

    def ids_of(self, dependencies: Iterable[Dependency]) -> list[str]:
        """A declaration that is not in the run gets an id that is in no graph."""
        ids = (self._holed.get(other.constant, f"?{other.name}") for other in dependencies)
        return list(dict.fromkeys(ids))

    def settled_and_banned(self) -> tuple[frozenset[str], frozenset[str]]:
        """The constants that have been proved, and those that are broken, false or suspect."""
        nodes = self._store.graph.nodes
        known = [(constant, nodes[own]) for constant, own in self._holed.items() if own in nodes]
        banned = {c for c, node in known if node.state is State.FALSE or node.suspicion}
        settled = {c for c, node in known if node.state is State.PROVED}
        return frozenset(settled - self._broken), frozenset(
            banned | self._broken | self.known_false
        )

    def sync(self, pending: PendingEdits) -> None:
        """Takes in each file that is new to us or that the user has edited, and lost proofs."""
        stale = [f for f in pending.files.values() if self._reconciled.get(f) is not f.snapshot]
        # Lean is asked first, so that the store is never locked while it works.
        stated = {file: self._fingerprints(pending.workspace, file) for file in stale}
        if stale:
            self._index(pending)
        with self._store.change() as graph:
            if stale or not self._reconciled:
                self._take_in(graph, stated)
            self._reconciled |= {file: file.snapshot for file in stale}
            for target in pending.targets:
                if target.lost_proof and not target.is_gone:
                    graph.downgrade(target.node_id, target.lost_proof, keep_proof=False)
                    graph.note(target.node_id, lost_proof=target.lost_proof, partial=None)
                target.lost_proof = None
            self._keep_digests(pending)

    def _take_in(self, graph: Graph, stated: dict[OpenFile, dict[str, str]]) -> None:
        old = defaultdict(list)
        for node in graph.nodes.values():
            old[node.file].append(node)
        for name, nodes in old.items():
            if not self._reconciled and not (self._workspace.root / name).exists():
                for node in nodes:
                    self._forget(graph, node, "its file is gone")
        for file, fingerprints in stated.items():
            self._reconcile(graph, file, fingerprints, old[file.name])

    def _index(self, pending: PendingEdits) -> None:
        self.targets = {target.node_id: target for target in pending.targets}
        self._holed, self._broken = {}, set()
        for file in pending.files.values():
            for key, declaration in file.snapshot.declarations.items():
                if declaration.has_holes:
                    self._holed |= dict.fromkeys(declaration.constants, file.node_id(key))
                if declaration.errors:
                    self._broken.update(declaration.constants)

    def _has_changed(self, file: OpenFile) -> bool:
        return file in self._reconciled or file.path in self._changed

    def _fingerprints(self, workspace: Workspace, file: OpenFile) -> dict[str, str]:
        nodes, found = self._store.graph.nodes, {}
        for key, declaration in file.snapshot.declarations.items():
            node = nodes.get(file.node_id(key))
            if node and not self._has_changed(file):
                found[key] = node.fingerprint
            elif node or declaration.has_holes:
                found[key] = workspace.fingerprint(file.snapshot, declaration)
        return found

    def _reconcile(
        self, graph: Graph, file: OpenFile, stated: dict[str, str], earlier: list[Node]
    ) -> None:
        present = {file.node_id(key) for key in stated}
        for node in earlier:
            if node.id not in present:
                self._forget(graph, node, "it is gone from the sources")
        for key, fingerprint in stated.items():
            declaration, own = file.snapshot.declarations[key], file.node_id(key)
            old = graph.nodes.get(own)
            if old and old.fingerprint != fingerprint:
                self._forget(graph, old, "its statement, or a definition beneath it, has changed")
            elif old and self._is_narrowed(own) and old.terms != self._terms_of(own):
                self._forget(graph, old, "what was found for it may be for other holes")
            elif old and not declaration.has_holes and file.snapshot.document.focus == WHOLE:
                self._reconcile_filled(graph, old, Site(file.snapshot.source, declaration))
            if not declaration.has_holes:
                continue
            if own not in graph.nodes:
                state = State.STATED if self._is_stated(own, declaration) else State.CONJECTURED
                proof = old.proof if old and not self._is_narrowed(own) else None
                graph.add(Node(own, "", file.name, 0, fingerprint, state, proof=proof))
                if old and old.disproof and file in self._reconciled:
                    self.changed.add(own)
            self._describe(graph, graph.nodes[own], Site(file.snapshot.source, declaration))
            self._reconcile_open(graph, file, key, declaration)

    def _is_stated(self, node_id: str, found: Declaration) -> bool:
        target = self.targets.get(node_id)
        return not found.errors or (target is not None and target.can_be_searched)

    def _is_narrowed(self, node_id: str) -> bool:
        """Whether the user has picked only some of its holes."""
        target = self.targets.get(node_id)
        return target is not None and not all(target.selected or ())

    def _terms_of(self, node_id: str) -> str:
        is_narrowed = self._is_narrowed(node_id)
        return _digest(self._terms, self.targets[node_id].selected) if is_narrowed else self._terms

    def _describe(self, graph: Graph, node: Node, site: Site) -> None:
        found, source = site.target, site.own_text()
        if source != node.source:  # Fills go by the places of the holes.
            headway = node.headway and replace(node.headway, sketch=None)
            graph.note(node.id, partial=None, headway=headway)
        graph.note(
            node.id,
            name=found.label,
            line=found.line,
            hole_lines=tuple(hole.line for hole in found.holes),
            needs=tuple(self.ids_of(found.support.waits_on)),
            source=source,
            text="",
            is_data=not all(hole.is_proof for hole in found.holes),
            has_errors=bool(found.errors),
        )

    def _reconcile_filled(self, graph: Graph, node: Node, site: Site) -> None:
        found = site.target
        graph.note(node.id, line=found.line, text=site.own_text())
        waits_on = self.ids_of(found.support.waits_on)
        if found.errors:
            graph.downgrade(node.id, "its proof no longer builds")
            graph.note(node.id, is_regressed=True)
        elif node.has_proof and node.proof and (waits_on or node.state is State.PROVED):
            graph.accept(node.id, node.proof, waits_on)
        else:
            self._forget(graph, node, "it was proved outside Sorryless")

    def _reconcile_open(self, graph: Graph, file: OpenFile, key: str, found: Declaration) -> None:
        node = graph.nodes[file.node_id(key)]
        if node.has_proof or (node.state is State.CONJECTURED and self._is_stated(node.id, found)):
            is_ours = key in file.writer.patches or file in self._reconciled
            is_regressed = node.state is State.PROVED and not is_ours
            graph.downgrade(node.id, "its proof is gone" if is_regressed else "to be judged again")
            graph.note(node.id, is_regressed=is_regressed)
        has_new_terms = node.terms != self._terms_of(node.id) or self.budget > node.budget
        # The holes that its proofs copied from a definition have been filled since.
        is_freed = not node.needs and any(OWN_HOLE in (a.error or "") for a in node.attempts)
        if self._has_changed(file) or (node.id in self.targets and (has_new_terms or is_freed)):
            for own in graph.family(node.id):
                graph.note(
                    own.id, attempts=(), suspicion=None, doubt=None, notes=(), lost_proof=None
                )
            graph.note(node.id, partial=None, headway=None)
            graph.note(node.id, terms=self._terms_of(node.id), budget=self.budget)
            graph.reopen(node.id)
        elif node.is_held:
            graph.reopen(node.id)

    def _forget(self, graph: Graph, node: Node, reason: str) -> None:
        if node.owner is None:
            self._store.log("reconcile", node.id, reason)
            graph.remove(node.id)
            if node.certificate:
                (self._workspace.root / node.certificate).unlink(missing_ok=True)

    def _keep_digests(self, pending: PendingEdits) -> None:
        versions = {file: (file.snapshot, file.writer.patches) for file in pending.files.values()}
        edited = [file for file in versions if self._digested.get(file) != versions[file]]
        if self._digested and not edited:
            return
        for file in edited:
            self._closures.set_text(file.path, file.writer.content)
        unread = self.to_look_at() - pending.files.keys()
        unread |= self._changed & {f.path for f in versions if f.snapshot.document.focus != WHOLE}
        for path, digest in self._closures.of(p for p in self._files if p not in unread).items():
            if self._stored.get(name := self._workspace.name(path)) != digest:
                self._store.memory.keep_digest(name, digest)
                self._stored[name] = digest
        self._digested |= versions

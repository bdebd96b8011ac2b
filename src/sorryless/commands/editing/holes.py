"""Searching at the holes of an open file, and keeping what was found across its versions."""

import re
from collections import OrderedDict
from collections.abc import Hashable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import compress

from sorryless.commands.editing.buffer import Remark, falsity, judged, splices_for
from sorryless.commands.holes import HoleSearch
from sorryless.commands.run import run_in_memory
from sorryless.edits.targets import Judged
from sorryless.errors import EnvironmentFault, InputError
from sorryless.execute.approaches import PROBE, Approach, Stage
from sorryless.judge.disproof import Disproof
from sorryless.judge.verdict import Verdict
from sorryless.lean.wire import Hole
from sorryless.project.places import Place, picked
from sorryless.project.selection import Wanted
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.results import RunResult
from sorryless.source.headway import Headway
from sorryless.source.proposal import DoesNotFit, Proposal, widened
from sorryless.source.site import Site
from sorryless.source.text import Splice
from sorryless.store.views import missing_lemmas

_MOST_KNOWN = 500

_Key = tuple[str, Hashable]
"""The fingerprint of a statement, and the goals of some of its holes."""


class Depth(IntEnum):
    """How hard a hole is searched. The first two are for looking unasked."""

    QUICK = 1
    SHORT = 2
    FULL = 3
    MODEL = 4


# The cheap jobs take a small share of their budget, and the deep ones all of it.
_MOST_SECONDS = {Depth.QUICK: 20.0, Depth.SHORT: 5.0}


@dataclass
class _Known:
    """What searches have found for some holes. Fills are judged again before each use."""

    context: Hashable = None
    """What stood above them at the last search."""
    has_had_short_search: bool = False
    proof: Proposal | None = None
    """It has fills for these holes alone."""
    replaces: str = ""
    suspicion: str | None = None
    headway: Headway | None = None
    lemmas: tuple[str, ...] = ()
    why_open: str = ""


@dataclass(frozen=True)
class _Holes:
    """The holes at a place, in one version of their file."""

    workspace: Workspace
    snapshot: Snapshot
    place: Place
    site: Site
    holes: tuple[Hole, ...]

    def narrowed(self, proposal: Proposal) -> Proposal:
        pairs = zip(self.site.target.holes, proposal.fills, strict=False)
        return replace(proposal, fills=tuple(fill for hole, fill in pairs if hole in self.holes))

    def judged(self, narrow: Proposal) -> tuple[Verdict, tuple[Splice, ...]]:
        with suppress(DoesNotFit):
            proposal = widened(narrow, self.holes, self.site.target)
            return judged(self.workspace, self.snapshot, self.site, proposal)
        return Verdict("rejected", "the holes have changed"), ()


class HoleMemory:
    """For one open file. A hole is known by its statement and its goal, wherever it moves."""

    def __init__(self) -> None:
        self._known: OrderedDict[_Key, _Known] = OrderedDict()
        self._false: dict[str, Disproof] = {}
        """By fingerprint."""

    def look(self, workspace: Workspace, snapshot: Snapshot, place: Place, depth: Depth) -> Remark:
        """Searches unless an earlier search has said all that this one would."""
        at = _holes_at(workspace, snapshot, place)
        target = at.site.target
        fingerprint = workspace.fingerprint(snapshot, target)
        known = self._entry((fingerprint, tuple(hole.goals for hole in at.holes)))
        if remark := self._judged_again(at, known):
            return remark
        context = _context_of(at)
        is_new = known.context != context
        if depth is Depth.SHORT:
            is_new = not (known.has_had_short_search or known.suspicion)
        if fingerprint not in self._false and (is_new or depth >= Depth.FULL):
            found = self._search(at, known, depth)
            known.context = context
            known.has_had_short_search |= depth >= Depth.SHORT
            if found:
                return _proof_remark(at, found.verdict, splices_for(at.site, found.proposal))
        if disproof := self._false.get(fingerprint):
            return falsity(at.site, disproof)
        return _failure_remark(at, known)

    def _entry(self, key: _Key) -> _Known:
        known = self._known.setdefault(key, _Known())
        self._known.move_to_end(key)
        if len(self._known) > _MOST_KNOWN:
            (fingerprint, _), _ = self._known.popitem(last=False)
            self._false.pop(fingerprint, None)
        return known

    def _judged_again(self, at: _Holes, known: _Known) -> Remark | None:
        if known.proof and (known.proof.body is None or known.replaces == at.site.body()):
            verdict, splices = at.judged(known.proof)
            used = {other.constant for other in verdict.waits_on}
            if splices and used.isdisjoint(self._false_constants(at)):
                return _proof_remark(at, verdict, splices)
        if known.proof:
            known.proof, known.context, known.has_had_short_search = None, None, False
        return None

    def _false_constants(self, at: _Holes) -> set[str]:
        holed = (found for found in at.snapshot.declarations.values() if found.has_holes)
        return {
            constant
            for found in (holed if self._false else ())
            if at.workspace.fingerprint(at.snapshot, found) in self._false
            for constant in found.constants
        }

    def _search(self, at: _Holes, known: _Known, depth: Depth) -> Judged | None:
        workspace, path = at.workspace, at.snapshot.document.path
        if depth in _MOST_SECONDS:
            seconds = min(workspace.settings.theorem_time, _MOST_SECONDS[depth])
            workspace = workspace.with_settings(theorem_time=seconds, research=False)
        with run_in_memory(workspace, path) as run:
            search = HoleSearch(replace(run, places={path: [at.place]}), Wanted(), in_part=True)
            search.approaches = _approaches(search.approaches, depth)
            search.reconciler.known_false = self._false_constants(at)
            search.add(at.snapshot)
            with search.with_models() if depth is Depth.MODEL else nullcontext():
                result = finished(workspace, search.search(None))
            (target,), (outcome,) = search.pending.targets, result.targets
            node = run.store.graph.nodes[target.node_id]
            if node.disproof:
                self._false[node.fingerprint] = node.disproof
            known.suspicion = node.suspicion
            known.why_open = "\n".join(outcome.notes) if outcome.status != "open" else node.reason
            if (headway := node.headway) is not None:
                known.headway = replace(
                    headway, sketch=headway.sketch and at.narrowed(headway.sketch)
                )
                known.lemmas = missing_lemmas(run.store.graph, node)
        if not (target.proof and target.is_written):
            return None
        if all((narrow := at.narrowed(target.proof.proposal)).fills):
            known.proof, known.replaces = narrow, target.proof.replaces
        return target.proof


def finished(workspace: Workspace, result: RunResult) -> RunResult:
    """Raises unless the search got to its end."""
    workspace.deadline.check()
    if faults := [p.message for p in result.problems if p.exit_code or p.is_bug]:
        raise EnvironmentFault(faults[0])
    return result


def _holes_at(workspace: Workspace, snapshot: Snapshot, place: Place) -> _Holes:
    ((key, picks),) = [*picked(snapshot, [place]).items()][:1]
    target = snapshot.declarations[key]
    holes = tuple(compress(target.holes, picks))
    if not holes:
        raise InputError(f"{target.label} has no hole that Lean gets to")
    if any(hole.is_witness for hole in holes):
        holes = target.holes
    return _Holes(workspace, snapshot, place, Site(snapshot.source, target), holes)


def _context_of(at: _Holes) -> Hashable:
    """Differs if the declaration does, or what is stated or proved above it."""
    target = at.site.target
    above = (found for found in at.snapshot.declarations.values() if found.command < target.command)
    stated = tuple((*found.fingerprints.values(), found.has_holes) for found in above)
    return hash((at.snapshot.document.import_key, stated, at.site.own_text()))


def _approaches(chosen: tuple[Approach, ...], depth: Depth) -> tuple[Approach, ...]:
    if depth is Depth.FULL:
        return chosen
    stage = {Depth.QUICK: Stage.CHEAP, Depth.SHORT: Stage.DEEP, Depth.MODEL: Stage.MODEL}[depth]
    own = (approach for approach in chosen if approach.stage is stage)
    return tuple(sorted(own, key=lambda approach: approach is not PROBE))


def _proof_remark(at: _Holes, verdict: Verdict, splices: tuple[Splice, ...]) -> Remark:
    own = (splice for splice in splices if splice.start < splice.stop)
    text = "\n".join(splice.new.decode().replace("\r", "").strip() for splice in own)
    if names := ", ".join(other.name for other in verdict.waits_on):
        text += f"\nIt rests on {names}, which has no proof yet."
    return Remark("proof", at.holes[0].span, f"Proof found: {text}", splices)


def _failure_remark(at: _Holes, known: _Known) -> Remark:
    span, headway = at.holes[0].span, known.headway
    if known.suspicion:
        text = re.sub(r"the hole on line \d+", "this hole", known.suspicion)
        return Remark("suspect", span, text[0].upper() + text[1:])
    if headway is None:
        return Remark("note", span, f"No proof found: {known.why_open}")
    lines = [f"Stuck on this goal ({stuck.tested}):\n{stuck.goal}" for stuck in headway.goals]
    lines += (f"It would follow from:\n{lemma}" for lemma in known.lemmas)
    splices = at.judged(headway.sketch)[1] if headway.sketch and headway.progress else ()
    return Remark("stuck", span, "\n\n".join(["No proof found.", *lines]), splices)

"""What the user can ask for at the cursor. Each action gives one remark, with any edit in it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain

from sorryless.commands.editing.buffer import Buffer, Remark, falsity, head_of, judged, site_at
from sorryless.commands.editing.holes import Depth, HoleMemory, finished
from sorryless.commands.golf import best_versions, golf_job
from sorryless.commands.holes import HoleSearch
from sorryless.commands.repair.quick_fixes import Repairs, examined
from sorryless.commands.repair.rounds import search_in_rounds
from sorryless.commands.run import run_in_memory
from sorryless.edits.commit import Commit
from sorryless.errors import InputError
from sorryless.execute.job import Job
from sorryless.execute.run import run_job
from sorryless.lean.wire import Span
from sorryless.project.places import Place
from sorryless.project.selection import Wanted
from sorryless.project.shadow import shadow_of
from sorryless.project.workspace import Workspace
from sorryless.prover.refutation import refutation
from sorryless.results import Tested
from sorryless.source.body import whole

_TESTING_SECONDS = 3.0


@dataclass(frozen=True)
class Cursor:
    """A place in a buffer, within one request."""

    workspace: Workspace
    buffer: Buffer
    memory: HoleMemory
    offset: int

    def look(self, depth: Depth) -> Remark:
        source = self.buffer.source
        place = Place(source.line_at(self.offset), source.column_at(self.offset) + 1)
        snapshot = self.buffer.read_up_to(self.workspace, place.bytes_in(source)[1])
        return self.memory.look(self.workspace, snapshot, place, depth)


Action = Callable[[Cursor], Remark]


def look_unasked(cursor: Cursor, depth: Depth) -> Remark | None:
    """None unless Lean has a hole just there."""
    snapshot = cursor.buffer.read_up_to(cursor.workspace, cursor.offset)
    holes = (hole for found in snapshot.declarations.values() for hole in found.holes)
    return cursor.look(depth) if any(hole.span.has(cursor.offset) for hole in holes) else None


def fill(cursor: Cursor) -> Remark:
    return cursor.look(Depth.FULL)


def sketch(cursor: Cursor) -> Remark:
    found = cursor.look(Depth.QUICK)
    return found if found.splices else cursor.look(Depth.SHORT)


def ask_model(cursor: Cursor) -> Remark:
    workspace, model = cursor.workspace, cursor.workspace.settings.model
    if model is None:
        raise InputError("no model is set up; name one as `model` in sorryless.toml")
    if model.startswith("agent:") and workspace.host.sandbox is None:
        raise InputError("without bubblewrap an agent could change the files that you are editing")
    return replace(cursor, workspace=workspace.with_settings(strategy=())).look(Depth.MODEL)


def fill_all(cursor: Cursor) -> Remark:
    """The proofs are audited together, as those of a run are."""
    workspace, path = cursor.workspace, cursor.buffer.path
    with run_in_memory(workspace, path) as run:
        search = HoleSearch(run, Wanted(), in_part=True)
        search.add(workspace.snapshot(path))
        result = finished(workspace, search.search(None))
        Commit(search.pending, run.store).audit()
    filled = sum(len(target.fills()) for target in search.pending.written())
    text = f"Filled {filled} of {sum(len(target.holes) for target in result.targets)} holes."
    for target in (target for target in result.targets if target.status == "disproved"):
        text += f" {target.name} is false."
    splices = tuple(chain(*search.pending.files[path].writer.patches.values()))
    return Remark("note", Span(start=0, stop=0), text, splices)


def test(cursor: Cursor) -> Remark:
    workspace, snapshot = cursor.workspace, cursor.buffer.read_at(cursor.workspace, cursor.offset)
    site = site_at(snapshot, cursor.offset)
    if not site.target.fingerprints:
        raise InputError(f"the statement of {site.target.label} does not elaborate")
    job = Job.alone(site, workspace.judge, _TESTING_SECONDS, may_rest_on_open=False)
    job = replace(job, strategy=refutation, effort=2, most_seconds=workspace.settings.theorem_time)
    result = run_job(workspace, snapshot.document, job)
    if result.disproof:
        return falsity(site, result.disproof)
    text = f"{site.target.label}: {result.suspicion or result.tested or Tested()}"
    return Remark("suspect" if result.suspicion else "note", head_of(site), text)


def shorten(cursor: Cursor) -> Remark:
    workspace, snapshot = cursor.workspace, cursor.buffer.read_at(cursor.workspace, cursor.offset)
    site = site_at(snapshot, cursor.offset)
    target = site.target
    if target.errors or target.has_holes or target.support.waits_on or target.body is None:
        raise InputError(f"{target.label} has no finished proof")
    if not (target.is_theorem or target.name is None):
        raise InputError(f"{target.label} is no theorem")
    versions = golf_job(workspace, snapshot.document, site, "length").wait().value or []
    for best in best_versions({target.label: versions}).values():
        if splices := judged(workspace, snapshot, site, whole(best.text))[1]:
            text = f"{target.label}: {versions[0].tokens} tokens became {best.tokens}."
            return Remark("note", head_of(site), text, splices)
    return Remark("note", head_of(site), f"{target.label}: no shorter proof was found.")


def repair(cursor: Cursor) -> Remark:
    workspace, snapshot = cursor.workspace, cursor.buffer.read_at(cursor.workspace, cursor.offset)
    site, path = site_at(snapshot, cursor.offset), cursor.buffer.path
    if not site.target.errors:
        raise InputError(f"{site.target.label} has no error")
    with shadow_of(workspace) as shadow, run_in_memory(workspace, path) as run:
        shadow.setups.update(workspace.setups)
        shadow.set_text(path, snapshot.source.lean[: site.target.span.stop] + b"\n")
        repairs = Repairs(shadow, {path: (cut := shadow.snapshot(path))})
        if key := cut.key_at(cursor.offset, cursor.offset):
            repairs.broken.append(examined(repairs, cut, lambda *_: True, key))
        search_in_rounds(run, repairs)
    workspace.deadline.check()
    for broken in repairs.broken:
        if (fix := broken.commented_fix) and (
            splices := judged(workspace, snapshot, site, fix[0])[1]
        ):
            return Remark("note", head_of(site), f"{site.target.label} is repaired.", splices)
        if broken.searched and broken.searched.status == "disproved":
            return test(cursor)
    return Remark("note", head_of(site), f"{site.target.label}: no repair was found.")

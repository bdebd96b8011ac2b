"""The end of a repair: its fixes go to the user's files, and each target gets its answer."""

from dataclasses import replace
from pathlib import Path

from sorryless.commands.diffs import diff
from sorryless.commands.outcomes import (
    CHANGED,
    NOT_AUDITED,
    as_audited,
    in_file_order,
    in_place,
    listed,
)
from sorryless.commands.repair.quick_fixes import BrokenProof, Repairs
from sorryless.commands.repair.rounds import Found
from sorryless.commands.run import Run, audit_to_the_end
from sorryless.deadline import Deadline
from sorryless.edits.commit import Audited, Commit
from sorryless.edits.pending import PendingEdits
from sorryless.edits.targets import Judged, Target
from sorryless.errors import first_line
from sorryless.results import RunResult, Status, Stop, TargetResult


class RepairClosing:
    """It is made before any file is read, so that it notices each edit of the user's."""

    def __init__(self, run: Run, repairs: Repairs) -> None:
        self._run = run
        self._repairs = repairs
        self._places: set[tuple[Path, str]] = set()
        self._pending = PendingEdits(
            run.workspace, lambda path, key, _: (path, key) in self._places, dry_run=run.is_dry
        )

    def commit(self, filled: Found, stop: Stop) -> RunResult:
        pending, repairs = self._pending, self._repairs
        pending.lift_deadline()
        shadow = repairs.shadow.until(Deadline())
        broken = {self._place(b): b for b in repairs.broken if b.is_wanted}
        self._places |= broken.keys() | filled.keys()
        for path in dict.fromkeys(path for path, _ in (*broken, *filled)):
            pending.add(path, repairs.originals[path])
        for target in pending.targets:
            place = target.file.path, target.key
            if fix := broken[place].commented_fix if place in broken else filled[place][1]:
                target.proof = Judged(*fix, target.file.snapshot, target.site.body())
        commit = Commit(pending, self._run.store)
        commit.shadow = shadow
        commit.write(*pending.targets)
        written = {(target.file.path, target.key) for target in pending.written()}
        for place in broken.keys() - written:  # Its importers must not be audited with its fix.
            broken[place].fix = None
            repairs.update_shadow(place[0])
        audited, stop = audit_to_the_end(commit, stop, pending.problems)
        results = []
        for target in in_file_order(pending):
            place = target.file.path, target.key
            result = (
                _unfixed(target, broken[place])
                if place in broken
                else _unfilled(target, filled[place][0])
            )
            results.append(self._result(target, result, audited))
        problems = tuple(dict.fromkeys((*repairs.problems, *pending.problems)))
        shown = diff(pending) if pending.dry_run else None
        return in_place(RunResult(tuple(results), problems, stop, diff=shown), pending)

    def _place(self, broken: BrokenProof) -> tuple[Path, str]:
        """An example is known by what it states, which a fix above it can change."""
        declarations = self._repairs.originals[broken.path].declarations.items()
        return broken.path, next(
            (k for k, d in declarations if d is broken.declaration), broken.key
        )

    def _result(self, target: Target, result: TargetResult, audited: Audited) -> TargetResult:
        file = target.file
        if target in audited:
            bare = TargetResult(result.name, result.file, result.line, "open", result.seconds)
            return as_audited(replace(bare, holes=result.holes), target, audited[target])
        if target.is_written or target.lost_proof:
            note = target.lost_proof or NOT_AUDITED
            return replace(result, status="open", changed=target.is_written, notes=(note,))
        if result.status == "disproved" and (
            file.is_lost or file.snapshot is not self._repairs.originals[file.path]
        ):
            return replace(
                result, status="open", counterexample=None, certificate=None, notes=(CHANGED,)
            )
        return result


def _unfixed(target: Target, broken: BrokenProof) -> TargetResult:
    """What is said of a broken proof unless a fix for it stays written."""
    old, error, searched = target.declaration, broken.first_error, broken.searched
    fault = f"it fails on line {error.line}: {first_line(error.text)}"
    status: Status = "open" if broken.holed else "error"
    result = TargetResult(old.label, target.file.name, old.line, status, round(broken.seconds, 2))
    if searched is None:
        return replace(result, notes=(fault,))
    result = replace(result, tested=searched.tested)
    if searched.status != "disproved":
        return replace(
            result, stuck_on=searched.stuck_on, stuck_goals=searched.stuck_goals, notes=(fault,)
        )
    values, certificate, notes = searched.counterexample, searched.certificate, searched.notes
    return replace(
        result, status="disproved", counterexample=values, certificate=certificate, notes=notes
    )


def _unfilled(target: Target, searched: TargetResult) -> TargetResult:
    """The search's word on one of the author's holes, at its place in the user's text."""
    here = listed(target)
    status = "open" if searched.status == "proved" else searched.status
    return replace(searched, status=status, line=here.line, holes=here.holes, changed=False)

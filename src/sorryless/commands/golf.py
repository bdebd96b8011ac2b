"""`golf`: each finished theorem gets a descent, and the gains are written and audited."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sorryless.commands.outcomes import diff
from sorryless.deadline import Deadline, Stopped
from sorryless.edits.commit import Closing
from sorryless.edits.pending import Desk, Judged, Target
from sorryless.errors import InputError
from sorryless.execute.context import metered_context
from sorryless.judge.verdict import Judge
from sorryless.lean.connection import WorkerFault
from sorryless.lean.wire import Declaration
from sorryless.project.survey import survey
from sorryless.project.wanted import Wanted
from sorryless.project.workspace import Workspace
from sorryless.prover.golf.descent import Aim, GolfDescent, ProofVersion
from sorryless.results import Measure, Problem, Progress, RunResult, TargetResult
from sorryless.source.body import whole
from sorryless.source.site import Site
from sorryless.source.writer import require_writable

# All the proofs together may take this many times their heartbeats, and this many more.
_SLOWER, _SLACK = 1.15, 300

# Of `--time`, this much is kept for the closing audit.
_CLOSING_SHARE = 0.25


class Golfing:
    def __init__(self, workspace: Workspace, wanted: Wanted, aim: Aim, *, dry_run: bool) -> None:
        self._workspace = workspace
        self._wanted = wanted
        self._aim = aim
        self._dry_run = dry_run
        judge = Judge(workspace.settings.allow_axiom, workspace.settings.timeout)
        self._desk = Desk(workspace, judge, self._is_target, dry_run=dry_run)
        self._versions: dict[Target, list[ProofVersion]] = {}

    def golf(self, files: Sequence[Path]) -> RunResult:
        workspace, desk, deadline = self._workspace, self._desk, self._workspace.deadline
        problems, closing = self._read(files), None
        targets = [*desk.targets]
        with suppress(Stopped):
            closing = None if self._dry_run else Closing(desk)
        has_limit = workspace.settings.time is not None
        with deadline.reserving(_CLOSING_SHARE * deadline.remaining if has_limit else 0):
            workspace.in_parallel(self._play, _by_turns(targets, workspace.pool.jobs))
            stop = deadline.reason or "done"
        workspace.refresh(Deadline())
        chosen = self._chosen([target for target in targets if self._versions.get(target)])
        for target, version in chosen.items():
            target.proof = Judged(whole(version.text), version.verdict, target.file.snapshot)
        self._write(list(chosen))
        audited = closing.close() if closing and chosen else None
        results = tuple(self._result(t, chosen.get(t), audited) for t in targets if not t.is_gone)
        shown = diff(desk) if self._dry_run else None
        return RunResult(results, (*problems, *desk.problems), stop, diff=shown)

    def _is_target(self, declaration: Declaration) -> bool:
        is_open = declaration.errors or declaration.has_holes or declaration.support.waits_on
        is_named = self._wanted.is_named(declaration)
        return is_named and declaration.is_theorem and declaration.body is not None and not is_open

    def _read(self, files: Sequence[Path]) -> list[Problem]:
        workspace = self._workspace
        files = [path for path in files if self._wanted.may_be_in(path)]
        found = survey(workspace, files, texts={}, suspects=files)
        for path, snapshot in found.snapshots.items():
            try:
                if not self._dry_run and any(map(self._is_target, snapshot.declarations.values())):
                    require_writable(path)
                self._desk.add(path, snapshot)
            except InputError as error:
                found.problems.append(Problem(workspace.name(path), str(error)))
        return found.problems

    def _play(self, target: Target) -> None:
        workspace, snapshot = self._workspace, target.file.snapshot
        text = f"Golfing {target.declaration.label}"
        workspace.listener(Progress(text, len(self._versions), len(self._desk.targets)))
        working = workspace.working(snapshot.document, workspace.deadline)
        with suppress(Stopped, WorkerFault), working as lean:
            context = metered_context(workspace, lean, Site(snapshot.source, target.declaration), 1)
            descent = GolfDescent(context, self._desk.judge, self._aim)
            self._versions[target] = descent.versions
            try:
                descent.run()
            finally:
                target.seconds = context.budget.spent

    def _chosen(self, targets: list[Target]) -> dict[Target, ProofVersion]:
        """While they would be too slow, the gain that is dearest in heartbeats is given up."""
        left = {target: [*self._versions[target]] for target in targets}
        most = _SLOWER * sum(versions[0].heartbeats for versions in left.values()) + _SLACK
        while sum(versions[-1].heartbeats for versions in left.values()) > most:
            steps = ((_price(v[n], v[-1]), n, v) for v in left.values() for n in range(len(v) - 1))
            _, last, versions = max(steps, key=lambda step: step[0])
            del versions[last + 1 :]
        return {target: versions[-1] for target, versions in left.items() if len(versions) > 1}

    def _write(self, targets: list[Target]) -> None:
        """A proof that the user has touched since is theirs."""
        self._desk.catch_up(dict.fromkeys(target.file for target in targets))
        for target in targets:
            body = Site(target.file.snapshot.source, target.declaration).body()
            if body != self._versions[target][0].text:
                target.proof, target.lost_proof = None, "it was edited during the run"
        self._desk.write(*targets)

    def _result(
        self, target: Target, new: ProofVersion | None, audited: dict[Target, Declaration] | None
    ) -> TargetResult:
        declaration = target.declaration
        name, axioms = target.file.name, declaration.support.axioms
        result = TargetResult(declaration.label, name, declaration.line, "proved")
        result = replace(result, seconds=round(target.seconds, 2), axioms=tuple(sorted(axioms)))
        if not (versions := self._versions.get(target)):
            return result
        before = after = Measure(versions[0].tokens, declaration.heartbeats)
        if new and target.is_written:
            # A descent's worker is warm, so where no audit has counted, its difference is used.
            guess = max(0, declaration.heartbeats + new.heartbeats - versions[0].heartbeats)
            found = (audited or {}).get(target)
            after = Measure(new.tokens, found.heartbeats if found else guess)
            result = replace(result, changed=True, axioms=new.verdict.axioms)
        notes = (target.lost_proof,) if target.lost_proof else ()
        return replace(result, before=before, after=after, notes=notes)


def _price(old: ProofVersion, new: ProofVersion) -> float:
    return (new.heartbeats - old.heartbeats) / max(1, old.tokens - new.tokens)


def _by_turns(targets: Sequence[Target], jobs: int) -> Iterable[Target]:
    """Each worker goes through a stretch of its own, so that few need to open the same file."""
    length = -(-len(targets) // jobs)
    return (target for first in range(length) for target in targets[first::length])

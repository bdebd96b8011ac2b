"""`prove` and `list` for one project, from the survey to the closing audit."""

import difflib
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sorryless.deadline import Deadline, Stopped
from sorryless.errors import EnvironmentFault, InputError
from sorryless.judge.verdict import Judge
from sorryless.lean.wire import Declaration
from sorryless.run.closing import Closing
from sorryless.run.desk import Desk, Target, unsettled
from sorryless.run.outcomes import diff, target_results
from sorryless.run.results import Problem, Progress, RunResult, Stop
from sorryless.run.scheduler import Scheduler
from sorryless.run.snapshot import is_called
from sorryless.run.survey import survey
from sorryless.run.workspace import Workspace
from sorryless.source.writer import require_writable
from sorryless.strategies.automation import automation
from sorryless.strategies.context import Strategy

STRATEGIES: dict[str, Strategy] = {"automation": automation}

# Closing does much the same work as starting, with real proofs in place of the holes.
_CLOSING_COST = 1.25
_MOST_TIME_FOR_CLOSING = 0.5


@dataclass
class Wanted:
    """The `--theorem` names, if any, and the declarations seen so far."""

    names: Sequence[str] = ()
    seen: set[str] = field(default_factory=set)

    def is_target(self, declaration: Declaration) -> bool:
        label = declaration.label
        self.seen.add(label)
        is_named = not self.names or any(is_called(label, name) for name in self.names)
        return is_named and declaration.has_holes

    def require_all_seen(self) -> None:
        for name in self.names:
            if not any(is_called(label, name) for label in self.seen):
                raise no_such_declaration(name, self.seen)


def no_such_declaration(name: str, known: set[str]) -> InputError:
    last_parts = {label.rpartition(".")[2]: label for label in sorted(known)}
    close = difflib.get_close_matches(name.rpartition(".")[2], last_parts, n=1)
    hint = f"; did you mean {last_parts[close[0]]}?" if close else ""
    return InputError(f"no declaration is named {name}{hint}")


def chosen_strategies(names: Sequence[str]) -> list[Strategy]:
    for name in names:
        if name not in STRATEGIES:
            raise InputError(f"no strategy is named {name}; there are {', '.join(STRATEGIES)}")
    return [STRATEGIES[name] for name in names or STRATEGIES]


class Proving:
    def __init__(
        self, workspace: Workspace, files: Sequence[Path], wanted: Wanted, *, dry_run: bool
    ) -> None:
        """Reads the files and finds the targets."""
        self._started = time.monotonic()
        self._workspace = workspace
        self._dry_run = dry_run
        settings = workspace.settings
        judge = Judge(settings.allow_axiom, settings.timeout, lint=True)
        self._desk = Desk(workspace, judge, wanted.is_target, dry_run=dry_run)
        found = survey(workspace, files)
        wanted.seen |= found.other_names
        self.problems = found.problems
        for path, snapshot in found.snapshots.items():
            try:
                if not dry_run and any(map(wanted.is_target, snapshot.declarations.values())):
                    require_writable(path)
            except InputError as error:
                self.problems.append(Problem(workspace.name(path), str(error)))
            else:
                self._desk.add(path, snapshot)

    def listing(self) -> RunResult:
        return self._result(self._workspace.deadline.reason or "done", None)

    def prove(self, strategies: Sequence[Strategy]) -> RunResult:
        if not any(target.can_be_searched for target in self._desk.targets):
            return self.listing()
        try:
            closing = None if self._dry_run else Closing(self._desk)
        except Stopped:
            return self.listing()
        stop = self._search(strategies)
        # Whatever ended the search, no edit is left without its audit.
        self._workspace.refresh(Deadline())
        audited: dict[Target, Declaration] | None = {} if closing else None
        try:
            self._write_the_rest(stop)
            if closing:
                audited = closing.close()
        except KeyboardInterrupt:
            stop = "interrupted"
        except EnvironmentFault as fault:
            stop = self._fault(fault)
        return self._result(stop, audited)

    def _search(self, strategies: Sequence[Strategy]) -> Stop:
        deadline = self._workspace.deadline
        closing_seconds = 0 if self._dry_run else _CLOSING_COST * (time.monotonic() - self._started)
        try:
            with deadline.reserving(
                min(closing_seconds, _MOST_TIME_FOR_CLOSING * deadline.remaining)
            ):
                Scheduler(self._desk, strategies).run()
        except Stopped as stopped:
            if stopped.reason == "interrupted":
                text = "Stopping once the written proofs are audited; Ctrl-C again skips that"
                self._workspace.listener(Progress(text, is_news=True))
            return stopped.reason
        except EnvironmentFault as fault:
            return self._fault(fault)
        return "done"

    def _write_the_rest(self, stop: Stop) -> None:
        """Proofs that still rest on open theorems are written too, as a blueprint would have it."""
        settled = self._desk.settled()
        for target in self._desk.targets:
            is_due = not (self._workspace.settings.unconditional and unsettled(target, settled))
            if is_due and stop != "fault":
                self._desk.write(target)

    def _fault(self, fault: EnvironmentFault) -> Stop:
        self.problems.append(Problem(".", str(fault), exit_code=3))
        return "fault"

    def _result(self, stop: Stop, audited: dict[Target, Declaration] | None) -> RunResult:
        return RunResult(
            targets=target_results(self._desk, audited),
            problems=(*self.problems, *self._desk.problems),
            stop=stop,
            diff=diff(self._desk) if self._dry_run else None,
        )

"""Runs and their jobs, and the messages that other processes leave for them."""

import json
import os
import time
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal

from filelock import FileLock

from sorryless.errors import InputError
from sorryless.store.database import Database
from sorryless.system.locks import is_locked


class JobState(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    CONSUMED = "consumed"
    FAULTED = "faulted"
    STOPPED = "stopped"
    LOST = "lost"


_LEGAL = {
    JobState.RUNNING: {JobState.FINISHED, JobState.FAULTED, JobState.STOPPED, JobState.LOST},
    JobState.FINISHED: {JobState.CONSUMED, JobState.LOST},
}
_FINDINGS = {
    "proved": "a proof",
    "partial": "some fills",
    "disproved": "a disproof",
    "split": "lemmas",
    "suspect": "a failing test",
    "refused": "a refused proof",
    "untestable": "nothing to run",
    "exhausted": "nothing in time",
    "failed": "nothing",
}


@dataclass(frozen=True)
class JobRecord:
    """`id` gives the lineage: `7.2` is the second job on the lemmas that job `7` stated."""

    id: str
    run: int
    node: str
    name: str
    approach: str
    state: JobState
    budget: float
    seconds: float
    found: str = ""
    """How it ended, as an attempt's `ending` says that. It is empty if it has no result."""

    @property
    def outcome(self) -> str:
        """For people."""
        return _FINDINGS.get(self.found, self.state)


@dataclass(frozen=True)
class RunRecord:
    """`stop` is None while the run is live, and `killed` if it ended without saying."""

    id: int
    command: str
    pid: int
    started: float
    ended: float | None
    stop: str | None


@dataclass(frozen=True)
class Message:
    """An answer about the node `subject`, or a stop for the job `subject` of the run `text`."""

    id: int
    kind: Literal["answer", "stop"]
    subject: str
    text: str


@dataclass(frozen=True)
class Claim:
    """The files that a command may write to, which are None for all, and those that they import."""

    files: Collection[str] | None = None
    imports: Collection[str] = ()

    def clashes_with(self, other: "Claim") -> bool:
        """Two may import one file. Neither may write what the other writes or imports."""
        if self.files is None or other.files is None:
            return True
        ours, theirs = set(self.files), set(other.files)
        return bool(ours & {*theirs, *other.imports} or theirs & set(self.imports))


class RunInProgress(InputError):
    """A live run may write to the files, or to their imports, so no other command may."""


def is_descendant(job: str, ancestor: str) -> bool:
    return f"{job}.".startswith(f"{ancestor}.")


class Ledger:
    """The store's record of runs and jobs. A run is live while it holds its lock file."""

    def __init__(self, database: Database) -> None:
        self.run: int | None = None
        """The run that this process has begun."""
        self._database = database
        self._held: FileLock | None = None

    def rival(self, claim: Claim) -> str | None:
        """Another live run whose claim clashes with this one."""
        select = "SELECT id, command, pid, files, imports FROM runs WHERE stop IS NULL"
        with self._database.transaction():
            for run, command, pid, files, imports in self._database.execute(select):
                theirs = Claim(json.loads(files), json.loads(imports))
                if not self._is_live(run):
                    self._close(run, "killed", JobState.LOST)
                elif run != self.run and claim.clashes_with(theirs):
                    return f"`{command}` is already running here, as process {pid}"
        return None

    def require_no_rival(self, claim: Claim) -> None:
        if rival := self.rival(claim):
            raise RunInProgress(
                f"{rival}; wait for it, or follow it with `sorryless status`. Two can work at once "
                "only on different files, neither of which imports the other"
            )

    def claim_all(self) -> bool:
        """Widens this run's claim to the whole project, unless another run is live."""
        with self._database.transaction():
            if self.rival(Claim()):
                return False
            self._database.execute("UPDATE runs SET files = 'null' WHERE id = ?", self.run)
        return True

    def other_live_runs(self) -> list[int]:
        unended = self._database.execute("SELECT id FROM runs WHERE stop IS NULL")
        return [run for (run,) in unended if run != self.run and self._is_live(run)]

    def begin_run(self, command: str, claim: Claim) -> None:
        with self._database.transaction():
            self.require_no_rival(claim)
            files = json.dumps(None if claim.files is None else sorted(claim.files))
            values = command, os.getpid(), files, time.time(), json.dumps(sorted(claim.imports))
            insert = "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, NULL, NULL, ?) RETURNING id"
            ((self.run,),) = self._database.execute(insert, *values)
            if path := self._lock_path(self.run):
                self._held = FileLock(path, thread_local=False)
                self._held.acquire()

    def end_run(self, stop: str) -> None:
        with self._database.transaction():
            self._close(self.run, stop, JobState.STOPPED)

    @property
    def is_open(self) -> bool:
        select = "SELECT 1 FROM runs WHERE id = ? AND stop IS NULL"
        return bool(self._database.execute(select, self.run))

    def release(self) -> None:
        if self._held:
            Path(self._held.lock_file).unlink(missing_ok=True)
            self._held.release()
            self._held = None

    def runs(self) -> list[RunRecord]:
        rows = self._database.execute("SELECT id, command, pid, started, ended, stop FROM runs")
        return [
            RunRecord(
                run, command, pid, start, end, stop or (None if self._is_live(run) else "killed")
            )
            for run, command, pid, start, end, stop in rows
        ]

    def start(self, parent: str | None, node: str, name: str, approach: str, budget: float) -> str:
        with self._database.transaction():
            ((count,),) = self._database.execute(
                "SELECT count(*) FROM jobs WHERE parent IS ?", parent
            )
            job = f"{parent}.{count + 1}" if parent else str(count + 1)
            values = job, self.run, parent, node, name, approach, JobState.RUNNING, budget
            insert = "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, '')"
            self._database.execute(insert, *values)
        return job

    def charge(self, job: str, seconds: float, budget: float, found: str = "") -> None:
        """`budget` is more than the job began with if it found something and was given more."""
        update = "UPDATE jobs SET seconds = ?, budget = ?, found = ? WHERE id = ?"
        self._database.execute(update, seconds, budget, found, job)

    def move(self, job: str, state: JobState) -> None:
        """A result is consumed once, because no transition leaves `consumed`."""
        with self._database.transaction():
            ((old,),) = self._database.execute("SELECT state FROM jobs WHERE id = ?", job)
            if state not in _LEGAL.get(old, ()):
                raise ValueError(f"job {job} cannot go from {old} to {state}")
            self._database.execute("UPDATE jobs SET state = ? WHERE id = ?", state, job)

    def jobs(self) -> list[JobRecord]:
        """A job whose run was killed shows as lost even before the next run records that."""
        killed = {run.id for run in self.runs() if run.stop == "killed"}

        def shown(run: int, state: str) -> JobState:
            return JobState.LOST if run in killed and state in _LEGAL else JobState(state)

        rows = self._database.execute("SELECT * FROM jobs ORDER BY rowid")
        return [
            JobRecord(job, run, node, name, approach, shown(run, state), *rest)
            for job, run, _, node, name, approach, state, *rest in rows
        ]

    def send(self, kind: Literal["answer", "stop"], subject: str, text: str) -> None:
        self._database.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", kind, subject, text)

    def messages(self) -> list[Message]:
        return [Message(*row) for row in self._database.execute("SELECT * FROM messages")]

    def dismiss(self, message: Message) -> None:
        self._database.execute("DELETE FROM messages WHERE id = ?", message.id)

    def _close(self, run: int | None, stop: str, unfinished: JobState) -> None:
        execute = self._database.execute
        execute("UPDATE runs SET ended = ?, stop = ? WHERE id = ?", time.time(), stop, run)
        execute("UPDATE jobs SET state = ? WHERE run = ? AND state = 'running'", unfinished, run)
        execute("DELETE FROM messages WHERE kind = 'stop' AND text = ?", str(run))
        if run != self.run and (path := self._lock_path(run)):
            path.unlink(missing_ok=True)

    def _is_live(self, run: int) -> bool:
        path = self._lock_path(run)
        return run == self.run or (path is not None and is_locked(path))

    def _lock_path(self, run: int | None) -> Path | None:
        return self._database.folder / f"run-{run}.lock" if self._database.folder else None

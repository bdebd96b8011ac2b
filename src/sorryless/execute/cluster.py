"""Search on the workers of a Dask scheduler. What they send back is only ever a proposal."""

import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sorryless.deadline import Deadline
from sorryless.errors import Bug, EnvironmentFault, InputError, first_line
from sorryless.execute import remote
from sorryless.execute.job import Job, JobResult
from sorryless.execute.remote import RunTerms
from sorryless.execute.run import LocalExecutor
from sorryless.judge.disproof import Disproof
from sorryless.lean.connection import WorkerFault
from sorryless.lean.document import Document
from sorryless.lean.lake import state_folder
from sorryless.project.workspace import Workspace
from sorryless.prover.context import Offer
from sorryless.results import Problem, Progress

_CONNECT_SECONDS = 15
_POLL_SECONDS = 0.1
_CENSUS_SECONDS = 1.0
_FILES_KEPT_OPEN = 4


@dataclass(eq=False)
class _Machine:
    """One Dask worker. `warming` is its first task, until that has been looked at."""

    address: str
    name: str
    threads: int
    warming: Any
    is_ready: bool = False
    busy: int = 0
    documents: list[Document] = field(default_factory=list)


@contextmanager
def cluster_at(address: str, workspace: Workspace, files: Iterable[Path]) -> Iterator["Cluster"]:
    try:
        from distributed import Client
    except ImportError:
        raise EnvironmentFault("--cluster needs the extra: install `sorryless[cluster]`") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise InputError(f"--cluster {address}: {first_line(str(error))}") from None
    except (OSError, RuntimeError) as error:
        raise EnvironmentFault(
            f"no Dask scheduler at {address}: {first_line(str(error))}"
        ) from None
    terms = RunTerms.of(workspace, f"cluster-{uuid.uuid4().hex}", files)
    (mark := state_folder(workspace.root) / terms.token).touch()
    try:
        yield Cluster(client, terms, workspace)
    finally:
        mark.unlink(missing_ok=True)
        with suppress(Exception):  # The scheduler may be gone, and that must not cost a result.
            client.run(remote.close, terms.token, on_error="ignore")
        client.close()


class Cluster:
    """The executor for `--cluster`.

    While it has no worker, jobs run here, so a queue that is slow to start costs nothing.
    """

    def __init__(self, client: Any, terms: RunTerms, workspace: Workspace) -> None:
        self.refusals: list[Problem] = []
        self._client = client
        self._terms = terms
        self._workspace = workspace
        self._local = LocalExecutor(workspace)
        self._machines: dict[str, _Machine] = {}
        self._counted = -_CENSUS_SECONDS
        self._lock = threading.RLock()

    def warm(self) -> None:
        """Waits for the workers that are there now. Later ones join as they become ready."""
        self._workspace.listener(Progress("Warming the cluster"))
        self._ready()
        first = list(self._machines.values())
        while any(m.warming and m.address in self._machines for m in first):
            self._workspace.deadline.check()
            time.sleep(_POLL_SECONDS)
            self._ready()
        if self.refusals and not self._ready():
            raise EnvironmentFault("; ".join(refusal.message for refusal in self.refusals))
        if not first:
            self._say("The cluster has no worker yet, so search starts here")

    @property
    def slots(self) -> int:
        return sum(machine.threads for machine in self._ready()) or self._local.slots

    def is_warm_for(self, document: Document) -> bool:
        return any(m.busy < m.threads and document in m.documents for m in self._ready())

    def run(self, document: Document, job: Job, deadline: Deadline) -> JobResult:
        while job.strategy and (machine := self._take(document, deadline)):
            try:
                claimed = self._search(machine, document, job, deadline)
            finally:
                with self._lock:
                    machine.busy -= 1
            if claimed:
                return self._judged(document, job, deadline, claimed)
        return self._local.run(document, job, deadline)

    def _judged(
        self, document: Document, job: Job, deadline: Deadline, claimed: JobResult
    ) -> JobResult:
        """Another machine's result is only offers. Its verdicts count for nothing."""
        given: list[Offer | Disproof] = [claimed.proof[0]] if claimed.proof else []
        given += [claimed.part] if claimed.part and not claimed.proof else []
        given += [claimed.disproof] if claimed.disproof else []
        given += (admitted.sketch for admitted in claimed.splits)
        check = replace(job, strategy=None, given=tuple(given))
        ours = self._local.run(document, check, deadline) if given else JobResult()
        return replace(
            claimed,
            proof=ours.proof,
            part=ours.part,
            text=ours.text,
            disproof=ours.disproof,
            splits=ours.splits,
            verdicts=ours.verdicts,
            refusals=claimed.refusals + ours.refusals,
        )

    def _take(self, document: Document, deadline: Deadline) -> _Machine | None:
        while ready := self._ready():
            with self._lock:
                if free := [machine for machine in ready if machine.busy < machine.threads]:
                    best = min(free, key=lambda m: (document not in m.documents, len(m.documents)))
                    best.busy += 1
                    others = (other for other in best.documents if other is not document)
                    best.documents = [document, *others][: _FILES_KEPT_OPEN * best.threads]
                    return best
            deadline.check()
            time.sleep(_POLL_SECONDS)
        return None

    def _search(
        self, machine: _Machine, document: Document, job: Job, deadline: Deadline
    ) -> JobResult | None:
        """None if the job must run again."""
        token, ticket = self._terms.token, uuid.uuid4().hex
        future = self._submit(machine.address, remote.search, token, ticket, document, job)
        while not future.done():
            if deadline.reason:
                with suppress(Exception):
                    self._client.run(remote.interrupt, token, ticket, workers=[machine.address])
                deadline.check()
            if machine not in self._ready():
                return None
            with suppress(Exception):  # A failure is looked at below.
                future.exception(timeout=_POLL_SECONDS)
        try:
            claimed: JobResult = future.result(timeout=_CONNECT_SECONDS)
        except (WorkerFault, Bug):
            raise
        except Exception as error:
            self._dismiss(machine, f"is given up, after {error!r}")
            return None
        return claimed

    def _submit(self, address: str, function: Any, *arguments: object) -> Any:
        return self._client.submit(function, *arguments, workers=[address], pure=False)

    def _ready(self) -> list[_Machine]:
        with self._lock:
            if time.monotonic() - self._counted >= _CENSUS_SECONDS:
                self._count()
                self._counted = time.monotonic()
            for machine in self._machines.values():
                if machine.warming and machine.warming.done():
                    self._admit(machine)
            return [machine for machine in self._machines.values() if machine.is_ready]

    def _count(self) -> None:
        workers: dict[str, Any] = {}
        with suppress(Exception):  # With its scheduler, every worker is lost.
            if self._client.status == "running":
                workers = self._client.scheduler_info(n_workers=-1)["workers"]
        for address in self._machines.keys() - workers.keys():
            self._dismiss(self._machines.pop(address), "is lost, and its jobs run again")
        for address in workers.keys() - self._machines.keys():
            name, threads = str(workers[address]["name"]), workers[address]["nthreads"]
            warming = self._submit(address, remote.warm, self._terms, threads)
            self._machines[address] = _Machine(address, name, threads, warming)

    def _admit(self, machine: _Machine) -> None:
        warming, machine.warming = machine.warming, None
        try:
            warming.result(timeout=_CONNECT_SECONDS)
            machine.is_ready = True
        except Exception as error:
            text = f"the worker {machine.name} is refused: {first_line(str(error) or repr(error))}"
            self.refusals.append(Problem(".", text, exit_code=0))

    def _dismiss(self, machine: _Machine, what: str) -> None:
        if machine.is_ready:
            machine.is_ready = False
            self._say(f"The worker {machine.name} {what}")

    def _say(self, text: str) -> None:
        self._workspace.listener(Progress(first_line(text), is_news=True))

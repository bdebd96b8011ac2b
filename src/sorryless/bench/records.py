"""Results as JSON Lines, one for each problem and prover, and what can be read from them."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from sorryless.errors import InputError
from sorryless.lean.lake import STATE_FOLDER
from sorryless.settings import first_fault
from sorryless.store import database
from sorryless.store.store import Event, Store

T = TypeVar("T")

OURS = "sorryless"


@dataclass(frozen=True)
class Record:
    """`confirmed` says that plain Lean bears the status out."""

    run: str
    suite: str
    digest: str
    prover: str
    theorem_time: float
    file: str
    name: str
    status: str
    seconds: float
    confirmed: bool
    helpers: int = 0
    proof: str = ""
    """For a sampled problem: the theorem and its helpers, as they would be written."""
    model: str | None = None
    cost_usd: float | None = 0.0

    @property
    def problem(self) -> str:
        return f"{self.suite}/{self.file}:{self.name}"

    @property
    def is_solved(self) -> bool:
        """A baseline gets the benefit of theorems that are still open. We do not."""
        is_spared = self.status == "conditional" and self.prover != OURS
        return self.confirmed and (self.status in ("proved", "disproved") or is_spared)


_RECORD = TypeAdapter(Record)


def journal_path(results: Path, run: str) -> Path:
    return results.with_name(f"{results.stem}-{run}.journal.json")


@dataclass(frozen=True)
class _Journal:
    events: list[Event]


def read_events(journal: Path, kind: str, shape: type[T]) -> list[tuple[Event, T]]:
    """The events of one kind, each with its data. `journal` is a project, or a file."""
    try:
        if (journal / STATE_FOLDER / database.FILE).exists():
            with Store(journal / STATE_FOLDER) as store:
                events = store.events()
        elif journal.is_file():
            events = TypeAdapter(_Journal).validate_json(journal.read_bytes()).events
        else:
            raise InputError(f"{journal}: neither a journal nor a project in which a run was made")
        read = TypeAdapter(shape).validate_python
        return [(event, read(event.data)) for event in events if event.kind == kind]
    except ValueError:
        raise InputError(f"{journal}: not a journal") from None


def append_records(path: Path, records: Iterable[Record]) -> None:
    is_torn = path.exists() and path.read_bytes()[-1:] not in (b"", b"\n")
    with path.open("ab") as file:
        file.write(b"\n" if is_torn else b"")
        file.writelines(_RECORD.dump_json(record) + b"\n" for record in records)


def read_records(path: Path) -> list[Record]:
    try:
        lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").split(b"\n")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    records = []
    for number, line in enumerate(lines, start=1):
        try:
            records += [_RECORD.validate_json(line)] if line.strip() else []
        except ValidationError as error:
            cause = first_fault(error)
            raise InputError(f"{path}:{number}: not a benchmark record ({cause})") from None
    return records


def latest(records: Sequence[Record]) -> dict[tuple[str, float, str], list[Record]]:
    """By suite, budget and prover, the records of the last run."""
    runs: dict[tuple[str, float, str], dict[str, list[Record]]] = defaultdict(dict)
    for record in records:
        key = record.suite, record.theorem_time, record.prover
        runs[key].setdefault(record.run, []).append(record)
    return {key: list(found.values())[-1] for key, found in runs.items()}


def _against_dollars(records: Sequence[Record]) -> Iterator[str]:
    if any(record.cost_usd is None for record in records):
        yield f"  with {records[0].model}, at an unknown cost"
        return
    yield f"  with {records[0].model}, for ${sum(r.cost_usd or 0 for r in records):.2f} in all"
    costs = [record.cost_usd or 0 for record in records if record.is_solved]
    for most in (0, 0.01, 0.1, 1, 10, 100):
        yield f"  {sum(cost <= most for cost in costs)} solved for at most ${most:g} each"
        if most >= max(costs, default=0):
            return


def summary(records: Sequence[Record]) -> Iterator[str]:
    groups = latest(records)
    for (suite, budget, prover), own in groups.items():
        solved = {record.problem: record.seconds for record in own if record.is_solved}
        line = f"{suite}, {prover} at {budget:g} s: {len(solved)} of {len(own)}"
        ours = groups.get((suite, budget, OURS), []) if prover != OURS else []
        if both := [r for r in ours if r.is_solved and r.problem in solved]:
            theirs = statistics.median(solved[record.problem] for record in both)
            mine = statistics.median(record.seconds for record in both)
            line += (
                f"; on the {len(both)} that both solve, median {theirs:.2f} s to our {mine:.2f} s"
            )
        yield line
        if own[0].model:
            yield from _against_dollars(own)
        for record in own:
            if record.status in ("proved", "disproved") and not record.confirmed:
                yield f"  NOT CONFIRMED: {record.problem}"

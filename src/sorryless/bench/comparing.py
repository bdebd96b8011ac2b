"""What one run won and lost against another, and what today's policy would have decided."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sorryless.bench.records import OURS, Record, latest, read_events, read_records
from sorryless.errors import InputError
from sorryless.execute.approaches import APPROACHES
from sorryless.schedule.router import route
from sorryless.schedule.situation import Route, Situation


@dataclass(frozen=True)
class Comparison:
    """Over the problems that both runs have. `won` are solved by the second alone."""

    problems: int
    both: int
    won: tuple[str, ...]
    lost: tuple[str, ...]
    is_same_suite: bool

    def lines(self) -> Iterator[str]:
        counts = f"{self.both} solved by both, {len(self.won)} won, {len(self.lost)} lost"
        yield f"{self.problems} problems: {counts}"
        yield from (f"  won   {problem}" for problem in self.won)
        yield from (f"  lost  {problem}" for problem in self.lost)
        if not self.is_same_suite:
            yield "The suite's files were not the same in the two runs."


@dataclass(frozen=True)
class Difference:
    seq: int
    node: str
    then: str
    now: str


@dataclass(frozen=True)
class Replay:
    decisions: int
    differences: tuple[Difference, ...]

    def lines(self) -> Iterator[str]:
        yield f"{len(self.differences)} of {self.decisions} decisions differ"
        yield from (f"  {d.node}: {d.then}, now {d.now}" for d in self.differences)


@dataclass(frozen=True)
class _Routed:
    situation: Situation
    route: Route


def compare(first: Path, second: Path | None) -> Comparison:
    """The last run of each suite in two files, or the last two runs in one."""
    records = read_records(first)
    if second is None:
        runs = list(dict.fromkeys((record.run, record.prover) for record in records))
        if len(runs) < 2:
            raise InputError(f"{first} holds fewer than two runs; name a second file")
        old, new = ([r for r in records if (r.run, r.prover) == run] for run in runs[-2:])
    else:
        old, new = _last_runs(records), _last_runs(read_records(second))
    before = {record.problem: record for record in old}
    pairs = [(before[record.problem], record) for record in new if record.problem in before]
    if not pairs:
        raise InputError("the two runs have no problem in common")
    return Comparison(
        problems=len(pairs),
        both=sum(a.is_solved and b.is_solved for a, b in pairs),
        won=tuple(b.problem for a, b in pairs if b.is_solved and not a.is_solved),
        lost=tuple(b.problem for a, b in pairs if a.is_solved and not b.is_solved),
        is_same_suite=all(a.digest == b.digest for a, b in pairs),
    )


def replay(journal: Path) -> Replay:
    """`journal` is a project, or a file from `bench run` or `sorryless log --json`."""
    today = {approach.name: approach for approach in APPROACHES}
    routed, differences = read_events(journal, "route", _Routed), []
    for event, decision in routed:
        situation, then = decision.situation, decision.route
        approaches = tuple(today[a.name] for a in situation.approaches if a.name in today)
        now = route(replace(situation, approaches=approaches))
        if _choice(then) != _choice(now) or not math.isclose(then.seconds, now.seconds):
            differences.append(Difference(event.seq, event.node, _shown(then), _shown(now)))
    return Replay(len(routed), tuple(differences))


def _last_runs(records: Sequence[Record]) -> list[Record]:
    """Ours, if the file has both ours and a baseline's."""
    found = [record for run in latest(records).values() for record in run]
    return [record for record in found if record.prover == OURS] or found


def _choice(chosen: Route) -> str:
    return f"{chosen.way} ({chosen.approach.name})" if chosen.approach else chosen.way


def _shown(chosen: Route) -> str:
    return _choice(chosen) + (f" for {chosen.seconds:.1f} s" if chosen.approach else "")

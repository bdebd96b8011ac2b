"""What each rule and lemma source cost, and what it gave, over the runs in a file of results."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sorryless.bench.records import OURS, journal_path, latest, read_events, read_records
from sorryless.errors import InputError
from sorryless.prover.lemmas import SOURCES
from sorryless.prover.rules import AT_A_GLANCE, BY_ALGEBRA, BY_LIBRARY
from sorryless.prover.trace import RuleUse, Trace


@dataclass(frozen=True)
class _Traced:
    rules: Trace
    ending: str | None = None


@dataclass
class RuleTotal:
    """The sums for one rule or source. `kind` is a rule's phase, or `source`."""

    name: str
    kind: str
    tries: int = 0
    successes: int = 0
    seconds: float = 0.0
    proofs: int = 0


def rule_totals(results: Path) -> list[RuleTotal]:
    """Over the last run of each suite and budget. What was never tried is listed too."""
    rules = (
        *AT_A_GLANCE.anywhere,
        *BY_LIBRARY.anywhere,
        *BY_LIBRARY.structural,
        *BY_LIBRARY.coupled,
        *BY_ALGEBRA.structural,
    )
    totals = {rule.name: RuleTotal(rule.name, rule.phase.name.lower()) for rule in rules}
    totals |= {source.name: RuleTotal(source.name, "source") for source in SOURCES}
    for name, use, is_proved in _uses(results):
        total = totals.setdefault(name, RuleTotal(name, "removed"))
        total.tries += use.tries
        total.successes += use.successes
        total.seconds = round(total.seconds + use.seconds, 3)
        total.proofs += use.is_in_proof and is_proved
    return sorted(totals.values(), key=lambda total: (-total.proofs, -total.seconds))


def table(totals: list[RuleTotal]) -> Iterator[str]:
    width = max((len(total.name) for total in totals), default=0) + 2
    row = f"{{:<{width}}}{{:<11}}{{:>8}}{{:>11}}{{:>9}}{{:>8}}".format
    yield row("Rule", "Kind", "Tries", "Successes", "CPU s", "Proofs")
    for t in totals:
        yield row(t.name, t.kind, t.tries, t.successes, f"{t.seconds:.1f}", t.proofs)


def _uses(results: Path) -> Iterator[tuple[str, RuleUse, bool]]:
    runs = {
        found[0].run for found in latest(read_records(results)).values() if found[0].prover == OURS
    }
    if not runs:
        raise InputError(f"{results} holds no run of {OURS}")
    for run in sorted(runs):
        for _, job in read_events(journal_path(results, run), "rules", _Traced):
            is_proved = job.ending in ("proved", "split")
            yield from ((name, use, is_proved) for name, use in job.rules.items())

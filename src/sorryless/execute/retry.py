"""What a job does after a verdict. Pure policy."""

from collections.abc import Collection
from enum import Enum, auto

from sorryless.judge.verdict import Verdict

MOST_FAILURES = 4
MOST_FAULTS = 3


class Next(Enum):
    ACCEPT = auto()
    RETRY = auto()
    CLEAN_UP = auto()
    GIVE_UP = auto()


def after_verdict(
    verdict: Verdict, failures: Collection[str], faults: int, has_cleaned_up: bool
) -> Next:
    """`failures` are the reasons of the job's earlier rejections; `faults` counts the rest."""
    if verdict.kind != "rejected":
        return Next.CLEAN_UP if verdict.new_warnings and not has_cleaned_up else Next.ACCEPT
    if verdict.is_fault:
        return Next.RETRY if faults + 1 < MOST_FAULTS else Next.GIVE_UP
    return Next.RETRY if len({*failures, verdict.reason}) < MOST_FAILURES else Next.GIVE_UP

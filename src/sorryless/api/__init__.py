"""The public functions and their result types. Import them from `sorryless` itself."""

from sorryless.api.checking import check, check_batch, read_candidates
from sorryless.api.machine import Finding, doctor, setup
from sorryless.api.proving import list_targets, prove
from sorryless.api.searching import search
from sorryless.errors import EnvironmentFault, InputError, SorrylessError
from sorryless.run.checking import Candidate, CheckResult
from sorryless.run.results import HoleResult, Problem, Progress, RunResult, TargetResult
from sorryless.run.searching import Match

__all__ = [
    "Candidate",
    "CheckResult",
    "EnvironmentFault",
    "Finding",
    "HoleResult",
    "InputError",
    "Match",
    "Problem",
    "Progress",
    "RunResult",
    "SorrylessError",
    "TargetResult",
    "check",
    "check_batch",
    "doctor",
    "list_targets",
    "prove",
    "read_candidates",
    "search",
    "setup",
]

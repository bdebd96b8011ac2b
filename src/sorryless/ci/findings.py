"""What the gate tells its caller. The fields are those of the JSON output."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

Check = Literal[
    "build",
    "kernel",
    "regression",
    "hole",
    "axiom",
    "statement",
    "claim",
    "perturb",
    "orphan",
    "blueprint",
    "step",
    "budget",
    "docs",
    "drift",
    "baseline",
]
"""From the gravest down."""

Fate = Literal["refuted", "proof broke", "survived", "equivalent"]

CHECKS: tuple[Check, ...] = get_args(Check)


@dataclass(frozen=True)
class GateFinding:
    """`file` is relative to the project's root. `line` and `column` start at 1."""

    check: Check
    name: str
    file: str
    line: int
    message: str
    blocking: bool = True
    column: int = 1


@dataclass(frozen=True)
class ClaimResult:
    entry: str
    name: str
    passed: bool
    reason: str


@dataclass(frozen=True)
class StepResult:
    """A step is `skipped` if its arm was not chosen, and `not run` if what it needs has failed."""

    id: str
    status: Literal["passed", "failed", "skipped", "not run"]
    output: str = ""
    message: str = ""


@dataclass(frozen=True)
class Mutant:
    """`name` is the definition that was changed. One that is `equivalent` only tests the same."""

    name: str
    file: str
    line: int
    status: Fate
    reason: str
    diff: str


@dataclass(frozen=True)
class GateResult:
    """`declarations` counts those that were audited, and `written` are the files that changed."""

    ok: bool
    findings: tuple[GateFinding, ...] = ()
    declarations: int = 0
    claims: tuple[ClaimResult, ...] = ()
    steps: tuple[StepResult, ...] = ()
    mutants: tuple[Mutant, ...] = ()
    written: tuple[str, ...] = ()
    prefix: str = ""
    """The project's folder within its git repository, which CI services want before each file."""

    @property
    def exit_code(self) -> int:
        return 0 if self.ok else 1


def ranked(findings: Iterable[GateFinding]) -> tuple[GateFinding, ...]:
    """Services show only the first few. Within a check the order stays, with causes first."""
    return tuple(sorted(findings, key=lambda f: (not f.blocking, CHECKS.index(f.check))))

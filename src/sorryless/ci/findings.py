"""What the gate tells its caller. The fields are those of the JSON output."""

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
"""The checks, from the gravest down."""

Fate = Literal["refuted", "proof broke", "survived", "equivalent"]
Status = Literal["proved", "conditional", "open"]

CHECKS: tuple[Check, ...] = get_args(Check)


@dataclass(frozen=True)
class GateFinding:
    """A flaw at one place. `file` is relative to the project. `line` and `column` start at 1."""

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
    """A step is `skipped` if it was not called for, and `not run` if what it needs has failed."""

    id: str
    status: Literal["passed", "failed", "skipped", "not run"]
    output: str = ""
    message: str = ""


@dataclass(frozen=True)
class Mutant:
    """A change to the definition `name`, and its fate. An `equivalent` one only tests the same."""

    name: str
    file: str
    line: int
    status: Fate
    reason: str
    diff: str


@dataclass(frozen=True)
class GateResult:
    """The gate's verdict. `declarations` counts the audited ones, and `written` lists files."""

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


@dataclass(frozen=True)
class Affected:
    """What a change reaches. `declarations` are the `changed` ones and all that depend on them."""

    everything: bool
    reason: str
    changed: tuple[str, ...]
    declarations: tuple[str, ...]
    modules: tuple[str, ...]
    claims: tuple[str, ...] = ()


@dataclass(frozen=True)
class Emitted:
    """A derived file. It has been written, unless it was only checked, which gives `findings`."""

    file: str
    text: str
    findings: tuple[GateFinding, ...] = ()


@dataclass(frozen=True)
class Warmed:
    """The result of building the project. `key` changes with the pins, and with nothing else."""

    ok: bool
    key: str
    modules: int
    findings: tuple[GateFinding, ...]


@dataclass(frozen=True)
class Why:
    """What a declaration rests on. Each chain leads to `sorry`, or to an unusual axiom."""

    name: str
    file: str
    line: int
    status: Status
    chains: tuple[tuple[str, ...], ...]

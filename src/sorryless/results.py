"""What each command tells its caller. The fields are those of the JSON output."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Status = Literal["proved", "conditional", "disproved", "open", "error", "skipped"]
Stop = Literal["done", "time", "cost", "interrupted", "fault"]
Standing = Literal["stated", "false", "vacuous", "suspect", "unaudited"]


@dataclass(frozen=True)
class HoleResult:
    """`line` and `column` start at 1. Several goals at one hole are parted by a blank line."""

    line: int
    column: int
    goal: str
    filled: bool = False
    proof: str | None = None
    """The text that stands in its place, if it is `filled`."""
    selected: bool = False
    """A `FILE:LINE` has picked it."""


@dataclass(frozen=True)
class Measure:
    """Of a proof: its tokens as Lean reads them, and its heartbeats in Lean's thousands."""

    tokens: int
    heartbeats: int


@dataclass(frozen=True)
class Tested:
    """`cases` counts the inputs that met the hypotheses and were decided. `why_not` says what
    could not be run."""

    cases: int = 0
    why_not: str | None = None

    def or_else(self, earlier: "Tested | None") -> "Tested":
        """The one with more cases. They are not added, since both may have had the same inputs."""
        return earlier if earlier and earlier.cases > self.cases else self

    def __str__(self) -> str:
        if not self.cases:
            return f"it could not be tested: {self.why_not or 'there was no time'}"
        rest = f", and for others {self.why_not}" if self.why_not else ""
        return f"no test fails, of {self.cases:,} that meet its hypotheses{rest}"


@dataclass(frozen=True)
class StuckGoal:
    """A goal that search could not close, and that no test shows to be false."""

    goal: str
    tested: Tested


@dataclass(frozen=True)
class TargetResult:
    """A declaration to work on. Positions are those in the file as the run has left it."""

    name: str
    file: str
    line: int
    status: Status
    seconds: float = 0.0
    axioms: tuple[str, ...] = ()
    helpers: tuple[str, ...] = ()
    waits_on: tuple[str, ...] = ()
    counterexample: str | None = None
    notes: tuple[str, ...] = ()
    holes: tuple[HoleResult, ...] = ()
    stuck_on: str | None = None
    certificate: str | None = None
    """For a disproved target, a Lean file that proves its negation."""
    changed: bool = False
    """Its text is new, or would be but for `--dry-run`."""
    before: Measure | None = None
    after: Measure | None = None
    """Both are set by `golf` alone."""
    tested: Tested | None = None
    """None if it was not probed."""
    sketch: str | None = None
    """The furthest partial proof: all that follows `:=`, with `sorry` where search is stuck."""
    stuck_goals: tuple[StuckGoal, ...] = ()
    """The smallest of the goals at those places."""
    missing_lemmas: tuple[str, ...] = ()
    """Statements that no test refutes, that have no proof, and that would finish it."""

    @property
    def is_done(self) -> bool:
        """Whether all that was asked of it has been done."""
        asked = [hole.filled for hole in self.holes if hole.selected]
        return all(asked) if asked else self.status == "proved"


@dataclass(frozen=True)
class Problem:
    """Trouble with a file that did not stop work on the others. Exit code 0 makes it a warning."""

    file: str
    message: str
    line: int | None = None
    exit_code: int = 2
    is_bug: bool = False
    """It is a fault in Sorryless itself, which ended one job."""

    @staticmethod
    def of_bug(file: str, line: int, name: str, bug: str) -> "Problem":
        """The rest of the run has gone on, so the exit code is left to the targets."""
        return Problem(file, f"{name}: {bug}", line, exit_code=0, is_bug=True)

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.message}"


@dataclass(frozen=True)
class RunResult:
    """What `prove`, `repair`, `golf`, `refute` and `list_targets` return."""

    targets: tuple[TargetResult, ...] = ()
    problems: tuple[Problem, ...] = ()
    stop: Stop = "done"
    cost_usd: float | None = None
    diff: str | None = None
    reports: tuple[str, ...] = ()
    """The Markdown report of each project."""
    calls: int = 0
    tokens: int = 0
    hand_off: str | None = None
    """A model's account of what is left. Nothing in it is checked."""
    advice: str | None = None
    """What another run might do better."""

    @property
    def exit_code(self) -> int:
        if self.stop == "interrupted":
            return 130
        is_left = any(not target.is_done for target in self.targets)
        return max([int(is_left), *(problem.exit_code for problem in self.problems)])


@dataclass(frozen=True)
class Candidate:
    """`proof` is all that follows `:=`. `helpers` are theorems to go above the declaration."""

    theorem: str
    proof: str
    helpers: str = ""
    id: object = None


@dataclass(frozen=True)
class CheckResult:
    """`fault` marks a rejection for a crash or a time-out, which says nothing about the proof."""

    id: object
    verdict: Literal["accepted", "conditional", "rejected"]
    reason: str
    axioms: tuple[str, ...] = ()
    waits_on: tuple[str, ...] = ()
    fault: bool = False
    applied: bool = False


@dataclass(frozen=True)
class Formalized:
    """One declaration. `suspect` and `unaudited` are about a model's opinion, never a verdict."""

    name: str
    line: int
    status: Standing
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class FormalizeResult:
    """`file` is None if nothing was written, and `problems` then says why."""

    file: str | None
    declarations: tuple[Formalized, ...] = ()
    problems: tuple[Problem, ...] = ()
    cost_usd: float | None = None
    calls: int = 0
    tokens: int = 0

    @property
    def exit_code(self) -> int:
        return int(self.file is None or any(d.status != "stated" for d in self.declarations))


@dataclass(frozen=True)
class AuditedStatement:
    """`false` and `vacuous` come from Lean, and `suspect` is a model's opinion."""

    name: str
    file: str
    line: int
    status: Standing
    notes: tuple[str, ...] = ()
    tested: Tested | None = None
    corrections: tuple[str, ...] = ()
    """For a false one: texts to stand in its place, up to `:=`, that pass the tests."""
    changed: bool = False
    """One of those has been written."""


@dataclass(frozen=True)
class AuditResult:
    """What `audit` returns."""

    statements: tuple[AuditedStatement, ...] = ()
    problems: tuple[Problem, ...] = ()
    stop: Stop = "done"
    cost_usd: float | None = None
    calls: int = 0
    tokens: int = 0

    @property
    def exit_code(self) -> int:
        if self.stop == "interrupted":
            return 130
        is_left = any(s.status != "stated" and not s.changed for s in self.statements)
        return max([int(is_left or self.stop != "done"), *(p.exit_code for p in self.problems)])


@dataclass(frozen=True)
class Undone:
    """A declaration that the command had written to. `reason` says why it is left as it is."""

    name: str
    file: str
    is_undone: bool
    reason: str | None = None


@dataclass(frozen=True)
class UndoResult:
    """It has no `edits` if there was nothing to undo."""

    edits: tuple[Undone, ...] = ()
    problems: tuple[Problem, ...] = ()
    diff: str | None = None

    @property
    def exit_code(self) -> int:
        is_left = not all(edit.is_undone for edit in self.edits)
        return max([int(is_left), *(problem.exit_code for problem in self.problems)])


@dataclass(frozen=True)
class Match:
    """A theorem that `search` has found."""

    name: str
    module: str
    statement: str
    doc: str


@dataclass(frozen=True)
class Answer:
    """`proof` takes the place of the record's hole. Without one, `feedback` says why."""

    sorry: dict[str, object]
    proof: str | None = None
    proof_verified: bool = False
    feedback: str | None = None


@dataclass(frozen=True)
class HintResult:
    """What has come of a hint. It `helps` if Lean accepts it and it changes the goals."""

    name: str
    outcome: Literal["proves", "helps", "fails", "unchecked"]
    reason: str | None = None
    """Why it fails as a tactic, or why it could not be checked."""
    proof: str | None = None
    """All that follows `:=`, with `sorry` for each of the `goals` that are left."""
    goals: tuple[str, ...] = ()


@dataclass(frozen=True)
class Finding:
    """One thing that `doctor` looked at. If it is not `ok`, `detail` says how to mend it."""

    subject: str
    ok: bool
    detail: str
    is_warning: bool = False
    """It is `ok`, and `detail` says what could be better."""


@dataclass(frozen=True)
class Progress:
    """A step of a run, for display. `is_news` marks one that is worth a lasting line.

    One with no text says that nothing is going on.
    """

    text: str
    done: int = 0
    total: int = 0
    is_news: bool = False


Listener = Callable[[Progress], None]


def spending(calls: int, cost_usd: float | None) -> str:
    cost = "an unknown cost" if cost_usd is None else f"${cost_usd:.4f}"
    return f"Calls to models: {calls}, at {cost}."


def ignore(_: Progress) -> None:
    """The listener of a caller who wants no progress."""

"""What a verdict costs, on a generated file of many theorems."""

import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path

from sorryless.bench.stopwatch import Stopwatch, interleaved, medians
from sorryless.bench.suite import generated_project
from sorryless.commands.check import check
from sorryless.commands.host import keep_warm
from sorryless.errors import EnvironmentFault
from sorryless.judge.verdict import Judge
from sorryless.project.host import Host
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.results import Listener
from sorryless.settings import load_settings
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site

THEOREMS = 200
CANDIDATES = 100

HEAD = """\
import Lean



def total : List Nat → Nat
  | [] => 0
  | x :: xs => x + total xs

"""
_STATEMENT = "(xs ys : List Nat) : total (xs ++ ys) + {n} = {n} + total ys + total xs"
RIGHT = (
    "by induction xs <;> grind [total]",
    "by\n  induction xs with\n  | nil => simp [total]; omega\n"
    "  | cons x xs ih => simp [total]; omega",
    "by fun_induction total xs <;> grind [total]",
    "by induction xs <;> simp only [total, List.nil_append, List.cons_append] <;> omega",
)
_WRONG = (
    "by grind [total]",
    "by simp [total]",
    "by omega",
    "by induction ys <;> grind [total]",
    "by induction xs <;> simp_all [total]",
    "by cases xs <;> simp [total] <;> omega",
)
PROOFS = [(RIGHT + _WRONG)[n % 10] for n in range(CANDIDATES)]


def earlier() -> str:
    return HEAD + "".join(
        theorem(f"earlier{n}", n + 2, RIGHT[n % len(RIGHT)]) for n in range(THEOREMS - 1)
    )


def theorem(name: str, n: int, proof: str) -> str:
    return f"theorem {name} {_STATEMENT.format(n=n)} := {proof}\n\n"


def require_right_answer(prover: str, proof: str, is_accepted: bool) -> None:
    if is_accepted != (proof in RIGHT):
        raise EnvironmentFault(f"{prover} gave the wrong answer for `{proof}`")


class LongFile:
    """The generated file in its project, and the verdicts that are timed on it."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.path = workspace.root / "Targets.lean"
        self.clock = Stopwatch(workspace.root, workspace.project.toolchain)

    @cached_property
    def snapshot(self) -> Snapshot:
        return self.workspace.snapshot(self.path)

    def first_verdict(self) -> float:
        """Seconds on the clock for the whole command."""
        return self.clock.sorryless("check", self.path, "target", "--proof", RIGHT[0])

    def after_edit_and_first(self) -> tuple[float, float]:
        """Seconds on the clock for two verdicts of a new host, with an edit between them."""
        seconds, lean = [], self.workspace.project.toolchain.root
        with keep_warm():
            for number in (0, 1):
                self.path.write_text(earlier() + theorem("target", number, "sorry"), "utf-8")
                start = time.monotonic()
                verdict = check(self.path, "target", RIGHT[0], lean=lean).verdict
                seconds.append(time.monotonic() - start)
                require_right_answer("the judge", RIGHT[0], verdict == "accepted")
        return seconds[1], seconds[0]

    def verdicts(self, proofs: Sequence[str]) -> float:
        """CPU seconds for them all, Python and Lean together, on a warm worker."""
        site = Site(self.snapshot.source, self.snapshot.declarations["target"])
        with self.workspace.lease(self.snapshot.document) as session:
            start = time.process_time() + session.cpu_seconds()
            for proof in proofs:
                verdict = Judge().decide(session, site, Proposal(body=proof))
                require_right_answer("the judge", proof, verdict.kind == "accepted")
            return time.process_time() + session.cpu_seconds() - start

    def floor(self) -> float:
        """Lean's own CPU seconds for a candidate. The earlier theorems' noise would swamp it."""
        warm = HEAD + theorem("first", 1, RIGHT[0])
        candidates = "".join(theorem(f"c{n}", 1, proof) for n, proof in enumerate(PROOFS))
        return (self.clock.lean_cpu(warm + candidates) - self.clock.lean_cpu(warm)) / CANDIDATES

    def megabytes_after(self, checks: int) -> int:
        """The worker's private memory after that many more verdicts."""
        self.verdicts([PROOFS[n % CANDIDATES] for n in range(checks)])
        with self.workspace.lease(self.snapshot.document) as session:
            return session.private_bytes() // 2**20


@contextmanager
def long_file(lean: Path | None, progress: Listener) -> Iterator[LongFile]:
    """In a Lake project of its own, which is built."""
    files = {"Targets.lean": earlier() + theorem("target", 1, "sorry")}
    with generated_project("Targets", files) as root, Host() as host:
        workspace = host.workspace(root, load_settings(root, {"lean": lean}), progress)
        workspace.build(workspace.project.modules)
        yield LongFile(workspace)


@dataclass(frozen=True)
class VerdictCost:
    """CPU milliseconds for one candidate, each the median over the runs."""

    runs: int
    floor_ms: float
    verdict_ms: float
    cold_ms: float
    ratio_to_floor: float
    checks: int
    memory_mb: tuple[int, ...]
    """The worker's private memory after each tenth of the checks."""

    def summary(self) -> str:
        return (
            f"CPU for one candidate, median of {self.runs} interleaved runs\n"
            f"  floor (all in one file)  {self.floor_ms:8.1f} ms\n"
            f"  verdict, with replay     {self.verdict_ms:8.1f} ms"
            f"   {self.ratio_to_floor:.2f} times the floor\n"
            f"  cold `lake env lean`     {self.cold_ms:8.1f} ms\n"
            f"Worker memory over {self.checks} checks, in MB: {' '.join(map(str, self.memory_mb))}"
        )


def measure(runs: int, checks: int, lean: Path | None, progress: Listener) -> VerdictCost:
    """Times our verdicts beside what Lean itself spends on the same candidates."""
    texts = (earlier() + theorem("target", 1, proof) for proof in cycle(PROOFS))
    with long_file(lean, progress) as file:

        def one_run() -> tuple[float, ...]:
            return (
                file.floor(),
                file.verdicts(PROOFS) / CANDIDATES,
                file.clock.lean_cpu(next(texts)),
            )

        floors, verdicts, colds = interleaved(runs, progress, one_run)
        memory = tuple(file.megabytes_after(checks // 10) for _ in range(10 if checks else 0))
    floor, verdict, cold = (
        round(1000 * statistics.median(seconds), 1) for seconds in (floors, verdicts, colds)
    )
    return VerdictCost(runs, floor, verdict, cold, medians(verdicts, floors)[2], checks, memory)


@dataclass(frozen=True)
class FirstVerdict:
    """Seconds on the clock, each the median over the runs, from starting the command to its end."""

    runs: int
    check_seconds: float
    lean_seconds: float
    ratio: float
    after_edit_seconds: float
    host_first_seconds: float
    after_edit_ratio: float
    """Within one host: a verdict after an edit to the theorem, its first, and their ratio."""

    def summary(self) -> str:
        return (
            f"The last of {THEOREMS} theorems, median of {self.runs} interleaved runs\n"
            f"  `sorryless check`  {self.check_seconds:6.2f} s   {self.ratio:.2f} of Lean's time\n"
            f"  `lake env lean`    {self.lean_seconds:6.2f} s\n"
            f"  after an edit      {self.after_edit_seconds:6.2f} s"
            f"   {self.after_edit_ratio:.2f} of the first verdict of its host"
        )


def measure_first(runs: int, lean: Path | None, progress: Listener) -> FirstVerdict:
    with long_file(lean, progress) as file:

        def one_run() -> tuple[float, ...]:
            return file.first_verdict(), file.clock.lean(file.path), *file.after_edit_and_first()

        ours, theirs, after_edit, first = interleaved(runs, progress, one_run)
    return FirstVerdict(runs, *medians(ours, theirs), *medians(after_edit, first))

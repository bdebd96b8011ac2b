"""The problem that verdicts are timed on: 100 candidates for the last of 200 theorems."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from sorryless.bench.stopwatch import Stopwatch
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


@contextmanager
def long_file(lean: Path | None, progress: Listener) -> Iterator[LongFile]:
    """In a Lake project of its own, which is built."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        (root / "lakefile.toml").write_text('name = "bench"\n[[lean_lib]]\nname = "Targets"\n')
        (root / "Targets.lean").write_text(earlier() + theorem("target", 1, "sorry"), "utf-8")
        with Host() as host:
            workspace = host.workspace(root, load_settings(root, {"lean": lean}), progress)
            workspace.build(workspace.project.modules)
            yield LongFile(workspace)

"""Output for a person. Lean's text is always wrapped in `Text`, so it is never read as markup."""

import os
import threading
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.table import Table
from rich.text import Text

from sorryless import results
from sorryless.report.details import detail_lines
from sorryless.results import Listener, Progress, RunResult, spending

_STYLES = {
    "proved": "green",
    "accepted": "green",
    "conditional": "cyan",
    "disproved": "magenta",
    "open": "yellow",
    "error": "red",
    "rejected": "red",
    "skipped": "dim",
}
_STOPS = {
    "time": "Time ran out.",
    "cost": "A cap on spending was reached.",
    "interrupted": "Interrupted.",
    "fault": "A fault ended the run.",
}
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1.0, 5.0


def _console(*, stderr: bool) -> Console:
    made = Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    if not made.is_terminal:
        made.width = 10_000  # A pipe has no edge to wrap at, and `grep` wants whole names.
    return made


_OUT, _ERRORS = _console(stderr=False), _console(stderr=True)


@contextmanager
def live_progress() -> Iterator[Listener]:
    """News goes to standard error line by line. On a terminal a spinner shows the rest.

    Elsewhere the step in hand gets a line after a second, and then at longer and longer pauses.
    """
    status, has_ended = _ERRORS.status(""), threading.Event()
    unsaid: deque[str] = deque(maxlen=1)

    def listen(progress: Progress) -> None:
        count = f"[{progress.done}/{progress.total}] " if progress.total else ""
        unsaid.clear()
        if not progress.text:
            status.stop()
        elif progress.is_news:
            _ERRORS.print(Text(count + progress.text, "dim"), soft_wrap=True)
        elif _ERRORS.is_terminal:
            status.update(Text(count + progress.text, no_wrap=True, overflow="ellipsis"))
            status.start()
        else:
            unsaid.append(count + progress.text)

    def say_now_and_then() -> None:
        pause = _FIRST_PAUSE_SECONDS
        while not has_ended.wait(pause):
            with suppress(IndexError, OSError):
                _ERRORS.print(Text(unsaid.pop()), soft_wrap=True)
                pause = min(1.3 * pause, _LONGEST_PAUSE_SECONDS)

    (speaker := threading.Thread(target=say_now_and_then, daemon=True)).start()
    try:
        yield listen
    finally:
        has_ended.set()
        speaker.join()
        status.stop()


def print_run(result: RunResult, nothing: str = "No holes found") -> None:
    print(result.diff or "", end="", flush=True)
    table = Table(box=None, pad_edge=False, header_style="bold")
    for heading in ("Status", "Target", "Where"):
        table.add_column(heading, overflow="fold")
    table.add_column("CPU", justify="right")
    for target in result.targets:
        place = f"{target.file}:{target.line}"
        table.add_row(
            _status(target.status), Text(target.name), Text(place), f"{target.seconds:.1f} s"
        )
    if result.targets:
        _OUT.print(table)
    for target in result.targets:
        if details := [*detail_lines(target)]:
            _OUT.print(Text.assemble("\n", (target.name, "bold")))
            _indented("\n".join(details))
    counts: Counter[str] = Counter(target.status for target in result.targets)
    summary = ", ".join(f"{counts[status]} {status}" for status in _STYLES if status in counts)
    asked = [hole.filled for target in result.targets for hole in target.holes if hole.selected]
    if asked and any(target.is_done and target.status != "proved" for target in result.targets):
        summary = f"Filled {sum(asked)} of the {len(asked)} selected, which leaves {summary}"
    nothing = nothing if result.stop == "done" else "No result"
    lead = "\n" if result.targets else ""
    ending = f"{lead}{summary or nothing}. {_STOPS.get(result.stop, '')}"
    if result.targets or not any(problem.exit_code for problem in result.problems):
        _OUT.print(Text(ending.rstrip(), "bold"))
    if result.calls:
        _OUT.print(Text(spending(result.calls, result.cost_usd), "dim"))
    if not all(target.is_done for target in result.targets):
        for report in result.reports:
            _OUT.print(Text(f"The report is in {os.path.relpath(report)}", "dim"), soft_wrap=True)


def print_golfed(result: RunResult) -> None:
    print(result.diff or "", end="", flush=True)
    measured = [(t, t.before, t.after) for t in result.targets if t.before and t.after]
    table = Table("Target", "Where", "Tokens", "Heartbeats", box=None, pad_edge=False)
    for target, old, new in measured:
        if target.changed:
            place = Text(f"{target.file}:{target.line}")
            changes = f"{old.tokens} → {new.tokens}", f"{old.heartbeats} → {new.heartbeats}"
            table.add_row(Text(target.name), place, *changes)
    if table.rows:
        _OUT.print(table, "")
    for target in result.targets:
        for note in target.notes:
            _OUT.print(Text(f"{target.name}: {note}"), soft_wrap=True)
    tokens, heartbeats = (
        " → ".join(str(sum(getattr(row[side], what) for row in measured)) for side in (1, 2))
        for what in ("tokens", "heartbeats")
    )
    ending = f"{len(table.rows)} of {len(result.targets)} proofs changed. Tokens: {tokens}."
    ending += f" Heartbeats: {heartbeats}. {_STOPS.get(result.stop, '')}"
    _OUT.print(Text(ending.rstrip(), "bold"))


def print_formalized(result: results.FormalizeResult) -> None:
    for declaration in result.declarations:
        place = f"  {declaration.name}  {result.file}:{declaration.line}"
        _OUT.print(Text.assemble((f"{declaration.status:<9}", "bold"), place))
        for note in declaration.notes:
            _indented(note)
    if result.file:
        _OUT.print(Text(f"Wrote {result.file}. Read it before you prove it.", "bold"))
    _OUT.print(Text(spending(result.calls, result.cost_usd), "dim"))


def print_listing(result: RunResult) -> None:
    for target in result.targets:
        mark = "" if target.status == "open" else f" ({target.status})"
        _OUT.print(Text.assemble(f"{target.file}:{target.line} ", (target.name, "bold"), mark))
        for note in target.notes:
            _indented(note)
        for hole in target.holes:
            _indented(f"hole at {hole.line}:{hole.column}")
            _indented(hole.goal, 4)
    holes = sum(len(target.holes) for target in result.targets)
    _OUT.print(Text(f"Holes: {holes}. Declarations: {len(result.targets)}.", "bold"))


def print_problems(problems: tuple[results.Problem, ...]) -> None:
    for problem in problems:
        print_error(str(problem), "error" if problem.exit_code else "warning")


def print_error(message: str, kind: str = "error") -> None:
    label = (f"{kind}: ", "bold red" if kind == "error" else "bold yellow")
    _ERRORS.print(Text.assemble(label, message), soft_wrap=True)


def print_verdict(result: results.CheckResult) -> None:
    _OUT.print(Text.assemble(_status(result.verdict), ": ", result.reason), soft_wrap=True)
    if result.verdict != "rejected":
        _OUT.print(Text(f"axioms: {', '.join(result.axioms) or 'none'}"))
    if result.applied:
        _OUT.print("written, built and audited")


def print_matches(matches: list[results.Match]) -> None:
    for match in matches:
        _OUT.print(Text.assemble(match.statement, (f"  -- {match.module}", "dim")), soft_wrap=True)
    if not matches:
        _OUT.print("No theorem matches.")


def _status(status: str) -> Text:
    return Text(status, _STYLES[status])


def _indented(text: str, by: int = 2) -> None:
    _OUT.print(Text("\n".join(" " * by + line for line in text.splitlines())), soft_wrap=True)

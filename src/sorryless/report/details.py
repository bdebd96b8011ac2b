"""What a person is told about one target, beside its status."""

import textwrap
from collections.abc import Iterator

from sorryless.results import TargetResult

_GOAL_LINES = 12


def detail_lines(target: TargetResult) -> Iterator[str]:
    if target.counterexample:
        yield f"false for {target.counterexample}"
    if target.status not in ("proved", "conditional"):
        for hole in target.holes:
            if hole.proof:
                first, *more = hole.proof.split("\n")
                yield f"the hole on line {hole.line} is filled: {first}{' …' if more else ''}"
    yield from target.notes
    is_left = target.status == "open" and not target.is_done
    said = {*target.notes, *(str(stuck.tested) for stuck in target.stuck_goals)}
    if is_left and target.tested and str(target.tested) not in said:
        yield str(target.tested)
    if target.certificate:
        yield f"its negation is proved in {target.certificate}"
    if target.waits_on:
        yield "waits on " + ", ".join(target.waits_on)
    yield from failure_lines(target)


def failure_lines(target: TargetResult) -> Iterator[str]:
    """How far search got, and where a person could go on."""
    if target.sketch:
        yield from ("Lean accepts this much:", _indented(target.sketch))
    for stuck in target.stuck_goals:
        yield from (f"stuck on this goal ({stuck.tested}):", _indented(shortened(stuck.goal)))
    if target.stuck_on and not target.stuck_goals:
        yield from ("stuck on", _indented(shortened(target.stuck_on)))
    if target.missing_lemmas:
        yield "it would follow from this, which no test refutes and which has no proof yet:"
        yield from map(_indented, target.missing_lemmas)


def shortened(goal: str) -> str:
    """A goal in a few lines: its target, and as many of the last hypotheses as fit."""
    lines = goal.splitlines()
    if len(lines) <= _GOAL_LINES:
        return goal
    turnstile = max((i for i, line in enumerate(lines) if line.startswith("⊢")), default=0)
    start = min(turnstile, len(lines) - _GOAL_LINES)
    stop = start + _GOAL_LINES
    return "\n".join(
        [*(["…"] if start else []), *lines[start:stop], *(["…"] if lines[stop:] else [])]
    )


def _indented(text: str) -> str:
    return textwrap.indent(text, "  ")

"""Small questions to a reviewing model. No answer is a verdict, and a failed call is no answer."""

from typing import Literal, TypeVar

from pydantic import BaseModel, Field

from sorryless.errors import first_line
from sorryless.keys import scrubbed
from sorryless.llm.assignment import Assistant, Caller, CutShort, ModelUnavailable
from sorryless.llm.caps import CapReached
from sorryless.llm.prompting import ask, render
from sorryless.prover.model.prover import Prover
from sorryless.prover.model.task import Task
from sorryless.prover.model.workbench import Briefing, Workbench

A = TypeVar("A", bound=BaseModel)

_MANY_FAILURES = 3
_MANY_IDLE_TURNS = 5
_STEPS_SHOWN = 4
_LONGEST_STEP = 1500
_LONGEST_ADVICE = 600
_LONGEST_HANDOFF = 4000


class SuggestRoute(BaseModel):
    """Says where the theorem should go next."""

    way: str = Field(description="`prove` or `plan`.")


class GiveNudge(BaseModel):
    """Tells the prover what to do differently."""

    advice: str


class ReportFidelity(BaseModel):
    """Says whether the declaration says what its doc comment says."""

    is_faithful: bool
    difference: str = Field("", description="If it is not: how they differ, in one sentence.")


class HandOver(BaseModel):
    """Leaves the hand-off."""

    text: str


def suggested_way(reviewer: Assistant, prompt: str, caller: Caller) -> str | None:
    answer = _asked(reviewer, "route", prompt, SuggestRoute, caller)
    return answer.way if answer else None


def audit(reviewer: Assistant, task: Task, caller: Caller) -> str | None:
    """The reviewer's doubt: empty if it has none, and None if it gave no answer."""
    answer = _asked(reviewer, "audit", render("audited", task=task), ReportFidelity, caller)
    if answer is None or answer.is_faithful:
        return "" if answer else None
    return _short(answer.difference, _LONGEST_ADVICE) or "it gave no reason"


def hand_off(
    reviewer: Assistant, leftovers: list[tuple[str, Briefing]], caller: Caller
) -> str | None:
    answer = _asked(reviewer, "handoff", render("leftovers", leftovers=leftovers), HandOver, caller)
    return scrubbed(answer.text)[:_LONGEST_HANDOFF].strip() if answer else None


class Nudger:
    """Asked between the turns of one attempt. It consults the reviewer once at most."""

    def __init__(
        self,
        reviewer: Assistant | None,
        mode: Literal["off", "log", "live"],
        bench: Workbench,
        prover: Prover,
        task: Task,
        caller: Caller,
    ) -> None:
        self._reviewer = reviewer if mode != "off" else None
        self._is_live = mode == "live"
        self._bench = bench
        self._prover = prover
        self._task = task
        self._caller = caller
        self._turns = 0

    def __call__(self) -> str | None:
        self._turns += 1
        if (reviewer := self._reviewer) is None or (signal := self._signal()) is None:
            return None
        self._reviewer = None
        steps = [step[:_LONGEST_STEP] for step in self._prover.steps[-_STEPS_SHOWN:]]
        task = render("audited", task=self._task)
        prompt = render("struggle", task=task, signal=signal, steps=steps)
        if (answer := _asked(reviewer, "nudge", prompt, GiveNudge, self._caller)) is None:
            return None
        advice = _short(answer.advice, _LONGEST_ADVICE)
        self._bench.log("nudge", advice)
        return f"A reviewer's advice, which may be wrong: {advice}" if self._is_live else None

    def _signal(self) -> str | None:
        failures = self._prover.failures
        if len(failures) > 1 and failures[-1] == failures[-2]:
            return "has met the same error twice"
        if len(failures) >= _MANY_FAILURES:
            return f"has failed {len(failures)} times"
        if not failures and self._turns >= _MANY_IDLE_TURNS:
            return f"has offered no proof in {self._turns} turns"
        return None


def _asked(
    reviewer: Assistant, template: str, prompt: str, shape: type[A], caller: Caller
) -> A | None:
    """A refused key is not caught, as the user must hear of it."""
    try:
        return ask(reviewer, template, prompt, shape, caller)
    except (CapReached, CutShort, ModelUnavailable):
        return None


def _short(text: str, limit: int) -> str:
    return first_line(" ".join(scrubbed(text).split()), limit)

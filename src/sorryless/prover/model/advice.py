"""Small questions to a reviewing model. No answer is a verdict, and a failed call is no answer."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import Literal, TypeVar

from pydantic import BaseModel, Field

from sorryless.errors import first_line
from sorryless.keys import scrubbed
from sorryless.llm.assignment import Assistant, Caller, CutShort, ModelUnavailable, Tool, tool
from sorryless.llm.caps import CapReached
from sorryless.llm.prompting import asking_for, render
from sorryless.prover.model.prover import Prover
from sorryless.prover.model.source_tools import source_tools, with_sources
from sorryless.prover.model.task import Task
from sorryless.prover.model.workbench import Briefing, Workbench

A = TypeVar("A", bound=BaseModel)

_REPLY_TOKENS = 2048
_TURNS_WITH_TOOLS = 4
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


class SuggestStatements(BaseModel):
    """Gives the corrected theorem, or a few, the likeliest first."""

    statements: list[str] = Field(max_length=3, description="Each is the theorem up to its `:=`.")


class HandOver(BaseModel):
    """Leaves the hand-off."""

    text: str


def suggested_way(reviewer: Assistant, prompt: str, caller: Caller) -> str | None:
    answer = _asked(reviewer, "route", prompt, SuggestRoute, caller)
    return answer.way if answer else None


def audit(
    reviewer: Assistant, task: Task, sources: Mapping[str, str], caller: Caller
) -> str | None:
    """The reviewer's doubt: empty if it has none, and None if it gave no answer."""
    prompt, tools = render("audited", task=task), source_tools(sources) if sources else []
    prompt = with_sources(prompt, sources) if sources else prompt
    answer = _asked(reviewer, "audit", prompt, ReportFidelity, caller, *tools)
    if answer is None or answer.is_faithful:
        return "" if answer else None
    return _short(answer.difference, _LONGEST_ADVICE) or "it gave no reason"


def corrections(reviewer: Assistant, task: Task, failure: str, caller: Caller) -> list[str]:
    prompt = render("refuted", task=render("audited", task=task), failure=failure)
    answer = _asked(reviewer, "correction", prompt, SuggestStatements, caller)
    return answer.statements if answer else []


def hand_off(
    reviewer: Assistant, leftovers: list[tuple[str, Briefing]], caller: Caller
) -> str | None:
    answer = _asked(reviewer, "handoff", render("leftovers", leftovers=leftovers), HandOver, caller)
    return scrubbed(answer.text)[:_LONGEST_HANDOFF].strip() if answer else None


def nudges(
    reviewer: Assistant | None,
    mode: Literal["off", "log", "live"],
    bench: Workbench,
    prover: Prover,
    task: Task,
    caller: Caller,
) -> Iterator[str | None]:
    """What to add between the turns of one attempt. It consults the reviewer once at most."""
    if reviewer is None or mode == "off":
        return
    turns = count(1)
    while (signal := _signal(prover.failures, next(turns))) is None:
        yield None
    steps = [step[:_LONGEST_STEP] for step in prover.steps[-_STEPS_SHOWN:]]
    prompt = render("struggle", task=render("audited", task=task), signal=signal, steps=steps)
    if answer := _asked(reviewer, "nudge", prompt, GiveNudge, caller):
        advice = _short(answer.advice, _LONGEST_ADVICE)
        bench.log("nudge", advice)
        yield f"A reviewer's advice, which may be wrong: {advice}" if mode == "live" else None


def _signal(failures: list[str], turns: int) -> str | None:
    if len(failures) > 1 and failures[-1] == failures[-2]:
        return "has met the same error twice"
    if len(failures) >= _MANY_FAILURES:
        return f"has failed {len(failures)} times"
    if not failures and turns >= _MANY_IDLE_TURNS:
        return f"has offered no proof in {turns} turns"
    return None


def _asked(
    reviewer: Assistant, template: str, prompt: str, shape: type[A], caller: Caller, *tools: Tool
) -> A | None:
    """One short call, or a few with `tools`. A refused key is raised, for the user to hear of."""
    answers: list[A] = []

    def keep(answer: A) -> str:
        answers.append(answer)
        return "Received. Stop now."

    answer, turns = tool(shape, keep), _TURNS_WITH_TOOLS if tools else 1
    assignment = asking_for(answer, template, prompt, lambda: bool(answers), turns, *tools)
    try:
        reviewer.work(replace(assignment, reply_tokens=_REPLY_TOKENS, is_optional=True), caller)
    except (CapReached, CutShort, ModelUnavailable):
        return None
    return answers[0] if answers else None


def _short(text: str, limit: int) -> str:
    return first_line(" ".join(scrubbed(text).split()), limit)

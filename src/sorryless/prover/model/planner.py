"""Planning: lanes gather material side by side, and one synthesis makes splits of it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from pydantic import BaseModel, Field

from sorryless.errors import first_line
from sorryless.llm.assignment import Assistant, Caller, CutShort, ModelUnavailable, Tool, tool
from sorryless.llm.caps import CapReached
from sorryless.llm.prompting import asking_for, fenced, render
from sorryless.prover.model.action import Action, perform
from sorryless.prover.model.actions import (
    Evaluate,
    ProveSubgoal,
    SearchLemmas,
    ShowDeclaration,
    StateLemmas,
)
from sorryless.prover.model.drafting import RunLean, TryTactics
from sorryless.prover.model.literature import Shelf
from sorryless.prover.model.workbench import Workbench

_LANE_TURNS = 4
_ASIDES = (*[None] * (_LANE_TURNS - 2), "This is your last turn, so report now.")
_LANE_REPLY_TOKENS = 4096
_SYNTHESIS_TURNS = 4
_MOST_LEMMAS = 24
_LONGEST_FINDINGS = 6000
_PAGE = 12_000
_MOST_HITS = 40


class Report(BaseModel):
    """Hands in what was found, and ends the work."""

    findings: str = Field(min_length=1)


class ReadSource(BaseModel):
    """Shows a page of one of the user's sources."""

    name: str
    page: int = Field(1, ge=1)


class SearchSources(BaseModel):
    """Finds the lines of the user's sources that have all of these words."""

    words: str = Field(min_length=1)


class ProposePlan(BaseModel):
    """Proposes one way to split the theorem into lemmas, or up to three rival ways."""

    directions: list[StateLemmas] = Field(min_length=1, max_length=3)


@dataclass
class Lane:
    name: str
    findings: str = ""
    failure: str = ""


class Planner:
    """Has a model study a theorem from several sides, and then propose splits of it."""

    def __init__(self, bench: Workbench, assistant: Assistant, prompt: str, caller: Caller) -> None:
        self._bench = bench
        self._assistant = assistant
        self._prompt = prompt
        self._caller = caller

    def plan(self, shelf: Shelf) -> None:
        jobs: dict[str, Callable[[Lane], None]] = {
            "library": partial(self._in_lean, (SearchLemmas, ShowDeclaration)),
            "experiments": partial(self._in_lean, (Evaluate, ProveSubgoal, TryTactics, RunLean)),
        }
        if not shelf.is_empty:
            jobs["literature"] = partial(self._in_sources, shelf)
        with ThreadPoolExecutor(len(jobs)) as threads:
            lanes = list(threads.map(self._run_lane, jobs, jobs.values()))
        answer = tool(ProposePlan, self._take)
        prompt, bench = render("findings", task=self._prompt, lanes=lanes), self._bench
        assignment = asking_for(answer, "planner", prompt, lambda: bench.is_over, _SYNTHESIS_TURNS)
        self._assistant.work(assignment, self._caller)

    def _take(self, plan: ProposePlan) -> str:
        if (count := sum(len(direction.lemmas) for direction in plan.directions)) > _MOST_LEMMAS:
            return f"That is {count} lemmas, and a plan has at most {_MOST_LEMMAS}."
        results = [perform(self._bench, direction) for direction in plan.directions]
        return "\n\n".join(f"Direction {n}: {text}" for n, text in enumerate(results, start=1))

    def _run_lane(self, name: str, work: Callable[[Lane], None]) -> Lane:
        lane = Lane(name)
        try:
            work(lane)
        except (CapReached, CutShort, ModelUnavailable) as error:
            lane.failure = str(error)
        if not lane.findings and not lane.failure:
            lane.failure = f"it made no report in {_LANE_TURNS} turns"
        if lane.failure:
            self._bench.remark(f"the planner's {name} lane failed: {first_line(lane.failure)}")
        self._bench.log("lane", f"{name}: {first_line(lane.failure or lane.findings)}")
        return lane

    def _in_lean(self, actions: Sequence[type[Action]], lane: Lane) -> None:
        tools = [tool(action, partial(perform, self._bench)) for action in actions]
        self._gather(lane, tools, self._prompt)

    def _in_sources(self, shelf: Shelf, lane: Lane) -> None:
        reading = shelf.read(self._caller.deadline)
        lane.failure = "; ".join(reading.failures)
        if texts := reading.texts:
            tools = [
                tool(ReadSource, partial(_page, texts)),
                tool(SearchSources, partial(_hits, texts)),
            ]
            whole = "\n\n".join(f"{name}:\n{text}" for name, text in texts.items())
            shown = whole if len(whole) <= _PAGE else "\n".join(texts)[:_PAGE]
            self._gather(lane, tools, f"{self._prompt}\n\nThe sources:\n\n{fenced(shown, 'text')}")

    def _gather(self, lane: Lane, tools: list[Tool], prompt: str) -> None:
        def keep(findings: str) -> str:
            lane.findings = findings[:_LONGEST_FINDINGS].strip()
            return "Received." if lane.findings else "Call a tool, or report."

        def is_over() -> bool:
            return bool(lane.findings) or self._bench.is_over

        answer = tool(Report, lambda report: keep(report.findings))
        asked = asking_for(answer, lane.name, prompt, is_over, _LANE_TURNS, *tools)
        assignment = replace(asked, on_text=keep, asides=_ASIDES, reply_tokens=_LANE_REPLY_TOKENS)
        self._assistant.work(replace(assignment, is_optional=True), self._caller)


def _page(texts: dict[str, str], wanted: ReadSource) -> str:
    if (text := texts.get(wanted.name)) is None:
        return "No source has that name."
    page = text[(wanted.page - 1) * _PAGE : wanted.page * _PAGE]
    return f"Page {wanted.page} of {len(text) // _PAGE + 1}:\n{fenced(page, 'text')}"


def _hits(texts: dict[str, str], wanted: SearchSources) -> str:
    words = wanted.words.lower().split()
    hits: list[str] = []
    for name, text in texts.items():
        offset = 0
        for line in text.split("\n"):
            if len(hits) < _MOST_HITS and all(word in line.lower() for word in words):
                hits.append(f"{name}, page {offset // _PAGE + 1}: {first_line(line)}")
            offset += len(line) + 1
    return fenced("\n".join(hits), "text") if hits else "No line has those words."

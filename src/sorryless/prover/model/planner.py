"""Planning: lanes gather material side by side, and one synthesis makes splits of it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

from pydantic import BaseModel, Field

from sorryless.errors import first_line
from sorryless.keys import scrubbed
from sorryless.llm.assignment import (
    Assignment,
    Assistant,
    Caller,
    CutShort,
    Failure,
    ModelUnavailable,
    Tool,
    tool,
)
from sorryless.llm.caps import CapReached
from sorryless.llm.prompting import asking_for, render
from sorryless.prover.context import Sketch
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
from sorryless.prover.model.source_tools import source_tools, with_sources
from sorryless.prover.model.workbench import ToolContext, Workbench
from sorryless.store.findings import Findings

_LANE_TURNS = 4
_ASIDES = (*[None] * (_LANE_TURNS - 2), "This is your last turn, so report now.")
_LANE_REPLY_TOKENS = 4096
_SYNTHESIS_TURNS = 4
_MOST_LEMMAS = 24
_LONGEST_FINDINGS = 6000


class Report(BaseModel):
    """Hands in what was found, and ends the work."""

    findings: str = Field(min_length=1)


class Direction(StateLemmas):
    idea: str = Field(default="", description="The approach, in one sentence.")

    def sketch(self, context: ToolContext) -> Sketch:
        return replace(super().sketch(context), idea=first_line(" ".join(self.idea.split())))


class ProposePlan(BaseModel):
    """Proposes one way to split the theorem into lemmas, or up to three rival ways."""

    directions: list[Direction] = Field(min_length=1, max_length=3)


@dataclass
class Lane:
    name: str
    findings: str = ""
    failure: str = ""

    def keep(self, findings: str) -> str:
        self.findings = scrubbed(findings)[:_LONGEST_FINDINGS].strip()
        return "Received." if self.findings else "Call a tool, or report."


class Planner:
    """Has a model study a theorem from several sides, and then propose splits of it."""

    def __init__(
        self, bench: Workbench, assistant: Assistant, task: str, caller: Caller, findings: Findings
    ) -> None:
        self._bench = bench
        self._assistant = assistant
        self._prompt = render("recalled", task=task, earlier=findings.earlier())
        self._caller = caller
        self._findings = findings
        self._refusals: list[str] = []

    def study(self, shelf: Shelf, searches_web: bool) -> list[Lane]:
        jobs: dict[str, Callable[[Lane], None]] = {
            "library": partial(self._in_lean, (SearchLemmas, ShowDeclaration)),
            "experiments": partial(self._in_lean, (Evaluate, ProveSubgoal, TryTactics, RunLean)),
        }
        if not shelf.is_empty:
            jobs["literature"] = partial(self._in_sources, shelf)
        if searches_web:
            jobs["web"] = self._on_the_web
        with ThreadPoolExecutor(len(jobs)) as threads:
            return list(threads.map(self._run_lane, jobs, jobs.values()))

    def plan(self, lanes: Sequence[Lane]) -> None:
        answer = tool(ProposePlan, self._take)
        prompt, bench = render("findings", task=self._prompt, lanes=lanes), self._bench
        assignment = asking_for(answer, "planner", prompt, lambda: bench.is_over, _SYNTHESIS_TURNS)
        self._assistant.work(assignment, self._caller)
        if self._refusals:
            self._findings.keep("refused directions", "\n".join(self._refusals))
        self._findings.mark_used()

    def _take(self, plan: ProposePlan) -> str:
        if (count := sum(len(direction.lemmas) for direction in plan.directions)) > _MOST_LEMMAS:
            return f"That is {count} lemmas, and a plan has at most {_MOST_LEMMAS}."
        results = [perform(self._bench, direction) for direction in plan.directions]
        for direction, result in zip(plan.directions, results, strict=True):
            if isinstance(result, Failure):
                label = " ".join((direction.idea or "; ".join(direction.lemmas)).split())
                self._refusals.append(f"{first_line(label)}: {first_line(result)}")
        return "\n\n".join(f"Direction {n}: {text}" for n, text in enumerate(results, start=1))

    def _run_lane(self, name: str, work: Callable[[Lane], None]) -> Lane:
        """One whose report was never used, as when a run was killed, is not paid for again."""
        lane = Lane(name, self._findings.fresh().get(name, ""))
        if lane.findings:
            return lane
        try:
            work(lane)
        except (CapReached, CutShort, ModelUnavailable) as error:
            lane.failure = str(error)
        if lane.findings:
            self._findings.keep(name, lane.findings)
        elif not lane.failure:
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
            self._gather(lane, source_tools(texts), with_sources(self._prompt, texts))

    def _on_the_web(self, lane: Lane) -> None:
        """The provider runs its searches within the one reply."""
        asked = Assignment(render("web"), self._prompt, (), lane.keep, lambda: True, 1)
        assignment = replace(asked, searches_web=True, reply_tokens=_LANE_REPLY_TOKENS)
        self._assistant.work(replace(assignment, is_optional=True), self._caller)

    def _gather(self, lane: Lane, tools: list[Tool], prompt: str) -> None:
        def is_over() -> bool:
            return bool(lane.findings) or self._bench.is_over

        answer = tool(Report, lambda report: lane.keep(report.findings))
        asked = asking_for(answer, lane.name, prompt, is_over, _LANE_TURNS, *tools)
        assignment = replace(
            asked, on_text=lane.keep, asides=_ASIDES, reply_tokens=_LANE_REPLY_TOKENS
        )
        self._assistant.work(replace(assignment, is_optional=True), self._caller)

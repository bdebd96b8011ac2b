"""The tools for trying things out: tactics on a goal, and any commands."""

import textwrap
from dataclasses import replace
from functools import partial

from pydantic import Field

from sorryless.lean.connection import WorkerTimeout
from sorryless.lean.wire import Goal, Note, Scratch
from sorryless.llm.prompting import fenced
from sorryless.prover.model.action import Action, LeanAction
from sorryless.prover.model.reading import read_proof, require_plain
from sorryless.prover.model.suggestions import is_search, prepare_for
from sorryless.prover.model.workbench import GoalState, ToolContext, Unusable, Workbench
from sorryless.source.body import Drafted

_TACTIC_HEARTBEATS = 50_000
_TACTIC_SECONDS = 5
_SCRATCH_SECONDS = 20
_MOST_SUGGESTIONS = 5
_LONGEST_CODE = 2**20
_SKIPPED = "not run, as it could act outside Lean and there is no sandbox (bubblewrap)"

_Tried = list[tuple[str, list[tuple[GoalState, str]]]]
"""What is said of each tactic, with each goal that it leaves."""


class TryTactics(Action):
    """Runs each of several tactics on one goal, and shows what each leaves or why it fails."""

    tactics: list[str] = Field(min_length=1, max_length=24)
    proof: str = Field(
        default="", description="A proof whose first `sorry` is the goal; else the task's."
    )
    state: str = Field(default="", description="In place of `proof`, a goal that was left: `s3`.")

    def perform(self, bench: Workbench) -> str:
        if self.state and self.state not in bench.states:
            raise Unusable(f"There is no state {self.state}.")
        start = bench.states[self.state] if self.state else GoalState(self.proof)
        paragraphs = []
        for said, goals in bench.run(partial(_tried, start, self.tactics, not self.state)):
            lines = [said]
            for state, shown in goals:
                bench.states[name := f"s{len(bench.states) + 1}"] = state
                lines += [f"State {name}:", shown]
            paragraphs.append("\n".join(lines))
        return "\n\n".join(paragraphs)


def _tried(start: GoalState, tactics: list[str], shows_goal: bool, context: ToolContext) -> _Tried:
    goal = _goal_of(context, start)
    found: _Tried = [(f"The goal:\n{_shown(goal)}", [])] if shows_goal else []
    for given in tactics:
        said, goals = _outcome(context, goal, tactic := textwrap.dedent(given).strip())
        states = (replace(start, steps=(*start.steps, (tactic, n))) for n in range(len(goals)))
        found.append((f"`{given}` {said}", [*zip(states, map(_shown, goals), strict=True)]))
        if not context.lean.is_warm:
            break
    return found


def _goal_of(context: ToolContext, state: GoalState) -> Goal:
    holes = [(context.site, hole) for hole in context.site.target.holes]
    if state.proof.strip():
        draft = Drafted(context.lean, context.site, read_proof(context, state.proof))
        if errors := draft.errors():
            raise Unusable("\n".join(["That proof fails.", *(fenced(e, "text") for e in errors)]))
        holes = draft.holes
    if not holes:
        raise Unusable("There is no `sorry` to try them at.")
    site, hole = holes[0]
    goal = site.goals(context.lean, hole)[0]
    for tactic, place in state.steps:
        goals = context.lean.tactic(goal, tactic, _TACTIC_HEARTBEATS, _TACTIC_SECONDS).goals
        if place >= len(goals):
            raise Unusable("That state is of another theorem, or the file has changed.")
        goal = goals[place]
    return goal


def _outcome(context: ToolContext, goal: Goal, tactic: str) -> tuple[str, tuple[Goal, ...]]:
    lean, limits = context.lean, (_TACTIC_HEARTBEATS, _TACTIC_SECONDS)
    try:
        require_plain(context, f"by\n{textwrap.indent(tactic, '  ')}")
        prepare_for(context, tactic)
        outcome = lean.tactic(goal, tactic, *limits)
        if outcome.failure == "failed":
            return f"fails.\n{fenced(lean.complaint(goal, tactic, _TACTIC_SECONDS), 'text')}", ()
        if outcome.failure:
            return "takes too long." if outcome.failure == "exhausted" else "is no tactic.", ()
        offered = lean.suggest(goal, tactic, *limits) if is_search(tactic) else []
    except Unusable as refusal:
        return f"was not run. {refusal}", ()
    except WorkerTimeout:
        return "takes too long.", ()
    said = "only leaves a hole." if "sorryAx" in outcome.used else "closes the goal."
    said = "leaves:" if outcome.goals else said
    if offered:
        texts = [*dict.fromkeys(offered)][:_MOST_SUGGESTIONS]
        said = f"suggests:\n{fenced(chr(10).join(texts))}\nIt {said}"
    return said, outcome.goals


def _shown(goal: Goal) -> str:
    naming = f"-- after `rename_i {' '.join(goal.names)}`\n" if goal.names else ""
    return fenced(naming + goal.text, "text")


class RunLean(LeanAction):
    """Runs any Lean commands with all that is above the theorem in scope. It shows every message
    by line and column, and the goal at each `sorry`. Nothing is kept or written."""

    code: str = Field(min_length=1, max_length=_LONGEST_CODE)

    def run(self, context: ToolContext) -> str:
        lean, site, code = context.lean, context.site, self.code.replace("\r\n", "\n")
        prepare_for(context, code)
        asked = site.target.command, code, _SCRATCH_SECONDS, site.draft
        found = lean.scratch(*asked)
        if context.is_confined and any(note.kind == "skipped" for note in found.notes):
            try:
                found = lean.scratch(*asked, may_act=True)
            finally:
                lean.close()  # A worker that has run such code must never judge a proof.
        return _report(found)


def _report(found: Scratch) -> str:
    lines = [
        f"The file does not import {name}, and a draft cannot." for name in found.missing_imports
    ]
    notes = sorted(dict.fromkeys(found.notes), key=lambda note: (note.line, note.column))
    if notes:
        lines.append(fenced("\n".join(map(_line, notes)), "text"))
    return "\n".join(lines) or "Lean accepts it, with no message."


def _line(note: Note) -> str:
    text = _SKIPPED if note.kind == "skipped" else note.text
    return f"{note.line}:{note.column}: {note.kind}: {text}"

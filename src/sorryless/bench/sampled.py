"""Running provers on sampled problems, so that a module is elaborated once for all of its own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sorryless.bench.baselines import IN_SEQUENCE, attempt, filled_with
from sorryless.bench.confirmation import confirmed_in_time
from sorryless.bench.records import OURS
from sorryless.bench.sampling import Problem
from sorryless.commands.holes import HoleSearch
from sorryless.commands.run import run_in_memory
from sorryless.errors import EnvironmentFault, InputError
from sorryless.project.host import Host
from sorryless.project.selection import Wanted
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.results import Progress, RunResult, TargetResult
from sorryless.source.proposal import Proposal, edits_for
from sorryless.source.site import Site
from sorryless.source.syntax import SyntaxNode, has_kind
from sorryless.source.text import Splice, apply_splices
from sorryless.store.store import Event

Events = list[Event]
Outcome = tuple[str, list[TargetResult], Mapping[TargetResult, str]]
"""A prover, some of its results, and those that plain Lean confirms, with their texts."""


@dataclass(frozen=True)
class _Answer:
    """`copy` is the proved theorem under another name, to stand above the author's own."""

    prover: str
    result: TargetResult
    text: str = ""
    copy: Splice | None = None
    copy_name: str = ""


def targets_of(result: RunResult) -> list[TargetResult]:
    """A fault ends a benchmark, since the figures would otherwise hide it."""
    if faults := [problem for problem in result.problems if problem.exit_code]:
        raise (InputError if faults[0].exit_code == 2 else EnvironmentFault)(str(faults[0]))
    return list(result.targets)


def sampled_runs(
    frozen: Workspace, drawn: Mapping[Path, list[Problem]], provers: Sequence[str], events: Events
) -> Iterator[Outcome]:
    """Modules are worked on side by side, each on one core."""
    with frozen.threads() as threads:
        runs = [threads.submit(_module, frozen, own, provers, events) for own in drawn.values()]
        for run in as_completed(runs):
            yield from run.result()


def _module(
    frozen: Workspace, problems: list[Problem], provers: Sequence[str], events: Events
) -> list[Outcome]:
    path, settings = problems[0].path, frozen.settings.model_copy(update={"jobs": 1})
    answers: list[_Answer] = []
    with Host() as host:
        workspace = host.workspace(frozen.root, settings, frozen.listener).until(frozen.deadline)
        for number, problem in enumerate(problems):
            workspace.files.buffers[path] = problem.text.encode()
            answers += _answers(workspace, problem, number, provers, events)
        last = workspace.snapshot(path)
        own = {prover: [a for a in answers if a.prover == prover] for prover in provers}
        return [
            (prover, [a.result for a in found], _confirmed(workspace, path, last, found))
            for prover, found in own.items()
        ]


def _confirmed(
    workspace: Workspace, path: Path, last: Snapshot, answers: list[_Answer]
) -> dict[TargetResult, str]:
    """Each prover is checked alone, since a `try?` can break a proof of the author's below it."""
    copies = {a: replace(a.result, name=a.copy_name) for a in answers if a.copy}
    start = last.document.header.stop
    splices = [Splice(start, start, IN_SEQUENCE.encode()), *(a.copy for a in answers if a.copy)]
    stop = max(splice.stop for splice in splices)
    workspace.files.buffers[path] = apply_splices(last.source.lean[:stop], splices)
    borne_out = confirmed_in_time(workspace, [*copies.values()])
    return {answer.result: answer.text for answer, copy in copies.items() if copy in borne_out}


def _answers(
    workspace: Workspace, problem: Problem, number: int, provers: Sequence[str], events: Events
) -> Iterator[_Answer]:
    snapshot = workspace.snapshot(problem.path)
    *_, target = snapshot.declarations.values()
    site = Site(snapshot.source, target)
    for prover in provers:
        workspace.listener(Progress(f"{prover} on {problem.name}"))
        if prover == OURS:
            result, proposal = _searched(workspace, problem, events)
        else:
            question = partial(attempt, workspace, snapshot, target, prover)
            result, proposal = (
                workspace.ask(question, snapshot.document),
                filled_with(target, prover),
            )
        if proposal is None or result.status not in ("proved", "conditional"):
            yield _Answer(prover, result)
        else:
            syntax = workspace.ask(site.syntax, snapshot.document)
            yield _copied(_Answer(prover, result), site, syntax, proposal, f"_copy_{number}")


def _searched(
    workspace: Workspace, problem: Problem, events: Events
) -> tuple[TargetResult, Proposal | None]:
    with run_in_memory(workspace, problem.path) as run:
        search = HoleSearch(run, Wanted())
        with search.with_models():
            search.read()
            *_, result = targets_of(search.search(None))
        events += run.store.events()
    proof = search.pending.targets[-1].proof
    return result, proof.proposal if proof else None


def _copied(
    answer: _Answer, site: Site, syntax: SyntaxNode, proposal: Proposal, suffix: str
) -> _Answer:
    """A copy has no attribute, so that the author's proofs below it mean what they did."""
    source, target = site.source, site.target
    start = target.span.start if target.lemma_position is None else target.lemma_position
    edits = [source.splice_for(edit) for edit in edits_for(source, target, proposal)]
    head = [node for node in syntax.walk() if target.body and node.span.stop <= target.body.start]
    renaming = [node.replaced_by("") for node in head if has_kind(node, "attributes")]
    if name := next((node.first for node in head if has_kind(node, "declId")), None):
        renaming.append(name.replaced_by(_renamed(name.text, suffix)))
    else:
        keyword = next(node for node in head if not node.kind and node.text == "instance")
        renaming.append(keyword.replaced_by(f"instance _root_.{_renamed(target.label, suffix)}"))
    copy = apply_splices(source.lean, edits + renaming)[start:].decode()
    own = "|".join(re.escape(helper.name.rpartition(".")[2]) for helper in proposal.helpers)
    if own:
        copy = re.sub(rf"(?<![\w'.])({own})(?![\w'?!])", rf"\1{suffix}", copy)
    return replace(
        answer,
        text=apply_splices(source.lean, edits)[start:].decode(),
        copy=Splice(start, start, f"{copy}\n".encode()),
        copy_name=_renamed(target.label, suffix),
    )


def _renamed(name: str, suffix: str) -> str:
    return f"{name[:-1]}{suffix}»" if name.endswith("»") else name + suffix

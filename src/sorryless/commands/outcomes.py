"""The answer for each target, from the plan graph and from what the audit found."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import compress

from sorryless.edits.commit import Audited
from sorryless.edits.pending import PendingEdits
from sorryless.edits.targets import Target
from sorryless.errors import first_line
from sorryless.lean.wire import Declaration
from sorryless.results import HoleResult, RunResult, Status, TargetResult
from sorryless.schedule.record import FILLED
from sorryless.source.places import Moves, renumbered
from sorryless.store.graph import Graph
from sorryless.store.nodes import State
from sorryless.store.views import missing_lemmas

NOT_REPEATED = "searched before with this budget, and not repeated; raise --theorem-time to go on"
CHANGED = "it was disproved, but it or a definition beneath it has been edited since"
NOT_FINISHED = "the run ended before its search did"
BY_SAT = (
    "`bv_decide` may close it, at the price of an axiom; it is tried with "
    "`import Std.Tactic.BVDecide` and `--allow-axiom '*._native.bv_decide.*'`"
)
_FIXED_WIDTH = re.compile(r"\b(BitVec \d|U?Int(8|16|32|64)\b)")
_LINE = re.compile(r"(?:(?<=hole on line )|(?<=error on line )|(?<=fails on line ))[0-9]+")
NOT_AUDITED = "a proof was found and written, but the run could not audit it"


def in_file_order(pending: PendingEdits) -> list[Target]:
    order = {file: index for index, file in enumerate(pending.files.values())}
    targets = (target for target in pending.targets if not target.is_gone)
    return sorted(targets, key=lambda target: (order[target.file], target.declaration.line))


def target_results(
    pending: PendingEdits, graph: Graph, audited: Audited | None, changed: Collection[str]
) -> list[TargetResult]:
    """With no audit, as in a dry run, `proved` means judged only."""
    results = {target: _result(graph, target, audited) for target in in_file_order(pending)}
    return [
        replace(result, notes=(*result.notes, CHANGED))
        if target.node_id in changed and result.status == "open"
        else result
        for target, result in results.items()
    ]


def in_place(result: RunResult, pending: PendingEdits) -> RunResult:
    """With each place as it is in its file, now that the proofs are written."""
    moves = {file.name: file.moves() for file in pending.files.values() if not file.is_lost}
    targets = (_moved(t, moves[t.file]) if t.file in moves else t for t in result.targets)
    problems = (
        replace(p, line=moves[p.file].line(p.line)) if p.line and p.file in moves else p
        for p in result.problems
    )
    return replace(result, targets=tuple(targets), problems=tuple(problems))


def _moved(result: TargetResult, moves: Moves) -> TargetResult:
    line = moves.line(result.line)
    places = [moves.place(hole.line, hole.column - 1) for hole in result.holes]
    holes = (
        replace(h, line=at[0], column=at[1] + 1) for h, at in zip(result.holes, places, strict=True)
    )
    notes = (_LINE.sub(lambda found: str(moves.line(int(found[0]))), note) for note in result.notes)
    name = f"example@{line}" if result.name == f"example@{result.line}" else result.name
    return replace(result, name=name, line=line, holes=tuple(holes), notes=tuple(notes))


def as_audited(result: TargetResult, target: Target, found: Declaration) -> TargetResult:
    """For a proof that stays written."""
    helpers = target.proof.proposal.helpers if target.proof else ()
    result = replace(result, changed=True, helpers=tuple(lemma.name for lemma in helpers))
    waits_on = [other.name for other in found.support.waits_on]
    return _complete(result, found.support.axioms, waits_on, result.notes)


def _result(graph: Graph, target: Target, audited: Audited | None) -> TargetResult:
    result = listed(target)
    node = graph.nodes.get(target.node_id)
    if node is None or not (result.status == "open" or target.can_be_searched):
        return result
    result = replace(result, tested=node.tested)
    if target.proof and target.proof.proposal.is_partial:
        return _in_part(_without_proof(result, graph, target), target, audited)
    notes = (*node.notes, node.doubt_question) if node.doubt_question else node.notes
    if target.proof and target.is_written:
        warnings = dict.fromkeys(map(first_line, target.proof.verdict.new_warnings))
        notes += tuple(f"Lean now warns: {warning}" for warning in warnings)
        helpers = tuple(lemma.name for lemma in target.proof.proposal.helpers)
        result = replace(result, helpers=helpers)
    if audited and target in audited:
        return as_audited(replace(result, notes=notes), target, audited[target])
    if target.proof is None:
        return _without_proof(result, graph, target)
    waits_on = [
        graph.nodes[other].name if other in graph.nodes else other.removeprefix("?")
        for other in graph.open_among(node.waits_on)
    ]
    if not node.has_proof:  # A sketch that was kept.
        waits_on = [other.name for other in target.proof.verdict.waits_on]
    if waits_on and not target.is_written:
        return _complete(result, target.proof.verdict.axioms, waits_on, (*notes, "not written"))
    if audited is None and target.is_written and not target.file.is_lost:
        return _complete(result, target.proof.verdict.axioms, waits_on, notes)
    fate = NOT_AUDITED if target.is_written else "a proof was found and not written"
    return replace(result, notes=(*result.notes, fate))


def _in_part(result: TargetResult, target: Target, audited: Audited | None) -> TargetResult:
    """Its status is what it was, and its holes say which of them are filled."""
    assert target.proof is not None
    if not target.is_written:
        return result
    helpers = tuple(lemma.name for lemma in target.proof.proposal.helpers)
    found = audited.get(target) if audited else None
    waits_on = found.support.waits_on if found else target.proof.verdict.waits_on
    notes = result.notes if found or audited is None else (*result.notes, NOT_AUDITED)
    names = tuple(sorted(other.name for other in waits_on))
    return replace(result, helpers=helpers, waits_on=names, notes=notes)


def _holes(target: Target) -> Iterator[HoleResult]:
    fills = {} if target.proof and target.proof.proposal.is_sketch else target.fills()
    picked = set(compress(target.declaration.holes, target.selected or ()))
    for hole in target.declaration.holes:
        goal, proof = "\n\n".join(dict.fromkeys(hole.goals)), fills.get(hole)
        yield HoleResult(hole.line, hole.column + 1, goal, proof is not None, proof, hole in picked)


def listed(target: Target) -> TargetResult:
    declaration = target.declaration
    status, notes = _before_search(declaration)
    return TargetResult(
        name=declaration.label,
        file=target.file.name,
        line=declaration.line,
        status=status,
        seconds=round(target.seconds, 2),
        notes=tuple(notes),
        changed=target.is_written,
        holes=tuple(_holes(target)),
    )


def _without_proof(result: TargetResult, graph: Graph, target: Target) -> TargetResult:
    node = graph.nodes[target.node_id]
    if node.disproof and not target.file.is_lost:
        return replace(
            result,
            status="disproved",
            counterexample=node.disproof.counterexample,
            notes=(*result.notes, *node.disproof.remarks),
            certificate=node.certificate,
        )
    notes = [
        *result.notes,
        *node.notes,
        target.lost_proof or node.lost_proof,
        renumbered(node.suspicion, node.hole_lines, [hole.line for hole in result.holes]),
        node.doubt_question,
    ]
    if node.reason == FILLED:
        return replace(result, notes=tuple(filter(None, notes)))
    if node.is_held:
        notes.append(node.reason)
    elif node.state is State.PARKED and node.attempts and not target.seconds:
        notes.append(NOT_REPEATED)
    elif not any(notes):
        notes.append(node.reason if node.state is State.PARKED else NOT_FINISHED)
    if not node.suspicion and any(_FIXED_WIDTH.search(hole.goal) for hole in result.holes):
        notes.append(BY_SAT)
    if node.question or node.doubt:
        notes.append(f"to help, run `sorryless answer {node.name} TEXT`")
    return replace(
        result,
        notes=tuple(filter(None, notes)),
        stuck_on=node.stuck_on,
        sketch=node.headway.text if node.headway else None,
        stuck_goals=node.headway.goals if node.headway else (),
        missing_lemmas=missing_lemmas(graph, node),
    )


def _complete(
    result: TargetResult, axioms: tuple[str, ...], waits_on: list[str], notes: tuple[str, ...]
) -> TargetResult:
    return replace(
        result,
        status="conditional" if waits_on else "proved",
        axioms=tuple(sorted(axioms)),
        waits_on=tuple(sorted(waits_on)),
        notes=notes,
    )


def _before_search(declaration: Declaration) -> tuple[Status, list[str]]:
    if declaration.errors:
        error = declaration.errors[0]
        kind = "error" if declaration.parses else "syntax error"
        return "error", [f"{kind} on line {error.line}: {first_line(error.text)}"]
    if data := [hole for hole in declaration.holes if not hole.is_proof]:
        return "skipped", [f"the hole on line {data[0].line} is data, not a proof"]
    if not declaration.holes or not all(hole.is_one_token for hole in declaration.holes):
        return "open", ["its hole is left by a tactic such as `stop`; write `sorry` there"]
    return "open", []

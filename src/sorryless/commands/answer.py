"""`answer`: a hint is left for the live run or the next, and tried at once."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from sorryless.commands.host import keep_warm, open_workspace
from sorryless.commands.status import node_id_of, store_around
from sorryless.errors import InputError, SorrylessError, first_line
from sorryless.execute.inside import Allowance, JobSession
from sorryless.execute.job import Job
from sorryless.execute.process import Execution
from sorryless.lean.document import Focus
from sorryless.options import Basics, PathLike, with_keywords
from sorryless.project.host import Host
from sorryless.project.workspace import Workspace
from sorryless.prover.hints import after_hint, as_fills
from sorryless.prover.strategies import automation
from sorryless.results import HintResult, Progress
from sorryless.source.site import Site
from sorryless.source.text import SourceText, read_bytes
from sorryless.store.ledger import Claim
from sorryless.store.nodes import Node

_MOST_SECONDS = 6.0


@with_keywords
def answer(name: str, text: str, path: PathLike = ".", **options: Unpack[Basics]) -> HintResult:
    """Leaves tactics, or names of lemmas, for the live run or the next to try on a theorem.

    They are tried here too, briefly and with nothing written.
    """
    if not text.strip():
        raise InputError("the answer is empty")
    text = text.encode(errors="replace").decode()
    with store_around(path) as store:
        node = store.graph.nodes[node_id_of(store, name)]
        if node.has_proof or node.disproof:
            raise InputError(f"{node.name} is {node.status} already")
        assert store.database.folder is not None
        root, is_live = store.database.folder.parent, store.ledger.rival(Claim()) is not None
        source = _source_or_none(root / node.file)  # A live run may write the proof at once.
        store.ledger.send("answer", node.id, text)
    try:
        # A build would replace the imports of the live run's workers.
        with (
            Host(builds=False) if is_live else nullcontext() as own,
            keep_warm(own),
            open_workspace(root, options) as workspace,
        ):
            return _checked(workspace, node, source, text)
    except SorrylessError as error:
        return HintResult(node.name, "unchecked", str(error))


def _source_or_none(path: Path) -> SourceText | None:
    try:
        return SourceText(read_bytes(path))
    except InputError:
        return None


def _checked(workspace: Workspace, node: Node, source: SourceText | None, hint: str) -> HintResult:
    path = workspace.root / node.file
    source = source or workspace.files.read(path)
    workspace.listener(Progress(f"Trying the answer on {node.name}"))
    start = source.offset_at(node.line, 0)
    snapshot = workspace.snapshot(path, source, Focus(start, start))
    target = snapshot.declarations.get(node.id.removeprefix(f"{node.file}:"))
    if not (target and target.holes):
        return HintResult(node.name, "unchecked", "it has no hole now")
    seconds = min(workspace.settings.theorem_time, _MOST_SECONDS)
    job = Job.alone(Site(source, target), workspace.judge, seconds)
    task = partial(_tried, replace(job, hint=hint, holes=target.holes))
    allowance = Allowance.on(target, seconds, for_text=job.judge.timeout)
    run = Execution(workspace, snapshot.document, task, allowance).wait()
    return run.value or HintResult(node.name, "unchecked", run.overrun or run.bug)


def _tried(job: Job, session: JobSession) -> Iterator[HintResult]:
    context, site, hint = session.context(job), job.site, job.hint or ""
    name, proposals = site.target.label, [job.widened(as_fills(context, hint))]
    if (verdict := job.judge.decide(session, site, proposals[0])).kind == "rejected":
        yield HintResult(name, "fails", first_line(verdict.reason))
        found = after_hint(context, hint)
        if found and found.left:
            is_same = set(found.left) == {goal for h in site.target.holes for goal in h.goals}
            further = HintResult(name, "helps", None, site.proof(found.proposal), found.left)
            yield HintResult(name, "fails", "it changes no goal") if is_same else further
            return
        proposals = [*map(job.widened, [found.proposal] if found else automation(context))]
    for proposal in proposals:
        if job.judge.decide(session, site, proposal).kind != "rejected":
            yield HintResult(name, "proves", proof=site.proof(proposal))
            return

"""The tools that work at a theorem, at a lemma that was stated for one, or at a place in a file."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from sorryless.commands.check import commit_one
from sorryless.commands.holes import HoleSearch
from sorryless.commands.run import run_in_memory
from sorryless.commands.tools import texts
from sorryless.commands.tools.arguments import RunSearch
from sorryless.commands.tools.files import ServedFiles
from sorryless.commands.tools.pad import Pad, StatedLemma
from sorryless.edits.targets import Judged
from sorryless.errors import InputError
from sorryless.execute.job import Job
from sorryless.execute.run import run_job
from sorryless.execute.tool_session import ToolSession
from sorryless.lean.document import Draft
from sorryless.lean.session import Session
from sorryless.llm.assignment import Failure
from sorryless.llm.prompting import fenced
from sorryless.project.places import Place
from sorryless.project.selection import Wanted
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.prover.model.action import Action, perform
from sorryless.prover.model.actions import CheckProof, ProveSubgoal, StateLemmas, Submit, accepted
from sorryless.prover.model.workbench import GoalState
from sorryless.prover.strategies import automation
from sorryless.source.proposal import Proposal
from sorryless.source.site import Site
from sorryless.source.text import SourceText
from sorryless.source.writer import require_writable
from sorryless.store.store import Store

_LEMMA_SECONDS = 10


@dataclass(frozen=True)
class _Subject:
    """A declaration, or one of the lemmas on its pad."""

    workspace: Workspace
    snapshot: Snapshot
    key: str
    pad: Pad
    lemma: StatedLemma | None

    @property
    def site(self) -> Site:
        return Site(self.snapshot.source, self.snapshot.declarations[self.key])

    @property
    def job(self) -> Job:
        job = Job.alone(self.site, self.workspace.judge, self.workspace.settings.theorem_time)
        return replace(job, lemmas=self.pad.statements_up_to(self.lemma))

    def keep(self, proof: Proposal, text: str) -> None:
        if self.lemma:
            self.lemma.keep(proof, text)
        else:
            self.pad.proof = proof


class TheoremWork:
    """It keeps a pad for each theorem, and the goals that have been shown. Not thread-safe."""

    def __init__(self, store: Store, files: ServedFiles) -> None:
        self._store = store
        self._files = files
        self._pads: dict[tuple[Path, str], Pad] = {}
        self._states: dict[str, GoalState] = {}

    def perform(self, kind: type[Action], workspace: Workspace, arguments: Any) -> str:
        at = self._subject(workspace, arguments.theorem, arguments.file)
        action = kind.model_validate(arguments.model_dump())
        if isinstance(action, ProveSubgoal) and (lemma := at.pad.named(action.statement.strip())):
            return self._search_lemma(replace(at, lemma=lemma), _LEMMA_SECONDS)
        answer, bench = self._performed(at, action)
        if bench.result.proof:
            at.keep(bench.result.proof[0], bench.result.text)
        for split in bench.result.splits:
            stated = at.pad.split(at.lemma, split)
            for lemma, proof in zip(stated, split.sketch.proofs, strict=False):
                if proof:
                    self._run(replace(at, lemma=lemma), given=(proof,))
        return (
            f"{answer}\n{at.pad.standing()}"
            if bench.result.proof or bench.result.splits
            else answer
        )

    def submit(self, workspace: Workspace, arguments: Any) -> str:
        at = self._subject(workspace, arguments.theorem, arguments.file)
        if at.lemma:
            raise InputError(
                f"use check_proof for a lemma; it is written with {at.site.target.label}"
            )
        if arguments.proof.strip() or arguments.fills or at.pad.proof is None:
            answer, bench = self._performed(at, Submit.model_validate(arguments.model_dump()))
            result = bench.result
        elif (proposal := at.pad.assembled()) is None:
            return Failure(at.pad.standing())
        else:
            result = run_job(workspace, at.snapshot.document, replace(at.job, given=(proposal,)))
            answer = accepted(result.proof[1]) if result.proof else f"Rejected: {result.error}"
        if result.proof is None:
            return answer
        require_writable(path := at.snapshot.document.path)
        judged = Judged(*result.proof, at.snapshot, at.site.body())
        workspace = workspace.with_settings(audit_scope=arguments.audit)
        if (written := commit_one(workspace, self._store, at.key, judged)).kind == "rejected":
            return Failure(f"Not written: {written.reason}")
        del self._pads[path, at.key]
        done = "written and audited" if arguments.audit == "file" else "written, built and audited"
        return "\n".join([answer, f"It is {done}.", *result.notes])

    def draft(self, kind: type[Action], workspace: Workspace, arguments: Any) -> str:
        """In a lemma's scope, the lemmas before it are there too."""
        if arguments.theorem:
            at = self._subject(workspace, arguments.theorem, arguments.file)
            snapshot, job = at.snapshot, at.job
        else:
            if not (paths := self._files.named(arguments.file)) or not arguments.file:
                raise InputError(
                    f"`file` must be a .lean file that is served, not {arguments.file!r}"
                )
            snapshot = workspace.snapshot(paths[0])
            source = snapshot.source
            offset = (
                Place(arguments.line).bytes_in(source)[0]
                if arguments.line
                else len(source.lean) + 1
            )
            site = workspace.ask(partial(_stand_in, source, offset), snapshot.document)
            job = Job.alone(site, workspace.judge, workspace.settings.theorem_time)
        bench = ToolSession(workspace, self._store, snapshot.document, job)
        return perform(bench, kind.model_validate(arguments.model_dump()))

    def search(self, workspace: Workspace, asked: RunSearch) -> str:
        at = self._subject(workspace, asked.theorem, asked.file)
        if at.lemma:
            return self._search_lemma(at, asked.seconds)
        path, space = at.snapshot.document.path, workspace.with_settings(theorem_time=asked.seconds)
        with run_in_memory(space, path) as run:
            search = HoleSearch(run, Wanted(only=lambda _, key, __: key == at.key))
            search.add(at.snapshot)
            results = search.search(None).targets
        workspace.deadline.check()
        if not results:
            raise InputError(f"{at.site.target.label} has no hole")
        if (proof := search.pending.targets[0].proof) is None:
            return "\n".join(texts.unproved(results[0]))
        at.pad.proof = proof.proposal
        shown = "\n\n".join(
            [*(h.text for h in proof.proposal.helpers), at.site.filled(proof.proposal)]
        )
        return f"{accepted(proof.verdict)}\n{fenced(shown)}\n{at.pad.standing()}"

    def _subject(self, workspace: Workspace, theorem: str, file: str) -> _Subject:
        for (path, key), pad in reversed(self._pads.items()):
            if (lemma := pad.named(theorem)) and path in self._files.named(file):
                for snapshot in self._files.snapshots(workspace, [path]):
                    if key in snapshot.declarations and snapshot.declarations[key].holes:
                        return _Subject(workspace, snapshot, key, pad, lemma)
        snapshot, key = self._files.find(workspace, theorem, file)
        source = Site(snapshot.source, snapshot.declarations[key]).own_text()
        pad = self._pads.setdefault((snapshot.document.path, key), Pad(source))
        if pad.source != source:
            pad.source, pad.proof = source, None
        return _Subject(workspace, snapshot, key, pad, None)

    def _performed(self, at: _Subject, action: Action) -> tuple[str, ToolSession]:
        target = at.site.target
        if isinstance(action, CheckProof | StateLemmas) and not target.holes:
            raise InputError(f"{target.label} has no hole")
        if isinstance(action, CheckProof) and at.lemma is None:
            action = _with_lemmas(action, at.pad)
        node = f"{at.workspace.name(at.snapshot.document.path)}:{target.label}"
        bench = ToolSession(at.workspace, self._store, at.snapshot.document, at.job, node)
        bench.states, bench.spare_helpers = self._states, at.pad.spare_helpers
        return perform(bench, action), bench

    def _search_lemma(self, at: _Subject, seconds: float) -> str:
        if text := self._run(at, strategy=automation, seconds=seconds, most_seconds=seconds):
            return f"Proved.\n{fenced(text)}\n{at.pad.standing()}"
        return "Search finds no proof."

    def _run(self, at: _Subject, **changes: Any) -> str | None:
        """A job on a lemma. It gives the lemma's text if that is proved."""
        result = run_job(at.workspace, at.snapshot.document, replace(at.job, **changes))
        if result.proof:
            at.keep(result.proof[0], result.text)
        return result.text if result.proof else None


def _with_lemmas(action: CheckProof, pad: Pad) -> CheckProof:
    """With the proved lemmas that it names and does not state itself."""
    text = "\n".join([action.helpers, action.proof, *action.fills])
    parts = (part.text for lemma in pad.used_by(text) for part in lemma.proved)
    return action.model_copy(update={"helpers": "\n\n".join([*parts, action.helpers]).strip()})


def _stand_in(source: SourceText, offset: int, lean: Session) -> Site:
    """A theorem in a draft, in the place of the command there."""
    command, start = lean.command_at(offset)
    text = SourceText(source.lean[:start] + b"\nexample : True := trivial\n")
    draft = Draft(command, text.text)
    return Site(text, lean.survey(draft)[-1], draft)

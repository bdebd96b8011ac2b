"""`formalize`: a model writes statements for a text, and each is audited and probed."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sorryless.errors import InputError
from sorryless.execute.job import Job
from sorryless.execute.tool_session import JobBench
from sorryless.judge.verdict import Judge
from sorryless.lean.lake import state_folder
from sorryless.lean.wire import Declaration
from sorryless.llm.assignment import Caller, CutShort
from sorryless.llm.caps import CapReached
from sorryless.llm.roles import Assistants, Role
from sorryless.premises.select import AllowedPremises
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.prover import vacuity
from sorryless.prover.model.formalizer import Formalizer
from sorryless.prover.model.task import task_of
from sorryless.prover.search.notebook import Notebook
from sorryless.results import Problem, Progress
from sorryless.schedule.model_job import Consulting
from sorryless.source.text import SourceText
from sorryless.source.writer import create
from sorryless.store.store import Store

Standing = Literal["stated", "false", "vacuous", "suspect", "unaudited"]

_PLACE_HOLDER = "example : True := sorry\n"


@dataclass(frozen=True)
class Formalized:
    """One declaration. `suspect` and `unaudited` are about a model's opinion, never a verdict."""

    name: str
    line: int
    status: Standing
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class FormalizeResult:
    """`file` is None if nothing was written, and `problems` then says why."""

    file: str | None
    declarations: tuple[Formalized, ...] = ()
    problems: tuple[Problem, ...] = ()
    cost_usd: float | None = None
    calls: int = 0
    tokens: int = 0

    @property
    def exit_code(self) -> int:
        return int(self.file is None or any(d.status != "stated" for d in self.declarations))


class Formalizing:
    def __init__(self, workspace: Workspace, store: Store, assistants: Assistants) -> None:
        self._workspace = workspace
        self._store = store
        self._assistant = assistants.by_role[Role.PROVER]
        self._consulting = Consulting(workspace, store, assistants)
        self._caller = Caller("", workspace.deadline)

    def write(self, text: str, imports: list[str], out: Path) -> str | None:
        """Returns why nothing was written, if nothing was."""
        workspace = self._workspace
        # With `autoImplicit`, a misspelt name would become a variable, and the claim another.
        header = "".join(f"import {name}\n" for name in imports)
        header = f"{header}\nset_option autoImplicit false\n\n".lstrip()
        with tempfile.TemporaryDirectory(dir=state_folder(workspace.root)) as folder:
            (scratch := Path(folder, out.name)).write_text(header + _PLACE_HOLDER, "utf-8")
            snapshot = workspace.snapshot(scratch, SourceText(scratch.read_bytes()))
            (place,) = snapshot.declarations.values()
            formalizer = Formalizer(self._bench(snapshot, place), text)
            workspace.listener(Progress("Asking the model"))
            try:
                formalizer.write(self._assistant, header, workspace.settings.turns, self._caller)
            except (CapReached, CutShort) as error:
                return str(error)
        if formalizer.text is None:
            return f"no version elaborated; the last fault was: {formalizer.last_fault}"
        try:
            create(out, f"{header}{formalizer.text}\n".encode())
        except FileExistsError:
            raise InputError(f"{out} has appeared meanwhile, and is left as it is") from None
        return None

    def examine(self, out: Path) -> tuple[Formalized, ...]:
        snapshot = self._workspace.snapshot(out, SourceText(out.read_bytes()))
        return tuple(self._examined(snapshot, d) for d in snapshot.declarations.values())

    def _examined(self, snapshot: Snapshot, declaration: Declaration) -> Formalized:
        self._workspace.listener(Progress(f"Auditing {declaration.label}"))
        found: dict[Standing, str | None] = {}
        with self._bench(snapshot, declaration).working() as context:
            if declaration.is_theorem:
                found["false"] = context.falsify(context.site)
                found["vacuous"] = vacuity.NOTE if vacuity.is_vacuous(context) else None
            task = task_of(context)
        doubt = self._consulting.audit(task, self._caller)
        found["suspect"] = (
            doubt and f"a reviewing model doubts that it says what it should: {doubt}"
        )
        if doubt is None and self._workspace.settings.audit:
            found["unaudited"] = "the reviewing model gave no answer about it"
        status: Standing = next((status for status, note in found.items() if note), "stated")
        notes = tuple(filter(None, found.values()))
        return Formalized(declaration.label, declaration.line, status, notes)

    def _bench(self, snapshot: Snapshot, target: Declaration) -> JobBench:
        settings = self._workspace.settings
        footing = AllowedPremises(False, frozenset(), frozenset(), settings.allow_axiom)
        job = Job(snapshot, target, footing, Notebook(), seconds=settings.theorem_time)
        judge = Judge(settings.allow_axiom, settings.timeout)
        return JobBench(self._workspace, self._store, judge, job, self._workspace.deadline)

"""`formalize`: a model writes statements for a text, and each is audited and probed."""

import re
from pathlib import Path
from typing import Unpack

from sorryless.commands.host import open_workspace
from sorryless.commands.review import bench_at, review
from sorryless.edits.watch import SourceWatch
from sorryless.errors import InputError
from sorryless.lean.lake import lake_root_of
from sorryless.lean.wire import Declaration
from sorryless.llm.assignment import Caller, CutShort
from sorryless.llm.caps import CapReached
from sorryless.llm.roles import Assistants, Role, roles
from sorryless.options import Models, Names, PathLike, as_names, with_keywords
from sorryless.project.snapshot import Snapshot
from sorryless.project.workspace import Workspace
from sorryless.prover.model.formalizer import formalized
from sorryless.results import Formalized, FormalizeResult, Problem, Progress
from sorryless.schedule.model_job import ModelJobs
from sorryless.settings import read_text
from sorryless.source.text import SourceText
from sorryless.source.writer import create
from sorryless.store.store import Store

_LONGEST_TEXT = 100_000
_PLACE_HOLDER = "example : True := sorry\n"


@with_keywords
def formalize(
    source: PathLike, out: PathLike | None = None, *, imports: Names = (), **options: Unpack[Models]
) -> FormalizeResult:
    """Writes definitions and statements for a text, Markdown or TeX file into a new Lean file.

    `out` is by default beside `source`. The project around it gives the imports and settings.
    """
    text, modules = _text(Path(source)), as_names(imports)
    path = Path(out or Path(source).with_suffix(".lean")).resolve()
    if path.suffix != ".lean" or path.exists():
        raise InputError(f"{path}: expected a .lean file that does not exist yet; give --out")
    if bad := [name for name in modules if not re.fullmatch(r"[\w.'«» -]+", name)]:
        raise InputError(f"--import {bad[0]!r}: not the name of a module")
    root = lake_root_of(path) or next(folder for folder in path.parents if folder.is_dir())
    with open_workspace(root, options) as workspace, Store(None) as store:
        if not (names := roles(workspace.settings, agent_does_all=True)):
            raise InputError("formalize needs a model; name one with --model")
        with Assistants(names, workspace.settings, store, workspace.host.confined) as assistants:
            is_unconfined = assistants.has_agent and not workspace.host.sandbox
            watch = SourceWatch(root, ()) if is_unconfined else None
            workspace.host.warn_if_unconfined(workspace.listener)
            new_file = _NewFile(workspace, store, assistants, path)
            try:
                failure = new_file.write(text, modules)
                if watch and not failure:
                    watch.expect(path, path.read_bytes())
                declarations = () if failure else new_file.examine()
            finally:
                problems = watch.changes() if watch else []
        spent = store.account.total()
    problems += [Problem(str(source), failure, exit_code=1)] if failure else []
    file = None if failure else str(path)
    return FormalizeResult(
        file, declarations, tuple(problems), spent.cost, spent.calls, spent.tokens
    )


def _text(path: Path) -> str:
    text = read_text(path, is_needed=True)
    if not text.strip():
        raise InputError(f"{path}: it is empty")
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"{path}: longer than {_LONGEST_TEXT} characters; give it in parts")
    return text


class _NewFile:
    """The file that a model is to write, which is never one that is there already."""

    def __init__(
        self, workspace: Workspace, store: Store, assistants: Assistants, path: Path
    ) -> None:
        self._workspace = workspace
        self._store = store
        self._path = path
        self._assistant = assistants.by_role[Role.PROVER]
        self._models = ModelJobs(workspace, store, assistants)
        self._caller = Caller("", workspace.deadline)

    def write(self, text: str, imports: tuple[str, ...]) -> str | None:
        """Returns why nothing was written, if nothing was."""
        workspace, out = self._workspace, self._path
        # With `autoImplicit`, a misspelt name would become a variable, and the claim another.
        header = "".join(f"import {name}\n" for name in imports)
        header = f"{header}\nset_option autoImplicit false\n\n".lstrip()
        snapshot = workspace.snapshot(out, SourceText((header + _PLACE_HOLDER).encode()))
        (place,) = snapshot.declarations.values()
        bench, turns = bench_at(workspace, self._store, snapshot, place), workspace.settings.turns
        workspace.listener(Progress("Asking the model"))
        try:
            stated = formalized(bench, self._assistant, header, text, turns, self._caller)
        except (CapReached, CutShort) as error:
            return str(error)
        try:
            create(out, f"{header}{stated}\n".encode())
        except FileExistsError:
            raise InputError(f"{out} has appeared meanwhile, and is left as it is") from None
        return None

    def examine(self) -> tuple[Formalized, ...]:
        snapshot = self._workspace.snapshot(self._path)
        return tuple(self._examined(snapshot, d) for d in snapshot.declarations.values())

    def _examined(self, snapshot: Snapshot, target: Declaration) -> Formalized:
        workspace, bench = self._workspace, bench_at(self._workspace, self._store, snapshot, target)
        found = review(workspace, bench, target, self._models if workspace.settings.audit else None)
        return Formalized(target.label, target.line, found.status, found.notes)

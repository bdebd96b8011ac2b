"""`repair`: the work is done in a shadow, and the user's files get only what has passed there."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sorryless.commands.outcomes import unified_diff
from sorryless.commands.repair.rounds import Clinic
from sorryless.deadline import Deadline, Stopped
from sorryless.errors import InputError
from sorryless.lean.lake import PINS
from sorryless.lean.wire import Declaration
from sorryless.project.shadow import shadow_of
from sorryless.project.wanted import Wanted
from sorryless.project.workspace import Workspace
from sorryless.results import Problem, Progress, RunResult, TargetResult
from sorryless.source.proposal import Proposal
from sorryless.source.text import SourceText, Splice, read_bytes
from sorryless.source.writer import FileChanged, Writer, require_writable
from sorryless.store.account import Account
from sorryless.store.store import Store

_MOST_STARTS = 3


class Repairing:
    def __init__(self, workspace: Workspace, store: Store, others: Sequence[Account] = ()) -> None:
        """With a store that is only in memory, no file is written."""
        self.has_models = False
        self._workspace = workspace
        self._store = store
        self._others = others
        self._dry_run = store.database.folder is None
        self._problems: list[Problem] = []

    def repair(
        self, files: Sequence[Path], wanted: Wanted, holes: Wanted | None = None
    ) -> RunResult:
        """Mends the broken proofs in the files, and with `holes` fills those too."""
        workspace = self._workspace
        workspace.listener(Progress("Building the project"))
        try:
            built = set() if holes else workspace.build(files)
        except Stopped as stopped:
            return RunResult(stop=stopped.reason)
        if not (suspects := self._writable([path for path in files if path not in built])):
            return RunResult(problems=tuple(self._problems), diff="" if self._dry_run else None)
        names = set(map(workspace.name, suspects))
        return self._run(suspects, lambda file, d: file in names and wanted.is_named(d), holes)

    def unblock(self, files: Sequence[Path], holes: Wanted) -> RunResult:
        """Mends what stops the imports of these files from building, and fills their holes."""
        workspace, modules = self._workspace, self._workspace.project.modules
        imported = {m for path in files for m in workspace.imports.get(path, modules)}
        above = workspace.upstream(imported)
        names = set(map(workspace.name, self._writable(above - workspace.build(above))))
        result = self._run(self._writable(files), lambda file, _: file in names, holes)
        # Where a statement or data fails, the problem with the import says so already.
        targets = (t for t in result.targets if t.holes or t.status != "error")
        return replace(result, targets=tuple(targets))

    def _writable(self, paths: Collection[Path]) -> list[Path]:
        found = []
        for path in paths:
            try:
                SourceText(read_bytes(path))
                if not self._dry_run:
                    require_writable(path)
                found.append(path)
            except InputError as error:
                self._problems.append(Problem(self._workspace.name(path), str(error)))
        return found

    def _run(
        self, files: list[Path], is_wanted: Callable[[str, Declaration], bool], holes: Wanted | None
    ) -> RunResult:
        """After an edit of the user's it starts again, and tries the cures that it has first."""
        workspace, known = self._workspace, dict[tuple[str, str], Proposal]()
        watched = [*map(workspace.name, {*workspace.project.modules, *files}), *PINS]
        for _ in range(_MOST_STARTS):
            workspace.refresh()
            with shadow_of(workspace, files) as shadow:
                before = _contents(shadow.root, watched)
                copies = [shadow.root / workspace.name(path) for path in files]
                clinic = Clinic(shadow, self._store, self._others)
                clinic.repair(copies, is_wanted, known)
                if holes:
                    clinic.fill(copies, holes)
                result = clinic.close()
                after = _contents(shadow.root, watched)
            self.has_models |= clinic.has_models
            result = replace(result, problems=(*self._problems, *result.problems))
            names = sorted(n for n in before if n not in PINS and after[n] != before[n])
            if self._dry_run:
                diffs = (unified_diff(name, before[name], after[name]) for name in names)
                return replace(result, diff="".join(diffs))
            with suppress(FileChanged):
                if names and _contents(workspace.root, watched) != before:
                    raise FileChanged
                for name in names:
                    writer = Writer(workspace.root / name, SourceText(before[name]))
                    writer.write({name: [Splice(0, len(before[name]), after[name])]})
                return self._built(result, names)
            known |= {(p.file, p.key): p.cure for p in clinic.patients if p.cure}
        problem = Problem(".", "the sources keep changing, so no repair was written", exit_code=1)
        targets = tuple(_unwritten(target) for target in result.targets)
        return replace(result, targets=targets, problems=(*result.problems, problem))

    def _built(self, result: RunResult, names: list[str]) -> RunResult:
        workspace = self._workspace
        workspace.refresh(Deadline())
        paths = [workspace.root / name for name in names]
        built = workspace.build(workspace.upstream(p for p in paths if p in workspace.imports))
        blocked = {workspace.name(p) for p in paths if not workspace.imports.get(p, built) <= built}
        note = "it was checked on a copy, since an import still has a proof that fails"
        targets = (
            replace(t, notes=(*t.notes, note)) if t.changed and t.file in blocked else t
            for t in result.targets
        )
        return replace(result, targets=tuple(targets))


def _contents(root: Path, names: list[str]) -> dict[str, bytes]:
    return {name: (root / name).read_bytes() for name in names if (root / name).is_file()}


def _unwritten(target: TargetResult) -> TargetResult:
    if not target.changed:
        return target
    return TargetResult(target.name, target.file, target.line, "open", target.seconds)

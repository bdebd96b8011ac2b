"""The rest of the audit for proofs that were written under `--audit file`."""

from sorryless.edits.inspection import statements_of
from sorryless.edits.write_lock import WriteLock
from sorryless.judge.audit import harms_to_modules
from sorryless.project.workspace import Workspace
from sorryless.results import Problem, Progress
from sorryless.store.store import Store


def audit_unbuilt(workspace: Workspace, store: Store) -> list[Problem]:
    """Builds those files and their importers, and says which have come to harm.

    Nothing is taken back, since the user has had the text for a while and may be the cause.
    """
    if not (names := store.writes.unbuilt()):
        return []
    workspace.listener(Progress(f"Building what imports {', '.join(names)}"))
    written = {workspace.root / name for name in names} & workspace.project.modules.keys()
    importers = workspace.graph.importers(written)
    before = statements_of(workspace, importers)
    with WriteLock(workspace.root).held(workspace):
        built = workspace.build(written | {workspace.root / name for name in before})
    harms = harms_to_modules(before, statements_of(workspace, built & importers))
    since = f"since it was last built, `--audit file` has written to {', '.join(names)}"
    problems = [Problem(harm.file, f"{harm.text}; {since}", exit_code=0) for harm in harms]
    workspace.catch_up()
    store.writes.mark_built()
    return problems

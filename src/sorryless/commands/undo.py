"""`undo`: the edits of the last command that made any are taken back."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Unpack

from sorryless.commands.diffs import unified_diff
from sorryless.commands.host import open_workspace
from sorryless.commands.status import state_folder_around
from sorryless.edits.turn import turn
from sorryless.edits.undoing import Undoing, undoing
from sorryless.errors import InputError
from sorryless.options import Basics, PathLike, with_keywords
from sorryless.results import Problem, Undone, UndoResult
from sorryless.source.writer import FileChanged
from sorryless.store.ledger import Claim
from sorryless.store.store import Store
from sorryless.store.writes import Write


@with_keywords
def undo(path: PathLike = ".", *, dry_run: bool = False, **options: Unpack[Basics]) -> UndoResult:
    """Takes back what the last command wrote in the project around `path`.

    What the user has touched since stays. Each call goes one command further back.
    """
    if (folder := state_folder_around(path)) is None:
        return UndoResult()
    edits: list[Undone] = []
    problems, diffs = [], []
    with (
        open_workspace(folder.parent, options) as workspace,
        Store(folder) as store,
        turn(workspace, store, ()),
    ):
        store.ledger.require_no_rival(Claim())
        for number, write in store.writes.last_batch().items():
            try:
                found = undoing(workspace, write)
                old, new = found.writer.content, found.writer.content_with(found.kept)
                if not dry_run:
                    _carry_out(store, number, write, found)
            except (InputError, FileChanged) as error:
                problems.append(Problem(write.name, str(error) or "it was edited meanwhile"))
                if not (dry_run or (workspace.root / write.name).exists()):
                    store.writes.mark_undone(number)
            else:
                diffs.append(unified_diff(write.name, old, new))
                edits += _outcomes(write, found)
    result = UndoResult(tuple(edits), tuple(problems))
    return replace(result, diff="".join(diffs)) if dry_run else result


def _carry_out(store: Store, number: int, write: Write, found: Undoing) -> None:
    """The graph forgets the proofs, or the next run would write the same ones again."""
    if found.kept != found.writer.patches:
        found.writer.write(found.kept)
    with store.change() as graph:
        store.writes.mark_undone(number)
        for key in write.patches.keys() - found.reasons.keys():
            store.log("undo", node := f"{write.name}:{key}", "what was written is taken back")
            if node in graph.nodes:
                graph.remove(node)


def _outcomes(write: Write, found: Undoing) -> Iterator[Undone]:
    for key in write.patches:
        name = "example" if key.startswith("example ") else key
        yield Undone(name, write.name, key not in found.reasons, found.reasons.get(key))

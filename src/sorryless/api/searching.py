"""Looking for theorems."""

from pathlib import Path

from sorryless.api.opening import PathLike, open_workspace
from sorryless.commands.search import Match, search_files
from sorryless.errors import InputError
from sorryless.lean.lake import lake_root_of
from sorryless.project.selection import Selection, select
from sorryless.results import Listener


def search(
    query: str,
    path: PathLike | None = None,
    *,
    limit: int = 20,
    lean: PathLike | None = None,
    progress: Listener | None = None,
) -> list[Match]:
    """Theorems by words of their name or doc comment, or by a pattern such as `_ ++ [] = _`.

    The scope is a project, a folder or a file, with its imports. The default is the current
    project, and outside any project Lean's core library.
    """
    if not query.strip():
        raise InputError("the query is empty")
    if limit < 1:
        raise InputError(f"--limit must be at least 1, not {limit}")
    place = Path(path) if path is not None else lake_root_of(Path.cwd())
    matches: list[Match] = []
    for selection in (place and select([place])) or [Selection(Path.cwd(), ())]:
        with open_workspace(selection.root, progress, lean=lean) as workspace:
            matches += search_files(workspace, selection.files, query, limit)
    return list(dict.fromkeys(matches))[:limit]

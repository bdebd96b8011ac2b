"""The prover's tools, for an agent of the caller's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sorryless.api.opening import PathLike, ignore
from sorryless.commands.tools import Serving
from sorryless.lean.lake import lake_root_of
from sorryless.llm.assignment import Tool
from sorryless.results import Listener
from sorryless.settings import load_settings


@contextmanager
def tools(
    path: PathLike | None = None, *, lean: PathLike | None = None, progress: Listener | None = None
) -> Iterator[list[Tool]]:
    """The tools that `sorryless mcp` serves, on a project, folder or file. Lean starts on use."""
    place = Path(path) if path is not None else lake_root_of(Path.cwd()) or Path.cwd()
    with Serving(place, lambda root: load_settings(root, {"lean": lean}), progress or ignore) as s:
        yield s.tools()

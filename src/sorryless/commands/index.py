"""`index`: read the finished proofs of a project now, so that no run has to."""

from dataclasses import dataclass
from typing import Unpack

from sorryless.commands.host import open_workspace
from sorryless.options import Paths, Surveying, as_paths, with_keywords
from sorryless.project.learning import index_modules
from sorryless.project.selection import select
from sorryless.results import Progress


@dataclass(frozen=True)
class Indexed:
    """Of the `modules` that build, the files that had to be `read`, and the `steps` in those."""

    modules: int
    read: tuple[str, ...]
    steps: int


@with_keywords
def index(paths: Paths = (), **options: Unpack[Surveying]) -> Indexed:
    """Indexes the proof steps of these modules and of their imports. Unchanged ones are skipped."""
    modules, counts = 0, dict[str, int]()
    for selection in select(as_paths(paths)):
        with open_workspace(selection.root, options) as workspace:
            graph, project = workspace.graph, workspace.project
            chosen = project.modules.keys() & selection.files
            if len(chosen) > 1:
                chosen &= graph.in_use(project)
            workspace.listener(Progress("Building the project"))
            built = sorted(workspace.build(graph.upstream(chosen)))
            modules += len(built)
            counts |= {workspace.name(p): n for p, n in index_modules(workspace, built).items()}
    return Indexed(modules, tuple(sorted(counts)), sum(counts.values()))

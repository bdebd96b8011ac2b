"""The host: all that outlives a request."""

from pathlib import Path

from sorryless.deadline import Deadline
from sorryless.lean.lake import is_lake_root
from sorryless.lean.toolchain import find_toolchain
from sorryless.project.project_host import ProjectHost
from sorryless.project.workspace import Workspace
from sorryless.results import Listener, Progress, ignore
from sorryless.settings import Settings
from sorryless.system.interpreters import Interpreters

# Of the projects that were used before the latest request, this many keep their workers.
_MOST_WARM = 2


class Host:
    """Owns the files and the workers of each project, and the processes that jobs run in.

    A command makes a host and drops it. A server keeps its own, and so starts nothing twice.
    One thread at a time begins requests.
    """

    def __init__(self, *, builds: bool = True) -> None:
        """Without `builds` it leaves all building to others, such as an editor's Lake."""
        self._builds = builds
        self._interpreters = Interpreters()
        self._projects: dict[Path, tuple[object, ProjectHost]] = {}
        """Least recently used first, each with the choices that it was opened under."""

    def __enter__(self) -> "Host":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def workspace(
        self,
        root: Path,
        settings: Settings,
        listener: Listener | None = None,
        deadline: Deadline | None = None,
    ) -> Workspace:
        """Begins a request. It sees the project's files and buffers as they are now."""
        tell = listener or ignore
        # No build of a loose file can be spoilt, so it goes by a pin only where that can be met.
        is_lenient = settings.ignore_pin or not is_lake_root(root)
        toolchain = find_toolchain(settings.lean, root, ignores_pin=is_lenient)
        if toolchain.unmet and is_lake_root(root):
            text = f"warning: {toolchain.unmet}; going on with Lean {toolchain.version}"
            tell(Progress(f"{text}, and what it builds will be built again", is_news=True))
        choices = (
            toolchain,
            settings.confine,
            settings.jobs,
            settings.max_memory,
            settings.fetch_cache,
        )
        before, project = self._projects.pop(root, (None, None))
        if project is None or before != choices:
            old, project = (
                project,
                ProjectHost(
                    root,
                    toolchain,
                    settings,
                    self._interpreters,
                    lambda text: tell(Progress(text, is_news=True)),
                    builds=self._builds,
                ),
            )
            if old:
                old.pool.drain()
                project.files.buffers = old.files.buffers
        for _, other in list(self._projects.values())[:-_MOST_WARM]:
            other.pool.retire(lambda _: True)
        self._projects[root] = choices, project
        project.catch_up({})
        request = settings, tell, deadline or Deadline()
        return Workspace(project, project.files, project.setups, *request)

    def close(self) -> None:
        while self._projects:
            self._projects.popitem()[1][1].pool.drain()
        self._interpreters.close()

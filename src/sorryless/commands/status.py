"""Following and steering a run from outside it. None of this starts Lean."""

from pathlib import Path

from sorryless.errors import InputError
from sorryless.lean.lake import STATE_FOLDER, lake_root_of
from sorryless.options import PathLike
from sorryless.project.selection import the_one_called
from sorryless.store import database
from sorryless.store.ledger import JobRecord, JobState, is_descendant
from sorryless.store.store import Event, Store
from sorryless.store.views import GraphView, Overview, graph_view, overview


def status(path: PathLike = ".") -> Overview:
    """The live or the last run in the project around `path`, and the state of every node."""
    with store_around(path) as store:
        return overview(store)


def graph(path: PathLike = ".") -> GraphView:
    with store_around(path) as store:
        return graph_view(store.graph)


def log(
    path: PathLike = ".", *, theorem: str | None = None, limit: int | None = None
) -> list[Event]:
    """The journal, oldest first: all of it, or what concerns one theorem and its lemmas."""
    with store_around(path) as store:
        events = store.events()
        if theorem is not None:
            own = node_id_of(store, theorem)
            events = [event for event in events if f"{event.node}/".startswith(f"{own}/")]
    return events[-limit:] if limit else events


def jobs(path: PathLike = ".") -> list[JobRecord]:
    """The jobs of the live or the last run."""
    with store_around(path) as store:
        run = overview(store).run
        return [job for job in store.ledger.jobs() if run and job.run == run.id]


def stop_job(job: str, path: PathLike = ".") -> list[JobRecord]:
    """Asks the live run to stop a job with its descendants, and returns those that are running."""
    with store_around(path) as store:
        family = [other for other in store.ledger.jobs() if is_descendant(other.id, job)]
        if not family:
            raise InputError(f"there is no job {job}; `sorryless jobs` lists them")
        running = [other for other in family if other.state is JobState.RUNNING]
        for run in {other.run for other in running}:
            store.ledger.send("stop", job, str(run))
        return running


def node_id_of(store: Store, name: str) -> str:
    """Where two files have the name, `FILE:NAME` tells them apart."""
    targets = [node for node in store.graph.nodes.values() if node.owner is None]
    if any(node.id == name for node in targets):
        return name
    label = the_one_called(name, {node.name for node in targets})
    first, *others = (node.id for node in targets if node.name == label)
    if others:
        raise InputError(f"{name} could be {' or '.join([first, *others])}; give one of those")
    return first


def store_around(path: PathLike) -> Store:
    """Where no run has been made, an empty one that leaves nothing behind."""
    return Store(state_folder_around(path))


def state_folder_around(path: PathLike) -> Path | None:
    if not Path(path).exists():
        raise InputError(f"{path}: no such file or folder")
    place = Path(path).resolve()
    roots = [root] if (root := lake_root_of(place)) else [place, *place.parents]
    folders = (root / STATE_FOLDER for root in roots)
    return next((folder for folder in folders if (folder / database.FILE).exists()), None)

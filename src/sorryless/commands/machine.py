"""`setup` and `doctor`: getting a machine ready, and saying what is wrong with it."""

import os
from collections.abc import Iterator
from pathlib import Path

from sorryless.errors import InputError, SorrylessError
from sorryless.lean.build import ensure_worker, worker_path, wrong_answers
from sorryless.lean.lake import Project, lake_root_of
from sorryless.lean.session import Session
from sorryless.lean.toolchain import TESTED_VERSION, NoLean, Toolchain, find_toolchain, install_lean
from sorryless.lean.worker_process import WorkerProcess
from sorryless.options import PathLike
from sorryless.results import Finding, Listener, Progress, ignore
from sorryless.settings import Settings, cache_folder, load_settings
from sorryless.system import memory
from sorryless.system.sandbox import Unconfined, find_sandbox

_LEAST_FREE_BYTES = 2**30


def setup(*, lean: PathLike | None = None, progress: Listener | None = None) -> Path:
    """Installs Lean if none is found, builds the worker, and returns the toolchain's root."""

    def say(text: str) -> None:
        (progress or ignore)(Progress(text, is_news=True))

    project = lake_root_of(Path.cwd())
    chosen = load_settings(project or Path.cwd(), {"lean": lean}).lean
    try:
        toolchain = find_toolchain(chosen, project)
    except NoLean:
        install_lean(say)
        toolchain = find_toolchain(chosen, project)
    ensure_worker(toolchain, say)
    return toolchain.root


def doctor(path: PathLike = ".", *, lean: PathLike | None = None) -> list[Finding]:
    """Looks at the machine and at the project around `path`. It installs and builds nothing."""
    if not Path(path).exists():
        raise InputError(f"{path}: no such file or folder")
    place = Path(path).resolve()
    project = lake_root_of(place)
    free = memory.free_bytes()
    resources = f"{memory.usable_cores()} cores, {free / 2**30:.1f} GiB free"
    if free < _LEAST_FREE_BYTES:
        resources += "; a worker needs about 1 GiB, so close other programs"
    findings = [Finding("machine", free >= _LEAST_FREE_BYTES, resources), _cache()]
    subject = "settings"
    try:
        root = project or (place if place.is_dir() else place.parent)
        settings = load_settings(root, {"lean": lean})
        subject = "lean"
        toolchain = find_toolchain(settings.lean, project)
    except SorrylessError as error:
        return [*findings, Finding(subject, False, str(error))]
    return [*findings, *_toolchain(toolchain, project), _sandbox(settings, toolchain, root)]


def _sandbox(settings: Settings, toolchain: Toolchain, root: Path) -> Finding:
    """It is never wrong: the judge's rule on syntax holds with it or without."""
    cause = "`confine` is off"
    if settings.confine:
        try:
            find_sandbox(toolchain.root, root)
            return Finding("sandbox", True, "bubblewrap confines the workers")
        except Unconfined as error:
            cause = str(error)
    detail = f"{cause}, so proposed text runs unconfined, behind the judge's rule on syntax"
    return Finding("sandbox", True, detail)


def _cache() -> Finding:
    folder = cache_folder()
    existing = next(place for place in (folder, *folder.parents) if place.exists())
    if existing.is_dir() and os.access(existing, os.W_OK):
        return Finding("cache", True, str(folder))
    return Finding("cache", False, f"cannot write to {folder}; set SORRYLESS_CACHE to a folder")


def _toolchain(toolchain: Toolchain, project: Path | None) -> Iterator[Finding]:
    untested = "" if toolchain.version == TESTED_VERSION else f"; only {TESTED_VERSION} is tested"
    where = f"{toolchain.version} in {toolchain.root}, from {toolchain.origin}"
    yield Finding("lean", True, where + untested)
    if not os.access(toolchain.lake, os.X_OK):
        yield Finding("lake", False, f"{toolchain.lake} is missing; install the toolchain again")
        return
    yield _worker(toolchain)
    if project is None:
        yield Finding("project", True, "none here; files are checked by plain Lean")
        return
    try:
        count = len(Project(project, toolchain).modules)
        yield Finding("project", True, f"{project}, with {count} modules")
    except SorrylessError as error:
        yield Finding("project", False, str(error))


def _worker(toolchain: Toolchain) -> Finding:
    binary = worker_path(toolchain)
    if not binary.exists():
        return Finding(
            "worker", True, "not built yet; the first run or `sorryless setup` builds it"
        )
    session = Session(lambda: WorkerProcess(binary, toolchain, binary.parent))
    try:
        wrong = " and ".join(wrong_answers(session))
    except SorrylessError as error:
        wrong = str(error)
    finally:
        session.close()
    if wrong:
        return Finding("worker", False, f"its self-test fails ({wrong}); delete {binary.parent}")
    return Finding("worker", True, f"{binary} passes its self-test")

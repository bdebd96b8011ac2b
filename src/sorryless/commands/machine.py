"""`setup` and `doctor`: getting a machine ready, and saying what is wrong with it."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from sorryless.errors import EnvironmentFault, InputError, SorrylessError
from sorryless.lean import elan
from sorryless.lean.build import ensure_worker, worker_path, wrong_answers
from sorryless.lean.lake import Project, lake_root_of
from sorryless.lean.prebuilt import rebuild_warning
from sorryless.lean.session import Session
from sorryless.lean.toolchain import (
    TESTED_VERSION,
    NoLean,
    Toolchain,
    WrongLean,
    find_toolchain,
    fits,
    install_lean,
    remedy,
)
from sorryless.lean.worker_process import WorkerProcess
from sorryless.options import PathLike
from sorryless.results import Finding, Listener, Progress, ignore
from sorryless.settings import Settings, cache_folder, load_settings
from sorryless.system import memory, process
from sorryless.system.sandbox import Unconfined, find_sandbox

_LEAST_FREE_BYTES = 2**30


def setup(*, lean: PathLike | None = None, progress: Listener | None = None) -> Path:
    """Installs the Lean that is wanted here if need be, builds the worker, and returns its root."""

    def say(text: str) -> None:
        (progress or ignore)(Progress(text, is_news=True))

    project = lake_root_of(Path.cwd())
    chosen = load_settings(project or Path.cwd(), {"lean": lean}).lean
    try:
        toolchain = find_toolchain(chosen, project)
    except (NoLean, WrongLean):
        if chosen:
            raise
        _install(elan.pin_for(project) if project else None, say)
        toolchain = find_toolchain(chosen, project)
    ensure_worker(toolchain, say)
    return toolchain.root


def _install(pin: elan.Pin | None, say: Callable[[str], None]) -> None:
    """Conda-forge's Lean is downloaded only where it would then be accepted."""
    failure = ""
    if pin and (program := elan.program()):
        say(f"Installing {pin.name} through elan")
        done = process.run([program, "toolchain", "install", "--", pin.name])
        if not done.returncode:
            return
        failure = f", and elan cannot install it ({process.first_error(done)})"
    if pin and not fits(TESTED_VERSION, pin.name):
        raise EnvironmentFault(f"{pin}{failure}: {remedy(pin)}")
    install_lean(say)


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
        toolchain = find_toolchain(settings.lean, root, ignores_pin=project is None)
    except SorrylessError as error:
        return [*findings, Finding(subject, False, str(error))]
    return [*findings, *_toolchain(toolchain, project), _sandbox(settings, toolchain, root)]


def _sandbox(settings: Settings, toolchain: Toolchain, root: Path) -> Finding:
    """It is never wrong: the judge's rule on syntax holds with it or without."""
    if not settings.confine:
        return Finding("sandbox", True, Unconfined("`confine` is off").warning)
    try:
        find_sandbox(toolchain.root, root)
    except Unconfined as error:
        return Finding("sandbox", True, error.warning, is_warning=True)
    return Finding("sandbox", True, "bubblewrap confines the workers")


def _cache() -> Finding:
    folder = cache_folder()
    existing = next(place for place in (folder, *folder.parents) if place.exists())
    if existing.is_dir() and os.access(existing, os.W_OK):
        return Finding("cache", True, str(folder))
    return Finding("cache", False, f"cannot write to {folder}; set SORRYLESS_CACHE to a folder")


def _toolchain(toolchain: Toolchain, project: Path | None) -> Iterator[Finding]:
    where = f"{toolchain.version} in {toolchain.root}, from {toolchain.origin}"
    is_untested = toolchain.version != TESTED_VERSION
    yield Finding("lean", True, f"{where}; {toolchain.evidence}", is_warning=is_untested)
    if project and (warning := rebuild_warning(project, toolchain)):
        yield Finding("build", True, warning.removeprefix("warning: "), is_warning=True)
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

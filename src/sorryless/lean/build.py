"""Building the worker with the project's own toolchain, once for each toolchain."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout

from sorryless.errors import EnvironmentFault
from sorryless.lean.selftest import wrong_answers
from sorryless.lean.session import Session
from sorryless.lean.toolchain import TESTED_VERSION, Toolchain
from sorryless.lean.worker_process import WorkerProcess
from sorryless.settings import cache_folder
from sorryless.system import process

_SOURCES = Path(__file__).parent / "worker"


def worker_path(toolchain: Toolchain) -> Path:
    """Where the worker for this toolchain is, once it is built and has passed its self-test."""
    # The root counts because the binary may be linked against libraries in it.
    digest = hashlib.sha256(f"{toolchain.root.resolve()} {toolchain.commit}".encode())
    for source in _source_files():
        digest.update(source.read_bytes())
    return cache_folder() / "workers" / f"{toolchain.version}-{digest.hexdigest()[:16]}" / "worker"


def ensure_worker(toolchain: Toolchain, say: Callable[[str], None]) -> Path:
    binary = worker_path(toolchain)
    if binary.exists():
        return binary
    try:
        binary.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(binary.parent / "build.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            say("Waiting for another run to build the Lean worker")
            lock.acquire()
        try:
            if not binary.exists():
                say(f"Building the worker for Lean {toolchain.version} (once, about a minute)")
                _build(toolchain, binary)
        finally:
            lock.release()
    except OSError as error:
        raise EnvironmentFault(f"cannot build the worker in {binary.parent}: {error}") from None
    return binary


def _source_files() -> list[Path]:
    modules = sorted((_SOURCES / "SorrylessWorker").rglob("*.lean"))
    return [_SOURCES / "lakefile.toml", _SOURCES / "Main.lean", *modules]


def _build(toolchain: Toolchain, binary: Path) -> None:
    folder = binary.parent / "build"
    shutil.rmtree(folder, ignore_errors=True)
    for source in _source_files():
        copy = folder / source.relative_to(_SOURCES)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
    result = process.run([toolchain.lake, "build"], cwd=folder, env=toolchain.env)
    if result.returncode != 0:
        tested = "" if toolchain.version == TESTED_VERSION else f" ({TESTED_VERSION} is tested)"
        raise EnvironmentFault(
            f"the worker does not build with Lean {toolchain.version}{tested}: "
            + process.first_error(result)
        )
    built = folder / ".lake" / "build" / "bin" / "worker"
    session = Session(lambda: WorkerProcess(built, toolchain, folder))
    try:
        wrong = wrong_answers(session)
    finally:
        session.close()
    if wrong:
        raise EnvironmentFault(
            f"the worker cannot be trusted with Lean {toolchain.version}: "
            f"its self-test went wrong on {' and '.join(wrong)}"
        )
    built.rename(binary)
    shutil.rmtree(folder)

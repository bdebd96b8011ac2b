"""Building the worker with the project's own toolchain, and testing it before it may serve."""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from sorryless.errors import EnvironmentFault
from sorryless.lean.connection import WorkerTimeout
from sorryless.lean.document import Document
from sorryless.lean.session import Session
from sorryless.lean.toolchain import TESTED_VERSION, Toolchain
from sorryless.lean.wire import Edit, Evidence
from sorryless.lean.worker_process import WorkerProcess
from sorryless.settings import cache_folder
from sorryless.system import process
from sorryless.system.locks import is_locked

_SOURCES = Path(__file__).parent / "worker"
_SELF_TEST = """\
import Lean
open Lean Elab Tactic

macro "hidden" : tactic => `(tactic| set_option warn.sorry false in sorry)

elab "unchecked" : tactic => do
  let goal ← getMainGoal
  let name := `target.unchecked
  let type := mkConst ``False
  withOptions (·.setBool `debug.skipKernelTC true) <|
    addDecl (.thmDecl { name, levelParams := [], type, value := mkConst ``True.intro })
  goal.assign (← Meta.mkFalseElim (← goal.getType) (mkConst name))

elab "endless" : tactic => do
  repeat Core.checkInterrupted

theorem target (a b : Nat) : a + b = b + a := by sorry
"""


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
        if is_locked(lock := binary.parent / "build.lock"):
            say("Waiting for another run to build the Lean worker")
        with FileLock(lock):
            if not binary.exists():
                say(f"Building the worker for Lean {toolchain.version} (once, about a minute)")
                _build(toolchain, binary)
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
    with closing(Session(lambda: WorkerProcess(built, toolchain, folder))) as session:
        wrong = wrong_answers(session)
    if wrong:
        raise EnvironmentFault(
            f"the worker cannot be trusted with Lean {toolchain.version}: "
            f"its self-test went wrong on {' and '.join(wrong)}"
        )
    built.rename(binary)
    shutil.rmtree(folder)


def wrong_answers(session: Session) -> list[str]:
    """Puts questions with known answers to the worker, and gives those that it got wrong."""
    session.document = Document(Path("SelfTest.lean"), _SELF_TEST, session.header(_SELF_TEST))
    target = session.survey()[-1]
    if len(target.holes) != 1 or target.errors:
        return ["finding a hole"]
    hole = target.holes[0].span

    def examine(tactic: str, timeout: float = 120) -> Evidence:
        edit = Edit(start=hole.start, stop=hole.stop, text=tactic, role="tactic")
        return session.examine(target, [edit], timeout, lint=False)

    def times_out() -> bool:
        try:
            examine("endless", timeout=0.3)
        except WorkerTimeout:
            return True
        return False

    stopped = times_out()  # First, so that the others show that the worker carries on.
    good = examine("omega")
    answers = {
        "a time-out": stopped,
        "a good proof": not (good.errors or good.replay_error or good.support.has_own_hole)
        and good.fingerprints == target.fingerprints,
        "a wrong proof": bool(examine("rfl").errors),
        "a hidden hole": examine("hidden").support.has_own_hole,
        "a skipped kernel check": examine("unchecked").replay_error is not None,
    }
    return [question for question, is_right in answers.items() if not is_right]

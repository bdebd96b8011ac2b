"""The proof steps of modules, kept in the cache folder by each module's name and text."""

import hashlib
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sorryless.lean.wire import ProofSteps, Wire
from sorryless.premises.steps import StepTable
from sorryless.settings import cache_folder
from sorryless.source.writer import save

_FOLDER = "steps-1"  # A change of format or of features takes a new name.
_MOST_VERSIONS = 4
_SAVING = threading.Lock()  # The threads of one process stage a file under one name.

MOST_STEPS = 8000
"""So many steps of its imports, from the nearest on, are known to a target."""


@dataclass(frozen=True)
class StepSources:
    """What a job learns from, beside its own file's finished proofs."""

    modules: tuple[str, ...] = ()
    """The keys of its imports, nearest first."""
    proved: tuple[ProofSteps, ...] = ()
    """What the run has proved, above the target or in its imports."""
    seconds: float = 0.0
    """For reading the proofs above the target that were deferred."""


class ModuleSteps(Wire):
    proofs: tuple[ProofSteps, ...] = ()
    is_whole: bool = True
    """False if the module took too long for a run to wait for."""

    @property
    def count(self) -> int:
        return sum(len(proof.steps) for proof in self.proofs)


def key_of(module: str, text: bytes) -> str:
    return "-".join(hashlib.sha256(part).hexdigest()[:20] for part in (module.encode(), text))


def stored(key: str) -> ModuleSteps | None:
    """A damaged file counts as none, and so is made again."""
    try:
        return ModuleSteps.model_validate_json(_path(key).read_bytes())
    except (OSError, ValueError):
        return None


def is_stored(key: str) -> bool:
    return _path(key).exists()


def store(key: str, steps: ModuleSteps) -> None:
    """Only the latest few versions of a module stay."""
    path = _path(key)
    path.parent.mkdir(parents=True, exist_ok=True)
    with _SAVING:
        save(path, steps.model_dump_json().encode())
    with suppress(FileNotFoundError):  # Another run is at the same work.
        versions = path.parent.glob(f"{key.partition('-')[0]}-*.json")
        for old in sorted(versions, key=lambda file: file.stat().st_mtime)[:-_MOST_VERSIONS]:
            old.unlink()


@lru_cache(maxsize=2)
def table_of(keys: tuple[str, ...]) -> StepTable:
    proofs: list[ProofSteps] = []
    count = 0
    for key in keys:
        if count < MOST_STEPS and (module := stored(key)):
            proofs += module.proofs
            count += module.count
    return StepTable(proofs)


def _path(key: str) -> Path:
    return cache_folder() / _FOLDER / f"{key}.json"

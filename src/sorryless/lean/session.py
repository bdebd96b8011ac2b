"""Typed requests to a worker, about the file that it has open."""

import hashlib
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from sorryless.lean import wire
from sorryless.lean.connection import Connection, WorkerFault

_DECLARATIONS = TypeAdapter(list[wire.Declaration])
_GOALS = TypeAdapter(list[wire.Goal])
_CONSTANTS = TypeAdapter(list[wire.Constant | None])
_THEOREMS = TypeAdapter(list[wire.Theorem])
_STRINGS = TypeAdapter(list[str])

_FIRST_SEARCH = "have : ∀ a b : Nat, a + b = b + a := by (intro a b; exact?)"

# What Lean calls a file that it is given outside Lake.
PLAIN_SETUP: Mapping[str, Any] = {
    "name": "_stdin",
    "isModule": False,
    "importArts": {},
    "dynlibs": [],
    "plugins": [],
    "options": {},
}


@dataclass(frozen=True, eq=False)
class Document:
    """One version of a file, with all that a worker needs to elaborate it as Lake would."""

    path: Path
    text: str
    header: wire.Header
    setup: Mapping[str, Any] = field(default_factory=lambda: PLAIN_SETUP)
    project_modules: Sequence[str] = ()

    @cached_property
    def import_key(self) -> str:
        """Documents with the same key can be served by the same process."""
        loaded = [self.setup.get(part) for part in ("isModule", "importArts", "dynlibs", "plugins")]
        return hashlib.sha256(json.dumps([self.header.key, loaded]).encode()).hexdigest()


class Session:
    """A worker that starts on first use, and starts again after it is lost.

    Saved goals are lost with it. Callers learn that from a `WorkerFault` and `is_warm`.
    """

    def __init__(self, connect: Callable[[], Connection]) -> None:
        self._connect = connect
        self._connection: Connection | None = None
        self._indexed: Connection | None = None
        self._loaded: Document | None = None
        self._uncharged_seconds = 0.0
        self.document: Document | None = None
        self.import_key: str | None = None

    @property
    def is_warm(self) -> bool:
        """False before the first request, and after a fault that cost the process."""
        return bool(self._connection and self._connection.is_alive and self._loaded)

    @property
    def pid(self) -> int:
        return self._live().pid

    def cpu_seconds(self) -> float:
        """A clock of the worker's CPU time that stands still while files and indexes are loaded."""
        return (self._connection.cpu_seconds() if self._connection else 0) - self._uncharged_seconds

    def private_bytes(self) -> int:
        return self._connection.private_bytes() if self._connection else 0

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def load(self) -> None:
        """Elaborates the document, unless the worker has it already."""
        connection, document = self._live(), self.document
        if document is None:
            raise WorkerFault("no file is open")
        if self._loaded is document:
            return
        self._loaded, self.import_key = None, document.import_key
        with self._uncharged(connection):
            connection.call(
                "open",
                path=str(document.path),
                text=document.text,
                setup=document.setup,
                import_key=document.import_key,
                project=document.project_modules,
            )
        self._loaded = document

    def header(self, text: str) -> wire.Header:
        return wire.Header.model_validate(self._live().call("header", text=text))

    def scan(self, olean: Path) -> wire.Scan:
        return wire.Scan.model_validate(self._live().call("scan", olean=str(olean)))

    def survey(self) -> list[wire.Declaration]:
        return _DECLARATIONS.validate_python(self._ask("survey"))

    def read(self, command: int, edits: Sequence[wire.Edit], timeout: float) -> wire.Reading:
        reply = self._ask("read", timeout, command=command, edits=[vars(edit) for edit in edits])
        return wire.Reading.model_validate(reply)

    def examine(
        self, target: wire.Declaration, edits: Sequence[wire.Edit], timeout: float, lint: bool
    ) -> wire.Evidence:
        place = {"command": target.command, "member": target.member}
        reply = self._ask("examine", timeout, edits=[vars(e) for e in edits], lint=lint, **place)
        return wire.Evidence.model_validate(reply)

    def goals(self, target: wire.Declaration, hole: wire.Hole) -> list[wire.Goal]:
        return _GOALS.validate_python(self._ask("hole", command=target.command, hole=hole.index))

    def tactic(self, goal: wire.Goal, tactic: str, heartbeats: int, timeout: float) -> wire.Outcome:
        reply = self._ask("tactic", timeout, goal=goal.id, tactic=tactic, heartbeats=heartbeats)
        return wire.Outcome.model_validate(reply)

    def suggest(self, goal: wire.Goal, tactic: str, heartbeats: int, timeout: float) -> list[str]:
        connection = self._live()
        if self._indexed is not connection:
            # The first `exact?` of a process builds Lean's own index of the imports.
            with self._uncharged(connection):
                self._ask("tactic", goal=goal.id, tactic=_FIRST_SEARCH, heartbeats=0)
            self._indexed = connection
        reply = self._ask("suggest", timeout, goal=goal.id, tactic=tactic, heartbeats=heartbeats)
        return _STRINGS.validate_python(reply)

    def known(self, goal: wire.Goal, tactics: Sequence[str]) -> list[str]:
        """Those of the tactics that the file's imports provide."""
        return _STRINGS.validate_python(self._ask("known", goal=goal.id, tactics=tactics))

    def inspect(self, goal: wire.Goal) -> wire.GoalView:
        return wire.GoalView.model_validate(self._ask("inspect", goal=goal.id))

    def describe(self, goal: wire.Goal, names: Sequence[str]) -> list[wire.Constant]:
        """Facts about those of the constants that exist at the goal."""
        found = _CONSTANTS.validate_python(self._ask("describe", goal=goal.id, names=names))
        return [constant for constant in found if constant]

    def release(self) -> None:
        """Frees every saved goal."""
        if self.is_warm:
            self._live().call("release")

    def modules(self) -> list[str]:
        return _STRINGS.validate_python(self._ask("modules"))

    def imported_theorems(self, module: str) -> list[wire.Theorem]:
        return _THEOREMS.validate_python(self._ask("imported_theorems", module=module))

    def own_theorems(self) -> list[wire.Theorem]:
        return _THEOREMS.validate_python(self._ask("own_theorems"))

    def signatures(self, names: Sequence[str]) -> list[str]:
        return _STRINGS.validate_python(self._ask("signatures", names=names))

    def match(self, pattern: str, names: Sequence[str], timeout: float) -> wire.Matches:
        reply = self._ask("match", timeout, pattern=pattern, names=names)
        return wire.Matches.model_validate(reply)

    def _ask(self, op: str, timeout: float = math.inf, **fields: object) -> object:
        self.load()
        return self._live().call(op, timeout, **fields)

    @contextmanager
    def _uncharged(self, connection: Connection) -> Iterator[None]:
        before = connection.cpu_seconds()
        try:
            yield
        finally:
            self._uncharged_seconds += connection.cpu_seconds() - before

    def _live(self) -> Connection:
        if self._connection is None or not self._connection.is_alive:
            if self._connection:
                self._uncharged_seconds -= self._connection.cpu_seconds()
            self._connection, self._loaded = self._connect(), None
        return self._connection

"""Typed requests to a worker, about the file that it has open."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from sorryless.deadline import Deadline
from sorryless.lean import programs, wire
from sorryless.lean.connection import Connection, Worker, WorkerFault, WorkerRefused
from sorryless.lean.document import Document, Draft

_ON_USE = ConfigDict(defer_build=True)
_DECLARATIONS = TypeAdapter(list[wire.Declaration], config=_ON_USE)
_GOALS = TypeAdapter(list[wire.Goal], config=_ON_USE)
_CONSTANTS = TypeAdapter(list[wire.Constant | None], config=_ON_USE)
_THEOREMS = TypeAdapter(list[wire.Theorem], config=_ON_USE)
_BUILT = TypeAdapter(list[wire.Built], config=_ON_USE)
_FAILURES = TypeAdapter(list[wire.Failure | None], config=_ON_USE)
_MEANINGS = TypeAdapter(list[wire.Meaning | None], config=_ON_USE)
_WAYS = TypeAdapter(list[frozenset[wire.Use]], config=_ON_USE)
_STRINGS = TypeAdapter(list[str], config=_ON_USE)
_PAIRS = TypeAdapter(list[tuple[str, str]], config=_ON_USE)

_COUNT = TypeAdapter(int, config=_ON_USE)
_FIRST_SEARCH = "have : ∀ a b : Nat, a + b = b + a := by (intro a b; exact?)"
_DRAFT_SECONDS = 120


class Session:
    """A worker that starts on first use, and starts again after it is lost.

    Saved goals are lost with it. Callers learn that from a `WorkerFault` and `is_warm`.
    """

    def __init__(self, start: Callable[[], Worker]) -> None:
        self.deadline = Deadline()
        """Ends the waits of the request or the job in hand."""
        self.document: Document | None = None
        self.import_key: str | None = None
        self._start = start
        self._connection: Connection | None = None
        self._indexed: Connection | None = None
        self._loaded: Document | None = None
        self._drafted: Draft | None = None
        self._surveyed: list[wire.Declaration] = []
        self._uncharged_seconds = 0.0

    @property
    def is_warm(self) -> bool:
        """False before the first request, and after a fault that cost the process."""
        return bool(self._connection and self._connection.is_alive and self._loaded)

    @property
    def pid(self) -> int:
        return self._live().worker.pid

    def cpu_seconds(self) -> float:
        """A clock of the worker's CPU time that stands still while files and indexes are loaded."""
        used = self._connection.usage.cpu_seconds() if self._connection else 0
        return used - self._uncharged_seconds

    def private_bytes(self) -> int:
        return self._connection.usage.private_bytes() if self._connection else 0

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def load(self) -> None:
        """Elaborates the document. Of a new version, only from the first command that differs."""
        connection, document = self._live(), self.document
        if document is None:
            raise WorkerFault("no file is open")
        if self._loaded is document:
            return
        if (sandbox := connection.worker.sandbox) and not sandbox.shows(document.artifacts):
            connection.close()  # It was started before these imports were known.
            connection = self._live()
        earlier, surveyed = self._loaded, self._surveyed
        self._loaded, self._drafted, self._surveyed = None, None, []
        self.import_key = document.import_key
        with self._uncharged():
            if earlier and document.differs_only_in_text(earlier):
                kept = _COUNT.validate_python(connection.call("revise", text=document.text))
                self._surveyed = [found for found in surveyed if found.command < kept]
            else:
                connection.call(
                    "open",
                    path=str(document.path),
                    text=document.text,
                    setup=document.setup,
                    search_path=document.search_path,
                    import_key=document.import_key,
                    project=document.project_modules,
                    defers_proofs=document.defers_proofs,
                )
        self._loaded = document

    def lend(self) -> Connection:
        """The worker with the document loaded, for a job's process to speak to."""
        self.load()
        self._drafted = None
        return self._live()

    def header(self, text: str) -> wire.Header:
        return wire.Header.model_validate(self._live().call("header", text=text))

    def scan(self, olean: Path) -> wire.Scan:
        return wire.Scan.model_validate(self._live().call("scan", olean=str(olean)))

    def survey(self, draft: Draft | None = None) -> list[wire.Declaration]:
        """The document's declarations, or those that the draft adds to it."""
        self.load()
        if draft:
            reply = self._ask("survey", first=draft.command, draft=draft)
            return _DECLARATIONS.validate_python(reply)
        first = self._surveyed[-1].command + 1 if self._surveyed else 0
        self._surveyed += _DECLARATIONS.validate_python(self._ask("survey", first=first))
        return [*self._surveyed]

    def basis(self, target: wire.Declaration, draft: Draft | None = None) -> dict[str, str]:
        """The fingerprints of the project's definitions that the statement reaches."""
        reply = self._ask("basis", command=target.command, draft=draft)
        return wire.Fingerprinted.model_validate({"fingerprints": reply}).fingerprints

    def statement(self, target: wire.Declaration, draft: Draft | None = None) -> wire.Goal | None:
        """The whole statement as a goal. None if it is not a proposition."""
        reply = self._ask("statement", command=target.command, member=target.member, draft=draft)
        return None if reply is None else wire.Goal.model_validate(reply)

    def negation(self, goal: wire.Goal) -> wire.Negation:
        return wire.Negation.model_validate(self._ask("negation", goal=goal.id))

    def binders(self, goal: wire.Goal) -> dict[str, str]:
        """In order, each binder of the goal as `data`, `proof`, `type` or `instance`."""
        binders: dict[str, str] = {}
        for name, role in _PAIRS.validate_python(self._ask("binders", goal=goal.id)):
            while name in binders:
                name += "'"
            binders[name] = role
        return binders

    def formula(self, goal: wire.Goal, timeout: float) -> programs.Formula:
        return programs.Formula.model_validate(self._ask("formula", timeout, goal=goal.id))

    def equations(self, goal: wire.Goal, symbol: int, timeout: float) -> programs.Equations:
        return programs.Equations.model_validate(
            self._ask("equations", timeout, goal=goal.id, symbol=symbol)
        )

    def symbols(
        self, goal: wire.Goal, wishes: Sequence[programs.Wish], timeout: float
    ) -> programs.Granted:
        reply = self._ask("symbols", timeout, goal=goal.id, wishes=[vars(wish) for wish in wishes])
        return programs.Granted.model_validate(reply)

    def conjecture(self, scope: wire.Goal, clause: Mapping[str, object]) -> wire.Goal:
        """The clause as a goal that sees the constants that `scope` does, but no hypothesis."""
        reply = self._ask("conjecture", goal=scope.id, clause=clause)
        return wire.Goal.model_validate(reply)

    def name(self, goal: wire.Goal, name: str) -> bool:
        """Lets tactics use the goal as a lemma of this name. False if the name is taken."""
        return self._ask("name", goal=goal.id, name=name) is True

    def signature(self, goal: wire.Goal) -> wire.Signature:
        return wire.Signature.model_validate(self._ask("lemma", goal=goal.id))

    def complaint(self, goal: wire.Goal, tactic: str, timeout: float) -> str:
        """The message with which a tactic fails."""
        return str(self._ask("complaint", timeout, goal=goal.id, tactic=tactic))

    def read(
        self, command: int, edits: Sequence[wire.Edit], timeout: float, draft: Draft | None = None
    ) -> wire.CandidateSyntax:
        reply = self._ask(
            "read", timeout, command=command, edits=[vars(edit) for edit in edits], draft=draft
        )
        return wire.CandidateSyntax.model_validate(reply)

    def examine(
        self,
        target: wire.Declaration,
        edits: Sequence[wire.Edit],
        timeout: float,
        lint: bool,
        draft: Draft | None = None,
    ) -> wire.Evidence:
        place = {"command": target.command, "member": target.member}
        reply = self._ask(
            "examine", timeout, edits=[vars(e) for e in edits], lint=lint, draft=draft, **place
        )
        return wire.Evidence.model_validate(reply)

    def outline(
        self, command: int, text: str, timeout: float, draft: Draft | None = None
    ) -> wire.Outline:
        """Parses the text as if it stood in the place of this command."""
        return wire.Outline.model_validate(
            self._ask("outline", timeout, command=command, text=text, draft=draft)
        )

    def commands(self) -> wire.Outline:
        return wire.Outline.model_validate(self._ask("commands"))

    def syntax(self, command: int, draft: Draft | None = None) -> wire.Syntax:
        try:
            return wire.Syntax.model_validate(self._ask("syntax", command=command, draft=draft))
        except ValidationError:
            raise WorkerRefused("its syntax is nested more than 250 deep") from None

    def built(self, module: str) -> list[wire.Built]:
        """The declarations of a module that the document imports."""
        return _BUILT.validate_python(self._ask("built", module=module))

    def replay(
        self, document: Document, imports: Sequence[str], oleans: Sequence[Path]
    ) -> wire.Rejection | None:
        """The document only says where the modules are. The process serves nothing afterwards."""
        files = [str(olean) for olean in oleans]
        reply = self._live().call("replay", setup=document.setup, names=imports, oleans=files)
        return None if reply is None else wire.Rejection.model_validate(reply)

    def claim(
        self, name: str, timeout: float, *, run: bool = True, draft: Draft | None = None
    ) -> wire.Claim:
        return wire.Claim.model_validate(
            self._ask("claim", timeout, name=name, run=run, draft=draft)
        )

    def failures(self, draft: Draft | None = None) -> list[wire.Failure | None]:
        """For each error in what `survey` covers, its place. None if it is in no tactic."""
        first = draft.command if draft else 0
        return _FAILURES.validate_python(self._ask("failures", first=first, draft=draft))

    def show(self, goal: wire.Goal, name: str, timeout: float) -> list[str]:
        """Each declaration that the name may mean at the goal, as text."""
        return _STRINGS.validate_python(self._ask("show", timeout, goal=goal.id, name=name))

    def meanings(self, goal: wire.Goal, names: Sequence[str]) -> dict[str, wire.Meaning]:
        """For those of the names that stand for a constant at the goal."""
        found = _MEANINGS.validate_python(self._ask("meanings", goal=goal.id, names=names))
        return {name: meaning for name, meaning in zip(names, found, strict=True) if meaning}

    def evaluate(self, goal: wire.Goal, term: str, timeout: float) -> str:
        """The value of a closed term."""
        return str(self._ask("evaluate", timeout, goal=goal.id, term=term))

    def goals(
        self, target: wire.Declaration, hole: wire.Hole, draft: Draft | None = None
    ) -> list[wire.Goal]:
        return _GOALS.validate_python(
            self._ask("hole", command=target.command, hole=hole.index, draft=draft)
        )

    def tactic(self, goal: wire.Goal, tactic: str, heartbeats: int, timeout: float) -> wire.Outcome:
        reply = self._ask("tactic", timeout, goal=goal.id, tactic=tactic, heartbeats=heartbeats)
        return wire.Outcome.model_validate(reply)

    def index_library(self, goal: wire.Goal) -> None:
        """The first `exact?` of a process builds Lean's own index, which no job should pay for."""
        connection = self._live()
        if self._indexed is not connection:
            with self._uncharged():
                self._ask("tactic", goal=goal.id, tactic=_FIRST_SEARCH, heartbeats=0)
            self._indexed = connection

    def suggest(self, goal: wire.Goal, tactic: str, heartbeats: int, timeout: float) -> list[str]:
        if tactic.startswith(("exact?", "apply?")):
            self.index_library(goal)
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

    def fits(
        self, goal: wire.Goal, names: Sequence[str], patience: int
    ) -> dict[str, frozenset[wire.Use]]:
        """Those of the theorems that fit. The first `patience` may do so by unfolding."""
        reply = self._ask("fits", goal=goal.id, names=names, patience=patience)
        return {
            n: ways for n, ways in zip(names, _WAYS.validate_python(reply), strict=True) if ways
        }

    def release(self) -> None:
        """Frees every saved goal."""
        if self.is_warm:
            self._live().call("release")

    def modules(self) -> list[str]:
        return _STRINGS.validate_python(self._ask("modules"))

    def imported_theorems(self, module: str) -> list[wire.Theorem]:
        return _THEOREMS.validate_python(self._ask("imported_theorems", module=module))

    def own_theorems(self, draft: Draft | None = None) -> list[wire.Theorem]:
        """Those of the document, or those that the draft adds to it."""
        first = draft.command if draft else 0
        return _THEOREMS.validate_python(self._ask("own_theorems", first=first, draft=draft))

    def signatures(self, names: Sequence[str], draft: Draft | None = None) -> list[str]:
        return _STRINGS.validate_python(self._ask("signatures", names=names, draft=draft))

    def match(
        self, pattern: str, names: Sequence[str], timeout: float, draft: Draft | None = None
    ) -> wire.Matches:
        reply = self._ask("match", timeout, pattern=pattern, names=names, draft=draft)
        return wire.Matches.model_validate(reply)

    def _ask(
        self, op: str, timeout: float = math.inf, *, draft: Draft | None = None, **fields: object
    ) -> object:
        """With a `draft` the request is about that. Saved goals stay good when it is replaced."""
        self.load()
        if draft and draft is not self._drafted:
            self._drafted = None
            self._live().call("draft", _DRAFT_SECONDS, command=draft.command, text=draft.text)
            self._drafted = draft
        return self._live().call(op, timeout, in_draft=draft is not None, **fields)

    @contextmanager
    def _uncharged(self) -> Iterator[None]:
        before = self.cpu_seconds()
        try:
            yield
        finally:
            self._uncharged_seconds += self.cpu_seconds() - before

    def _live(self) -> Connection:
        if self._connection is None or not self._connection.is_alive:
            worker = self._start()
            clock = self.cpu_seconds()
            self._connection, self._loaded = Connection(worker), None
            self._uncharged_seconds += self.cpu_seconds() - clock
        self._connection.deadline = self.deadline
        return self._connection

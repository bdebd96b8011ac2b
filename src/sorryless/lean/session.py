"""Typed requests to a worker, about the file that it has open."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypeForm

from sorryless.deadline import Deadline
from sorryless.lean import programs, wire
from sorryless.lean.connection import Connection, Worker, WorkerFault, WorkerRefused
from sorryless.lean.document import Document, Draft
from sorryless.lean.programs import Wish
from sorryless.lean.wire import Edit, Goal, Use

T = TypeVar("T")

_FIRST_SEARCH = "have : ∀ a b : Nat, a + b = b + a := by (intro a b; exact?)"
_DRAFT_SECONDS = 120
_adapter_for: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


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
        self._indexes: set[str] = set()
        """Those that the worker has built."""
        self._opened: Document | None = None
        """The version whose imports the worker has. `_loaded` is one that it has read too."""
        self._loaded: Document | None = None
        self._stamps: list[int] = []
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

    def load_imports(self) -> None:
        self._live()
        if (document := self.document) is None:
            raise WorkerFault("no file is open")
        if self._opened and document.differs_only_in_text(self._opened):
            return
        connection = self._seeing(document.artifacts)
        self._opened, self._loaded, self._stamps = None, None, []
        self.import_key = document.import_key
        with self._uncharged():
            connection.call(
                "open",
                path=str(document.path),
                text=document.text,
                setup=document.setup,
                search_path=document.folders,
                import_key=document.import_key,
                project=document.project_modules,
                focus=document.focus,
                closes_examples=document.closes_examples,
            )
        self._opened = document

    def load(self) -> None:
        """Elaborates the document, from the first command that the worker does not have.

        If this is stopped, the worker keeps the commands that it has finished.
        """
        self._live()
        if (document := self.document) and self._loaded is document:
            return
        self.load_imports()
        assert document is not None
        self._loaded, self._drafted = None, None
        with self._uncharged():
            fields = {"text": document.text, "focus": document.focus}
            stamps = _parsed(list[int], self._live().call("revise", math.inf, **fields))
        kept = len(set(stamps).intersection(self._stamps))
        self._surveyed = [found for found in self._surveyed if found.command < kept]
        self._loaded, self._stamps = document, stamps

    def lend(self) -> Connection:
        """The worker with the document loaded, for a job's process to speak to."""
        self.load()
        self._drafted = None
        return self._live()

    def header(self, text: str) -> wire.Header:
        return self.ask_without_file(wire.Header, "header", text=text)

    def scan(self, olean: Path) -> wire.Scan:
        return wire.Scan.model_validate(self._seeing([olean]).call("scan", olean=str(olean)))

    def survey(self, draft: Draft | None = None) -> list[wire.Declaration]:
        """The document's declarations, or those that the draft adds to it."""
        self.load()
        if draft:
            return self.ask(list[wire.Declaration], "survey", first=draft.command, draft=draft)
        first = self._surveyed[-1].command + 1 if self._surveyed else 0
        self._surveyed += self.ask(list[wire.Declaration], "survey", first=first)
        return [*self._surveyed]

    def basis(self, target: wire.Declaration, draft: Draft | None = None) -> dict[str, str]:
        """The fingerprints of the project's definitions that the statement reaches."""
        texts = self.ask(dict[str, str], "basis", command=target.command, draft=draft)
        return wire.Fingerprinted(fingerprints=texts).fingerprints

    def statement(self, target: wire.Declaration, draft: Draft | None = None) -> Goal | None:
        """The whole statement as a goal. None if it is not a proposition."""
        place = {"command": target.command, "member": target.member}
        return self.ask(Goal | None, "statement", math.inf, draft, **place)

    def goals(
        self, target: wire.Declaration, hole: wire.Hole, draft: Draft | None = None
    ) -> list[Goal]:
        return self.ask(list[Goal], "hole", command=target.command, hole=hole.index, draft=draft)

    def negation(self, goal: Goal) -> wire.Negation:
        return self.ask(wire.Negation, "negation", goal=goal.id)

    def binders(self, goal: Goal) -> dict[str, str]:
        """In order, each binder of the goal as `data`, `proof`, `type` or `instance`."""
        binders: dict[str, str] = {}
        for name, role in self.ask(list[tuple[str, str]], "binders", goal=goal.id):
            while name in binders:
                name += "'"
            binders[name] = role
        return binders

    def formula(
        self, goal: Goal, timeout: float, purpose: programs.Purpose = "conjectures"
    ) -> programs.Formula:
        return self.ask(programs.Formula, "formula", timeout, goal=goal.id, purpose=purpose)

    def equations(
        self, goal: Goal, symbol: int, timeout: float, *, rules: bool = False
    ) -> programs.Equations:
        """The equations that define a symbol, or the `rules` of an inductive predicate."""
        fields = {"goal": goal.id, "symbol": symbol, "rules": rules}
        return self.ask(programs.Equations, "equations", timeout, None, **fields)

    def operations(self, goal: Goal, sort: int, timeout: float) -> programs.Operations:
        return self.ask(programs.Operations, "operations", timeout, goal=goal.id, sort=sort)

    def native(self, goal: Goal, function: int | str, args: object, timeout: float) -> object:
        """Runs a symbol, given by its number, or a definition, as Lean has compiled it."""
        return self.ask(object, "native", timeout, goal=goal.id, function=function, args=args)

    def symbols(self, goal: Goal, wishes: Sequence[Wish], timeout: float) -> programs.Granted:
        return self.ask(programs.Granted, "symbols", timeout, goal=goal.id, wishes=wishes)

    def conjecture(self, scope: Goal, clause: Mapping[str, object]) -> Goal:
        """The clause as a goal that sees the constants that `scope` does, but no hypothesis."""
        return self.ask(Goal, "conjecture", goal=scope.id, clause=clause)

    def name(self, goal: Goal, name: str) -> bool:
        """Lets tactics use the goal as a lemma of this name. False if the name is taken."""
        return self.ask(bool, "name", goal=goal.id, name=name)

    def signature(self, goal: Goal) -> list[str]:
        """Printings of what would follow the name of a lemma that states it, plainest first."""
        return self.ask(list[str], "lemma", goal=goal.id)

    def complaint(self, goal: Goal, tactic: str, timeout: float) -> str:
        """The message with which a tactic fails."""
        return self.ask(str, "complaint", timeout, goal=goal.id, tactic=tactic)

    def read(
        self, command: int, edits: Sequence[Edit], timeout: float, draft: Draft | None = None
    ) -> wire.CandidateSyntax:
        return self.ask(wire.CandidateSyntax, "read", timeout, draft, command=command, edits=edits)

    def examine(
        self,
        target: wire.Declaration,
        edits: Sequence[Edit],
        timeout: float,
        lint: bool,
        draft: Draft | None = None,
    ) -> wire.Evidence:
        place = {"command": target.command, "member": target.member}
        return self.ask(wire.Evidence, "examine", timeout, draft, edits=edits, lint=lint, **place)

    def outline(
        self, command: int, text: str, timeout: float, draft: Draft | None = None
    ) -> wire.Outline:
        """Parses the text as if it stood in the place of this command."""
        return self.ask(wire.Outline, "outline", timeout, draft, command=command, text=text)

    def scratch(
        self, command: int, text: str, timeout: float, draft: Draft | None, *, may_act: bool = False
    ) -> wire.Scratch:
        """Runs the text in the place of this command. With `may_act` it can damage the worker."""
        fields = {"command": command, "text": text, "may_act": may_act}
        return self.ask(wire.Scratch, "scratch", timeout, draft, **fields)

    def command_at(self, offset: int) -> tuple[int, int]:
        """The number and start of the command there, or of the next, which may be the end."""
        return self.ask(tuple[int, int], "command_at", offset=offset)

    def commands(self) -> wire.Outline:
        return self.ask(wire.Outline, "commands")

    def syntax(self, command: int, draft: Draft | None = None) -> wire.Syntax:
        try:
            return self.ask(wire.Syntax, "syntax", command=command, draft=draft)
        except ValidationError:
            raise WorkerRefused("its syntax is nested more than 250 deep") from None

    def failures(self, draft: Draft | None = None) -> list[wire.Failure | None]:
        """For each error in what `survey` covers, its place. None if it is in no tactic."""
        first = draft.command if draft else 0
        return self.ask(list[wire.Failure | None], "failures", first=first, draft=draft)

    def show(self, goal: Goal, name: str, timeout: float) -> list[str]:
        """Each declaration that the name may mean at the goal, as text."""
        return self.ask(list[str], "show", timeout, goal=goal.id, name=name)

    def meanings(self, goal: Goal, names: Sequence[str]) -> dict[str, wire.Meaning]:
        """For those of the names that stand for a constant at the goal."""
        found = self.ask(list[wire.Meaning | None], "meanings", goal=goal.id, names=names)
        return {name: meaning for name, meaning in zip(names, found, strict=True) if meaning}

    def evaluate(self, goal: Goal, term: str, timeout: float) -> str:
        """The value of a closed term."""
        return self.ask(str, "evaluate", timeout, goal=goal.id, term=term)

    def tactic(
        self,
        goal: Goal,
        tactic: str,
        heartbeats: int,
        timeout: float,
        *,
        lists_used: bool = False,
        may_couple: bool = False,
    ) -> wire.Outcome:
        attempt = wire.Attempt(goal.id, tactic, heartbeats, lists_used, may_couple)
        return self.ask(wire.Outcome, "tactic", timeout, attempt=attempt)

    def cores(self) -> int:
        """How many the worker may use now."""
        return 1

    def expect(self, attempts: Sequence[wire.Attempt], cores: int) -> None:
        """The worker starts on these in order, and keeps each result until it is asked for."""
        self._live()
        ready = [attempt for attempt in attempts if _index_for(attempt) in (None, *self._indexes)]
        self.ask(None, "expect", attempts=ready, cores=cores)

    def rest(self) -> None:
        """Stops and forgets all that was expected."""
        if self.is_warm:
            self._live().call("rest")

    def index_library(self, goal: Goal) -> None:
        """The first `exact?` of a process builds Lean's own index, which no job should pay for."""
        self._build_index("exact?", lambda: self.tactic(goal, _FIRST_SEARCH, 0, math.inf))

    def suggest(self, goal: Goal, tactic: str, heartbeats: int, timeout: float) -> list[str]:
        if _index_for(attempt := wire.Attempt(goal.id, tactic, heartbeats, suggests=True)):
            self.index_library(goal)
        return self.ask(list[str], "tactic", timeout, attempt=attempt)

    def chain(self, attempt: wire.Attempt, timeout: float) -> wire.Chain | None:
        self._build_index("chain", lambda: self.ask(int, "index_theorems"))
        return self.ask(wire.Chain | None, "tactic", timeout, attempt=attempt)

    def known(self, goal: Goal, tactics: Sequence[str]) -> list[str]:
        """Those of the tactics that the file's imports provide."""
        return self.ask(list[str], "known", goal=goal.id, tactics=tactics)

    def inspect(self, goal: Goal, *, prints_all: bool = False) -> wire.GoalView:
        """With `prints_all`, each subterm that is data has its text and its type."""
        return self.ask(wire.GoalView, "inspect", goal=goal.id, prints_all=prints_all)

    def features(self, goal: Goal) -> wire.GoalFeatures:
        return self.ask(wire.GoalFeatures, "features", goal=goal.id)

    def learn(self, command: int, seconds: float) -> None:
        """Adds the deferred proofs above the command to `proof_steps`, for about that long."""
        self.ask(None, "learn", command=command, milliseconds=round(1000 * seconds))

    def proof_steps(self) -> list[wire.ProofSteps]:
        return self.ask(list[wire.ProofSteps], "proof_steps")

    def describe(self, goal: Goal, names: Sequence[str]) -> list[wire.Constant]:
        """Facts about those of the constants that exist at the goal."""
        found = self.ask(list[wire.Constant | None], "describe", goal=goal.id, names=names)
        return [constant for constant in found if constant]

    def fits(self, goal: Goal, names: Sequence[str], patience: int) -> dict[str, frozenset[Use]]:
        """Those of the theorems that fit. The first `patience` may do so by unfolding."""
        ways = self.ask(list[frozenset[Use]], "fits", goal=goal.id, names=names, patience=patience)
        return {name: own for name, own in zip(names, ways, strict=True) if own}

    def derived(self, goal: Goal, names: Sequence[str]) -> list[tuple[str, str]]:
        """The theorems and the general facts, applied to facts. Each has the head of its claim."""
        return self.ask(list[tuple[str, str]], "derived", goal=goal.id, names=names)

    def mutual(self, goal: Goal, name: str) -> tuple[str, list[str], int] | None:
        """A mutual function's principle, the goal said of each member, and the goal's own place."""
        return self.ask(tuple[str, list[str], int] | None, "mutual", goal=goal.id, name=name)

    def release(self) -> None:
        """Frees every saved goal."""
        if self.is_warm:
            self._live().call("release")

    def modules(self) -> list[str]:
        return self.ask(list[str], "modules")

    def imported_theorems(self, module: str) -> list[wire.Theorem]:
        return self.ask(list[wire.Theorem], "imported_theorems", module=module)

    def own_theorems(self, draft: Draft | None = None) -> list[wire.Theorem]:
        """Those of the document, or those that the draft adds to it."""
        first = draft.command if draft else 0
        return self.ask(list[wire.Theorem], "own_theorems", first=first, draft=draft)

    def signatures(self, names: Sequence[str], draft: Draft | None = None) -> list[str]:
        return self.ask(list[str], "signatures", names=names, draft=draft)

    def match(
        self, pattern: str, names: Sequence[str], timeout: float, draft: Draft | None
    ) -> wire.Matches:
        return self.ask(wire.Matches, "match", timeout, draft, pattern=pattern, names=names)

    def ask(
        self,
        reply: TypeForm[T],
        op: str,
        timeout: float = math.inf,
        draft: Draft | None = None,
        **fields: object,
    ) -> T:
        """With a `draft` the request is about that. Saved goals stay good when it is replaced."""
        self.load()
        if draft and draft is not self._drafted:
            self._drafted = None
            self._live().call("draft", _DRAFT_SECONDS, command=draft.command, text=draft.text)
            self._drafted = draft
        return _parsed(reply, self._live().call(op, timeout, in_draft=draft is not None, **fields))

    def ask_without_file(self, reply: TypeForm[T], op: str, **fields: object) -> T:
        return _parsed(reply, self._live().call(op, math.inf, **fields))

    def _build_index(self, name: str, build: Callable[[], object]) -> None:
        self._live()
        if name not in self._indexes:
            with self._uncharged():
                build()
            self._indexes.add(name)

    @contextmanager
    def _uncharged(self) -> Iterator[None]:
        before = self.cpu_seconds()
        try:
            yield
        finally:
            self._uncharged_seconds += self.cpu_seconds() - before

    def _seeing(self, paths: Iterable[Path]) -> Connection:
        """A worker that was started before these were known cannot see them, and starts again."""
        if (sandbox := self._live().worker.sandbox) and not sandbox.shows(paths):
            self.close()
        return self._live()

    def _live(self) -> Connection:
        if self._connection is None or not self._connection.is_alive:
            worker = self._start()
            clock = self.cpu_seconds()
            self._connection, self._opened, self._loaded = Connection(worker), None, None
            self._indexes = set()
            self._uncharged_seconds += self.cpu_seconds() - clock
        self._connection.deadline = self.deadline
        return self._connection


def _index_for(attempt: wire.Attempt) -> str | None:
    if attempt.chain:
        return "chain"
    return "exact?" if attempt.tactic.startswith(("exact?", "apply?", "try?")) else None


def _parsed(kind: TypeForm[T], value: object) -> T:
    return cast(T, _adapter_for(kind).validate_python(value))

"""An index of imported theorems, kept for each built module and shared by every project."""

import itertools
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from sorryless.errors import EnvironmentFault
from sorryless.lean.document import Document, Draft
from sorryless.lean.session import Session
from sorryless.lean.toolchain import Toolchain
from sorryless.premises.step_files import StepSources, table_of
from sorryless.premises.steps import KnownSteps, StepTable
from sorryless.results import Listener, Progress, ignore
from sorryless.settings import cache_folder
from sorryless.source.site import Site

_FILE = "premises-3.sqlite"  # A change of schema or content takes a new name.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS modules (
    id INTEGER PRIMARY KEY AUTOINCREMENT, olean, is_exported, stamp, UNIQUE (olean, is_exported));
CREATE TABLE IF NOT EXISTS theorems (
    id INTEGER PRIMARY KEY, module REFERENCES modules ON DELETE CASCADE, name, symbols, doc);
CREATE TABLE IF NOT EXISTS postings (
    symbol, module REFERENCES modules ON DELETE CASCADE, size, theorems,
    PRIMARY KEY (symbol, module)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS theorems_by_module ON theorems (module);
CREATE INDEX IF NOT EXISTS postings_by_module ON postings (module);
"""
_IN_SCOPE = "module IN (SELECT value FROM json_each(?))"
_WELL_KNOWN = 15  # Theorems about a constant.
_MOST_POPULAR = 140


@dataclass(frozen=True)
class Entry:
    """A theorem in the index, with the constants that its statement names."""

    name: str
    module: str
    symbols: frozenset[str]
    doc: str
    in_project: bool
    command: int = 0
    """For a theorem of the open file, the number of the command that states it."""


class Index:
    """The theorems of built modules, in a database that processes and runs can share."""

    def __init__(self, toolchain: Toolchain) -> None:
        self._core = toolchain.root / "lib" / "lean"
        self._path = cache_folder() / _FILE
        self._scopes: dict[str, Scope] = {}
        self._database: sqlite3.Connection | None = None
        self._own: WeakKeyDictionary[Document, list[Entry]] = WeakKeyDictionary()
        self._own_steps: WeakKeyDictionary[Document, StepTable] = WeakKeyDictionary()

    def scope(self, session: Session, listener: Listener = ignore) -> "Scope":
        """The theorems that the open file imports. Modules not seen before are indexed now."""
        document = session.document
        assert document is not None
        if document.import_key not in self._scopes:
            ids, names = {}, session.modules()
            for done, name in enumerate(names):
                if olean := self._olean(document, name):
                    on_new = partial(listener, Progress(f"Indexing {name}", done, len(names)))
                    ids[self._module_id(session, name, olean, on_new)] = name
            self._scopes[document.import_key] = Scope(self, ids, document.project_modules)
        return self._scopes[document.import_key]

    def above(self, session: Session, draft: Draft | None, command: int) -> list[Entry]:
        """The theorems before a command of the open file, or of a draft of it."""
        document = session.document
        assert document is not None
        if document not in self._own:
            self._own[document] = _own_entries(session, None)
        own = self._own[document]
        if draft:
            own = [*(e for e in own if e.command < draft.command), *_own_entries(session, draft)]
        return [entry for entry in own if entry.command < command]

    def steps(self, session: Session, site: Site, sources: StepSources) -> KnownSteps:
        """The steps of the finished proofs that precede the site."""
        document = session.document
        assert document is not None
        command = site.draft.command if site.draft else site.target.command
        if learns := sources.seconds and document.focus.start:
            session.learn(command, sources.seconds)
        if learns or document not in self._own_steps:
            self._own_steps[document] = StepTable(session.proof_steps())
        others = table_of(sources.modules), StepTable(sources.proved)
        return KnownSteps(self._own_steps[document], others, site.target.label, command)

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._open() as database:
            return database.execute(sql, values).fetchall()

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            if self._database is None:
                self._database = _connected(self._path)
            with self._database:
                yield self._database
        except sqlite3.Error as error:
            raise EnvironmentFault(
                f"the premise index {self._path} failed ({error}); it is safe to delete"
            ) from None

    def _olean(self, document: Document, module: str) -> Path | None:
        if olean := document.olean_of(module):
            return olean
        # The theorems about Lean's own implementation help with no user's goal.
        if module.partition(".")[0] in ("Lean", "Lake"):
            return None
        core = self._core.joinpath(*module.split(".")).with_suffix(".olean")
        return core if core.exists() else None

    def _module_id(
        self, session: Session, module: str, olean: Path, on_new: Callable[[], None]
    ) -> int:
        assert session.document is not None
        status, is_exported = olean.stat(), session.document.header.is_module
        # A `module` sees less of its imports than a plain file does, so each has its own entry.
        key = str(olean), is_exported, f"{status.st_size} {status.st_mtime_ns}"
        find = "SELECT id FROM modules WHERE olean = ? AND is_exported = ? AND stamp = ?"
        if rows := self.query(find, *key):
            return int(rows[0][0])
        on_new()
        theorems = session.imported_theorems(module)
        with self._open() as database:
            database.execute("BEGIN IMMEDIATE")
            if row := database.execute(find, key).fetchone():
                return int(row[0])  # Another run got there first.
            database.execute("DELETE FROM modules WHERE olean = ? AND is_exported = ?", key[:2])
            insert = "INSERT INTO modules VALUES (NULL, ?, ?, ?) RETURNING id"
            (module_id,) = database.execute(insert, key).fetchone()
            postings: dict[str, list[int | None]] = {}
            for theorem in theorems:
                row_id = database.execute(
                    "INSERT INTO theorems (module, name, symbols, doc) VALUES (?, ?, ?, ?)",
                    (module_id, theorem.name, "\n".join(theorem.symbols), theorem.doc),
                ).lastrowid
                for symbol in theorem.symbols:
                    postings.setdefault(symbol, []).append(row_id)
            database.executemany(
                "INSERT INTO postings VALUES (?, ?, ?, ?)",
                [(key, module_id, len(ids), json.dumps(ids)) for key, ids in postings.items()],
            )
        return int(module_id)


def _connected(path: Path) -> sqlite3.Connection:
    """Modules whose built files are gone are forgotten on the way."""
    database = sqlite3.connect(path, 600)
    # A write-ahead log needs shared memory, which machines on a network file system do not have.
    pragmas = "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON;"
    database.executescript(pragmas + _SCHEMA)
    known = database.execute("SELECT id, olean FROM modules").fetchall()
    gone = [(module,) for module, olean in known if not Path(olean).exists()]
    with database:
        database.executemany("DELETE FROM modules WHERE id = ?", gone)
    return database


def _own_entries(session: Session, draft: Draft | None) -> list[Entry]:
    return [
        Entry(theorem.name, "", frozenset(theorem.symbols), theorem.doc, True, theorem.command)
        for theorem in session.own_theorems(draft)
        if theorem.command is not None
    ]


class Scope:
    """The part of the index that one import set sees. Results do not depend on the rest."""

    def __init__(self, index: Index, modules: Mapping[int, str], project: Iterable[str]) -> None:
        self._index = index
        self._modules = modules
        self._project = frozenset(project)
        self._ids = json.dumps(list(modules))
        self._frequencies: dict[str, int] = {}
        self._commonest: list[str] = []
        count = f"SELECT count(*) FROM theorems WHERE {_IN_SCOPE}"
        self.size: int = index.query(count, self._ids)[0][0]

    def frequencies(self, symbols: Iterable[str]) -> dict[str, int]:
        """In how many theorems each symbol occurs."""
        wanted = set(symbols)
        if new := wanted - self._frequencies.keys():
            rows = self._index.query(
                "SELECT symbol, sum(size) FROM postings"
                f" WHERE symbol IN (SELECT value FROM json_each(?)) AND +{_IN_SCOPE} GROUP BY 1",
                json.dumps(list(new)),
                self._ids,
            )
            self._frequencies |= dict.fromkeys(new, 0) | dict(rows)
        return {symbol: self._frequencies[symbol] for symbol in wanted}

    def popular(self, namespace: str) -> list[str]:
        """The namespace's most used constants. For "", those of Lean's logic and notation."""
        if not self._commonest:
            self._commonest = [
                symbol
                for (symbol,) in self._index.query(
                    f"SELECT symbol FROM postings WHERE {_IN_SCOPE} GROUP BY 1"
                    " HAVING sum(size) >= ? ORDER BY sum(size) DESC, 1",
                    self._ids,
                    _WELL_KNOWN,
                )
            ]

        def is_inside(symbol: str) -> bool:
            space, _, last = symbol.rpartition(".")
            is_operator = space.lower().startswith(last.lower()) or not space
            return space == namespace if namespace else is_operator

        return list(itertools.islice(filter(is_inside, self._commonest), _MOST_POPULAR))

    def mentioning(self, symbols: Iterable[str]) -> list[Entry]:
        """The theorems that have any of the symbols."""
        return self._entries(
            "id IN (SELECT ids.value FROM postings, json_each(theorems) AS ids"
            f" WHERE symbol IN (SELECT value FROM json_each(?)) AND +{_IN_SCOPE})",
            json.dumps(list(symbols)),
            self._ids,
        )

    def containing(self, words: Iterable[str]) -> list[Entry]:
        """The theorems that have every word in their name or doc comment."""
        return self._entries(
            f"{_IN_SCOPE} AND NOT EXISTS (SELECT 1 FROM json_each(?)"
            " WHERE NOT instr(lower(name || ' ' || doc), lower(value)))",
            self._ids,
            json.dumps(list(words)),
        )

    def of_project(self) -> list[Entry]:
        own = [number for number, module in self._modules.items() if module in self._project]
        return self._entries(_IN_SCOPE, json.dumps(own))

    def _entries(self, condition: str, *values: object) -> list[Entry]:
        select = f"SELECT name, module, symbols, doc FROM theorems WHERE {condition} ORDER BY name"
        return [
            Entry(
                name,
                self._modules[module],
                frozenset(symbols.split("\n")),
                doc,
                self._modules[module] in self._project,
            )
            for name, module, symbols, doc in self._index.query(select, *values)
        ]

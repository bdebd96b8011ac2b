"""An index of imported theorems, kept for each built module and shared by every project."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from sorryless.errors import EnvironmentFault
from sorryless.lean.document import Document, Draft
from sorryless.lean.session import Session
from sorryless.lean.toolchain import Toolchain
from sorryless.lean.wire import Theorem
from sorryless.premises.citations import citations
from sorryless.premises.scope import Entry, IndexedModule, Scope
from sorryless.premises.step_files import StepSources, table_of
from sorryless.premises.steps import KnownSteps, StepTable
from sorryless.results import Listener, Progress, ignore
from sorryless.settings import cache_folder
from sorryless.source.site import Site

_FILE = "premises-4.sqlite"  # A change of schema or content takes a new name.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS modules (
    id INTEGER PRIMARY KEY AUTOINCREMENT, olean, is_exported, stamp, first, sizes,
    UNIQUE (olean, is_exported));
CREATE TABLE IF NOT EXISTS theorems (
    id INTEGER PRIMARY KEY, module REFERENCES modules ON DELETE CASCADE, name, symbols, doc, cites);
CREATE TABLE IF NOT EXISTS postings (
    symbol, module REFERENCES modules ON DELETE CASCADE, size, theorems,
    PRIMARY KEY (symbol, module)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS theorems_by_module ON theorems (module);
CREATE INDEX IF NOT EXISTS theorems_by_name ON theorems (name);
CREATE INDEX IF NOT EXISTS postings_by_module ON postings (module);
"""
_FIND = "SELECT id, first, sizes FROM modules WHERE olean = ? AND is_exported = ? AND stamp = ?"

_Key = tuple[str, bool, str]


class Index:
    """The theorems of built modules, in a database that processes and runs can share."""

    def __init__(self, toolchain: Toolchain, folder: Path | None = None) -> None:
        self._core = toolchain.root / "lib" / "lean"
        self._path = (folder or cache_folder()) / _FILE
        self._scopes: dict[str, Scope] = {}
        self._database: sqlite3.Connection | None = None
        self._own: WeakKeyDictionary[Document, list[Entry]] = WeakKeyDictionary()
        self._own_steps: WeakKeyDictionary[Document, StepTable] = WeakKeyDictionary()

    def scope(self, session: Session, listener: Listener = ignore) -> Scope:
        """The theorems that the open file imports. Modules not seen before are indexed now."""
        document = session.document
        assert document is not None
        if document.import_key not in self._scopes:
            modules = [*self._modules(session, document, listener)]
            self._scopes[document.import_key] = Scope(self.query, modules, document.project_modules)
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

    def _modules(
        self, session: Session, document: Document, listener: Listener
    ) -> Iterator[IndexedModule]:
        """One query finds them all, since each takes a lock, which is slow over a network."""
        rows = self.query("SELECT olean, is_exported, stamp, id, first, sizes FROM modules")
        known, names = {row[:3]: row[3:] for row in rows}, session.modules()
        for done, name in enumerate(names):
            if olean := self._olean(document, name):
                # A `module` sees less of its imports than a plain file does.
                status, is_exported = olean.stat(), document.header.is_module
                key = str(olean), is_exported, f"{status.st_size} {status.st_mtime_ns}"
                if key in known:
                    number, first, sizes = known[key]
                    yield IndexedModule(number, name, first, sizes)
                else:
                    listener(Progress(f"Indexing {name}", done, len(names)))
                    theorems = session.imported_theorems(name)
                    yield self.add(name, key, theorems, citations(olean) if theorems else {})

    def add(
        self, name: str, key: _Key, theorems: Sequence[Theorem], cited: Mapping[str, list[str]]
    ) -> IndexedModule:
        """In the place of an earlier build of the module. Another run may have got there first."""
        with self._open() as database:
            database.execute("BEGIN IMMEDIATE")
            if not database.execute(_FIND, key).fetchone():
                _insert(database, key, theorems, cited)
            number, first, sizes = database.execute(_FIND, key).fetchone()
        return IndexedModule(number, name, first, sizes)


def _insert(
    database: sqlite3.Connection,
    key: _Key,
    theorems: Sequence[Theorem],
    cited: Mapping[str, list[str]],
) -> None:
    database.execute("DELETE FROM modules WHERE olean = ? AND is_exported = ?", key[:2])
    (first,) = database.execute("SELECT coalesce(max(id), 0) + 1 FROM theorems").fetchone()
    sizes = bytes(min(len(theorem.symbols), 255) for theorem in theorems)
    values = *key, first, sizes
    module = database.execute("INSERT INTO modules VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid
    rows, postings = [], defaultdict[str, int](int)
    for at, theorem in enumerate(theorems):
        cites = "\n".join(sorted(set(cited.get(theorem.name, ())).difference(theorem.symbols)))
        symbols = "\n".join(theorem.symbols)
        rows.append((first + at, module, theorem.name, symbols, theorem.doc, cites))
        for symbol in theorem.symbols:
            postings[symbol] |= 1 << at
    database.executemany("INSERT INTO theorems VALUES (?, ?, ?, ?, ?, ?)", rows)
    database.executemany(
        "INSERT INTO postings VALUES (?, ?, ?, ?)",
        [
            (symbol, module, bits.bit_count(), bits.to_bytes(-(-bits.bit_length() // 8), "little"))
            for symbol, bits in postings.items()
        ],
    )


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
        Entry(found.name, "", frozenset(found.symbols), found.doc, True, found.command, found.cites)
        for found in session.own_theorems(draft)
        if found.command is not None
    ]

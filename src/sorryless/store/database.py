"""The SQLite file: its schema, its transactions, and what its failures mean."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from sorryless.errors import EnvironmentFault

FILE = "state.sqlite"

_FORMAT_1 = """
CREATE TABLE nodes (id TEXT PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE splits (id TEXT PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE journal (seq INTEGER PRIMARY KEY, time, run, kind, node, text, data);
CREATE TRIGGER journal_keeps BEFORE DELETE ON journal
    BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
CREATE TRIGGER journal_stays BEFORE UPDATE ON journal
    BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
CREATE TABLE runs (id INTEGER PRIMARY KEY, command, pid, files, started, ended, stop);
CREATE TABLE jobs (id TEXT PRIMARY KEY, run, parent, node, name, approach, state, budget, seconds);
CREATE INDEX jobs_by_parent ON jobs (parent);
CREATE TABLE messages (id INTEGER PRIMARY KEY, kind, subject, text);
CREATE TABLE experience (approach TEXT PRIMARY KEY, tries, wins);
CREATE TABLE files (name TEXT PRIMARY KEY, digest);
CREATE TABLE surveys (name TEXT PRIMARY KEY, key, declarations);
CREATE TABLE unaudited (name TEXT PRIMARY KEY, base, patches);
CREATE TABLE built_before (name TEXT PRIMARY KEY, digests);
"""

# The statements that take a store from format 1 to 2, and so on. A new store goes the same way.
_MIGRATIONS = (
    (
        "CREATE TABLE calls (id INTEGER PRIMARY KEY, run, node, model, tokens, usd,"
        " is_settled, is_closed)",
        "CREATE INDEX open_calls ON calls (is_closed)",
        "CREATE TABLE lessons (id INTEGER PRIMARY KEY, node, text, UNIQUE (node, text))",
        "CREATE TABLE audits (version TEXT PRIMARY KEY, doubt)",
    ),
    (
        "ALTER TABLE unaudited ADD COLUMN earlier DEFAULT '{}'",
        "ALTER TABLE unaudited ADD COLUMN allowed_axioms DEFAULT '[]'",
    ),
    (
        "ALTER TABLE jobs ADD COLUMN found DEFAULT ''",
        "CREATE TABLE unbuilt (name TEXT PRIMARY KEY)",
        "CREATE TABLE findings (id INTEGER PRIMARY KEY, subject, lane, text, is_used)",
        "CREATE TABLE edits (id INTEGER PRIMARY KEY, batch, name, base, patches)",
        "ALTER TABLE runs ADD COLUMN imports DEFAULT '[]'",
        "CREATE TABLE graph_version (number)",
        "INSERT INTO graph_version VALUES (0)",
    ),
)
VERSION = 1 + len(_MIGRATIONS)
_SCHEMA = f"{_FORMAT_1} PRAGMA user_version = 1;"
_PATIENCE_SECONDS = 60
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class Database:
    """With no `folder` it is in memory, for a run that must leave nothing behind."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._path = folder / FILE if folder else None
        self._lock = threading.RLock()
        with self._translated():
            if self._path and not self._path.exists():
                with FileLock(self._path.with_name("state.lock")):
                    if not self._path.exists():
                        _create(self._path)
            self._connection = sqlite3.connect(
                self._path or ":memory:",
                _PATIENCE_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        try:
            self._prepare()
            self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def execute(self, sql: str, *values: object) -> list[Any]:
        with self._lock, self._translated():
            return self._connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        """An inner transaction is part of the outer one."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            try:
                yield
                self.execute("COMMIT")
            finally:
                self._connection.rollback()

    def damaged(self, cause: str) -> EnvironmentFault:
        return EnvironmentFault(
            f"the store {self._path} is damaged ({cause}); restore it, or delete it to start "
            "afresh: the proofs in your sources do not depend on it"
        )

    def _prepare(self) -> None:
        if self._path is None:
            self._connection.executescript(_SCHEMA)
            return
        if (version := self._version()) > VERSION:
            raise EnvironmentFault(
                f"the store {self._path} has format {version}, from a newer Sorryless; upgrade"
            )
        if version < 1:
            raise self.damaged("it is empty, or not one of ours")
        if (finding := self.execute("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise self.damaged(" ".join(finding.split()))
        self.execute("PRAGMA synchronous = NORMAL")

    def _version(self) -> int:
        return int(self.execute("PRAGMA user_version")[0][0])

    def _migrate(self) -> None:
        if self._version() < VERSION:
            with self.transaction():  # Another process may have done it while we waited.
                for statements in _MIGRATIONS[self._version() - 1 :]:
                    for statement in statements:
                        self.execute(statement)
                self.execute(f"PRAGMA user_version = {VERSION}")

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                raise self.damaged(str(error)) from None
            raise EnvironmentFault(f"cannot use the store {self._path}: {error}") from None


def _create(path: Path) -> None:
    """The file appears whole or not at all, so an empty one can only be a damaged one."""
    staged = path.with_name(FILE + ".new")
    # The log of a store that was deleted would otherwise be replayed into this one.
    for suffix in (".new", ".new-journal", "-wal", "-shm"):
        path.with_name(FILE + suffix).unlink(missing_ok=True)
    with closing(sqlite3.connect(staged)) as connection:
        connection.executescript(f"BEGIN; {_SCHEMA} COMMIT; PRAGMA journal_mode = WAL;")
    staged.replace(path)

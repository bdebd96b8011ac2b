"""The one store: graph, jobs, budget and journal, changed together or not at all."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from sorryless.store.account import Account
from sorryless.store.database import Database
from sorryless.store.graph import Graph
from sorryless.store.invariants import violations
from sorryless.store.ledger import Ledger
from sorryless.store.memory import Memory
from sorryless.store.nodes import Node, Split
from sorryless.store.writes import WriteLog

_NODE = TypeAdapter(Node)
_SPLIT = TypeAdapter(Split)


@dataclass(frozen=True)
class Event:
    """A line of the journal. `node` is empty for one about the whole run."""

    seq: int
    time: float
    run: int | None
    kind: str
    node: str
    text: str
    data: dict[str, Any]


class Store:
    """The database of one project, with its graph in memory. With no folder, it keeps nothing."""

    def __init__(self, folder: Path | None) -> None:
        self.database = Database(folder)
        self.ledger = Ledger(self.database)
        self.account = Account(self.database, self.ledger)
        self.memory = Memory(self.database)
        self.writes = WriteLog(self.database)
        self.graph = Graph()
        try:
            self.reload()
        except BaseException:
            self.database.close()
            raise

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self.ledger.release()
        self.database.close()

    def reload(self) -> None:
        with self.database.transaction(writes=False):
            self._version = self._stored_version()
            nodes = self.database.execute("SELECT data FROM nodes ORDER BY rowid")
            splits = self.database.execute("SELECT data FROM splits ORDER BY rowid")
        try:
            stored = Graph(
                (_NODE.validate_json(data) for (data,) in nodes),
                (_SPLIT.validate_json(data) for (data,) in splits),
            )
        except ValidationError:
            raise self.database.damaged("a node cannot be read") from None
        if found := violations(stored):
            raise self.database.damaged(found[0])
        self.graph.nodes, self.graph.splits = stored.nodes, stored.splits

    @contextmanager
    def change(self) -> Iterator[Graph]:
        """One transaction, on the graph as any run beside this one has left it.

        If it fails, the graph in memory is as it was too.
        """
        graph = self.graph
        before = dict(graph.nodes), dict(graph.splits), self._version
        try:
            with self.database.transaction():
                if self._stored_version() != self._version:
                    self.reload()
                yield graph
                self._save("nodes", graph.nodes, graph.touched_nodes)
                self._save("splits", graph.splits, graph.touched_splits)
                if graph.touched_nodes or graph.touched_splits:
                    self._version += 1
                    self.database.execute("UPDATE graph_version SET number = ?", self._version)
        except BaseException:
            graph.nodes, graph.splits, self._version = before
            raise
        finally:
            graph.touched_nodes.clear()
            graph.touched_splits.clear()

    def log(self, kind: str, node: str, text: str, /, **data: object) -> None:
        values = time.time(), self.ledger.run, kind, node, text, to_json(data).decode()
        self.database.execute("INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?, ?)", *values)

    def events(self, *, run: int | None = None) -> list[Event]:
        rows = self.database.execute("SELECT * FROM journal WHERE ? IS NULL OR run = ?", run, run)
        return [Event(s, t, r, kind, n, text, json.loads(d)) for s, t, r, kind, n, text, d in rows]

    def last_verdicts(self) -> dict[str, float]:
        """For each node that the judge has had before it, when that last was."""
        select = "SELECT node, max(time) FROM journal WHERE kind = 'verdict' GROUP BY node"
        return dict(self.database.execute(select))

    def _stored_version(self) -> int:
        return int(self.database.execute("SELECT total(number) FROM graph_version")[0][0])

    def _save(self, table: str, items: dict[str, Any], touched: set[str]) -> None:
        for key in touched - items.keys():
            self.database.execute(f"DELETE FROM {table} WHERE id = ?", key)
        if not touched:
            return
        # New rows go in the graph's own order, which is the order of the sources.
        for key in (key for key in items if key in touched):
            self.database.execute(
                f"INSERT INTO {table} VALUES (?, ?) ON CONFLICT DO UPDATE SET data = excluded.data",
                key,
                to_json(items[key]).decode(),
            )

"""The record of what has been written to the user's files: until it is audited, and for `undo`."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from sorryless.source.text import Splice
from sorryless.source.writer import Patches
from sorryless.store.database import Database

_MOST_UNDOABLE = 20


@dataclass(frozen=True)
class Write:
    """One file's record. It is made first, so the file has `patches` or else still `earlier`."""

    name: str
    base: bytes
    """The user's own text, to which the patches apply."""
    patches: Patches
    earlier: Patches
    allowed_axioms: tuple[str, ...]


class WriteLog:
    """All that another process needs to finish the audit of one that was killed."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._execute = database.execute

    def unaudited(self) -> list[Write]:
        return [
            Write(name, base, _loaded(patches), _loaded(earlier), tuple(json.loads(axioms)))
            for name, base, patches, earlier, axioms in self._execute("SELECT * FROM unaudited")
        ]

    def record(self, write: Write) -> None:
        texts = _dumped(write.patches), _dumped(write.earlier), json.dumps(write.allowed_axioms)
        self._execute(
            "REPLACE INTO unaudited VALUES (?, ?, ?, ?, ?)", write.name, write.base, *texts
        )

    def built_before(self) -> dict[str, dict[str, str]]:
        """The modules that were built before the unaudited writes, with what each stated."""
        rows = self._execute("SELECT * FROM built_before")
        return {name: json.loads(digests) for name, digests in rows}

    def keep_built_before(self, modules: Mapping[str, Mapping[str, str]]) -> None:
        with self._database.transaction():
            for name, digests in modules.items():
                self._execute("REPLACE INTO built_before VALUES (?, ?)", name, json.dumps(digests))

    def keep_unbuilt(self, names: Iterable[str]) -> None:
        """Files whose writes have had an audit of the file alone."""
        for name in names:
            self._execute("REPLACE INTO unbuilt VALUES (?)", name)

    def unbuilt(self) -> list[str]:
        return [name for (name,) in self._execute("SELECT name FROM unbuilt ORDER BY name")]

    def mark_built(self) -> None:
        self._execute("DELETE FROM unbuilt")

    def keep_undoable(self, batch: int | str, write: Write) -> None:
        """`batch` is the same for all the writes of one command."""
        with self._database.transaction():
            # An earlier write to the same text is no longer in the file, or is part of this one.
            self._execute("DELETE FROM edits WHERE name = ? AND base = ?", write.name, write.base)
            values = batch, write.name, write.base, _dumped(write.patches)
            self._execute("INSERT INTO edits VALUES (NULL, ?, ?, ?, ?)", *values)
            latest = "SELECT batch FROM edits GROUP BY batch ORDER BY max(id) DESC LIMIT ?"
            self._execute(f"DELETE FROM edits WHERE batch NOT IN ({latest})", _MOST_UNDOABLE)

    def last_batch(self) -> dict[int, Write]:
        """The writes of the last command that made any, by number and the latest first."""
        last = "SELECT batch FROM edits ORDER BY id DESC LIMIT 1"
        rows = self._execute(
            f"SELECT id, name, base, patches FROM edits WHERE batch = ({last}) ORDER BY id DESC"
        )
        return {n: Write(name, base, _loaded(patches), {}, ()) for n, name, base, patches in rows}

    def mark_undone(self, number: int) -> None:
        self._execute("DELETE FROM edits WHERE id = ?", number)

    def mark_audited(self, names: Collection[str], undoable_as: int | str | None = None) -> None:
        with self._database.transaction():
            for write in self.unaudited():
                if undoable_as and write.patches and write.name in names:
                    self.keep_undoable(undoable_as, write)
            for name in names:
                self._execute("DELETE FROM unaudited WHERE name = ?", name)
            self._execute("DELETE FROM built_before WHERE NOT EXISTS (SELECT 1 FROM unaudited)")


def _dumped(patches: Patches) -> str:
    return json.dumps(
        {key: [(s.start, s.stop, s.new.decode()) for s in patches[key]] for key in patches}
    )


def _loaded(text: str) -> Patches:
    return {
        key: [Splice(start, stop, new.encode()) for start, stop, new in splices]
        for key, splices in json.loads(text).items()
    }

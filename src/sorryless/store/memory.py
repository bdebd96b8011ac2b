"""What one run leaves for the next besides the graph. None of it can make anything proved."""

from pydantic import TypeAdapter

from sorryless.lean.wire import Declaration
from sorryless.store.database import Database

_DECLARATIONS = TypeAdapter(list[Declaration])

# Each outcome weighs the earlier ones down, so the record is of about the last hundred.
_DECAY = 0.99


class Memory:
    """Experience, notes, digests and surveys: all that only saves a later run some work."""

    def __init__(self, database: Database) -> None:
        self._execute = database.execute

    def experience(self) -> dict[str, tuple[float, float]]:
        """For each approach, how often it was tried here and how often it settled its node."""
        return {
            name: (tries, wins) for name, tries, wins in self._execute("SELECT * FROM experience")
        }

    def learn(self, approach: str, has_won: bool) -> None:
        self._execute(
            "INSERT INTO experience VALUES (?, 1, ?) ON CONFLICT DO UPDATE"
            f" SET tries = tries * {_DECAY} + 1, wins = wins * {_DECAY} + excluded.wins",
            approach,
            int(has_won),
        )

    def lessons(self, node: str, count: int) -> list[str]:
        """The latest notes that models have kept, those about this node before any other."""
        select = "SELECT text FROM lessons ORDER BY node = ? DESC, id DESC LIMIT ?"
        return [text for (text,) in self._execute(select, node, count)]

    def keep_lesson(self, node: str, text: str) -> None:
        self._execute("REPLACE INTO lessons VALUES (NULL, ?, ?)", node, text)

    def audit(self, version: str) -> str | None:
        """A reviewer's doubt about this version of a statement: empty if it had none."""
        rows = self._execute("SELECT doubt FROM audits WHERE version = ?", version)
        return str(rows[0][0]) if rows else None

    def keep_audit(self, version: str, doubt: str) -> None:
        self._execute("REPLACE INTO audits VALUES (?, ?)", version, doubt)

    def digests(self) -> dict[str, str]:
        """For each file, a digest of it and all beneath it, as the graph last saw them."""
        return dict(self._execute("SELECT * FROM files"))

    def keep_digest(self, name: str, digest: str) -> None:
        self._execute("REPLACE INTO files VALUES (?, ?)", name, digest)

    def survey(self, name: str, key: str) -> list[Declaration] | None:
        rows = self._execute(
            "SELECT declarations FROM surveys WHERE name = ? AND key = ?", name, key
        )
        return _DECLARATIONS.validate_json(rows[0][0]) if rows else None

    def keep_survey(self, name: str, key: str, declarations: list[Declaration]) -> None:
        data = _DECLARATIONS.dump_json(declarations)
        self._execute("REPLACE INTO surveys VALUES (?, ?, ?)", name, key, data)

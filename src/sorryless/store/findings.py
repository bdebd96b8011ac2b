"""What a planner has found out about one statement, in all of its rounds."""

from sorryless.store.database import Database

_MOST_RECALLED = 8


class Findings:
    """A report is kept as soon as it is paid for, and is fresh until a plan has been made of it."""

    def __init__(self, database: Database, subject: str) -> None:
        self._execute = database.execute
        self._subject = subject

    def keep(self, lane: str, text: str) -> None:
        self._execute("INSERT INTO findings VALUES (NULL, ?, ?, ?, 0)", self._subject, lane, text)

    def fresh(self) -> dict[str, str]:
        select = "SELECT lane, text FROM findings WHERE subject = ? AND NOT is_used"
        return dict(self._execute(select, self._subject))

    def earlier(self) -> list[tuple[str, str]]:
        """The latest of the others, oldest first, each with its lane."""
        select = "SELECT lane, text FROM findings WHERE subject = ? AND is_used ORDER BY id"
        return [*dict.fromkeys(self._execute(select, self._subject))][-_MOST_RECALLED:]

    def mark_used(self) -> None:
        self._execute("UPDATE findings SET is_used = 1 WHERE subject = ?", self._subject)

"""What calls to models have cost. A call is on the account before it is made."""

from dataclasses import dataclass

from sorryless.store.database import Database
from sorryless.store.ledger import Ledger


@dataclass(frozen=True)
class Spend:
    """`usd` leaves out the `unpriced` calls, whose cost is unknown."""

    calls: int = 0
    tokens: int = 0
    usd: float = 0.0
    unpriced: int = 0

    @staticmethod
    def of_call(tokens: int, usd: float | None) -> "Spend":
        return Spend(1, tokens, usd or 0.0, int(usd is None))

    @property
    def cost(self) -> float | None:
        return None if self.unpriced else round(self.usd, 6)

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.calls + other.calls,
            self.tokens + other.tokens,
            self.usd + other.usd,
            self.unpriced + other.unpriced,
        )


class Account:
    """A call that is never settled, as after `kill -9`, stays at what was reserved for it."""

    def __init__(self, database: Database, ledger: Ledger) -> None:
        self._execute = database.execute
        self._ledger = ledger

    def reserve(self, run: int | None, node: str, model: str, most: Spend) -> int:
        ((call,),) = self._execute(
            "INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, 0, 0) RETURNING id",
            *(run, node, model, most.tokens, None if most.unpriced else most.usd),
        )
        return int(call)

    def settle(self, call: int, spent: Spend) -> None:
        """A request that the provider turned away is settled with no spend, and is no call."""
        if spent.calls:
            update = "UPDATE calls SET tokens = ?, usd = ?, is_settled = 1 WHERE id = ?"
            self._execute(update, spent.tokens, None if spent.unpriced else spent.usd, call)
        else:
            self._execute("DELETE FROM calls WHERE id = ?", call)

    def total(self) -> Spend:
        """Since the account was last closed."""
        return self._sum(self._open())

    def of_run(self, run: int | None) -> Spend:
        return self._sum("run IS ?", run)

    def of_target(self, node: str) -> Spend:
        """With its lemmas, since the account was last closed."""
        return self._sum(f"{self._open()} AND instr(node || '/', ?) = 1", f"{node}/")

    def of_node(self, node: str) -> Spend:
        return self._sum("node = ?", node)

    def by_node(self) -> dict[str, Spend]:
        nodes = self._execute("SELECT DISTINCT node FROM calls")
        return {node: self.of_node(node) for (node,) in nodes}

    def close(self) -> None:
        self._execute(f"UPDATE calls SET is_closed = 1 WHERE {self._open()}")

    def _open(self) -> str:
        """A run beside this one has caps of its own."""
        others = ", ".join(map(str, self._ledger.other_live_runs()))
        return f"NOT is_closed AND coalesce(run, 0) NOT IN ({others})"

    def _sum(self, condition: str, *values: object) -> Spend:
        ((calls, tokens, usd, priced),) = self._execute(
            f"SELECT count(*), total(tokens), total(usd), count(usd) FROM calls WHERE {condition}",
            *values,
        )
        return Spend(calls, int(tokens), usd, calls - priced)

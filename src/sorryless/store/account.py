"""What calls to models have cost. A call is on the account before it is made."""

from dataclasses import dataclass

from sorryless.store.database import Database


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

    def __init__(self, database: Database) -> None:
        self._execute = database.execute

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
        return self._sum("NOT is_closed")

    def of_run(self, run: int | None) -> Spend:
        return self._sum("run IS ?", run)

    def of_target(self, node: str) -> Spend:
        """With its lemmas, since the account was last closed."""
        return self._sum("NOT is_closed AND instr(node || '/', ?) = 1", f"{node}/")

    def by_node(self) -> dict[str, Spend]:
        nodes = self._execute("SELECT DISTINCT node FROM calls")
        return {node: self._sum("node = ?", node) for (node,) in nodes}

    def close(self) -> None:
        self._execute("UPDATE calls SET is_closed = 1 WHERE NOT is_closed")

    def _sum(self, condition: str, *values: object) -> Spend:
        ((calls, tokens, usd, priced),) = self._execute(
            f"SELECT count(*), total(tokens), total(usd), count(usd) FROM calls WHERE {condition}",
            *values,
        )
        return Spend(calls, int(tokens), usd, calls - priced)

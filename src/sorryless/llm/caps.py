"""The caps. The most that a call can cost is reserved before it is made, so none is overshot."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from sorryless.llm.assignment import Caller, CutShort
from sorryless.settings import Settings
from sorryless.store.account import Account, Spend
from sorryless.store.store import Store
from sorryless.system.process import POLL_SECONDS

# Of each cap, this much is kept for the hand-off report; of the calls, one if there are enough.
_RESERVE_SHARE = 0.05
_CALLS_THAT_SPARE_ONE = 10
# Research is to end at the cap that the user has set. A model that costs nothing still has this.
_RESEARCH_CALLS = 5000


class CapReached(Exception):
    """A cap leaves no room for a call. The message says which."""


class TheoremCapReached(CutShort):
    """A cap on one theorem leaves it no room for a call. Other theorems can go on."""


@dataclass(frozen=True)
class Caps:
    """The most that may be spent. Only the last call of a run may use the reserve."""

    usd: float | None = None
    calls: int | None = None
    tokens: int | None = None
    theorem_usd: float | None = None
    theorem_calls: int | None = None

    @staticmethod
    def of(settings: Settings) -> "Caps":
        chosen = settings.max_cost, settings.max_calls, settings.max_tokens, settings.theorem_cost
        is_bounded = any(cap is not None for cap in (*chosen, settings.time))
        if settings.research and is_bounded and "theorem_calls" not in settings.model_fields_set:
            return Caps(*chosen, _RESEARCH_CALLS)
        return Caps(*chosen, settings.theorem_calls)

    def share_spent(self, before: Spend, after: Spend) -> float:
        """Of the cap that the difference takes most of."""
        calls = after.calls - before.calls
        pairs = (
            (after.usd - before.usd, self.dollars),
            (after.tokens - before.tokens, self.tokens),
            (calls, self.calls),
            (calls, self.theorem_calls),
        )
        return max((spent / cap for spent, cap in pairs if cap), default=0.0)

    def broken_for_theorem_by(self, own: Spend) -> str | None:
        if self.theorem_usd is not None and own.usd > self.theorem_usd:
            return f"--theorem-cost {self.theorem_usd:g}"
        if self.theorem_calls is not None and own.calls > self.theorem_calls:
            return f"--theorem-calls {self.theorem_calls}"
        return None

    @property
    def dollars(self) -> float | None:
        """The least of those in dollars."""
        return min((cap for cap in (self.usd, self.theorem_usd) if cap is not None), default=None)

    def broken_by(self, total: Spend, *, is_last: bool) -> str | None:
        share = 1 if is_last else 1 - _RESERVE_SHARE
        if self.usd is not None and total.usd > share * self.usd:
            return f"--max-cost {self.usd:g}"
        if self.tokens is not None and total.tokens > share * self.tokens:
            return f"--max-tokens {self.tokens}"
        if self.calls is not None:
            spare = not is_last and self.calls >= _CALLS_THAT_SPARE_ONE
            if total.calls > self.calls - spare:
                return f"--max-calls {self.calls}"
        return None


@dataclass
class Reservation:
    """Room for size number `choice` of a call. `spent` starts at that, and is what is charged."""

    choice: int
    spent: Spend


class SpendLimiter:
    """Keeps calls within the caps. `others` are the accounts of projects that share them."""

    def __init__(self, store: Store, caps: Caps, others: Sequence[Account]) -> None:
        self.caps = caps
        self._store = store
        self._others = others
        self._in_flight = 0
        self._settled = threading.Condition()

    @contextmanager
    def reserved(self, model: str, sizes: Sequence[Spend], caller: Caller) -> Iterator[Reservation]:
        """`sizes` are the worst cases of a call, from the one wanted to the smallest of any use."""
        with self._settled:
            while (found := self._reserve(model, sizes, caller)) is None:
                self._settled.wait(POLL_SECONDS)
                caller.deadline.check()
            self._in_flight += 1
        call, reservation = found
        try:
            yield reservation
        finally:
            with self._settled:
                self._in_flight -= 1
                self._settled.notify_all()
                self._settle(call, model, reservation.spent, caller)

    def _reserve(
        self, model: str, sizes: Sequence[Spend], caller: Caller
    ) -> tuple[int, Reservation] | None:
        """Calls in flight will cost less than they hold, so waiting beats a shorter reply."""
        account = self._store.account
        with self._store.database.transaction():
            total = sum((other.total() for other in self._others), account.total())
            own = account.of_target(caller.target)
            for choice, size in enumerate(sizes):
                cap = self.caps.broken_by(total + size, is_last=caller.is_last)
                own_cap = self.caps.broken_for_theorem_by(own + size) if caller.target else None
                if cap is None and own_cap is None:
                    call = account.reserve(self._store.ledger.run, caller.node, model, size)
                    return call, Reservation(choice, size)
                if self._in_flight:
                    return None
        if cap is None:
            raise TheoremCapReached(
                f"{own_cap} leaves it no room for another call, after {described(own)}"
            )
        raise CapReached(f"{cap} leaves no room for another call, after {described(total)}")

    def _settle(self, call: int, model: str, spent: Spend, caller: Caller) -> None:
        with self._store.database.transaction():
            self._store.account.settle(call, spent)
            if spent.calls:
                text = f"{model}: {described(spent)}"
                self._store.log("call", caller.node, text, tokens=spent.tokens, usd=spent.cost)


def described(spend: Spend) -> str:
    cost = "an unknown cost" if spend.cost is None else f"${spend.cost:.4f}"
    return (
        f"{spend.calls} {'call' if spend.calls == 1 else 'calls'}, {spend.tokens} tokens and {cost}"
    )

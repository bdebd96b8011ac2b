"""What a model charges, from the user's table or from the one that genai-prices ships."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import partial

from genai_prices import Usage, calc_price
from genai_prices.types import AbstractUsage, ModelPrice

from sorryless.errors import InputError
from sorryless.settings import ModelEntry

Price = Callable[[AbstractUsage], float | None]
"""The dollars that a call costs. None if its counts cannot be right."""

# What providers add for their cache and for searching, where the user's table cannot say.
_CACHE_WRITE_FACTOR = Decimal("1.25")
_THOUSAND_SEARCHES = Decimal(30)


def find_price(name: str, entry: ModelEntry, provider: str | None, url: str) -> Price | None:
    """None if it is unknown. With no `provider`, a name is priced by its host, or its maker."""
    if given := [Decimal(p) for p in (entry.input_price, entry.output_price) if p is not None]:
        if len(given) == 1:
            raise InputError(f"give both input_price and output_price for {name}, or neither")
        cached = given[0] * _CACHE_WRITE_FACTOR
        table = ModelPrice(
            input_mtok=given[0],
            output_mtok=given[1],
            cache_write_mtok=cached,
            web_searches_kcount=_THOUSAND_SEARCHES,
        )
        return partial(_given_price, table)
    lookups = [{"provider_id": provider}] if provider else [{"provider_api_url": url}, {}]
    prices = (partial(_listed_price, name, lookup) for lookup in lookups)
    return next((price for price in prices if price(Usage(input_tokens=1, output_tokens=1))), None)


def highest(price: Price, prompt_tokens: int, reply_tokens: int) -> float:
    """The cost if the reply is as long as it may be, and no token is read from a cache."""
    usage = partial(Usage, input_tokens=prompt_tokens, output_tokens=reply_tokens)
    costs = (price(usage(cache_write_tokens=cached)) for cached in (0, prompt_tokens))
    return max(cost for cost in costs if cost is not None)


def _given_price(table: ModelPrice, usage: AbstractUsage) -> float | None:
    with suppress(ValueError):
        return float(table.calc_price(usage)["total_price"])
    return None


def _listed_price(name: str, lookup: dict[str, str], usage: AbstractUsage) -> float | None:
    with suppress(LookupError, ValueError):
        return float(calc_price(usage, name, **lookup).total_price)  # type: ignore[call-overload]
    return None

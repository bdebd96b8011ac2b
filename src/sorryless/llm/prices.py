"""What a model charges, from the user's table or from the one that genai-prices ships."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from genai_prices import Usage, calc_price
from genai_prices.types import AbstractUsage

from sorryless.errors import InputError
from sorryless.settings import ModelEntry

Price = Callable[[AbstractUsage], float]

_MILLION = 1e6

# What providers add for writing a prompt to their cache, where the user's table cannot say.
_CACHE_WRITE_FACTOR = 1.25


def find_price(name: str, entry: ModelEntry, provider: str | None, url: str) -> Price | None:
    """None if it is unknown. With no `provider`, a name is priced by its host, or its maker."""
    given = entry.input_price, entry.output_price
    if entry.input_price is not None and entry.output_price is not None:
        return partial(_given_price, entry.input_price, entry.output_price)
    if given != (None, None):
        raise InputError(f"give both input_price and output_price for {name}, or neither")
    lookups = [{"provider_id": provider}] if provider else [{"provider_api_url": url}, {}]
    for lookup in lookups:
        with suppress(LookupError):
            price = partial(_listed_price, name, lookup)
            if price(Usage(input_tokens=1, output_tokens=1)) > 0:
                return price
    return None


def highest(price: Price, prompt_tokens: int, reply_tokens: int) -> float:
    """The cost if the reply is as long as it may be, and no token is read from a cache."""
    return max(
        price(Usage(input_tokens=prompt_tokens, output_tokens=reply_tokens, cache_write_tokens=n))
        for n in (0, prompt_tokens)
    )


def _given_price(input_price: float, output_price: float, usage: AbstractUsage) -> float:
    prompt, reply, cached = (
        getattr(usage, part, 0) or 0
        for part in ("input_tokens", "output_tokens", "cache_write_tokens")
    )
    prompt += (_CACHE_WRITE_FACTOR - 1) * cached
    return (prompt * input_price + reply * output_price) / _MILLION


def _listed_price(name: str, lookup: dict[str, str], usage: AbstractUsage) -> float:
    return float(calc_price(usage, name, **lookup).total_price)  # type: ignore[call-overload]

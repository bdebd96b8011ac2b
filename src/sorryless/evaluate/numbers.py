"""The sorts whose values are numbers: unbounded ones, machine words, indices and characters."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from sorryless.evaluate.machine import ERASED, Value
from sorryless.lean.programs import Sort

_LETTERS = tuple(map(ord, "abA0 cz9Z,.-_(é\n)'\"\t€😀\0"))
_WIDTHS = (4, 7, 8, 15, 16, 31, 32, 63, 64)
_SURROGATES = range(0xD800, 0xE000)


@dataclass(frozen=True)
class Numbers:
    """The numbers from `low` up to `high`, which is left out. None is no bound.

    `layers` has, for each structure around the number, how many proofs it holds beside it.
    """

    low: int | None
    high: int | None
    layers: tuple[int, ...] = ()
    is_char: bool = False

    @staticmethod
    def of(sorts: Sequence[Sort], sort: int) -> "Numbers | None":
        info = inner = sorts[sort]
        if info.name in ("Nat", "Int"):
            return Numbers(0 if info.name == "Nat" else None, None)
        if info.modulus is None and info.name != "Char":
            return None
        layers = []
        while inner.constructors and (field := inner.constructors[0].fields[0]) is not None:
            layers.append(len(inner.constructors[0].fields) - 1)
            inner = sorts[field]
        if info.modulus is None:
            return Numbers(0, 0x110000, tuple(layers), is_char=True)
        low = -info.modulus // 2 if re.fullmatch(r"Int\d+|ISize", info.name or "") else 0
        return Numbers(low, low + info.modulus, tuple(layers))

    def __contains__(self, number: int) -> bool:
        is_above = self.low is None or self.low <= number
        is_below = self.high is None or number < self.high
        return is_above and is_below and not (self.is_char and number in _SURROGATES)

    def value(self, number: int) -> Value:
        """The number must be one of these."""
        made: Value = number if self.high is None else number % (self.high - (self.low or 0))
        for proofs in reversed(self.layers):
            made = (0, made, *[ERASED] * proofs)
        return made

    def number(self, value: Value) -> int:
        for _ in self.layers:
            value = value[1]
        is_wrapped = self.high is not None and self.low is not None and value >= self.high
        return int(value - (self.high or 0) + (self.low or 0) if is_wrapped else value)

    def of_size(self, size: int) -> Iterator[int]:
        found = _LETTERS[size : size + 1] if self.is_char else dict.fromkeys([size, -size])
        return (number for number in found if number in self)

    def small(self, size: int, rng: Random) -> int:
        if self.is_char:
            return rng.choice(_LETTERS[: 2 + 2 * size])
        number = rng.randint(0, size)
        if self.low != 0:
            number = rng.choice((number, -number))
        return number if number in self else number % (self.high or 1)

    def special(self, constants: Sequence[int], rng: Random) -> int:
        """One at or near an edge of the type or one of the constants, or anywhere below those."""
        if self.is_char:
            edges = [*_LETTERS, rng.randrange(32, 127)]
        elif self.high is None:
            edges = [2 ** rng.choice(_WIDTHS), rng.randrange(100)]
        else:
            edges = [self.low or 0, self.high - 1, self.high // 2, rng.randrange(self.high)]
        number = rng.choice(constants if constants and rng.random() < 0.6 else edges)
        way = rng.random()
        if way < 0.35:
            number += rng.choice((-1, 1))
        elif way < 0.55:
            number = rng.randint(0, 2 * abs(number))
        if self.low != 0 and rng.random() < 0.3:
            number = -number
        return number if number in self else self.small(2, rng)

    def smaller(self, number: int) -> Iterator[int]:
        if self.is_char:
            yield from _LETTERS[: _LETTERS.index(number) if number in _LETTERS else None]
            return
        if number < 0 and -number in self:
            yield -number
        step = abs(number)
        while step:
            yield number - step if number > 0 else number + step
            step //= 2

"""What is known of the signs of polynomials, and the products that follow from it."""

from dataclasses import dataclass
from enum import Enum, auto

from sorryless.evaluate.polynomials import Polynomial


class Sign(Enum):
    ZERO = auto()
    NONNEGATIVE = auto()
    POSITIVE = auto()


@dataclass(frozen=True)
class Known:
    """A polynomial and its sign."""

    whole: Polynomial
    sign: Sign


@dataclass(frozen=True)
class Product:
    """Some of what is known, by its places, times the square of `base`.

    An equation stands alone, and is multiplied by `base` itself.
    """

    factors: tuple[int, ...]
    base: Polynomial

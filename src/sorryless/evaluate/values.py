"""Values of any sort: all the small ones in order, random larger ones, and their Lean text."""

import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from random import Random

from sorryless.evaluate.machine import UNKNOWN, Machine, Unknown, Value, elements
from sorryless.lean.programs import Constructor, Sort

_MOST_OF_ONE_SIZE = 400
_SMALLEST_WITHIN = 6
_STRINGS = ("", "a", "b", "ab", "c", "ba", "aa")
_BOOLEANS = ("Bool", "Prop")


@dataclass(frozen=True)
class Table:
    """A function that is constant apart from a few arguments."""

    default: Value
    exceptions: tuple[tuple[Value, Value], ...] = ()

    def __call__(self, argument: Value) -> Value:
        for key, result in self.exceptions:
            if key == argument:
                return result
        return self.default


class Values:
    """`sorts` grows as the worker reports more of them."""

    def __init__(self, sorts: Sequence[Sort], machine: Machine) -> None:
        self._sorts = sorts
        self._machine = machine
        self._by_size: dict[tuple[int, int], list[Value]] = {}
        self._guards: dict[int, list[Callable[..., Value]]] = {}

    def smallest(self, sort: int, count: int) -> list[Value]:
        sizes = range(_SMALLEST_WITHIN + 1)
        found = itertools.chain.from_iterable(self.of_size(sort, size) for size in sizes)
        return list(itertools.islice(found, count))

    def of_size(self, sort: int, size: int) -> list[Value]:
        if (sort, size) not in self._by_size:
            self._by_size[sort, size] = []  # A type with no finite value must not loop.
            found = itertools.islice(self._enumerate(sort, size), _MOST_OF_ONE_SIZE)
            self._by_size[sort, size] = list(found)
        return self._by_size[sort, size]

    def tuples(self, sorts: Sequence[int | None], size: int) -> Iterator[tuple[Value, ...]]:
        """Every choice of one value for each sort, with sizes that add up to `size`."""
        if not sorts:
            yield from [()] if size == 0 else []
            return
        first, *rest = sorts
        for share in range(size + 1) if rest else [size]:
            heads = [None] * (share == 0) if first is None else self.of_size(first, share)
            for tail in self.tuples(rest, size - share) if heads else ():
                yield from ((head, *tail) for head in heads)

    def random(self, sort: int, size: int, rng: Random, *, is_wild: bool = False) -> Value:
        """`is_wild` allows numbers near powers of two, where machine words wrap round."""
        info = self._sorts[sort]
        if info.name in ("Nat", "Int"):
            number = rng.randint(0, size)
            if is_wild and rng.random() < 0.5:
                number = abs(2 ** rng.choice((4, 7, 8, 15, 16, 31, 32, 63, 64)) - number)
            return number if info.name == "Nat" else rng.choice((number, -number))
        if info.domain is not None and info.range is not None:
            keys = self.smallest(info.domain, 4)
            results = [self.random(info.range, 3, rng) for _ in range(len(keys) + 1)]
            return Table(results.pop(), tuple(zip(keys, results, strict=True)))
        if size > 0 and info.name not in _BOOLEANS and info.constructors:
            for _ in range(5):
                if (made := self._random_node(sort, size, rng, is_wild)) is not None:
                    return made
        choices = self.of_size(sort, 0) if info.constructors else self.smallest(sort, 2 + size)
        if not (choices := choices or self.smallest(sort, 3)):
            raise Unknown
        return rng.choice(choices)

    def smaller(self, sort: int, value: Value) -> Iterator[Value]:
        """Values a step smaller, for shrinking a counterexample."""
        info = self._sorts[sort]
        if info.name in ("Nat", "Int") and value:
            yield from dict.fromkeys([0, abs(value) // 2, value - (1 if value > 0 else -1)])
        elif isinstance(value, Table):
            for index in range(len(value.exceptions)):
                kept = value.exceptions[:index] + value.exceptions[index + 1 :]
                yield Table(value.default, kept)
        elif isinstance(value, tuple):
            fields = list(enumerate(info.constructors[value[0]].fields, start=1))
            yield from (value[at] for at, field in fields if field == sort)
            for at, field in fields:
                for part in self.smaller(field, value[at]) if field is not None else ():
                    if self._is_lawful(sort, made := (*value[:at], part, *value[at + 1 :])):
                        yield made

    def text(self, sort: int, value: Value, *, is_argument: bool = False) -> str:
        """Lean source for the value, where its type is known."""
        text = self._text(sort, value)
        is_atom = text[0] in '[("⟨#' or (" " not in text and text[0] != "-")
        return f"({text})" if is_argument and not is_atom else text

    def _text(self, sort: int, value: Value) -> str:
        info = self._sorts[sort]
        if info.name in _BOOLEANS:
            return str(value) if info.name == "Prop" else str(value).lower()
        if isinstance(value, int | str):
            return json.dumps(value)
        if info.domain is not None and info.range is not None:
            tests = "".join(
                f"if x = {self.text(info.domain, key)} then {self.text(info.range, result)} else "
                for key, result in value.exceptions
            )
            return f"fun {'x' if tests else '_'} => {tests}{self.text(info.range, value.default)}"
        if info.name == "Rat":
            return str(Fraction(value[1], value[2])).replace("/", " / ")
        constructor = info.constructors[value[0]]
        if info.name == "List" and (element := info.constructors[1].fields[0]) is not None:
            return f"[{', '.join(self.text(element, item) for item in elements(value))}]"
        is_structure = len(info.constructors) == 1 and bool(constructor.fields)
        fields = [
            "(by decide)" if field is None else self.text(field, part, is_argument=not is_structure)
            for field, part in zip(constructor.fields, value[1:], strict=True)
        ]
        if info.name == "Array":
            return "#" + fields[0]
        if is_structure:
            return ("({})" if info.name == "Prod" else "⟨{}⟩").format(", ".join(fields))
        return " ".join(["." + constructor.name.rpartition(".")[2], *fields])

    def _enumerate(self, sort: int, size: int) -> Iterator[Value]:
        info = self._sorts[sort]
        if info.name == "Nat":
            yield size
        elif info.name == "Int":
            yield from dict.fromkeys([size, -size])
        elif info.name in _BOOLEANS:
            yield from [False, True] if size == 0 else []
        elif info.name == "String":
            yield from _STRINGS[size : size + 1]
        elif info.domain is not None and info.range is not None:
            yield from map(Table, self.of_size(info.range, size))
            for key, result, default in self.tuples(
                [info.domain, info.range, info.range], size - 1
            ):
                if result != default:
                    yield Table(default, ((key, result),))
        else:
            for index, constructor in enumerate(info.constructors):
                own = bool(constructor.fields) and len(info.constructors) > 1
                for fields in self.tuples(constructor.fields, size - own) if size >= own else ():
                    if self._is_lawful(sort, (index, *fields)):
                        yield (index, *fields)

    def _random_node(self, sort: int, size: int, rng: Random, is_wild: bool) -> Value:
        constructors = self._sorts[sort].constructors
        weights = [size if sort in constructor.fields else 1 for constructor in constructors]
        (index,) = rng.choices(range(len(constructors)), weights)
        fields = constructors[index].fields
        cuts = sorted(rng.randint(0, size - 1) for _ in range(fields.count(sort) - 1))
        shares = iter(b - a for a, b in itertools.pairwise([0, *cuts, size - 1]))
        # What a recursive type holds is kept small, so that equal elements are common.
        other = min(size, 3) if sort in fields else size - (len(constructors) > 1)
        parts = [
            None
            if field is None
            else self.random(field, next(shares) if field == sort else other, rng, is_wild=is_wild)
            for field in fields
        ]
        return (index, *parts) if self._is_lawful(sort, (index, *parts)) else None

    def _is_lawful(self, sort: int, value: tuple[Value, ...]) -> bool:
        """Whether the proofs among a constructor's fields could be given."""
        constructors: Sequence[Constructor] = self._sorts[sort].constructors
        fields = constructors[value[0]].fields
        if None not in fields:
            return True
        if sort not in self._guards:
            self._guards[sort] = [self._machine.function(c.guard) for c in constructors]
        data = [part for field, part in zip(fields, value[1:], strict=True) if field is not None]
        self._machine.refuel()
        try:
            return bool(self._guards[sort][value[0]](*data))
        except UNKNOWN:
            return False

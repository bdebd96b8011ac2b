"""Values of any sort: all the small ones in order, random larger ones, and those near another."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from sorryless.evaluate.machine import ERASED, FUEL, Machine, Unknown, Value, equal, parts
from sorryless.evaluate.numbers import Numbers
from sorryless.lean.programs import Sort

_MOST_OF_ONE_SIZE = 400
_MOST_CANDIDATES = 500  # For one constructor and size, where proofs may rule most of them out.
_GUARD_FUEL = 500
_SMALLEST_WITHIN = 6
_STRINGS = ("", "a", "b", "ab", "c", "ba", "aa")
_CHARACTERS = Numbers(0, 0x110000, is_char=True)
_MOST_PARTS = 2000
_BOOLEANS = ("Bool", "Prop")


@dataclass(frozen=True)
class TableFunction:
    """A function that is constant apart from a few arguments."""

    default: Value
    exceptions: tuple[tuple[Value, Value], ...] = ()

    def __call__(self, argument: Value) -> Value:
        for key, result in self.exceptions:
            if equal(key, argument) if type(key) is tuple else key == argument:
                return result
        return self.default


class Constants(NamedTuple):
    """The literals in a statement and in its definitions."""

    numbers: Sequence[int] = ()
    texts: Sequence[str] = ()


class Maker(NamedTuple):
    """A function that gives values of a sort. With no `name`, it makes a collection from a list."""

    name: str
    args: tuple[int, ...]
    function: Callable[..., Value]


class Values:
    """Makes, changes and shrinks values. `sorts` grows as the worker reports more of them."""

    def __init__(self, sorts: Sequence[Sort], machine: Machine) -> None:
        self.sorts = sorts
        self.operations: dict[int, list[Maker]] = {}
        """The project's own ways to make values of a sort. They tend to keep its invariants."""
        self._numbers: dict[int, Numbers | None] = {}
        self._collectors: dict[int, Maker] = {}
        self._recipes: dict[tuple[int, Value], tuple[Maker, tuple[Value, ...]]] = {}
        self._is_operating = False
        self._machine = machine
        self._by_size: dict[tuple[int, int], list[Value]] = {}
        self._barren: set[tuple[int | None, ...]] = set()
        self._within: dict[int, list[int]] = {}
        self._guards: dict[int, list[Callable[..., Value]]] = {}

    def numbers(self, sort: int) -> Numbers | None:
        if sort not in self._numbers:
            self._numbers[sort] = Numbers.of(self.sorts, sort)
        return self._numbers[sort]

    def recipe(self, sort: int, value: Value) -> tuple[Maker, tuple[Value, ...]] | None:
        """How a value was made, if it holds a collection and so cannot be written as it is."""
        return self._recipes.get((sort, value)) if self._recipes else None

    def is_finite(self, sort: int | None) -> bool:
        """Whether `smallest` can give all of its values."""
        if sort is None or self.sorts[sort].name in _BOOLEANS:
            return True
        if numbers := self.numbers(sort):
            return numbers.low == 0 and _SMALLEST_WITHIN + 1 not in numbers
        constructors = self.sorts[sort].constructors
        return bool(constructors) and not any(c.fields for c in constructors)

    def smallest(self, sort: int, count: int) -> list[Value]:
        sizes = range(_SMALLEST_WITHIN + 1)
        found = itertools.chain.from_iterable(self.of_size(sort, size) for size in sizes)
        return list(itertools.islice(found, count))

    def of_size(self, sort: int | None, size: int) -> list[Value]:
        """A proof has no sort, and one value."""
        if sort is None:
            return [] if size else [ERASED]
        if (sort, size) not in self._by_size:
            self._by_size[sort, size] = []  # A type with no finite value must not loop.
            found = itertools.islice(self._enumerate(sort, size), _MOST_OF_ONE_SIZE)
            self._by_size[sort, size] = list(found)
        return self._by_size[sort, size]

    def tuples(self, sorts: Sequence[int | None], size: int) -> Iterator[tuple[Value, ...]]:
        """Every choice of one value for each sort, with sizes that add up to `size`."""
        if not sorts:
            if size == 0:
                yield ()
            return
        # Without this record, a last sort with no values would be met by every choice before it.
        if size < 0 or (key := (size, *sorts)) in self._barren:
            return
        first, *rest = sorts
        is_barren = True
        for share in range(size + 1) if rest else [size]:
            if heads := self.of_size(first, share):
                for tail in self.tuples(rest, size - share):
                    is_barren = False
                    yield from ((head, *tail) for head in heads)
        if is_barren:
            self._barren.add(key)

    def random(
        self, sort: int, size: int, rng: Random, constants: Constants | None = None
    ) -> Value:
        """With `constants` it draws on those, on each type's edges, and on the operations."""
        info = self.sorts[sort]
        is_special = constants is not None and rng.random() < 0.5
        if numbers := self.numbers(sort):
            if constants is not None and is_special:
                return numbers.value(numbers.special(constants.numbers, rng))
            return numbers.value(numbers.small(size, rng))
        if info.name == "String":
            return _random_text(size, rng, constants)
        if info.collection:
            maker = self._collector(sort)
            return self._made(sort, maker, (self.random(maker.args[0], size, rng, constants),))
        if is_special and sort in self.operations and not self._is_operating:
            value = self.random(sort, 0, rng)
            for _ in range(size + 1):
                value = self._operated(sort, value, rng, Constants())
            return value
        if info.domain is not None and info.range is not None:
            keys = self.smallest(info.domain, 4)
            share = size // 5 if self._holds(info.range, sort) else 3
            results = [self.random(info.range, share, rng) for _ in range(len(keys) + 1)]
            return TableFunction(results.pop(), tuple(zip(keys, results, strict=True)))
        if size > 0 and info.name not in _BOOLEANS and info.constructors:
            for _ in range(5):
                if (made := self._random_node(sort, size, rng, constants)) is not None:
                    return made
        choices = self.of_size(sort, 0) if info.constructors else self.smallest(sort, 2 + size)
        if not (choices := choices or self.smallest(sort, 3)):
            raise Unknown
        return rng.choice(choices)

    def changed(self, sort: int, value: Value, rng: Random, constants: Constants) -> Value:
        """A value that differs from this one in one place, or by one operation."""
        if numbers := self.numbers(sort):
            near = numbers.number(value) + rng.choice((-2, -1, 1, 2))
            if near in numbers and rng.random() < 0.6:
                return numbers.value(near)
        elif sort in self.operations and rng.random() < 0.5:
            return self._operated(sort, value, rng, constants)
        elif isinstance(value, str) and rng.random() < 0.8:
            at = rng.randint(0, len(value))
            return value[:at] + _random_text(1, rng, constants) + value[at + rng.randint(0, 1) :]
        elif isinstance(value, tuple) and self.sorts[sort].constructors:
            fields = enumerate(self.sorts[sort].constructors[value[0]].fields, start=1)
            data = [(at, field) for at, field in fields if field is not None]
            if data and rng.random() < 0.85:
                at, field = rng.choice(data)
                made = (
                    *value[:at],
                    self.changed(field, value[at], rng, constants),
                    *value[at + 1 :],
                )
                return made if self._is_lawful(sort, made) else value
        return self.random(sort, rng.randint(0, 4), rng, constants)

    def smaller(self, sort: int, value: Value) -> Iterator[Value]:
        """Values a step smaller, for shrinking a counterexample."""
        info = self.sorts[sort]
        if numbers := self.numbers(sort):
            yield from map(numbers.value, numbers.smaller(numbers.number(value)))
        elif isinstance(value, str):
            yield from (value[:at] + value[at + 1 :] for at in range(len(value)))
            for at, char in enumerate(value):
                yield from (
                    value[:at] + chr(c) + value[at + 1 :] for c in _CHARACTERS.smaller(ord(char))
                )
        elif recipe := self.recipe(sort, value):
            maker, args = recipe
            yield from (arg for own, arg in zip(maker.args, args, strict=True) if own == sort)
            for others in self.smaller_tuples(maker.args, args):
                with suppress(Unknown):
                    yield self._made(sort, maker, others)
        elif isinstance(value, TableFunction):
            for index in range(len(value.exceptions)):
                kept = value.exceptions[:index] + value.exceptions[index + 1 :]
                yield TableFunction(value.default, kept)
        elif isinstance(value, tuple) and info.constructors:
            fields = list(enumerate(info.constructors[value[0]].fields, start=1))
            yield from (value[at] for at, field in fields if field == sort)
            for at, field in fields:
                if field is None:
                    continue
                for part in self.smaller(field, value[at]):
                    if self._is_lawful(sort, made := (*value[:at], part, *value[at + 1 :])):
                        yield made

    def smaller_tuples(
        self, sorts: Sequence[int], values: tuple[Value, ...]
    ) -> Iterator[tuple[Value, ...]]:
        """One value is made smaller, and then also all that are equal to it."""
        for at, sort in enumerate(sorts):
            twins = [i for i, own in enumerate(sorts) if own == sort and values[i] == values[at]]
            for value in self.smaller(sort, values[at]):
                yield (*values[:at], value, *values[at + 1 :])
                if twins[1:]:
                    yield tuple(value if i in twins else old for i, old in enumerate(values))

    def _collector(self, sort: int) -> Maker:
        if sort not in self._collectors and (how := self.sorts[sort].collection):
            self._collectors[sort] = Maker("", (how.items,), self._machine.function(how.make))
        return self._collectors[sort]

    def _made(self, sort: int, maker: Maker, args: tuple[Value, ...]) -> Value:
        value = self._machine.run(maker.function, args, 10 * FUEL)
        parts(value, _MOST_PARTS)
        self._holds(sort, sort)
        is_new = value not in args and (sort, value) not in self._recipes
        if is_new and any(self.sorts[held].collection for held in self._within[sort]):
            self._recipes[sort, value] = maker, args
        return value

    def _operated(self, sort: int, value: Value, rng: Random, constants: Constants) -> Value:
        """What an operation makes of the value. One that starts afresh is seldom chosen."""
        makers = self.operations[sort]
        (maker,) = rng.choices(makers, [8 if sort in maker.args else 1 for maker in makers])
        # Arguments that were built by operations in their turn could multiply without end.
        self._is_operating = True
        try:
            args = tuple(
                value
                if arg == sort
                else self.random(arg, 6, rng, constants if rng.random() < 0.2 else None)
                for arg in maker.args
            )
        finally:
            self._is_operating = False
        with suppress(Unknown):
            return self._made(sort, maker, args)
        return value

    def _enumerate(self, sort: int, size: int) -> Iterator[Value]:
        info = self.sorts[sort]
        if numbers := self.numbers(sort):
            yield from map(numbers.value, numbers.of_size(size))
        elif info.collection:
            with suppress(Unknown):
                for items in self.of_size(info.collection.items, size):
                    yield self._made(sort, self._collector(sort), (items,))
        elif info.name in _BOOLEANS:
            if size == 0:
                yield from (False, True)
        elif info.name == "String":
            yield from _STRINGS[size : size + 1]
        elif info.domain is not None and info.range is not None:
            yield from map(TableFunction, self.of_size(info.range, size))
            for key, result, default in self.tuples(
                [info.domain, info.range, info.range], size - 1
            ):
                if result != default:
                    yield TableFunction(default, ((key, result),))
        else:
            for index, constructor in enumerate(info.constructors):
                own = bool(constructor.fields) and len(info.constructors) > 1
                candidates = self.tuples(constructor.fields, size - own)
                for fields in itertools.islice(candidates, _MOST_CANDIDATES):
                    if self._is_lawful(sort, (index, *fields)):
                        yield (index, *fields)

    def _random_node(self, sort: int, size: int, rng: Random, constants: Constants | None) -> Value:
        """The fields that may hold this sort again share the size, so that the value is finite."""
        constructors = self.sorts[sort].constructors
        inner = [sum(self._holds(field, sort) for field in c.fields) for c in constructors]
        (index,) = rng.choices(range(len(constructors)), [size if n else 1 for n in inner])
        cuts = sorted(rng.randint(0, size - 1) for _ in range(inner[index] - 1))
        shares = iter(b - a for a, b in itertools.pairwise([0, *cuts, size - 1]))
        # What a recursive type holds is kept small, so that equal elements are common.
        other = min(size, 3) if inner[index] else size - (len(constructors) > 1)
        made: list[Value] = [index]
        for field in constructors[index].fields:
            share = next(shares) if self._holds(field, sort) else other
            made.append(ERASED if field is None else self.random(field, share, rng, constants))
        return tuple(made) if self._is_lawful(sort, tuple(made)) else None

    def _holds(self, outer: int | None, sort: int) -> bool:
        """Whether a value of the outer sort may be, or hold, a value of the other."""
        if outer is None:
            return False
        if outer not in self._within:
            self._within[outer] = found = [outer]
            for info in map(self.sorts.__getitem__, found):
                held = {info.range, *(field for c in info.constructors for field in c.fields)}
                found += [field for field in held if field is not None and field not in found]
        return sort in self._within[outer]

    def _is_lawful(self, sort: int, value: tuple[Value, ...]) -> bool:
        """Whether the proofs among a constructor's fields could be given."""
        constructors = self.sorts[sort].constructors
        fields = constructors[value[0]].fields
        if None not in fields:
            return True
        if sort not in self._guards:
            self._guards[sort] = [self._machine.function(c.guard) for c in constructors]
        data = [part for field, part in zip(fields, value[1:], strict=True) if field is not None]
        try:
            return bool(self._machine.run(self._guards[sort][value[0]], data, _GUARD_FUEL))
        except Unknown:
            return False


def _random_text(size: int, rng: Random, constants: Constants | None) -> str:
    def piece() -> str:
        if constants is None or rng.random() < 0.4:
            return chr(_CHARACTERS.small(min(size, 2), rng))
        if constants.texts and rng.random() < 0.5:
            return rng.choice(constants.texts)
        return chr(_CHARACTERS.special(constants.numbers, rng))

    return "".join(piece() for _ in range(rng.randint(min(size, 1), size)))

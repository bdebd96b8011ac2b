"""Values of any sort: all the small ones in order, random larger ones, and their Lean text."""

import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from random import Random

from sorryless.evaluate.machine import ERASED, Machine, Unknown, Value, elements
from sorryless.lean.programs import Sort

_MOST_OF_ONE_SIZE = 400
_MOST_CANDIDATES = 500  # For one constructor and size, where proofs may rule most of them out.
_GUARD_FUEL = 500
_SMALLEST_WITHIN = 6
_STRINGS = ("", "a", "b", "ab", "c", "ba", "aa")
_BOOLEANS = ("Bool", "Prop")


@dataclass(frozen=True)
class TableFunction:
    """A function that is constant apart from a few arguments."""

    default: Value
    exceptions: tuple[tuple[Value, Value], ...] = ()

    def __call__(self, argument: Value) -> Value:
        for key, result in self.exceptions:
            if key == argument:
                return result
        return self.default


class Values:
    """Makes, shrinks and prints values. `sorts` grows as the worker reports more of them."""

    def __init__(self, sorts: Sequence[Sort], machine: Machine) -> None:
        self._sorts = sorts
        self._machine = machine
        self._by_size: dict[tuple[int, int], list[Value]] = {}
        self._barren: set[tuple[int | None, ...]] = set()
        self._within: dict[int, list[int]] = {}
        self._guards: dict[int, list[Callable[..., Value]]] = {}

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
            share = size // 5 if self._holds(info.range, sort) else 3
            results = [self.random(info.range, share, rng) for _ in range(len(keys) + 1)]
            return TableFunction(results.pop(), tuple(zip(keys, results, strict=True)))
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
        elif isinstance(value, TableFunction):
            for index in range(len(value.exceptions)):
                kept = value.exceptions[:index] + value.exceptions[index + 1 :]
                yield TableFunction(value.default, kept)
        elif isinstance(value, tuple):
            fields = list(enumerate(info.constructors[value[0]].fields, start=1))
            yield from (value[at] for at, field in fields if field == sort)
            for at, field in fields:
                if field is None:
                    continue
                for part in self.smaller(field, value[at]):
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
        if isinstance(value, int):
            return str(Decimal(value))  # `str` refuses a number of more than 4,300 digits.
        if isinstance(value, str):
            return json.dumps(value, ensure_ascii=False)
        if info.domain is not None and info.range is not None:
            tests = "".join(
                f"if x = {self.text(info.domain, key)} then {self.text(info.range, result)} else "
                for key, result in value.exceptions
            )
            return f"fun {'x' if tests else '_'} => {tests}{self.text(info.range, value.default)}"
        if info.name == "Rat":
            return f"{Decimal(value[1])} / {Decimal(value[2])}".removesuffix(" / 1")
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

    def _random_node(self, sort: int, size: int, rng: Random, is_wild: bool) -> Value:
        """The fields that may hold this sort again share the size, so that the value is finite."""
        constructors = self._sorts[sort].constructors
        inner = [sum(self._holds(field, sort) for field in c.fields) for c in constructors]
        (index,) = rng.choices(range(len(constructors)), [size if n else 1 for n in inner])
        cuts = sorted(rng.randint(0, size - 1) for _ in range(inner[index] - 1))
        shares = iter(b - a for a, b in itertools.pairwise([0, *cuts, size - 1]))
        # What a recursive type holds is kept small, so that equal elements are common.
        other = min(size, 3) if inner[index] else size - (len(constructors) > 1)
        made: list[Value] = [index]
        for field in constructors[index].fields:
            share = next(shares) if self._holds(field, sort) else other
            made.append(
                ERASED if field is None else self.random(field, share, rng, is_wild=is_wild)
            )
        return tuple(made) if self._is_lawful(sort, tuple(made)) else None

    def _holds(self, outer: int | None, sort: int) -> bool:
        """Whether a value of the outer sort may be, or hold, a value of the other."""
        if outer is None:
            return False
        if outer not in self._within:
            self._within[outer] = found = [outer]
            for info in map(self._sorts.__getitem__, found):
                held = {info.range, *(field for c in info.constructors for field in c.fields)}
                found += [field for field in held if field is not None and field not in found]
        return sort in self._within[outer]

    def _is_lawful(self, sort: int, value: tuple[Value, ...]) -> bool:
        """Whether the proofs among a constructor's fields could be given."""
        constructors = self._sorts[sort].constructors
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

"""The part of the premise index that one set of imports sees.

A set of its theorems is an integer with a bit for each. So a symbol that is in a hundred thousand
statements costs a query little more than one that is in ten.
"""

import itertools
import json
import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

_AMONG = "IN (SELECT value FROM json_each(?))"
_WELL_KNOWN = 15  # Theorems about a constant.
_MOST_POPULAR = 140
_MOST_KEPT_ENTRIES, _MOST_KEPT_SETS = 20_000, 300
_MOST_SYMBOLS = 24  # Of a statement that is to count as like another.


@dataclass(frozen=True)
class Entry:
    """A theorem in the index, with the constants that its statement names."""

    name: str
    module: str
    symbols: frozenset[str]
    doc: str
    in_project: bool
    command: int = 0
    """For a theorem of the open file, the number of the command that states it."""
    cites: tuple[str, ...] = ()
    """The other constants that the text of its proof names."""


class IndexedModule(NamedTuple):
    """Its theorems have the ids from `first` on. `sizes` has the number of symbols of each."""

    id: int
    name: str
    first: int
    sizes: bytes


class Scope:
    """Queries about the theorems of some modules. Results do not depend on the rest."""

    def __init__(
        self,
        query: Callable[..., list[Any]],
        modules: Sequence[IndexedModule],
        project: Iterable[str],
    ) -> None:
        self.size = sum(len(module.sizes) for module in modules)
        self._query = query
        self._modules = [module for module in modules if module.sizes]
        self._names = {module.id: module.name for module in self._modules}
        self._distances = {module.name: n for n, module in enumerate(reversed(self._modules))}
        self._project = frozenset(project)
        self._ids = json.dumps(list(self._names))
        # Each module starts on a byte of its own.
        padded = [m.sizes + b"\xff" * (-len(m.sizes) % 8) for m in self._modules]
        self._sizes = b"".join(padded)
        self._starts = list(itertools.accumulate(map(len, padded), initial=0))
        self._bytes = {m.id: at // 8 for m, at in zip(self._modules, self._starts, strict=False)}
        self._frequencies: dict[str, int] = {}
        self._commonest: list[str] = []
        self._by_symbol: dict[str, int] = {}
        self._by_size: dict[int, int] = {}
        self._by_id: dict[int, Entry] = {}

    def frequencies(self, symbols: Iterable[str]) -> dict[str, int]:
        """In how many theorems each symbol occurs."""
        wanted = set(symbols)
        if new := wanted - self._frequencies.keys():
            rows = self._query(
                f"SELECT symbol, sum(size) FROM postings WHERE symbol {_AMONG}"
                f" AND +module {_AMONG} GROUP BY 1",
                json.dumps(list(new)),
                self._ids,
            )
            self._frequencies |= dict.fromkeys(new, 0) | dict(rows)
        return {symbol: self._frequencies[symbol] for symbol in wanted}

    def distance_to(self, entry: Entry) -> int:
        """How many modules with theorems are imported after its own."""
        return self._distances.get(entry.module, 0)

    def popular(self, namespace: str) -> list[str]:
        """The namespace's most used constants. For "", those of Lean's logic and notation."""
        if not self._commonest:
            self._commonest = [
                symbol
                for (symbol,) in self._query(
                    f"SELECT symbol FROM postings WHERE module {_AMONG} GROUP BY 1"
                    " HAVING sum(size) >= ? ORDER BY sum(size) DESC, 1",
                    self._ids,
                    _WELL_KNOWN,
                )
            ]

        def is_inside(symbol: str) -> bool:
            space, _, last = symbol.rpartition(".")
            is_operator = space.lower().startswith(last.lower()) or not space
            return space == namespace if namespace else is_operator

        return list(itertools.islice(filter(is_inside, self._commonest), _MOST_POPULAR))

    def mentioning(self, symbols: Iterable[str]) -> list[Entry]:
        """The theorems that have any of the symbols."""
        return self._at(_members(reduce(or_, map(self._with, symbols), 0)))

    def resembling(self, symbols: Collection[str], most: int) -> list[Entry]:
        """The theorems whose sets of symbols are nearest to this one, by Jaccard's index."""
        sharing = [(1 << len(self._sizes)) - 1]  # By how many of the symbols they have.
        for members in map(self._with, symbols):
            pairs = zip([*sharing, 0], [0, *sharing], strict=True)
            sharing = [same & ~members | fewer & members for same, fewer in pairs]
        kinds = itertools.combinations_with_replacement(range(1, _MOST_SYMBOLS + 1), 2)
        found = 0
        for shared, size in sorted(kinds, key=lambda k: -k[0] / (k[1] + len(symbols) - k[0] or 1)):
            members = sharing[shared] & self._of_size(size) if shared < len(sharing) else 0
            if members and (found | members).bit_count() > most:
                last = itertools.islice(_members(members), most - found.bit_count())
                return self._at([*_members(found), *last])
            found |= members
        return self._at(_members(found))

    def named(self, names: Iterable[str]) -> list[Entry]:
        return self._where(f"name {_AMONG} AND +module {_AMONG}", json.dumps([*names]), self._ids)

    def containing(self, words: Iterable[str]) -> list[Entry]:
        """The theorems that have every word in their name or doc comment."""
        patterns = ["%" + re.sub(r"[%_\\]", r"\\\g<0>", word) + "%" for word in words]
        tests = [r"(name LIKE ? ESCAPE '\' OR doc LIKE ? ESCAPE '\')"] * len(patterns)
        values = (pattern for pattern in patterns for _ in range(2))
        return self._where(" AND ".join([*tests, f"+module {_AMONG}"]), *values, self._ids)

    def of_project(self) -> list[Entry]:
        own = [module.id for module in self._modules if module.name in self._project]
        return self._where(f"module {_AMONG}", json.dumps(own))

    def _with(self, symbol: str) -> int:
        if symbol not in self._by_symbol:
            if len(self._by_symbol) > _MOST_KEPT_SETS:
                self._by_symbol.clear()
            bits = bytearray(len(self._sizes) // 8)
            select = "SELECT module, theorems FROM postings WHERE symbol = ?"
            for module, own in self._query(select, symbol):
                if (start := self._bytes.get(module)) is not None:
                    bits[start : start + len(own)] = own
            self._by_symbol[symbol] = int.from_bytes(bits, "little")
        return self._by_symbol[symbol]

    def _of_size(self, size: int) -> int:
        if size not in self._by_size:
            digits = self._sizes.translate(b"0" * size + b"1" + b"0" * (255 - size))
            self._by_size[size] = int(b"0" + digits[::-1], 2)
        return self._by_size[size]

    def _at(self, places: Iterable[int]) -> list[Entry]:
        ids = []
        for place in places:
            at = bisect_right(self._starts, place) - 1
            ids.append(self._modules[at].first + place - self._starts[at])
        if len(self._by_id) > _MOST_KEPT_ENTRIES:
            self._by_id.clear()
        if new := [number for number in ids if number not in self._by_id]:
            self._by_id |= self._read(f"id {_AMONG} AND +module {_AMONG}", str(new), self._ids)
        # Another run may have replaced a module that was built again.
        return sorted(filter(None, map(self._by_id.get, ids)), key=lambda entry: entry.name)

    def _where(self, condition: str, *values: object) -> list[Entry]:
        return sorted(self._read(condition, *values).values(), key=lambda entry: entry.name)

    def _read(self, condition: str, *values: object) -> dict[int, Entry]:
        select = f"SELECT id, name, module, symbols, doc, cites FROM theorems WHERE {condition}"
        return {
            number: Entry(
                name,
                self._names[module],
                frozenset(symbols.split("\n")),
                doc,
                self._names[module] in self._project,
                cites=tuple(cites.splitlines()),
            )
            for number, name, module, symbols, doc, cites in self._query(select, *values)
        }


def _members(bits: int) -> Iterator[int]:
    """Those of the modules that are imported last come first."""
    digits = f"{bits:b}"
    return (len(digits) - found.end() for found in re.finditer("1", digits))

"""Choosing, for the goals of one declaration, the theorems that its proof may use."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from heapq import nlargest
from itertools import chain, islice, zip_longest

from sorryless.judge.demands import forbidden_axioms
from sorryless.lean.session import Session
from sorryless.lean.wire import Constant, Goal, Use
from sorryless.premises.index import Index
from sorryless.premises.names import NAME, likeness, name_words, overlap
from sorryless.premises.ranking import scored
from sorryless.premises.scope import Entry, Scope
from sorryless.source.site import Site

CONNECTIVES = {"Eq", "Not", "And", "Or", "Iff", "Exists"}

# Lean's tactics are built on these. They fit many goals, and no person would cite one.
_INTERNAL = ("Lean.Grind.", "Lean.Omega.", "Int.Linear.", "Nat.Linear.", "Std.Internal.")

# A symbol is common if one theorem in so many has it. So many are taken for each of the rarest.
_COMMON_ONE_IN, _RAREST, _FOR_EACH = 30, 2, 6

# Of the ranked theorems, how many of the project's and of the libraries' are looked at closely.
_SHORTLIST = 16

# How many of them Lean tries against a goal, how many of those with unfolding, and how many
# theorems just above the target join them whatever their rank.
_LONGLIST, _PATIENCE, _NEIGHBOURS = 400, 40, 12


@dataclass(frozen=True)
class AllowedPremises:
    """What a job's proofs may rest on."""

    may_rest_on_open: bool
    settled: frozenset[str]
    """Constants that look open to the worker, but have been proved since it read them."""
    banned: frozenset[str]
    """Constants that are false, or suspected to be, or have errors."""
    allowed_axioms: tuple[str, ...]


@dataclass(frozen=True)
class PremiseSelector:
    """Finds theorems for the goals of one site. More `effort` makes its shortlists longer."""

    lean: Session
    index: Index
    site: Site
    allowed: AllowedPremises
    effort: int = 1
    hint: str | None = None

    @cached_property
    def above(self) -> list[Entry]:
        """The file's theorems before the target."""
        return self.index.above(self.lean, self.site.draft, self.site.target.command)

    @property
    def scope(self) -> Scope:
        """The theorems that the file imports."""
        return self.index.scope(self.lean)

    def best(self, goal: Goal, symbols: Mapping[str, float]) -> list[Constant]:
        """The most promising first, for a goal with these weighted symbols."""
        ranked, most = self.beyond_logic(symbols), _SHORTLIST * self.effort
        own = [entry.name for entry in ranked if entry.in_project]
        others = [entry.name for entry in ranked if not entry.in_project]
        names = dict.fromkeys([*self._hinted, *own[:most], *others[:most]])
        return [
            found.model_copy(update={"in_project": True}) if found.name in self._hinted else found
            for found in self.usable(goal, list(names))
        ]

    def beyond_logic(self, symbols: Mapping[str, float]) -> list[Entry]:
        """The ranking without the likes of `Eq.symm`, which proofs cite and tactics do not need."""
        ranked = (entry for entry, _ in self._ranking(symbols))
        return [entry for entry in ranked if entry.in_project or entry.symbols - CONNECTIVES]

    def fitting(
        self, goal: Goal, symbols: Collection[str], cited: Sequence[str]
    ) -> dict[str, frozenset[Use]]:
        """Of the `cited` and a much longer list than `best`, those that Lean finds to fit."""
        ranked = self._ranked(symbols)
        alike = nlargest(_NEIGHBOURS * 2, ranked, key=partial(likeness, self.site.target.label))
        nearest = [entry.name for entry in reversed(self.above[-_NEIGHBOURS:])]

        def promise(entry: Entry) -> float:
            return likeness(self._stem, entry.name) + overlap(set(symbols), entry.symbols)

        kin = [entry.name for entry in nlargest(_NEIGHBOURS, self._kin, key=promise)]
        rows = zip_longest(ranked[:_LONGLIST], alike, cited, nearest, kin)
        ways = self.lean.fits(goal, [*dict.fromkeys(filter(None, chain(*rows)))], _PATIENCE)
        # Few theorems conclude a goal, and those few are the likeliest.
        best = sorted(ways, key=lambda name: not ways[name] & {"apply", "symm"})
        return {name: ways[name] for name in best[: 2 * _SHORTLIST]}

    def odds(self, symbols: Collection[str]) -> list[tuple[str, float]]:
        """The likeliest first, each with the logarithm of the odds that the proof cites it."""
        return [(entry.name, odds) for entry, odds in self._ranking(dict.fromkeys(symbols, 1.0))]

    def uncommon(self, symbols: Collection[str]) -> list[str]:
        """Those that few of the imported theorems have, the rarest first."""
        counts = self.scope.frequencies(symbols)
        few = (
            symbol
            for symbol in sorted(symbols)
            if counts[symbol] * _COMMON_ONE_IN < self.scope.size
        )
        return sorted(few, key=counts.__getitem__)

    def about_rarest(self, symbols: Collection[str]) -> list[str]:
        """For each of the libraries' rarest symbols, the likeliest theorems that have it.

        Where the other symbols are common, theorems about those crowd them out of the ranking.
        """
        ranked = [e for e, _ in self._ranking(dict.fromkeys(symbols, 1.0)) if not e.in_project]
        groups = ([e.name for e in ranked if s in e.symbols] for s in self.uncommon(symbols))
        rows = zip_longest(*(group[:_FOR_EACH] for group in islice(filter(None, groups), _RAREST)))
        return [*dict.fromkeys(filter(None, chain(*rows)))]

    def members(self, namespaces: Collection[str], symbols: Collection[str]) -> list[str]:
        """The most promising theorems in these namespaces."""
        ranked = self._ranked(symbols)
        return [name for name in ranked if name.rpartition(".")[0] in namespaces][:_SHORTLIST]

    def usable(self, goal: Goal, names: Sequence[str]) -> list[Constant]:
        """Those of the constants that are theorems which the proof may use."""
        return self.permitted(self.lean.describe(goal, names))

    def permitted(self, constants: Iterable[Constant]) -> list[Constant]:
        found = []
        for premise in constants:
            waits_on = tuple(name for name in premise.waits_on if name not in self.allowed.settled)
            is_allowed = not forbidden_axioms(premise.axioms, self.allowed.allowed_axioms)
            if premise.kind == "theorem" and is_allowed and self._may_rest_on(waits_on):
                found.append(premise.model_copy(update={"waits_on": waits_on}))
        return found

    def namesakes(self, name: str) -> list[Entry]:
        """The project's theorems that are in scope, and the libraries' with names like this."""
        parts = name.split("_")
        # A new name most often keeps all of the old one's words but one.
        searches = [parts[:n] + parts[n + 1 :] for n in range(len(parts))] if parts[1:] else [parts]
        alike = [entry for kept in searches for entry in self.scope.containing(kept)]
        return [*self.above, *self.scope.of_project(), *alike]

    def _ranked(self, symbols: Collection[str]) -> list[str]:
        return [name for name, _ in self.odds(symbols)]

    def _ranking(self, symbols: Mapping[str, float]) -> list[tuple[Entry, float]]:
        if (key := frozenset(symbols.items())) not in self._rankings:
            name = self.site.target.name or ""
            hidden = tuple(p for p in _INTERNAL if not any(s.startswith(p) for s in symbols))
            found = scored(self.scope, self.above, symbols, name)
            self._rankings[key] = [pair for pair in found if not pair[0].name.startswith(hidden)]
        return self._rankings[key]

    @cached_property
    def _rankings(self) -> dict[frozenset[tuple[str, float]], list[tuple[Entry, float]]]:
        return {}

    @property
    def _stem(self) -> str:
        return (self.site.target.name or "").rpartition(".")[2].rstrip("'")

    @cached_property
    def _kin(self) -> list[Entry]:
        """Theorems whose names hold the target's: it on a plainer type, or in more generality.

        They often share no symbol with the goal until something is unfolded.
        """
        return self.scope.containing([self._stem]) if len(name_words(self._stem)) > 1 else []

    @cached_property
    def _hinted(self) -> list[str]:
        """The theorems that the user's answer names. A plain word can only name the file's own."""
        found = []
        for word in dict.fromkeys(NAME.findall(self.hint or "")):
            imported = self.scope.containing([word]) if "_" in word or "." in word else []
            found += [e.name for e in self.above + imported if f".{e.name}".endswith(f".{word}")]
        return found

    def _may_rest_on(self, waits_on: tuple[str, ...]) -> bool:
        if not self.allowed.banned.isdisjoint(waits_on):
            return False
        # What the statement itself rests on cannot be avoided.
        unavoidable = {other.constant for other in self.site.target.support.waits_on}
        return self.allowed.may_rest_on_open or unavoidable.issuperset(waits_on)

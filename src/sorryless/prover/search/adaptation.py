"""The steps that were taken at like goals, put in the words of a new goal."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import Protocol

from sorryless.lean.wire import Constant, GoalFeatures
from sorryless.premises.names import NAME, overlap, renamed, renamings
from sorryless.premises.precedents import UNFINISHED
from sorryless.premises.steps import Neighbour

# A name after a dot belongs to the term before it, and one after a bar is a case.
_FREE_NAME = re.compile(rf"(?<![\w.'?])(?<!\| ){NAME.pattern}")
_NO_STEPS = ("·", ". ", "case ", "case' ", "next ", "rename_i ", "rotate_", "show ", "skip")

GONE = "✝"
"""It marks a name for which the new goal has nothing."""

_MOST_MATCHINGS = 3
_SAME_NAME = 0.1
_WITH_GAP = 0.7
_SECONDING = 0.03


@dataclass(frozen=True)
class Adapted:
    """By their texts, how alike the goals were at which each was used. The likeliest go first."""

    steps: dict[str, float]
    endings: dict[str, float]
    cited: list[Constant]


class Names(Protocol):
    """The constants at the new goal."""

    def resolved(self, names: Iterable[str]) -> Mapping[str, str]:
        """The constant that each of these stands for, if any."""

    def nameable(self, constants: Iterable[str]) -> list[Constant]:
        """Those that the proof may name."""


def adapted(neighbours: list[Neighbour], goal: GoalFeatures, target: str, names: Names) -> Adapted:
    """`target` is the name of the theorem that is being proved."""
    originals = [_constants(neighbour) for neighbour in neighbours]
    here = names.resolved(name for original in originals for name in original)
    meanings = [
        _meanings(original, here, renamings(neighbour.proof.name, target))
        for neighbour, original in zip(neighbours, originals, strict=True)
    ]
    wanted = (constant for own in meanings for meaning in own for constant in meaning.values())
    constants = {constant.name: constant for constant in names.nameable(wanted)}
    steps, endings, cited = (defaultdict[str, list[float]](list) for _ in range(3))
    for neighbour, (original, *twins) in zip(neighbours, meanings, strict=True):
        step = neighbour.step
        for meaning in (*twins, original):
            chosen = original | {old: new for old, new in meaning.items() if new in constants}
            spellings = {
                old: constants[new].written if new in constants else GONE
                for old, new in chosen.items()
            }
            for name in constants.keys() & chosen.values():
                cited[name].append(neighbour.similarity)
            for text, found in ((step.tactic, steps), (step.ending, endings)):
                if text and not text.startswith(_NO_STEPS) and UNFINISHED.isdisjoint(_names(text)):
                    for matching, fit in _matchings(text, step.goal, goal):
                        new = _respelt(text, spellings, matching)
                        found[new].append(neighbour.similarity * fit)
    return Adapted(_merged(steps), _merged(endings), [constants[name] for name in _merged(cited)])


def _names(text: str) -> list[str]:
    return list(dict.fromkeys(_FREE_NAME.findall(text)))


def _constants(neighbour: Neighbour) -> dict[str, str]:
    """By the names that its texts have for them."""
    step, known = neighbour.step, dict(neighbour.proof.constants)
    names = _names(f"{step.tactic or ''} {step.ending or ''}")
    stems = (stem for name in names for stem in (name, name.rpartition(".")[0]))
    return {stem: known[stem] for stem in stems if stem in known}


def _meanings(
    original: dict[str, str], here: Mapping[str, str], twins: list[dict[str, str]]
) -> list[dict[str, str]]:
    """What its names meant, their twins as the target's name suggests, and what they mean here."""
    changed = [{old: renamed(new, twin) for old, new in original.items()} for twin in twins[:1]]
    changed.append({name: here.get(name, constant) for name, constant in original.items()})
    return [original, *(meaning for meaning in changed if meaning != original)]


def _matchings(
    text: str, old: GoalFeatures, new: GoalFeatures
) -> Iterator[tuple[dict[str, str], float]]:
    """Ways to give the hypotheses that it names to like ones, each with how well they fit."""
    roots = dict.fromkeys(name.partition(".")[0] for name in _names(text))
    theirs, ours = dict(old.locals), dict(new.locals)
    fits = {
        name: {
            other: overlap(set(theirs[name]), set(own)) + _SAME_NAME * (name == other)
            for other, own in reversed(ours.items())
            if own[:1] == theirs[name][:1]
        }
        for name in roots
        if name in theirs
    }
    # A name that it binds must not hide one of the new goal's.
    fresh = {name: _unused(name, {*ours, *roots}) for name in roots if name in ours}
    pairs = sorted(
        ((-fit, n, o) for n, own in fits.items() for o, fit in own.items()), key=itemgetter(0)
    )
    first = next(iter(fits), None)
    for lead in [[pair] for pair in pairs if pair[1] == first][:_MOST_MATCHINGS] or [[]]:
        matching: dict[str, str] = {}
        for _, name, other in lead + pairs:
            if name not in matching and other not in matching.values():
                matching[name] = other
        worst = min((fits[name][other] for name, other in matching.items()), default=1)
        fit = (0.6 + 0.4 * min(worst, 1)) * (1 if len(matching) == len(fits) else _WITH_GAP)
        yield fresh | dict.fromkeys(fits, GONE) | matching, fit


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "'"
    return name


def _respelt(text: str, constants: Mapping[str, str], hypotheses: Mapping[str, str]) -> str:
    def swap(match: re.Match[str]) -> str:
        name = match[0]
        stem, root = name.rpartition(".")[0], name.partition(".")[0]
        for old, spellings in ((name, constants), (root, hypotheses), (stem, constants)):
            if old in spellings:
                return spellings[old] + name.removeprefix(old)
        return name

    return _FREE_NAME.sub(swap, text)


def _merged(found: Mapping[str, list[float]]) -> dict[str, float]:
    """The best use counts in full, and a few others a little."""
    scores = {
        text: max(uses) + _SECONDING * sum(sorted(set(uses))[-5:-1]) for text, uses in found.items()
    }
    return dict(sorted(scores.items(), key=lambda item: -item[1]))

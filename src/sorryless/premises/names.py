"""The words in a theorem's name, which by convention spell out its statement."""

import re
from collections.abc import Mapping, Set
from difflib import SequenceMatcher
from functools import lru_cache

NAME = re.compile(r"[^\W\d][\w'.?!]*(?<!\.)")
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_A-Za-z]+")
_PART = re.compile(r"[^_.]+")


@lru_cache(maxsize=2**16)
def name_words(name: str) -> tuple[str, ...]:
    """Those of its last part, in lower case."""
    return tuple(word.lower() for word in WORD.findall(name.rpartition(".")[2]))


def likeness(name: str, other: str) -> float:
    return overlap(set(name_words(name)), set(name_words(other)))


def overlap(ours: Set[object], theirs: Set[object]) -> float:
    """From 0 for nothing in common to 1 for the same."""
    return len(ours & theirs) / (len(ours | theirs) or 1)


def renamings(old: str, new: str) -> list[dict[str, str]]:
    """The words that turn one name into another: one way, and both ways as a duality does."""
    before, after = name_words(old), name_words(new)
    changes = SequenceMatcher(None, before, after).get_opcodes()
    spans = [(before[a:b], after[c:d]) for kind, a, b, c, d in changes if kind == "replace"]
    if len(before) == len(after):
        spans = [(before, after)]
    forth = {x: y for xs, ys in spans for x, y in zip(xs, ys, strict=False) if x != y}
    parts = [_PART.findall(name.rpartition(".")[2]) for name in (old, new)]
    if len(parts[0]) == len(parts[1]):  # `mapM` to `map` is no change of one word for another.
        pairs = zip(*parts, strict=True)
        forth |= {x: y for x, y in pairs if len(name_words(x)) != len(name_words(y))}
    return [forth, {y: x for x, y in forth.items()} | forth] if forth else []


def renamed(name: str, renaming: Mapping[str, str]) -> str:
    def swap(match: re.Match[str]) -> str:
        word = renaming.get(match[0].lower(), match[0])
        return word[0].upper() + word[1:] if match[0][0].isupper() else word

    return _PART.sub(lambda part: renaming.get(part[0]) or WORD.sub(swap, part[0]), name)

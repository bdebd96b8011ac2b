"""The words in a theorem's name, which by convention spell out its statement."""

import re
from collections.abc import Set
from functools import lru_cache

NAME = re.compile(r"[^\W\d][\w'.?!]*(?<!\.)")
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_A-Za-z]+")


@lru_cache(maxsize=2**16)
def name_words(name: str) -> tuple[str, ...]:
    """Those of its last part, in lower case."""
    return tuple(word.lower() for word in WORD.findall(name.rpartition(".")[2]))


def likeness(name: str, other: str) -> float:
    return overlap(set(name_words(name)), set(name_words(other)))


def overlap(ours: Set[object], theirs: Set[object]) -> float:
    """From 0 for nothing in common to 1 for the same."""
    return len(ours & theirs) / (len(ours | theirs) or 1)

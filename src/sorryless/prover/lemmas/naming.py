"""Names that a person would give to a lemma and its variables."""

import itertools
import re
from collections.abc import Iterator

from sorryless.evaluate.formulas import (
    App,
    Clause,
    Term,
    Var,
    matched,
    renamed,
    subterms,
    variables_in,
)
from sorryless.lean.programs import Sort
from sorryless.prover.lemmas.vocabulary import LOGIC, Vocabulary

_NUMERALS = {"0": "zero", "1": "one", "2": "two"}
_VARIABLES = {
    "List": "xs ys zs ws",
    "Array": "xs ys zs ws",
    "Nat": "n m k l",
    "Int": "a b c d",
    "Bool": "b c",
    "String": "s t",
}
_MOST_WORDS = 4


def with_readable_variables(vocabulary: Vocabulary, clause: Clause) -> Clause:
    names: dict[Var, Var] = {}
    for variable in clause.variables:
        stems = _stems(vocabulary.tester.sorts[variable.sort])
        numbered = (stem + "'" * primes for primes in itertools.count() for stem in stems)
        taken = {other.name for other in names.values()}
        names[variable] = Var(next(name for name in numbered if name not in taken), variable.sort)
    return renamed(clause, names)


def lemma_names(vocabulary: Vocabulary, clause: Clause) -> Iterator[str]:
    """In Lean's convention, shortest first, without end."""
    left, right = vocabulary.sides(clause.conclusion) or (clause.conclusion, None)
    words, rest = _words(vocabulary, left), _words(vocabulary, right) if right else []
    if isinstance(left, App) and isinstance(right, App) and left.symbol == right.symbol:
        if left.args == right.args[::-1]:
            words = [*words, "comm"]
        elif len(words) == 2 and words[0] == words[1] and sorted(rest) == words:
            is_same_shape = matched(left, right, clause.variables) is not None
            is_in_order = variables_in(left) == variables_in(right)
            words = [words[0], "assoc" if is_in_order and not is_same_shape else "left_comm"]
    conditions = [word for p in clause.premises for word in _words(vocabulary, p.conclusion)[:1]]
    plain = "self" if isinstance(right, Var) else "decide"
    equated = [*words, "eq", *(rest[:2] if rest != ["aux"] else [plain])]
    choices = [words] if len(words) > 1 else []
    choices += [[*words, "of", *conditions]] if conditions else []
    choices += [equated] if right else [[*words, "holds"]]
    yield from map("_".join, choices)
    yield from ("_".join(choices[-1]) + "'" * primes for primes in itertools.count(1))


def _stems(sort: Sort) -> list[str]:
    if sort.domain is not None:
        return ["f", "g"]
    initial = (sort.name or "").rpartition(".")[2][:1].lower()
    if sort.is_opaque or not (initial.isascii() and initial.isalpha()) or initial == "h":
        return ["x", "y", "z"]
    following = (chr(ord("a") + (ord(initial) - ord("a") + step) % 26) for step in range(3))
    return _VARIABLES.get(sort.name or "", " ".join(following).replace("h", "")).split()


def _words(vocabulary: Vocabulary, term: Term) -> list[str]:
    words: list[str] = []
    for part in subterms(term):
        name = vocabulary.name(part)
        if name == "1" and words[-1:] == ["add"]:
            words[-1] = "succ"
        elif name and name not in LOGIC and not name.startswith("Bool."):
            words.append(_NUMERALS.get(name) or _word(name))
    return [word for word in words if word.isidentifier()][:_MOST_WORDS] or ["aux"]


def _word(constant: str) -> str:
    """The notation class `HAdd.hAdd` is plain `add` in a name."""
    space, _, last = constant.rpartition(".")
    if re.fullmatch("H[A-Z].*", space) and last == "h" + space[1:]:
        last = last[1:]
    return (last.lower() if last.isupper() else last[:1].lower() + last[1:]).rstrip("?!'")

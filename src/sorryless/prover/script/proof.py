"""Proof trees, and their text as a person would write it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import compress, dropwhile

from sorryless.lean.wire import Constant, Goal, Outcome
from sorryless.source.layout import bullet

_WORTH_A_WILDCARD = 3
_ROOM = 88
_NOT_LASTING = {"sorry", "suggestions", "expose_names"}


class Form(Enum):
    """How a tactic's new goals are addressed and their hypotheses named."""

    PLAIN = auto()  # Bullets, or `next x y =>`.
    CASES = auto()  # `with | tag =>`, or `case tag x y =>`.
    BINDING_CASES = auto()  # `with | tag x y =>`.
    INTRO = auto()  # The names follow the tactic.
    OBTAIN = auto()  # `cases h` on a structure, written `obtain ⟨x, y⟩ := h`.
    HAVE = auto()  # Its lemmas are terms, each stated by a `have` before it.


@dataclass(frozen=True)
class Tactic:
    """A tactic whose optional parts are kept apart, so that polishing can drop them."""

    head: str
    lemmas: tuple[str, ...] = ()
    generalizing: tuple[str, ...] = ()
    form: Form = Form.PLAIN
    at: str = ""

    def __str__(self) -> str:
        if self.form is Form.HAVE:
            return "\n".join([*(f"have := {term}" for term in self.lemmas), self.head])
        lemmas = f" [{', '.join(self.lemmas)}]" if self.lemmas else ""
        generalizing = " generalizing " + " ".join(self.generalizing) if self.generalizing else ""
        return self.head + lemmas + generalizing + (f" at {self.at}" if self.at else "")

    def as_used(self, outcome: Outcome) -> "Tactic | None":
        """With only the lemmas that played a part in a run. None unless Lean has said which."""
        if self.head.startswith("simp") and len(outcome.used_arguments) == len(self.lemmas):
            return replace(self, lemmas=tuple(compress(self.lemmas, outcome.used_arguments)))
        return None

    def without_using(self, theorems: Iterable[str]) -> "Tactic | None":
        """The tactic told to leave out theorems that it finds by itself. None if it cannot be."""
        erased = [f"-{name}" for name in sorted(theorems) if f"-{name}" not in self.lemmas]
        if not erased or self.form is Form.HAVE or self.head not in ("simp", "simp_all", "grind"):
            return None
        return replace(self, lemmas=(*self.lemmas, *erased))


def written(constants: Iterable[Constant]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(constant.written for constant in constants))


def for_simp(constants: Iterable[Constant]) -> tuple[str, ...]:
    """Those that `simp` can use without going round in circles."""
    return written(constant for constant in constants if constant.is_rewrite)


@dataclass(frozen=True)
class Proof:
    """`tactic`, run on `goal`, leaves the goals of `children`; or `then` closes them all."""

    goal: Goal
    tactic: Tactic
    outcome: Outcome
    children: tuple["Proof", ...] = ()
    then: tuple[Tactic, ...] = ()
    rule: str = ""
    """The name of the rule that found the tactic."""
    is_induction: bool = False

    @property
    def line(self) -> str:
        return " <;> ".join(map(str, (self.tactic, *self.then)))

    def walk(self) -> Iterator["Proof"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True)
class Style:
    """The neatest style makes guesses about naming that Lean may not bear out."""

    names_all: bool = False
    binds: bool = True
    """It names the fields of a case in its pattern, where that leaves out the implicit ones."""
    is_plain: bool = False


STYLES = (Style(), Style(binds=False), Style(names_all=True), Style(names_all=True, is_plain=True))


def words(text: str) -> set[str]:
    """The identifiers in a script of our own making."""
    return set(re.findall(r"[^\W\d][\w']*", text))


def is_robust(step: str) -> bool:
    """Whether it may follow an open `simp`, as it does not rely on the form that is left."""
    return bool(re.match(r"(grind|omega|lia|aesop|n?linarith|ring|norm_num)\b", step))


def is_open_simp(step: str) -> bool:
    """Whether what it leaves may change with the library's `simp` lemmas."""
    return bool(re.match(r"simp(_all)?\b(?! only)[^;]*$", step))


def render(proof: Proof, style: Style) -> list[str]:
    """The lines of a script for `proof.goal`, indented relative to the first."""
    steps = [*proof.walk()]
    is_tree = sum(step.outcome.opened for step in steps) == len(steps) - 1
    if is_tree and not style.is_plain and any(step.goal.is_coupled for step in steps):
        proof = _nested(iter(steps))
    return _named(proof.goal.names, _steps(proof, style), style)


def _nested(steps: Iterator[Proof]) -> Proof:
    """Coupled goals are proved in a chain. Each step goes below the one that opened its goal."""
    step = next(steps)
    children = tuple(_nested(steps) for _ in range(step.outcome.opened))
    return replace(step, goal=step.goal.model_copy(update={"is_coupled": False}), children=children)


def _named(names: tuple[str, ...], lines: list[str], style: Style) -> list[str]:
    kept = _last_names(names, lines, style)
    return [f"rename_i {' '.join(kept)}", *lines] if kept else lines


def _last_names(names: tuple[str, ...], lines: list[str], style: Style) -> list[str]:
    """From the first that is used, as `rename_i` and `case` count from the end."""
    return list(dropwhile(lambda name: name == "_", _blank_unused(names, lines, style)))


def _blank_unused(names: tuple[str, ...], lines: list[str], style: Style) -> list[str]:
    used = words("\n".join(lines))
    if style.names_all:  # An instance is found without a name.
        used.update(name for name in names if not name.startswith("inst"))
    return [name if name in used else "_" for name in names]


def _steps(proof: Proof, style: Style) -> list[str]:
    if not proof.children:
        return proof.line.split("\n")
    form = Form.PLAIN if style.is_plain else proof.tactic.form
    first = proof.children[0]
    if len(proof.children) == 1 and first.goal.names and form in (Form.INTRO, Form.OBTAIN):
        rest = _steps(first, style)
        names = _blank_unused(first.goal.names, rest, style)
        if form is Form.INTRO:
            line = f"{proof.line.replace('intros', 'intro')} {' '.join(names)}"
            if line.startswith("intro ") and (more := re.fullmatch(r"intro( [^;]*)", rest[0])):
                return [line + more[1], *rest[1:]]
            return [line, *rest]
        if set(names) == {"_"}:
            return [proof.line, *rest]
        return [f"obtain ⟨{', '.join(names)}⟩ := {proof.line.removeprefix('cases ')}", *rest]
    head = proof.line.split("\n")
    bodies = [_steps(child, style) for child in proof.children]
    cases = list(zip(proof.children, bodies, strict=True))
    if form is Form.BINDING_CASES and style.binds:
        patterns = [_pattern(child, body, style) for child, body in cases]
        return [*head[:-1], f"{head[-1]} with", *_alternatives(patterns, bodies)]
    if len(cases) == 1:
        return [*head, *_named(first.goal.names, bodies[0], style)]
    names_of = [_last_names(child.goal.names, body, style) for child, body in cases]
    has_tags = form in (Form.CASES, Form.BINDING_CASES)
    if has_tags and not any(names_of):
        patterns = [[child.goal.tag] for child in proof.children]
        return [*head[:-1], f"{head[-1]} with", *_alternatives(patterns, bodies)]
    for (child, body), names in zip(cases, names_of, strict=True):
        if has_tags:
            head += _labelled(["case", child.goal.tag, *names], body)
        else:
            head += _labelled(["next", *names], body) if names else bullet(body)
    return head


def _pattern(child: Proof, body: list[str], style: Style) -> list[str]:
    """A constructor's fields read best in full; those of `case3` are many and mean little."""
    names = _blank_unused(child.goal.names, body, style)
    if set(names) == {"_"} and len(names) > 2:
        return [child.goal.tag]
    if not child.goal.tag.startswith("case"):
        return [child.goal.tag, *child.goal.names]
    while names and names[-1] == "_":
        names.pop()
    return [child.goal.tag, *names]


def _alternatives(patterns: list[list[str]], bodies: list[list[str]]) -> list[str]:
    """Three cases or more that have one proof, and name nothing for it, go under `| _`."""
    cases = list(zip(patterns, bodies, strict=True))
    free = [body for pattern, body in cases if words("\n".join(body)).isdisjoint(pattern[1:])]
    common = max(free, key=free.count, default=[])
    if free.count(common) >= _WORTH_A_WILDCARD:
        used = words("\n".join(common))
        own = [(p, body) for p, body in cases if body != common or not used.isdisjoint(p[1:])]
        cases = [*own, (["_"], common)]
    return [line for pattern, body in cases for line in _labelled(["|", *pattern], body)]


def _labelled(label: list[str], lines: list[str]) -> list[str]:
    text = " ".join([*label, "=>"])
    if len(lines) == 1 and len(text) + len(lines[0]) < _ROOM:
        return [f"{text} {lines[0]}"]
    return [text, *("  " + line for line in lines)]


def without(tactic: Tactic, item: str) -> Tactic:
    """The tactic with one lemma or generalised variable less."""
    return replace(
        tactic,
        lemmas=tuple(lemma for lemma in tactic.lemmas if lemma != item),
        generalizing=tuple(name for name in tactic.generalizing if name != item),
    )


def lasting_forms(suggestions: list[str]) -> Iterator[Tactic]:
    """What to write for a tactic's suggestions, the least brittle first."""
    texts = [text if "\n·" in text else " ".join(text.split()) for text in suggestions]
    for text in texts:
        if listed := re.fullmatch(r"grind only \[(.*)\]", text):
            # An item such as `#a1b2` is a hash of a term, and means nothing to a reader.
            yield Tactic("grind", tuple(n for n in listed[1].split(", ") if not n.startswith("#")))
    yield from (Tactic(text) for text in texts if _NOT_LASTING.isdisjoint(words(text)))

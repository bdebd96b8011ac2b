"""Proof trees, and their text as a person would write it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from sorryless.lean.wire import Constant, Goal, Outcome
from sorryless.source.layout import bullet


class Form(Enum):
    """How a tactic's new goals are addressed and their hypotheses named."""

    PLAIN = auto()  # Bullets, and `rename_i`.
    CASES = auto()  # `with | tag =>`, and `rename_i`.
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
    is_plain: bool = False


STYLES = (Style(), Style(names_all=True), Style(names_all=True, is_plain=True))


def words(text: str) -> set[str]:
    """The identifiers in a script of our own making."""
    return set(re.findall(r"[^\W\d][\w']*", text))


def render(proof: Proof, style: Style) -> list[str]:
    """The lines of a script for `proof.goal`, indented relative to the first."""
    return _named(proof.goal.names, _steps(proof, style), style)


def _named(names: tuple[str, ...], lines: list[str], style: Style) -> list[str]:
    kept = _blank_unused(names, lines, style)
    while kept and kept[0] == "_":
        kept.pop(0)
    return [f"rename_i {' '.join(kept)}", *lines] if kept else lines


def _blank_unused(names: tuple[str, ...], lines: list[str], style: Style) -> list[str]:
    used = words("\n".join(lines))
    return [name if style.names_all or name in used else "_" for name in names]


def _steps(proof: Proof, style: Style) -> list[str]:
    if not proof.children:
        return proof.line.split("\n")
    form = Form.PLAIN if style.is_plain else proof.tactic.form
    first = proof.children[0]
    if len(proof.children) == 1 and first.goal.names and form in (Form.INTRO, Form.OBTAIN):
        rest = _steps(first, style)
        names = _blank_unused(first.goal.names, rest, style)
        if form is Form.OBTAIN:
            return [f"obtain ⟨{', '.join(names)}⟩ := {proof.line.removeprefix('cases ')}", *rest]
        return [f"{proof.line.replace('intros', 'intro')} {' '.join(names)}", *rest]
    if form is Form.BINDING_CASES or (form is Form.CASES and len(proof.children) > 1):
        cases = [line for child in proof.children for line in _case(child, form, style)]
        return [f"{proof.line} with", *cases]
    if len(proof.children) == 1:
        return [*proof.line.split("\n"), *render(first, style)]
    return [
        *proof.line.split("\n"),
        *(line for child in proof.children for line in bullet(render(child, style))),
    ]


def _case(child: Proof, form: Form, style: Style) -> list[str]:
    if form is Form.BINDING_CASES:
        lines = _steps(child, style)
        names = list(child.goal.names)
        # A constructor's fields read best in full; those of `case3` are many and mean little.
        if child.goal.tag.startswith("case"):
            names = _blank_unused(child.goal.names, lines, style)
            while names and names[-1] == "_":
                names.pop()
    else:
        lines, names = render(child, style), []
    label = " ".join(["|", child.goal.tag, *names, "=>"])
    if len(lines) == 1 and len(label) + len(lines[0]) < 88:
        return [f"{label} {lines[0]}"]
    return [label, *("  " + line for line in lines)]


def without(tactic: Tactic, item: str) -> Tactic:
    """The tactic with one lemma or generalised variable less."""
    return replace(
        tactic,
        lemmas=tuple(lemma for lemma in tactic.lemmas if lemma != item),
        generalizing=tuple(name for name in tactic.generalizing if name != item),
    )


def lasting_forms(asked: str, suggestions: list[str]) -> Iterator[Tactic]:
    """What to write for a tactic's suggestions, the least brittle first."""
    texts = [" ".join(text.split()) for text in suggestions]
    for text in texts:
        if listed := re.fullmatch(r"grind only \[(.*)\]", text):
            # An item such as `#a1b2` is a hash of a term, and means nothing to a reader.
            yield Tactic("grind", tuple(n for n in listed[1].split(", ") if not n.startswith("#")))
    yield from (Tactic(text) for text in texts if "sorry" not in words(text))
    if texts and asked.startswith("grind?"):  # It has a proof, and cannot say which.
        yield Tactic(asked.replace("?", "", 1))

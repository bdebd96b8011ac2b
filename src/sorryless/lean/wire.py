"""The values that cross between Python and the worker.

Offsets count UTF-8 bytes of the text as Lean sees it, with CRLF turned into LF.
Lines start at 1 and columns, in code points, at 0.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

from pydantic import BaseModel, ConfigDict, field_validator

_DIGEST = "sha256:"


class Wire(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Span(Wire):
    start: int
    stop: int

    def has(self, offset: int) -> bool:
        return self.start <= offset < self.stop


class Edit(Wire):
    start: int
    stop: int
    text: str
    role: Literal["helpers", "term", "tactic", "body"]


class Diagnostic(Wire):
    line: int
    column: int
    text: str
    kind: str = ""


class Header(Wire):
    """The imports of a file. Headers that mean the same have the same `key`."""

    imports: tuple[str, ...]
    is_module: bool
    stop: int
    key: str
    errors: tuple[Diagnostic, ...]


class Scan(Wire):
    has_hole: bool
    digests: dict[str, str]


class Dependency(Wire):
    """Another declaration. `constant` is unique in a project, and `name` has no private prefix."""

    constant: str
    name: str


class Support(Wire):
    axioms: tuple[str, ...]
    has_own_hole: bool
    waits_on: tuple[Dependency, ...]


def digest_of(text: str) -> str:
    """The worker sends canonical texts. A value that was stored has its digests already."""
    return text if text.startswith(_DIGEST) else _DIGEST + sha256(text.encode()).hexdigest()


class Fingerprinted(Wire):
    """A reply that has, for each constant that a user could name, a digest of what it says."""

    fingerprints: dict[str, str]

    @field_validator("fingerprints")
    @classmethod
    def _digest(cls, texts: dict[str, str]) -> dict[str, str]:
        return {name: digest_of(text) for name, text in texts.items()}


class Hole(Wire):
    """A `sorry`, or a tactic that stands for one. It has several goals under `<;>`."""

    index: int
    span: Span
    line: int
    column: int
    is_tactic: bool
    is_one_token: bool
    is_proof: bool
    is_witness: bool = False
    """It is data, but within a proof, and so defines nothing and counts as a proof."""
    has_unknown: bool = False
    """Its goal is settled only by the text after it, as under `conv`, so a proof must state it."""
    is_lost: bool = False
    """After an error, Lean has dropped the text around it. The kernel would not see its fill."""
    goals: tuple[str, ...]


class Declaration(Fingerprinted):
    """A declaration as it stood before any search. `member` counts within a `mutual` block."""

    command: int
    member: int
    name: str | None
    line: int
    span: Span
    previous_stop: int
    body: Span | None
    is_theorem: bool
    constants: tuple[str, ...]
    support: Support
    has_holes: bool
    holes: tuple[Hole, ...]
    parses: bool
    errors: tuple[Diagnostic, ...]
    warnings: tuple[Diagnostic, ...]
    heartbeats: int = 0
    """Of its whole command, in Lean's usual thousands."""
    lemma_position: int | None = None
    """Where lemmas for it go: above its prefixes, and above any comments that touch them."""

    @property
    def label(self) -> str:
        return self.label_at(self.line)

    def label_at(self, line: int) -> str:
        return self.name or f"example@{line}"

    def with_only(self, holes: Iterable[Hole]) -> "Declaration":
        return self.model_copy(update={"holes": tuple(holes)})


class Helper(Wire):
    kind: str
    name: str
    name_is_used: bool


class CandidateSyntax(Wire):
    """What a candidate's text is made of, found without running it."""

    parse_error: str | None = None
    kinds: frozenset[str] = frozenset()
    keywords: frozenset[str] = frozenset()
    options: frozenset[str] = frozenset()
    helpers: tuple[Helper, ...] = ()


class Command(Wire):
    """One command of a text that was only parsed. `keyword` follows any modifiers."""

    kind: str
    keyword: str
    keyword_start: int
    name: str | None
    span: Span
    body: Span | None
    tokens: tuple[str, ...] = ()


class Outline(Wire):
    """The commands of a text, up to its first syntax error."""

    commands: tuple[Command, ...]
    error: Diagnostic | None = None
    open_scopes: tuple[str, ...] = ()
    """For a whole file: the namespaces and sections that it does not end, innermost first."""


class Note(Wire):
    """A message of Lean, the goal at a `sorry`, or a command that was left out."""

    line: int
    column: int
    kind: Literal["error", "warning", "info", "goal", "skipped"]
    text: str


class Suggestion(Wire):
    span: Span
    text: str


class Scratch(Wire):
    """What came of a text that was only tried out. Places are those in that text."""

    notes: tuple[Note, ...]
    suggestions: tuple[Suggestion, ...]
    missing_imports: tuple[str, ...]


class Syntax(Wire):
    """A parsed command, or a part of one. A token has no `kind`."""

    kind: str
    span: Span
    is_name: bool
    parts: tuple["Syntax", ...]

    def walk(self) -> Iterator["Syntax"]:
        yield self
        for part in self.parts:
            yield from part.walk()


class Failure(Wire):
    """Where a hole could stand for what fails: a `term`, the `tactics` from a failing one to the
    end of their sequence, or the end of a sequence that is `unfinished`."""

    kind: Literal["term", "tactics", "unfinished"]
    span: Span
    column: int
    """That of the sequence's first tactic."""
    previous_stop: int | None
    """Where the tactic before ends, if there is one."""


class Evidence(Fingerprinted):
    """What came of elaborating a candidate."""

    errors: tuple[Diagnostic, ...]
    warnings: tuple[Diagnostic, ...]
    replay_error: str | None
    heartbeats: int
    support: Support
    has_new_hole: bool
    """Whether the text that was put in brings a hole."""


class Goal(Wire):
    """A goal saved in one worker. `names` were given to its inaccessible hypotheses.

    `key` is a hash of its terms and its hypotheses' names, and is the same in every worker.
    `text` is only for people and models, since goals that differ can print alike.
    """

    id: int
    key: str
    tag: str
    text: str
    names: tuple[str, ...]
    is_coupled: bool = False
    """It has an unknown, and stands also for the goals after it, which may have the same."""

    @property
    def target(self) -> str:
        """On one line."""
        return " ".join(self.text.rpartition("⊢")[2].split())


@dataclass(frozen=True)
class ChainRequest:
    """What a search for a chain may use, beside the hypotheses and all that is imported."""

    ranked: tuple[tuple[str, int], ...]
    """Theorems and definitions with their costs, the cheapest first."""
    barred: tuple[str, ...] = ()
    finishers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Chain:
    """A script that closes a goal, and the constants that its steps name."""

    script: str
    constants: tuple[str, ...]


@dataclass(frozen=True)
class Attempt:
    """A tactic to run on the saved goal of that id.

    With `lists_used`, the outcome has the constants used even if goals are left. Without
    `may_couple`, it fails if it leaves an unknown. With `suggests`, it is asked what to write.
    With `chain`, a search for one runs instead.
    """

    goal: int
    tactic: str
    heartbeats: int
    lists_used: bool = False
    may_couple: bool = False
    suggests: bool = False
    chain: ChainRequest | None = None


class Outcome(Wire):
    """What a tactic did. When it leaves no goal, `used` has the constants in its proof."""

    failure: Literal["failed", "exhausted", "unknown"] | None = None
    goals: tuple[Goal, ...] = ()
    used: frozenset[str] = frozenset()
    used_arguments: tuple[bool, ...] = ()
    """For each argument of the last `simp` in the script, whether it played a part."""
    opened: int = 0
    """How many propositions the tactic itself has left, whether they are coupled or not."""
    heartbeats: int = 0

    @property
    def closes(self) -> bool:
        return self.failure is None and not self.goals


class Term(Wire):
    """A term with its explicit arguments. Terms that a tactic may name have `text` and `type`."""

    kind: str
    name: str
    args: tuple["Term", ...]
    text: str | None = None
    type: str | None = None

    def walk(self) -> Iterator["Term"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    @property
    def is_binder(self) -> bool:
        return self.kind in ("forall", "implies")

    @property
    def as_call(self) -> str:
        """For `fun_induction` and `fun_cases`, which take a bare `x.f` for a function's name."""
        return self.text if self.text and " " in self.text else f"({self.text})"

    @property
    def as_argument(self) -> str:
        """Its text, as it can stand after a function. Empty if that is not known."""
        is_plain = self.kind in ("local", "literal") and not self.args
        text = self.text or (self.name if is_plain else "")
        return f"({text})" if " " in text or text.startswith(("-", "↑")) else text

    def args_at(self, places: Iterable[int]) -> list["Term"]:
        """A partial application has no argument at the later places."""
        return [self.args[at] for at in places if at < len(self.args)]


class Hypothesis(Wire):
    name: str
    is_proof: bool
    type: Term
    head: str | None


class GoalView(Wire):
    hypotheses: tuple[Hypothesis, ...]
    target: Term
    head: str | None
    symbols: tuple[str, ...]
    classes: tuple[str, ...] = ()
    """Of the instances that are facts, which are not among the hypotheses."""
    methods: tuple[str, ...] = ()
    """The operations of classes that it uses at an instance of the project's, or in a monad."""


class Constant(Wire):
    """A constant as seen from one goal. `written` is its shortest name there.

    A definition's equations tell cases apart on the `matched` arguments, and within those on the
    `matched_fields` of constructors. Its recursion changes the `varying` arguments, which for an
    inductive type are the indices. `calls` are the constants in its equations, rules or statement.
    A loop is a recursion of the project's whose own calls are the last thing that it does.
    """

    name: str
    written: str
    kind: Literal["theorem", "definition", "inductive", "constructor", "other"]
    in_project: bool
    is_predicate: bool
    is_recursive: bool = False
    is_rewrite: bool = False
    is_reducible: bool = False
    is_well_founded: bool = False
    is_loop: bool = False
    is_mutual: bool = False
    has_indices: bool = False
    constructors: tuple[str, ...] = ()
    matched: tuple[int, ...] = ()
    matched_fields: tuple[tuple[str, int], ...] = ()
    varying: tuple[int, ...] = ()
    calls: tuple[str, ...] = ()
    axioms: tuple[str, ...] = ()
    waits_on: tuple[str, ...] = ()


Use = Literal["apply", "symm", "forward", "backward", "fact"]
"""How a theorem fits a goal: it concludes it, as it is or turned round; its left or its right side
is in the target; or what it speaks of is in a hypothesis."""


class Meaning(Wire):
    """What a name stands for. If that is deprecated, `successor` is to be written in its place."""

    constant: str
    successor: str | None


class Theorem(Wire):
    """An entry for the premise index. Those of the open file have a `command` and `cites`."""

    name: str
    symbols: tuple[str, ...]
    doc: str
    command: int | None = None
    cites: tuple[str, ...] = ()


class GoalFeatures(Wire):
    """A goal as sets of hashes. For each of the `locals`, that of its kind of type is first."""

    target: tuple[int, ...]
    facts: tuple[int, ...]
    locals: tuple[tuple[str, tuple[int, ...]], ...]


class ProofStep(Wire):
    """A `tactic` without its cases, and the `ending` that went from there to close the goal."""

    goal: GoalFeatures
    tactic: str | None = None
    ending: str | None = None


class ProofSteps(Wire):
    """The steps of one finished command, with the constants that its names stand for."""

    name: str
    command: int
    steps: tuple[ProofStep, ...]
    constants: tuple[tuple[str, str], ...] = ()


class Matches(Wire):
    symbols: tuple[str, ...]
    names: tuple[str, ...]


class Negation(Fingerprinted):
    """Printings of a goal's negation, plainest first. `fingerprints` is by declaring keyword."""

    texts: tuple[str, ...]

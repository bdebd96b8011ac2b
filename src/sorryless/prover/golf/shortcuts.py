"""Other ways to finish a block, from each of its steps on. They are tried on the saved goal."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from sorryless.lean.wire import Goal, Hole, Span
from sorryless.prover.context import Context
from sorryless.prover.golf.trims import size_of
from sorryless.prover.script.proof import Tactic
from sorryless.prover.search.runner import TacticRunner
from sorryless.prover.search.theory import OPTIONAL_TACTICS
from sorryless.source.body import Body
from sorryless.source.layout import layouts
from sorryless.source.proposal import Proposal
from sorryless.source.syntax import SyntaxNode, has_kind, span_of
from sorryless.source.text import Splice

_BARE = (
    *("rfl", "assumption", "omega", "trivial", "constructor", "decide", "simp", "simp!"),
    *("simp_all", "simp_all!", "solve_by_elim", "grind"),
)
_UNFOLDING = ("simp +locals", "simp_all +locals", "grind +locals")
_TAKERS = ("simp", "simp_all", "simp_all!", "grind")
_SQUEEZABLE = ("simp", "simp_all", "simpa", "dsimp", "grind", "aesop")
_BRANCHING = ("induction", "cases", "funInduction", "funCases", "split", "constructor")
_SEARCH_SECONDS = 1.5
_WORTH_A_SEARCH = 12
_LEAST_HEARTBEATS = 100


@dataclass(frozen=True)
class _Ending:
    """The steps from one to the end of its block, and the proof with a hole in their place."""

    steps: list[SyntaxNode]
    span: Span
    holed: Body
    hole: Hole
    goals: list[Goal]


class Shortcuts:
    """Finds shorter or cheaper endings for the blocks of one proof, within `heartbeats` each."""

    def __init__(self, context: Context, heartbeats: int, tried: set[Hashable]) -> None:
        self._context = context
        self._lean = context.lean
        self._heartbeats = max(heartbeats, _LEAST_HEARTBEATS)
        self._tried = tried
        self._runner = TacticRunner(context.lean, context.budget, 1, {})

    def one_liners(self, body: Body, must_shorten: bool, reserve: float) -> Iterator[str]:
        """Proofs with one line for an ending. It leaves `reserve` seconds of the budget."""
        for ending in self._endings(body, "one line", 2 if must_shorten else 1, reserve):
            most = body.size(ending.span) if must_shorten else None
            for line in self._lines(body, ending, most):
                fill = layouts(ending.holed.site.source, ending.hole, [line])[0]
                yield ending.holed.site.body(Proposal(fills=(fill,)))

    def searched(self, body: Body) -> Iterator[str]:
        for ending in self._endings(body, "search", _WORTH_A_SEARCH):
            if self._is_new("search", *(goal.text for goal in ending.goals)):
                site = ending.holed.site
                if found := self._context.solve(site, _SEARCH_SECONDS):
                    yield site.body(found)

    def squeezed(self, body: Body) -> Iterator[str]:
        """`simp only [...]` for `simp`, and the like, as each tactic itself suggests."""
        for ending in self._endings(body, "squeeze", 1):
            step = ending.steps[0]
            word, rest = re.split(r"(?!\w)", step.text, maxsplit=1)
            if word in _SQUEEZABLE:
                for text in self._runner.suggestions(ending.goals[0], f"{word}?{rest}", 0):
                    lines = [" ".join(text.split())]
                    fill = layouts(ending.holed.site.source, ending.hole, lines)[0]
                    yield body.edited([step.replaced_by(fill)])

    def _endings(
        self, body: Body, purpose: str, least: int, reserve: float = 0
    ) -> Iterator[_Ending]:
        """The endings of `least` tokens or more, longest first. Those with a comment stay."""
        tails = [steps[n:] for steps in body.blocks for n in range(len(steps))]
        for steps in sorted(tails, key=lambda steps: -body.size(span_of(steps))):
            span = span_of(steps)
            if body.size(span) < least or any(map(span.has, body.comments)):
                continue
            if self._runner.remaining() < reserve:
                return
            text = body.site.source.between(span.start, span.stop)
            if self._is_new(purpose, text, body.site.source.line_before(span.start)):
                holed = body.variant(body.edited([Splice(span.start, span.stop, b"sorry")]))
                if not holed.errors and len(holes := holed.site.target.holes) == 1:
                    goals = holed.site.goals(self._lean, holes[0])
                    yield _Ending(steps, span, holed, holes[0], goals)

    def _is_new(self, *key: str) -> bool:
        is_new = key not in self._tried
        self._tried.add(key)
        return is_new

    def _lines(self, body: Body, ending: _Ending, most: int | None) -> Iterator[str]:
        """The lines that close the goal, each family with its best first."""
        goal = ending.goals[0]
        bare = [*_BARE, *self._lean.known(goal, [t for t in OPTIONAL_TACTICS if " " not in t])]
        definitions, theorems, rules = self._named(body, ending)
        lists = dict.fromkeys((definitions, definitions + theorems, theorems))
        tactics = [Tactic(head) for head in (*bare, *_UNFOLDING)]
        tactics += (Tactic(head, lemmas) for lemmas in lists if lemmas for head in _TAKERS)
        tactics += [Tactic("simp", (*definitions, *theorems, "*"))]
        tactics += [Tactic(head, theorems) for head in _UNFOLDING if theorems]
        tactics += [Tactic(head, theorems + rules) for head in ("solve_by_elim", "grind") if rules]
        strongest = Tactic("grind", definitions + theorems + rules)
        for lead in ("", *_leads(ending.steps[0])):
            found = []
            for tactic in dict.fromkeys(tactics):
                if most and size_of(lead + str(replace(tactic, lemmas=tactic.lemmas[:1]))) >= most:
                    continue
                if tactic.head == "grind" and self._is_beyond(ending, f"{lead}{strongest}"):
                    continue
                if self._closes(ending, lead + str(tactic)):
                    found.append(lead + str(self._leanest(ending, lead, tactic)))
                    if not tactic.lemmas:
                        yield found.pop()
            fitting = (line for line in dict.fromkeys(found) if not most or size_of(line) < most)
            yield from sorted(fitting, key=size_of)

    def _named(self, body: Body, ending: _Ending) -> tuple[tuple[str, ...], ...]:
        """The definitions here, and the theorems and the rules that the author's steps name."""
        goal, source = ending.goals[0], body.site.source
        words = [t.text for t in body.tokens if t.is_name and ending.span.has(t.span.start)]
        names = [meaning.constant for meaning in self._lean.meanings(goal, words).values()]
        # What `h.name` and `.name` mean shows only in the proof that they make.
        start, stop = ending.span.start, ending.span.stop
        steps = " " * source.column_at(start) + source.between(start, stop)
        parts = {part for word in words for part in word.split(".")}
        used = self._runner.run(goal, steps, self._heartbeats).used
        names += sorted(name for name in used if name.rpartition(".")[2] in parts)
        present = self._lean.describe(goal, self._runner.view(goal).symbols)
        constants = self._lean.describe(goal, [*dict.fromkeys(names)])
        groups = (
            (c for c in (*constants, *present) if c.kind == "definition" and c.in_project),
            (c for c in constants if c.kind == "theorem" and (c.in_project or c.written in words)),
            (c for c in constants if c.kind == "constructor" and c.in_project),
        )
        return tuple(tuple(dict.fromkeys(c.written for c in group)) for group in groups)

    def _leanest(self, ending: _Ending, lead: str, tactic: Tactic) -> Tactic:
        for lemma in reversed(tactic.lemmas):
            fewer = replace(tactic, lemmas=tuple(x for x in tactic.lemmas if x != lemma))
            tactic = fewer if self._closes(ending, lead + str(fewer)) else tactic
        return tactic

    def _is_beyond(self, ending: _Ending, line: str) -> bool:
        """Whether `grind` has tried all that it has, so that it would fail with fewer lemmas too.

        It is slow to fail, and only a refused lemma makes it fail at once.
        """
        outcomes = (self._runner.run(goal, line, self._heartbeats) for goal in ending.goals)
        return any(o.failure == "failed" and o.heartbeats > _LEAST_HEARTBEATS for o in outcomes)

    def _closes(self, ending: _Ending, line: str) -> bool:
        return all(self._runner.run(g, line, self._heartbeats).closes for g in ending.goals)


def _leads(step: SyntaxNode) -> Iterator[str]:
    """The author's way to make cases, which one tactic may then finish."""
    if chained := step.infix("<;>"):
        yield from _leads(chained[0])
    text = step.text_without_cases
    if "\n" not in text and (has_kind(step, *_BRANCHING) or "<;>" in text):
        yield f"{text} <;> "

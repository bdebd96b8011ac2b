"""A descent on one proof: each edit that the judge accepts, and that is a gain, is kept."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from sorryless.judge.verdict import Judge, Verdict
from sorryless.lean.connection import WorkerFault
from sorryless.prover.context import Context
from sorryless.prover.golf.shortcuts import Shortcuts
from sorryless.prover.golf.trims import rewordings, trims
from sorryless.prover.script.proof import is_open_simp, is_robust
from sorryless.prover.search.runner import GoalsLost, OutOfTime
from sorryless.source.body import Body, whole

Aim = Literal["length", "speed"]

# A shorter proof may take this many times the heartbeats, and this many more.
_SLOWER, _SLACK = 1.5, 500

# A cheaper proof must save more than noise, and may have this many times the tokens, and more.
_CHEAPER, _LONGER, _ROOM = 0.9, 2, 30

_HEARTBEATS_PER_SECOND = 2000

# This share of the budget is kept from the first search for one-line endings.
_FOR_TRIMS = 0.45

_MOST_STARTS = 4


@dataclass(frozen=True)
class ProofVersion:
    """A proof that the judge has accepted, from its `:=` on, with its size."""

    text: str
    tokens: int
    verdict: Verdict

    @property
    def heartbeats(self) -> int:
        return self.verdict.heartbeats


class GolfDescent:
    """Improves one proof, an edit at a time, for as long as the budget of its context lasts."""

    def __init__(self, context: Context, judge: Judge, aim: Aim) -> None:
        self.versions: list[ProofVersion] = []
        """The author's proof and then each gain, or nothing if the judge refuses the first."""
        self._context = context
        self._judge = replace(judge, lint=False)
        self._aim = aim
        self._warnings: set[str] = set()
        self._tried: set[Hashable] = set()

    def run(self) -> Iterator[None]:
        """Yields whenever `versions` may have grown."""
        site = self._context.site
        with suppress(OutOfTime, WorkerFault):
            body: Body | None = Body(self._context.lean, site, site.body())
            # That has made the equations that the proof needs, so no version is charged for them.
            if body is None or (first := self._decide(self._judge, body.text)).kind != "accepted":
                return
            self.versions.append(ProofVersion(body.text, len(body.tokens) - 1, first))
            yield
            self._warnings = self._warnings_of(body.text)
            timeout = min(self._judge.timeout, 1 + self._most_heartbeats / _HEARTBEATS_PER_SECOND)
            self._judge = replace(self._judge, timeout=timeout)
            shortcuts = Shortcuts(self._context, self._most_heartbeats, self._tried)
            for _ in range(_MOST_STARTS):
                with suppress(GoalsLost):
                    while body:
                        body = self._gain(body, self._candidates(body, shortcuts))
                        yield

    @property
    def _most_heartbeats(self) -> int:
        first = self.versions[0].heartbeats
        return first if self._aim == "speed" else int(_SLOWER * first) + _SLACK

    def _candidates(self, body: Body, shortcuts: Shortcuts) -> Iterator[str]:
        """What may take most away comes first, but must leave time for the small, sure gains."""
        is_for_length = self._aim == "length"
        reserve = _FOR_TRIMS * self._context.budget.seconds
        yield from shortcuts.one_liners(body, is_for_length, reserve)
        if not is_for_length:
            yield from shortcuts.squeezed(body)
        yield from rewordings(body, self._tried)
        yield from trims(body, self._tried)
        yield from shortcuts.one_liners(body, is_for_length, 0)
        yield from shortcuts.searched(body)

    def _gain(self, body: Body, candidates: Iterator[str]) -> Body | None:
        last, axioms = self.versions[-1], set(self.versions[0].verdict.axioms)
        most = self._most_heartbeats if self._aim == "length" else _CHEAPER * last.heartbeats
        for text in candidates:
            if self._context.budget.remaining <= 0:
                return None
            verdict = self._decide(self._judge, text)
            is_sound = verdict.kind == "accepted" and {*verdict.axioms} <= axioms
            if not is_sound or verdict.heartbeats > most:
                continue
            new = body.variant(text)
            version = ProofVersion(text, len(new.tokens) - 1, verdict)
            keeps_comments = [*new.comments.values()] == [*body.comments.values()]
            is_fit = keeps_comments and _brittleness(new) <= _brittleness(body)
            if is_fit and self._fits(version) and self._warnings_of(text) <= self._warnings:
                self.versions.append(version)
                return new
        return None

    def _fits(self, new: ProofVersion) -> bool:
        first, last = self.versions[0], self.versions[-1]
        if self._aim == "speed":
            return new.tokens <= _LONGER * first.tokens + _ROOM
        return new.tokens < last.tokens and len(new.text) <= len(first.text)

    def _warnings_of(self, text: str) -> set[str]:
        """Linters cost as much as a short proof, so they see only what is about to be kept."""
        verdict = self._decide(replace(self._judge, lint=True), text)
        return {verdict.reason} if verdict.kind == "rejected" else set(verdict.new_warnings)

    def _decide(self, judge: Judge, text: str) -> Verdict:
        return judge.decide(self._context.lean, self._context.site, whole(text))


def _brittleness(body: Body) -> int:
    """How many of its open `simp`s a later step relies on."""
    return sum(
        is_open_simp(step.text) and not all(is_robust(later.text) for later in steps[at + 1 :])
        for steps in body.blocks
        for at, step in enumerate(steps)
    )

"""Rules that do what the project's finished proofs did at like goals."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from sorryless.prover.rules.rule import AMPLE, NORMAL, Move, OpenGoal, Phase, RuleList, Trait
from sorryless.prover.script.proof import Form, Tactic, for_simp, written
from sorryless.prover.search.adaptation import GONE

_MOST_ENDINGS, _MOST_STEPS, _MOST_CITED = 20, 30, 10
_INDUCTIONS = ("induction ", "fun_induction ")
_SPLITS = ("cases ", "fun_cases ")
_CHOICES = ("apply ", "refine ", "exists ", "use ", "left", "right")
_WITH_LIST = re.compile(
    r"((?:d?simp|simp_all|grind)(?: only)?|rw) \[([^\[\]]*)\](?: at ([\w ⊢*']+))?"
)
_ITEM = re.compile(r"(?:\([^()]*\)|⟨[^⟨⟩]*⟩|[^,])+")

RULES = RuleList()


@RULES.add(Phase.CLOSING)
def learned_ending(goal: OpenGoal) -> Iterator[Move]:
    return islice(_moves(goal, goal.learned.endings.items(), AMPLE), _MOST_ENDINGS)


@RULES.add(Phase.UNSAFE, Trait.INDUCTS)
def learned_induction(goal: OpenGoal) -> Iterator[Move]:
    return _moves(goal, _steps(goal, _INDUCTIONS))


@RULES.add(Phase.UNSAFE, Trait.MAKES_CASES)
def learned_cases(goal: OpenGoal) -> Iterator[Move]:
    return _moves(goal, _steps(goal, _SPLITS))


@RULES.add(Phase.UNSAFE, Trait.MAY_FALSIFY, Trait.IS_BORROWED)
def learned_choice(goal: OpenGoal) -> Iterator[Move]:
    return _moves(goal, _steps(goal, _CHOICES))


@RULES.add(Phase.UNSAFE, Trait.IS_BORROWED)
def learned_step(goal: OpenGoal) -> Iterator[Move]:
    steps = goal.learned.steps.items()
    others = (step for step in steps if not step[0].startswith(_INDUCTIONS + _SPLITS + _CHOICES))
    return islice(_moves(goal, others), _MOST_STEPS)


@RULES.add(Phase.CLOSING, when=lambda goal: goal.learned.cited)
def close_with_cited(goal: OpenGoal) -> Iterator[Move]:
    """The lemmas that the like goals' proofs name, pooled."""
    cited = [c for c in goal.learned.cited if c.kind == "theorem" or c.in_project][:_MOST_CITED]
    yield Move(Tactic("simp_all", for_simp(cited)), way=0)
    yield Move(Tactic("grind", written(c for c in cited if c.kind != "other")), way=1)


def _steps(goal: OpenGoal, starts: tuple[str, ...]) -> Iterator[tuple[str, float]]:
    return (step for step in goal.learned.steps.items() if step[0].startswith(starts))


def _moves(
    goal: OpenGoal, texts: Iterable[tuple[str, float]], heartbeats: int = NORMAL
) -> Iterator[Move]:
    seen: set[Tactic] = set()
    for text, similarity in texts:
        for way, tactic in enumerate(_tactics(goal, text)):
            if GONE not in str(tactic) and tactic not in seen:
                features = {"way": way, "rank": len(seen), "similarity": similarity}
                yield Move(tactic, heartbeats, **features)
                seen.add(tactic)


def _tactics(goal: OpenGoal, text: str) -> Iterator[Tactic]:
    """The step as it was, and then with its list of lemmas chosen for this goal."""
    if listed := _WITH_LIST.fullmatch(" ".join(text.split())):
        head, items, at = listed.groups("")
        lemmas = tuple(item.strip() for item in _ITEM.findall(items) if GONE not in item)
        if head == "rw":
            yield from (Tactic(head, part, at=at) for part in (lemmas, lemmas[:1]) if part)
            return
        yield (tactic := Tactic(head, lemmas, at=at))
        own = written(goal.theory.definitions(goal.view, depth=1))
        yield replace(tactic, lemmas=tuple(dict.fromkeys(lemmas + own)))
    elif text.startswith(_INDUCTIONS + _SPLITS) and not re.search(r"<;>|\n| with ", text):
        head, _, others = text.partition(" generalizing ")
        is_fact = any(fact.name == head.split()[1] for fact in goal.facts)
        names = tuple(name for name in others.split() if name != GONE)
        yield Tactic(head, generalizing=names, form=Form.CASES if is_fact else Form.BINDING_CASES)
    else:
        yield Tactic(text)

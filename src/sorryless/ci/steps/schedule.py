"""The order of the user's steps, inferred from their binds and effects. Pure functions."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, takewhile
from pathlib import Path

from sorryless.ci.policy import UserStep
from sorryless.errors import InputError

ITEM = "item"

# Anything else in `${...}` is text, such as a variable for a shell that the step starts itself.
_BIND = re.compile(r"\$(\$?)\{(item|[\w-]+\.[\w.-]+)\}")


@dataclass(frozen=True)
class Bind:
    """A `${...}` in a step: `item`, or the output of another step."""

    name: str

    @property
    def source(self) -> str:
        return self.name.removesuffix(".output")


@dataclass(frozen=True)
class StepEdge:
    """An order between two steps: `after` starts when `before` has ended."""

    before: str
    after: str
    reason: str


@dataclass(frozen=True)
class Schedule:
    """The steps of a wave run in parallel, and so do the iterations of the `parallel_loops`."""

    waves: tuple[tuple[str, ...], ...]
    edges: tuple[StepEdge, ...]
    parallel_loops: tuple[str, ...]

    def ancestors(self, step: str) -> list[str]:
        """In the order in which they run."""
        found, order = {step}, [other for wave in self.waves for other in wave]
        for other in reversed(order):
            if any(edge.before == other and edge.after in found for edge in self.edges):
                found.add(other)
        return [other for other in order if other in found and other != step]


def pieces(template: str, item: str | None = None) -> list[str | Bind]:
    """Text and the binds in it. `item` is the template that `${item}` stands for."""
    found: list[str | Bind] = []
    position = 0
    for match in _BIND.finditer(template):
        found.append(template[position : match.start()])
        if match[1]:
            found.append(match[0][1:])
        elif match[2] == ITEM and item is not None:
            found += pieces(item)
        else:
            found.append(Bind(match[2]))
        position = match.end()
    return [piece for piece in (*found, template[position:]) if piece]


def filled(template: str, item: str | None, output: Callable[[str], str]) -> str:
    """A value is put in once, and is never read again for binds."""
    return "".join(p if isinstance(p, str) else output(p.source) for p in pieces(template, item))


def sources(step: UserStep) -> list[str]:
    """The steps whose outputs it binds."""
    return list(dict.fromkeys(bind.source for bind in _binds(step)))


def are_rivals(one: UserStep, other: UserStep) -> bool:
    """Whether they are arms of one branch, so that at most one of them runs."""
    a, b = one.when, other.when
    if a is None or b is None or a.value != b.value:
        return False
    if a.equals is not None and b.equals is not None:
        return a.equals != b.equals and not any(map(has_bind, (a.equals, b.equals)))
    return (a.equals is None) != (b.equals is None) and a.other == b.other


def stand_ins(step: UserStep, source: UserStep, steps: Sequence[UserStep]) -> list[str]:
    """The bound steps of which one must have run: a step may join the arms of a branch."""
    bound = (other for other in steps if other.id in sources(step))
    return [other.id for other in bound if other is source or are_rivals(other, source)]


def schedule(steps: Sequence[UserStep], root: Path) -> Schedule:
    """Binds decide first, and then the order of the file, so effects never make a cycle."""
    ordered = _in_bind_order(steps)
    edges = [
        StepEdge(before.id, after.id, reason)
        for before, after in combinations(ordered, 2)
        if (reason := _why_after(before, after, root))
    ]
    depths: dict[str, int] = {}
    for step in ordered:
        after = (depths[edge.before] + 1 for edge in edges if edge.after == step.id)
        depths[step.id] = max(after, default=0)
    waves = tuple(
        tuple(step.id for step in steps if depths[step.id] == depth)
        for depth in sorted(set(depths.values()))
    )
    return Schedule(waves, tuple(edges), tuple(s.id for s in steps if _is_parallel_loop(s, root)))


def _binds(step: UserStep) -> list[Bind]:
    condition = [step.when.value, step.when.other] if step.when else []
    templates = [*step.run, *(step.reads or ()), *(step.writes or ())]
    found = [p for item in step.items for t in templates for p in pieces(t, item)]
    found += [piece for text in (*condition, *(step.for_each or ())) for piece in pieces(text)]
    return [piece for piece in found if isinstance(piece, Bind)]


def has_bind(template: str, item: str | None = None) -> bool:
    return any(isinstance(piece, Bind) for piece in pieces(template, item))


def _in_bind_order(steps: Sequence[UserStep]) -> list[UserStep]:
    by_id = {step.id: step for step in steps}
    for step in steps:
        for bind in _binds(step):
            if bind.name == ITEM:
                raise InputError(f"step {step.id}: ${{item}} stands outside a `for_each`")
            if bind.source not in by_id or not bind.name.endswith(".output"):
                raise InputError(f"step {step.id}: ${{{bind.name}}} is the output of no step")
    ordered: dict[str, UserStep] = {}

    def place(step: UserStep, waiting: tuple[str, ...] = ()) -> None:
        if step.id in waiting:
            cycle = " -> ".join([step.id, *waiting[: waiting.index(step.id) + 1]])
            raise InputError(f"steps bind each other in a cycle: {cycle}")
        if step.id not in ordered:
            for source in sources(step):
                place(by_id[source], (step.id, *waiting))
            ordered[step.id] = step

    for step in steps:
        place(step)
    return list(ordered.values())


@dataclass(frozen=True)
class Effects:
    """The paths that a step reads and writes, by their real places. None stands for any path."""

    reads: dict[Path, str] | None
    writes: dict[Path, str] | None


def effects_of(step: UserStep, items: Iterable[str | None], root: Path) -> Effects:
    def places(templates: tuple[str, ...] | None) -> dict[Path, str] | None:
        pairs = [(template, item) for template in templates or () for item in items]
        if templates is None or any(has_bind(*pair) for pair in pairs):
            return None
        return {place_of(text, root): text for text in (filled(*pair, str) for pair in pairs)}

    return Effects(places(step.reads), places(step.writes))


def place_of(text: str, root: Path) -> Path:
    """A glob counts as its folder. Case is ignored, as some file systems do."""
    parts = takewhile(lambda part: not set(part) & set("*?[{"), Path(text).parts)
    return Path(os.path.realpath(root.joinpath(*parts)).casefold())


def overlap(one: dict[Path, str] | None, other: dict[Path, str] | None) -> str | None:
    if one is None or other is None:
        return next(iter((one or other or {}).values()), None)
    shared = (b for b in other for a in one if a.is_relative_to(b) or b.is_relative_to(a))
    return next((other[path] for path in shared), None)


def _clash(first: Effects, second: Effects) -> str | None:
    for what, written, used in (
        ("both write", first.writes, second.writes),
        ("the second reads what the first writes:", first.writes, second.reads),
        ("the second writes what the first reads:", first.reads, second.writes),
    ):
        if (path := overlap(written, used)) is not None:
            return f"{what} {path}"
    return None


def _why_after(before: UserStep, after: UserStep, root: Path) -> str | None:
    if before.id in sources(after):
        return f"{after.id} binds the output of {before.id}"
    if are_rivals(before, after):
        return None
    first, second = (effects_of(step, step.items, root) for step in (before, after))
    for step, effects in ((before, first), (after, second)):
        if effects.writes is None:
            return f"the effects of {step.id} are not declared, or not known in advance"
    return _clash(first, second)


def _is_parallel_loop(step: UserStep, root: Path) -> bool:
    iterations = [effects_of(step, [item], root) for item in step.for_each or ()]
    is_known = bool(iterations) and all(effects.writes is not None for effects in iterations)
    return is_known and not any(_clash(*pair) for pair in combinations(iterations, 2))

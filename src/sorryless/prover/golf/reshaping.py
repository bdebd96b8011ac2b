"""Edits that say the same in fewer words."""

from collections.abc import Iterator

from sorryless.lean.wire import Syntax
from sorryless.source.body import Body, dropping, has_kind, replacing
from sorryless.source.text import Splice


def reshapings(body: Body, node: Syntax) -> Iterator[list[Splice]]:
    if has_kind(node, "byTactic"):
        yield from _without_by(body, node)
    elif has_kind(node, "letIdDecl"):
        yield from _binders_moved(body, node)
    elif has_kind(node, "inductionAlts") and has_kind(node.parts[-1].parts[0], "inductionAlt"):
        yield from _cases_merged(body, list(node.parts[-1].parts))


def _steps_of(body: Body, block: Syntax) -> list[Syntax]:
    return next((steps for steps in body.sequences() if block.span.has(steps[0].span.start)), [])


def _without_by(body: Body, node: Syntax) -> Iterator[list[Splice]]:
    """`by exact t` is `t`. Not so `rfl`, which would also mark the theorem for `dsimp`."""
    steps = _steps_of(body, node)
    if len(steps) == 1 and has_kind(steps[0], "exact") and body.of(steps[0].parts[1]) != "rfl":
        gap = body.site.source.between(node.parts[0].span.stop, steps[0].span.start)
        term = (gap if "\n" in gap else "") + body.of(steps[0].parts[1])
        yield [Splice(node.span.start - ("\n" in gap), node.span.stop, term.encode())]


def _binders_moved(body: Body, node: Syntax) -> Iterator[list[Splice]]:
    """`have h : ∀ x, p := by intro x; t` is `have h x : p := by t`."""
    stated = next((part.parts[0] for part in node.parts if body.of(part).startswith(": ")), None)
    steps = _steps_of(body, node.parts[-1])
    if not (
        stated and has_kind(stated.parts[-1], "forall") and has_kind(node.parts[-1], "byTactic")
    ):
        return
    if len(steps) < 2 or not has_kind(steps[0], "intro") or len(steps[0].parts) < 2:
        return
    _, variables, *annotation, _, inner = stated.parts[-1].parts
    binders = body.of(variables)
    binders = f"({binders} {body.of(annotation[0])})" if annotation else binders
    moved = Splice(stated.span.start, inner.span.start, f"{binders} : ".encode())
    bound = {body.of(token) for token in variables.walk() if not token.kind}
    names = body.items(steps[0].parts[1])
    for count in range(len(names), 0, -1):
        if all(body.of(name) in bound for name in names[:count]):
            rest = " ".join(map(body.of, names[count:]))
            yield [moved, replacing(steps[0], f"intro {rest}") if rest else dropping(steps, 0)]


def _cases_merged(body: Body, cases: list[Syntax]) -> Iterator[list[Splice]]:
    """One case's proof may do for another too, under `| _ =>`."""
    last = cases[-1]
    if body.of(last.parts[0]) == "| _":
        yield from ([dropping(cases, index)] for index in range(len(cases) - 1))
        return
    lead = "\n" + " " * body.column(last.span.start)
    for kept in cases:
        wildcard = "| _" + body.site.source.between(kept.parts[0].span.stop, kept.span.stop)
        for other in (case for case in cases if case is not kept):
            rest = [body.of(case) for case in cases if case is not kept and case is not other]
            text = lead.join([*rest, wildcard])
            yield [Splice(cases[0].span.start, last.span.stop, text.encode())]

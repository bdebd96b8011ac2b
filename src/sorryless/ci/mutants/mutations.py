"""Small changes to the syntax of a definition. Lean rejects the ill-typed ones."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from sorryless.lean.wire import Span, Syntax
from sorryless.source.text import SourceText, Splice

_OPERATORS = {
    "+": ("-", "*"),
    "-": ("+",),
    "*": ("+",),
    "/": ("*", "%"),
    "%": ("/",),
    "^": ("*",),
    "<": ("≤", ">"),
    "≤": ("<", "≥"),
    "<=": ("<", ">="),
    ">": ("≥", "<"),
    "≥": (">", "≤"),
    ">=": (">", "<="),
    "=": ("≠",),
    "≠": ("=",),
    "==": ("!=",),
    "!=": ("==",),
    "&&": ("||",),
    "||": ("&&",),
    "∧": ("∨",),
    "∨": ("∧",),
    "∈": ("∉",),
    "∉": ("∈",),
    "∪": ("∩",),
    "∩": ("∪",),
    "::": (),
    "++": (),
    "→": ("∧",),
    "↔": ("→",),
}
_ORDERED = ("-", "/", "%", "^", "++")
_CONSTANTS = {"true": "false", "false": "true", "True": "False", "False": "True"}
_CONSTANTS |= {"min": "max", "max": "min"}

# Proofs, types and measures are not behaviour.
_LEFT_ALONE = ("byTactic", "typeSpec", "Termination.suffix", "optDeriving", "explicitBinder")

_Change = tuple[Span, str]


def mutations(source: SourceText, command: Syntax, body: Span) -> list[Splice]:
    """In the order of the text, with offsets as Lean has them."""

    def text(part: Syntax) -> str:
        return source.between(part.span.start, part.span.stop)

    changes = (
        Splice(span.start, span.stop, new.encode())
        for node in _behaviour(command)
        if body.start <= node.span.start
        for span, new in _changes(node, text)
        if new != source.between(span.start, span.stop)
    )
    return list(dict.fromkeys(changes))


def _behaviour(node: Syntax) -> Iterator[Syntax]:
    if not node.kind.endswith(_LEFT_ALONE):
        yield node
        is_case = node.kind.endswith("Term.matchAlt")
        for part in node.parts[-1:] if is_case else node.parts:
            yield from _behaviour(part)


def _changes(node: Syntax, text: Callable[[Syntax], str]) -> Iterator[_Change]:
    def operand(part: Syntax) -> str:
        is_whole = len(part.parts) < 2 or part.kind.endswith(("paren", "[_]»"))
        return text(part) if is_whole else f"({text(part)})"

    parts, words = node.parts, [text(part) if not part.kind else None for part in node.parts]
    if not node.kind and text(node) in _CONSTANTS:
        yield node.span, _CONSTANTS[text(node)]
    elif node.kind == "num" and text(node).isdecimal():
        yield from ((node.span, str(number)) for number in (int(text(node)) + 1, 0))
    elif node.kind.endswith("term[_]»"):
        yield node.span, "[]"
    elif words[:1] == ["if"] and words[-4::2] == ["then", "else"]:
        yes, no = parts[-3], parts[-1]
        yield from ((node.span, operand(branch)) for branch in (yes, no))
        yield _from_to(yes, no), f"{operand(no)} else {operand(yes)}"
    elif len(parts) == 2 and words[0] in ("!", "¬", "-"):
        yield node.span, operand(parts[1])
    elif len(parts) == 3 and (operator := words[1] or "") in _OPERATORS:
        left, middle, right = parts
        yield from ((middle.span, other) for other in _OPERATORS[operator])
        yield from ((node.span, text(side)) for side in (left, right))
        if operator in _ORDERED:
            yield node.span, f"{operand(right)} {operator} {operand(left)}"
    elif node.kind.endswith("Term.app"):
        arguments = parts[1].parts
        yield from ((node.span, text(argument)) for argument in arguments)
        yield from ((_from_to(a, b), f"{text(b)} {text(a)}") for a, b in pairwise(arguments))


def _from_to(first: Syntax, last: Syntax) -> Span:
    return Span(start=first.span.start, stop=last.span.stop)

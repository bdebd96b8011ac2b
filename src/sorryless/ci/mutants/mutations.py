"""Small changes to the syntax of a definition. Lean rejects the ill-typed ones."""

from collections.abc import Iterator
from itertools import pairwise

from sorryless.lean.wire import Span
from sorryless.source.syntax import SyntaxNode, has_kind
from sorryless.source.text import Splice


def _both_ways(*pairs: tuple[str, str]) -> dict[str, str]:
    return dict(pairs) | {other: one for one, other in pairs}


_CONSTANTS = _both_ways(("true", "false"), ("True", "False"), ("min", "max"))
_OPPOSITES = _both_ways(("=", "≠"), ("==", "!="), ("&&", "||"), ("∧", "∨"), ("∈", "∉"), ("∪", "∩"))
_OPERATORS: dict[str, tuple[str, ...]] = {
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
    "::": (),
    "++": (),
    "→": ("∧",),
    "↔": ("→",),
    **{operator: (opposite,) for operator, opposite in _OPPOSITES.items()},
}
_ORDERED = ("-", "/", "%", "^", "++")


def mutations(command: SyntaxNode, body: Span) -> list[Splice]:
    """The changes to the body of a definition, in the order of its text."""
    nodes = (node for node in command.computing_nodes() if body.start <= node.span.start)
    return list(dict.fromkeys(splice for node in nodes for splice in _changes(node)))


def _changes(node: SyntaxNode) -> Iterator[Splice]:
    if not node.kind and node.text in _CONSTANTS:
        yield node.replaced_by(_CONSTANTS[node.text])
    elif node.kind == "num" and node.text.isdecimal():
        yield from (node.replaced_by(str(number)) for number in (int(node.text) + 1, 0))
    elif node.is_list_literal:
        yield node.replaced_by("[]")
    elif node.branches:
        yes, no = node.branches
        yield from (node.replaced_by(_operand(branch)) for branch in (yes, no))
        yield _from_to(yes, no, f"{_operand(no)} else {_operand(yes)}")
    elif negated := node.operand_of("!", "¬", "-"):
        yield node.replaced_by(_operand(negated))
    elif operation := node.infix(*_OPERATORS):
        left, operator, right = operation
        yield from map(operator.replaced_by, _OPERATORS[operator.text])
        yield from (node.replaced_by(side.text) for side in (left, right))
        if operator.text in _ORDERED:
            yield node.replaced_by(f"{_operand(right)} {operator.text} {_operand(left)}")
    elif has_kind(node, "app"):
        yield from (node.replaced_by(argument.text) for argument in node.arguments)
        yield from (_from_to(a, b, f"{b.text} {a.text}") for a, b in pairwise(node.arguments))


def _operand(term: SyntaxNode) -> str:
    return term.text if term.needs_no_parentheses else f"({term.text})"


def _from_to(first: SyntaxNode, last: SyntaxNode, text: str) -> Splice:
    return Splice(first.span.start, last.span.stop, text.encode())

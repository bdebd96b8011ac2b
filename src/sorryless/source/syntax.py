"""All that Python knows of Lean's grammar. No other file looks at a node's parts by position."""

import re
from collections.abc import Iterator
from itertools import pairwise

from sorryless.lean.wire import Span, Syntax
from sorryless.source.text import SourceText, Splice

_SEPARATORS = (",", ";")
_OPTIONAL_STARTS = ("only", "[", "generalizing", "at", "using", ":")

# The parts of a definition that do not say what it computes.
_NOT_COMPUTED = ("byTactic", "typeSpec", "Termination.suffix", "optDeriving", "explicitBinder")


def has_kind(node: "Syntax | SyntaxNode", *names: str) -> bool:
    """A name may leave out any of the kind's namespaces."""
    return f".{node.kind}".endswith(tuple(f".{name}" for name in names))


class SyntaxNode:
    """A node of a parsed command, with its text. A token has no `kind`.

    An accessor gives None, or an empty list, for a node that has no such part.
    """

    def __init__(self, syntax: Syntax, source: SourceText) -> None:
        self.kind, self.span, self.is_name = syntax.kind, syntax.span, syntax.is_name
        self._source = source
        self._parts = [SyntaxNode(part, source) for part in syntax.parts]

    @property
    def text(self) -> str:
        return self._source.between(self.span.start, self.span.stop)

    def replaced_by(self, text: str) -> Splice:
        return Splice(self.span.start, self.span.stop, text.encode())

    def walk(self) -> Iterator["SyntaxNode"]:
        """This node and all within it, outermost first."""
        yield self
        for part in self._parts:
            yield from part.walk()

    def computing_nodes(self) -> Iterator["SyntaxNode"]:
        """Like `walk`, without proofs, types, measures and patterns."""
        if not has_kind(self, *_NOT_COMPUTED):
            yield self
            for part in [self.last] if has_kind(self, "matchAlt") else self._parts:
                yield from part.computing_nodes()

    @property
    def first(self) -> "SyntaxNode":
        """The keyword of `by`, the name in a `declId`, or all of a case before its `=>`."""
        return self._parts[0]

    @property
    def last(self) -> "SyntaxNode":
        """The value of a `have`, the body of a `∀`, or the term of a type clause or of a rule."""
        return self._parts[-1]

    @property
    def items(self) -> list["SyntaxNode"]:
        """The members of a list, without what separates them."""
        return [part for part in self._parts if part.kind or part.text not in _SEPARATORS]

    # Terms

    @property
    def head(self) -> "SyntaxNode | None":
        """The function of an application, or the constructor in the pattern of a case."""
        if has_kind(self, "inductionAltLHS") and len(self._parts) > 1:
            return self._parts[1]
        return self.first if has_kind(self, "app") else None

    @property
    def arguments(self) -> list["SyntaxNode"]:
        """What follows the `head`, or the components of a tuple or of `⟨...⟩`."""
        if has_kind(self, "inductionAltLHS") and len(self._parts) > 2:
            return self._parts[2].items
        return self._parts[1].items if has_kind(self, "app", "anonymousCtor", "tuple") else []

    @property
    def enclosed(self) -> "SyntaxNode | None":
        """What stands between parentheses."""
        return self._parts[1] if has_kind(self, "paren") and len(self._parts) == 3 else None

    @property
    def listed(self) -> list["SyntaxNode"]:
        """What stands between square brackets, in a term or after a tactic."""
        return self._parts[1].items if len(self._parts) == 3 and self._word(0) == "[" else []

    @property
    def is_list_literal(self) -> bool:
        return has_kind(self, "«term[_]»")

    @property
    def needs_no_parentheses(self) -> bool:
        return len(self._parts) < 2 or self.kind.endswith(("paren", "[_]»"))

    def operand_of(self, *operators: str) -> "SyntaxNode | None":
        """What follows one of these prefix operators."""
        return self.last if len(self._parts) == 2 and self._word(0) in operators else None

    def infix(self, *operators: str) -> list["SyntaxNode"]:
        """The left side, the operator and the right side, if it is one of these."""
        return self._parts if len(self._parts) == 3 and self._word(1) in operators else []

    @property
    def branches(self) -> list["SyntaxNode"]:
        """The two of an `if`."""
        is_if = len(self._parts) > 4 and [*map(self._word, (0, -4, -2))] == ["if", "then", "else"]
        return self._parts[-3::2] if is_if else []

    @property
    def variables(self) -> "SyntaxNode | None":
        """The list of what `∀`, `intro` or `(x : T)` binds."""
        is_binder = has_kind(self, "explicitBinder") and len(self._parts) == 4
        has_list = has_kind(self, "forall", "intro") and len(self._parts) > 1
        return self._parts[1] if is_binder or has_list else None

    @property
    def type_clause(self) -> "SyntaxNode | None":
        """The `: T` of a `have` or of a `∀`."""
        optional = (part.first for part in self._parts if part.kind == "null")
        return next((clause for clause in optional if has_kind(clause, "typeSpec")), None)

    # Declarations

    @property
    def claim(self) -> "SyntaxNode | None":
        """The `: T` of the first theorem in it."""
        signature = next((node for node in self.walk() if has_kind(node, "declSig")), None)
        return signature.last if signature else None

    # Tactics

    @property
    def steps(self) -> list["SyntaxNode"]:
        """The tactics of a block, or of the block after `by`."""
        if has_kind(self, "byTactic", "tacticSeq"):
            return self.last.steps
        is_block = has_kind(self, "tacticSeq1Indented", "tacticSeqBracketed")
        return next((part.items for part in self._parts if part.kind), []) if is_block else []

    @property
    def is_block(self) -> bool:
        return has_kind(self, "tacticSeq") and bool(self.steps)

    @property
    def given_term(self) -> "SyntaxNode | None":
        """The term of `exact`, `apply` or `simpa using`."""
        if has_kind(self, "simpa"):
            return next((n.last for n in self.walk() if n._parts and n._word(0) == "using"), None)
        return self.last if has_kind(self, "exact", "apply") else None

    @property
    def cases(self) -> list["SyntaxNode"]:
        """The alternatives after the `with` of an `induction`, or of a tactic like it."""
        found = self.last.items if has_kind(self, "inductionAlts") else []
        return [case for case in found if has_kind(case, "inductionAlt")]

    @property
    def text_without_cases(self) -> str:
        """A tactic up to the `with` that starts its `cases`."""
        has_cases = any(has_kind(p, "inductionAlts") for n in self._parts[-1:] for p in n._parts)
        stop = self._parts[-2].span.stop if has_cases else self.span.stop
        return self._source.between(self.span.start, stop)

    def omissions(self) -> Iterator[Splice]:
        """The removal of each clause that the grammar does not demand, and of a `have`'s name."""
        if ".Tactic." in self.kind or has_kind(self, "letIdDecl", "explicitBinder", "forall"):
            for before, part in pairwise(self._parts):
                is_clause = part.text.startswith(_OPTIONAL_STARTS) or part.text.endswith(" :")
                if part.kind == "null" and is_clause:
                    yield Splice(before.span.stop, part.span.stop, b"")
        if has_kind(self, "letIdDecl") and has_kind(self.first, "letId"):
            yield Splice(self.span.start, self._parts[1].span.start, b"")

    def _word(self, index: int) -> str | None:
        return None if self._parts[index].kind else self._parts[index].text


def name_parts(name: str) -> list[str]:
    """The components of a name as it is written, where a dot within `«»` separates nothing."""
    return re.findall("«[^»]*»|[^.]+", name)


def renamed(name: str, old: str, new: str) -> str:
    """The name with `new` wherever `old` stands as whole components."""
    return f".{name}.".replace(f".{old}.", f".{new}.")[1:-1]


def span_of(nodes: list[SyntaxNode]) -> Span:
    return Span(start=nodes[0].span.start, stop=nodes[-1].span.stop)


def dropping(items: list[SyntaxNode], index: int) -> Splice:
    """Removes one of two or more, with its separator. The first leaves its column to the next."""
    if index:
        return Splice(items[index - 1].span.stop, items[index].span.stop, b"")
    return Splice(items[0].span.start, items[1].span.start, b"")

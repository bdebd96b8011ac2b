"""The values for which a statement is false, as text for its certificate and for its reader."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from sorryless.evaluate.formulas import clause_of
from sorryless.evaluate.machine import FUEL, Unknown, parts
from sorryless.evaluate.printing import text_of
from sorryless.evaluate.tester import Inputs, Tester
from sorryless.lean.programs import Quantified

_LONGEST_SIDE = 200


@dataclass(frozen=True)
class Argument:
    """A binder's value, a hypothesis if there is none, or an index if it `needs_proof` too."""

    value: str | None = None
    needs_proof: bool = False

    def text(self, proof: str) -> str:
        if self.value is None:
            return f"({proof})"
        return f"⟨{self.value}, {proof}⟩" if self.needs_proof else self.value


@dataclass(frozen=True)
class Witness:
    """An argument for each of the statement's binders."""

    arguments: tuple[Argument, ...]
    description: str | None
    remarks: tuple[str, ...] = ()
    is_typed: bool = True
    """False if the values were chosen without their types in view."""


def tested_witness(tester: Tester, statement: Quantified, inputs: Inputs) -> Witness:
    """Raises `Unknown` if a value cannot be written."""
    arguments, shown, remaining = [], [], iter(inputs)
    remarks = [*_sides(tester, statement, inputs)]
    for binder in statement.binders:
        if binder.sort is None:
            arguments.append(Argument(binder.fixed))
            if binder.fixed not in (None, "inferInstance"):
                shown.append(f"{binder.name} = {binder.fixed}")
            continue
        value = next(remaining)
        text = text_of(tester.values, binder.sort, value, is_argument=True)
        arguments.append(Argument(text, needs_proof=binder.hypothesis is not None))
        shown.append(f"{binder.name} = {text_of(tester.values, binder.sort, value)}")
        if binder.laws is not None:
            missing = f"`[{binder.laws[0]}]`" if binder.laws else "a hypothesis about it"
            remarks.append(f"nothing makes `{binder.name}` lawful; {missing} may be missing")
    return Witness(tuple(arguments), ", ".join(shown) or None, tuple(remarks))


def named_witness(binders: Mapping[str, str], values: Mapping[str, str], type_: str) -> Witness:
    """`binders` gives each one's role, and every type variable becomes `type_`."""
    fixed = {"proof": None, "instance": "inferInstance", "type": type_}
    data = {name: values.get(name, "default") for name in binders if binders[name] not in fixed}
    texts = (f"({data[name]})" if name in data else fixed[role] for name, role in binders.items())
    description = ", ".join(f"{name} = {value}" for name, value in data.items())
    return Witness(tuple(map(Argument, texts)), description or None, is_typed=False)


def _sides(tester: Tester, statement: Quantified, inputs: Inputs) -> Iterator[str]:
    variables, found = clause_of(statement).variables, []
    for source, term in statement.sides:
        with suppress(Unknown):
            tester.has_sampled = False
            value = tester.machine.run(
                tester.function_of(term, variables), inputs, 10 * FUEL, has_premises=True
            )
            parts(value, _LONGEST_SIDE)
            text = text_of(tester.values, tester.sort_of(term), value)
            if not tester.has_sampled and len(source + text) < 2 * _LONGEST_SIDE:
                found.append(f"`{' '.join(source.split())}` is {text}")
    if found:
        yield f"for these values {' and '.join(found)}"

"""Values as a user would type them, where their type is known."""

from decimal import Decimal

from sorryless.evaluate.machine import Unknown, Value, elements
from sorryless.evaluate.values import TableFunction, Values

_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}


def text_of(values: Values, sort: int, value: Value, *, is_argument: bool = False) -> str:
    """Raises `Unknown` for a value that has no text, such as a function that was computed."""
    text = _text(values, sort, value)
    is_atom = text[0] in "[(\"'⟨#{" or (" " not in text and text[0] != "-")
    return f"({text})" if is_argument and not is_atom else text


def _text(values: Values, sort: int, value: Value) -> str:
    info = values.sorts[sort]
    if isinstance(value, bool):
        return str(value) if info.name == "Prop" else str(value).lower()
    if numbers := values.numbers(sort):
        number = numbers.number(value)
        if numbers.is_char:
            return _quoted(chr(number), "'")
        width = f"#{(info.modulus or 1).bit_length() - 1}" if info.name == "BitVec" else ""
        return f"{Decimal(number)}{width}"  # `str` refuses a number of more than 4,300 digits.
    if isinstance(value, str):
        return _quoted(value, '"')
    if isinstance(value, TableFunction) and info.domain is not None and info.range is not None:
        if info.name == "Set":
            return _set(values, info.domain, value)
        tests = "".join(
            f"if x = {text_of(values, info.domain, key)} "
            f"then {text_of(values, info.range, result)} else "
            for key, result in value.exceptions
        )
        return f"fun {'x' if tests else '_'} => {tests}{text_of(values, info.range, value.default)}"
    if recipe := values.recipe(sort, value):
        maker, args = recipe
        texts = [
            text_of(values, *arg, is_argument=True) for arg in zip(maker.args, args, strict=True)
        ]
        if maker.name:
            return " ".join([maker.name, *texts])
        return "∅" if texts == ["[]"] else "{" + texts[0][1:-1] + "}"
    if not info.constructors or not isinstance(value, tuple):
        raise Unknown
    return _constructed(values, sort, value)


def _set(values: Values, element: int, members: TableFunction) -> str:
    others = (key for key, result in members.exceptions if result != members.default)
    if listed := ", ".join(text_of(values, element, key) for key in others):
        return f"{{{listed}}}ᶜ" if members.default else f"{{{listed}}}"
    return "Set.univ" if members.default else "∅"


def _constructed(values: Values, sort: int, value: tuple[Value, ...]) -> str:
    info = values.sorts[sort]
    if info.name == "Rat":
        return f"{Decimal(value[1])} / {Decimal(value[2])}".removesuffix(" / 1")
    constructor = info.constructors[value[0]]
    if info.name == "List" and (element := info.constructors[1].fields[0]) is not None:
        return f"[{', '.join(text_of(values, element, item) for item in elements(value))}]"
    is_structure = len(info.constructors) == 1 and bool(constructor.fields)
    fields = [
        "(by decide)"
        if field is None
        else text_of(values, field, part, is_argument=not is_structure)
        for field, part in zip(constructor.fields, value[1:], strict=True)
    ]
    if info.name == "Array":
        return "#" + fields[0]
    if is_structure:
        return ("({})" if info.name == "Prod" else "⟨{}⟩").format(", ".join(fields))
    dot = "" if info.name == "Option" else "."
    return " ".join([dot + constructor.name.rpartition(".")[2], *fields])


def _quoted(text: str, quote: str) -> str:
    def escaped(char: str) -> str:
        if char == quote or char in _ESCAPES:
            return _ESCAPES.get(char, "\\" + quote)
        return char if char.isprintable() or ord(char) > 0xFFFF else f"\\u{ord(char):04x}"

    return quote + "".join(map(escaped, text)) + quote

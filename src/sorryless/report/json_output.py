"""The JSON that scripts rely on."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

SCHEMA = 1


def document(
    result: "DataclassInstance | None" = None, **lists: "Sequence[DataclassInstance]"
) -> str:
    """One object with the schema's version, the fields of `result`, and any named lists."""
    fields = asdict(result) if result else {}
    named = {key: [asdict(item) for item in items] for key, items in lists.items()}
    return json.dumps({"schema": SCHEMA, **fields, **named}, indent=2)


def print_result(result: "DataclassInstance", lines: Iterable[str], as_json: bool) -> None:
    for text in [document(result)] if as_json else lines:
        print(text)


def print_list(
    key: str, items: "Sequence[DataclassInstance]", lines: Iterable[str], as_json: bool
) -> None:
    for text in [document(None, **{key: items})] if as_json else lines:
        print(text)


def line(result: "DataclassInstance") -> str:
    return json.dumps(asdict(result))

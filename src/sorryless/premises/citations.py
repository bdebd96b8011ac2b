"""What each declaration of a built module names, from the record that Lean leaves for editors."""

import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

_PARENT = 4  # A usage is a range of four numbers, and then the declaration that it is in.


def citations(olean: Path) -> dict[str, list[str]]:
    """Empty where the record is missing, as it is beside an `.olean` in Lake's shared cache."""
    found = defaultdict(list)
    with suppress(OSError, ValueError):
        references = json.loads(olean.with_suffix(".ilean").read_bytes())["references"]
        for key, reference in references.items():
            if constant := json.loads(key).get("c"):
                for parent in {use[_PARENT] for use in reference["usages"] if use[_PARENT:]}:
                    found[parent].append(constant["n"])
    return found

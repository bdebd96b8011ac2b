"""The ways in which a command can fail, each with the contract's exit code."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class SorrylessError(Exception):
    """A failure whose message names the cause in one line."""

    exit_code = 3


class InputError(SorrylessError):
    """Bad usage, input or configuration."""

    exit_code = 2


class EnvironmentFault(SorrylessError):
    """The machine failed us: no Lean, a worker that does not build, a full disk."""


class Bug(EnvironmentFault):
    """An exception in our own code. It is never evidence about a proof."""


@contextmanager
def catching_bugs(*expected: type[Exception]) -> Iterator[None]:
    """Raises `Bug` for any exception that is not one of our errors, the system's or `expected`."""
    try:
        yield
    except Exception as error:
        if isinstance(error, (SorrylessError, OSError, *expected)):
            raise
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(place.filename).name}:{place.lineno}"
        bug = Bug(f"a bug in Sorryless: {first_line(repr(error))} at {where}")
        bug.add_note("".join(traceback.format_exception(error)))  # A cause is not pickled.
        raise bug from None


def first_line(text: str, limit: int = 200) -> str:
    """The start of a long message, for places that allow one line."""
    line = " ".join(text.strip().split("\n\n")[0].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def in_sentence(message: str) -> str:
    """Another's message, to follow a colon. A pattern or a name in it keeps its case."""
    return message[:1].lower() + message[1:]

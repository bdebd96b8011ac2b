"""The two ways a command can fail, each with the contract's exit code."""


class SorrylessError(Exception):
    """A failure whose message names the cause in one line."""

    exit_code = 3


class InputError(SorrylessError):
    """Bad usage, input or configuration."""

    exit_code = 2


class EnvironmentFault(SorrylessError):
    """The machine failed us: no Lean, a worker that does not build, a full disk."""


def first_line(text: str, limit: int = 200) -> str:
    """The start of a long message, for places that allow one line."""
    line = " ".join(text.strip().split("\n\n")[0].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def in_sentence(message: str) -> str:
    """Another's message, to follow a colon. A pattern or a name in it keeps its case."""
    return message[:1].lower() + message[1:]

"""The arguments and flags that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, Option, Typer

from sorryless import report
from sorryless.options import FLAGS, flags_of

R = TypeVar("R")

Paths = Annotated[
    list[Path] | None,
    Argument(
        metavar="PATH",
        help="Lake projects, folders, .lean files or FILE:LINE[:COLUMN]. Default: this project.",
        show_default=False,
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else, on standard output.")]


def flag(keyword: str) -> Any:
    declared = FLAGS[keyword]
    name = "--" + (declared.name or keyword).replace("_", "-")
    return Option(name, metavar=declared.metavar, help=declared.help, show_default=False)


Lean = Annotated[Path | None, flag("lean")]
Jobs = Annotated[int | None, flag("jobs")]
TheoremTime = Annotated[float | None, flag("theorem_time")]


def command(app: Typer, name: str | None = None) -> Callable[[Callable[..., None]], None]:
    """Adds a command whose first parameter is a dictionary of options, each of which is a flag."""

    def add(function: Callable[..., None]) -> None:
        first, *own = inspect.signature(function).parameters.values()
        flags = flags_of(first.annotation)

        @functools.wraps(function)
        def run(**given: Any) -> None:
            # A switch that is off was not given, and leaves its setting as it is.
            options = {key: value for key in flags if (value := given.pop(key)) is not False}
            function(options, **given)

        shared = [
            first.replace(
                name=key,
                default=False if own.kind is bool else None,
                annotation=Annotated[own.kind | None, flag(key)],
            )
            for key, own in sorted(flags.items(), key=lambda item: item[0] == "lean")
        ]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own[:-1], *shared, own[-1])]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        vars(run)["__signature__"] = inspect.Signature(parameters)
        app.command(name)(run)

    return add


def watched(function: Callable[..., R], *arguments: object, **options: object) -> R:
    """Calls a function of the API, and shows its progress meanwhile."""
    with report.terminal.live_progress() as progress:
        return function(*arguments, **options, progress=progress)

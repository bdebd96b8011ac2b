"""The commands that search: `prove`, `repair`, `golf` and `refute`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Exit, Option

from sorryless.cli.options import Json, Paths, command, watched
from sorryless.options import Limits, Options
from sorryless.results import RunResult

app = typer.Typer()


class Aim(StrEnum):
    LENGTH = "length"
    SPEED = "speed"


@command(app)
def prove(
    options: Options,
    paths: Paths = None,
    sorrydb: Annotated[
        Path | None,
        Option(metavar="FILE", help="Answer these SorryDB records for the checkout; edit nothing."),
    ] = None,
    json: Json = False,
) -> None:
    """Fill holes with proofs, then build and audit the result."""
    from sorryless import api
    from sorryless.cli import sorrydb as records

    if file := sorrydb or records.file_among(paths or []):
        records.answer(file, [path for path in paths or () if path != file], options)
    _finish(watched(api.prove, paths or (), **options), json)


@command(app)
def repair(options: Options, paths: Paths = None, json: Json = False) -> None:
    """Mend the proofs that fail, keeping as much of each as will do."""
    from sorryless import api

    _finish(watched(api.repair, paths or (), **options), json, "No proof fails")


@command(app)
def golf(
    options: Options,
    paths: Paths = None,
    aim: Annotated[Aim, Option("--for", help="Fewer tokens, or fewer heartbeats.")] = Aim.LENGTH,
    json: Json = False,
) -> None:
    """Make finished proofs shorter, or cheaper.

    It takes `prove`'s flags, but uses no model and no cluster.
    """
    from sorryless import api
    from sorryless.report import terminal

    result = watched(api.golf, paths or (), aim=aim.value, **options)
    if json:
        _finish(result, json)
    print(result.diff or "", end="", flush=True)
    terminal.print_golfed(result, terminal.console())
    terminal.print_problems(result.problems)
    raise Exit(result.exit_code)


@command(app)
def refute(options: Limits, paths: Paths = None, json: Json = False) -> None:
    """Look for counterexamples only. Exits with 1 if a statement is disproved."""
    from sorryless import api

    result = watched(api.refute, paths or (), **options)
    _print(result, json)
    is_disproved = any(target.status == "disproved" for target in result.targets)
    raise Exit(result.exit_code if result.exit_code > 1 else int(is_disproved))


def _finish(result: RunResult, json: bool, nothing: str = "No holes found") -> None:
    _print(result, json, nothing)
    raise Exit(result.exit_code)


def _print(result: RunResult, json: bool, nothing: str = "No holes found") -> None:
    from sorryless.report import json_output, terminal

    if json:
        print(json_output.document(result))
    else:
        print(result.diff or "", end="", flush=True)
        is_whole = result.stop == "done"
        terminal.print_run(result, terminal.console(), nothing if is_whole else "No result")
    terminal.print_problems(result.problems)

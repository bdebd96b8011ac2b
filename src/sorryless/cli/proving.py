"""The commands that go through files: `prove`, `repair`, `golf`, `refute` and `list`."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from json import dumps
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Exit, Option

from sorryless import api, report
from sorryless.cli.options import Json, Paths, command, watched
from sorryless.errors import InputError
from sorryless.options import Limits, Options, Surveying
from sorryless.report.json_output import document
from sorryless.results import RunResult

app = typer.Typer()

Aim = Literal["length", "speed"]
ListFormat = Literal["text", "json", "sorrydb"]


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
    if file := sorrydb or next((path for path in paths or () if path.suffix == ".json"), None):
        if len(checkouts := [path for path in paths or () if path != file]) > 1:
            raise InputError("SorryDB records go with one checkout")
        answers = watched(api.sorrydb_answers, file, *checkouts, **options)
        print(dumps([asdict(found) for found in answers], indent=2))
        raise Exit(0 if all(found.proof_verified for found in answers) else 1)
    raise Exit(_shown(watched(api.prove, paths or (), **options), json, report.terminal.print_run))


@command(app)
def repair(options: Options, paths: Paths = None, json: Json = False) -> None:
    """Mend the proofs that fail, keeping as much of each as will do."""
    printer = partial(report.terminal.print_run, nothing="No proof fails")
    raise Exit(_shown(watched(api.repair, paths or (), **options), json, printer))


@command(app)
def golf(
    options: Options,
    paths: Paths = None,
    aim: Annotated[Aim, Option("--for", help="Fewer tokens, or fewer heartbeats.")] = "length",
    json: Json = False,
) -> None:
    """Make finished proofs shorter, or cheaper.

    It takes `prove`'s flags, but uses no model and no cluster.
    """
    result = watched(api.golf, paths or (), aim=aim, **options)
    raise Exit(_shown(result, json, report.terminal.print_golfed))


@command(app)
def refute(options: Limits, paths: Paths = None, json: Json = False) -> None:
    """Look for counterexamples only. Exits with 1 if a statement is disproved."""
    result = watched(api.refute, paths or (), **options)
    code = _shown(result, json, report.terminal.print_run)
    raise Exit(code if code > 1 else int(any(t.status == "disproved" for t in result.targets)))


@command(app, "list")
def list_targets(
    options: Surveying,
    paths: Paths = None,
    form: Annotated[ListFormat, Option("--format", help="How to print them.")] = "text",
    json: Json = False,
) -> None:
    """Show every hole and its goal, without searching."""
    if form == "sorrydb":
        records, problems = watched(api.sorrydb_records, paths or (), **options)
        print(dumps({"sorries": records}, indent=2))
        report.terminal.print_problems(tuple(problems))
        raise Exit(max((problem.exit_code for problem in problems), default=0))
    result = watched(api.list_targets, paths or (), **options)
    code = _shown(result, json or form == "json", report.terminal.print_listing)
    raise Exit(code if code > 1 else 0)  # Holes are what a listing is for, and no failure of it.


def _shown(result: RunResult, json: bool, printer: Callable[[RunResult], None]) -> int:
    """Prints the result, and returns its exit code."""
    if json:
        print(document(result))
    else:
        printer(result)
    report.terminal.print_problems(result.problems)
    if result.advice:
        report.terminal.print_error(result.advice, "advice")
    return result.exit_code

"""The commands that ask Lean and search for no proof: `list`, `check` and `search`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Exit, Option

from sorryless.cli import sorrydb
from sorryless.cli.options import Json, Paths, command, watched
from sorryless.errors import InputError
from sorryless.options import Basics, Judging, Reading

app = typer.Typer()


class ListFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    SORRYDB = "sorrydb"


@command(app, "list")
def list_targets(
    options: Reading,
    paths: Paths = None,
    form: Annotated[ListFormat, Option("--format", help="How to print them.")] = ListFormat.TEXT,
    json: Json = False,
) -> None:
    """Show every hole and its goal, without searching."""
    from sorryless import api
    from sorryless.report import json_output, terminal

    if form is ListFormat.SORRYDB:
        sorrydb.list_records(paths or [], options)
    json = json or form is ListFormat.JSON
    result = watched(api.list_targets, paths or (), **options)
    if json:
        print(json_output.document(result))
    else:
        terminal.print_listing(result, terminal.console())
    terminal.print_problems(result.problems)
    # Holes are what a listing is for, so they are no failure of it.
    raise Exit(result.exit_code if result.exit_code > 1 else 0)


@command(app)
def check(
    options: Judging,
    file: Annotated[Path, Argument(help="The .lean file that has the declaration.")],
    theorem: Annotated[str | None, Argument(help="A theorem, or a definition.")] = None,
    proof: Annotated[str | None, Option(metavar="TEXT", help="All that follows `:=`.")] = None,
    helpers: Annotated[str, Option(metavar="TEXT", help="Theorems to go above it.")] = "",
    apply: Annotated[bool, Option("--apply", help="Write the proof unless rejected.")] = False,
    batch: Annotated[
        Path | None, Option(metavar="FILE", help="JSON Lines of {id, theorem, proof, helpers?}.")
    ] = None,
    json: Json = False,
) -> None:
    """Judge a proof, or a batch of them, as `prove` judges its own."""
    from sorryless import api
    from sorryless.report import json_output, terminal

    if batch is not None:
        if theorem is not None or proof is not None or helpers or apply:
            raise InputError("--batch goes without THEOREM, --proof, --helpers and --apply")
        candidates, verdicts = api.read_candidates(batch), set()
        with terminal.live_progress() as progress:
            options["progress"] = progress
            for result in api.check_batch(file, candidates, **options):
                print(json_output.line(result), flush=True)
                verdicts.add(result.verdict)
        raise Exit(0 if verdicts <= {"accepted"} else 1)
    if theorem is None or proof is None:
        raise InputError("give THEOREM and --proof, or --batch")
    result = watched(api.check, file, theorem, proof, helpers=helpers, apply=apply, **options)
    if json:
        print(json_output.line(result))
    else:
        terminal.print_verdict(result, terminal.console())
    raise Exit(0 if result.verdict == "accepted" else 1)


@command(app)
def search(
    options: Basics,
    query: Annotated[
        list[str], Argument(help="Words of a name or doc comment, or a pattern: '_ ++ [] = _'.")
    ],
    scope: Annotated[
        Path | None,
        Option("--in", metavar="PATH", help="Search what this project, folder or file can use."),
    ] = None,
    limit: Annotated[int, Option(metavar="N", help="How many theorems to show.")] = 20,
    json: Json = False,
) -> None:
    """Find theorems in the project and its imports."""
    from sorryless import api
    from sorryless.report import json_output, terminal

    matches = watched(api.search, " ".join(query), scope, limit=limit, **options)
    if json:
        print(json_output.document(matches=matches))
    else:
        terminal.print_matches(matches, terminal.console())
    raise Exit(0 if matches else 1)

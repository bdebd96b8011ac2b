"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Exit, Option

from sorryless.cli import bench, ci, following, models, proving, sorrydb
from sorryless.cli.options import (
    AllowAxiom,
    Jobs,
    Json,
    Lean,
    Paths,
)
from sorryless.errors import InputError, SorrylessError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class ListFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    SORRYDB = "sorrydb"


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"sorryless {version('sorryless')}")
        raise Exit


@app.callback()
def root(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
    lean: Lean = None,
) -> None:
    """Fill the sorries of a Lean 4 project. Only Lean's kernel decides what is proved."""
    if lean is not None:
        os.environ["SORRYLESS_LEAN"] = str(lean)


app.add_typer(proving.app)


@app.command("list")
def list_targets(
    paths: Paths = None,
    form: Annotated[ListFormat, Option("--format", help="How to print them.")] = ListFormat.TEXT,
    jobs: Jobs = None,
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Show every hole and its goal, without searching."""
    from sorryless import api
    from sorryless.report import json_output, terminal

    if form is ListFormat.SORRYDB:
        sorrydb.list_records(paths or [], jobs, lean)
    json = json or form is ListFormat.JSON
    with terminal.live_progress() as progress:
        result = api.list_targets(paths or (), jobs=jobs, lean=lean, progress=progress)
    if json:
        print(json_output.document(result))
    else:
        terminal.print_listing(result, terminal.console())
    terminal.print_problems(result.problems)
    # Holes are what a listing is for, so they are no failure of it.
    raise Exit(result.exit_code if result.exit_code > 1 else 0)


@app.command()
def check(
    file: Annotated[Path, Argument(help="The .lean file that has the declaration.")],
    theorem: Annotated[str | None, Argument(help="A theorem, or a definition.")] = None,
    proof: Annotated[str | None, Option(metavar="TEXT", help="All that follows `:=`.")] = None,
    helpers: Annotated[str, Option(metavar="TEXT", help="Theorems to go above it.")] = "",
    apply: Annotated[bool, Option("--apply", help="Write the proof unless rejected.")] = False,
    batch: Annotated[
        Path | None, Option(metavar="FILE", help="JSON Lines of {id, theorem, proof, helpers?}.")
    ] = None,
    timeout: Annotated[
        float | None, Option(metavar="S", help="Seconds for each candidate. The default is 30.")
    ] = None,
    allow_axiom: AllowAxiom = None,
    lean: Lean = None,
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
            for result in api.check_batch(
                file,
                candidates,
                timeout=timeout,
                allow_axioms=allow_axiom or (),
                lean=lean,
                progress=progress,
            ):
                print(json_output.line(result), flush=True)
                verdicts.add(result.verdict)
        raise Exit(0 if verdicts <= {"accepted"} else 1)
    if theorem is None or proof is None:
        raise InputError("give THEOREM and --proof, or --batch")
    with terminal.live_progress() as progress:
        result = api.check(
            file,
            theorem,
            proof,
            helpers=helpers,
            apply=apply,
            timeout=timeout,
            allow_axioms=allow_axiom or (),
            lean=lean,
            progress=progress,
        )
    if json:
        print(json_output.line(result))
    else:
        terminal.print_verdict(result, terminal.console())
    raise Exit(0 if result.verdict == "accepted" else 1)


@app.command()
def search(
    query: Annotated[
        list[str], Argument(help="Words of a name or doc comment, or a pattern: '_ ++ [] = _'.")
    ],
    scope: Annotated[
        Path | None,
        Option("--in", metavar="PATH", help="Search what this project, folder or file can use."),
    ] = None,
    limit: Annotated[int, Option(metavar="N", help="How many theorems to show.")] = 20,
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Find theorems in the project and its imports."""
    from sorryless import api
    from sorryless.report import json_output, terminal

    with terminal.live_progress() as progress:
        matches = api.search(" ".join(query), scope, limit=limit, lean=lean, progress=progress)
    if json:
        print(json_output.document(matches=matches))
    else:
        terminal.print_matches(matches, terminal.console())
    raise Exit(0 if matches else 1)


@app.command()
def setup(lean: Lean = None) -> None:
    """Install Lean if none is found, and build the worker."""
    from sorryless import api
    from sorryless.report import terminal

    with terminal.live_progress() as progress:
        root = api.setup(lean=lean, progress=progress)
    print(f"Ready, with the Lean in {root}")


@app.command()
def doctor(
    path: Annotated[Path, Argument(help="A place in the project to look at.")] = Path(),
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Say what is present, what is wrong and how to mend it."""
    from sorryless import api
    from sorryless.report import json_output

    findings = api.doctor(path, lean=lean)
    if json:
        print(json_output.document(findings=findings))
    else:
        for finding in findings:
            print(f"{'ok' if finding.ok else 'WRONG':<6}{finding.subject:<9}{finding.detail}")
    raise Exit(0 if all(finding.ok for finding in findings) else 3)


app.add_typer(models.app)
app.add_typer(following.app)
app.add_typer(ci.app, name="ci")
app.add_typer(bench.app, name="bench")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # Goals are Unicode whatever the locale says, and a file's name may be no text at all.
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="sorryless")
    except (SorrylessError, OSError) as error:
        from sorryless.report import terminal

        terminal.print_error(str(error))
        sys.exit(getattr(error, "exit_code", 3))

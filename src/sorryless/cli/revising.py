"""The commands that look back at what is written: `audit` and `undo`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Exit, Option

from sorryless import api, report
from sorryless.cli.options import Json, Paths, command, watched
from sorryless.options import Auditing, Basics
from sorryless.report.json_output import print_result
from sorryless.results import AuditedStatement, Listener, Progress

app = typer.Typer()


@command(app)
def audit(
    options: Auditing,
    paths: Paths = None,
    apply: Annotated[
        bool, Option("--apply", help="Write the first correction of each false statement.")
    ] = False,
    json: Json = False,
) -> None:
    """Ask if statements are false, vacuous or not what was meant."""
    is_attended = sys.stdin.isatty() and sys.stderr.isatty() and not json
    with report.terminal.live_progress() as progress:
        asking = partial(_asked, progress) if is_attended else None
        options["progress"] = progress
        result = api.audit(paths or (), consent=_first if apply else asking, **options)
    print_result(result, report.revising.audit_lines(result), json)
    report.terminal.print_problems(result.problems)
    raise Exit(result.exit_code)


@command(app)
def undo(
    options: Basics,
    path: Annotated[Path, Argument(help="A place in the project.", show_default=False)] = Path(),
    dry_run: Annotated[bool, Option("--dry-run", help="Edit nothing, and print a diff.")] = False,
    json: Json = False,
) -> None:
    """Take back the last edits, where the text is still ours."""
    result = watched(api.undo, path, dry_run=dry_run, **options)
    print_result(result, report.revising.undo_lines(result), json)
    report.terminal.print_problems(result.problems)
    raise Exit(result.exit_code)


def _first(found: AuditedStatement) -> str:
    return found.corrections[0]


def _asked(progress: Listener, found: AuditedStatement) -> str | None:
    progress(Progress(""))
    print("\n".join(report.revising.statement_lines(found)), file=sys.stderr)
    numbers = {str(number): text for number, text in enumerate(found.corrections, start=1)}
    question = "The number of the one to write, or Enter for none"
    return numbers.get(typer.prompt(question, default="", show_default=False, err=True).strip())

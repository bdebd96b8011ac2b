"""The program. Each command imports what it needs when it runs, so that `--help` is instant."""

import os
import sys
from typing import Annotated

import typer
from typer import Exit, Option

from sorryless import report
from sorryless.cli import asking, bench, ci, following, proving, revising
from sorryless.cli.options import Lean
from sorryless.errors import SorrylessError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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


for commands in (proving, revising, asking, following):
    app.add_typer(commands.app)
app.add_typer(ci.app, name="ci")
app.add_typer(bench.app, name="bench")


def main() -> None:
    if os.name == "nt":
        print("error: Sorryless needs a POSIX system; on Windows, run it in WSL", file=sys.stderr)
        sys.exit(3)
    for stream in (sys.stdout, sys.stderr):
        # Goals are Unicode whatever the locale says, and a file's name may be no text at all.
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="sorryless")
    except (SorrylessError, OSError) as error:
        report.terminal.print_error(str(error))
        sys.exit(getattr(error, "exit_code", 3))

"""The benchmark commands."""

from typing import Annotated

import typer
from typer import Option

from sorryless.cli.options import Json, Lean

app = typer.Typer(no_args_is_help=True, help="Measure Sorryless.", rich_markup_mode=None)


@app.command()
def verdicts(
    runs: Annotated[int, Option(min=1, help="Interleaved runs to take the median of.")] = 5,
    checks: Annotated[int, Option(min=0, help="Checks over which to watch memory.")] = 2000,
    lean: Lean = None,
    json: Json = False,
) -> None:
    """CPU for a verdict beside Lean's own floor and cold `lake env lean`, and memory."""
    from sorryless.bench.verdicts import measure
    from sorryless.report import json_output, terminal

    with terminal.live_progress() as progress:
        result = measure(runs, checks, lean, progress)
    print(json_output.document(result) if json else result.summary())

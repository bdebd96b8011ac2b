"""The commands that exist for models and agents alone."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Exit, Option

from sorryless.cli.options import Json, Lean, command, watched
from sorryless.options import Models

app = typer.Typer()


@command(app)
def formalize(
    options: Models,
    source: Annotated[Path, Argument(help="A text, Markdown or TeX file.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The new .lean file. The default is beside it.")
    ] = None,
    imports: Annotated[
        list[str] | None, Option("--import", metavar="MODULE", help="A module for it to import.")
    ] = None,
    json: Json = False,
) -> None:
    """Have a model state a text in Lean. The statements are then audited and tested."""
    from sorryless import api
    from sorryless.report import json_output, terminal

    result = watched(api.formalize, source, out, imports=imports or (), **options)
    if json:
        print(json_output.document(result))
    else:
        terminal.print_formalized(result, terminal.console())
    terminal.print_problems(result.problems)
    raise Exit(result.exit_code)


@app.command()
def mcp(
    path: Annotated[
        Path | None, Argument(help="A project, folder or file. The default is the current project.")
    ] = None,
    connect: Annotated[
        Path | None, Option(hidden=True, help="Serve the tools of the job behind this socket.")
    ] = None,
    lean: Lean = None,
) -> None:
    """Serve the prover's tools to a coding agent. It speaks over standard input and output."""
    from sorryless.mcp.server import serve

    if connect:
        from sorryless.llm.bridge import tools_at

        serve(tools_at(connect))
        return
    from sorryless import api

    with api.tools(path, lean=lean) as tools:
        serve(tools)

"""The commands about the machine: `setup` and `doctor`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Exit

from sorryless.cli.options import Json, Lean, watched

app = typer.Typer()


@app.command()
def setup(lean: Lean = None) -> None:
    """Install Lean if none is found, and build the worker."""
    from sorryless import api

    root = watched(api.setup, lean=lean)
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

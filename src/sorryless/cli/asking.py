"""The commands that are no run, such as `check`, `search`, `mcp` and `doctor`."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Exit, Option

from sorryless import api, report
from sorryless.cli.options import Json, Lean, command, watched
from sorryless.errors import InputError
from sorryless.options import Basics, Judging, Models, Surveying
from sorryless.report import json_output

app = typer.Typer()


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
    if batch is not None:
        if theorem is not None or proof is not None or helpers or apply:
            raise InputError("--batch goes without THEOREM, --proof, --helpers and --apply")
        candidates, verdicts = api.read_candidates(batch), set()
        with report.terminal.live_progress() as progress:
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
        report.terminal.print_verdict(result)
    raise Exit(0 if result.verdict == "accepted" else 1)


@command(app)
def index(
    options: Surveying,
    paths: Annotated[
        list[Path] | None, Argument(help="Projects, folders or files. Default: this project.")
    ] = None,
    json: Json = False,
) -> None:
    """Learn from all of a project's proofs now. Runs do so bit by bit, as they need to."""
    found = watched(api.index, paths or (), **options)
    line = f"Read {len(found.read)} of {found.modules} modules, with {found.steps} proof steps."
    json_output.print_result(found, [line], json)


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
    matches = watched(api.search, " ".join(query), scope, limit=limit, **options)
    if json:
        print(json_output.document(matches=matches))
    else:
        report.terminal.print_matches(matches)
    raise Exit(0 if matches else 1)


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
    result = watched(api.formalize, source, out, imports=imports or (), **options)
    if json:
        print(json_output.document(result))
    else:
        report.terminal.print_formalized(result)
    report.terminal.print_problems(result.problems)
    raise Exit(result.exit_code)


@app.command()
def mcp(
    path: Annotated[
        Path | None, Argument(help="A project, folder or file. The default is the current project.")
    ] = None,
    connect: Annotated[
        Path | None, Option(hidden=True, help="Serve the tools of the job behind this socket.")
    ] = None,
    skill: Annotated[
        bool, Option("--skill", help="Print a skill file for the agent, and exit.")
    ] = False,
    lean: Lean = None,
) -> None:
    """Serve the prover's tools to a coding agent. It speaks over standard input and output."""
    from sorryless.mcp import server

    if skill:
        print(server.skill(), end="")
        return
    if connect:
        from sorryless.llm.bridge import tools_at

        server.serve(tools_at(connect))
        return
    with api.tools(path, lean=lean) as tools:
        server.serve(tools)


@app.command()
def lsp(
    stdio: Annotated[bool, Option("--stdio", hidden=True, help="Some editors pass this.")] = False,
    lean: Lean = None,
) -> None:
    """Serve an editor, beside Lean's own server. It speaks over standard input and output."""
    from sorryless.lsp.server import serve

    if lean is not None:
        os.environ["SORRYLESS_LEAN"] = str(lean)
    serve()


@app.command()
def setup(lean: Lean = None) -> None:
    """Install the Lean that the project pins, and build the worker."""
    root = watched(api.setup, lean=lean)
    print(f"Ready, with the Lean in {root}")


@app.command()
def doctor(
    path: Annotated[Path, Argument(help="A place in the project to look at.")] = Path(),
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Say what is present, what is wrong and how to mend it."""
    findings = api.doctor(path, lean=lean)
    marks = ("WRONG" if not f.ok else "warn" if f.is_warning else "ok" for f in findings)
    lines = (f"{mark:<6}{f.subject:<9}{f.detail}" for mark, f in zip(marks, findings, strict=True))
    json_output.print_list("findings", findings, lines, json)
    raise Exit(0 if all(finding.ok for finding in findings) else 3)

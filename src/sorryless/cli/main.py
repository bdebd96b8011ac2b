"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Exit, Option

from sorryless.cli import bench, ci, following, models
from sorryless.cli.options import (
    AllowAxiom,
    BaseUrl,
    Jobs,
    Json,
    Lean,
    MaxCalls,
    MaxCost,
    MaxTokens,
    Model,
    Paths,
    ReviewerModel,
    Theorems,
    TheoremTime,
    Time,
)
from sorryless.errors import InputError, SorrylessError

if TYPE_CHECKING:
    from sorryless.api import RunResult

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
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


@app.command()
def prove(
    paths: Paths = None,
    theorem: Theorems = None,
    time: Time = None,
    theorem_time: TheoremTime = None,
    jobs: Jobs = None,
    strategy: Annotated[
        list[str] | None, Option(metavar="NAME", help="Use this strategy only.")
    ] = None,
    allow_axiom: AllowAxiom = None,
    unconditional: Annotated[
        bool, Option("--unconditional", help="Write no proof that rests on an open declaration.")
    ] = False,
    keep_sketches: Annotated[
        bool, Option("--keep-sketches", help="Write an unfinished proof with its open lemmas.")
    ] = False,
    research: Annotated[
        bool, Option("--research", help="Keep changing strategy, for up to four times the budget.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Edit nothing, and print a diff.")] = False,
    model: Model = None,
    base_url: BaseUrl = None,
    light_model: Annotated[
        str | None, Option(metavar="NAME", help="The model for helper lemmas.")
    ] = None,
    planner_model: Annotated[str | None, Option(metavar="NAME", help="The model to plan.")] = None,
    reviewer_model: ReviewerModel = None,
    max_cost: MaxCost = None,
    max_calls: MaxCalls = None,
    max_tokens: MaxTokens = None,
    source: Annotated[
        list[str] | None,
        Option(metavar="PLACE", help="A file, https page or repository for the planner to read."),
    ] = None,
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Fill holes with proofs, then build and audit the result."""
    from sorryless import api
    from sorryless.report import terminal

    with terminal.live_progress() as progress:
        result = api.prove(
            paths or (),
            theorems=theorem or (),
            time=time,
            theorem_time=theorem_time,
            jobs=jobs,
            strategies=strategy or (),
            allow_axioms=allow_axiom or (),
            unconditional=unconditional or None,
            keep_sketches=keep_sketches or None,
            research=research or None,
            dry_run=dry_run,
            model=model,
            base_url=base_url,
            light_model=light_model,
            planner_model=planner_model,
            reviewer_model=reviewer_model,
            max_cost=max_cost,
            max_calls=max_calls,
            max_tokens=max_tokens,
            sources=source or (),
            lean=lean,
            progress=progress,
        )
    _print_run(result, json)
    raise Exit(result.exit_code)


@app.command()
def refute(
    paths: Paths = None,
    theorem: Theorems = None,
    time: Time = None,
    theorem_time: TheoremTime = None,
    jobs: Jobs = None,
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Look for counterexamples only. Exits with 1 if a statement is disproved."""
    from sorryless import api
    from sorryless.report import terminal

    with terminal.live_progress() as progress:
        result = api.refute(
            paths or (),
            theorems=theorem or (),
            time=time,
            theorem_time=theorem_time,
            jobs=jobs,
            lean=lean,
            progress=progress,
        )
    _print_run(result, json)
    is_disproved = any(target.status == "disproved" for target in result.targets)
    raise Exit(result.exit_code if result.exit_code > 1 else int(is_disproved))


def _print_run(result: "RunResult", json: bool) -> None:
    from sorryless.report import json_output, terminal

    if json:
        print(json_output.document(result))
    else:
        print(result.diff or "", end="", flush=True)
        terminal.print_run(result, terminal.console())
    terminal.print_problems(result.problems)


@app.command("list")
def list_targets(
    paths: Paths = None, jobs: Jobs = None, lean: Lean = None, json: Json = False
) -> None:
    """Show every hole and its goal, without searching."""
    from sorryless import api
    from sorryless.report import json_output, terminal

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

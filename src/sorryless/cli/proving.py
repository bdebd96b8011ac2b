"""The commands that search: `prove`, `repair`, `golf` and `refute`."""

import functools
import inspect
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Exit, Option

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

if TYPE_CHECKING:
    from sorryless.api import RunResult
    from sorryless.api.running import Options

app = typer.Typer()


class Aim(StrEnum):
    LENGTH = "length"
    SPEED = "speed"


def _options(
    theorem: Theorems = None,
    time: Time = None,
    theorem_time: TheoremTime = None,
    jobs: Jobs = None,
    strategy: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Only automation, library, invention, refutation, model or planner.",
        ),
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
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Search on this Dask scheduler's workers.")
    ] = None,
    lean: Lean = None,
) -> "Options":
    return {
        "theorems": theorem or (),
        "time": time,
        "theorem_time": theorem_time,
        "jobs": jobs,
        "strategies": strategy or (),
        "allow_axioms": allow_axiom or (),
        "unconditional": unconditional or None,
        "keep_sketches": keep_sketches or None,
        "research": research or None,
        "dry_run": dry_run,
        "model": model,
        "base_url": base_url,
        "light_model": light_model,
        "planner_model": planner_model,
        "reviewer_model": reviewer_model,
        "max_cost": max_cost,
        "max_calls": max_calls,
        "max_tokens": max_tokens,
        "sources": source or (),
        "cluster": cluster,
        "lean": lean,
    }


def _command(function: Callable[..., None]) -> None:
    """Adds a command whose first argument stands for all the flags of `_options`."""
    shared = inspect.signature(_options).parameters
    _, paths, *own = inspect.signature(function).parameters.values()

    @functools.wraps(function)
    def run(**flags: Any) -> None:
        function(_options(**{name: flags.pop(name) for name in shared}), **flags)

    parameters = [paths, *shared.values(), *own]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    vars(run)["__signature__"] = inspect.Signature(parameters)
    app.command()(run)


@_command
def prove(
    options: "Options",
    paths: Paths = None,
    sorrydb: Annotated[
        Path | None,
        Option(metavar="FILE", help="Answer these SorryDB records for the checkout; edit nothing."),
    ] = None,
    json: Json = False,
) -> None:
    """Fill holes with proofs, then build and audit the result."""
    from sorryless import api
    from sorryless.cli import sorrydb as records

    if file := sorrydb or records.file_among(paths or []):
        records.answer(file, [path for path in paths or () if path != file], options)
    _finish(_watched(api.prove, paths, options), json)


@_command
def repair(options: "Options", paths: Paths = None, json: Json = False) -> None:
    """Mend the proofs that fail, keeping as much of each as will do."""
    from sorryless import api

    _finish(_watched(api.repair, paths, options), json, "No proof fails")


@_command
def golf(
    options: "Options",
    paths: Paths = None,
    aim: Annotated[Aim, Option("--for", help="Fewer tokens, or fewer heartbeats.")] = Aim.LENGTH,
    json: Json = False,
) -> None:
    """Make finished proofs shorter, or cheaper.

    It takes `prove`'s flags, but uses no model and no cluster.
    """
    from sorryless import api
    from sorryless.report import terminal

    result = _watched(functools.partial(api.golf, aim=aim.value), paths, options)
    if json:
        _finish(result, json)
    print(result.diff or "", end="", flush=True)
    terminal.print_golfed(result, terminal.console())
    terminal.print_problems(result.problems)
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

    limits: Options = {"time": time, "theorem_time": theorem_time, "jobs": jobs, "lean": lean}
    result = _watched(api.refute, paths, limits | {"theorems": theorem or ()})
    _print(result, json)
    is_disproved = any(target.status == "disproved" for target in result.targets)
    raise Exit(result.exit_code if result.exit_code > 1 else int(is_disproved))


def _watched(run: Callable[..., "RunResult"], paths: Paths, options: "Options") -> "RunResult":
    from sorryless.report import terminal

    with terminal.live_progress() as progress:
        return run(paths or (), **options, progress=progress)


def _finish(result: "RunResult", json: bool, nothing: str = "No holes found") -> None:
    _print(result, json, nothing)
    raise Exit(result.exit_code)


def _print(result: "RunResult", json: bool, nothing: str = "No holes found") -> None:
    from sorryless.report import json_output, terminal

    if json:
        print(json_output.document(result))
    else:
        print(result.diff or "", end="", flush=True)
        terminal.print_run(result, terminal.console(), nothing)
    terminal.print_problems(result.problems)

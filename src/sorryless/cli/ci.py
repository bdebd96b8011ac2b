"""`sorryless ci`, and the commands under it."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Exit, Option

from sorryless import api, report
from sorryless.cli.options import Json, Lean, watched
from sorryless.errors import InputError
from sorryless.report.json_output import print_result

app = typer.Typer(invoke_without_command=True)


Format = Literal["text", "json", "github", "sarif", "junit"]
Since = Annotated[
    str | None,
    Option(metavar="REV", help="Hold the change to that revision's policy and baseline too."),
]
Form = Annotated[Format, Option("--format", help="How to print the result.")]


@app.callback()
def ci(
    context: typer.Context,
    since: Since = None,
    fix: Annotated[
        Path | None, Option(metavar="PATCH", help="Write a patch for new holes and broken proofs.")
    ] = None,
    form: Form = "text",
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Keep the current project proved. It is red only for what a change has made worse."""
    if context.invoked_subcommand:
        if since or fix or lean or json or form != "text":
            raise InputError(f"flags go after `{context.invoked_subcommand}`")
        return
    _finish(api.gate(since=since, fix=fix, lean=lean, progress=_say), form, json)


@app.command()
def init(lean: Lean = None, json: Json = False) -> None:
    """Write sorryless.toml, sorryless.lock and a GitHub workflow."""
    _finish(api.gate_init(lean=lean, progress=_say), "text", json)


@app.command()
def accept(
    loosen: Annotated[bool, Option("--loosen", help="Take in what has got worse too.")] = False,
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Tighten the baseline to what the project now has."""
    result = api.gate_accept(loosen=loosen, lean=lean, progress=_say)
    if not (result.ok or loosen):
        print("What is worse stays out of the baseline, unless you give --loosen.", file=sys.stderr)
    _finish(result, "text", json)


@app.command()
def claims(since: Since = None, form: Form = "text", lean: Lean = None, json: Json = False) -> None:
    """Print PASS or FAIL for each claim."""
    _finish(api.gate_claims(since=since, lean=lean, progress=_say), form, json)


@app.command()
def perturb(
    since: Since = None, form: Form = "text", lean: Lean = None, json: Json = False
) -> None:
    """Plant each claim false, and mutate the definitions beneath."""
    result = watched(api.gate_claims, since=since, perturb=True, lean=lean)
    _finish(result, form, json)


@app.command()
def affected(
    since: Annotated[str, Option(metavar="REV", help="The revision before the change.")] = "HEAD",
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Show the changed declarations, and all that depend on them."""
    found = api.gate_affected(since, lean=lean, progress=_say)
    lines = [f"{'changed' if n in found.changed else 'depends':<9}{n}" for n in found.declarations]
    if found.everything:
        lines = [f"Everything is affected: {found.reason}"]
    lines += [f"{'module':<9}{name}" for name in found.modules]
    lines += [f"{'claim':<9}{name}" for name in found.claims]
    print_result(found, lines or ["Nothing is affected."], json)


@app.command()
def why(
    name: Annotated[str, Argument(help="A declaration.")], lean: Lean = None, json: Json = False
) -> None:
    """Show how a declaration rests on a hole or an axiom."""
    found = api.gate_why(name, lean=lean, progress=_say)
    chains = [" -> ".join(chain) for chain in found.chains]
    lines = chains or ["It rests on no hole, and on no axiom beyond the standard three."]
    print_result(
        found, [f"{found.file}:{found.line}: {found.name} is {found.status}.", *lines], json
    )


@app.command()
def warm(lean: Lean = None, json: Json = False) -> None:
    """Build dependencies, project and worker. Then check every artifact."""
    found = api.gate_warm(lean=lean, progress=_say)
    lines = [f"{finding.file}:{finding.line}: {finding.message}" for finding in found.findings]
    print_result(found, lines or [f"Modules built: {found.modules}. Cache key: {found.key}"], json)
    raise Exit(0 if found.ok else 1)


@app.command()
def plan(json: Json = False) -> None:
    """Show the order of your steps, and the reason for each edge."""
    found = api.gate_plan()
    lines = [f"wave {n}: {', '.join(wave)}" for n, wave in enumerate(found.waves, start=1)]
    lines += [f"{edge.before} -> {edge.after}: {edge.reason}" for edge in found.edges]
    lines += [f"{step}: its iterations run in parallel" for step in found.parallel_loops]
    print_result(found, lines or ["There are no steps."], json)


@app.command()
def emit(
    target: Annotated[str, Option(metavar="NAME", help="sh, github, or shim for init's workflow.")],
    check: Annotated[bool, Option("--check", help="Write nothing; fail on drift.")] = False,
    json: Json = False,
) -> None:
    """Compile the schedule of your steps. The result is written to its file, and printed."""
    found = api.gate_emit(target, check=check)
    problems = [f"{finding.file}:{finding.line}: {finding.message}" for finding in found.findings]
    print_result(found, problems if check else [found.text.removesuffix("\n")], json)
    if not found.findings:
        print(f"{found.file} is current." if check else f"Wrote {found.file}", file=sys.stderr)
    raise Exit(1 if found.findings else 0)


def _say(progress: "api.Progress") -> None:
    if progress.is_news:
        print(progress.text, file=sys.stderr)


def _finish(result: "api.GateResult", form: Format, json: bool) -> None:
    gate = report.gate
    if form == "github" and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(gate.step_summary(result))
    print_result(result, gate.FORMATS.get(form, gate.text_lines)(result), json or form == "json")
    raise Exit(result.exit_code)

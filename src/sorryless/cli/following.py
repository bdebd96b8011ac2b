"""The commands that follow and steer a run, from another terminal or after it."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from sorryless import api, report
from sorryless.cli.options import Json, Lean, watched
from sorryless.errors import InputError
from sorryless.report.json_output import print_list, print_result

app = typer.Typer()

Place = Annotated[
    Path, Argument(metavar="PATH", help="A place in the project.", show_default=False)
]
GraphFormat = Literal["text", "json", "dot"]


@app.command()
def status(path: Place = Path(), json: Json = False) -> None:
    """Show what is settled, running and asked. It reads the live run, or the last."""
    overview = api.status(path)
    print_result(overview, report.following.status_lines(overview), json)


@app.command()
def log(
    path: Place = Path(),
    theorem: Annotated[str | None, Option(metavar="NAME", help="This declaration only.")] = None,
    limit: Annotated[int | None, Option(metavar="N", min=1, help="The last N entries.")] = None,
    json: Json = False,
) -> None:
    """Show the journal of routes, attempts, verdicts and spending."""
    events = api.log(path, theorem=theorem, limit=limit)
    print_list("events", events, report.following.log_lines(events), json)


@app.command()
def jobs(
    path: Place = Path(),
    stop: Annotated[
        str | None, Option(metavar="ID", help="Stop this job and its descendants.")
    ] = None,
    json: Json = False,
) -> None:
    """List the jobs of the live or the last run, or stop one."""
    found = api.jobs(path) if stop is None else api.stop_job(stop, path)
    stopping = [f"Stopping job {job.id}" for job in found] or [f"Job {stop} has ended already"]
    print_list("jobs", found, report.following.job_lines(found) if stop is None else stopping, json)


@app.command()
def graph(
    path: Place = Path(),
    form: Annotated[GraphFormat, Option("--format", help="How to print it.")] = "text",
    json: Json = False,
) -> None:
    """Show the plan graph."""
    view = api.graph(path)
    lines = report.following.dot_lines if form == "dot" else report.following.graph_lines
    print_result(view, lines(view), json or form == "json")


@app.command()
def answer(
    name: Annotated[str, Argument(help="The declaration.")],
    text: Annotated[str, Argument(help="A tactic proof, or words that name lemmas to use.")],
    path: Place = Path(),
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Try a hint on an open declaration. It is left for the live run or the next."""
    result = watched(api.answer, name, text, path, lean=lean)
    print_result(result, report.following.hint_lines(result), json)


@app.command("report")
def last_report(
    path: Place = Path(),
    html: Annotated[bool, Option("--html", help="Write one self-contained page.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Where the page goes.")] = None,
) -> None:
    """Print the last run's report, or write a page about the plan."""
    from sorryless.commands.status import state_folder_around
    from sorryless.source.writer import save

    if path.suffix == ".html" and not out:  # As in `report --html plan.html`.
        path, out = Path(), path
    if (folder := state_folder_around(path)) is None and not out:
        raise InputError(f"no run has been made in {path.resolve()}; try `sorryless prove`")
    if folder and not (html or out):
        if not (folder / "report.md").exists():
            raise InputError("no run has come to its end here yet; try `sorryless status`")
        print((folder / "report.md").read_text("utf-8"), end="")
        return
    out = out or (folder or path) / "report.html"
    if out.is_dir() or not out.absolute().parent.is_dir():
        raise InputError(f"{out}: a page cannot be written there")
    if out.is_file() and out.stat().st_size and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: it exists and is no .html file, so it is not overwritten")
    save(out, api.report_html(path).encode(errors="replace"))
    print(out)


@app.command()
def watch(
    path: Place = Path(),
    port: Annotated[int, Option(min=0, max=65535, help="With 0, any that is free.")] = 0,
) -> None:
    """Serve the page about the plan, live, on loopback."""
    with api.watch(path, port=port) as url, suppress(KeyboardInterrupt):
        print(url, flush=True)
        threading.Event().wait()

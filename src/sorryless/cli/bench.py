"""The benchmark commands."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Exit, Option

from sorryless.cli.options import Jobs, Json, Lean, TheoremTime, flag, watched
from sorryless.errors import InputError
from sorryless.report.json_output import print_list, print_result

app = typer.Typer(no_args_is_help=True, help="Measure Sorryless.", rich_markup_mode=None)


Runs = Annotated[int, Option(min=1, help="Interleaved runs to take the median of.")]


@app.command()
def run(
    suite: Annotated[Path, Argument(help="A folder of problems, or a Lake project.")],
    baseline: Annotated[
        list[str] | None, Option(metavar="TACTIC", help="Also run this tactic at every hole.")
    ] = None,
    baselines_only: Annotated[
        bool, Option("--baselines-only", help="Leave Sorryless out.")
    ] = False,
    sample: Annotated[
        int | None, Option(metavar="N", min=1, help="Remove N proofs from a finished project.")
    ] = None,
    seed: Annotated[int, Option(help="Which sample.")] = 0,
    within: Annotated[
        Path | None, Option(metavar="FOLDER", help="Sample from this folder of the project only.")
    ] = None,
    imports: Annotated[
        list[str] | None,
        Option("--import", metavar="MODULE", help="Import this in each sampled problem too."),
    ] = None,
    theorem: Annotated[
        list[str] | None, Option(metavar="NAME", help="Of the sample, run only this theorem.")
    ] = None,
    no_learning: Annotated[
        bool, Option("--no-learning", help="Propose no steps from the project's own proofs.")
    ] = False,
    out: Annotated[Path, Option(metavar="FILE", help="JSON Lines to append to.")] = Path(
        "bench.jsonl"
    ),
    plot: Annotated[
        Path | None, Option(metavar="SVG", help="Draw all that --out holds, solved against time.")
    ] = None,
    theorem_time: TheoremTime = None,
    jobs: Jobs = None,
    model: Annotated[str | None, flag("model")] = None,
    base_url: Annotated[str | None, flag("base_url")] = None,
    effort: Annotated[str | None, flag("effort")] = None,
    max_cost: Annotated[float | None, flag("max_cost")] = None,
    max_calls: Annotated[int | None, flag("max_calls")] = None,
    max_tokens: Annotated[int | None, flag("max_tokens")] = None,
    theorem_cost: Annotated[float | None, flag("theorem_cost")] = None,
    theorem_calls: Annotated[int | None, flag("theorem_calls")] = None,
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Run Sorryless and baselines on copies of a suite. Plain Lean confirms the results."""
    from sorryless.bench import records
    from sorryless.bench.plot import svg
    from sorryless.bench.running import run_suite
    from sorryless.bench.sampling import Sample

    provers = ([] if baselines_only else [records.OURS]) + (baseline or [])
    if not provers:
        raise InputError("--baselines-only needs a --baseline")
    if (within or imports or theorem) and not sample:
        raise InputError("--within, --import and --theorem go with --sample")
    lists = tuple(imports or ()), tuple(theorem or ())
    drawn = Sample(sample, seed, within or Path(), *lists) if sample else None
    learn = False if no_learning else None
    flags = {"theorem_time": theorem_time, "jobs": jobs, "lean": lean, "learn": learn}
    paid = {"model": model, "base_url": base_url, "effort": effort, "max_cost": max_cost}
    caps = {"max_calls": max_calls, "max_tokens": max_tokens}
    caps_for_each = {"theorem_cost": theorem_cost, "theorem_calls": theorem_calls}
    found = watched(
        run_suite, suite, provers, drawn, out, {**flags, **paid, **caps, **caps_for_each}
    )
    print_list("records", found, records.summary(found), json)
    if plot:
        plot.write_text(svg(records.read_records(out)), encoding="utf-8")
    raise Exit(any(r.status in ("proved", "disproved") and not r.confirmed for r in found))


@app.command()
def compare(
    first: Annotated[Path | None, Argument(help="Results from `bench run`.")] = None,
    second: Annotated[Path | None, Argument(help="Without it, the first's last two runs.")] = None,
    journal: Annotated[
        Path | None, Option(metavar="PATH", help="Replay this journal through today's router.")
    ] = None,
    json: Json = False,
) -> None:
    """Show what a run won and lost against another. Or replay its decisions."""
    from sorryless.bench import comparing

    result: comparing.Comparison | comparing.Replay
    if first and not journal:
        result = comparing.compare(first, second)
    elif journal and not first:
        result = comparing.replay(journal)
    else:
        raise InputError("give either files of results or --journal")
    print_result(result, result.lines(), json)


@app.command()
def rules(
    results: Annotated[Path, Argument(help="Results from `bench run`, beside their journals.")],
    json: Json = False,
) -> None:
    """Show each rule's tries, CPU time and proofs. Lemma sources are listed too."""
    from sorryless.bench.rules import rule_totals, table

    totals = rule_totals(results)
    print_list("rules", totals, table(totals), json)


@app.command()
def fit(
    results: Annotated[
        list[Path], Argument(help="Results from `bench run`, beside their journals.")
    ],
) -> None:
    """Fit the order of moves to these runs. It prints the weights."""
    from json import dumps

    from sorryless.bench.fitting import fitted_weights

    print(dumps(fitted_weights(results), indent=1))


@app.command()
def fit_premises(
    projects: Annotated[list[Path], Argument(help="Finished Lake projects that are built.")],
    modules: Annotated[int, Option(metavar="N", min=1, help="Modules to draw from each.")] = 40,
    seed: Annotated[int, Option(help="Which sample.")] = 0,
    lean: Lean = None,
) -> None:
    """Fit the ranking of premises to finished proofs. It prints the weights."""
    from json import dumps

    from sorryless.bench.premise_fitting import fitted_premise_weights

    print(dumps(watched(fitted_premise_weights, projects, modules, seed, {"lean": lean}), indent=1))


@app.command()
def easy(
    holes: Annotated[int, Option(min=1, help="Holes in the file.")] = 200,
    runs: Runs = 3,
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Time `prove` on many one-line holes. It stands beside plain Lean on the result."""
    from sorryless.bench.easy import measure_easy

    result = watched(measure_easy, holes, runs, lean)
    print_result(result, [result.summary()], json)


@app.command()
def editor(runs: Runs = 3, lean: Lean = None, json: Json = False) -> None:
    """Time one hole in a long file, in the editor and from cold. It stands beside Lean."""
    from sorryless.bench.editor import measure_editor

    rows = watched(measure_editor, runs, lean)
    print_list("waits", rows, map(str, rows), json)


@app.command()
def first_verdict(runs: Runs = 5, lean: Lean = None, json: Json = False) -> None:
    """Time the first verdict in a long file. It stands beside `lake env lean`."""
    from sorryless.bench.verdicts import measure_first

    result = watched(measure_first, runs, lean)
    print_result(result, [result.summary()], json)


@app.command()
def gate(
    project: Annotated[Path, Argument(help="A Lake project with 15 proved theorems or more.")],
    runs: Runs = 5,
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Time the gate. 15 claims stand beside one, and `ci` beside an import."""
    from sorryless.bench.gate import measure_gate

    result = watched(measure_gate, project, runs, lean)
    print_result(result, [result.summary()], json)


@app.command()
def repair(
    project: Annotated[Path, Argument(help="A Lake project that builds.")],
    breakages: Annotated[Path, Option(metavar="FILE", help="The changes to make, as TOML.")],
    theorem_time: TheoremTime = None,
    jobs: Jobs = None,
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Break copies of a project, and count what `repair` mends."""
    from sorryless.bench.breakages import measure_repair

    flags = {"theorem_time": theorem_time, "jobs": jobs, "lean": lean}
    outcomes = watched(measure_repair, project, breakages, flags)
    repaired = sum(outcome.is_repaired for outcome in outcomes)
    summary = f"{repaired} of {len(outcomes)} repaired"
    print_list("breakages", outcomes, [summary], json)


@app.command()
def peers(
    repl: Annotated[
        Path | None, Option(metavar="PROGRAM", help="The community REPL, built with this Lean.")
    ] = None,
    leanclient: Annotated[
        Path | None, Option(metavar="PYTHON", help="A Python that has leanclient.")
    ] = None,
    runs: Runs = 5,
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Time verdicts beside the REPL and leanclient."""
    from sorryless.bench.peers import measure_peers

    rows = watched(measure_peers, repl, leanclient, runs, lean)
    print_list("standings", rows, map(str, rows), json)


@app.command()
def tools(
    peer: Annotated[Path, Argument(metavar="PROGRAM", help="That of lean-lsp-mcp.")],
    runs: Runs = 5,
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Time the MCP tools beside lean-lsp-mcp's."""
    from sorryless.bench.tools import measure_tools

    rows = watched(measure_tools, peer, runs, lean)
    print_list("waits", rows, map(str, rows), json)


@app.command()
def recall(
    project: Annotated[Path, Argument(help="A finished Lake project.")],
    sample: Annotated[int, Option(metavar="N", min=1, help="Theorems to draw.")] = 100,
    seed: Annotated[int, Option(help="Which sample.")] = 0,
    within: Annotated[Path, Option(metavar="FOLDER", help="Draw from this folder.")] = Path(),
    top: Annotated[int, Option(min=1, help="Premises that count.")] = 32,
    jobs: Jobs = None,
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Measure the ranking of premises against what proofs cite."""
    from sorryless.bench.recall import measure_recall
    from sorryless.bench.sampling import Sample

    flags = {"jobs": jobs, "lean": lean}
    result = watched(measure_recall, project, Sample(sample, seed, within), top, flags)
    print_result(result, [result.summary()], json)


@app.command()
def index(
    theorems: Annotated[int, Option(min=1, help="Theorems to make up.")] = 400_000,
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Measure the premise index at two sizes."""
    from sorryless.bench.index_scale import measure_index

    rows = watched(measure_index, theorems, lean)
    print_list("costs", rows, map(str, rows), json)


@app.command()
def scale(
    modules: Annotated[int, Option(min=0, help="Modules in the smaller project.")] = 100,
    theorems: Annotated[int, Option(min=0, help="Theorems in the shorter file.")] = 200,
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Measure time and memory at one size, and at ten times it."""
    from sorryless.bench.scale import measure_scale

    rows = watched(measure_scale, modules, theorems, lean)
    print_list("growth", rows, map(str, rows), json)


@app.command()
def verdicts(
    runs: Runs = 5,
    checks: Annotated[int, Option(min=0, help="Checks over which to watch memory.")] = 2000,
    lean: Lean = None,
    json: Json = False,
) -> None:
    """Measure a verdict's CPU and memory. They stand beside Lean's own."""
    from sorryless.bench.verdicts import measure

    result = watched(measure, runs, checks, lean)
    print_result(result, [result.summary()], json)

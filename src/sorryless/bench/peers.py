"""Verdicts beside the community REPL and leanclient, on the same file and candidates."""

import json
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from sorryless.bench.records import OURS
from sorryless.bench.stopwatch import medians
from sorryless.bench.verdicts import (
    PROOFS,
    LongFile,
    earlier,
    long_file,
    require_right_answer,
    theorem,
)
from sorryless.errors import EnvironmentFault, InputError
from sorryless.results import Listener, Progress
from sorryless.system.process import Child

# The language server takes about a second for a candidate, so it gets one of each kind.
_FEW = 10

# It runs in leanclient's own Python, and answers as the REPL does.
_LEANCLIENT = """
import json, sys, leanclient
client, above = leanclient.LeanLSPClient(".", prevent_cache_get=True), ""
for request in map(json.loads, filter(str.strip, sys.stdin)):
    found = []
    if "env" in request:
        client.open_file("Targets.lean")
        client.update_file_content("Targets.lean", above + request["cmd"])
        found = client.get_diagnostics("Targets.lean", inactivity_timeout=300)
    else:
        above = request["cmd"]
    errors = [{"severity": "error"} for message in found if message["severity"] == 1]
    print(json.dumps({"env": 0, "messages": errors}) + "\\n", flush=True)
"""


@dataclass(frozen=True)
class Standing:
    """Medians over the runs. Each ratio is ours to this peer's, within a run."""

    name: str
    verdict_ms: float
    verdict_ratio: float
    first_seconds: float
    first_ratio: float

    def __str__(self) -> str:
        return (
            f"{self.name:11} {self.verdict_ms:7.1f} ms of CPU a verdict (ours {self.verdict_ratio}"
            f" of it), the first in {self.first_seconds:.1f} s (ours {self.first_ratio} of it)"
        )


def measure_peers(
    repl: Path | None, leanclient: Path | None, runs: int, lean: Path | None, progress: Listener
) -> list[Standing]:
    """`repl` is its built program, and `leanclient` a Python that can import it."""
    if not (repl or leanclient):
        raise InputError("give --repl, --leanclient or both")
    for path in filter(None, (repl, leanclient)):
        if not path.is_file():
            raise InputError(f"{path}: no such program")
    costs, firsts = defaultdict[str, list[float]](list), defaultdict[str, list[float]](list)
    with long_file(lean, progress) as file:
        engines: dict[str, Callable[[], tuple[float, float]]] = {OURS: lambda: _ours(file)}
        if repl:
            engines["REPL"] = lambda: _peer(file, [repl.absolute()], PROOFS)
        if leanclient:
            argv: list[str | Path] = [leanclient.absolute(), "-c", _LEANCLIENT]
            engines["leanclient"] = lambda: _peer(file, argv, PROOFS[:_FEW])
        for run in range(runs):
            progress(Progress(f"Run {run + 1} of {runs}", is_news=True))
            for name, engine in engines.items():
                cost, first = engine()
                costs[name].append(1000 * cost)
                firsts[name].append(first)
    return [
        Standing(
            name, *medians(costs[OURS], costs[name])[1:], *medians(firsts[OURS], firsts[name])[1:]
        )
        for name in engines
    ]


def _ours(file: LongFile) -> tuple[float, float]:
    return file.verdicts(PROOFS) / len(PROOFS), file.first_verdict()


def _peer(file: LongFile, argv: list[str | Path], proofs: list[str]) -> tuple[float, float]:
    """CPU seconds for one verdict, and seconds on the clock to the first."""
    started = time.monotonic()
    with _talking(file, argv) as (ask, process):
        above = ask({"cmd": earlier()})["env"]

        def check(proof: str) -> None:
            messages = ask({"cmd": theorem("target", 1, proof), "env": above}).get("messages", ())
            is_accepted = all(message["severity"] != "error" for message in messages)
            require_right_answer(str(argv[0]), proof, is_accepted)

        check(proofs[2])
        first, before = time.monotonic() - started, _cpu_seconds(process)
        for proof in proofs:
            check(proof)
        return (_cpu_seconds(process) - before) / len(proofs), first


@contextmanager
def _talking(
    file: LongFile, argv: list[str | Path]
) -> Iterator[tuple[Callable[[object], Any], psutil.Process]]:
    """In the REPL's protocol a blank line ends each request and each reply."""
    env = file.workspace.project.toolchain.env
    child = Child(
        argv, cwd=file.path.parent, env=env, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    requests, replies = child.process.stdin, child.process.stdout
    assert requests and replies

    def ask(request: object) -> Any:
        try:
            requests.write(json.dumps(request).encode() + b"\n\n")
            requests.flush()
            return json.loads(b"".join(iter(lambda: replies.readline().strip(), b"")))
        except (OSError, ValueError):
            raise EnvironmentFault(f"{argv[0]} gave no answer") from None

    try:
        yield ask, psutil.Process(child.process.pid)
    finally:
        child.kill()


def _cpu_seconds(process: psutil.Process) -> float:
    total = 0.0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += sum(member.cpu_times()[:4])
    return total

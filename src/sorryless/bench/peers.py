"""Verdicts beside the community REPL and leanclient, on the same file and candidates."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from sorryless.bench.records import OURS
from sorryless.bench.stopwatch import interleaved, medians
from sorryless.bench.verdicts import (
    PROOFS,
    LongFile,
    earlier,
    long_file,
    require_right_answer,
    theorem,
)
from sorryless.errors import EnvironmentFault, InputError
from sorryless.results import Listener
from sorryless.system.memory import Usage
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
    peers: dict[str, tuple[list[str | Path], list[str]]] = {}
    if repl:
        peers["REPL"] = [repl.absolute()], PROOFS
    if leanclient:
        peers["leanclient"] = [leanclient.absolute(), "-c", _LEANCLIENT], PROOFS[:_FEW]
    with long_file(lean, progress) as file:

        def one_run() -> list[float]:
            ours = 1000 * file.verdicts(PROOFS) / len(PROOFS), file.first_verdict()
            return [*ours, *(figure for peer in peers.values() for figure in _peer(file, *peer))]

        readings = interleaved(runs, progress, one_run)
    costs, firsts = readings[::2], readings[1::2]
    return [
        Standing(name, *medians(costs[0], cost)[1:], *medians(firsts[0], first)[1:])
        for name, cost, first in zip((OURS, *peers), costs, firsts, strict=True)
    ]


def _peer(file: LongFile, argv: list[str | Path], proofs: list[str]) -> tuple[float, float]:
    """CPU milliseconds for one verdict, and seconds on the clock to the first."""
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
        return 1000 * (_cpu_seconds(process) - before) / len(proofs), first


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
    members = process, *process.children(recursive=True)
    return sum(Usage(member.pid).cpu_seconds() for member in members)

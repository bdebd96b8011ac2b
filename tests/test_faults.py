"""Whatever happens to a run, the sources build, no proof is lost, and a rerun completes."""

import resource
import subprocess
import time
from random import Random

import psutil
import pytest
from support import COMMAND, long, statuses, wait_until

import sorryless

pytestmark = pytest.mark.cold

DEFINITIONS = "def total : List Nat → Nat\n  | [] => 0\n  | x :: xs => x + total xs\n"


def theorems(prefix, count):
    statement = "(xs : List Nat) : total ({0} :: xs) = {0} + total xs"
    return "".join(
        f"\ntheorem {prefix}{n} {statement.format(n + ord(prefix))} := by\n  sorry\n"
        for n in range(count)
    )


def sources(folder):
    return folder.read("P/A.lean") + folder.read("P/B.lean")


def written(folder):
    return {part for part in sources(folder).split("\ntheorem ")[1:] if "sorry" not in part}


@pytest.mark.parametrize("moments", [5, long(20)])
def test_kill_9_at_seeded_moments(folder, moments):
    rng = Random(3)
    folder.lake_project(A=DEFINITIONS + theorems("a", 12), B="import P.A\n" + theorems("b", 12))
    holes = {name: folder.read(name) for name in ("P/A.lean", "P/B.lean")}
    kept, built = set(), None
    for moment in range(moments):
        if len(kept) == 24:  # Start over, so that later moments still have something to hit.
            kept = set()
            for name, text in holes.items():
                folder.write(name, text)
        run = folder.start("prove")
        # Moments count from a write as well as from the start, to fit a machine of any speed.
        follows_write = moment % 4 == 1
        if follows_write:
            wait_until(lambda run=run, kept=kept: written(folder) != kept or run.poll() is not None)
        time.sleep(rng.uniform(0, 0.15) if follows_write else rng.uniform(0.3, 2.5))
        run.kill()
        run.communicate()
        wait_until(lambda: not folder.processes(), 10)
        assert kept <= written(folder)
        kept = written(folder)
        if sources(folder) != built:
            assert folder.tool("lake", "build").returncode == 0
            built = sources(folder)
    result = sorryless.prove(folder.root)
    assert (result.exit_code, "sorry" in sources(folder)) == (0, False)
    assert kept <= written(folder)
    assert list(folder.root.glob("P/.sorryless-*")) == []


@pytest.mark.long
def test_a_proof_that_a_killed_run_wrote_is_still_audited(folder):
    folder.lake_project(
        A="theorem a : 1 = 1 := sorry\n",
        B="import P.A\n/-- info: 'a' depends on axioms: [sorryAx] -/\n"
        "#guard_msgs in #print axioms a",
    )
    run = folder.start("prove", "P/A.lean")
    wait_until(lambda: "sorry" not in folder.read("P/A.lean"))
    run.kill()
    run.communicate()
    assert statuses(sorryless.prove(folder.root / "P/A.lean", theorem_time=1)) == {"a": "open"}
    assert folder.tool("lake", "build").returncode == 0


def test_killed_workers_cost_no_proof_and_count_as_no_attempt(folder):
    rng, kills = Random(5), 0
    folder.lake_project(A=DEFINITIONS + theorems("a", 8), B="import P.A\n" + theorems("b", 8))
    run = folder.start("prove")
    while kills < 6 and run.poll() is None:
        time.sleep(rng.uniform(0.6, 1.4))
        ours = [p for p in folder.processes() if p.info["name"] == "worker"]
        for worker in rng.sample(ours, min(1, len(ours))):
            try:
                kills += run.pid in [p.pid for p in worker.parents()] and worker.kill() is None
            except psutil.NoSuchProcess:
                continue
    run.communicate(timeout=300)
    assert (kills > 0, run.returncode, "sorry" in sources(folder)) == (True, 0, False)
    attempts = [event.text for event in sorryless.log(folder.root) if event.kind == "attempt"]
    assert "quick: failed" not in attempts
    assert folder.processes() == []


def test_a_full_disk_loses_nothing(folder):
    """A limit on the size of files fails writes as a full disk does, at a point of our choice."""
    text = DEFINITIONS + theorems("a", 3) + "\n" + "-- padding\n" * 3000
    path = folder.write("T.lean", text)
    codes = []
    for limit in (20_000, 150_000, 400_000):
        done = subprocess.run(
            [*COMMAND, "prove"],
            cwd=folder.root,
            capture_output=True,
            text=True,
            preexec_fn=lambda n=limit: resource.setrlimit(resource.RLIMIT_FSIZE, (n, n)),
        )
        codes.append(done.returncode)
        assert "Traceback" not in done.stderr and "damaged" not in done.stderr, done.stderr
        assert path.read_text().count("theorem") == 3
        assert path.read_text().count("-- padding\n") == 3000
    assert codes[0] == 3 and set(codes) <= {0, 3}
    assert sorryless.prove(path).exit_code == 0
    assert folder.tool("lean", "T.lean").stdout == ""

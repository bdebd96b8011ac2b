"""Search on a real Dask scheduler, with worker processes on loopback."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import Client, LocalCluster
from support import DOUBLE, statuses, wait_until

import sorryless
from sorryless.execute import remote

BASE = DOUBLE + "theorem even (n : Nat) : double n = 2 * n := by\n  sorry\n"
MORE = "import P.Base\n" + "".join(
    f"theorem {name} (n : Nat) : {claim} := by\n  sorry\n"
    for name, claim in {
        "grows": "n ≤ double n",
        "adds": "double (n + 3) = double n + 6",
        "wrong": "double n ≠ 4",
    }.items()
)


@pytest.fixture
def cluster(tmp_path):
    """A client of a new scheduler, and a function that gives it a worker."""
    with ExitStack() as stack:
        options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        client = stack.enter_context(Client(stack.enter_context(LocalCluster(**options))))

        def start(name, project=""):
            argv = [sys.executable, "-m", "distributed.cli.dask_worker", client.scheduler.address]
            argv += ["--name", name, "--nthreads", "1", "--host", "127.0.0.1"]
            environment = os.environ | {"SORRYLESS_PROJECT": str(project)}
            worker = subprocess.Popen([*argv, "--no-nanny", "--no-dashboard"], env=environment)
            stack.callback(worker.wait)
            stack.callback(worker.kill)
            return worker

        yield client, start


@pytest.mark.long
def test_a_worker_is_killed_in_a_job_and_the_results_are_those_of_the_pool(
    folder, cluster, tmp_path_factory
):
    client, start = cluster
    folder.lake_project(Base=BASE, More=MORE)
    elsewhere, local = (tmp_path_factory.mktemp("copy") / "p" for _ in range(2))
    for copy in (elsewhere, local):
        shutil.copytree(folder.root, copy)
    workers = {"doomed": start("doomed"), "other": start("other", elsewhere)}
    client.wait_for_workers(2)
    addresses = {w["name"]: address for address, w in client.scheduler_info()["workers"].items()}

    def searches(name):
        tasks = client.processing()[addresses[name]]
        return any(key.startswith(remote.search.__name__) for key in tasks)

    run = folder.start("prove", "--cluster", client.scheduler.address)
    wait_until(lambda: searches("doomed"))
    workers["doomed"].kill()
    wait_until(lambda: searches("other"))
    assert "The worker doomed is lost" in run.communicate()[1]
    expected = statuses(sorryless.prove(local))
    assert sorted(expected.values()) == ["disproved", "proved", "proved", "proved"]
    states = {n.name: n.state for n in sorryless.graph(folder.root).nodes if not n.owner}
    assert states == {name: "false" if s == "disproved" else s for name, s in expected.items()}
    assert folder.read("P/More.lean").count("sorry") == 1
    assert folder.tool("lake", "build").returncode == 0
    assert (elsewhere / "P/More.lean").read_text() == MORE


def test_a_worker_with_other_sources_is_refused_by_name(folder, cluster, tmp_path_factory):
    client, start = cluster
    folder.lake_project(Base=BASE)
    shutil.copytree(folder.root, stale := tmp_path_factory.mktemp("stale") / "p")
    (stale / "P/Base.lean").write_text(BASE.replace("+ 2", "+ 3"))
    start("behind", stale)
    client.wait_for_workers(1)
    done = folder.cli("prove", "--cluster", client.scheduler.address)
    assert done.returncode == 3 and folder.read("P/Base.lean") == BASE
    assert "the worker behind is refused: its sources differ, first in P/Base.lean" in done.stderr

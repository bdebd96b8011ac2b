"""Workers and Lake: how many run, and that none outlives us."""

import json
import os
import signal
import subprocess
import threading

import pytest
from filelock import FileLock
from support import Folder, commit_all, wait_until

import sorryless
from sorryless.deadline import Deadline, Stopped
from sorryless.lean.build import worker_path
from sorryless.lean.document import Document
from sorryless.lean.lake import Project, state_folder
from sorryless.lean.toolchain import find_toolchain
from sorryless.lean.worker_process import WorkerProcess
from sorryless.project.pool import Pool
from sorryless.system import process

pytestmark = pytest.mark.cold

SLEEPER = '#eval IO.FS.writeFile "{}" "" *> IO.sleep 600000\n'
HARD = "theorem hard (a b c : Nat) : (a + 1) ^ 3 + (b + 1) ^ 3 ≠ c ^ 3 := sorry\n"


@pytest.mark.parametrize("sleeper", ["A", "B"], ids=["under lake", "in a worker"])
def test_no_process_outlives_kill_9(folder, sleeper):
    modules = {"A": "", "B": "import P.A\ntheorem t : True := sorry\n"}
    # A confined worker can write only outside the project, where it has files of its own.
    marker = f"{folder.root}.started"
    folder.lake_project(**modules | {sleeper: modules[sleeper] + SLEEPER.format(marker)})
    with folder.start("prove", "P/B.lean") as run:
        wait_until(
            lambda: any(
                os.access(f"/proc/{p.pid}/root{marker}", os.F_OK) for p in folder.processes()
            )
        )
        assert len(folder.processes()) > 1
        run.kill()
    wait_until(lambda: not folder.processes())


def test_ctrl_c_keeps_and_audits_finished_work(folder):
    folder.write("T.lean", "theorem easy : 1 = 1 := sorry\n" + HARD)
    with folder.start("prove", "--theorem-time", 1000, "--json") as run:
        wait_until(lambda: "rfl" in folder.read("T.lean"))
        run.send_signal(signal.SIGINT)
        result = json.loads(run.communicate()[0])
    assert (run.returncode, result["stop"]) == (130, "interrupted")
    assert [target["status"] for target in result["targets"]] == ["proved", "open"]
    assert not folder.processes()


def test_our_lake_calls_take_turns(folder):
    folder.lake_project(A="")
    project = Project(folder.root, find_toolchain())
    with FileLock(state_folder(folder.root) / "lake.lock"), pytest.raises(Stopped):
        project.build([folder.root / "P/A.lean"], Deadline(1))
    assert not (folder.root / ".lake").exists()


def test_no_child_is_tied_to_the_repository_of_a_git_hook(monkeypatch):
    listed = subprocess.run(["git", "rev-parse", "--local-env-vars"], capture_output=True)
    settings = {"GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"}
    names = set(listed.stdout.decode().split()) | settings
    for name in names:
        monkeypatch.setenv(name, "0")
    seen = {line.partition("=")[0] for line in process.run(["env"]).stdout.splitlines()}
    assert "GIT_DIR" in names and names & seen == settings


def test_under_a_git_hook_lake_keeps_the_dependency_and_the_index(folder):
    dependency, project = Folder(folder.root / "dep"), Folder(folder.root / "p")
    dependency.write("lakefile.toml", 'name = "dep"\n')
    commit_all(dependency.root)
    project.lake_project(
        f'[[require]]\nname = "dep"\ngit = "file://{dependency.root}"\nrev = "HEAD"'
    )
    project.write("P/A.lean", "theorem t : True := sorry\n")
    commit_all(project.root)
    assert project.tool("lake", "update").returncode == 0
    kept = project.write(".lake/packages/dep/untracked", "mine")
    index = project.root / ".git" / "index"
    before, hook = index.read_bytes(), {"GIT_DIR": str(index.parent), "GIT_INDEX_FILE": str(index)}
    assert project.cli("list", env=os.environ | hook).returncode == 0
    assert kept.exists() and index.read_bytes() == before


def pool_in(folder, jobs, free_bytes):
    toolchain = find_toolchain()
    return Pool(
        lambda: WorkerProcess(worker_path(toolchain), toolchain, folder.root),
        jobs,
        lambda: free_bytes,
    )


def document(pool, folder, text):
    with pool.lease(None, Deadline()) as session:
        return Document(folder.root / "T.lean", text, session.header(text))


def pid_for(pool, document):
    with pool.lease(document, Deadline()) as session:
        session.load()
        return session.pid


def test_a_process_serves_one_import_set(folder):
    pool = pool_in(folder, 2, 2**40)
    texts = ["def a := 1", "def b := 2", "import Std.Data.HashMap"]
    first, same, other = (pid_for(pool, document(pool, folder, text)) for text in texts)
    assert first == same != other
    pool.drain()
    assert not folder.processes()


def test_without_free_memory_jobs_share_one_worker(folder):
    pool = pool_in(folder, 4, 0)
    opened, pids = document(pool, folder, "def a := 1"), []
    threads = [
        threading.Thread(target=lambda: pids.append(pid_for(pool, opened))) for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    pool.drain()
    assert (len(pids), len(set(pids))) == (4, 1)


def test_under_a_cap_the_pool_shrinks_and_each_file_is_opened_once_for_its_jobs(folder):
    hard = "theorem a (n : Nat) : n ≤ n + 1 := sorry\ntheorem b (n : Nat) : 0 ≤ n := sorry\n"
    for name in "AB":
        folder.write(
            f"{name}.lean", f'#eval IO.FS.withFile "loads" .append (·.putStr "{name}")\n{hard}'
        )
    folder.write("sorryless.toml", "max_memory = 1\nconfine = false\n")
    counts = []

    def count(_):
        counts.append(sum(process.name() == "worker" for process in folder.processes()))

    assert sorryless.prove(folder.root, jobs=2, dry_run=True, progress=count).exit_code == 0
    assert max(counts) == 1 and len(folder.read("loads")) == len("ABA")

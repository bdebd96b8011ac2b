"""The user's steps. The runner, the script and the workflow must all keep one schedule.

Steps that should overlap each wait until the other has started, so no clock decides anything.
"""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings, strategies as st
from programs import from_conda_forge

import sorryless
from sorryless.ci.policy import UserStep, load_policy
from sorryless.ci.steps.runner import StepRunner
from sorryless.ci.steps.schedule import schedule

pytestmark = pytest.mark.fast

PURE = {"reads": [], "writes": []}
NASTY = "a 'b' \"c\" $(touch no) `touch no` ${x} ${{ github.token }} \\n * \r\t;é\n\n#"

# log NAME [OTHER...]: notes its start, waits for the others' starts, and notes its end.
LOG = """\
echo "+$1" >>"$LOG"; name=$1; shift
for other; do until grep -qx -- "+$other" "$LOG"; do sleep 0.01; done; done
sleep 0.05; echo "-$name" >>"$LOG"
"""


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def configure(folder, *steps):
    tables = ({"timeout": 60, **step} for step in steps)
    lines = ("[[step]]\n" + "".join(f"{k} = {toml(v)}\n" for k, v in t.items()) for t in tables)
    folder.write("sorryless.toml", "".join(lines).encode())


def logs(name, *, meets=(), binds="", **fields):
    command = ["sh", "-c", LOG, binds or "-", fields.pop("as_", name), *meets]
    return {"id": name, "run": command, **PURE, **fields}


def by_runner(root):
    policy = load_policy(root)
    results = StepRunner(policy, schedule(policy.steps, root), root, {}).run()
    blocking = {step.id for step in policy.steps if step.blocking}
    return all(r.status in ("passed", "skipped") for r in results if r.id in blocking)


def by_script(root):
    return subprocess.run([root / sorryless.gate_emit("sh", root).file], cwd=root).returncode == 0


def _is_of_steps(step):
    """As opposed to those that check out, install and cache."""
    return "artifact" in step.get("uses", "") or "pipx" not in step.get("run", "pipx")


def by_workflow(root):
    """Runs each job in a checkout of its own as soon as its `needs` have ended, as GitHub would."""
    jobs, ends = yaml.safe_load(sorryless.gate_emit("github", root).text)["jobs"], {}
    machines = root.with_name("machines")

    def run(name):
        for other in jobs[name].get("needs", ()):
            ends[other].result()
        tree, temp = shutil.copytree(root, machines / name / "tree"), machines / name / "temp"
        is_green = True
        for step in filter(_is_of_steps, jobs[name]["steps"]):
            artifact = machines / "artifacts" / step.get("with", {}).get("name", "")
            if "run" in step:
                assert "${{" not in step["run"]
                env = os.environ | {"RUNNER_TEMP": str(temp)}
                done = subprocess.run(["bash", "-e", "-c", step["run"]], cwd=tree, env=env)
                is_green = done.returncode == 0
            elif "download" in step["uses"]:
                shutil.copytree(artifact, temp / "sorryless", dirs_exist_ok=True)
            else:
                artifact.mkdir(parents=True)
                for file in (temp / "sorryless").glob(Path(step["with"]["path"]).name):
                    shutil.copy(file, artifact)
        return is_green

    with ThreadPoolExecutor(len(jobs)) as threads:
        for name in ["warm", *(f"step-{s}" for w in sorryless.gate_plan(root).waves for s in w)]:
            ends[name] = threads.submit(run, name)
    return all(end.result() for end in ends.values())


@pytest.fixture(params=[by_runner, by_script, by_workflow])
def run(request, folder, monkeypatch):
    """Runs the steps one way, and gives the verdict with the log."""
    project = type(folder)(folder.root / "project")
    monkeypatch.setenv("LOG", str(folder.write("log", "")))
    # Warming has tests of its own, and here there is no Lean project to warm.
    folder.write("bin/sorryless", "#!/bin/sh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder.root / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def go(*steps):
        configure(project, *steps)
        return request.param(project.root), folder.read("log").split()

    return go


def test_a_chain_runs_in_order_of_its_binds(run):
    steps = logs("c", binds="${b.output}"), logs("a"), logs("b", binds="${a.output}")
    assert run(*steps) == (True, ["+a", "-a", "+b", "-b", "+c", "-c"])


def test_the_sides_of_a_diamond_overlap(run):
    is_green, log = run(
        logs("top"),
        logs("left", meets=["right"], binds="${top.output}"),
        logs("right", meets=["left"], binds="${top.output}"),
        logs("bottom", binds="${left.output}${right.output}"),
    )
    assert (is_green, log[:2], log[-2:]) == (True, ["+top", "-top"], ["+bottom", "-bottom"])
    assert set(log[2:4]) == {"+left", "+right"}


def test_effects_that_overlap_or_are_undeclared_run_in_sequence(run):
    is_green, log = run(
        {"id": "make", "run": ["sh", "-c", "mkdir d; echo x >d/f"], "reads": [], "writes": ["d"]},
        {"id": "use", "run": ["grep", "x", "d/f"], "reads": ["./d/f"], "writes": []},
        logs("reader", reads=["e"]),
        logs("writer", writes=["e/*.txt"]),
        {"id": "alone", "run": logs("alone")["run"]},
        logs("last"),
    )
    order = ("reader", "writer", "alone", "last")
    assert (is_green, log) == (True, [sign + name for name in order for sign in "+-"])


def test_only_the_chosen_arm_runs_and_a_step_may_join_the_arms(run):
    assert run(
        {"id": "count", "run": ["echo", "0"], **PURE},
        logs("none", when={"value": "${count.output}", "equals": "0"}, writes=["f"]),
        logs("some", when={"value": "${count.output}", "differs": "0"}, writes=["f"]),
        logs("after-some", binds="${some.output}"),
        logs("join", binds="${none.output}${some.output}"),
    ) == (True, ["+none", "-none", "+join", "-join"])


def test_a_loop_is_parallel_only_if_its_writes_are_disjoint(run):
    items = {"for_each": ["a", "b"], "as_": "${item}"}
    is_green, log = run(
        logs("apart", meets=["a", "b"], writes=["out/${item}"], **items),
        logs("shared", writes=["out"], **items),
    )
    assert (is_green, set(log[:2]), log[4:]) == (True, {"+a", "+b"}, ["+a", "-a", "+b", "-b"])


def test_values_stay_text(run):
    same = [sys.executable, "-c", f"import sys; assert sys.argv[1:] == [{NASTY!r}] * 2, sys.argv"]
    assert run(
        {"id": "say", "run": ["printf", "%s\\n", NASTY], **PURE},
        {"id": "sly", "run": ["echo", "$${say.output}"], **PURE},
        {"id": "once", "run": ["expr", "${sly.output}", ":", ".{say.output}$"], **PURE},
        {"id": "same", "run": [*same, "${say.output}", "${item}"], "for_each": [NASTY], **PURE},
        logs("chosen", when={"value": "${say.output}", "equals": NASTY}),
    ) == (True, ["+chosen", "-chosen"])


@pytest.mark.parametrize("blocking", [True, False])
def test_what_binds_a_failure_does_not_run(run, blocking):
    assert run(
        {"id": "slow", "run": ["sleep", "600"], "timeout": 0.2, "blocking": False, **PURE},
        logs("needs", binds="${slow.output}", blocking=blocking),
        logs("free"),
    ) == (not blocking, ["+free", "-free"])


def test_the_workflows_pass_actionlint_and_drift_is_seen(folder):
    configure(folder, {"id": "a", "run": ["echo", NASTY]}, logs("b-c", binds="${a.output}"))
    files = [sorryless.gate_emit(target, folder.root).file for target in ("github", "shim", "sh")]
    actionlint = from_conda_forge("actionlint", "actionlint") / "actionlint"
    linted = subprocess.run([actionlint, *files[:2]], cwd=folder.root, capture_output=True)
    assert (linted.returncode, linted.stdout) == (0, b"")
    assert json.loads(folder.cli("ci", "plan", "--json").stdout)["waves"] == [["a"], ["b-c"]]
    assert folder.cli("ci", "emit", "--target=sh", "--check").returncode == 0
    folder.edit("sorryless.toml", "b-c", "d")
    checks = (sorryless.gate_emit(t, folder.root, check=True) for t in ("github", "shim", "sh"))
    assert [bool(check.findings) for check in checks] == [True, False, True]
    folder.write(files[2], "#!/bin/sh\n# Mine.")
    with pytest.raises(sorryless.InputError, match="not made by Sorryless"):
        sorryless.gate_emit("sh", folder.root)


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([logs("a", binds="${b.output}"), logs("b", binds="${a.output}")], "cycle: a -> b -> a"),
        ([logs("a", binds="${nobody.output}")], "step a: .*nobody.* no step"),
        ([logs("a", binds="${item}")], "step a: .* outside a `for_each`"),
        ([logs("a"), logs("a")], "two steps have the id a"),
        ([{"id": "a", "run": "make all"}], "step.1.run: .* no shell"),
        ([logs("a", when={"value": "x"})], "either `equals` or `differs`"),
        ([logs("a", write=[])], "step.1.write: no such key"),
    ],
)
def test_a_bad_pipeline_names_the_cause(folder, steps, cause):
    configure(folder, *steps)
    with pytest.raises(sorryless.InputError, match=cause):
        sorryless.gate_plan(folder.root)


PATHS = st.none() | st.lists(st.sampled_from(["a", "a/b", "./a/c", "d"]), max_size=2)


@settings(max_examples=150)
@given(st.lists(st.tuples(PATHS, PATHS, st.integers(0, 9)), min_size=1, max_size=6), st.randoms())
def test_no_wave_holds_two_steps_that_could_disturb_each_other(specs, rng):
    steps = [
        UserStep(id=f"s{n}", run=["x", f"${{s{bound}.output}}" * (bound < n)], reads=r, writes=w)
        for n, (r, w, bound) in enumerate(specs)
    ]
    rng.shuffle(steps)
    waves = schedule(steps, Path("/p")).waves
    wave = {name: number for number, names in enumerate(waves) for name in names}
    assert len(wave) == len(steps)
    for one in steps:
        for other in (step for step in steps if step is not one):
            if f"{{{one.id}." in other.run[1]:
                assert wave[one.id] < wave[other.id]
            elif wave[one.id] == wave[other.id]:
                used = [*(["."] if other.reads is None else other.reads), *other.writes]
                for a, b in ((Path(a), Path(b)) for a in one.writes for b in used):
                    assert not (a.is_relative_to(b) or b.is_relative_to(a))

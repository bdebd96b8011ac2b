"""What one run leaves for the next, and for a person who follows it from outside."""

import json
import signal

import pytest
from support import named, statuses, wait_until

import sorryless

STUCK = "opaque secret : Nat\ntheorem stuck (n : Nat) : secret * n ≠ 7 := by sorry\n"
ENDLESS = "theorem endless (a b c : Nat) : a ^ 5 + b ^ 5 ≠ c ^ 5 + 123456789 := by sorry\n"
DONE = "def one := 1\ntheorem done : one = 1 := by sorry\n"


def approaches(folder):
    return [job.approach for job in sorryless.jobs(folder.root)]


def running(folder):
    return [job for job in sorryless.jobs(folder.root) if job.state == "running"]


def test_a_second_run_repeats_no_search_until_the_budget_or_the_file_changes(folder):
    path = folder.write("T.lean", DONE + STUCK)
    first = sorryless.prove(path, theorem_time=1)
    plan = folder.root / ".sorryless" / "plan.md"
    plan.write_bytes(plan.read_bytes() + b"Mine.\r\n## More\n\xff")

    second = named(sorryless.prove(path, theorem_time=1), "stuck")
    assert (second.status, second.stuck_on) == ("open", named(first, "stuck").stuck_on)
    assert ("not repeated" in second.notes[0], approaches(folder)) == (True, [])
    assert plan.read_bytes().endswith(b"## Notes\nMine.\r\n## More\n\xff")

    sorryless.prove(path, theorem_time=1.5)
    assert "quick" in approaches(folder)
    path.write_text(path.read_text().replace("opaque secret : Nat", "def secret := 0"))
    assert statuses(sorryless.prove(path, theorem_time=1.5)) == {"stuck": "proved"}


def test_the_sources_outrank_the_store(folder):
    def states():
        return {node.name: node.state for node in sorryless.status(folder.root).nodes}

    path = folder.write("T.lean", DONE)
    sorryless.prove(path)
    proved = path.read_text()
    path.write_text(DONE)
    assert statuses(sorryless.prove(path)) == {"done": "proved"}
    assert (approaches(folder), path.read_text()) == (["recheck"], proved)

    path.write_text(DONE.replace("one := 1", "one := 2"))
    assert statuses(sorryless.prove(path)) == {"done": "disproved"}
    path.write_text(DONE)
    assert statuses(sorryless.prove(path)) == {"done": "proved"}

    path.write_text(proved.replace("by rfl", "by omega"))
    sorryless.prove(path)
    assert states() == {"done": "stated"}
    path.write_text("def one := 1\n")
    sorryless.prove(path)
    assert states() == {}


def test_a_spent_budget_leaves_decision_packets_that_replay_the_same(folder):
    text = "".join(ENDLESS.replace("endless", name).replace("5", n) for name, n in NAMES)
    sorryless.prove(folder.write("T.lean", text), theorem_time=1.5)
    packets = [event for event in sorryless.log(folder.root) if event.kind == "decision"]
    assert {event.node for event in packets} == {"", "T.lean:a", "T.lean:b", "T.lean:c"}
    assert all(event.data.keys() == {"tried", "evidence", "options", "choice"} for event in packets)
    replayed = folder.cli_json("bench", "compare", "--journal", ".")[1]
    assert replayed["decisions"] >= 9 and replayed["differences"] == []


NAMES = [("a", "5"), ("b", "7"), ("c", "9")]


def test_research_goes_on_where_a_run_would_park(folder):
    sorryless.prove(folder.write("T.lean", STUCK), theorem_time=1.5, research=True)
    assert "patient" in approaches(folder)


HINTABLE = """\
opaque secret : Nat
macro "the_trick" : tactic => `(tactic| exact ⟨fun _ => secret, fun _ => rfl⟩)
theorem asked : ∃ f : Nat → Nat, ∀ n, f (n + n) = secret := by sorry
"""


def test_an_answer_reaches_a_later_run(folder):
    path = folder.write("T.lean", HINTABLE)
    assert statuses(sorryless.prove(path, theorem_time=1)) == {"asked": "open"}
    assert folder.cli("answer", "nobody", "simp").returncode == 2
    assert folder.cli("answer", "asked", "the_trick").returncode == 0
    assert statuses(sorryless.prove(path, theorem_time=1)) == {"asked": "proved"}


@pytest.mark.long
def test_a_live_run_can_be_followed_answered_and_stopped_but_not_joined(folder):
    folder.write("T.lean", HINTABLE + ENDLESS)
    run = folder.start("prove", "--theorem-time", 1000, "--jobs", 2, "--json")
    try:
        wait_until(
            lambda: sum(job.approach in ("borrow", "invent") for job in running(folder)) == 2
        )
        refused = folder.cli("prove")
        assert refused.returncode == 2
        assert f"`sorryless prove` is already running here, as process {run.pid}" in refused.stderr
        assert f"is live, as process {run.pid}" in folder.cli("status").stdout
        assert "route" in folder.cli("log", "--theorem", "endless").stdout
        assert '"T.lean:endless"' in folder.cli("graph", "--format", "dot").stdout
        assert len(folder.cli_json("graph")[1]["nodes"]) == 2

        sorryless.answer("asked", "the_trick", folder.root)
        wait_until(lambda: sorryless.status(folder.root).counts["proved"])
        job = wait_until(lambda: [job for job in running(folder) if job.name == "endless"])[0]
        assert folder.cli("jobs", "--stop", job.id).returncode == 0
        asked, endless = json.loads(run.communicate(timeout=120)[0])["targets"]
    finally:
        run.kill()
    assert (asked["status"], endless["status"]) == ("proved", "open")
    assert endless["notes"] == ["it was stopped by the user"]
    assert f"Job {job.id}, {job.approach} on `endless`: stopped" in folder.read(
        ".sorryless/report.md"
    )


def test_an_interrupted_run_leaves_a_report_in_which_text_stays_text(folder):
    folder.write("T.lean", DONE + ENDLESS.replace("endless", "«<b>|`x»"))
    run = folder.start("prove", "--theorem-time", 1000)
    wait_until(lambda: sorryless.status(folder.root).counts["proved"] and running(folder))
    too_soon = folder.cli("report")
    run.send_signal(signal.SIGINT)
    run.communicate(timeout=120)
    assert (too_soon.returncode, "no run has come to its end" in too_soon.stderr) == (2, True)
    report = folder.read(".sorryless/report.md")
    assert (run.returncode, "The run was interrupted." in report) == (130, True)
    assert "| `` «<b>\\|`x» `` |" in report
    assert "Run the same command again" in report


def test_a_damaged_store_stops_the_run_before_any_edit(folder):
    folder.write("T.lean", DONE)
    folder.write(".sorryless/state.sqlite", "rubbish" * 100)
    for command in ("prove", "status"):
        done = folder.cli(command)
        assert (done.returncode, "delete it" in done.stderr) == (3, True)
    assert folder.read("T.lean") == DONE

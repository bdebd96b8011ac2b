"""Coding agents, both ways: as clients of `sorryless mcp`, and as jobs of a run."""

import asyncio
import json
import os
import sys
import tempfile
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from support import COMMAND, EVEN, named, statuses, wait_until

import sorryless

pytestmark = pytest.mark.cold

AGENT = Path(__file__).with_name("agent.py")
confined_or_not = pytest.mark.parametrize("confine", ["true", "false"])


def test_the_official_client_lists_holes_fails_repairs_and_submits(demo):
    before = demo.read("Demo/Tree.lean")
    proof = "by\n  induction t <;> simp_all [flip, keys]"

    async def session():
        program, *arguments = [*COMMAND, "mcp"]
        server = StdioServerParameters(
            command=program, args=arguments, cwd=demo.root, env=dict(os.environ)
        )
        async with Client(server) as client:

            async def use(name, **arguments):
                return (await client.call_tool(name, arguments)).content[0].text

            names = {tool.name for tool in (await client.list_tools()).tools}
            assert {"list_holes", "check_proof", "try_tactics", "submit"} <= names
            listed = await use("list_holes")
            assert "Tree.keys_flip, in Demo/Tree.lean" in listed and "with holes: 4" in listed
            assert "did you mean" in await use("submit", theorem="keys_flp", proof=proof)
            assert "Rejected" in await use("submit", theorem="keys_flip", proof="rfl")
            assert "Accepted" in await use("check_proof", theorem="keys_flip", proof=proof)
            assert demo.read("Demo/Tree.lean") == before
            demo.write("Demo/Tree.lean", "-- An edit.\n" + before)
            assert "audited" in await use("submit", theorem="keys_flip", proof=proof)
            assert "with holes: 3" in await use("list_holes")

    asyncio.run(session())
    above, _, below = before.rpartition("by\n  sorry")
    assert demo.read("Demo/Tree.lean") == "-- An edit.\n" + above + proof + below
    wait_until(lambda: not demo.processes(), 10)


@pytest.fixture
def hire(folder, monkeypatch, tmp_path_factory):
    """Runs the scripted agent on a project, and checks that it leaves nothing behind."""
    scratch = tmp_path_factory.mktemp("t")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-the-agent")

    def run(behaviour, settings="", **options):
        command = [sys.executable, str(AGENT), behaviour, "{mcp_config}", str(folder.root)]
        agent = f"[agents.mine]\ncommand = {json.dumps([*command, '{max_cost}'])}"
        folder.write("sorryless.toml", f"{settings}\n{agent}")
        folder.lake_project(A=EVEN, has_root=True)
        result = sorryless.prove(folder.root, strategies="model", model="agent:mine", **options)
        wait_until(lambda: not folder.processes(), 10)
        assert list(scratch.iterdir()) == []
        return result

    return run


def test_an_agents_proof_is_judged_and_written(folder, hire):
    result = hire("works", max_cost=1)
    assert (statuses(result), result.calls, result.cost_usd) == ({"goal": "proved"}, 1, 0.125)
    assert folder.read("P/A.lean").endswith("by\n  induction n <;> grind [double]\n")


def test_an_agents_word_counts_for_nothing(folder, hire):
    assert (statuses(hire("lies")), folder.read("P/A.lean")) == ({"goal": "open"}, EVEN)


@confined_or_not
def test_an_agent_cannot_edit_or_else_each_edit_stands_and_is_reported(folder, hire, confine):
    result = hire("edits", f"confine = {confine}", max_calls=1)
    reported = {p.file for p in result.problems if "while an agent ran" in p.message}
    kept = {path.name: path.read_text() for path in folder.root.glob(".sorryless/set-aside/*/P/*")}
    if confine == "true":
        assert (folder.read("P/A.lean"), reported, kept) == (EVEN, set(), {})
    else:
        assert "double n = 2 * n" not in folder.read("P/A.lean") and kept == {"A.lean": EVEN}
        assert reported == {"P/A.lean", "P/New.lean", "P.lean"}


@confined_or_not
def test_an_agent_that_hangs_is_stopped_with_all_that_it_started(hire, confine):
    result = hire("hangs", f"agent_time = 2\nconfine = {confine}", max_calls=1)
    assert "was stopped after 2 s" in named(result, "goal").notes[0]
    assert result.cost_usd is None


def test_an_agent_that_cannot_start_work_is_a_fault(folder, hire):
    result = hire("fails")
    assert result.exit_code == 3 and "Not logged in" in result.problems[0].message
    assert sorryless.status(folder.root).nodes[0].attempts == 0

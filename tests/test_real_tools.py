"""Opt-in: `pytest -m outside`. These need programs and a model that CI does not have.

`SMOLLM2_GGUF` names SmolLM2-360M-Instruct as a GGUF file, and `llama-server`, `claude` and
`codex` are on `PATH`.
"""

import os
import socket
import subprocess
import urllib.request
from contextlib import suppress

import pytest
from support import wait_until

from sorryless.llm.agent import COMMANDS

pytestmark = pytest.mark.outside

EASY = "theorem goal (a : Nat) : 0 + a = a := by sorry\n"


@pytest.fixture
def llama():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = ["--host", "127.0.0.1", "--port", str(port), "--temp", "0", "--ctx-size", "8192"]
    server = subprocess.Popen(["llama-server", "--model", os.environ["SMOLLM2_GGUF"], *flags])

    def is_up():
        with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
            return True

    try:
        wait_until(is_up)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.terminate()
        server.wait()


def test_a_real_model_proves_an_easy_theorem(folder, llama):
    folder.write("T.lean", EASY)
    folder.write("sorryless.toml", "reply_tokens = 64\nturns = 4\n[models.smol]\ntools = false")
    status, result = folder.cli_json(
        "prove", "--strategy=model", "--model=smol", f"--base-url={llama}"
    )
    print(result, folder.read("T.lean"))
    assert (status, result["targets"][0]["status"], result["cost_usd"]) == (0, "proved", None)
    assert result["calls"] > 0 and folder.tool("lean", "T.lean").stdout == ""


@pytest.mark.parametrize("program", [["claude"], ["codex", "exec"]], ids=COMMANDS)
def test_an_agent_knows_each_flag_that_it_is_given(program):
    known = subprocess.run([*program, "--help"], capture_output=True, text=True).stdout
    flags = [word.partition("=")[0] for word in COMMANDS[program[0]] if word.startswith("--")]
    assert flags and {*flags} <= {*known.replace(",", " ").split()}

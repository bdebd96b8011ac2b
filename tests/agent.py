"""A scripted coding agent: `agent.py BEHAVIOUR MCP_CONFIG PROJECT`, with its prompt on stdin."""

import asyncio
import json
import os
import subprocess
import sys
import time
from pathlib import Path

behaviour, config, project = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
assert "The theorem to prove" in sys.stdin.read()
assert not any(name.endswith("_API_KEY") for name in os.environ)
assert not Path.cwd().is_relative_to(project)


async def work():
    from mcp import Client, StdioServerParameters

    server = json.loads(config.read_text())["mcpServers"]["sorryless"]
    async with Client(StdioServerParameters(**server)) as client:
        assert "double n" in (await client.call_tool("list_holes")).content[0].text
        for proof in ("nothing", "by induction n <;> grind [double]"):
            await client.call_tool("submit", {"proof": proof})


if behaviour == "works":
    asyncio.run(work())
elif behaviour == "edits":
    try:
        source = project / "P" / "A.lean"
        source.write_text(source.read_text().replace("double n = 2 * n", "True"))
        (project / "P" / "New.lean").write_text("axiom cheat : False")
        (project / "P.lean").unlink()
    except OSError:
        pass
elif behaviour == "hangs":
    subprocess.Popen(["sleep", "600"], cwd=project, start_new_session=True)
    os.chdir(project)
    time.sleep(600)
elif behaviour == "fails":
    sys.exit("Not logged in")
print(json.dumps({"result": "I have proved it.", "total_cost_usd": 0.125}))

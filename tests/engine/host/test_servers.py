"""MCP servers and services, through whole runs."""

import json
import subprocess
import sys
import uuid

import pytest

from gonogo.journal import events as ev
from tests.support.programs import require
from tests.support.project import events, wait_until
from tests.support.provider import calls, submits
from tests.tools.mcp.test_mcp import SERVER

ADD = "mcp__tracker__issues_add"
TRACKER = f"[mcp.tracker]\ncommand = {json.dumps(SERVER)}\n"


def processes():
    return subprocess.check_output(["ps", "axww", "-o", "pid,args"], text=True)


@pytest.mark.usefixtures("both_ways")
async def test_an_mcp_tool_passes_the_same_four_layers(project):
    hook = '[[hooks]]\nevent = "before_tool"\nmatch = "mcp__tracker"\ncommand = "! grep 777777"'
    project.settings(f'[permissions]\ndeny = ["mcp__tracker__crash"]\n{TRACKER}{hook}')
    project.agent("w", tools=[ADD, "mcp__tracker__crash"])
    first = calls(("mcp__tracker__spawn", {}), ("mcp__tracker__crash", {}), (ADD, {"a": 2, "b": 3}))
    provider = project.serve({"w": [first, calls((ADD, {"a": 777777, "b": 0})), submits()]})

    state = await project.run(agent="w")
    assert provider.requests[0].tools == [ADD, "submit"]
    assert ADD in state.pending_gates[0].opened.prompt
    state = await project.decide(state, choice="run")

    assert state.status == "succeeded" and provider.requests[1].last == "5"
    assert [each.rule for each in events(state, ev.Refused)] == ["menu", "wall", "hook"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can end a daemon")
def test_servers_die_with_a_killed_engine_and_a_cut_call_is_not_repeated(project):
    require("bwrap")
    mark, log = uuid.uuid4().hex, project.root / "../log"
    serve = f"{sys.executable} -m http.server -b 127.0.0.1 -d {mark} $PORT"
    project.settings(f"{TRACKER}[services.web]\ncommand = {json.dumps(serve)}")
    project.agent("w")
    project.mission('task = [{id = "t", agent = "w", service = "web"}]')
    hang = calls(("mcp__tracker__hang", {"log": str(log), "mark": mark}))
    provider = project.serve({"w": [hang, submits()]})

    engine = project.spawn("run", "-m", "m", "Go.", "--allow", "mcp__tracker")
    server = wait_until(lambda: log.exists() and log.read_text().strip())
    assert f"-d {mark}" in processes() and f"daemon {mark}" in processes()
    engine.kill()
    engine.wait()
    wait_until(lambda: mark not in processes(), timeout_s=20)
    wait_until(lambda: f" {server} {sys.executable}" not in " " + processes().replace("\n", " "))

    [gate] = project.json("resume", "last", expect=3)["gates"]
    assert gate["kind"] == "recovery" and "mcp__tracker__hang" in gate["prompt"]
    project.cli("reject", "last", "g1", expect=0)
    project.cli("resume", "last", expect=0)
    assert log.read_text().split() == [server] and "unknown" in provider.requests[-1].results[0]

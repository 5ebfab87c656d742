import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from gonogo.spec.config.settings import McpServer
from gonogo.spec.problems import BadInput
from gonogo.tools.mcp import servers as mcp
from gonogo.tools.mcp.servers import mcp_tools

SERVER = (sys.executable, str(Path(__file__).with_name("mcp_server.py")))


def connected(project, **servers):
    return mcp_tools(servers, project.places, project.task().workspace.protected)


async def call(project, tools, tool, **arguments):
    tool = tools[f"mcp__tracker__{tool}"]
    return await tool.run(tool.parse(json.dumps(arguments)), project.task())


async def test_a_stdio_server_works_quietly_and_leaves_nothing(project, monkeypatch, capfd):
    monkeypatch.setenv("TRACKER_TOKEN", "granted")
    monkeypatch.setenv("PROVIDER_CREDS", "withheld")
    async with connected(project, tracker=McpServer(command=SERVER, env="TRACKER_TOKEN")) as tools:
        schema = tools["mcp__tracker__issues_add"].schema
        assert (schema.description, schema.parameters["required"]) == (
            "Adds two numbers.",
            ["a", "b"],
        )
        assert (await call(project, tools, "issues_add", a=2, b=3)).text == "5"
        assert (await call(project, tools, "issues_add", a="x", b=3)).is_error
        assert (await call(project, tools, "variable", name="TRACKER_TOKEN")).text == "granted"
        assert (await call(project, tools, "variable", name="PROVIDER_CREDS")).text == "unset"
        child = int((await call(project, tools, "spawn")).text)
    assert capfd.readouterr().err == ""
    if sys.platform == "linux":
        with pytest.raises(ProcessLookupError):
            os.kill(child, 0)


async def test_a_server_that_dies_fails_its_calls_and_not_the_run(project):
    with pytest.raises(KeyError, match="our own"):
        async with connected(project, tracker=McpServer(command=SERVER)) as tools:
            assert (await call(project, tools, "crash")).is_error
            assert (await call(project, tools, "issues_add", a=1, b=1)).is_error
            raise KeyError("our own")


async def test_an_http_server_gets_its_token(project, monkeypatch):
    monkeypatch.setenv("TRACKER_TOKEN", "granted")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        process = subprocess.Popen([*SERVER, str(listener.fileno())], pass_fds=[listener.fileno()])
    try:
        async with connected(
            project, tracker=McpServer(url=url, token_env="TRACKER_TOKEN")
        ) as tools:
            assert (await call(project, tools, "caller")).text == "Bearer granted"
            assert (await call(project, tools, "crash")).is_error
    finally:
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    ("command", "why"),
    [
        (["no-such-program"], "No such file"),
        (["sh", "-c", "echo log in first >&2"], "log in first"),
        (["sleep", "100"], "no answer"),
    ],
)
async def test_a_server_that_will_not_start_is_bad_input(project, monkeypatch, command, why):
    monkeypatch.setattr(mcp, "START_TIMEOUT_S", 0.5 if why == "no answer" else 60)
    with pytest.raises(BadInput, match=rf"(?s)tracker.*{why}"):
        async with connected(project, tracker=McpServer(command=command)):
            pass
